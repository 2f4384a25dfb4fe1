"""Running a course's own Python among the names that the work has defined."""

from grader.languages.capabilities.base import Capability


class Expressions(Capability):
    """A worker takes any expression where it takes a variable, and `run_tests` takes a question."""

    does = "work out a Python expression"
