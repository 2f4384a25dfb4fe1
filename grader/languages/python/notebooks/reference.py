"""A reference that is a notebook, run in the trusted process for its type hints and for tests."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import chdir
from pathlib import Path
from types import ModuleType

from grader.languages.python.notebooks.script import python_in
from grader.languages.python.notebooks.shell import end_cell, jupyter_names
from grader.scheme.staff_code import load_module


def load_notebook(path: Path, provided: Mapping[str, bytes], *also_from: Path) -> ModuleType:
    """Runs a notebook in a new folder with the course's files, since notebooks write files."""
    path = path.resolve()
    os.environ["MPLBACKEND"] = "Agg"  # Or else `plt.show()` would wait for a window to be closed.
    with tempfile.TemporaryDirectory(prefix="grader-") as folder, chdir(folder):
        for name, data in provided.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
        try:
            names = jupyter_names({})
            return load_module(path, Path(folder), *also_from, names=names, code_in=python_in)
        finally:
            end_cell()
