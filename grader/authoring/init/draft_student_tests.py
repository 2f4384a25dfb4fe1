"""A check on the tests that students write: a mark for each generated bug that they expose."""

from collections.abc import Iterator
from itertools import islice

from grader.authoring.init.model_answer import LIMITS, Parts, new_check
from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.checks.project import for_file
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.core.errors import InputError
from grader.core.results.model import SubmissionResult
from grader.planning.bugs import Prover, distinct_bugs
from grader.scheme.checks import StudentTestsCheck

_ID, _MOST_BUGS = "student-tests", 5


def draft_student_tests(path: str, whole: Context, parts: Parts) -> None:
    """Adds the check, with no more bugs than the other checks can prove wrong."""
    context = for_file(whole, None)
    spec = new_check(StudentTestsCheck, _ID, student_tests=path)
    reference = dict(context.staff_submission(context.reference_path).files)
    check = PlannedStudentTests(spec=spec, limits=LIMITS, reference=reference)
    prover = Prover(check, context.plan.checks, context)
    count = len(list(islice(distinct_bugs(prover), _MOST_BUGS)))
    if not count:
        cause = (
            "no bug could be made in its functions and proved wrong, for students' tests to find"
        )
        advice = "Draft it without --student-tests, and add a check with `bugs` of your own."
        raise InputError(cause, advice, context.reference_path.resolve())
    keys = {"title": "Your tests", "student_tests": path, "bugs": count, "marks": count}
    parts.checks.append(new_check(StudentTestsCheck, _ID, **keys))


def notes_on_model_tests(plan: Plan, reference: SubmissionResult) -> Iterator[str]:
    """Says why the reference does not earn the marks for tests, if it does not."""
    for check, result in zip(plan.checks, reference.checks, strict=True):
        if isinstance(check, PlannedStudentTests) and result.status != "passed":
            yield (
                f"The reference earns {result.score} of {result.max_score} on `{result.id}`. Put "
                f"beside it a model {check.spec.student_tests} that exposes each bug which `audit` "
                "lists."
            )
