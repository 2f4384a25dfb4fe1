"""When the suite runs as root, the guards are tried again as somebody else."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from helpers import ROOT, unavailable
from sandbox.rig import needs_root

pytestmark = pytest.mark.slow

PYTHON, USER = "/usr/bin/python3", 54321
TESTS = ["tests/sandbox/test_guards.py", "tests/sandbox/test_processes.py"]
NEEDED = ["grader", "tests/sandbox", "tests/helpers.py", "tests/conftest.py", "pyproject.toml"]
UNNEEDED = shutil.ignore_patterns("playwright*", "mypy*", "numpy*", "pip", "*.pth")


def test_the_guards_hold_for_an_ordinary_user():
    needs_root()
    same = f"import sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    if not os.path.exists(PYTHON) or subprocess.run([PYTHON, "-c", same]).returncode:
        unavailable(f"{PYTHON} is missing, or is not this version of Python")
    # Not under tmp_path, whose parent is closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "tests").mkdir()
        for name in NEEDED:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, home / name)
        site = Path(sysconfig.get_path("purelib"))
        if not all(each.stat().st_mode & 0o001 for each in (site, *site.parents)):
            site = shutil.copytree(site, home / "site-packages", ignore=UNNEEDED)
        for path in home, *home.rglob("*"):
            os.chown(path, USER, USER)
        done = subprocess.run(
            [PYTHON, "-m", "pytest", "-q", "-p", "pytest_timeout", "--basetemp=temp", *TESTS],
            env={"PYTHONPATH": f"{home}:{site}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            cwd=home,
            user=USER,
            group=USER,
            extra_groups=[],
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr
    assert " passed" in done.stdout.splitlines()[-1]
