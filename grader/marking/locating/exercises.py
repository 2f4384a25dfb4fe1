"""What versions of a program are tried on, and how near to right an outcome is."""

from abc import ABC, abstractmethod
from base64 import b64encode
from typing import Any

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import plain
from grader.checks.plan import Case
from grader.checks.programs.runs import given_to
from grader.core.errors import GraderError
from grader.core.values.wire import Wire
from grader.languages.protocol.worker import Reply
from grader.scheme.model import PROGRAM

RIGHT = 1.0


class Exercise(ABC):
    check: str
    """The id of the check that it comes from."""

    @abstractmethod
    def described(self) -> dict[str, Any]:
        """Returns what the worker needs in order to run it, which is never the answer."""

    @abstractmethod
    def nearness(self, outcome: Reply) -> float:
        """Returns `RIGHT` for a right outcome, and less for one that has further to go."""

    @property
    @abstractmethod
    def answers(self) -> list[Wire]:
        """Lists the values that are expected."""


class CaseExercise(Exercise):
    def __init__(self, case: Case, judge: Judge) -> None:
        self.case, self._judge, self.check = case, judge, judge.spec.id

    def described(self) -> dict[str, Any]:
        call, spec = self.case.call, self._judge.spec
        if call.function == PROGRAM:
            given = given_to(call, spec)
            files = {name: b64encode(data).decode() for name, data in given.files.items()}
            return {
                "stdin": given.stdin,
                "args": given.args,
                "files": files if given.is_whole else None,
            }
        return {
            "call": [call.function, call.args, call.kwargs],
            "arguments": spec.arguments != "ignored",
            "prints": spec.prints != "ignored",
            "take": spec.take,
        }

    def nearness(self, outcome: Reply) -> float:
        if outcome.limit:
            return 0
        try:
            if self._judge.is_right(self.case, outcome):
                return RIGHT
        except GraderError:  # A validator need not cope with all that edited code returns.
            return 0
        # Any answer is nearer than an exception, and one of the right type is nearer still.
        if not outcome.returned:
            return 0.1
        if isinstance(outcome.value, str) and isinstance(self.case.value, str):
            lines = self.case.value.split("\n")
            return 0.3 + 0.4 * len(set(lines).intersection(outcome.value.split("\n"))) / len(lines)
        if outcome.value is None:
            return 0.15
        return 0.3 if type(plain(outcome.value)) is type(plain(self.case.value)) else 0.2

    @property
    def answers(self) -> list[Wire]:
        return [self.case.value]
