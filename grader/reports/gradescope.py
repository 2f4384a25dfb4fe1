"""Gradescope's `results.json`."""

from grader.reports.explanation import explanation, title_of
from grader.results.model import SubmissionResult
from grader.results.student_view import for_student
from grader.values.text import printable

_LONGEST_OUTPUT = 20_000


def gradescope_results(graded: SubmissionResult, seconds: float) -> dict[str, object]:
    result = for_student(graded)
    tests = [
        {
            "number": str(number),
            "name": title_of(check),
            "score": check.score,
            "max_score": check.max_score,
            "status": "passed" if check.status == "passed" else "failed",
            "output": printable(explanation(check, result), _LONGEST_OUTPUT),
            "visibility": "after_published" if check.hidden else "visible",
            "extra_data": {"id": check.id},
        }
        for number, check in enumerate(result.checks, 1)
    ]
    notes = [repair.message for repair in result.repairs]
    notes += [f"{each.reason}: {each.change:+}" for each in result.adjustments]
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
