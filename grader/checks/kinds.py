"""The kinds of check. A new one is a spec in `scheme/checks.py`, a `Kind`, and a line here."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.kind import FrozenCases
from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.scheme import checks

# By name, so that a command imports only the kinds that its scheme uses.
_KINDS: dict[type[checks.Check], str] = {
    checks.ExamplesCheck: "calls.kind:Examples",
    checks.CompareCheck: "calls.kind:Compare",
    checks.StdinCheck: "programs.kind:Stdin",
    checks.RunsCheck: "programs.kind:Runs",
    checks.CompareProgramCheck: "programs.kind:CompareProgram",
    checks.ScriptedCheck: "scripted.kind:Scripted",
    checks.SuiteCheck: "suites.kind:Suite",
    checks.DoctestsCheck: "suites.kind:Doctests",
    checks.QuestionCheck: "questions.kind:Question",
    checks.StudentTestsCheck: "student_tests.kind:StudentTestsKind",
    checks.StyleCheck: "style.kind:Style",
    checks.RulesCheck: "rules_only:RulesOnly",
}


def judge_of(check: PlannedCases, context: Context) -> AnyJudge:
    kind = kind_of(check.spec)
    assert isinstance(kind, FrozenCases)
    return kind.judge_type(check, context)


def kind_of(spec: checks.Check) -> Kind[Any, Any]:
    return _import_kind(_KINDS[type(spec)])(spec)


@cache
def _import_kind(name: str) -> type[Kind[Any, Any]]:
    kind: type[Kind[Any, Any]] = resolve_name(f"grader.checks.{name}")
    return kind
