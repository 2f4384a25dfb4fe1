"""What CI services are told, whatever the student's code says."""

import json
import re
from xml.etree import ElementTree

import pytest
import yaml

from grader.core.errors import GraderError
from grader.reports import github
from helpers import write, write_scheme

pytestmark = pytest.mark.slow

NASTY = r"""
    def double(n):
        print("::add-mask::x")
        raise ValueError("a\n::error::b\n \xa0::stop-commands::c\r::warning::d ##[error]e 100%0A"
                         "\n```\n<img src=x> ]]> \x00\x1b\ud800\uffff")
"""


def commands(log):
    """Those that a runner would see in a log, even if `stop-commands` did nothing."""
    found = []
    for line in re.split(r"\r\n|\r|\n", log):
        if match := re.match(r"\s*::([^ :]+)", line) or re.search(r"##\[(\w+)", line):
            found.append(match[1])
    return found


@pytest.fixture
def summary(tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    return tmp_path / "summary.md"


def test_nothing_of_the_students_is_a_workflow_command(check, summary):
    log = check(NASTY, "--only", "examples").output
    token = re.search(r"::stop-commands::(\w{32})\n", log)[1]
    assert commands(log) == ["remove-matcher", "stop-commands", token, "error", "notice"]
    assert "::error file=lab.py,line=3,title=Doubles small numbers (0 / 2)::double(1)%0A" in log
    assert "100%250A" in log
    assert "<img" in summary.read_text().split("````")[1]


def test_json_and_errors_hold_no_workflow_command_either(check, grader, bundle, summary):
    done = check(NASTY, "--only", "examples", "--json")
    assert commands(done.stdout) == [] and commands(done.stderr) == ["error", "notice"]
    assert "##[error]e" in json.loads(done.stdout)["checks"][0]["message"]
    done = grader("check", bundle, "##[error]\n::error::x")
    assert (done.exit_code, commands(done.output)) == (2, [])


def test_annotations_name_the_path_in_the_repository(grader, bundle, answers, summary):
    write(bundle, {"a,b/lab.py": answers["wrong"]})
    assert (
        "::error file=a%2Cb/lab.py,line=1," in grader("check", bundle, ".", "--only", "any").stdout
    )


def test_the_worker_sees_no_token(check, summary, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "made-up")
    work = "import os\ndef double(n): return sorted(k for k in os.environ if 'GITHUB' in k)"
    assert "returned  []" in check(work, "--only", "examples").stdout


def test_a_long_result_keeps_within_the_limits(grader, tmp_path, summary):
    checks = "\n".join(f"- {{id: c{n}, marks: 1, examples: [f()], hint: *h}}" for n in range(30))
    checks = checks.replace("*h", "&h " + "\u265e" * 20_000, 1)
    scheme = write_scheme(tmp_path / "staff", "def f(): return 1", checks)
    log = grader("check", scheme, write(tmp_path / "w", {"lab.py": "def f(): return 2"})).stdout
    assert commands(log).count("error") == 10
    assert github.SUMMARY_BYTES / 2 < summary.stat().st_size < github.SUMMARY_BYTES
    assert summary.read_text().endswith("```\n\n*The rest is in the log.*\n")


def test_the_summary_tells_lost_marks_from_those_not_tried(check, answers, summary):
    check(answers["wrong"], "--only", "sums")
    assert "| sums | skipped | 0 / 1 |" in summary.read_text()
    assert "| Hidden checks | not tried | ? / 3 |" in summary.read_text()


def test_a_summary_that_cannot_be_written_costs_nothing_else(check, bundle, answers, summary):
    summary.mkdir()
    done = check(answers["right"], "--only", "examples", "--junit", "j.xml")
    assert (done.exit_code, "No step summary" in done.stderr) == (0, True)
    assert ElementTree.parse(bundle / "j.xml").find("testsuite").get("failures") == "0"


def test_junit_is_valid_with_distinct_names(grader, tmp_path):
    checks = "\n".join(
        f'- {{id: c{n}, title: "{title}", marks: 1, examples: [double(1)]}}'
        for n, title in enumerate(["a+b", "a*b", "a*b", "\\x01<&"])
    )
    scheme = write_scheme(tmp_path / "staff", "def double(n): return 2", checks)
    work = write(tmp_path / "work", {"lab.py": NASTY})
    assert grader("check", scheme, work, "--junit", tmp_path / "new/j.xml").exit_code == 1
    suite = ElementTree.parse(tmp_path / "new/j.xml").find("testsuite")
    assert len({re.sub(r"\W", "-", case.get("name")) for case in suite.iter("testcase")}) == 4
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("4", "4", "0")
    assert "]]> \\x00\\x1b\\ud800" in suite.find("testcase/failure").text


@pytest.mark.parametrize(
    "broken", ["grader.marking.marker.run_check", "grader.marking.marker.language_of"]
)
def test_our_failure_is_not_shown_as_theirs(check, bundle, answers, summary, monkeypatch, broken):
    def fail(*_):
        raise GraderError("The sandbox broke.")

    monkeypatch.setattr(broken, fail)
    done = check(answers["right"], "--junit", "j.xml", "--pass-mark", "0")
    assert done.exit_code == 3 and "Not graded, which is not a zero." in done.stdout
    assert "error" not in commands(done.stdout) and "::warning title=Not graded::" in done.stdout
    assert summary.read_text().startswith("## Lab: not graded")
    suite = ElementTree.parse(bundle / "j.xml").find("testsuite")
    assert suite.get("failures") == "0" != suite.get("errors")
    job = yaml.safe_load((bundle / ".gitlab-ci.yml").read_text())["check"]
    assert 3 in job["allow_failure"]["exit_codes"]
