"""Plain Python and grader must agree on whether ordinary work is right.

docs/differences.md lists where they differ on purpose. None of that work is here.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import Course, write, write_scheme

pytestmark = pytest.mark.slow

ANSWERS = {"3\n1\n2\n3\n": "Total: 6", "2\n-40\n1000\n": "Total: 960"}
PROGRAM = "print('Total:', sum(int(input()) for _ in range(int(input()))))"
CALLS = {
    "evens([1, 2, 3, 4])": [2, 4],
    "evens([])": [],
    "evens([8, 0, 7, 5, -2, 8])": [8, 0, -2, 8],
}
MODULE = "def evens(numbers): return [n for n in numbers if n % 2 == 0]"


def collection(name):
    """Reads a file of submissions, each with whether it was written to be right."""
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    found = []
    for entry in text.split("\n=== ")[1:]:
        title, _, body = entry.partition("\n")
        main, *others = re.split(r"^--- (.+)\n", f"{body}\n", flags=re.MULTILINE)
        files = {"lab.py": main, **dict(zip(others[::2], others[1::2], strict=True))}
        files = {path: source.encode() for path, source in files.items()}
        found.append(pytest.param(files, title.startswith("right"), id=title))
    return found


def python(folder, files, arguments, typed=""):
    """Runs `python ARGUMENTS < typed` in a new folder that holds the files."""
    write(folder, {"typed": typed.encode()})
    with open(folder / "typed", "rb") as stdin:
        return subprocess.run(
            [sys.executable, "-B", *arguments],
            cwd=write(folder / "work", files),
            env={"PYTHONUTF8": "1", "USER": "me", "SYSTEMROOT": os.getenv("SYSTEMROOT", "")},
            stdin=stdin,
            capture_output=True,
            start_new_session=True,  # Or else `getpass` would find the terminal.
            timeout=60,
        )


def program_is_right(files, tmp_path):
    for index, (typed, answer) in enumerate(ANSWERS.items()):
        done = python(tmp_path / str(index), files, ["lab.py"], typed)
        if (
            done.stdout.rstrip() != answer.encode()
            or done.returncode
            or b"Traceback" in done.stderr
        ):
            return False
    return True


def module_is_right(files, tmp_path):
    asserts = [f"assert lab.{call} == {answer}" for call, answer in CALLS.items()]
    done = python(tmp_path, files, ["-c", "\n".join(["import lab", *asserts, "print('passed')"])])
    return done.stdout.rstrip().endswith(b"passed")


@pytest.fixture(scope="module")
def programs(tmp_path_factory, sandbox):
    inputs = ", ".join(f'"{typed}"'.replace("\n", "\\n") for typed in ANSWERS)
    check = f"- {{id: a, marks: 1, prompts: compared, stdin: [{inputs}]}}"
    return Course(write_scheme(tmp_path_factory.mktemp("staff"), PROGRAM, check), sandbox)


@pytest.fixture(scope="module")
def modules(tmp_path_factory, sandbox):
    check = f"- {{id: a, marks: 1, examples: {[*CALLS]}}}"
    return Course(write_scheme(tmp_path_factory.mktemp("staff"), MODULE, check), sandbox)


def assert_agreed(result, by_python, as_written):
    assert by_python == as_written, "the example is not what its title says"
    assert (result.score, result.repairs) == (int(by_python), ()), result.checks[0].message


@pytest.mark.parametrize(("files", "is_right"), collection("programs.txt"))
def test_a_program(programs, tmp_path, files, is_right):
    assert_agreed(programs.mark(files), program_is_right(files, tmp_path), is_right)


@pytest.mark.parametrize(("files", "is_right"), collection("modules.txt"))
def test_a_module(modules, tmp_path, files, is_right):
    assert_agreed(modules.mark(files), module_is_right(files, tmp_path), is_right)
