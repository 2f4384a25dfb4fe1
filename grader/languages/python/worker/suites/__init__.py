"""Runs a course's own tests beside the student's code. `checks/suites` is the trusted end."""
