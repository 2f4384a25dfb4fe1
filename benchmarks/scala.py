"""What it costs to compile and load a Scala hand-in, against a cold `scala FILE` for each file.

Set GRADER_SCALAC to measure another compiler. Exits with 1 if the target of a third is missed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from grader.core.errors import GraderError
from grader.languages.api import Assignment, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Functions
from grader.languages.registry import PYTHON
from grader.languages.scala import jvm
from grader.languages.scala.files import options_of
from grader.languages.scala.language import Scala
from grader.languages.scala.toolchain import VARIABLE, find_toolchain
from grader.planning.load import load_scheme
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox

ROOT = Path(__file__).resolve().parents[1]
CLASS_SIZE = 10
TARGET = 1 / 3
# Three scripts, without the search at the top level, which `scala FILE` would run.
FILES = {
    path.name: path.read_text().partition("println")[0]
    for path in sorted((ROOT / "submissions_example/knights_tour/cypress").iterdir())
}


def cpu_seconds() -> float:
    """Of this process and all below it, running or ended."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def measure(work: Callable[[], None], count: int = 1) -> tuple[float, float]:
    cpu, wall = cpu_seconds(), time.perf_counter()
    work()
    return (cpu_seconds() - cpu) / count, (time.perf_counter() - wall) / count


def run_cold(major: int) -> None:
    folder = Path(shutil.which(os.environ.get(VARIABLE) or "scalac") or "").parent
    # conda's launcher needs its prefix and its own Java. Without -nc, Scala 2 leaves a server.
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"CONDA_PREFIX": str(folder.parent), "PATH": path}
    options, main = (["-nc"], "") if major == 2 else ([], "@main def run() = ()\n")
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in FILES.items():
            Path(scratch, name).write_text(text + main)
            command = [str(folder / "scala"), *options, name]
            subprocess.run(command, cwd=scratch, env=environment, check=True, capture_output=True)


def main() -> int:
    try:
        toolchain = find_toolchain()
    except GraderError as error:
        print(error)
        return 1
    source, scala = load_scheme(ROOT / "specs/knights_tour.yaml"), Scala()
    functions = frozenset().union(*options_of(source.scheme).files.values())
    assignment = Assignment(source.scheme, source.folder, functions, language=PYTHON)
    jvm.worker_launch(toolchain, 64, {})  # Built once for a machine, and not for each class.

    def load_class() -> None:
        for number in range(CLASS_SIZE):
            files = {name: f"{text}// {number}\n".encode() for name, text in FILES.items()}
            build = scala.build(Submission(str(number), files), assignment, sandbox)
            with require(build, Functions).start(ResolvedLimits()) as worker:
                for name in functions:
                    assert worker.ask({"do": "lookup", "name": name}).returned

    cold = measure(lambda: run_cold(toolchain.major))
    with Sandbox() as sandbox:
        ours = measure(load_class, CLASS_SIZE)
    print(f"Scala {scala.version()}: one hand-in of {len(FILES)} files")
    print(f"  cold `scala FILE` for each   {cold[0]:5.2f} s CPU  {cold[1]:5.2f} s wall")
    print(f"  grader, in a class of {CLASS_SIZE}     {ours[0]:5.2f} s CPU  {ours[1]:5.2f} s wall")
    print(
        f"  share (target {TARGET:.2f})          {ours[0] / cold[0]:5.2f}{ours[1] / cold[1]:13.2f}"
    )
    return int(ours[0] / cold[0] > TARGET)


if __name__ == "__main__":
    sys.exit(main())
