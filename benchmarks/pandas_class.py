"""Measures a class of pandas notebooks, with and without the libraries imported in the template."""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import workload
from run import JOBS, peak_memory, report

from grader.checks.context import Context
from grader.languages.python import build as program
from grader.marking.intake.disk import read_path
from grader.marking.marker import mark
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from grader.sandbox.sandbox import Sandbox

LAB = workload.ROOT / "docs/examples/notebook"


def write_class(folder: Path, size: int) -> None:
    """Copies the worked example's submissions, each with a comment of its own."""
    folder.mkdir()
    samples = sorted((LAB / "submissions").glob("*.ipynb"))
    for number in range(size):
        notebook = json.loads(samples[number % len(samples)].read_bytes())
        notebook["cells"][0]["source"].append(f"\n# Student {number}")
        (folder / f"s{number:04}.ipynb").write_text(json.dumps(notebook))


def cpu_seconds() -> float:
    """Of this process, and of every descendant that has ended."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(process.ru_utime + process.ru_stime for process in used)


def mark_here(scheme: Path, files: list[Path]) -> tuple[float, list[object]]:
    """Returns the CPU time for each check, start-up included, and the marks."""
    source, started = load_scheme(scheme), cpu_seconds()
    with Sandbox() as sandbox:
        context = Context(make_plan(source, sandbox), source.folder, sandbox)
        marks = [mark(read_path(file, source.scheme.file), context).score for file in files]
    return (cpu_seconds() - started) / len(files) / len(source.scheme.checks), marks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200, help="submissions in the class")
    parser.add_argument("--slow-size", type=int, default=10, help="how many are marked without")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        top = Path(temporary)
        scheme = shutil.copytree(LAB, top / "lab") / "scheme.yaml"
        write_class(top / "class", options.size)
        files = sorted((top / "class").iterdir())
        fast, marks = mark_here(scheme, files)
        program.libraries_to_preload = lambda *_: ()
        slow, same = mark_here(scheme, files[: options.slow_size])
        if same != marks[: options.slow_size] or set(marks) != {2, 4}:
            sys.exit("the marks are wrong, or depend on what the template imports")
        report("importing for each check", f"{1000 * slow:.0f} ms of CPU each")
        report("importing in the template", f"{1000 * fast:.0f} ms, {slow / fast:.1f}× as fast")
        started, before = time.perf_counter(), cpu_seconds()
        arguments = ["grade", scheme, top / "class", "--out", top / "out", f"--jobs={JOBS}"]
        command = [sys.executable, "-m", "grader", *arguments]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdout=quiet, stderr=quiet) as process:
            peak = peak_memory(process)
        if process.returncode:
            sys.exit("grader grade failed")
        times = f"{time.perf_counter() - started:.1f} s, {cpu_seconds() - before:.1f} s of CPU"
        report(f"grader grade, {options.size} notebooks", f"{times}, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
