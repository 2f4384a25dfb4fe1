"""`style`: the course's own linter, run in the sandbox, with a cost for each finding."""
