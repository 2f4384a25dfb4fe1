"""What a kind with frozen cases supplies: a way to run its inputs, and to judge the outcomes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

from msgspec import Struct

from grader.checks.cases.plan import Case, PlannedCases
from grader.checks.context import Context
from grader.checks.hooks import CallRecord
from grader.checks.verdict import WRONG_SHAPE
from grader.core.errors import GraderError
from grader.core.results.model import Failure
from grader.languages.api import Build
from grader.sandbox.process import Stopped

Planned = TypeVar("Planned", bound=PlannedCases)
CaseType = TypeVar("CaseType", bound=Case)
Given = TypeVar("Given")
Result = TypeVar("Result")


class Runner(ABC, Generic[Given, Result]):
    """Runs inputs on one build, within one check's time, until a limit stops it."""

    @abstractmethod
    def replay(self, inputs: Sequence[Given] | None = None) -> Iterator[Result | Stopped]:
        """Yields an outcome for each input, or else for each case. A `Stopped` is the last."""

    def run_one(self, given: Given) -> Result | Stopped:
        return next(self.replay([given]))

    @property
    @abstractmethod
    def running(self) -> bool: ...

    @abstractmethod
    def allow(self, seconds: float) -> None:
        """Starts a new time budget."""

    @abstractmethod
    def cpu_seconds(self) -> float:
        """Returns what has been used since the budget started."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Ruling(Struct, frozen=True):
    right: bool
    failure_reason: str = ""
    """The validator's own words, if it gave any."""


class Judge(ABC, Generic[Planned, CaseType, Result]):
    most_shrinking_tries: ClassVar[int]

    def __init__(self, check: Planned, context: Context, lenient: bool = False) -> None:
        """A `lenient` judge compares as earlier releases did; see `migrations`."""
        self.check, self.context = check, context
        self.lenient = lenient or context.plan.is_format_1
        self.flags: set[str] = set()

    def like(self, check: Planned | None = None, context: Context | None = None) -> Self:
        """Returns a new judge of the same kind, with no flags."""
        return type(self)(check or self.check, context or self.context)

    @abstractmethod
    def start(self, build: Build) -> Runner[Any, Result]: ...

    @abstractmethod
    def case_from(self, given: Any, outcome: Result | Stopped) -> CaseType | None:
        """Returns the case that the reference's outcome makes, or None if it gave no answer."""

    @abstractmethod
    def is_right(self, case: CaseType, outcome: Result | Stopped) -> bool: ...

    @abstractmethod
    def accepts_own_answer(self, case: CaseType) -> bool:
        """Returns False if the check's validator rejects the reference's answer."""

    @abstractmethod
    def explain(self, case: CaseType, outcome: Result | Stopped, build: Build) -> Failure: ...

    @abstractmethod
    def record(self, case: CaseType, result: Result) -> CallRecord:
        """Returns the case as the `draw` hook sees it."""

    @abstractmethod
    def is_worth_retrying(self, result: Result) -> bool:
        """Returns True if to run the input alone, or a smaller one, might explain more."""

    @abstractmethod
    def wrong_answers(self, wrong: Mapping[int, Result | Stopped]) -> list[object]:
        """Writes each outcome so that only equal ones are alike. `wrong` is by the case's index."""

    @abstractmethod
    def former_fingerprint(self, wrong: Mapping[int, Result | Stopped]) -> str:
        """Hashes the outcomes as earlier releases did."""

    @abstractmethod
    def doubt_about(self, case: CaseType, outcome: Result | Stopped) -> str:
        """Says why a wrong outcome may deserve the mark. Staff hear if that is so of them all."""

    def settled(self, outcomes: list[Result | Stopped], build: Build) -> list[Result | Stopped]:
        """Returns the outcomes that count, once any repair in them has been dealt with."""
        return outcomes

    def luck_in(self, outcomes: list[Result | Stopped], build: Build) -> str:
        """Says why some right outcome may be wrong on another machine, if there is a reason."""
        return ""

    def keeps_state(self, failure: Failure, build: Build) -> Failure:
        """Adds to the failure of a case that passes when it is run alone."""
        return failure

    def ask_validator(self, name: str, record: CallRecord) -> Ruling:
        try:
            answer = getattr(self.context.support, name)(record)
        except AssertionError as error:
            return Ruling(False, str(error))
        except WRONG_SHAPE as error:
            self.flags.add(f"The validator `{name}` raised {type(error).__name__}: {error}")
            return Ruling(False, "The result does not have the form that the task asks for.")
        except Exception as error:
            cause = f"The validator `{name}` raised {type(error).__name__}: {error}"
            raise GraderError(cause) from error
        if isinstance(answer, str):
            return Ruling(False, answer)
        # Anything true would otherwise pass, such as the pair `(False, "why")`.
        kind = type(answer).__name__
        if kind == "ndarray" or (answer and kind not in ("bool", "bool_")):
            cause = f"The validator `{name}` returned {answer!r:.80}."
            raise GraderError(f"{cause} It must return True, False or a sentence.")
        return Ruling(bool(answer))


AnyJudge = Judge[Any, Any, Any]
