"""The bundled schemes give each known submission the marks that it deserves."""

import shutil

import pytest
import yaml

from grader.core.results.storage import read_results
from grader.reports.demo_page import demo_page
from helpers import ROOT, Course, results_in, run_grader, scores, tool

pytestmark = pytest.mark.slow

NAMES = ["mastermind", "knights_tour"]


def assert_as_expected(out, expected):
    results = results_in(out)
    assert set(results) == set(expected)
    for name, wanted in expected.items():
        got = scores(results[name])
        assert {check: got[check] for check in wanted["marks"]} == wanted["marks"], name
        assert bool(results[name]["flags"]) == wanted.get("flagged", False), name
        assert results[name]["score"] == sum(got.values())


# Each of these takes a check's whole time limit, or several seconds to play its games.
SLOW = "minimax score-never-ends solve-never-ends solve-sleeps solve-eats-memory".split()


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("knights_tour", []),
        ("mastermind", SLOW),
        pytest.param("mastermind", [], marks=pytest.mark.thorough),
    ],
)
def test_the_cohort(name, left_out, tmp_path, tmp_path_factory):
    cohort, work = ROOT / "tests/cohort", tmp_path_factory.mktemp("cohort") / name
    shutil.copytree(cohort / name, work, ignore=shutil.ignore_patterns(*left_out))
    # Some of them only sleep, so more jobs than cores saves time.
    done = run_grader("grade", ROOT / f"specs/{name}.yaml", work, "--out", tmp_path, "--jobs", 4)
    assert done.returncode == 0, done.stderr
    expected = yaml.safe_load((cohort / "expected.yaml").read_text())[name]
    assert_as_expected(tmp_path, {id: each for id, each in expected.items() if id not in left_out})
    front = demo_page({name: read_results(tmp_path)})
    assert "The line to mend" in front and f'href="{name}/index.html"' in front
    if name == "mastermind":
        named = {id: e["checks"][1].get("misconception") for id, e in results_in(tmp_path).items()}
        assert {id: mistake for id, mistake in named.items() if mistake} == {
            "black-counted-again": "A black is counted again as white",
            "nothing-used-up": "Nothing is used up",
            "one-pass": "One pass",
        }


@pytest.mark.thorough
def test_the_demo_marks_the_example_class(tmp_path):
    tool("scalac")
    done = run_grader("demo", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    expected = yaml.safe_load((ROOT / "submissions_example/expected.yaml").read_text())
    for name in NAMES:
        assert_as_expected(tmp_path / name, expected[name])
        assert f'href="{name}/index.html"' in (tmp_path / "index.html").read_text()
    front = (tmp_path / "index.html").read_text()
    assert all(sight in front for sight in ("One slip", "line to mend", "A picture", "Scala, from"))

    # Into the same folder, so that the Python marks need not be made again.
    done = run_grader("demo", "--out", tmp_path, env={"PATH": str(tmp_path), "GRADER_SCALAC": ""})
    assert done.returncode == 0, done.stderr
    assert "There is no Scala compiler. Install" in done.stdout
    unmarked = [id for id, e in results_in(tmp_path / "knights_tour").items() if e["score"] is None]
    assert unmarked == ["cypress", "linden", "spruce"]


@pytest.mark.parametrize("name", NAMES)
def test_the_reference_earns_ten_and_the_starter_nothing(name, sandbox, tmp_path):
    for folder in "specs", "reference":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    course = Course(tmp_path / f"specs/{name}.yaml", sandbox)
    assert course.mark((ROOT / f"reference/{name}.py").read_bytes()).score == 10
    assert course.mark((ROOT / f"specs/{name}/starter.py").read_bytes()).score == 0
    cases = f"specs/{name}.cases.json"
    assert (tmp_path / cases).read_bytes() == (ROOT / cases).read_bytes(), "the cases are stale"
