"""Each tier through the real command, and when `grade` refuses to run."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from grader.commands.cli.subcommands.doctor import doctor
from grader.core.errors import InputError
from grader.marking.isolation_policy import require_isolation
from grader.sandbox.isolation import Isolation
from grader.sandbox.sandbox import Sandbox
from grader.sandbox.usage import Usage
from helpers import Course, results_in, run_grader, write, write_scheme
from sandbox.rig import CHECKS, REFERENCE, assert_passed, isolation, needs_root, submission

pytestmark = pytest.mark.slow

FLAG = "--allow-weak-isolation"
TWICE = "def twice(f, x):\n    import fractions\n    return f(f(x))\n"
TEST = """
    def test_twice(submission):
        seen = []
        assert submission.twice(lambda x: seen.append(x) or x + 1, 1) == 3
        assert seen == [1, 2]
"""
SEPARATE_USER = Isolation(forks=True, seccomp=True, separate_user=True)


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def grade(folder, tier, *flags):
    checks = "- {id: twice, marks: 1, pytest: checks.py}"
    scheme = write_scheme(folder / "staff", TWICE, checks, files={"checks.py": TEST})
    write(folder / "class", {"right.py": TWICE, "wrong.py": "def twice(f, x):\n    return x + 2\n"})
    places = scheme, folder / "class", "--out", folder / "out"
    return run_grader("grade", *places, "--jobs=1", *flags, env={"GRADER_ISOLATION": tier})


@pytest.mark.parametrize("tier", ["seccomp", "portable"])
def test_a_class_is_marked(tmp_path, tier):
    done = grade(tmp_path, isolation(tier).tier, FLAG)
    assert done.returncode == 0, done.stderr
    assert f"Isolation: {tier}" in done.stdout
    marks = {name: each["score"] for name, each in results_in(tmp_path / "out").items()}
    assert marks == {"right": 1, "wrong": 0}


@pytest.mark.parametrize("tier", ["seccomp", "portable"])
def test_grade_demands_the_flag_where_files_are_exposed(open_folder, tier):
    (open_folder / "class").mkdir()
    (open_folder / "class").chmod(0o755)
    done = grade(open_folder, tier)
    assert done.returncode == 2
    assert FLAG in done.stderr


def test_only_a_separate_user_makes_private_files_enough(tmp_path):
    tmp_path.chmod(0o700)
    private = [write(tmp_path, {"model.py": ""}) / "model.py"]
    require_isolation(SEPARATE_USER, private)
    for weak in Isolation(forks=True, seccomp=True), Isolation(forks=True, landlock=3), Isolation():
        with pytest.raises(InputError, match=FLAG):
            require_isolation(weak, private)


def test_a_private_home_does_not_hide_what_lies_beside_the_libraries(tmp_path, monkeypatch):
    course = write(tmp_path / "course", {"model.py": "", "site-packages/a_library.py": ""})
    for path in course, *course.iterdir():
        path.chmod(0o755)
    require_isolation(SEPARATE_USER, [course / "model.py"])
    monkeypatch.setattr(sys, "path", [*sys.path, str(course / "site-packages")])
    with pytest.raises(InputError, match=r"could read .*model\.py"):
        require_isolation(SEPARATE_USER, [course / "model.py"])


@pytest.mark.parametrize(("tier", "owner"), [("seccomp", 0), ("landlock", 54321)])
def test_libraries_under_a_private_home_can_be_imported(tmp_path, monkeypatch, tier, owner):
    needs_root()
    site = write(tmp_path / "home/site-packages", {"a_library.py": ""})
    for path in site, *site.iterdir():
        path.chmod(0o755)
    site.parent.chmod(0o700)
    os.chown(site.parent, owner, owner)
    monkeypatch.setattr(sys, "path", [*sys.path, str(site)])
    with Sandbox(isolation=isolation(tier)) as sandbox:
        course = Course(write_scheme(tmp_path / "staff", REFERENCE, CHECKS), sandbox)
        assert_passed(course.check(submission("import a_library")))


@pytest.mark.parametrize(("factor", "is_warned"), [(1, False), (41.67, True)])
def test_doctor_notices_a_clock_that_undercounts(monkeypatch, factor, is_warned):
    real = Usage.cpu_seconds
    monkeypatch.setattr(Usage, "cpu_seconds", lambda usage: real(usage) / factor)
    said = CliRunner().invoke(doctor).output
    assert ("known loop" in said, "cannot be trusted" in said) == (True, is_warned)


@pytest.mark.parametrize("tier", ["full", "landlock", "seccomp", "portable"])
def test_doctor_reports_the_tier(tier):
    expected = isolation(tier)
    done = run_grader("doctor", env={"GRADER_ISOLATION": tier})
    assert f"Isolation: {expected}" in done.stdout, done.stderr
    assert "A trial worker started" in done.stdout
    assert (FLAG in done.stdout) == (not expected.guards_files and not expected.separate_user)
    assert ("Missing: a private /tmp" in done.stdout) == (expected.tier in ("landlock", "seccomp"))


def test_a_misspelt_tier_is_refused():
    done = run_grader("doctor", env={"GRADER_ISOLATION": "portabel"})
    assert done.returncode == 2
    assert "Did you mean `portable`?" in done.stderr


def test_the_portable_tier_imports_nothing_that_only_linux_has():
    script = """if True:
        import sys
        for name in "confine forked landlock libc machine seccomp template".split():
            sys.modules["grader.sandbox." + name] = None
        import grader.marking.executors.pool
        import grader.marking.isolation_policy, grader.sandbox.janitor
        from grader.commands.cli.subcommands.doctor import doctor
        doctor([])
    """
    environment = os.environ | {"GRADER_ISOLATION": "portable"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_the_kernel_can_be_tried_while_other_threads_want_the_gil():
    isolation("landlock")
    code = """
import sys, threading
from grader.sandbox import trials
def spin():
    while True: pass
sys.setswitchinterval(1e-5)
threading.Thread(target=spin, daemon=True).start()
print({trials.can_trace() for _ in range(20)})
"""
    done = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, timeout=60)
    assert done.stdout == b"{True}\n"
