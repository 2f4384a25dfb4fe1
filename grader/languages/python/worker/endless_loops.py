"""Proves that a `while` loop will never end, so that nobody waits out its time limit.

This is only for pure work, whose local variables are all the state that it has. If they are plain
data, and come back to the same values while a frame stays inside one loop, they always will.
"""

import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_FIRST_LOOK_SECONDS = 0.1
_LOOK_SECONDS = 0.005
"""A look slows the work down, and comes out of its own time."""
_MOST_BYTES = 20_000
_REPEATS = 10
"""One would do, were it not that `is` can tell two equal values apart for a turn."""
# A set is left out: where its `pop` will look next cannot be seen.
_PLAIN = type(None), bool, int, float, str, list, tuple, dict


class LoopWatcher:
    def __init__(
        self, loops: dict[str, list[list[int]]], on_endless: Callable[[str, int], None]
    ) -> None:
        """`loops` has the first and last line of each loop, by file."""
        self._loops, self._on_endless = loops, on_endless
        self._seen: dict[FrameType, dict[int, Counter[tuple[object, ...]]]] = {}
        """How often each frame has come to the head of a loop in each state, by the loop's line."""
        self._snapshot: dict[str, object] = {}
        """The copy of its variables that a frame keeps, before Python 3.13, once they are read."""
        self._look_ends = 0.0
        self._interval = _FIRST_LOOK_SECONDS

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Takes a short look at the work each time that its CPU time doubles."""
        if not self._loops or sys.platform == "win32":
            yield
            return
        self._interval = _FIRST_LOOK_SECONDS
        signal.signal(signal.SIGVTALRM, self._begin_look)
        signal.setitimer(signal.ITIMER_VIRTUAL, self._interval)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self._end_look()

    def _begin_look(self, _signal: int, frame: FrameType | None) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, self._interval)
        self._interval *= 2
        self._seen.clear()
        self._look_ends = time.process_time() + _LOOK_SECONDS
        while frame:
            frame.f_trace = self._trace
            frame = frame.f_back
        sys.settrace(self._trace)

    def _end_look(self) -> None:
        sys.settrace(None)
        self._seen.clear()

    def _trace(self, frame: FrameType, event: str, _argument: object) -> Any:
        # The copy would keep alive what the work lets go of. It cannot be emptied any sooner,
        # since Python writes it back to the frame when the event that read it is over.
        self._snapshot.clear()
        if time.process_time() > self._look_ends:
            self._end_look()
            return None
        if event == "return":  # Or a `yield`, after which the loop may never be resumed.
            self._seen.pop(frame, None)
        elif event == "line":
            self._note_line(frame)
        return self._trace

    def _note_line(self, frame: FrameType) -> None:
        file, line = frame.f_code.co_filename, frame.f_lineno
        seen = self._seen.setdefault(frame, {})
        for first, last in self._loops.get(file, ()):
            if not first <= line <= last:
                seen.pop(first, None)
            elif line == first and (state := _state_of(self._variables_of(frame))):
                states = seen.setdefault(first, Counter())
                states[frame.f_lasti, state] += 1
                if states[frame.f_lasti, state] > _REPEATS:
                    self._on_endless(file, line)

    def _variables_of(self, frame: FrameType) -> dict[str, object]:
        variables = frame.f_locals
        if sys.version_info < (3, 13):
            self._snapshot = variables
        return dict(variables)


def _state_of(variables: dict[str, object]) -> tuple[object, ...] | None:
    """Describes a frame's variables, unless they are too large or not all plain data."""
    state: list[object] = []
    places: dict[int, int] = {}
    values: list[Any] = [variables]
    size = 0
    for value in values:
        kind = type(value)
        if kind not in _PLAIN or (size := size + sys.getsizeof(value)) > _MOST_BYTES:
            return None
        if kind not in (list, tuple, dict):
            state += kind, value.hex() if kind is float else value
        elif id(value) in places:
            state += "the same as", places[id(value)]
        else:
            places[id(value)] = len(state)
            state += kind, len(value)
            values += [*value, *value.values()] if kind is dict else value
    return tuple(state)
