"""Notes each line of one call as it runs, with the variables that it changes.

It is also added to a program as source text, so it stands alone.
"""

import json
import os
import re
import reprlib
import sys
from collections import deque
from collections.abc import Callable
from itertools import islice
from types import FrameType, ModuleType
from typing import Any

_STEPS_IN_A_CALL, _STEPS_IN_A_RUN = 3000, 30_000
_FIRST_KEPT, _LAST_KEPT = 30, 10
_MOST_VARIABLES = 8
_BUILT_IN = BaseException, dict, list, tuple, set, str, int, float
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class _Short(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = self.maxdeque = 12
        self.maxstring = self.maxother = self.maxlong = 60
        self.maxlevel = 3

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        """Shows a dictionary in its own order, where `reprlib` would sort it."""
        items = islice(x.items(), self.maxdict if level > 0 else 0)
        shown = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in items]
        if len(shown) < len(x):
            shown.append("...")
        return "{" + ", ".join(shown) + "}"

    def repr_instance(self, x: Any, level: int) -> str:
        """Shows an object by its attributes. Its own `__repr__` could change what the call does."""
        # A library's attributes would mean nothing to a student.
        writer = getattr(type(x).__repr__, "__module__", "").partition(".")[0]
        if writer == "pandas" and hasattr(x, "shape"):
            return f"<{type(x).__name__} of shape {x.shape}>"
        is_library = writer in sys.stdlib_module_names or isinstance(x, _BUILT_IN)
        if is_library or not hasattr(x, "__dict__") or callable(x):
            return _ADDRESS.sub("", super().repr_instance(x, level))
        held = list(vars(x).items())[:6] if level > 0 else []
        inside = ", ".join(f"{name}={self.repr1(value, level - 1)}" for name, value in held)
        return f"{type(x).__name__}({inside})"


_show = _Short().repr


class Stepper:
    def __init__(self, unit_of: Callable[[str], int], output: Callable[[], str]) -> None:
        """`unit_of` numbers the name of a file, and `output` gives all that has been printed."""
        self._unit_of, self._output = unit_of, output
        self.first: list[dict[str, Any]] = []
        self.last: deque[dict[str, Any]] = deque(maxlen=_LAST_KEPT)
        self.writes: list[tuple[int, int, str]] = []
        """The unit and line that printed each piece of the output."""
        self.exit: tuple[int, int] | None = None
        """The unit and line at which the outermost call ended."""
        self._count = self._written = 0
        self._called_lambda: FrameType | None = None
        self._frames: list[tuple[dict[str, Any], dict[str, str]]] = []
        """For each call under way: its latest step, and its variables as they were last seen."""

    def report(self) -> dict[str, Any]:
        return {"steps": [*self.first, *self.last], "writes": self.writes, "exit": self.exit}

    def on_event(self, frame: FrameType, event: str, argument: Any) -> None:
        name = frame.f_code.co_name
        if name == "<lambda>" and event == "call" and not self._frames:
            self._called_lambda = frame
        # A comprehension, or any other lambda, is part of the line that it is on.
        if name.startswith("<") and name != "<module>" and frame is not self._called_lambda:
            return
        self._note_output()
        if event == "call":
            step = {} if name == "<module>" else self._begin(frame, len(self._frames))
            self._frames.append((step, {}))
        if not self._frames:
            return
        step, known = self._frames[-1]
        now = _variables(frame)
        if changed := {key: text for key, text in now.items() if known.get(key) != text}:
            step["changed"] = list((dict(step.get("changed", ())) | changed).items())
            del step["changed"][_MOST_VARIABLES:]
        if event == "line":
            step = self._begin(frame, len(self._frames) - 1)
        self._frames[-1] = step, now
        if event == "exception" and argument[0] not in (StopIteration, GeneratorExit):
            step["raised"] = argument[0].__name__
        elif event == "return":
            self._frames.pop()
            if name != "<module>" and "raised" not in step:
                step["returned"] = _show(argument)
            if not self._frames and "line" in step:
                self.exit = step["unit"], step["line"]

    def _begin(self, frame: FrameType, depth: int) -> dict[str, Any]:
        unit = self._unit_of(frame.f_code.co_filename)
        step = {"number": self._count, "unit": unit, "line": frame.f_lineno, "depth": depth}
        (self.first if self._count < _FIRST_KEPT else self.last).append(step)
        self._count += 1
        return step

    def _note_output(self) -> None:
        output = self._output()
        if len(output) > self._written and self._frames and "line" in self._frames[-1][0]:
            step, text = self._frames[-1][0], output[self._written :]
            step["printed"] = (step.get("printed", "") + text)[:200]
            self.writes.append((step["unit"], step["line"], text))
        self._written = len(output)


def _variables(frame: FrameType) -> dict[str, str]:
    return {
        name: _show(value)
        for name, value in list(frame.f_locals.items())
        if not (name.startswith("__") or callable(value) or isinstance(value, ModuleType))
    }


def note_last_call(files: list[str], log: str) -> None:
    """Keeps in the log the steps of the latest call that a test has made of the program."""
    path, in_run, in_call = os.path.join(os.environ["HOME"], log), 0, 0
    outermost: list[tuple[FrameType, Stepper]] = []

    def unit_of(path: str) -> int:
        name = os.path.basename(path)
        return files.index(name) if name in files else -1

    def write(stepper: Stepper, outcome: dict[str, Any], ended: tuple[int, int] | None) -> None:
        with open(path, "w") as file:
            json.dump(stepper.report() | {"outcome": outcome, "exit": ended}, file)

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal in_call
        code = frame.f_code
        is_spent = in_call > _STEPS_IN_A_CALL or in_run > _STEPS_IN_A_RUN
        # The test may fail inside a function that it passed in, and then this call never ends.
        calls_the_test = code.co_name == "call_back" and unit_of(code.co_filename) < 0
        if outermost and calls_the_test and not is_spent:
            write(outermost[0][1], {"limit": "result"}, None)
        if (outermost and is_spent) or unit_of(code.co_filename) < 0:
            return None
        if not outermost:
            if code.co_name in ("<module>", "__repr__"):
                return None
            outermost.append((frame, Stepper(unit_of, str)))
            in_call = 0
            open(path, "w").close()  # An earlier call's steps must not pass for this one's.
        return on_step(frame, event, argument)

    def on_step(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal in_call, in_run
        in_call, in_run = in_call + 1, in_run + 1
        if not outermost:
            return None
        first, stepper = outermost[0]
        is_followed = in_call <= _STEPS_IN_A_CALL and in_run <= _STEPS_IN_A_RUN
        if is_followed:
            stepper.on_event(frame, event, argument)
        if event == "return" and frame is first:
            outermost.clear()
            ended = unit_of(frame.f_code.co_filename), frame.f_lineno
            # Of the answer, all that is wanted is whether there was one.
            outcome: dict[str, Any] = {} if argument is None else {"value": True}
            if not is_followed:
                outcome["limit"] = "result"
            write(stepper, outcome, ended)
        return on_step

    sys.settrace(on_call)
