"""The worker that tries edited versions of a program, and steps through a call."""
