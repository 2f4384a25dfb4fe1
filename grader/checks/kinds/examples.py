"""`examples`: calls that are written out in the scheme."""

from grader.checks.kinds.base import CALL_OPTIONS, FrozenCases
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.languages.worker import Call
from grader.scheme.examples import UNSTATED, Example, ExampleError, parse_example
from grader.scheme.yaml_file import Key, Locations
from grader.values import wire

_ADVICE = (
    "Write `f(1, [2]) == 3` with literal values, each example on a `- ` line of its own, in quotes "
    "if it has `: ` or ` #` in it."
)


class Examples(FrozenCases):
    key = "examples"
    options = CALL_OPTIONS

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        for index, text in enumerate(self.spec.examples):
            try:
                parse_example(text)
            except ExampleError as error:
                cause = f"cannot read the example `{text[:80]}`: {error}"
                raise at.error((*key, self.key, index), cause, _ADVICE) from None

    @property
    def functions(self) -> set[str]:
        return {parse_example(text).function for text in self.spec.examples}

    def answer(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        examples = [parse_example(text) for text in self.spec.examples]
        try:
            calls = [_call(example) for example in examples]
        except wire.WireError as error:
            cause = f"an example cannot be sent to a worker: {error}"
            raise reference.error((*key, self.key), cause, "Use a simpler value.") from None
        return reference.answer(check, calls, (*key, self.key), examples)


def _call(example: Example) -> Call:
    if example.expected is not UNSTATED:
        wire.encode(example.expected)  # Raises if it is not plain data.
    kwargs = {name: wire.encode(value) for name, value in example.kwargs.items()}
    return Call(example.function, wire.encode(example.args), kwargs)
