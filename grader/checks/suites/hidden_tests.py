"""Plans a suite that has hidden tests, so that no worker holds more than its readers may see.

A worker's code can read every file beside it, and keep one test's input for the next. So the
visible tests get a `Part` of their own, with the hidden tests left out of its files. So do the
tests that Gradescope shows at each later date. The reference proves that each part works.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.shared_files import suite_files
from grader.core.values.digest import short_digest
from grader.core.values.text import plural, printable
from grader.languages.capabilities.base import require
from grader.languages.capabilities.testing import TestRunner
from grader.languages.suites.frozen import FrozenSuite, Part, PlannedTest, Visibility
from grader.languages.suites.targets import Test, named_in, tests_named_in
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import Check

_RELEASE_ORDER = ("visible", "after_due_date", "after_published")
RUNS_WITH_HIDDEN = "This test runs together with hidden tests, so its details are not shown."


def with_hidden_tests_apart(
    check: PlannedSuite, visibility: Visibility, context: Context
) -> PlannedSuite:
    """Returns the check, with a part for each date on which some of its tests may be explained.

    `visibility` is for each test that has none of its own.
    """
    suite, reference = check.suite, require(context.reference, TestRunner)
    if check.spec.hidden:
        return check
    others = _HiddenChecks(check.spec, context)
    suite = replace(suite, tests=tuple(_with_visibility(suite.tests, visibility, others)))
    if all(test.is_open for test in suite.tests) and not others.test_in(suite.files, suite):
        return check
    parts, warnings, withheld = [], [], set()
    for date in sorted({_released_at(test) for test in suite.tests} - {len(_RELEASE_ORDER)}):
        part, problem = _plan_part(suite, date, others, check.limits, reference)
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
        self._own, self._files = named_in(spec), suite_files(context.plan.scheme)
        hidden = (check for check in context.plan.scheme.checks if check.hidden)
        self._hidden = [target for check in hidden for target in tests_named_in(check)]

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
            tests = self._files.tests_in(file, data)
            if tests is None:
                named = (str(target) for target in self._hidden if target.file == file)
                if found := next(named, file if self.hide(file) else None):
                    return found
            for test in tests or ():
                if test in split or (self.hide(test) and _method(test) not in visible):
                    return test
        return None


def _method(test: str) -> str:
    return test.partition("[")[0].rpartition("::")[2]


def _with_visibility(
    tests: Sequence[PlannedTest], default: Visibility, others: _HiddenChecks
) -> Iterator[PlannedTest]:
    """Applies the check's default visibility, and hides the tests that a hidden check picks out."""
    for test in tests:
        if others.hide(test.id):
            yield replace(test, visibility="hidden")
        elif test.has_visibility:
            yield test
        else:
            yield replace(test, visibility=default)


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
    suite: FrozenSuite,
    date: int,
    others: _HiddenChecks,
    limits: ResolvedLimits,
    reference: TestRunner,
) -> tuple[Part, str]:
    """Returns the part for a date, and the reason to give if it lacks a test of that date."""
    released = [test.id for test in suite.tests if _released_at(test) <= date]
    files, left = reference.files_for_tests(suite, released, limits)
    part = Part(tests=(), runs=tuple(released), files=files)
    if left := left or others.test_in(files, suite):
        return part, (
            f"the hidden {left} cannot be taken out of its file. Give the hidden tests a file "
            "of their own."
        )
    passed = reference.passed_tests(suite.narrowed_to(part), limits)
    due = [test.id for test in suite.tests if _released_at(test) == date and test.id in passed]
    problem = "the reference fails it without the hidden tests. Make it independent of them."
    return replace(part, tests=tuple(due)), problem
