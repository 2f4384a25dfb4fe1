"""A field that nobody has listed does not reach a student."""

from decimal import Decimal

import msgspec

from grader.core.results import student_view
from grader.core.results.model import CheckResult, Failure, SubmissionResult
from grader.core.results.storage import to_json


def test_a_new_field_is_private(monkeypatch):
    wider = msgspec.defstruct("Wider", [("later", str, "")], bases=(CheckResult,), frozen=True)
    monkeypatch.setitem(student_view._SHOWN, wider, student_view._SHOWN[CheckResult])
    failure = Failure("answer", "Wrong.", call="f(1)", mistake="SECRET")
    start = "a", "failed", Decimal(0), Decimal(1), "Wrong."
    private = {"later": "SECRET", "flags": ("SECRET",), "misconception": "SECRET"}
    checks = [wider(*start, hidden=each, failure=failure, **private) for each in (False, True)]
    result = SubmissionResult("ann", "graded", Decimal(0), ("SECRET",), None, tuple(checks))
    shown = student_view.for_student(result)
    assert b"SECRET" not in to_json(shown)
    assert [check.failure and check.failure.call for check in shown.checks] == ["f(1)", None]
