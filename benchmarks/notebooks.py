"""Marks two classes of notebooks, beside running each notebook once and beside `otter run`.

    python benchmarks/notebooks.py questions
    python benchmarks/notebooks.py otter PATH/otter-grader/docs/tutorial --otter PATH/bin/otter

Each figure is the CPU time of a whole command and of every process that it started.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GRADER = [sys.executable, "-m", "grader"]
QUESTIONS = 20
SLOW_CELL = """\
import numpy as np
import pandas as pd

table = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (100_000, 20)))
checksum = sum(n * n % 7 for n in range({steps}))
"""
RUN_ONCE = """\
import json, sys
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
for cell in json.load(open(sys.argv[1]))["cells"]:
    if cell["cell_type"] == "code" and "grader" not in "".join(cell["source"]):
        shell.run_cell("".join(cell["source"])).raise_error()
"""


def timed(*command: object, cwd: Path) -> tuple[float, float]:
    """Returns the CPU time and the wall-clock time."""

    def cpu() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, started = cpu(), time.monotonic()
    folder = os.path.dirname(str(command[0]))
    environment = os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*map(str, command)], cwd=cwd, env=environment, check=True, capture_output=True)
    return cpu() - before, time.monotonic() - started


def cell(kind: str, source: str) -> dict:
    ran = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": source, **ran}


def master(steps: int) -> dict:
    """Returns an Otter master notebook, with a public and a hidden test for each question."""
    cells = [cell("code", SLOW_CELL.format(steps=steps))]
    for n in range(QUESTIONS):
        blocks = {
            "SOLUTION": [f"mean_{n} = table[{n}].mean() # SOLUTION"],
            "TESTS": [f"assert mean_{n} > 0", f"# HIDDEN\nassert abs(mean_{n} - 49.5) < 1"],
        }
        cells.append(cell("raw", f"# BEGIN QUESTION\nname: q{n}"))
        for name, sources in blocks.items():
            code = [cell("code", source) for source in sources]
            cells += [cell("raw", f"# BEGIN {name}"), *code, cell("raw", f"# END {name}")]
        cells.append(cell("raw", "# END QUESTION"))
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}


def hand_in(folder: Path, name: str, notebooks: list[Path], students: int) -> None:
    """Gives each student a notebook that differs from the others, so that none is skipped."""
    for number in range(students):
        notebook = json.loads(notebooks[number % len(notebooks)].read_text("utf-8"))
        notebook["cells"].insert(0, cell("code", f"student = {number}"))
        (folder / "class" / f"s{number}").mkdir(parents=True)
        (folder / "class" / f"s{number}" / name).write_text(json.dumps(notebook))


def grade(folder: Path) -> tuple[float, float]:
    """Plans the scheme and marks the class, from nothing."""
    return timed(*GRADER, "grade", "lab/scheme.yaml", "class", "--out", "marks", cwd=folder)


def questions(folder: Path, options: argparse.Namespace) -> None:
    (folder / "lab.ipynb").write_text(json.dumps(master(options.steps)))
    timed(*GRADER, "init", "lab.ipynb", "--out", "lab", cwd=folder)
    hand_in(folder, "lab.ipynb", [folder / "lab" / "reference.ipynb"], options.students)
    cpu, wall = grade(folder)
    rows = (folder / "marks" / "marks.csv").read_text("utf-8-sig").splitlines()[1:]
    assert [row.split(",")[2] for row in rows] == [str(QUESTIONS)] * options.students
    works = sorted(folder.glob("class/*/lab.ipynb"))[: options.sample]
    once = sum(timed(sys.executable, "-c", RUN_ONCE, w, cwd=folder)[0] for w in works) / len(works)
    print(f"grader: {cpu:.1f} s of CPU, {wall:.1f} s on the clock, for {options.students}")
    print(f"IPython: {once:.2f} s of CPU for each, from {len(works)}")
    print(f"Marking takes {cpu / options.students / once:.2f} times as long as running each once")


def otter(folder: Path, options: argparse.Namespace) -> None:
    shutil.copytree(options.tutorial, folder, dirs_exist_ok=True)
    timed(*GRADER, "init", "demo.ipynb", "--out", "lab", cwd=folder)
    works = sorted(folder.glob("submissions/ipynbs/*.ipynb"))
    hand_in(folder, "demo.ipynb", works, options.students)
    cpu, wall = grade(folder)
    timed(options.otter, "assign", "demo.ipynb", "dist", "--no-run-tests", "--no-pdfs", cwd=folder)
    (archive,) = folder.glob("dist/autograder/*.zip")
    works = works[: options.sample]
    each = sum(timed(options.otter, "run", "-a", archive, w, cwd=folder)[0] for w in works)
    each /= len(works)
    print(f"grader: {cpu:.1f} s of CPU, {wall:.1f} s on the clock, for {options.students}")
    print(f"otter run: {each:.2f} s of CPU for each, from {len(works)}")
    print(f"grader is {each * options.students / cpu:.1f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    slow, tutorial = commands.add_parser("questions"), commands.add_parser("otter")
    slow.add_argument("--steps", type=int, default=20_000_000, help="how slow the first cell is")
    tutorial.add_argument("tutorial", type=Path)
    tutorial.add_argument("--otter", default="otter")
    for command, run, students in (slow, questions, 20), (tutorial, otter, 100):
        command.add_argument("--students", type=int, default=students)
        command.add_argument("--sample", type=int, default=3, help="how many the other tool runs")
        command.add_argument("--keep", type=Path, help="a folder in which to leave the files")
        command.set_defaults(run=run)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (options.keep or Path(folder)).mkdir(exist_ok=True)
        options.run((options.keep or Path(folder)).resolve(), options)


if __name__ == "__main__":
    main()
