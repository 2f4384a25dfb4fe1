"""The worker that runs a student's own tests, on a version of the reference or on their code."""
