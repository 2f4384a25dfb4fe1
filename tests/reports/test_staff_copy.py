"""The staff's copy is made from the student's page only where that leaves nothing out."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from grader.core.results import model
from grader.core.results.model import CheckResult, Failure, Fix, Results, SubmissionResult
from grader.reports.student_page import both_pages

pytestmark = pytest.mark.slow

SECRET = "The secret"
ZERO, ONE = Decimal(0), Decimal(1)
COURSE = Results(1, "Lab </header>\n", ONE, "0", "full", (), ())
FAILED = CheckResult("a", "failed", ZERO, ONE, "", failure=Failure("answer", "Wrong."))
WORK = SubmissionResult(
    "ann", "graded", ZERO, (), "students/ann.html", (FAILED,), sources={"lab.py": "x = 1\n"}
)
TELLING = Failure("test", SECRET)


def with_check(**changes):
    return replace(WORK, checks=(replace(FAILED, **changes),))


@pytest.mark.parametrize(
    "work",
    [
        replace(WORK, flags=(SECRET,)),
        replace(WORK, status="not_graded", score=None, reason=f"It is damaged. {SECRET}"),
        with_check(hidden=True, failure=TELLING),
        with_check(status="grader_error", failure=None, message=SECRET),
        with_check(fix=Fix("lab.py", (1,), f"--- a\n+++ b\n+{SECRET}\n")),
        with_check(tests=(model.TestResult(SECRET, visibility="hidden"),)),
        with_check(tests=(model.TestResult("t", failure=TELLING, message_instead="No."),)),
    ],
)
def test_staff_alone_see_what_is_withheld(work):
    own, staff = both_pages(COURSE, work)
    assert (SECRET in own, SECRET in staff) == (False, True)
    assert ("Staff copy" in own, staff.count("Staff copy")) == (False, 1)
    assert staff.index("</h1>") < staff.index("Staff copy")
