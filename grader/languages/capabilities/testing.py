"""Running a course's tests beside the work."""

from grader.languages.capabilities.base import Capability


class TestRunner(Capability):
    does = "run a course's own tests"
