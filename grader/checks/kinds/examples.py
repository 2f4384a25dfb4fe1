"""`examples`: calls and variables that are written out in the scheme."""

from collections.abc import Iterator

from msgspec.structs import astuple, replace

from grader.checks.calls.expressions import worked_out
from grader.checks.calls.replay import plain
from grader.checks.kinds.base import CALL_OPTIONS, FrozenCases
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.core.values import wire
from grader.core.values.digest import short_digest
from grader.core.values.shape import Shape
from grader.languages.cells import up_to_cell
from grader.languages.protocol.worker import Call
from grader.scheme.examples import UNSTATED, Example, ExampleError, parse_example
from grader.scheme.yaml_file import Key, Locations

_ADVICE = (
    "Write `f(1, [2]) == 3` or `total == 6`, each example on a `- ` line of its own, in quotes "
    "if it has `: ` or ` #` in it."
)


class Examples(FrozenCases):
    key = "examples"
    options = CALL_OPTIONS | {"shape_only"}

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        for index, text in enumerate(self.spec.examples):
            try:
                example = parse_example(text)
            except ExampleError as error:
                cause = f"cannot read the example `{text[:80]}`: {error}"
                raise at.error((*key, self.key, index), cause, _ADVICE) from None
            is_bare_name = example.is_variable and example.expected is UNSTATED
            if self.spec.shape_only and (not is_bare_name or self.spec.validator):
                cause = "`shape_only` is for variables alone, with no stated value or validator"
                raise at.error((*key, self.key, index), cause, "Give this a check of its own.")
            if (
                example.is_variable
                and (self.spec.forbid or self.spec.require)
                and not self.spec.function
            ):
                cause = f"source rules cannot apply to a variable, such as `{example.function}`"
                advice = "Add `function: __main__` for all of the top level, or name a function."
                raise at.error((*key, self.key, index), cause, advice)

    @property
    def functions(self) -> set[str]:
        return {parse_example(text).function for text in self.spec.examples}

    def answer(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        examples = [parse_example(text) for text in self.spec.examples]
        if not all(example.is_literal for example in examples):
            examples = list(_worked_out(examples, check, reference, (*key, self.key)))
        try:
            calls = [call_of(example) for example in examples]
        except wire.WireError as error:
            cause = f"an example cannot be sent to a worker: {error}"
            raise reference.error((*key, self.key), cause, "Use a simpler value.") from None
        whole = replace(check, spec=replace(check.spec, shape_only=False))
        answered = reference.answer(whole, calls, (*key, self.key), examples)
        if self.spec.shape_only:
            return answered._replace(check=_with_shapes(answered.check))
        return answered


def _with_shapes(check: PlannedCheck) -> PlannedCheck:
    """Puts each value's shape in its place, so that a bundle does not hold the value."""
    cases = [
        replace(case, value=wire.encode(list(astuple(Shape.of(plain(case.value))))))
        for case in check.cases
    ]
    spec = replace(check.spec, shape_only=True)
    return replace(check, spec=spec, cases=tuple(cases), cases_digest=short_digest(cases))


def _worked_out(
    examples: list[Example], check: PlannedCheck, reference: Reference, key: Key
) -> Iterator[Example]:
    with up_to_cell(reference.context.reference, check.spec.cell).start(check.bounds) as worker:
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
    kwargs = {name: wire.encode(value) for name, value in example.kwargs.items()}
    return Call(example.function, wire.encode(example.args), kwargs)
