"""Imports the student's modules one top-level statement at a time.

A statement that fails is reported and passed over, so the definitions after it still run. Each is
announced first: if it never ends, the trusted process knows which one to leave out next time.
"""

import builtins
import marshal
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from grader.languages.python.worker.pipes import Pipes

_MAX_READS = 20


class NoKeyboard(BaseException):
    """Not an `Exception`, so that it ends most loops that ask until they get a valid answer."""


class Loader:
    def __init__(self, pipes: Pipes, request: dict[str, Any]) -> None:
        self._pipes = pipes
        self.main: str = request["main"]
        self.modules: dict[str, dict[str, Any]] = request["modules"]
        self.files = {module["file"] for module in self.modules.values()}
        self.skip_errors = False
        self._reads = 0
        self._folder = os.getcwd() + os.sep
        sys.meta_path.insert(0, self)
        # A student's `random.py` hides the library's, as it does on their own machine.
        for name in self.modules:
            if name not in sys.builtin_module_names:
                sys.modules.pop(name, None)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        module = self.modules[name]
        origin = self._folder + module["file"]
        spec = ModuleSpec(name, self, origin=origin, is_package=module["package"])  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        self.run(module.__name__, vars(module))

    def new_main(self, name: str) -> ModuleType:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = self._folder + self.modules[self.main]["file"]
        return module

    def run(self, name: str, namespace: dict[str, Any]) -> None:
        module = self.modules[name]
        if not module["code"]:
            return  # A folder with no __init__.py.
        statements, fallbacks, shadowed_names = marshal.loads(bytes.fromhex(module["code"]))
        if not self.skip_errors:
            for code, _ in statements:
                exec(code, namespace)
            return
        functions: dict[str, Any] = {}
        reused_at: dict[str, int] = {}
        for index, (code, cannot_fail) in enumerate(statements):
            if cannot_fail:
                exec(code, namespace)
            elif index not in module["skip"]:
                self._try(code, namespace, name, index)
            for each in shadowed_names:
                if callable(value := namespace.get(each, getattr(builtins, each, None))):
                    functions[each] = value
                    reused_at.pop(each, None)
                elif each in namespace and (each in functions or hasattr(builtins, each)):
                    reused_at.setdefault(each, index)
        for each, index in reused_at.items():
            namespace[each] = functions.get(each) or getattr(builtins, each)
            self._pipes.send({"enter": [name, index]})
            self._pipes.send({"leave": {"cause": "shadowed", "detail": each}})
        for index, (defines, code) in enumerate(fallbacks, len(statements)):
            absent = any(each not in namespace and not hasattr(builtins, each) for each in defines)
            if absent and index not in module["skip"]:
                self._try(code, namespace, name, index)

    def _try(self, code: Any, namespace: dict[str, Any], name: str, index: int) -> None:
        self._pipes.send({"enter": [name, index]})
        self._reads = 0
        try:
            exec(code, namespace)
        except BaseException as error:
            self._pipes.send({"leave": _trouble(error)})
        else:
            self._pipes.send({"leave": {}})

    def on_read(self) -> None:
        if not self.skip_errors:
            raise EOFError("input() was called, but nobody is at the keyboard during marking")
        self._reads += 1
        if self._reads > _MAX_READS:
            self._pipes.send({"stuck": _trouble(NoKeyboard())})
            os._exit(0)
        raise NoKeyboard


def _trouble(error: BaseException) -> dict[str, str]:
    if isinstance(error, NoKeyboard):
        return {"cause": "input"}
    if isinstance(error, SystemExit):
        return {"cause": "exit"}
    return {"cause": "error", "detail": describe(error)[:200], "error_type": type(error).__name__}


def describe(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return ""
