"""Runs a suite on the reference as staff would, to learn whether a failure is marking's doing.

The only code here is the reference and what the suite loaded in the sandbox. Any other module in
the scheme's folder may be a student's, so the copy has only that folder's data.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from grader.languages.python.suites import plain_pytest
from grader.languages.python.suites.course_files import MAX_MB
from grader.languages.suites.frozen import FrozenSuite

_MOST_FILES = 2000
_START_SECONDS = 60
_RUNNABLE = (".py", ".pyc", ".pyw", ".ipynb", ".pth", ".so", ".pyd")


def passed_outside(
    suite: FrozenSuite, files: Mapping[str, bytes], folder: Path, work: str, seconds: float
) -> set[str]:
    """Returns the tests that plain pytest passes, with `files` laid over `folder`'s data."""
    if not find_spec("pytest"):  # As on Gradescope, where staff have planned the suite before.
        return set()
    from grader.languages.python.worker.suites.pytest_options import marking_options

    with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as name:
        copy, log = Path(name, "course").resolve(), Path(name, "log")
        _copy_data(folder, copy)
        for file, data in files.items():
            (copy / file).parent.mkdir(parents=True, exist_ok=True)
            (copy / file).write_bytes(data)
        import_path = [str(copy), str((copy / work).parent), os.environ.get("PYTHONPATH", "")]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(filter(None, import_path)),
            "PYTHONHASHSEED": "0",
            "PYTEST_ADDOPTS": "",
        }
        options = marking_options(str(copy), suite.settings)
        command = [sys.executable, "-P", plain_pytest.__file__, str(log), *options, *suite.targets]
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                command,
                cwd=copy,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=_START_SECONDS + seconds,
            )
        lines = log.read_text("utf-8").splitlines() if log.exists() else []
    phases = list(map(json.loads, lines))
    finished = {test for test, when, _ in phases if when == "teardown"}
    return finished - {test for test, _, passed in phases if not passed}


def _copy_data(source: Path, target: Path) -> None:
    """Copies the nearest files first, up to a limit, since a whole class may lie further in."""
    target.mkdir()
    files, room = _MOST_FILES, MAX_MB << 20
    pending = [source]
    for folder in pending:
        with suppress(OSError):
            (target / folder.relative_to(source)).mkdir(exist_ok=True)
            for path in sorted(folder.iterdir()):
                if path.suffix.lower() in _RUNNABLE or _is_package_metadata(path):
                    continue
                if path.is_file() and path.stat().st_size <= room:
                    files, room = files - 1, room - path.stat().st_size
                    shutil.copyfile(path, target / path.relative_to(source))
                elif path.is_dir() and not path.is_symlink() and not _is_tooling(path):
                    pending.append(path)
                if not files:
                    return


def _is_package_metadata(path: Path) -> bool:
    """Returns True for a folder in which pytest would look for plugins to load."""
    return path.suffix in (".dist-info", ".egg-info")


def _is_tooling(folder: Path) -> bool:
    return folder.name.startswith((".", "__pycache__")) or (folder / "pyvenv.cfg").exists()
