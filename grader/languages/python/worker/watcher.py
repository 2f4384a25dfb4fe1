"""Notes which functions run, for the rules that the source alone cannot decide."""

import gc
import sys
from collections import Counter
from functools import cache
from types import CodeType, FrameType
from typing import Any

_VARARGS = 0x04
_CACHE = type(cache(int))


class Watcher:
    def __init__(self, files: set[str]) -> None:
        self._files = files
        self._ran: set[CodeType] = set()
        self._recursed: set[CodeType] = set()
        self._called: set[tuple[str, int, str]] = set()
        self._depths: Counter[CodeType] = Counter()
        self._deepest = 0
        self._caches: dict[CodeType, Any] = {}
        """The `lru_cache` round each function. A call that it answers makes no event."""
        self._hits_on_entry: dict[CodeType, int] = {}
        for value in gc.get_objects():
            self._note_if_cache(value)
        sys.setprofile(self._on_event)

    def report(self) -> list[Any] | None:
        """Returns what ran and recursed, the calls of libraries, and the deepest recursion."""
        # Python removes a profiler that fails, as it does when the stack is full.
        if sys.getprofile() != self._on_event:
            return None
        sys.setprofile(None)
        ran, recursed = (
            [[code.co_filename, code.co_firstlineno] for code in codes]
            for codes in (self._ran, self._recursed)
        )
        return [ran, recursed, [list(call) for call in self._called], self._deepest]

    def _on_event(self, frame: FrameType, event: str, called: Any) -> None:
        code = frame.f_code
        if event == "c_call":
            owner = getattr(called, "__module__", None) or "builtins"
            self._note_call(frame, f"{owner.lstrip('_')}.{called.__qualname__}")
        elif code.co_filename not in self._files:
            if event == "call" and frame.f_back:
                name = f"{frame.f_globals.get('__name__')}.{code.co_qualname}"
                self._note_call(frame.f_back, name)
            elif event == "return":
                self._note_if_cache(called)
        elif event == "call":
            self._ran.add(code)
            # One decorator's wrapper is entered again for each function that it wraps.
            is_wrapper = code.co_freevars and code.co_flags & _VARARGS
            if self._depths[code] > 0 and not is_wrapper and code.co_name != "<genexpr>":
                self._recursed.add(code)
            # A trampoline has a function return a closure, which makes its next call.
            if frame.f_back and frame.f_back.f_code in code.co_consts:
                self._note_unnested_recursion(code)
            self._depths[code] += 1
            self._deepest = max(self._deepest, self._depths[code])
            if code in self._caches:
                self._hits_on_entry[code] = self._hits(code)
        elif event == "return":
            self._depths[code] -= 1
            if code in self._hits_on_entry and self._hits_on_entry.pop(code) < self._hits(code):
                self._note_unnested_recursion(code)

    def _note_unnested_recursion(self, code: CodeType) -> None:
        """Counts a call of itself that the stack does not show: by a trampoline or a cache."""
        self._recursed.add(code)
        self._deepest = max(self._deepest, 2)

    def _note_if_cache(self, value: Any) -> None:
        if type(value) is _CACHE:
            function = getattr(value, "__wrapped__", None)
            if code := getattr(function, "__code__", None):
                self._caches[code] = value

    def _hits(self, code: CodeType) -> int:
        return int(self._caches[code].cache_info().hits)

    def _note_call(self, frame: FrameType, name: str) -> None:
        if frame.f_code.co_filename == "<string>" and frame.f_back:
            frame = frame.f_back  # It is in an `eval`.
        if frame.f_code.co_filename in self._files:
            self._called.add((frame.f_code.co_filename, frame.f_lineno, name))
