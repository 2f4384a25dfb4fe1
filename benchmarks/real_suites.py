"""Marks published test suites, untouched, and compares with the runners they were written for.

    python benchmarks/real_suites.py exercism PATH/python/exercises
    python benchmarks/real_suites.py gradescope PATH/autograder_samples/python/src

The first is a checkout of github.com/exercism/python, and the second of
github.com/gradescope/autograder_samples. Neither is changed: the work is done on copies.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from grader.checks.context import Context
from grader.core.errors import InputError
from grader.core.results.model import CheckResult
from grader.languages.api import Submission
from grader.marking.marker import mark
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from grader.sandbox.sandbox import Sandbox

# Gradescope's runner, with the seed that a worker has, since one of the sample's scores is random.
GRADESCOPE_RUNNER = """
import os, random, unittest
from gradescope_utils.autograder_utils import files
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

files.check_submitted_files.__defaults__ = (os.getcwd(),)
random.seed(0)
JSONTestRunner(visibility="visible").run(unittest.defaultTestLoader.discover("tests"))
"""


def planned(folder: Path, file: str, reference: str, check: dict, sandbox: Sandbox) -> Context:
    scheme = {"format": 1, "title": folder.name, "file": file, "reference": reference}
    checks = [{"id": "tests", "partial": True} | check]
    (folder / "scheme.yaml").write_text(json.dumps(scheme | {"checks": checks}))
    return Context(make_plan(load_scheme(folder / "scheme.yaml"), sandbox), folder, sandbox)


def marked(work: Path, context: Context) -> CheckResult:
    result = mark(Submission("work", {context.plan.scheme.file: work.read_bytes()}), context)
    if result.flags:
        print(f"  {work}: {result.flags}")
    return result.checks[0]


def passed_under_pytest(folder: Path, tests: list[str]) -> set[str]:
    """Names the tests that pass, each as `Class::name`."""
    command = [sys.executable, "-B", "-m", "pytest", "--junitxml=report.xml", *tests]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=600)
    outcomes: dict[str, bool] = {}
    for case in ElementTree.parse(folder / "report.xml").iter("testcase"):
        name = f"{case.get('classname').rpartition('.')[2]}::{case.get('name')}"
        outcomes[name] = outcomes.get(name, True) and not len(case)
    return {name for name, passed in outcomes.items() if passed}


def exercism(source: Path, scratch: Path, sandbox: Sandbox, seconds: float | None) -> bool:
    exercises = sorted(path.parents[1] for path in source.glob("*/*/.meta/config.json"))
    full = agreed = counted = collected = stub_passes = 0
    for exercise in exercises:
        folder = Path(shutil.copytree(exercise, scratch / exercise.parent.name / exercise.name))
        files = json.loads((folder / ".meta/config.json").read_bytes())["files"]
        (stub,), (example,) = files["solution"], files.get("example") or files["exemplar"]
        check = {"marks": 100, "suite": files["test"], "limits": {"seconds": seconds}}
        try:
            context = planned(folder, stub, example, check, sandbox)
        except InputError as error:
            print(f"{exercise.name}: {error}")
            continue
        suite = context.plan.checks[0].suite
        counted, collected = counted + len(suite.tests), collected + suite.collected
        full += (score := marked(folder / example, context).score) == 100
        tests = marked(folder / stub, context).tests
        ours = {test.id.partition("::")[2] for test in tests if not test.failure}
        theirs = passed_under_pytest(folder, files["test"])
        agreed += ours == theirs
        stub_passes += len(ours)
        if score != 100 or ours != theirs:
            print(f"{exercise.name}: example {score}; the stub differs on {sorted(ours ^ theirs)}")
    print(f"{len(exercises)} exercises; {counted} of their {collected} tests count")
    print(f"{full} examples earn full marks")
    print(f"{agreed} stubs pass just the tests that they pass under pytest ({stub_passes} in all)")
    return full == agreed == len(exercises) > 0


def gradescope(source: Path, scratch: Path, sandbox: Sandbox, seconds: float | None) -> bool:
    folder = Path(shutil.copytree(source, scratch / "ours"))
    # The sample's weights add up to 30, so a mark is a point.
    check = {"marks": 30, "suite": "tests", "limits": {"seconds": seconds}}
    context = planned(folder, "calculator.py", "solution/calculator.py", check, sandbox)
    agree = []
    for work in [*sorted(source.glob("*/calculator.py")), source / "framework.py"]:
        theirs = scratch / f"theirs-{len(agree)}"
        shutil.copytree(source / "tests", theirs / "tests")
        shutil.copy(work, theirs / "calculator.py")
        command = [sys.executable, "-B", "-c", GRADESCOPE_RUNNER]
        done = subprocess.run(command, cwd=theirs, capture_output=True, check=True)
        expected, ours = json.loads(done.stdout)["score"], marked(work, context).score
        print(f"{work.relative_to(source)}: {ours}, and by its own runner {expected:g}")
        agree.append(abs(float(ours) - expected) < 1e-9)
    return all(agree)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("course", choices=["exercism", "gradescope"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--seconds", type=float, help="the limit for one test, if not the default")
    options = parser.parse_args()
    compare = exercism if options.course == "exercism" else gradescope
    with tempfile.TemporaryDirectory() as scratch, Sandbox() as sandbox:
        agreed = compare(options.path, Path(scratch), sandbox, options.seconds)
    sys.exit(0 if agreed else 1)


if __name__ == "__main__":
    main()
