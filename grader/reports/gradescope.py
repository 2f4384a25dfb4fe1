"""Gradescope's `results.json`."""

from click import unstyle

from grader.core.results.model import CheckResult, SubmissionResult, TestResult
from grader.core.results.student_view import for_student, once_visible
from grader.core.values.text import printable
from grader.reports.explanation import explanation, failure_lines, title_of

_LONGEST_OUTPUT = 20_000
_VISIBILITIES = ("visible", "after_due_date", "after_published", "hidden")


def gradescope_results(graded: SubmissionResult, seconds: float) -> dict[str, object]:
    result = for_student(graded)
    tests = []
    for number, (check, whole) in enumerate(zip(result.checks, graded.checks, strict=True), 1):
        tests.append(_check_entry(str(number), check, result))
        for inner, test in enumerate(whole.tests if check.tests else (), 1):
            tests.append(_test_entry(f"{number}.{inner}", once_visible(test), result))
    notes = [repair.message for repair in result.repairs]
    notes += [f"{part.reason}: {part.change:+}" for part in result.adjustments]
    if any(check.hidden for check in result.checks):
        notes.append("Some checks are hidden until the marks are published.")
    return {
        "score": result.score,
        "execution_time": round(seconds),
        "output": printable("\n".join(notes), _LONGEST_OUTPUT),
        # The default would render a student's file name or error as HTML.
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _check_entry(number: str, check: CheckResult, result: SubmissionResult) -> dict[str, object]:
    # Its score would give away how its tests went, so it is as hidden as the most hidden of them.
    visibilities = ["after_published" if check.hidden else "visible"]
    visibilities += [_visibility(test) for test in check.tests]
    return {
        "number": number,
        "name": title_of(check),
        "score": check.score,
        "max_score": 0 if check.extra else check.max_score,
        "status": "passed" if check.status == "passed" else "failed",
        "output": printable(explanation(check, result), _LONGEST_OUTPUT),
        "visibility": max(visibilities, key=_VISIBILITIES.index),
        "extra_data": {"id": check.id},
    }


def _test_entry(number: str, test: TestResult, result: SubmissionResult) -> dict[str, object]:
    """Describes one test of a suite. It has no score, since its check's entry carries the marks."""
    lines = [] if test.max_score is None else [f"{test.score} of {test.max_score} points"]
    lines += failure_lines(test.failure, result, {}) if test.failure else ()
    return {
        "number": number,
        "name": test.label,
        "status": "failed" if test.failure else "passed",
        "output": printable(unstyle("\n".join(lines)), _LONGEST_OUTPUT),
        "visibility": _visibility(test),
    }


def _visibility(test: TestResult) -> str:
    return test.visibility if test.visibility in _VISIBILITIES else "hidden"
