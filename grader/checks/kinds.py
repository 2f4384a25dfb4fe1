"""The kinds of check. A new one is a spec in `scheme/checks.py`, a `Kind`, and a line here."""

from typing import Any

from grader.checks.calls.kind import Compare, Examples
from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.kind import FrozenCases
from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.files_kind import FilesKind
from grader.checks.kind import Kind
from grader.checks.programs.kind import CompareProgram, Runs, Stdin
from grader.checks.questions.kind import Question
from grader.checks.rules_only import RulesOnly
from grader.checks.scripted.kind import Scripted
from grader.checks.student_tests.kind import StudentTestsKind
from grader.checks.style.kind import Style
from grader.checks.suites.kind import Doctests, Suite
from grader.scheme import checks

_KINDS: dict[type[checks.Check], type[Kind[Any, Any]]] = {
    checks.ExamplesCheck: Examples,
    checks.CompareCheck: Compare,
    checks.StdinCheck: Stdin,
    checks.RunsCheck: Runs,
    checks.CompareProgramCheck: CompareProgram,
    checks.ScriptedCheck: Scripted,
    checks.SuiteCheck: Suite,
    checks.DoctestsCheck: Doctests,
    checks.QuestionCheck: Question,
    checks.StudentTestsCheck: StudentTestsKind,
    checks.StyleCheck: Style,
    checks.RulesCheck: RulesOnly,
}


def judge_of(check: PlannedCases, context: Context) -> AnyJudge:
    kind = kind_of(check.spec)
    assert isinstance(kind, FrozenCases)
    return kind.judge_type(check, context)


def reads_files(spec: checks.Check) -> bool:
    """Returns True for a check on what was handed in, and not on what the work does."""
    return issubclass(_KINDS[type(spec)], FilesKind)


def kind_of(spec: checks.Check) -> Kind[Any, Any]:
    return _KINDS[type(spec)](spec)
