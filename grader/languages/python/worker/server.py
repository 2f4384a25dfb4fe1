"""The Python worker: loads a submission, then answers requests until it is killed."""

import errno
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from types import FunctionType
from typing import TYPE_CHECKING, Any

from grader.core.values import wire
from grader.core.values.wire import Wire
from grader.languages.protocol.dice import Reading
from grader.languages.python.worker.console import Console
from grader.languages.python.worker.dice import DICE
from grader.languages.python.worker.endless_loops import LoopWatcher
from grader.languages.python.worker.expressions import evaluate
from grader.languages.python.worker.loader import Loader, describe
from grader.languages.python.worker.no_screen import in_plain_words
from grader.languages.python.worker.objects import Objects, TooLarge
from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.variables import Unset

if TYPE_CHECKING:
    from grader.languages.python.worker.questions import QuestionTests


class Server:
    def __init__(self, pipes: Pipes, console: Console) -> None:
        self.pipes, self.console = pipes, console
        self.namespace: dict[str, Any] = {}
        self.objects = Objects(lambda: self.namespace, self.call_back)

    def load(self) -> None:
        self.pipes.send("ready")
        request = self.pipes.receive()
        self.loader = Loader(self.pipes, request)
        self.objects.data.own_modules = self.loader.modules
        self._may_have_children = request.get("children", False)
        self._loops = LoopWatcher(request.get("loops", {}), self.give_up_on_loop)
        self.console.on_read = self.loader.on_read
        sys.argv = [self.loader.modules[self.loader.main]["file"]]
        DICE.reading = Reading(*request.get("dice_reading", ()))
        if request.get("dice"):
            DICE.install(self.loader.files)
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
            self.objects.take = request.get("take") or wire.GENERATOR_ITEMS
            if "shared" in request:
                self.objects.catch_up(request["shared"])
            if request.get("prints"):
                self.console.keep_everything(self._may_have_children)
            if request["do"] == "calls" and "dice" in request:
                for name, args, kwargs in request["calls"]:
                    self.answer(self.call_with_dice, name, args, kwargs, request)
            elif request["do"] == "calls":
                with self._loops.watching():
                    for name, args, kwargs in request["calls"]:
                        self.answer(self.call, name, args, kwargs, request)
            elif request["do"] == "evaluate":
                self.answer(self.evaluate, request["text"])
            elif request["do"] == "test":
                self.answer(self.test, request)
            elif request["do"] == "own clock":
                self._question_tests.use_own_clock(request["file"])
                self.pipes.send({})
            elif request["do"] == "watched":
                self.pipes.send({"value": self.loader.watcher and self.loader.watcher.report()})
            elif request["do"] == "checked":
                self.answer(lambda: {"value": self.loader.checked_after})
            elif request["do"] == "figures":
                self.answer(self.figures)
            elif request["do"] == "lookup":
                self.answer(self.lookup, request["name"])
            else:
                self.answer(self.act, request["action"], request["args"], request["kwargs"])
        return dict(request)

    def answer(self, action: Callable[..., dict[str, Any]], *args: Any) -> None:
        try:
            try:
                reply = action(*args)
                self.pipes.exit_if_child()
            except (MemoryError, TooLarge):
                raise
            except BaseException as error:
                self.pipes.exit_if_child(error)
                full = isinstance(error, OSError) and error.errno == errno.EFBIG
                reply = {"limit": "scratch"} if full else {"raised": self.raised(error)}
                if self.objects.sharing:
                    reply["value"] = self.objects.exception(error)
            if self.objects.sharing:
                reply["value"] = self.objects.with_effects(reply.get("value"))
            if printed := self.console.collect():
                reply["printed"] = printed
            return self.pipes.send(reply)
        except TooLarge as error:
            reply = {"limit": "result", "printed": str(error)}
        except MemoryError:
            reply = {"limit": "memory"}
        return self.pipes.send(reply)

    def give_up_on_loop(self, file: str, line: int) -> None:
        self.pipes.send({"endless_loop": [file, line]})
        self.pipes.receive()  # Nothing comes: the worker is ended.

    def call(
        self, name: str, args: list[Wire], kwargs: dict[str, Wire], request: dict[str, Any]
    ) -> dict[str, Any]:
        if wire.VARIABLE in kwargs:
            return self.variable(name)
        if not callable(function := self.namespace.get(name)):
            return self.missing()
        if not request.get("untagged"):
            args, kwargs = self.objects.decode(args, kwargs)
        try:
            value = function(*args, **kwargs)
        except TypeError as error:
            if signature := _misfit(function, name, error):
                return {"signature": signature}
            raise
        if request.get("objects"):
            return {"value": self.objects.result(function, value)}
        if type(value) is not tuple and isinstance(value, Iterator):
            value = islice(value, self.objects.take)
        reply = {"value": self.objects.copy(value)}
        if request.get("arguments"):
            reply["arguments"] = self.objects.copy([*args, *kwargs.values()])
        return reply

    def call_with_dice(
        self, name: str, args: list[Wire], kwargs: dict[str, Wire], request: dict[str, Any]
    ) -> dict[str, Any]:
        ways: list[str] = []
        DICE.fix(request["dice"], ways.append)
        return self.call(name, args, kwargs, request) | {"drew": ways}

    def variable(self, name: str) -> dict[str, Any]:
        if not name.isidentifier():
            self.loader.variables.require(
                compile(name, "<example>", "eval").co_names, self.namespace
            )
            return self.evaluate(name)
        try:
            value = self.loader.variables.read(name, self.namespace)
        except Unset:
            return {"missing": [name for name in self.namespace if not name.startswith("_")]}
        return {"value": self.objects.copy(value)}

    def test(self, request: dict[str, Any]) -> dict[str, Any]:
        from grader.languages.python.worker.questions import line_in_test

        try:
            ended = self._question_tests.run(
                request["source"], request["run_as"], request["is_first"]
            )
        except MemoryError:
            raise
        except BaseException as error:
            self.pipes.exit_if_child(error)
            return {"raised": self.raised(error), "value": [line_in_test(error)]}
        return {"value": list(ended)}

    @cached_property
    def _question_tests(self) -> "QuestionTests":
        from grader.languages.python.worker.questions import QuestionTests

        # A test may import a notebook by its file's name.
        script = self.loader.modules[self.loader.main]["script"].rpartition(".")[0]
        if self.loader.main == "__main__" and script not in self.loader.modules:
            sys.modules.setdefault(script, sys.modules["__main__"])
        return QuestionTests(self.namespace, self.loader.kernel)

    def figures(self) -> dict[str, Any]:
        kernel = self.loader.kernel
        return {"value": kernel.figures.drawn if kernel and kernel.figures else []}

    def evaluate(self, text: str) -> dict[str, Any]:
        return {"value": self.objects.copy(evaluate(text, self.namespace))}

    def missing(self) -> dict[str, Any]:
        return {"missing": [name for name, value in self.namespace.items() if callable(value)]}

    def lookup(self, name: str) -> dict[str, Any]:
        if name not in self.namespace:
            return self.missing()
        return {"value": self.objects.named(name)}

    def act(self, action: str, args: list[Wire], kwargs: dict[str, Wire]) -> dict[str, Any]:
        return {"value": self.objects.act(action, *self.objects.decode(args, kwargs))}

    def call_back(self, message: Wire) -> dict[str, Any]:
        self.pipes.send({"callback": message})
        return self.serve()

    def raised(self, error: BaseException) -> dict[str, Any]:
        error, frames = in_plain_words(error), []
        entry = error.__traceback__
        while entry:
            code = entry.tb_frame.f_code
            if code.co_filename in self.loader.files:
                frames.append((code.co_filename, entry.tb_lineno or 1, code.co_name))
            entry = entry.tb_next
        message = describe(error)[:2000]
        types = [base.__name__ for base in type(error).__mro__[:-1]]
        return {"types": types, "message": message, "frames": frames[-50:]}


def _misfit(function: Any, name: str, error: TypeError) -> str | None:
    """Returns the function's signature, if the error came from the call and not from its body."""
    if not isinstance(function, FunctionType) or error.__traceback__.tb_next:  # type: ignore[union-attr]
        return None
    code = function.__code__
    return f"{name}({', '.join(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])})"
