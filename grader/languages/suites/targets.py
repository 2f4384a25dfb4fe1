"""The tests that a scheme names."""

from posixpath import normpath
from typing import NamedTuple

from grader.scheme.checks import Check, SuiteCheck


class Test(NamedTuple):
    """Some of the staff's tests, written `file` or `file::name`."""

    file: str
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> "Test":
        file, _, name = text.partition("::")
        return cls(file, name)

    def __str__(self) -> str:
        return f"{self.file}::{self.name}" if self.name else self.file


def named_in(spec: Check) -> list[Test]:
    """Lists what the check's `suite` key names."""
    return tests_named_in(spec) if isinstance(spec, SuiteCheck) else []


def tests_named_in(spec: Check) -> list[Test]:
    """Lists the tests that a check of any kind names."""
    return [Test(normpath(test.file), test.name) for test in map(Test.parse, spec.test_paths)]
