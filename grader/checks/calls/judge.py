"""Whether one call's outcome is right for its case."""

from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from grader.checks import migrations
from grader.checks.calls.explain import explain
from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.calls.printed import same_output
from grader.checks.calls.runner import CallRunner, Outcome, case_from
from grader.checks.calls.values import arguments_of, plain, real
from grader.checks.cases.judge import Judge, Ruling
from grader.checks.context import Context
from grader.checks.hooks import CallRecord
from grader.core.results.model import Failure
from grader.core.values.compare import NOISE, Comparison, is_no_list
from grader.core.values.data import Array, Member
from grader.core.values.shape import Shape
from grader.core.values.wire import Wire, tags_in
from grader.languages.api import Build
from grader.languages.protocol.worker import Call, Reply

_RIGHT, _WRONG = Ruling(True), Ruling(False)
_NOT_A_LIST = "The result must be a list, and is {}. Put `list(...)` round it."
_KEEPS_STATE = (
    " On its own this call works: something is left over from earlier calls, such as a global "
    "variable or a default argument that gets changed."
)
_ONLY_NOISE = (
    "each wrong number is within 1e-12 of the expected one. If that is only rounding, give the "
    "check a `tolerance`."
)


class CallJudge(Judge[PlannedCalls, CallCase, Reply]):
    most_shrinking_tries = 300

    def __init__(self, check: PlannedCalls, context: Context, lenient: bool = False) -> None:
        super().__init__(check, context, lenient)
        self.spec = spec = check.spec
        strict = context.plan.strict_types(spec)
        tolerance = spec.full_tolerance
        absolute, relative = (tolerance.absolute, tolerance.relative) if tolerance else (None, None)
        self.comparison = Comparison(
            strict, spec.any_order, absolute, relative, spec.ignore, self.lenient
        )
        # To renumber a caller's rows is to change them, though `ignore` forgives it in an answer.
        ignore = spec.ignore if spec.arguments == "changed" else ()
        self.of_arguments = replace(self.comparison, any_order=False, ignore=ignore)

    def start(self, build: Build) -> CallRunner:
        return CallRunner(self.check, build, self.context.spare)

    def case_from(self, given: Call, outcome: Outcome) -> CallCase | None:
        return case_from(self.spec, given, outcome)

    def is_right(self, case: CallCase, outcome: Outcome) -> bool:
        return self.ruling(case, outcome).right

    def ruling(self, case: CallCase, outcome: Outcome) -> Ruling:
        if not isinstance(outcome, Reply):
            return _WRONG
        if case.raises:
            return Ruling(bool(outcome.raised and outcome.raised.is_one_of([case.raises])))
        if not outcome.returned or (case.arguments and not self.arguments_agree(case, outcome)):
            return _WRONG
        if case.printed is not None and not self.prints_agree(case.printed, outcome.printed):
            return _WRONG
        if self.check.shape_only:
            return Ruling(Shape(*plain(case.value)).fits(plain(outcome.value), self.comparison))
        if outcome.value == case.value and not self.comparison.strict_types:
            return _RIGHT
        if not self.spec.validator:
            return Ruling(self.comparison.matches(plain(case.value), plain(outcome.value)))
        # A validator is handed a generator or a range as a list, and so could not object.
        if not self.lenient and is_no_list(plain(case.value), plain(outcome.value)):
            return Ruling(False, _NOT_A_LIST.format(plain(outcome.value).name))
        return self.validate(case, outcome.value)

    def arguments_agree(self, case: CallCase, reply: Reply) -> bool:
        return case.arguments is None or self.of_arguments.matches(
            plain(case.arguments), plain(reply.arguments)
        )

    def prints_agree(self, expected: str, printed: str) -> bool:
        if self.context.plan.is_format_1:
            printed = migrations.cut_like(expected, printed)
        return same_output(expected, printed)

    def validate(self, case: CallCase, value: Wire) -> Ruling:
        """Asks the validator. An array reaches it as a list, unless the case itself has arrays."""
        call = case.call
        tags = tags_in([case.value, call.args, *call.kwargs.values()])
        arrays = not tags.isdisjoint({Array.tag, Member.tag})
        decoded = partial(real, module=self.context.support, arrays=arrays)
        args, kwargs = decoded(call.args), {name: decoded(v) for name, v in call.kwargs.items()}
        record = CallRecord(call.function, tuple(args), kwargs, decoded(value), decoded(case.value))
        return self.ask_validator(str(self.spec.validator), record)

    def accepts_own_answer(self, case: CallCase) -> bool:
        return not self.spec.validator or bool(case.raises) or self.validate(case, case.value).right

    def explain(self, case: CallCase, outcome: Outcome, build: Build) -> Failure:
        return explain(case, outcome, self, build)

    def record(self, case: CallCase, result: Reply) -> CallRecord:
        values = plain(result.value), plain(case.value)
        return CallRecord(case.call.function, *arguments_of(case.call), *values)

    def is_worth_retrying(self, result: Reply) -> bool:
        return result.missing is None

    def keeps_state(self, failure: Failure, build: Build) -> Failure:
        if build.chance == "unseeded":
            return failure
        summary, variant = failure.summary + _KEEPS_STATE, f"{failure.variant} keeps state"
        return replace(failure, summary=summary, self_evident=False, variant=variant)

    def doubt_about(self, case: CallCase, outcome: Outcome) -> str:
        """Says so if a wrong answer would be right were tiny numbers all counted as zero."""
        if self.spec.tolerance is not None or self.spec.validator or not isinstance(outcome, Reply):
            return ""
        values = plain(case.value), plain(outcome.value)
        is_near = replace(self.comparison, absolute=NOISE).matches(*values)
        return _ONLY_NOISE if is_near and not self.comparison.matches(*values) else ""

    def wrong_answers(self, wrong: Mapping[int, Outcome]) -> list[object]:
        # Where a limit is hit depends on the machine, so its position is left out.
        return [
            (isinstance(outcome, Reply) and index, self._answer(self.check.cases[index], outcome))
            for index, outcome in wrong.items()
        ]

    def _answer(self, case: CallCase, outcome: Outcome) -> object:
        former = migrations.former_answer(outcome, self.spec.prints == "compared")
        if not isinstance(outcome, Reply) or not outcome.returned:
            return former
        strict = self.comparison.strict_types
        value = _canonical(outcome.value, strict)
        arguments = None if case.arguments is None else _canonical(outcome.arguments, strict)
        printed = None if case.printed is None else outcome.printed
        if migrations.held_whole_answer(former, value, arguments, printed):
            return former
        return {"value": value, "arguments": arguments, "printed": printed}

    def former_fingerprint(self, wrong: Mapping[int, Outcome]) -> str:
        check, wrong = migrations.as_stated(self.check, wrong, self.context.plan.scheme)
        if not check.spec.validator:
            lenient = CallJudge(check, self.context, lenient=True)
            wrong = {
                i: got for i, got in wrong.items() if not lenient.is_right(check.cases[i], got)
            }
        return migrations.former_fingerprint(wrong, check.spec.prints == "compared")


def _canonical(value: Wire, strict: bool) -> Wire:
    """Writes alike the values that the check takes to be equal, such as a tuple and a list."""
    if type(value) is list:
        return [item if type(item) is int else _canonical(item, strict) for item in value]
    if type(value) is not dict:
        return value
    match value:
        case {"array": [_, [*shape], _]} if 0 in shape[:-1]:
            return {"empty array": shape}  # Its items do not show its shape.
        case {"array": [_, _, same]} | {"enum": [_, _, _, True, same]}:
            return _canonical(same, strict)
        case {"tuple": same} if not strict:
            return _canonical(same, strict)
        case {"dataclass": [_, *parts]} | {"enum": [_, *parts]}:
            # Without its module, which is the file's name.
            return {"instance": _canonical(parts, strict)}
    return {tag: _canonical(content, strict) for tag, content in value.items()}
