"""`examples` and `compare`: calls that are written out in the scheme, or generated."""

import builtins
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import astuple, replace

from grader.checks.calls.answering import answer_calls
from grader.checks.calls.expressions import worked_out
from grader.checks.calls.judge import CallJudge
from grader.checks.calls.plan import CallsSpec, PlannedCalls
from grader.checks.calls.values import encoded_call, plain
from grader.checks.cases.kind import FrozenCases, generated_inputs
from grader.checks.migrations import digest_of_calls
from grader.checks.needs import Need
from grader.checks.reference import Answered, Reference
from grader.checks.source_rules import with_recursion_seen
from grader.core.values import wire
from grader.core.values.shape import Shape
from grader.languages.api import StartOptions
from grader.languages.capabilities.base import require
from grader.languages.capabilities.expressions import Expressions
from grader.languages.capabilities.running import Functions
from grader.languages.protocol.worker import Call
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import PROGRAM, CompareCheck, ExamplesCheck
from grader.scheme.examples import UNSTATED, Example, ExampleError, names_read_by, parse_example
from grader.scheme.locations import Key, Locations

Spec = TypeVar("Spec", bound=CallsSpec)
_MOST_NAMED = 5
_ADVICE = (
    "Write `f(1, [2]) == 3` or `total == 6`, each example on a `- ` line of its own, in quotes "
    "if it has `: ` or ` #` in it."
)


class _Calls(FrozenCases[Spec, PlannedCalls]):
    capability = Functions
    judge_type = CallJudge
    ignores_in_tables = True

    def unanswered(self, limits: ResolvedLimits) -> PlannedCalls:
        return PlannedCalls(spec=self.spec, limits=limits, options=StartOptions(self.spec.cell))

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedCalls]:
        reference.require_cell(self.spec.cell, key)
        check, seconds = super().plan(limits, reference, key)
        return Answered(with_recursion_seen(check, reference.context.reference), seconds)

    def why_hollow_passes(self, check: PlannedCalls) -> tuple[str, str]:
        cause, mend = super().why_hollow_passes(check)
        if self.spec.validator:
            return cause, mend
        names = ", ".join(f"`{name}`" for name in sorted(check.marked)[:_MOST_NAMED])
        if all(case.call.is_variable for case in check.cases):
            cause += f": in the reference, {names} is None"
            return cause, "Check a variable that has a value."
        mend = (
            "Add a case with another answer, or list a check that has one under `needs`. "
            "To check a file or a variable that it sets, use `pytest` or `suite`."
        )
        return f"{cause}: {names} returns None in every case, and nothing else is compared", mend


class Compare(_Calls[CompareCheck]):
    @property
    def functions(self) -> set[str]:
        return {str(self.spec.compare)}

    def answer(self, check: PlannedCalls, reference: Reference, key: Key) -> Answered[PlannedCalls]:
        return answer_calls(check, generated_inputs(self.spec, reference, key), reference, key)


class Examples(_Calls[ExamplesCheck]):
    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        for index, text in enumerate(self.spec.examples):
            try:
                example = parse_example(text)
            except ExampleError as error:
                cause = f"cannot read the example `{text[:80]}`: {error}"
                raise at.error((*key, self.spec.key, index), cause, _ADVICE) from None
            if example.function == PROGRAM:
                cause = "an example cannot run the whole program"
                raise at.error(
                    (*key, self.spec.key, index), cause, "List what is typed under `stdin`."
                )
            is_bare_name = example.is_variable and example.expected is UNSTATED
            if self.spec.shape_only and (not is_bare_name or self.spec.validator):
                cause = "`shape_only` is for variables alone, with no stated value or validator"
                raise at.error((*key, self.spec.key, index), cause, "Give this a check of its own.")
            if (
                example.is_variable
                and (self.spec.forbid or self.spec.require)
                and not self.spec.function
            ):
                cause = f"source rules cannot apply to a variable, such as `{example.function}`"
                advice = "Add `function: __main__` for all of the top level, or name a function."
                raise at.error((*key, self.spec.key, index), cause, advice)

    @property
    def functions(self) -> set[str]:
        # Until the reference is read, `len(rows)` may be a call of the student's own `len`.
        examples = map(parse_example, self.spec.examples)
        return {name for example in examples for name in names_read_by(example.function)}

    def needs(self) -> Iterator[Need]:
        yield from super().needs()
        with suppress(ExampleError):
            if not all(parse_example(text).function.isidentifier() for text in self.spec.examples):
                yield self.spec.key, Expressions

    def case_names(self) -> Sequence[str]:
        return self.spec.examples

    def answer(self, check: PlannedCalls, reference: Reference, key: Key) -> Answered[PlannedCalls]:
        def is_built_in(name: str) -> bool:
            build = reference.context.reference
            is_own = build.locate(name) or build.locate_variable(name, check.options)
            return hasattr(builtins, name) and isinstance(build, Expressions) and not is_own

        examples = [parse_example(text, is_built_in) for text in self.spec.examples]
        if not all(example.is_literal for example in examples):
            examples = list(_worked_out(examples, check, reference, (*key, self.spec.key)))
        try:
            calls = [call_of(example) for example in examples]
        except wire.WireError as error:
            cause = f"an example cannot be sent to a worker: {error}"
            raise reference.error((*key, self.spec.key), cause, "Use a simpler value.") from None
        answered = answer_calls(check, calls, reference, key, examples)
        if self.spec.shape_only:
            return answered._replace(check=_with_shapes(answered.check))
        return answered


def _with_shapes(check: PlannedCalls) -> PlannedCalls:
    """Puts each value's shape in its place, so that a bundle does not hold the value."""
    cases = [
        replace(case, value=wire.encode(list(astuple(Shape.of(plain(case.value))))))
        for case in check.cases
    ]
    return replace(check, shape_only=True, cases=tuple(cases), cases_digest=digest_of_calls(cases))


def _worked_out(
    examples: list[Example], check: PlannedCalls, reference: Reference, key: Key
) -> Iterator[Example]:
    build = require(reference.context.reference, Functions)
    with build.start(check.limits, check.options) as worker:
        for index, example in enumerate(examples):
            try:
                yield worked_out(example, worker)
            except ExampleError as error:
                advice = "Put text in quotes. A name must be one of the reference's."
                raise reference.error((*key, index), str(error), advice) from None


def call_of(example: Example) -> Call:
    if example.expected is not UNSTATED:
        wire.encode(example.expected)  # Raises if it is not plain data.
    if example.is_variable:
        return Call(example.function, [], {wire.VARIABLE: True})
    return encoded_call(example.function, example.args, example.kwargs)
