"""One whole course, by the commands in the manual, from a model answer to a second upload."""

import csv
import json
import os
import re
import subprocess
import sys
import venv
import zipfile
from decimal import Decimal
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from commands import course
from grader.review.classroom import handle_of
from helpers import ROOT, write

pytestmark = pytest.mark.slow

IS_WINDOWS = sys.platform == "win32"
# Teams of two. Each worker on Windows is a new process, and under Wine a slow one.
SIZES = [5] if IS_WINDOWS else [10, pytest.param(150, marks=pytest.mark.thorough)]
# Out of 8: two tests for each function, and 2 marks for each function's generated cases.
BEFORE = {"right": 8, "tuple": 7, "slip": 5}
AFTER = BEFORE | {"tuple": 8}


@pytest.fixture
def python(tmp_path):
    """A Python that has only grader's wheel, and what that asks for."""
    if IS_WINDOWS:
        return sys.executable  # `make test-windows` has installed the wheel there.
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path / "dist"]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    venv.create(tmp_path / "empty", symlinks=True)
    fresh = tmp_path / "empty/bin/python"
    install = "--python", fresh, "install", "--no-compile", *tmp_path.glob("dist/*.whl")
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    return fresh


class Terminal:
    def __init__(self, python, folder):
        self.python, self.folder = python, folder
        # Such as PYTHONPATH would let the checkout stand in for the wheel.
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTHON")}

    def start(self, *arguments):
        pipes = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "stdin": subprocess.DEVNULL,
        }
        command = [self.python, *arguments]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, encoding="utf-8", **pipes
        )

    def run(self, command, status=0):
        words = command.replace("grader", "-m grader", 1).removeprefix("python ").split()
        process = self.start(*words)
        said = process.communicate()[0]
        assert process.returncode == status, said
        return said

    def grade(self):
        command = "grader grade lab/scheme.yaml download.zip --roster worksheet.csv --out marks"
        return self.run(f"{command} --allow-weak-isolation" if IS_WINDOWS else command)

    def uploaded(self):
        """Exports, and returns the grade in each row of the worksheet."""
        self.run("grader export marks --gradebook worksheet.csv --out filled.csv")
        with (self.folder / "filled.csv").open(encoding="utf-8-sig", newline="") as file:
            return [row["Grade"] and Decimal(row["Grade"]) for row in csv.DictReader(file)]


def mark_by_hand(terminal):
    """Gives every team 1.5 for style, sending what the app's page would."""
    server = terminal.start("-m", "grader", "review", "marks", "--no-browser", "--port", "0")
    try:
        address, token = re.search(
            r"(http://[^/]+).*token=([\w-]+)", server.stdout.readline()
        ).groups()

        def ask(path, body=None):
            url = f"{address}{path}?token={token}&marker=Kim&tab=1"
            data = body and json.dumps(body).encode()
            request = Request(url, data, {"Content-Type": "application/json"})
            with build_opener(ProxyHandler({})).open(request) as reply:
                return json.load(reply)

        results = json.loads((terminal.folder / "marks/results.json").read_bytes())
        for each in results["submissions"]:
            screen = ask(f"/screens/submissions/{handle_of(each['id'])}")["html"]
            context = json.loads(re.search("data-context='(.*?)'", screen)[1])
            ask("/changes", context | {"action": "TypeMark", "criterion": "style", "marks": "1.5"})
    finally:
        server.terminate()
        server.communicate()


def deserved(automatic, teams):
    """Lists each student's grade: two to a team, less a tenth of the 10 marks if a day late."""
    handed_in = range(teams - 1)
    marks = [automatic[course.kind_of(n)] + Decimal("1.5") - course.is_late(n) for n in handed_in]
    return [mark for mark in (*marks, "") for _ in range(2)]


@pytest.mark.timeout(3000 if IS_WINDOWS else 400)
@pytest.mark.parametrize("teams", SIZES)
def test_a_course_from_start_to_finish(teams, python, tmp_path):
    folder = course.write_old_course(tmp_path / "course")
    terminal = Terminal(python, folder)

    terminal.run("grader init model.py --tests test_lab.py --add-checks --out lab")
    draft = (folder / "lab/scheme.yaml").read_text("utf-8")
    # Wine gives our own CPU time as a worker's, so `init` may find the model too slow for cases.
    if IS_WINDOWS:
        draft = re.sub(r"(?s)  - id: (initials|above)\n.*", "", draft) + course.EXAMPLES
    write(folder, {"lab/scheme.yaml": (draft + course.POLICY).encode()})
    assert "passes its audit" in terminal.run("grader audit lab/scheme.yaml")

    terminal.run("grader bundle lab/scheme.yaml --out students")
    write(folder, {"students/lab.py": course.WORK["slip"]})
    assert "5 / 8" in terminal.run("python students/check.py", status=1)
    write(folder, {"students/lab.py": course.WORK["right"]})
    assert "8 / 8" in terminal.run("python students/check.py")

    course.write_moodle_files(folder, teams)
    assert f"{teams - 1} incomplete" in terminal.grade()
    mark_by_hand(terminal)
    terminal.run("grader similarity marks --out marks/similarity")
    assert json.loads((folder / "marks/similarity/similarity.json").read_bytes())["format"] == 1
    assert terminal.uploaded() == deserved(BEFORE, teams)
    with zipfile.ZipFile(folder / "filled-feedback.zip") as feedback:
        assert len(feedback.namelist()) == teams - 1

    tests = folder / "lab/test_lab.py"
    tests.write_text(tests.read_text("utf-8").replace(course.TOO_STRICT, course.MENDED), "utf-8")
    assert "Moved: Team 1 (501): 7.5 -> 8.5" in terminal.grade()
    assert terminal.uploaded() == deserved(AFTER, teams)
