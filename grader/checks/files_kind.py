"""The base of the kinds that read the files as they were handed in, even if they do not build."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from grader.checks.context import Context
from grader.checks.kind import Kind, Planned, Spec
from grader.checks.verdict import Verdict
from grader.languages.api import Assignment, Build
from grader.scheme.checks import given_keys
from grader.scheme.locations import Key, Locations


class Work(NamedTuple):
    files: Mapping[str, bytes]
    build: Build | None


class FilesKind(Kind[Spec, Planned]):
    def validate(self, at: Locations, key: Key) -> None:
        for name in ("function", "forbid", "require", "follow_through"):
            if name in given_keys(self.spec):
                raise at.error((*key, name), f"`{name}` has no effect on this check", "Remove it.")

    def run(self, check: Planned, build: Build, context: Context) -> Verdict:
        files = {name: text.encode(errors="replace") for name, text in build.sources.items()}
        return self.run_on(check, Work(files, build), context)

    @abstractmethod
    def run_on(self, check: Planned, work: Work, context: Context) -> Verdict: ...

    @abstractmethod
    def sources(self, work: Work, assignment: Assignment) -> dict[str, str]:
        """Returns the text of each file that a finding may be in."""

    def not_to_build(self, files: Mapping[str, bytes], assignment: Assignment) -> set[str]:
        """Lists the files that are the check's alone, and must not be taken for the work."""
        return set()
