"""The base of the languages whose builds are `TestedFiles`."""

from grader.languages.api import Language
from grader.scheme.model import Scheme


class ToolLanguage(Language):
    def __init__(self, python: Language) -> None:
        """`python` runs any tests that the course has written in Python."""
        self._python = python

    def has_python_tests(self, scheme: Scheme) -> bool:
        return any(not suite.commands for suite in scheme.suites)
