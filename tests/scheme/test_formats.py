"""A scheme and its cases, as stored in format 1, still open whole."""

import json
import shutil

from helpers import ROOT, Course


def test_a_format_1_scheme_keeps_its_cases_and_its_marks(tmp_path, sandbox):
    sample = ROOT / "tests/samples/scheme-1"
    folder = shutil.copytree(sample, tmp_path / "scheme")
    course = Course(folder / "scheme.yaml", sandbox)
    assert course.mark((folder / "model.py").read_bytes()).score == 6
    assert course.check((folder / "wrong.py").read_bytes()).misconception == "Rounds down"
    stored = (sample / "scheme.cases.json").read_bytes()
    assert (folder / "scheme.cases.json").read_bytes() == stored
    calls = json.loads(stored)["checks"]["any"]["calls"]
    assert [case.call.args for case in course.plan.checks[1].cases] == [call[1] for call in calls]
