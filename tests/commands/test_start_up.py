"""Most of a repeated `grader check` is importing, so it must import only what its scheme needs."""

import subprocess
import sys

import pytest

from grader.checks import kinds
from grader.checks.kind import Kind
from helpers import run_grader, write, write_scheme

DOUBLE = "def double(n):\n    return 2 * n\n"
NOT_NEEDED = {
    *"doctest hypothesis IPython jinja2 nbformat numpy pandas pygments pytest tree_sitter".split(),
    "grader.checks.programs.kind",
    "grader.checks.student_tests.kind",
    "grader.checks.suites.kind",
    "grader.lms",
    "grader.marking.locating",
    "grader.planning.make_plan",
    "grader.records",
}
# Unlike `-X importtime`, this sees what `importlib` has loaded too.
LIST_MODULES = """\
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from grader.commands.cli.main import main
main()
"""


def imported_by_check(target, work):
    command = [sys.executable, "-c", LIST_MODULES, "check", target, work]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.slow
def test_a_repeated_check_imports_nothing_heavy(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    scheme = write_scheme(tmp_path / "staff", DOUBLE, "- {id: a, marks: 1, examples: [double(2)]}")
    write(tmp_path / "work", {"lab.py": DOUBLE})
    assert "grader.planning.make_plan" in imported_by_check(scheme, tmp_path / "work")
    assert not imported_by_check(scheme, tmp_path / "work") & NOT_NEEDED
    assert run_grader("bundle", scheme, "--out", tmp_path / "bundle").returncode == 0
    assert not imported_by_check(tmp_path / "bundle", tmp_path / "work") & {*NOT_NEEDED, "yaml"}


def test_every_kind_that_is_listed_by_name_exists():
    assert all(issubclass(kinds._import_kind(name), Kind) for name in kinds._KINDS.values())
