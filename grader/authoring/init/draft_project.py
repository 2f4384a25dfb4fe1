"""A model answer that is a folder of modules."""

import ast
import os
from functools import cached_property
from pathlib import Path

from grader.authoring.init.model_answer import ModelAnswer
from grader.core.errors import InputError
from grader.languages.api import Build, Submission
from grader.languages.registry import PYTHON
from grader.sandbox.sandbox import Sandbox

_MOST_MODULES = 50
_NOT_WORK = "tests", "starter", "__pycache__"
_NOT_THE_ANSWER = "test_*.py", "*_test.py", "conftest.py", "setup.py"


class ModuleAnswer(ModelAnswer):
    """One module of a project. The others are part of the answer, and not given to students."""

    def __init__(self, file: str, files: dict[str, Path], sandbox: Sandbox) -> None:
        super().__init__(files[file], sandbox, file)
        self._files = files

    @cached_property
    def build(self) -> Build:
        sources = {name: path.read_bytes() for name, path in self._files.items()}
        assignment = self._context(project=tuple(self._files)).assignment
        return PYTHON.build(Submission("reference", sources), assignment, self._sandbox)

    @property
    def starter_file(self) -> str:
        return f"starter/{self.file}"

    def _files_beside(self) -> list[Path]:
        def is_code(path: Path) -> bool:
            return path.suffix == ".py" or any(path.glob("**/*.py"))

        return [path for path in super()._files_beside() if not is_code(path)]


def project_answer(folder: Path, sandbox: Sandbox, main: str = "") -> ModelAnswer:
    """Reads every module in the folder. Returns the main one, which lists the `others`."""
    files = _modules_in(folder.resolve())
    if not 0 < len(files) <= _MOST_MODULES:
        cause = f"it holds {len(files)} Python files, and a project has from 1 to {_MOST_MODULES}"
        raise InputError(cause, "Give the model answer's own folder, or its main file.", folder)
    if main and main not in files:
        raise InputError(f"it has no {main}", f"Give --file one of {', '.join(files)}.", folder)
    modules = {file: ModuleAnswer(file, files, sandbox) for file in files}
    # A module needs the data of those that it imports.
    provided = list(dict.fromkeys(path for module in modules.values() for path in module.provided))
    for module in modules.values():
        module.provided = provided
    first = modules.pop(main or _main_file(modules))
    first.others = list(modules.values())
    return first


def _modules_in(folder: Path) -> dict[str, Path]:
    top = folder.parent if (folder / "__init__.py").is_file() else folder
    files = {}
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if _may_hold_work(Path(parent, name)))
        for path in (Path(parent, name) for name in sorted(names)):
            if path.suffix == ".py" and not any(map(path.match, _NOT_THE_ANSWER)):
                files[path.relative_to(top).as_posix()] = path
    return files


def _may_hold_work(folder: Path) -> bool:
    is_other = (folder / "pyvenv.cfg").exists() or folder.name in _NOT_WORK
    return not is_other and not folder.name.startswith(".")


def _main_file(modules: dict[str, ModuleAnswer]) -> str:
    """Chooses the module that is run, or else one that no other imports."""
    imported = {
        part
        for module in modules.values()
        for node in ast.walk(module.tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in (getattr(node, "module", None) or "", *(alias.name for alias in node.names))
        for part in name.split(".")
    }

    def rank(file: str) -> tuple[bool, bool, bool, int]:
        stem = Path(file).stem
        return (
            stem not in ("__main__", "main"),
            stem == "__init__",
            stem in imported,
            file.count("/"),
        )

    return min(modules, key=rank)
