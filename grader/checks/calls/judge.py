"""Whether one outcome is right for one case."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.calls.replay import Outcome, plain, real
from grader.checks.context import Context
from grader.checks.hooks import CallRecord
from grader.checks.plan import Case
from grader.checks.programs.judging import Fault, RunComparison, has_failed, written_files
from grader.checks.programs.output import same_output, without_prompts
from grader.checks.verdict import WRONG_SHAPE
from grader.core.errors import GraderError
from grader.core.values.compare import NOISE, Comparison, is_no_list
from grader.core.values.data import Array, Member
from grader.core.values.shape import Shape
from grader.core.values.wire import Wire, tags_in
from grader.languages.protocol.transcript import Transcript
from grader.languages.protocol.worker import Reply
from grader.scheme.model import PROGRAM, Check


class Ruling(Struct, frozen=True):
    right: bool
    failure_reason: str = ""
    """The validator's own words, if it gave any."""


_RIGHT, _WRONG = Ruling(True), Ruling(False)
_NOT_A_LIST = "The result must be a list, and is {}. Put `list(...)` round it."
_TOO_EARLY = (
    "is only in the work's banner or prompts, and did not count, since the reference says it "
    "after reading."
)
_KEPT_BY_OLD_BUNDLES = 2_000_000
"""Bundles from the first release hold only this many bytes of the reference's output."""


class Judge:
    def __init__(self, spec: Check, context: Context, lenient: bool = False) -> None:
        """A `lenient` judge compares as `PlannedCheck.items_only` says."""
        self.spec, self.context = spec, context
        self.lenient = lenient or any(c.items_only for c in context.plan.checks if c.cases)
        self.flags: set[str] = set()
        strict = context.plan.strict_types(spec)
        tolerance = spec.full_tolerance
        absolute, relative = (tolerance.absolute, tolerance.relative) if tolerance else (None, None)
        self.comparison = Comparison(
            strict, spec.any_order, absolute, relative, spec.ignore, self.lenient
        )
        # To renumber a caller's rows is to change them, though `ignore` forgives it in an answer.
        ignore = spec.ignore if spec.arguments == "changed" else ()
        self.of_arguments = replace(self.comparison, any_order=False, ignore=ignore)

    def is_right(self, case: Case, outcome: Outcome) -> bool:
        return self.ruling(case, outcome).right

    def ruling(self, case: Case, outcome: Outcome) -> Ruling:
        if not isinstance(outcome, Reply):
            return _WRONG
        if case.transcript:
            return _WRONG if self.compare_run(case, outcome)[1] else _RIGHT
        if case.raises:
            types = outcome.raised.types if outcome.raised else []
            # A function that is broken or unwritten has not raised `Exception` on purpose.
            unwritten = {"SyntaxError", "NotImplementedError"}.intersection(types) - {case.raises}
            return Ruling(case.raises in types and not unwritten)
        if not outcome.returned or (case.arguments and not self.arguments_agree(case, outcome)):
            return _WRONG
        if case.printed is not None and not self._same_output(case.printed, outcome.printed, False):
            return _WRONG
        if self.exits_wrongly(case, outcome):
            return _WRONG
        return self.ruling_on_value(case, outcome)

    def exits_wrongly(self, case: Case, reply: Reply) -> bool:
        """Returns True if a plain `stdin` run exits with an error, unlike the reference's."""
        return has_failed(reply) and not case.exits_with_error and not self.lenient

    def ruling_on_value(self, case: Case, outcome: Reply) -> Ruling:
        """Judges only what was returned, which for a program is its output."""
        if self.spec.shape_only:
            return Ruling(Shape(*plain(case.value)).fits(plain(outcome.value), self.comparison))
        if outcome.value == case.value and not self.comparison.strict_types:
            return _RIGHT
        if self.spec.validator:
            # A validator is handed a generator or a range as a list, and so could not object.
            if not self.lenient and is_no_list(plain(case.value), plain(outcome.value)):
                return Ruling(False, _NOT_A_LIST.format(plain(outcome.value).name))
            return self.validate(case, outcome.value)
        return Ruling(self._same(case, plain(outcome.value)))

    def compare_run(self, case: Case, reply: Reply) -> tuple[RunComparison, Fault | None]:
        """Sets a run of a whole program beside the reference's, and finds what is wrong with it."""
        run, faults = self.faults_of_run(case, reply)
        fault = next(faults, None)
        if fault and fault.kind == "too early":
            self.flags.add(f"{self.spec.id}: `{fault.about}` {_TOO_EARLY}")
        return run, fault

    def faults_of_run(self, case: Case, reply: Reply) -> tuple[RunComparison, Iterator[Fault]]:
        run = RunComparison(case, reply, self.spec, self.context.plan.provided)

        def validate() -> str | None:
            ruling = self.validate(case, reply.value, run.actual)
            return None if ruling.right else ruling.failure_reason

        return run, run.faults(validate, self.lenient)

    def differs_by_prompts(self, case: Case, outcome: Outcome) -> bool:
        """Tells whether a wrong run may only have printed a prompt that is not known for one."""
        if case.call.function != PROGRAM or self.spec.validator:
            return False
        if not isinstance(outcome, Reply) or not outcome.returned:
            return False
        return RunComparison(case, outcome, self.spec, {}).differs_by_prompts()

    def differs_by_noise(self, case: Case, outcome: Outcome) -> bool:
        """Tells whether a wrong answer would be right if tiny numbers all counted as zero."""
        spec = self.spec
        if spec.tolerance is not None or spec.validator or not isinstance(outcome, Reply):
            return False
        if case.call.function == PROGRAM:
            return False
        expected, returned = plain(case.value), plain(outcome.value)
        lenient = replace(self.comparison, absolute=NOISE)
        return lenient.matches(expected, returned) and not self._same(case, returned)

    def arguments_agree(self, case: Case, reply: Reply) -> bool:
        return case.arguments is None or self.of_arguments.matches(
            plain(case.arguments), plain(reply.arguments)
        )

    def _same(self, case: Case, returned: Any) -> bool:
        if case.call.function == PROGRAM:
            return self._same_output(case.value, str(returned), self.spec.prompts == "ignored")
        return self.comparison.matches(plain(case.value), returned)

    def _same_output(self, expected: str, printed: str, ignore_prompts: bool) -> bool:
        if same_output(expected, printed, ignore_prompts):
            return True
        if self.context.has_reference:
            return False
        # A cut through a character leaves a replacement for it, which is up to two bytes longer.
        was_cut = 0 <= len(expected.encode(errors="replace")) - _KEPT_BY_OLD_BUNDLES <= 2
        start = printed.encode(errors="replace")[:_KEPT_BY_OLD_BUNDLES].decode(errors="replace")
        return was_cut and same_output(expected, start, ignore_prompts)

    def _ask_validator(self, case: Case, value: Wire, written: dict[str, Any]) -> Any:
        """Gives it arrays as lists, so that either will do, unless it cannot cope with lists."""
        validator = getattr(self.context.support, str(self.spec.validator))
        try:
            record = self._record(case, value, arrays=False)
            record.written.update(written)
            return validator(record)
        except WRONG_SHAPE:
            parts = [value, case.value, case.call.args, *case.call.kwargs.values()]
            if tags_in(parts).isdisjoint({Array.tag, Member.tag}):
                raise
        return validator(self._record(case, value, arrays=True))

    def _record(self, case: Case, value: Wire, arrays: bool) -> CallRecord:
        call, decoded = case.call, partial(real, module=self.context.support, arrays=arrays)
        returned, expected = decoded(value), decoded(case.value)
        if call.function == PROGRAM:
            returned, expected = without_prompts(str(returned)), without_prompts(expected)
        kwargs = {name: decoded(each) for name, each in call.kwargs.items()}
        return CallRecord(call.function, tuple(decoded(call.args)), kwargs, returned, expected)

    def validate(self, case: Case, value: Wire, transcript: Transcript | None = None) -> Ruling:
        name = self.spec.validator
        try:
            answer = self._ask_validator(case, value, written_files(transcript or case.transcript))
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
        if answer and type(answer).__name__ not in ("bool", "bool_"):
            cause = f"The validator `{name}` returned {answer!r:.80}."
            raise GraderError(f"{cause} It must return True, False or a sentence.")
        return Ruling(bool(answer))
