"""Code that is added to a program, to note the calls that a check's tests make of it.

It runs in a test's own worker as source text, so it stands alone.
"""

import json
import os
import sys
import time
from types import FrameType
from typing import Any

_CO_VARARGS, _CO_GENERATOR = 0x04, 0x20
"""As in `inspect`, which takes longer to import than many a test does to run."""
_MOST_EVENTS_IN_A_CALL = 50_000


def record(files: list[str], log: str) -> None:
    """Writes a line for each call from outside: its object, name, arguments and result's number."""
    wire = sys.modules["grader.core.values.wire"]
    file = _opened(log)
    os.write(file, b"null\n")  # A new worker has new objects.
    objects: dict[int, tuple[int, object]] = {}
    under_way: list[Any] = []
    events = 0

    def number_of(value: object) -> int:
        return objects.setdefault(id(value), (len(objects), value))[0]

    def encoded(value: object) -> Any:
        def handle(part: object) -> Any:
            return {"object": [objects[id(part)][0]]}

        return wire.encode(value, handle, 0, lambda part: id(part) not in objects)

    def described(frame: FrameType) -> list[Any]:
        code, held = frame.f_code, frame.f_locals
        names, count = code.co_varnames, code.co_argcount + code.co_kwonlyargcount
        args = [held[name] for name in names[: code.co_argcount]]
        kwargs = {name: held[name] for name in names[code.co_argcount : count]}
        args += held[names[count]] if code.co_flags & _CO_VARARGS else ()
        owner, name, made = None, code.co_qualname, None
        if code.co_name == "__init__":
            made = number_of(args[0])
            name = type(args.pop(0)).__name__
        elif "." in name and args and isinstance(args[0], type):
            del args[0]
        elif "." in name and args and hasattr(type(args[0]), code.co_name):
            if id(args[0]) not in objects:  # Its class has no `__init__` of its own.
                line: list[Any] = [None, type(args[0]).__name__, [], {}, number_of(args[0])]
                os.write(file, f"{json.dumps(line)}\n".encode())
            owner, name = number_of(args.pop(0)), code.co_name
        return [owner, name, encoded(args), {k: encoded(v) for k, v in kwargs.items()}, made]

    def is_own(frame: FrameType) -> bool:
        code = frame.f_code
        # A dataclass's methods are made from a string, in the name of the class's module.
        path = (
            frame.f_globals.get("__file__", "") if code.co_filename[:1] == "<" else code.co_filename
        )
        return code.co_name[:1] != "<" and os.path.basename(str(path)) in files

    def on_event(frame: FrameType, event: str, result: object) -> None:
        nonlocal events
        events += 1
        if event == "call" and not under_way and is_own(frame):
            events = 0
            try:
                under_way[:] = frame, described(frame)
            except Exception:  # A function, say, which cannot be passed again.
                under_way[:] = frame, None
        elif event == "return" and under_way and frame is under_way[0]:
            line = under_way.pop()
            under_way.clear()
            if line and line[4] is None and hasattr(result, "__dict__") and not callable(result):
                line[4] = number_of(result)
            if line and not frame.f_code.co_flags & _CO_GENERATOR:
                os.write(file, f"{json.dumps(line)}\n".encode())
        elif under_way and events > _MOST_EVENTS_IN_A_CALL:
            os._exit(0)  # Calls as slow as this are of no use to the search.

    sys.setprofile(on_event)


def limit(files: list[str], log: str, most: int, unit: int) -> None:
    """Ends the process after `most` lines of the program. The log gets a line for each `unit`."""
    file = _opened(log)

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        nonlocal most
        most -= 1
        if not most % unit:
            os.write(file, b"\n")
        if most <= 0:
            os._exit(0)
        return on_line

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        return on_line if os.path.basename(frame.f_code.co_filename) in files else None

    vars(time)["sleep"] = lambda seconds: None
    sys.settrace(on_call)


def _opened(log: str) -> int:
    return os.open(os.path.join(os.environ["HOME"], log), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
