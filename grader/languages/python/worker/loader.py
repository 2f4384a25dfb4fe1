"""Imports the student's modules one top-level statement at a time.

A statement that fails is reported and passed over, so the definitions after it still run. Whatever
it would have replaced is withdrawn, and is never marked. Each statement is announced first: if it
never ends, the trusted process knows which one to leave out next time.
"""

import builtins
import marshal
import os
import random
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from traceback import walk_tb
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from grader.languages.python.worker.moved_files import MovedFiles
from grader.languages.python.worker.no_screen import in_plain_words
from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.stable_hashes import stabilise
from grader.languages.python.worker.stand_ins import StandIns, checks_called
from grader.languages.python.worker.variables import Variables
from grader.languages.python.worker.watcher import Watcher
from grader.sandbox.preload import seed_numpy

if TYPE_CHECKING:
    from grader.languages.python.worker.jupyter import Kernel

if sys.platform == "linux":
    from grader.languages.python.worker.forks import fork_for_each_check

_MAX_READS = 20


class NoKeyboard(BaseException):
    """Not an `Exception`, so that it ends most loops that ask until they get a valid answer."""


class _Resources:
    """What `importlib.resources` asks a loader for."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def files(self) -> object:
        from pathlib import Path

        return Path(self._folder)


class Loader:
    def __init__(self, pipes: Pipes, request: dict[str, Any]) -> None:
        self._pipes = pipes
        self.main: str = request["main"]
        self.modules: dict[str, dict[str, Any]] = request["modules"]
        self.files = {module["file"] for module in self.modules.values()}
        self.skip_errors = False
        self._has_fallback = self._helper_failed = False
        self._reads = 0
        self.variables = Variables()
        self.checked_after: dict[str, int] = {}
        """How many statements had run when the notebook last called for each question's tests."""
        self._error: BaseException | None = None
        """What stopped the statement that was last tried."""
        options = self.modules[self.main]
        self._watch, self._stabilise = options.get("watch"), options.get("stabilise")
        if "seed" in options:
            random.seed(options["seed"])
            seed_numpy(options["seed"])
        self._awaited: dict[str, ModuleType] = {}
        self._folder = os.getcwd() + os.sep
        self.kernel: Kernel | None = None
        self.watcher: Watcher | None = None
        self._moved = MovedFiles(self._folder, ())
        if notebooks := [module for module in self.modules.values() if "cells" in module]:
            self._start_kernel(notebooks[0])
        sys.meta_path.insert(0, self)
        # For names that are worked out as the code runs. Last, so that a stray file hides nothing.
        sys.path += [self._folder + folder for folder in request.get("folders", ())]
        # A student's `random.py` hides the library's, as it does on their own machine.
        for name in self.modules:
            if name not in sys.builtin_module_names:
                sys.modules.pop(name, None)

    def _start_kernel(self, notebook: dict[str, Any]) -> None:
        from grader.languages.python.worker.jupyter import Kernel

        self.kernel = Kernel(notebook["options"], "figures" in self.modules[self.main])
        sys.meta_path.insert(0, StandIns(self._folder, notebook["provided"]))
        if notebook["provided"]:
            self._moved = MovedFiles(self._folder, notebook["provided"])
            self._moved.install()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        module = self.modules[name]
        origin = self._folder + module["file"]
        spec = ModuleSpec(name, self, origin=origin)  # type: ignore[arg-type]
        if module["package"]:
            spec.submodule_search_locations = [os.path.dirname(origin)]
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return self._awaited.pop(spec.name, None)

    def exec_module(self, module: ModuleType) -> None:
        self._run(module.__name__, vars(module))

    def get_resource_reader(self, name: str) -> _Resources:
        return _Resources(os.path.dirname(self._folder + self.modules[name]["file"]))

    def get_data(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def new_main(self, name: str) -> ModuleType:
        """Makes the empty module that the file to mark will be run in."""
        module, described = ModuleType(name), self.modules[self.main]
        module.__file__ = self._folder + described["file"]
        module.__package__ = self.main if described["package"] else self.main.rpartition(".")[0]
        module.__spec__ = self.find_spec(name)
        if module.__package__ and name == self.main:
            self._awaited[name] = module
        else:
            sys.modules[name] = module
        return module

    def run(self, name: str, namespace: dict[str, Any]) -> None:
        if name in self._awaited and vars(self._awaited[name]) is namespace:
            __import__(name)  # Its package comes first, and may itself import it.
        else:
            self._run(name, namespace)
        if self._watch:
            self.watcher = Watcher(self.files)

    def _run(self, name: str, namespace: dict[str, Any]) -> None:
        module = self.modules[name]
        if not module["code"]:
            return  # A folder with no __init__.py.
        statements, remedies, shadowed_names = marshal.loads(bytes.fromhex(module["code"]))
        cells = {start: rest for start, *rest in module.get("cells", ())}
        if cells and self.kernel:
            self.kernel.open(namespace, module["file"], module["text"], module["is_written"])
        if not self.skip_errors:
            for index, (code, _) in enumerate(statements[: module.get("stop")]):
                if index in cells and self.kernel:
                    self.kernel.begin_cell(cells[index][0], namespace)
                if index not in module.get("left_out", ()):
                    self._exec(code, namespace)
                else:  # It was to replace the value, so the earlier one must not be used.
                    namespace.pop(code.co_names[0], None)
            return
        remedy_for = {index: remedy for index, *remedy in remedies}
        recovered: set[str] = set()
        functions: dict[str, Any] = {}
        reused_at: dict[str, int] = {}
        stops_cells = bool(cells) and module["options"]["cell_errors"] == "stop"
        if stops_cells or not module.get("repair", True):
            shadowed_names = ()
        cell, cell_goes_on = None, True
        for index in self._statements_to_run(module, len(statements)):
            code, cannot_fail = statements[index]
            if index in cells and self.kernel:
                cell, cell_goes_on = cells[index]
                self.kernel.begin_cell(cells[index][0], namespace)
            if stops_cells and not cell_goes_on:
                continue
            if cannot_fail:
                exec(code, namespace)
            else:
                writes, is_guard, has_fallback, recoveries = remedy_for[index]
                stopped_at = self._try(code, namespace, name, index, has_fallback=has_fallback)
                if self._error is not None and name == self.main:
                    self.variables.note_error((write[0] for write in writes), self._error, cell)
                self._error = None
                while checks_called and name == self.main:
                    self.checked_after[checks_called.pop()] = index + 1
                if stops_cells:
                    cell_goes_on = stopped_at is None
                    continue
                if cells and name == "__main__":
                    # As in Jupyter, a table outlives a failed change, for later cells to use.
                    writes = [write for write in writes if write[3]]
                withdrawn = [] if stopped_at is None else _withdraw(namespace, writes, stopped_at)
                if module.get("repair", True) and (is_guard or stopped_at is not None):
                    self._recover(namespace, name, recoveries, recovered)
                _hide_builtins(namespace, withdrawn)
            for reused in shadowed_names:
                if callable(value := namespace.get(reused, getattr(builtins, reused, None))):
                    functions[reused] = value
                    reused_at.pop(reused, None)
                elif reused in namespace and (reused in functions or hasattr(builtins, reused)):
                    reused_at.setdefault(reused, index)
        if cells and self.kernel and name == self.main:
            self.kernel.end_cell()
        if "then" in module:
            exec(statements[module["then"]][0], namespace)
        for reused, index in reused_at.items():
            if name == self.main:
                self.variables.displaced[reused] = namespace[reused]
            namespace[reused] = functions.get(reused) or getattr(builtins, reused)
            self._pipes.send({"enter": [name, index]})
            self._pipes.send({"leave": {"cause": "shadowed", "detail": reused}})

    def _statements_to_run(self, module: dict[str, Any], count: int) -> Iterator[int]:
        """Yields indexes up to the module's `stop`. After a pause there, another may be given."""
        yield from range(done := module.get("stop", count))
        while module.pop("pauses", False):
            self._pipes.send({"paused": True})
            if (order := self._pipes.receive()).get("hold"):
                fork_for_each_check(self._pipes)
                self._pipes.send("ready")
                order = self._pipes.receive()
            for name, skipped in order["skip"].items():
                self.modules[name]["skip"] = skipped
            module["pauses"] = order["pauses"]
            yield from range(done, done := order["stop"])

    def _recover(
        self,
        namespace: dict[str, Any],
        name: str,
        recoveries: list[tuple[int, list[str], CodeType]],
        recovered: set[str],
    ) -> None:
        """Tries each way to define the missing names. Every other name keeps its value."""
        names = {defined for _, defines, _ in recoveries for defined in defines}
        # A second guard may go on from a value that the first gave.
        outdated = names & recovered
        missing = (names - namespace.keys()) | outdated
        for index, defines, code in recoveries:
            if not (wanted := missing.intersection(defines)):
                continue
            before = dict(namespace)
            finished = self._try(code, namespace, name, index, wanted) is None
            self._error = None
            found = {key: namespace[key] for key in wanted if finished and key in namespace}
            for key in namespace.keys() - before.keys():
                del namespace[key]
            namespace.update(before | found)
            recovered.update(found)
            if finished:
                missing -= wanted
        for key in outdated & missing:
            namespace.pop(key, None)

    def _try(
        self,
        code: CodeType,
        namespace: dict[str, Any],
        name: str,
        index: int,
        wanted: Iterable[str] = (),
        has_fallback: bool = False,
    ) -> list[int] | None:
        """Runs one statement. Returns where it stopped, outermost line first, or else None."""
        if index in self.modules[name]["skip"]:
            return [0]
        self._pipes.send({"enter": [name, index]})
        self._reads = 0
        self._moved.last = ""
        try:
            if has_fallback and not self._has_fallback:
                self._exec_with_fallback(code, namespace)
            else:
                self._exec(code, namespace)
        except BaseException as error:
            self._pipes.exit_if_child(error)
            if self._has_fallback and isinstance(error, Exception):
                self._helper_failed = True
                self._pipes.send({"leave": {}})
                raise
            is_knock_on = name == self.main and self.variables.is_knock_on(error)
            self._pipes.send({"leave": {**_trouble(error), "is_knock_on": is_knock_on}})
            self._error = error
            return _lines_in(code, error)
        defined = sorted(key for key in wanted if key in namespace)
        if (moved := self._moved.last) and not defined:
            self._pipes.send({"leave": {"cause": "path", "detail": moved}})
        else:
            self._pipes.send({"leave": {"defined": defined} if defined else {}})
        return None

    def _exec_with_fallback(self, code: CodeType, namespace: dict[str, Any]) -> None:
        """Lets a `try` see a helper's error. The helper is repaired only if that fails too."""
        self._has_fallback, self._helper_failed = True, False
        try:
            return self._exec(code, namespace)
        except BaseException:
            if not self._helper_failed:
                raise
        finally:
            self._has_fallback = False
        return self._exec(code, namespace)

    def _exec(self, code: CodeType, namespace: dict[str, Any]) -> None:
        if self.kernel:
            self.kernel.run(code, namespace)
        else:
            exec(code, namespace)
        if self._stabilise:
            for name in code.co_names:
                stabilise(namespace.get(name), namespace.get("__name__", ""))

    def on_read(self) -> None:
        if not self.skip_errors:
            raise EOFError("input() was called, but nobody is at the keyboard during marking")
        self._reads += 1
        if self._reads > _MAX_READS:
            self._pipes.send({"stuck": _trouble(NoKeyboard())})
            os._exit(0)
        raise NoKeyboard


def _lines_in(code: CodeType, error: BaseException) -> list[int]:
    frames = walk_tb(error.__traceback__)
    return [line or 0 for f, line in frames if f.f_code.co_filename == code.co_filename] or [0]


def _withdraw(
    namespace: dict[str, Any], writes: list[tuple[str, int, int, bool, bool]], lines: list[int]
) -> list[str]:
    """Removes what a statement would have replaced, had it not stopped at these lines.

    Returns the names that were to be functions, classes or imports.
    """
    definitions = []
    for name, first_line, last_line, is_definition, in_call in writes:
        if any(first_line <= line <= last_line for line in (lines[1:] if in_call else lines[:1])):
            value = namespace.get(name)
            # Had a mere value taken a function's place, the function would have been put back.
            if is_definition or not (callable(value) or isinstance(value, ModuleType)):
                namespace.pop(name, None)
            if is_definition:
                definitions.append(name)
    return definitions


def _hide_builtins(namespace: dict[str, Any], names: list[str]) -> None:
    """Keeps Python's own `pow` from being marked in place of one that could not be defined."""
    for name in names:
        if name not in namespace and hasattr(builtins, name):

            def undefined(*args: object, _name: str = name, **kwargs: object) -> None:
                raise NameError(f"your own {_name!r} could not be defined")

            namespace[name] = undefined


def _trouble(error: BaseException) -> dict[str, str]:
    if isinstance(error, NoKeyboard):
        return {"cause": "input"}
    if isinstance(error, SystemExit):
        return {"cause": "exit"}
    error = in_plain_words(error)
    return {"cause": "error", "detail": describe(error)[:200], "error_type": type(error).__name__}


def describe(error: BaseException) -> str:
    """Returns an error's message without the worker's folder, whose name changes each time."""
    try:
        message = str(error)
    except Exception:
        return ""
    return message.replace(home + os.sep, "") if (home := os.environ.get("HOME")) else message
