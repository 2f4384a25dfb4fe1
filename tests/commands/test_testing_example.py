"""docs/examples/testing, as a lecturer and then a student would use it."""

import shutil

import pytest

from grader.authoring.bundle.format import read_bundle
from helpers import ROOT, run_grader

pytestmark = pytest.mark.slow


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(ROOT / "docs/examples/testing", tmp_path / "staff")


def test_the_audit_tries_all_three_and_finds_a_bug_that_is_none(example):
    model = (example / "model/stats.py").read_text()
    (example / "bugs/unsorted.py").write_text(model.replace("ordered", "in_order"))
    audit = run_grader("audit", "scheme.yaml", cwd=example)
    assert audit.returncode == 1
    assert "✗ The reference earns 10 / 10, and should earn 11" in audit.stdout
    assert "bugs/unsorted.py: NOT shown to be wrong" in audit.stdout


def test_a_bundle_gives_coverage_and_style_and_holds_no_version(example, tmp_path):
    out = tmp_path / "bundle"
    made = run_grader("bundle", "scheme.yaml", "--out", out, cwd=example)
    assert "worth 7 of 10 marks" in made.stdout, made.stderr
    tests = read_bundle(out).checks[1]
    assert (tests.reference, tests.bugs, tests.spec.bugs) == ({}, (), ())
    assert sorted(path.name for path in out.rglob("*.py")) == ["check.py", "stats.py"]
    assert "return" not in (out / "stats.py").read_text()
    assert {"coverage", "ruff"} <= {
        line.partition("~")[0] for line in (out / ".grader/requirements.txt").read_text().split()
    }
    shutil.copytree(example / "sample", out, dirs_exist_ok=True)
    checked = run_grader("check", ".", cwd=out).stdout
    assert "7.17 / 7" in checked and "stats.py:14: No passing test reaches this line." in checked
    assert "3 marks are run by staff only and were not tried (tests, on the bugs)" in checked
