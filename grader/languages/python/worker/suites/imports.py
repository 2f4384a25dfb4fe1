"""Python's own importing, watched so that the trusted process knows when the work fails to load."""

import importlib
import os
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from grader.languages.python.worker.loader import Loader
from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.suites.guards import Guards, runner_state
from grader.languages.python.worker.suites.libraries import ADAPTERS

_RUNNERS = ("grader", "unittest", "doctest", "pytest", "_pytest", "pluggy")
Run = Callable[[ModuleType], None]


class _Loader(SourceFileLoader):
    """Loads a source file as usual, with `around` in charge of running it."""

    around: Callable[[Run, ModuleType], None]

    def exec_module(self, module: ModuleType) -> None:
        self.around(super().exec_module, module)


class Importer:
    def __init__(
        self, pipes: Pipes, folder: str, file: str, own: Collection[str], guards: Guards
    ) -> None:
        """`file` is the scheme's, and `own` has the absolute path of each student's module."""
        self._pipes, self._folder, self._own, self._guards = pipes, folder, own, guards
        self._main = os.path.normpath(os.path.join(folder, file))
        self.in_tests = False
        """Whether the test files have been loaded, so that an import is a test's own doing."""
        self._depth = 0
        self._stems = {_stem(path) for path in own}
        # The work is imported by its bare name, or by its package's, or from the top folder.
        home = os.path.dirname(self._main.removesuffix(f"{os.sep}__init__.py"))
        sys.path[:0] = dict.fromkeys([folder, module_name(self._main, folder)[0]])
        if home not in sys.path:
            sys.path.append(home)
        sys.argv = [file]
        sys.meta_path.insert(0, self)
        self._repaired: dict[str, Run] = {}
        for name in ADAPTERS.keys() & sys.modules.keys():  # Imported by a pytest plugin.
            ADAPTERS[name](sys.modules[name], folder)

    def take_from(self, loader: Loader, names: Mapping[str, str]) -> None:
        """Has the modules at these paths be the loader's repaired ones, which it knows by name."""
        # The tests may know them by other names, so each is found again by its path.
        loaded = {name: sys.modules.pop(name) for name in loader.modules if name in sys.modules}
        sys.meta_path.remove(loader)
        sys.meta_path.append(loader)

        def run(name: str, module: ModuleType) -> None:
            if name in loaded and loaded[name] is not module:
                sys.modules[module.__name__] = loaded[name]
            else:
                loader.run(name, vars(module))

        for path, name in names.items():
            self._repaired[path] = partial(run, name)
            if name in loaded:
                loaded[name].__file__ = path
                if hasattr(loaded[name], "__path__"):
                    loaded[name].__path__ = [os.path.dirname(path)]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in ADAPTERS and name.rpartition(".")[2] not in self._stems:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.origin is None:
            return None
        # Tests often reach the work through `sys.path.append("..")`.
        spec.origin = os.path.abspath(spec.origin)
        if spec.origin not in self._own and name not in ADAPTERS:
            return None
        spec.loader = loader = _Loader(name, spec.origin)
        loader.around = self._run_student if spec.origin in self._own else self._run_library
        return spec

    def student_module(self) -> ModuleType:
        """Imports the work for what it defines, under the name that its package gives it."""
        in_tests, self.in_tests = self.in_tests, False
        try:
            folder, name = module_name(self._main, self._folder)
            if folder not in sys.path:
                sys.path.insert(0, folder)
            return importlib.import_module(name)
        finally:
            self.in_tests = in_tests

    def _run_library(self, run: Run, module: ModuleType) -> None:
        run(module)
        ADAPTERS[module.__name__](module, self._folder)

    def _run_student(self, run: Run, module: ModuleType) -> None:
        run = self._repaired.get(str(module.__file__), run)
        if self._depth or self._guards.student_is_running():
            return run(module)
        self._depth += 1
        self._pipes.send({"importing": "in a test" if self.in_tests else "to load"})
        before = runner_state()
        error = ""
        try:
            return run(module)
        except BaseException as raised:
            error = "syntax" if isinstance(raised, SyntaxError) else "other"
            raise
        finally:
            self._depth -= 1
            self._guards.restore_runner(before)
            self._pipes.send({"imported": error})


def unload_hidden_libraries(paths: Iterable[str]) -> None:
    """Lets a student's `random.py` hide the library's, as it does on their own machine."""
    for path in paths:
        name = _stem(path)
        on_path = os.path.dirname(path.removesuffix(f"{os.sep}__init__.py")) in sys.path
        if on_path and name not in (*_RUNNERS, *sys.builtin_module_names):
            sys.modules.pop(name, None)


def module_name(path: str, top: str) -> tuple[str, str]:
    """Returns the folder that a file is imported from, and its dotted name from there."""
    folder, parts = os.path.dirname(path), [os.path.basename(path).removesuffix(".py")]
    while folder != top and os.path.isfile(os.path.join(folder, "__init__.py")):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    return folder, ".".join(parts).removesuffix(".__init__")


def _stem(path: str) -> str:
    return os.path.basename(path.removesuffix(f"{os.sep}__init__.py").removesuffix(".py"))
