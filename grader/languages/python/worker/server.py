"""The Python worker: loads a submission, then answers requests until it is killed."""

import errno
import operator
import os
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from types import FunctionType
from typing import Any

from grader.languages.python.worker.console import Console
from grader.languages.python.worker.loader import Loader, describe
from grader.languages.python.worker.pipes import Pipes
from grader.values import wire
from grader.values.wire import Wire

PROGRAM = "__main__"
_ACTIONS: dict[str, Callable[..., Any]] = {
    **{each.__name__: each for each in (getattr, setattr, isinstance, len, iter, next, hash)},
    **{each.__name__: each for each in (str, repr, bool, int, float)},
    **{name: getattr(operator, name) for name in operator.__all__},
}
_seed = random.seed


class _TooLarge(BaseException):
    pass


class Server:
    def __init__(self, pipes: Pipes, console: Console) -> None:
        self.pipes, self.console = pipes, console
        self.namespace: dict[str, Any] = {}
        self.objects: list[Any] = []
        self.take = wire.GENERATOR_ITEMS

    def load(self) -> None:
        self.pipes.send("ready")
        request = self.pipes.receive()
        self.loader = Loader(self.pipes, request)
        self.console.on_read = self.loader.on_read
        sys.argv = [self.loader.modules[self.loader.main]["file"]]
        if request["load"]:
            self.run_top_level(request["preload"])
        self.pipes.send({})

    def run_top_level(self, preloaded: list[str]) -> None:
        self.namespace = vars(self.loader.new_main(self.loader.main))
        self.loader.skip_errors = True
        self.loader.run(self.loader.main, self.namespace)
        for name in preloaded:
            with suppress(ImportError):
                __import__(name)
        self.loader.skip_errors = False
        self.console.collect()

    def serve(self) -> dict[str, Any]:
        """Answers requests, until the answer to a callback arrives."""
        while "do" in (request := self.pipes.receive()):
            self.take = request.get("take") or wire.GENERATOR_ITEMS
            if request.get("prints"):
                self.console.keep_everything()
            if request["do"] == "calls":
                for name, args, kwargs in request["calls"]:
                    self.answer(self.call, name, args, kwargs, request)
            elif request["do"] == "lookup":
                self.answer(self.lookup, request["name"])
            else:
                self.answer(self.act, request["action"], request["args"], request["kwargs"])
        return dict(request)

    def answer(self, action: Callable[..., dict[str, Any]], *args: Any) -> None:
        try:
            try:
                reply = action(*args)
            except (MemoryError, _TooLarge):
                raise
            except BaseException as error:
                full = isinstance(error, OSError) and error.errno == errno.EFBIG
                reply = {"limit": "scratch"} if full else {"raised": self.raised(error)}
            if printed := self.console.collect():
                reply["printed"] = printed
            return self.pipes.send(reply)
        except _TooLarge as error:
            reply = {"limit": "result", "printed": str(error)}
        except MemoryError:
            reply = {"limit": "memory"}
        return self.pipes.send(reply)

    def call(
        self, name: str, args: list[Wire], kwargs: dict[str, Wire], request: dict[str, Any]
    ) -> dict[str, Any]:
        if name == PROGRAM:
            return self.run_program(*args)
        if not callable(function := self.namespace.get(name)):
            return self.missing()
        if not request.get("untagged"):
            args, kwargs = self.decode(args, kwargs)
        try:
            value = function(*args, **kwargs)
        except TypeError as error:
            if signature := _misfit(function, name, error):
                return {"signature": signature}
            raise
        if request.get("objects"):
            return self.result(function, value)
        if type(value) is not tuple and isinstance(value, Iterator):
            value = islice(value, self.take)
        reply = {"value": self.encode(value)}
        if request.get("arguments"):
            reply["arguments"] = self.encode([*args, *kwargs.values()])
        return reply

    def run_program(self, typed: str) -> dict[str, Any]:
        for name in self.loader.modules:
            sys.modules.pop(name, None)
        _seed(0)
        self.console.for_program(typed)
        with suppress(SystemExit):
            self.loader.run(self.loader.main, vars(self.loader.new_main(PROGRAM)))
        if threading := sys.modules.get("threading"):
            for thread in threading.enumerate():
                if not thread.daemon and thread is not threading.current_thread():
                    thread.join()
        return {"value": self.console.collect()}

    def missing(self) -> dict[str, Any]:
        return {"missing": [name for name, value in self.namespace.items() if callable(value)]}

    def lookup(self, name: str) -> dict[str, Any]:
        if name not in self.namespace:
            return self.missing()
        value = self.namespace[name]
        if isinstance(value, type) and issubclass(value, BaseException):
            return {"value": {"exception": _class_names(value)}}
        return {"value": {"function": name} if callable(value) else self.encode(value)}

    def act(self, action: str, args: list[Wire], kwargs: dict[str, Wire]) -> dict[str, Any]:
        args, kwargs = self.decode(args, kwargs)
        value = _ACTIONS[action](*args, **kwargs)
        if action == "iter":
            return {"value": self.keep(value)}
        return self.result(args[0] if action == "call" else None, value)

    def result(self, callee: object, value: Any) -> dict[str, Any]:
        # What a constructor makes stays an object, even if its class extends `list`.
        return {"value": self.keep(value) if isinstance(callee, type) else self.encode(value)}

    def encode(self, value: Any) -> Wire:
        try:
            return wire.encode(value, self.keep, self.take)
        except wire.WireError as error:
            raise _TooLarge(error) from None

    def keep(self, value: Any) -> Wire:
        self.objects.append(value)
        # Not its `repr`, which may fail, and whose address would differ from run to run.
        name = value.__name__ if isinstance(value, FunctionType) else None
        text = f"<function {name}>" if name else f"<{type(value).__name__} object>"
        return {"object": [len(self.objects) - 1, text]}

    def decode(self, args: list[Wire], kwargs: dict[str, Wire]) -> tuple[list[Any], dict[str, Any]]:
        named = {name: wire.decode(value, self.handle) for name, value in kwargs.items()}
        return wire.decode(args, self.handle), named

    def handle(self, tag: str, content: Wire) -> Any:
        if tag == "object":
            return self.objects[content[0]]
        if tag == "function":
            return self.namespace[content]

        def callback(*args: Any, **kwargs: Any) -> Any:
            named = {name: self.encode(value) for name, value in kwargs.items()}
            self.pipes.send({"callback": [content, self.encode(list(args)), named]})
            answer = self.serve()
            if "raised" in answer:
                kind, message = answer["raised"]
                raise getattr(sys.modules["builtins"], kind)(message)
            return wire.decode(answer["value"], self.handle)

        return callback

    def raised(self, error: BaseException) -> dict[str, Any]:
        frames = []
        entry = error.__traceback__
        while entry:
            code = entry.tb_frame.f_code
            if code.co_filename in self.loader.files:
                frames.append((code.co_filename, entry.tb_lineno or 1, code.co_name))
            entry = entry.tb_next
        message = describe(error).replace(os.environ["HOME"] + os.sep, "")[:2000]
        return {"types": _class_names(type(error)), "message": message, "frames": frames[-50:]}


def _class_names(kind: type) -> list[str]:
    return [base.__name__ for base in kind.__mro__[:-1]]


def _misfit(function: Any, name: str, error: TypeError) -> str | None:
    """Returns the function's signature, if the error came from the call and not from its body."""
    if not isinstance(function, FunctionType) or error.__traceback__.tb_next:  # type: ignore[union-attr]
        return None
    code = function.__code__
    return f"{name}({', '.join(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])})"
