"""Runs one version of the program on one exercise, inside this process."""

import builtins
import io
import random
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import Any

from grader.core.values import wire
from grader.core.values.wire import Wire
from grader.languages.protocol.marks import PROMPT_END, PROMPT_START
from grader.languages.python.worker.server import Server
from grader.languages.python.worker.trials.programs import Keyboard, files_set_out
from grader.languages.python.worker.trials.steps import Counter, OutOfSteps

_MOST_PRINTED = 20_000
_MOST_DRAWN = 1000
_STEPS_FOR_FILES = 500
"""What setting out a run's files and reading them back takes as long as."""
_LOADING_STEPS = 200_000
# Python stops counting once the counter has raised, so nothing may catch what it raises.
_CATCHES_ALL = re.compile(r"\bexcept(\s+BaseException\b|(?=\s*:))")

Exercise = dict[str, Any]
"""A call of a function, a run of the whole program, or a script of calls on objects."""
RawOutcome = dict[str, Any]
"""As a `Reply` has it. A `limit` stands for running out of steps."""


class Output(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() + len(text) > _MOST_PRINTED:
            raise OutOfSteps
        return super().write(text)


class Bench:
    def __init__(self, request: dict[str, Any], server: Server) -> None:
        """`server` has loaded the program as it was written."""
        self._units: list[tuple[str, str]] = request["units"]
        self._is_program: bool = request["is_program"]
        self._keeps_state: bool = request["keeps_state"]
        self._namespace, self._main = server.namespace, server.loader.main
        self._objects = server.objects
        self.files = {f"<unit {index}>": index for index in range(len(self._units))}
        self.counter = Counter(self.files)
        self.output = Output()
        self.steps = 0
        """Of all that has been run, loading included."""
        self._code: list[CodeType] = []
        self._is_loaded = False
        self._stdin = io.StringIO()
        builtins.input = self._input

    def use(self, edited: dict[str, str]) -> bool:
        """Changes to the version with these texts, by unit. Returns whether it compiles."""
        self._is_loaded = False
        try:
            self._code = [
                _compiled(edited.get(str(index), text), index)
                for index, (_, text) in enumerate(self._units)
            ]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return False
        return True

    def run(self, exercise: Exercise, allowed: int) -> RawOutcome:
        sys.stdout = self.output = Output()
        if self._keeps_state:
            random.seed(0)
        try:
            if self._is_program:
                return self._run_program(exercise, allowed)
            if self._keeps_state or not self._is_loaded:
                self._load()
            self.counter.allowed = allowed
            if "script" in exercise:
                return self._run_script(exercise["script"])
            return self._call(exercise)
        except (OutOfSteps, MemoryError, wire.WireError):
            self.steps += allowed - min(self.counter.used, allowed)
            return {"limit": "result"}
        except BaseException as error:
            return self._raised(error)
        finally:
            self.steps += self.counter.used + self.counter.elsewhere
            self.counter.elsewhere = 0

    def _load(self) -> None:
        """Runs each unit again where it belongs, so that whatever names it gets the new one."""
        self.counter.allowed, watcher = _LOADING_STEPS, self.counter.on_event
        self.counter.on_event = None
        try:
            with self.counter:
                for (module, _), code in zip(self._units, self._code, strict=True):
                    # Marking too passes over top-level code that fails.
                    with suppress(Exception):
                        exec(code, self._namespace_of(module))
        finally:
            self.counter.on_event = watcher
        self.steps += self.counter.used
        self._is_loaded = True
        sys.stdout = self.output = Output()

    def _namespace_of(self, module: str) -> dict[str, Any]:
        return self._namespace if module == self._main else vars(sys.modules[module])

    def _call(self, exercise: Exercise) -> RawOutcome:
        args, kwargs = self._objects.decode(*exercise["call"][1:])
        function = self._namespace[exercise["call"][0]]
        with self.counter:
            value = function(*args, **kwargs)
            if isinstance(value, Iterator):
                value = iter(list(islice(value, exercise["take"] or _MOST_DRAWN)))
        outcome = {"value": wire.encode(value, _opaque, typed=True)}
        if exercise["arguments"]:
            outcome["arguments"] = wire.encode([*args, *kwargs.values()], _opaque, typed=True)
        if exercise["prints"]:
            outcome["printed"] = self.output.getvalue()
        return outcome

    def _run_program(self, run: Exercise, allowed: int) -> RawOutcome:
        sys.stdin = self._stdin = Keyboard(run["stdin"])
        sys.stderr = errors = Output()
        sys.argv[1:], self.counter.allowed = run["args"], allowed
        if run["files"] is None:
            status, files = self._exit_status(), {}
        else:
            self.steps += _STEPS_FOR_FILES
            with files_set_out(run["files"]) as files:
                status = self._exit_status()
        screen = self.output.getvalue()
        transcript = {"screen": screen, "errors": errors.getvalue(), "status": status}
        return {"transcript": transcript | {"files": files}}

    def _exit_status(self) -> int:
        script = sys.modules["__main__"] = ModuleType("__main__")
        try:
            with self.counter:
                for (name, _), code in zip(self._units, self._code, strict=True):
                    if name != self._main:
                        sys.modules[name] = ModuleType(name)
                    exec(code, vars(script if name == self._main else sys.modules[name]))
        except SystemExit as error:
            return int(bool(error.code))
        finally:
            # Python would close the files that it has left open.
            for value in list(vars(script).values()):
                if isinstance(value, io.TextIOWrapper | io.BufferedWriter):
                    value.close()
        return 0

    def _input(self, prompt: object = "", /) -> str:
        marked = f"{PROMPT_START}{prompt}{PROMPT_END}" if self._is_program else str(prompt)
        sys.stdout.write(marked)
        if line := self._stdin.readline():
            return line.removesuffix("\n")
        raise EOFError("EOF when reading a line")

    def _run_script(self, script: list[list[Any]]) -> RawOutcome:
        """Makes each call, and gives what came of it and its object's public attributes."""
        objects: dict[int, Any] = {}
        seen: list[RawOutcome] = []

        def decoded(value: Wire) -> Any:
            return wire.decode(value, lambda _, content: objects[content[0]])

        with self.counter:
            for owner, name, args, kwargs, kept_as in script:
                sys.stdout = self.output = Output()
                try:
                    named = {key: decoded(value) for key, value in kwargs.items()}
                    holder = None if owner is None else objects[owner]
                    value = self._act(holder, name, decoded(args), named)
                except Exception as error:
                    seen.append({"raised": type(error).__name__})
                    continue
                if kept_as is not None:
                    objects[kept_as] = value
                if wire.is_generator(value):
                    value = iter(list(islice(value, _MOST_DRAWN)))
                held = getattr(value if holder is None else holder, "__dict__", {})
                public = {k: wire.encode(v, _opaque) for k, v in held.items() if k[:1] != "_"}
                answer = wire.encode(value, _opaque)
                seen.append({"value": answer, "printed": self.output.getvalue(), "state": public})
        return {"value": seen}

    def _act(self, holder: object, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if holder is None:
            first, *rest = name.split(".")
            function = self._namespace[first]
            for part in rest:
                function = getattr(function, part)
            return function(*args, **kwargs)
        if isinstance(getattr(type(holder), name, None), property):
            return setattr(holder, name, *args) if args else getattr(holder, name)
        return getattr(holder, name)(*args, **kwargs)

    def _raised(self, error: BaseException) -> RawOutcome:
        """Describes an exception with its line, so that getting further counts as a change."""
        lines = [n for f, n in walk_tb(error.__traceback__) if f.f_code.co_filename in self.files]
        line = lines[-1] if lines else 0
        types = [base.__name__ for base in type(error).__mro__[:-1]]
        return {"raised": {"types": types, "message": "", "frames": [["", line or 0, ""]]}}


@lru_cache(maxsize=512)
def _compiled(text: str, unit: int) -> CodeType:
    if "except" in text:
        text = _CATCHES_ALL.sub("except Exception", text)
    return compile(text, f"<unit {unit}>", "exec", dont_inherit=True)


def _opaque(value: object) -> Wire:
    return {"object": [0, f"<{type(value).__name__} object>"]}
