"""Has the reference work out the parts of an example that are not literals."""

from typing import Any

from msgspec.structs import replace

from grader.core.values import wire
from grader.core.values.text import printable
from grader.languages.protocol.worker import Worker
from grader.sandbox.process import Stopped
from grader.scheme.examples import Example, ExampleError, Expression


def worked_out(example: Example, reference: Worker) -> Example:
    """Returns the example with data in place of each expression. Raises `ExampleError`."""

    def value_of(part: Any) -> Any:
        return _evaluate(part.text, reference) if isinstance(part, Expression) else part

    return replace(
        example,
        args=[value_of(argument) for argument in example.args],
        kwargs={name: value_of(argument) for name, argument in example.kwargs.items()},
        expected=value_of(example.expected),
    )


def _evaluate(text: str, reference: Worker) -> Any:
    problem = f"`{text[:60]}` is not a literal value, and in the reference it"
    try:
        reply = reference.ask({"do": "evaluate", "text": text})
    except Stopped as stopped:
        raise ExampleError(f"{problem} {stopped.what_happened}") from None
    if reply.raised:
        error = f"{reply.raised.types[0]}: {reply.raised.message}"
        raise ExampleError(f"{problem} raises {printable(error, 300)}")
    if "object" in wire.tags_in(reply.value):
        raise ExampleError(f"{problem} is an object that cannot be sent as data")
    return wire.decode(reply.value, finish=lambda part: part)
