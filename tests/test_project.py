"""The layering, and the package as it is installed."""

import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import ROOT


def test_each_package_imports_only_from_those_below_it():
    linter = Path(sys.executable).with_name("lint-imports")
    done = subprocess.run([linter, "--no-cache"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_the_wheel_holds_the_demo_and_claims_one_name(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"grader"}
    assert not any("__pycache__" in name for name in names)
    for needed in "reference/mastermind.py", "specs/mastermind.cases.json":
        assert f"grader/bundled/{needed}" in names
    assert "grader/bundled/submissions_example/mastermind/alder/mastermind.py" in names
