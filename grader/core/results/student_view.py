"""What a student may see of their result. A field is private until it is listed here."""

from typing import Any, TypeVar

from msgspec import Struct

from grader.core.results.model import (
    Adjustment,
    CheckResult,
    Failure,
    Finding,
    Fix,
    Repair,
    SubmissionResult,
    TestResult,
    Trace,
)
from grader.core.results.origin import Origin

Part = TypeVar("Part", bound=Struct)

_SHOWN: dict[type[Struct], list[str]] = {
    SubmissionResult: (
        "id status score report reason sources digest language automatic awaiting comments "
        "cell_edges rubric_items placed_comments hand_in"
    ).split(),
    Origin: "source people submitted late group commit".split(),
    Repair: "kind message place".split(),
    Adjustment: "kind reason change id".split(),
    # Even of a hidden check, so nothing here may depend on its inputs.
    CheckResult: (
        "id status score max_score title hidden hint followed_through may_follow_through extra"
    ).split(),
    Finding: "message place rule cost".split(),
    Fix: "file lines in_cells".split(),
    Trace: "steps place summary is_cut_short test".split(),
    Failure: (
        "cause summary call stdin expected returned raised printed diff limit places picture "
        "error_type self_evident test_code compared difference has_other_answers "
        "command files dice file dialogues tables is_variable"
    ).split(),
    TestResult: "score max_score visibility".split(),
}
_SHOWN_UNLESS_HIDDEN = "message cases cases_passed".split()
_SHOWN_OF_VARIABLE = "summary call returned raised limit places error_type file is_variable".split()
_RELEASED = ("visible", "after_due_date", "after_published")
"""Tests of these visibilities run in workers that hold nothing which is released later."""


def for_student(result: SubmissionResult) -> SubmissionResult:
    """Returns a copy that holds only what its student may see."""
    broken = any(check.status == "grader_error" for check in result.checks)
    return _shown(
        result,
        checks=tuple(map(_check, result.checks)),
        flags=(),
        reason="The grader could not run every check." if broken else result.reason,
        origin=result.origin and _shown(result.origin),
        repairs=tuple(_shown(repair) for repair in result.repairs if not repair.hidden),
        adjustments=tuple(map(_shown, result.adjustments)),
    )


def has_more_for_staff(result: SubmissionResult) -> bool:
    """Tells whether `for_student` takes out anything that a page shows, other than flags."""
    if result.reason or any(repair.hidden for repair in result.repairs):
        return True
    if any(check.failure and check.failure.is_variable for check in result.checks):
        return True
    return any(
        check.hidden or check.fix or is_withheld(check) or not all(t.is_open for t in check.tests)
        for check in result.checks
    )


def is_withheld(check: CheckResult) -> bool:
    """Tells whether staff know more than the student is told about why it did not pass."""
    has_closed_test = any(test.failure and not test.is_open for test in check.tests)
    return check.status == "grader_error" or check.hides_its_case or has_closed_test


def once_visible(test: TestResult) -> TestResult:
    """Returns what a student may see of a test, once its visibility allows them to see it."""
    failure = test.failure and _shown(test.failure)
    if test.visibility not in _RELEASED:
        failure = _verdict_only(test)
    elif failure and test.message_instead:
        failure = Failure("test", test.message_instead)
    return _shown(test, id=test.id, title=test.title, failure=failure)


def _test(test: TestResult) -> TestResult:
    if test.visibility == "visible":
        return once_visible(test)
    return _shown(test, id="Hidden test", failure=_verdict_only(test))


def _verdict_only(test: TestResult) -> Failure | None:
    if not test.failure:
        return None
    summary = f"This test is hidden, so its details are not shown.{_limit_hit(test.failure)}"
    return Failure("test", summary)


def _limit_hit(failure: Failure | None) -> str:
    return f" Your code went over the {failure.limit} limit." if failure and failure.limit else ""


def _check(check: CheckResult) -> CheckResult:
    if check.status == "grader_error":
        return _shown(check, message="The grader could not run this check.")
    if check.hides_its_case:
        message = f"This check is hidden, so its inputs are not shown.{_limit_hit(check.failure)}"
        return _shown(check, message=message)
    details = {name: getattr(check, name) for name in _SHOWN_UNLESS_HIDDEN}
    failure = check.failure and _shown(check.failure)
    if failure and failure.is_variable:
        failure = without_the_answer(failure)
        details["message"] = failure.summary
    tests = () if check.hidden else tuple(map(_test, check.tests))
    only_closed = not any(test.failure and test.is_open for test in check.tests)
    if failure and failure.cause != "rule" and tests and only_closed:
        failure = next(test.failure for test in tests if test.failure)
        details["message"] = failure.summary
    # A fix says something about every test that it makes pass.
    if not check.hidden and all(test.is_open for test in check.tests if test.failure):
        details["fix"] = check.fix and _shown(check.fix)
    if not check.hidden:
        details["findings"] = tuple(map(_shown, check.findings))
        details["trace"] = check.trace and _shown(check.trace)
    return _shown(check, failure=failure, tests=tests, **details)


def without_the_answer(failure: Failure) -> Failure:
    """Keeps a variable's own value and the summary. The right value could just be pasted in."""
    return Failure(failure.cause, **{name: getattr(failure, name) for name in _SHOWN_OF_VARIABLE})


def _shown(part: Part, **given: Any) -> Part:
    listed = {name: getattr(part, name) for name in _SHOWN[type(part)]}
    return type(part)(**listed | given)
