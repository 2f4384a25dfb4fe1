"""The base of the languages whose builds are `TestedFiles`."""

from grader.languages.api import Language
from grader.scheme.checks import SuiteCheck
from grader.scheme.model import Scheme


class ToolLanguage(Language):
    def __init__(self, python: Language) -> None:
        """`python` runs any tests that the course has written in Python."""
        self._python = python

    def has_python_tests(self, scheme: Scheme) -> bool:
        return any(isinstance(check, SuiteCheck) and not check.commands for check in scheme.checks)
