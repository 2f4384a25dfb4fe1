"""A reference that is a notebook, run in the trusted process for its type hints and for tests."""

import inspect
import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.languages.python.notebooks.script import python_in
from grader.languages.python.worker.stand_ins import StandIns
from grader.scheme.staff_code import load_module


def load_notebook(path: Path, provided: Mapping[str, bytes], *also_from: Path) -> ModuleType:
    """Runs a notebook in a new folder with the course's files, since notebooks write files."""
    path = path.resolve()
    os.environ["MPLBACKEND"] = "Agg"  # Or else `plt.show()` would wait for a window to be closed.
    names = {"display": lambda *values, **options: None, "get_ipython": _callers_shell}
    with tempfile.TemporaryDirectory(prefix="grader-") as folder, chdir(folder):
        for name, data in provided.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
        sys.meta_path.insert(0, stand_ins := StandIns(folder, list(provided)))
        try:
            return load_module(path, Path(folder), *also_from, names=names, code_in=python_in)
        finally:
            sys.meta_path.remove(stand_ins)
            if shell := sys.modules.get("grader.languages.python.notebooks.shell"):
                shell.the_shell().end_cell()
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")


def _callers_shell() -> Any:
    from grader.languages.python.notebooks.shell import the_shell

    shell = the_shell()
    shell.attach(inspect.stack(0)[1].frame.f_globals)
    return shell
