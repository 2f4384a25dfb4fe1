"""The base of the kinds that give everyone the same inputs."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

from msgspec.structs import replace

from grader.checks.cases import dice
from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.plan import PlannedCases
from grader.checks.cases.replay import run_cases
from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.checks.needs import Need
from grader.checks.reference import Answered, Reference
from grader.checks.verdict import Verdict
from grader.core.errors import InputError
from grader.languages.api import Build
from grader.languages.capabilities.running import FixedDice
from grader.languages.protocol.dice import Reading
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import CasesCheck, GeneratedCheck
from grader.scheme.locations import Key, Locations
from grader.scheme.runs import OF_TABLES, rolls_of
from grader.scheme.staff_code import staff_error

Spec = TypeVar("Spec", bound=CasesCheck)
Planned = TypeVar("Planned", bound=PlannedCases)


class FrozenCases(Kind[Spec, Planned]):
    judge_type: ClassVar[type[AnyJudge]]
    ignores_in_tables: ClassVar[bool]
    """Whether `ignore` is about a table that is an answer, or else about a program's run."""

    def needs(self) -> Iterator[Need]:
        yield from super().needs()
        if self.spec.dice:
            yield "dice", FixedDice

    def validate(self, at: Locations, key: Key) -> None:
        try:
            rolls_of(self.spec.dice)
        except ValueError as error:
            advice = "Write `{rolls: [3, 5], of: 1..6}`, or `{rolls: [tails], of: [heads, tails]}`."
            raise at.error((*key, "dice"), str(error), advice) from None
        for word in self.spec.ignore:
            if (word in OF_TABLES) != self.ignores_in_tables:
                owner = "a table that is an answer" if word in OF_TABLES else "a whole program"
                cause = f"`ignore: {word}` has no effect on this check"
                raise at.error((*key, "ignore"), cause, f"Remove it; it belongs with {owner}.")

    @property
    def support_names(self) -> dict[str, str]:
        inputs = self.spec.inputs if isinstance(self.spec, GeneratedCheck) else None
        names = {"inputs": inputs, "validator": self.spec.validator}
        return {key: name for key, name in names.items() if name}

    def for_bundle(self, moved: Callable[[str], str]) -> Spec:
        if isinstance(self.spec, GeneratedCheck):
            return replace(self.spec, inputs=None, cases=None)
        return self.spec

    def plan(self, limits: ResolvedLimits, reference: Reference, key: Key) -> Answered[Planned]:
        context, unanswered = reference.context, self.unanswered(limits)
        check, seconds = self.answer(unanswered, reference, key)
        if check.rolls:
            judge = self.judge_type(check, context)
            draws = dice.draws_of_reference(judge, reference, key)
            if dice.deals_from_the_end(judge, context.reference, set(draws)):
                from_end = replace(check.options, dice_reading=Reading(from_end=True))
                check, seconds = self.answer(replace(unanswered, options=from_end), reference, key)
            check = replace(check, draws=draws, options=unanswered.options)
        return Answered(check, seconds)

    @abstractmethod
    def unanswered(self, limits: ResolvedLimits) -> Planned:
        """Returns the check with no cases."""

    @abstractmethod
    def answer(self, check: Planned, reference: Reference, key: Key) -> Answered[Planned]:
        """Freezes the inputs, with the reference's answers."""

    def run(self, check: Planned, build: Build, context: Context) -> Verdict:
        judge = self.judge_type(check, context)
        return dice.run_with_dice(judge, build) if check.rolls else run_cases(judge, build)

    def passed_parts(self, check: Planned, build: Build, context: Context) -> list[str]:
        if not (names := self.case_names()):
            return []
        judge = self.judge_type(check, context)
        with judge.start(build) as runner:
            rows = zip(names, check.cases, runner.replay(), strict=False)
            return [name for name, case, outcome in rows if judge.is_right(case, outcome)]

    def case_names(self) -> Sequence[str]:
        """Names each case that the scheme writes out."""
        return ()

    def why_hollow_passes(self, check: Planned) -> tuple[str, str]:
        cause, _ = super().why_hollow_passes(check)
        return cause, f"Make `{self.spec.validator}` reject an answer of None, or no output at all."


def generated_inputs(spec: GeneratedCheck, reference: Reference, key: Key) -> list[Any]:
    """Returns the inputs of a `compare` check, from its cases file or else made afresh."""
    context = reference.context
    try:
        return reference.stored_cases.inputs(spec, context)
    except InputError:
        raise
    except Exception as error:
        from grader.checks.cases.generate import InputsError

        reference.require_in_support((*key, "inputs"), spec.inputs)
        if spec.inputs and not isinstance(error, InputsError):
            path = reference.source.folder / str(context.plan.scheme.support)
            raise staff_error(error, path, f"generating `{spec.inputs}`") from error
        advice = "Set `inputs` to a strategy or an iterable of argument tuples in `support`."
        place = (*key, "inputs" if spec.inputs else spec.key)
        raise reference.error(place, str(error), advice) from error
