"""Plans a suite that has hidden tests, so that no worker holds more than its readers may see.

A worker's code can read every file beside it, and keep one test's input for the next. So the
visible tests get a `Part` of their own, with the hidden tests left out of its files. So do the
tests that Gradescope shows at each later date. The reference proves that each part works.
"""

import ast
import dataclasses
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from posixpath import basename, dirname, normpath

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kind import Test
from grader.checks.suites import layout
from grader.checks.suites.frozen import FrozenSuite, Part, PlannedTest
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.pruning import without_other_tests
from grader.checks.suites.running import Runner
from grader.checks.suites.statements import words_in
from grader.checks.suites.workspace import Workspace
from grader.core.values.decoding import read_python
from grader.core.values.digest import short_digest
from grader.core.values.text import plural, printable
from grader.languages.python.analysis.scopes import FUNCTIONS
from grader.languages.python.loading.project import as_source
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import Check, SuiteCheck

_RELEASE_ORDER = ("visible", "after_due_date", "after_published")
_SURVEY_SLOWDOWN = 3
RUNS_WITH_HIDDEN = "This test runs together with hidden tests, so its details are not shown."


def with_hidden_tests_apart(check: PlannedSuite, context: Context) -> PlannedSuite:
    """Returns the check, with a part for each date on which some of its tests may be explained."""
    suite = check.suite
    if check.spec.hidden:
        return check
    others = _HiddenChecks(check.spec, context)
    suite = replace(suite, tests=tuple(_with_visibility(suite.tests, check.spec, others)))
    if all(test.is_open for test in suite.tests) and not others.test_in(suite.files, suite):
        return check
    parts, warnings, withheld = [], [], set()
    for date in sorted({_released_at(test) for test in suite.tests} - {len(_RELEASE_ORDER)}):
        part, problem = _plan_part(suite, date, others, check.limits, context)
        parts += [part] if part.tests else []
        due = [test.id for test in suite.tests if _released_at(test) == date]
        if lost := [test for test in due if test not in part.tests]:
            withheld.update(lost)
            warnings.append(
                printable(
                    f"In `{check.spec.id}`, students get only a verdict for "
                    f"{plural(len(lost), 'test')}, such as {lost[0]}: {problem}"
                )
            )
    tests = [
        replace(test, hide_errors=RUNS_WITH_HIDDEN) if test.id in withheld else test
        for test in suite.tests
    ]
    for warning in warnings:
        logging.getLogger(__name__).warning("Warning: %s", warning)
    secrecy = [(test.visibility, test.hide_errors) for test in tests]
    return replace(
        check,
        suite=replace(suite, tests=tuple(tests), parts=tuple(parts)),
        cases_digest=short_digest((check.cases_digest, parts, secrecy)),
        warnings=(*check.warnings, *warnings),
    )


def _released_at(test: PlannedTest) -> int:
    """Returns the index of the date on which a test may be explained; one past the end if never."""
    if test.hide_errors or test.visibility not in _RELEASE_ORDER:
        return len(_RELEASE_ORDER)
    return _RELEASE_ORDER.index(test.visibility)


class _HiddenChecks:
    """The tests that the scheme's hidden checks name, as one visible check meets them."""

    def __init__(self, spec: Check, context: Context) -> None:
        self._own = layout.named_in(spec)
        hidden = (check for check in context.plan.scheme.checks if check.hidden)
        self._hidden = [target for check in hidden for target in layout.tests_named_in(check)]

    def hide(self, test: str) -> bool:
        """With a public `file::test_a` and a hidden `file`, the narrower name decides."""
        return _narrowest(self._hidden, test) > _narrowest(self._own, test)

    def test_in(self, files: Mapping[str, bytes], suite: FrozenSuite) -> str | None:
        """Names a hidden check's test whose source is in these files, if there is one."""
        # The parameters of one test stand together in its source.
        split = {str(target).partition("[")[0] for target in self._hidden if "[" in target.name}
        # A visible test may be inherited from a class that is not itself named.
        visible = {_method(test.id) for test in suite.tests if test.is_open}
        for file, data in files.items() if self._hidden else ():
            for test in _tests_defined(file, data):
                if test in split or (self.hide(test) and _method(test) not in visible):
                    return test
        return None


def _tests_defined(file: str, data: bytes) -> Iterator[str]:
    try:
        statements = ast.parse(read_python(data).text).body if file.endswith(".py") else []
    except (SyntaxError, ValueError):
        return
    pending = [(file, statement) for statement in statements]
    for owner, node in pending:
        if isinstance(node, ast.ClassDef):
            pending += [(f"{owner}::{node.name}", member) for member in node.body]
        elif isinstance(node, FUNCTIONS) and node.name.startswith("test"):
            yield f"{owner}::{node.name}"


def _method(test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2]


def _with_visibility(
    tests: Sequence[PlannedTest], spec: Check, others: _HiddenChecks
) -> Iterator[PlannedTest]:
    """Applies the check's default visibility, and hides the tests that a hidden check picks out."""
    for test in tests:
        if others.hide(test.id):
            yield replace(test, visibility="hidden")
        elif test.has_visibility:
            yield test
        else:
            yield replace(
                test, visibility=spec.visibility if isinstance(spec, SuiteCheck) else "visible"
            )


def _narrowest(targets: Sequence[Test], test: str) -> int:
    """Returns the length of the longest target that includes the test, or -1 if none does."""
    names = ["" if target.file == "." else str(target) for target in targets]
    including = [
        name
        for name in names
        if name in ("", test) or test.startswith((f"{name}/", f"{name}::", f"{name}["))
    ]
    return max(map(len, including), default=-1)


def _plan_part(
    suite: FrozenSuite, date: int, others: _HiddenChecks, limits: ResolvedLimits, context: Context
) -> tuple[Part, str]:
    """Returns the part for a date, and the reason to give if it lacks a test of that date."""
    released = [test.id for test in suite.tests if _released_at(test) <= date]
    secret = [test.id for test in suite.tests if test.id not in released]
    files = _PartFiles(suite, released)
    part = Part(tests=(), runs=tuple(released), files=files.held)
    workspace = Workspace(context.reference, context)
    workspace.may_repair = False
    seconds = _SURVEY_SLOWDOWN * (limits.call_seconds or limits.seconds)
    roomy = dataclasses.replace(limits, seconds=seconds, call_seconds=None)
    # The runner is allowed to find the secret tests, which shows whether they are really gone.
    searching = suite.narrowed_to(replace(part, runs=(*released, *secret)))
    searching = replace(searching, targets=suite.narrowed_to(part).targets)
    survey = Runner(searching, workspace, roomy, fetch=files.fetch).run()
    found = survey.collected.tests if survey.collected else []
    left = next((test.id for test in found if test.id in secret), None)
    if left := left or others.test_in(files.held, suite):
        return part, (
            f"the hidden {left} cannot be taken out of its file. Give the hidden tests a file "
            "of their own."
        )
    passed = Runner(suite.narrowed_to(part), workspace, limits).run().passed
    due = [test.id for test in suite.tests if _released_at(test) == date and test.id in passed]
    problem = "the reference fails it without the hidden tests. Make it independent of them."
    return replace(part, tests=tuple(due)), problem


class _PartFiles:
    """Hands a survey the suite's files as it asks for them, with only the chosen tests in them."""

    def __init__(self, suite: FrozenSuite, chosen: Sequence[str]) -> None:
        self._available = suite.files | _pruned_test_files(suite, chosen)
        needed = {test.partition("::")[0] for test in chosen}
        folders = {str(parent) for file in needed for parent in PurePosixPath(file).parents}
        self.held = {
            name: data
            for name, data in self._available.items()
            if name in (*needed, suite.settings)
            or (basename(name) in ("conftest.py", "__init__.py") and _folder(name) in folders)
        }
        """Grows during the survey, so that a worker that replaces a lost one gets it all."""

    def fetch(self, name: str, how: str) -> dict[str, bytes]:
        name = normpath(name)
        if how in ("text", "run", "output", "change"):
            return {}
        found = {}
        for path, data in self._available.items():
            if path == name or (how == "listing" and _folder(path) == name):
                found[path] = data
            for folder in map(str, PurePosixPath(f"{path}_").parents[:-1]):
                if folder == name or (how == "listing" and _folder(folder) == name):
                    found[f"{folder}/"] = b""
        self.held.update(found)
        return found


def _folder(path: str) -> str:
    return dirname(path.rstrip("/")) or "."


def _pruned_test_files(suite: FrozenSuite, chosen: Sequence[str]) -> dict[str, bytes]:
    """Returns each file that has a test which is not chosen, without those tests."""
    sources = {name: read_python(data).text for name, data in suite.files.items() if _is_py(name)}
    names: dict[str, list[str]] = {}
    for test in suite.found:
        if test not in chosen:
            file = test.partition("::")[0]
            names[file] = [each.partition("::")[2] for each in chosen if _is_in(each, file)]
    bare = sources | {
        file: without_other_tests(sources[file], tests, ())
        for file, tests in names.items()
        if file in sources
    }
    pruned = {}
    for file, tests in names.items():
        if file in sources:
            # What remains of another module may still need a helper from this one.
            others = [words_in(text) for name, text in bare.items() if name != file]
            used = set().union(*(words for words in others if PurePosixPath(file).stem in words))
            pruned[file] = as_source(without_other_tests(sources[file], tests, used))
        elif not tests:
            pruned[file] = b""
    return pruned


def _is_py(name: str) -> bool:
    return name.endswith(".py")


def _is_in(test: str, file: str) -> bool:
    return test.partition("::")[0] == file
