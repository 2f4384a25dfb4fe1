"""Finds a student's tests, and reads from their source what may be said about each."""

import re
from collections.abc import Mapping
from posixpath import basename, commonpath, dirname, join
from typing import NamedTuple

from grader.checks.files_kind import Work
from grader.core.results.model import Place
from grader.core.values.decoding import decode_text
from grader.languages.api import Assignment
from grader.languages.capabilities.student_tests import Bench, Definition, TestFiles, Unreadable
from grader.languages.graph import reachable
from grader.languages.sources import Ambiguous, is_provided, refuse_if_large
from grader.scheme.hand_in import glob_pattern


def locate_tests(
    files: Mapping[str, bytes], wanted: str, bench: type[Bench], assignment: Assignment
) -> tuple[str, dict[str, str]]:
    """Returns the top folder of the work, and where each file of tests belongs, by its own path."""
    pattern = glob_pattern(wanted)
    by_top: dict[str, dict[str, str]] = {}
    own = [path for path in sorted(files) if not is_provided(path, assignment)]
    for path in filter(assignment.language.is_code, own):
        for cut in (0, *(slash.end() for slash in re.finditer("/", path))):
            if pattern.fullmatch(path[cut:]):
                by_top.setdefault(path[:cut], {})[path] = path[cut:]
    if not by_top and assignment.scheme.repairs:
        is_named = [path for path in own if basename(path).lower() == basename(wanted).lower()]
        return _misplaced(is_named or list(filter(bench.looks_like_tests, own)), wanted, assignment)
    highest = min((top.count("/") for top in by_top), default=0)
    tops = [top for top in by_top if top.count("/") == highest]
    if len({tuple(files[path] for path in by_top[top]) for top in tops}) > 1:
        raise Ambiguous.between(path for top in tops for path in by_top[top])
    return (tops[0], by_top[tops[0]]) if tops else ("", {})


def _misplaced(paths: list[str], wanted: str, assignment: Assignment) -> tuple[str, dict[str, str]]:
    """Takes tests that have another name or folder, and gives each a name that can be imported."""
    top = f"{commonpath([dirname(path) for path in paths])}/".lstrip("/") if paths else ""
    suffix = assignment.language.suffixes[0]
    stems = {path: re.sub(r"\W", "_", basename(path).partition(".")[0]) for path in paths}
    folder = dirname(re.split(r"[*?]", wanted)[0])
    return top, {path: join(folder, stem + suffix) for path, stem in stems.items()}


def gather_tests(work: Work, wanted: str, bench: type[Bench], assignment: Assignment) -> TestFiles:
    files, file_name = work.files, assignment.scheme.file_name
    top, places = locate_tests(files, wanted, bench, assignment)
    beside = _under(top, files)
    folder = basename(top.rstrip("/"))
    if "test" in folder.lower() and assignment.scheme.file not in beside:
        # A folder of tests relies on what is around it, and may be run from inside or outside.
        data_files = {n: data for n, data in beside.items() if not assignment.language.is_code(n)}
        beside = data_files | _under(top.removesuffix(f"{folder}/"), files)
        places = {path: join(folder, place) for path, place in places.items()}
    for path, place in places.items():
        refuse_if_large(path, decode_text(files[path]))
        beside[place] = files[path]
    targets = tuple(sorted(set(places.values())))
    # The work may have another name. Its own file is the first of its sources.
    names = {file_name, basename(next(iter(work.build.sources), ""))} if work.build else {file_name}
    copies = tuple(path for path in beside if basename(path) in names and path not in targets)
    return TestFiles(targets, beside, copies)


def _under(top: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path.removeprefix(top): data for path, data in files.items() if path.startswith(top)}


class Written(NamedTuple):
    """A test function as the student wrote it."""

    name: str
    place: Place
    asserts: bool


class WrittenTests:
    """Leads from a test's id, which a worker may have made up, to the student's own words."""

    def __init__(self, tests: TestFiles, bench: type[Bench], assignment: Assignment) -> None:
        self._definitions: list[tuple[str, Definition]] = []
        self.unreadable: dict[str, Unreadable] = {}
        """Why, for each target that is not valid source."""
        files = {**tests.files, **assignment.provided}  # The course's helpers may assert.
        for file in filter(assignment.language.is_code, files):
            if basename(file) == assignment.scheme.file_name:
                continue
            try:
                self._definitions += [(file, one) for one in bench.definitions(files[file])]
            except Unreadable as error:
                if file in tests.targets:
                    self.unreadable[file] = error
        self._by_name: dict[str, list[tuple[str, Definition]]] = {}
        for file, definition in self._definitions:
            self._by_name.setdefault(_last_part(definition.name), []).append((file, definition))

    def find(self, test: str) -> Written | None:
        file, *names = test.partition("[")[0].split("::")
        if not (names and (alike := self._by_name.get(names[-1].partition("(")[0]))):
            return None
        # It may be inherited. Of two with one name, the later replaces the earlier.
        file, best = max(
            alike, key=lambda pair: (pair[0] == file, pair[1].name == ".".join(names), pair[1].line)
        )
        return Written(best.name, Place(file, best.line), self._asserts(best))

    def asserts(self, test: str) -> bool:
        """A test that has no function of its own name may be made from any of the others."""
        written = self.find(test)
        return written.asserts if written else any(one.asserts for _, one in self._definitions)

    def _asserts(self, test: Definition) -> bool:
        def named(name: str) -> list[Definition]:
            return [definition for _, definition in self._by_name.get(name, ())]

        used = reachable(test.uses, lambda name: {use for one in named(name) for use in one.uses})
        return test.asserts or any(one.asserts for name in used for one in named(name))


def _last_part(name: str) -> str:
    return name.rpartition(".")[2]
