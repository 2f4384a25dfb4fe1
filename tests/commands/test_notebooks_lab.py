"""The worked pandas lab, through the commands that a lecturer would use."""

import json
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT, results_in, run_grader

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "docs/examples/notebook"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The example's folder, with the scheme that `init` drafts in `draft`."""
    folder = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("lab") / "lab")
    model = json.loads((folder / "model.ipynb").read_text())
    model["cells"][2]["outputs"] = [{"output_type": "stream", "name": "stdout", "text": "SECRET"}]
    (folder / "model.ipynb").write_text(json.dumps(model))
    done = run_grader("init", "model.ipynb", "--file", "trips.ipynb", "--out", "draft", cwd=folder)
    assert "6 checks: the reference earns 3 / 3, and the starter 0." in done.stdout, done.stderr
    return folder


def test_the_drafted_starter_has_the_task_and_no_answer(lab):
    drafted, written = (
        json.loads((each / "starter.ipynb").read_text()) for each in (lab / "draft", lab)
    )
    assert drafted == written
    assert "cell: Question 1" in (lab / "draft/scheme.yaml").read_text()


def test_a_class_is_marked_grouped_and_remembered(lab):
    wrong = (lab / "submissions/loses_a_trip.ipynb").read_text()
    (lab / "submissions/alike.ipynb").write_text(wrong.replace("Only the timed", "The timed"))
    shutil.copy(lab / "starter.ipynb", lab / "submissions/idle.ipynb")
    command = "grade", "scheme.yaml", "submissions", "--out", "marks", "--jobs", "1"
    assert run_grader(*command, cwd=lab).returncode == 0
    results = results_in(lab / "marks")
    scores = {name: each["score"] for name, each in results.items()}
    assert scores == {"alike": 2, "idle": 0, "loses_a_trip": 2, "own_way": 4}
    assert results["idle"]["flags"] == ["trips.ipynb is the starter, unchanged."]
    one, other = (results[name]["checks"][2] for name in ("alike", "loses_a_trip"))
    assert one["fingerprint"] == other["fingerprint"]
    page = (lab / "marks" / results["alike"]["report"]).read_text()
    assert "<td><mark>12.6</mark></td>" in (lab / "marks/staff/alike.html").read_text()
    assert "has a wrong value at row" in page and "Expected" not in page
    assert "trips.ipynb, cell 7, line 2" in page
    assert "<dt>Variable</dt>" in page
    assert 'class="marked"' in page.partition(">Cell 7<")[2].partition("</section>")[0]

    data = (lab / "trips.csv").read_text()
    (lab / "trips.csv").write_text(data.replace("1.2,\n", "1.2,5.5\n"))
    assert run_grader(*command, cwd=lab).returncode == 0
    (lab / "trips.csv").write_text(data)
    assert results_in(lab / "marks")["alike"]["score"] == 4  # No trip is now untimed.


def test_a_bundle_checks_the_notebook_and_holds_no_answer(lab):
    clean = (lab / "starter.ipynb").read_text()
    (lab / "starter.ipynb").write_text(clean.replace('"outputs": []', '"outputs": ["SECRET"]'))
    assert run_grader("bundle", "scheme.yaml", "--out", "bundle", cwd=lab).returncode == 0
    (lab / "starter.ipynb").write_text(clean)
    bundle = lab / "bundle"
    assert "SECRET" not in (bundle / ".grader/bundle.json").read_text()
    needed = (bundle / ".grader/requirements.txt").read_text()
    assert "ipython" in needed and "pandas" in needed
    assert "dropna" not in (bundle / ".grader/bundle.json").read_text()
    assert (bundle / "trips.ipynb").read_text() == (lab / "starter.ipynb").read_text()
    shutil.copy(lab / "submissions/loses_a_trip.ipynb", bundle / "trips.ipynb")
    done = subprocess.run([sys.executable, "check.py"], cwd=bundle, capture_output=True, text=True)
    assert (done.returncode, "at row 'Quay'" in done.stdout) == (1, True), done.stdout + done.stderr
    done = run_grader("check", bundle, bundle / "trips.ipynb", "--json")
    failure = json.loads(done.stdout)["checks"][2]["failure"]
    assert not {"expected", "tables", "difference"} & failure.keys()


def test_a_bundle_for_a_script_needs_none_of_these_libraries(tmp_path):
    folder = shutil.copytree(ROOT / "docs/examples/classes", tmp_path / "lab")
    assert run_grader("bundle", "scheme.yaml", "--out", "bundle", cwd=folder).returncode == 0
    needed = (folder / "bundle/.grader/requirements.txt").read_text()
    assert not any(name in needed for name in ("ipython", "pandas", "numpy"))
