"""What versions of a program are tried on, and how near to right an outcome is."""

from abc import ABC, abstractmethod
from base64 import b64encode
from typing import Any

from grader.checks.calls.plan import CallCase
from grader.checks.calls.values import plain
from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.plan import Case
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.plan import RunCase
from grader.core.errors import GraderError
from grader.core.values.wire import Wire
from grader.languages.protocol.runs import RunResult
from grader.languages.protocol.worker import Call, Reply

RIGHT = 1.0


class Exercise(ABC):
    check: str
    """The id of the check that it comes from."""

    @abstractmethod
    def described(self) -> dict[str, Any]:
        """Returns what the worker needs in order to run it, which is never the answer."""

    @abstractmethod
    def nearness(self, outcome: Any) -> float:
        """Returns `RIGHT` for a right outcome, and less for one that has further to go."""

    @property
    @abstractmethod
    def answers(self) -> list[Wire]:
        """Lists the values that are expected."""


class CaseExercise(Exercise):
    def __init__(self, case: Any, judge: AnyJudge) -> None:
        self.case, self._judge, self.check = case, judge, judge.check.spec.id

    def nearness(self, outcome: Any) -> float:
        if outcome.limit:
            return 0
        try:
            if self._judge.is_right(self.case, outcome):
                return RIGHT
        except GraderError:  # A validator need not cope with all that edited code returns.
            return 0
        # Any answer is nearer than an exception.
        return self._nearness_of_answer(outcome) if outcome.returned else 0.1

    @abstractmethod
    def _nearness_of_answer(self, outcome: Any) -> float: ...


class CallExercise(CaseExercise):
    case: CallCase

    def described(self) -> dict[str, Any]:
        call, spec = self.case.call, self._judge.check.spec
        return {
            "call": [call.function, call.args, call.kwargs],
            "arguments": spec.arguments != "ignored",
            "prints": spec.prints != "ignored",
            "take": spec.take,
        }

    def _nearness_of_answer(self, outcome: Reply) -> float:
        if isinstance(outcome.value, str) and isinstance(self.case.value, str):
            return _nearness_of_text(self.case.value, outcome.value)
        if outcome.value is None:
            return 0.15
        return 0.3 if type(plain(outcome.value)) is type(plain(self.case.value)) else 0.2

    @property
    def answers(self) -> list[Wire]:
        return [self.case.value]


class RunExercise(CaseExercise):
    case: RunCase

    def described(self) -> dict[str, Any]:
        run = self.case.run
        files = {name: b64encode(data).decode() for name, data in (run.files or {}).items()}
        return {"stdin": run.stdin, "args": run.args, "files": None if run.files is None else files}

    def _nearness_of_answer(self, outcome: RunResult) -> float:
        return _nearness_of_text(self.case.expected.output, outcome.transcript.output)

    @property
    def answers(self) -> list[Wire]:
        return [self.case.expected.output]


def _nearness_of_text(expected: str, actual: str) -> float:
    lines = expected.split("\n")
    return 0.3 + 0.4 * len(set(lines).intersection(actual.split("\n"))) / len(lines)


def exercise_of(case: Case, judge: AnyJudge) -> CaseExercise:
    return (RunExercise if isinstance(case, RunCase) else CallExercise)(case, judge)


def unanswered_exercise(given: Call | RunInput, judge: AnyJudge) -> CaseExercise:
    return exercise_of(RunCase(given) if isinstance(given, RunInput) else CallCase(given), judge)
