"""Has the Python reference answer a Scala helper's calls, where there is no Scala reference.

The two run in workers of their own, and each call crosses the trusted process. A test's callbacks
have numbers from 0 up, so the helpers have them from -1 down.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from grader.core.values.wire import Wire
from grader.languages.capabilities.lending import CannotLend
from grader.languages.protocol.worker import CallbackHandler, Reply, Worker

_DEEPEST = 80
"""Of calls within calls, each of which takes several frames here and in the reference's worker."""


def number_of(helper: str, helpers: Sequence[str]) -> int:
    return -1 - helpers.index(helper)


class Relay(Worker):
    def __init__(self, own: Worker, reference: Worker, helpers: Sequence[str]) -> None:
        self.process, self._own, self._reference = own.process, own, reference
        self._helpers = {number_of(name, helpers): name for name in helpers}
        self._depth = 0

    def replies(
        self, request: bytes, count: int, on_callback: CallbackHandler | None = None
    ) -> Iterator[Reply]:
        return self._own.replies(request, count, partial(self._from_scala, on_callback))

    def _from_scala(
        self, test: CallbackHandler | None, number: int, args: list[Wire], kwargs: dict[str, Wire]
    ) -> dict[str, Wire]:
        if number not in self._helpers:
            return test(number, args, kwargs) if test else self.garbled()
        self._depth += 1
        if self._depth > _DEEPEST:
            raise CannotLend("its helper's calls nest so deeply that it needs a Scala `reference`")
        call = self._helpers[number], list(map(_as_callback, args)), kwargs
        reply = self._reference.ask({"do": "calls", "calls": [call]}, partial(self._to_scala, test))
        self._depth -= 1
        return _as_answer(reply)

    def _to_scala(
        self, test: CallbackHandler | None, number: int, args: list[Wire], kwargs: dict[str, Wire]
    ) -> dict[str, Wire]:
        request = {"do": "act", "action": "call", "args": [{"object": [number, ""]}, *args]}
        return _as_answer(self._own.ask(request, partial(self._from_scala, test)))


def _as_callback(value: Wire) -> Wire:
    """Turns a function that has stayed in the JVM into one that the reference can call."""
    match value:
        case {"object": [int(number), "<function>"]}:
            return {"callback": number}
    return value


def _as_answer(reply: Reply) -> dict[str, Wire]:
    return {"value": reply.value} if reply.returned else {"raised": ["RuntimeError", ""]}
