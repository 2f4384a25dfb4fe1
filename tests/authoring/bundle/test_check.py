"""`grader check`, as a student uses it."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from grader.marking.intake.reader import MAX_FILES
from grader.sandbox.isolation import probe
from helpers import GRADER, run_grader, scores, unavailable, write, write_scheme

pytestmark = pytest.mark.slow

RIGHT = "def double(n): return 2 * n"
WRONG = """\
Lab: lab.py
✗ Doubles small numbers                                0 / 2
    double(1)
      expected  2
      returned  1
    lab.py:1: def double(n):
    That squares it.
    Try it: >>> from lab import double; double(1)
  Total of those tried                                 0 / 2
  3 marks are hidden and were not tried.
  2 marks are run by staff only and were not tried (Agrees with the model).
  3 marks are marked by a person and were not tried (Style).
  5 marks are left out by --only and were not tried.
  The whole assignment is out of 15.
"""


def test_the_output_is_plain_in_a_pipe_and_coloured_on_a_terminal(check, answers):
    done = check(answers["wrong"], "--only", "examples")
    assert (done.exit_code, done.stdout) == (1, WRONG)
    assert "\x1b[31m✗" in check(answers["wrong"], "--only", "examples", color=True).stdout


def test_all_passed_still_says_what_is_hidden(check, answers):
    done = check(answers["right"])
    assert done.exit_code == 0
    assert "7 / 7" in done.stdout and "3 marks are hidden and were not tried." in done.stdout


@pytest.mark.parametrize("tail", ["", "def broken(:\n"])
def test_public_checks_give_the_staff_mark(check, grader, scheme, bundle, answers, tail):
    ours = json.loads(check(answers["wrong"] + tail, "--json").stdout)
    theirs = json.loads(grader("check", scheme, bundle, "--json").stdout)
    assert scores(ours) == {"examples": 0, "any": 1.5, "sums": 0, "public-test": 1}
    assert scores(ours).items() <= scores(theirs).items() and "secret-test" in scores(theirs)
    assert {"id", "status", "score", "flags", "report", "checks"} <= set(ours)
    assert [(part["reason"], part["max_score"]) for part in ours["not_tried"]] == [
        ("hidden", 3),
        ("staff", 2),
        ("manual", 3),
    ]


def test_staff_never_mark_the_launcher_of_a_folder_handed_in_whole(grader, scheme, bundle):
    entry = json.loads(grader("check", scheme, bundle, "--json", "--only", "examples").stdout)
    assert list(entry["sources"]) == ["lab.py"]


@pytest.mark.parametrize("name", ["lab.py", "src/lab.py", "Lab (1).py"])
def test_the_line_to_try_repeats_the_call(grader, bundle, answers, monkeypatch, name):
    files = {name: f"import a_helper\n{answers['wrong']}", Path(name).with_name("a_helper.py"): ""}
    monkeypatch.chdir(write(bundle.parent, files))
    said = grader("check", bundle, "--only", "examples").stdout
    assert said.startswith(f"Lab: {name}\n")
    line = said.partition(">>> ")[2].partition("\n")[0]
    typed = subprocess.run(
        [sys.executable, "-i"], input=f"{line}\n", capture_output=True, text=True
    )
    assert typed.stdout == "1\n", typed.stderr


def test_a_large_folder_gives_up_only_what_the_work_mentions(grader, bundle, monkeypatch):
    work = "from helper import FACTOR\nKIND = 'photos'\ndef double(n): return n * FACTOR\n"
    files = {f"photos/{n}.jpg": b"" for n in range(MAX_FILES + 1)}
    files |= {"lab.py": work, "helper.py": "FACTOR = int(open('two.txt').read())", "two.txt": "2"}
    monkeypatch.chdir(write(bundle.parent, files | {"old/lab.py": "def double(n): pass"}))
    assert grader("check", bundle, "--only", "examples").exit_code == 0


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"cw2/final/lab.py": RIGHT, "__MACOSX/cw2/lab.py": "x"}, "cw2/final/lab.py"),
        ({"cw2/Lab (1).py": RIGHT}, "cw2/Lab (1).py"),
        ({"mine.py": RIGHT, "scratch.py": "print(1)"}, "mine.py"),
        ({"mine.py": RIGHT, "lab.py": "# By me\ndef double(n): pass"}, "mine.py"),
        ({"lab.py": "from part import *", "part.py": RIGHT}, "lab.py"),
    ],
)
def test_without_a_path_it_finds_what_staff_find(grader, scheme, bundle, files, found):
    if "mine.py" in files and not probe().guards_files:
        unavailable("the full sandbox")
    write(bundle, files)
    ours = grader("check", bundle, "--only", "examples")
    assert (ours.exit_code, ours.stdout.partition("\n")[0]) == (0, f"Lab: {found}")
    assert grader("check", scheme, bundle, "--only", "examples").exit_code == 0


def test_another_name_is_not_guessed_at_without_a_sandbox(grader, bundle, monkeypatch):
    monkeypatch.setenv("GRADER_ISOLATION", "portable")
    done = grader("check", write(bundle, {"mine.py": RIGHT}), "--only", "examples")
    assert done.stdout.startswith("Lab: lab.py\n") and "unchanged starter file" in done.stdout


def test_an_unrelated_script_is_never_taken_for_the_work(grader, scheme, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"tidy_up.py": "def tidy(): pass"}))
    done = grader("check", scheme, "--only", "examples")
    assert (done.exit_code, "there is no lab.py in" in done.stderr) == (2, True)
    write(tmp_path, {"a/lab.py": "x = 1", "b/lab.py": "x = 2"})
    assert "a/lab.py and b/lab.py" in grader("check", scheme, "--only", "examples").stderr


def test_the_reference_is_never_taken_for_the_work(grader, scheme):
    done = grader("check", scheme, scheme.parent, "--only", "examples", "--json")
    assert "model.py" not in json.loads(done.stdout).get("sources", {}) and done.exit_code == 1


def test_only_plans_and_runs_just_what_it_needs(grader, tmp_path):
    checks = """
        - {id: a, marks: 1, examples: [f(1)]}
        - {id: b, marks: 1, examples: [f(2)], needs: [a]}
        - {id: broken, marks: 1, examples: [f(0)]}
    """
    scheme = write_scheme(tmp_path, "def f(n): return 2 // n", checks)
    work = tmp_path / "model.py"
    assert grader("check", scheme, work).exit_code == 2
    done = grader("check", scheme, work, "--only", "b", "--json")
    assert scores(json.loads(done.stdout)) == {"a": 1, "b": 1}
    assert "Did you mean `broken`?" in grader("check", scheme, work, "--only", "brokn").stderr


@pytest.mark.parametrize(("mark", "status"), [("2.5", 0), ("2.51", 1), ("8", 2), ("nan", 2)])
def test_a_pass_mark_sets_the_status(check, answers, mark, status):
    assert check(answers["wrong"], "--pass-mark", mark).exit_code == status


@pytest.mark.parametrize("python", [{}, {"scratch.py": "print(1)"}])
def test_scala_beside_the_starter_is_not_given_a_zero(grader, made, bundle, python):
    write(bundle, {"lab.scala": "def double(n: Int) = 2 * n", **python})
    for arguments in [bundle], [bundle, bundle], [made[0], bundle]:
        done = grader("check", *arguments)
        assert (done.exit_code, "checks Python only" in done.stderr) == (2, True)


def test_open_shows_a_page_that_admits_what_was_not_tried(check, bundle, answers, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    check(answers["right"], "--open")
    page = bundle / "grader-report.html"
    assert opened == [page.as_uri()]
    assert "Hidden checks" in page.read_text() and "Not tried" in page.read_text()


@pytest.mark.parametrize("option", ["--junit", "--html"])
def test_a_report_overwrites_only_a_report(check, bundle, answers, option):
    for name in "lab.py", "lab.scala", "handout.md":
        write(bundle, {name: answers["right"]})
        assert check(answers["right"], option, name).exit_code == 2
        assert (bundle / name).read_text() == answers["right"]
    for _ in range(2):
        assert check(answers["right"], option, "report", "--only", "examples").exit_code == 0


def test_watch_checks_again_after_a_save(bundle, answers):
    write(bundle, {"lab.py": answers["wrong"]})
    command = [*GRADER, "check", bundle, "--watch", "--json", "--only", "examples"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["score"] == 0
            (bundle / "lab.py").unlink()
            write(bundle, {"lab.py": answers["right"]})
            assert json.loads(watcher.stdout.readline())["score"] == 2
        finally:
            watcher.send_signal(signal.SIGTERM)
    assert watcher.returncode == 130


def test_output_is_utf_8_whatever_the_locale(bundle):
    write(bundle, {"lab.py": "def double(n): return 'caf\u00e9 \u265e'"})
    environment = os.environ | {"PYTHONIOENCODING": "cp437"}
    command = [*GRADER, "check", bundle, "--only", "examples"]
    done = subprocess.run(command, capture_output=True, env=environment)
    said = done.stdout.decode()
    assert (done.returncode, done.stderr) == (1, b"")
    assert "✗ Doubles small numbers" in said and "'caf\u00e9 \u265e'" in said


def test_the_portable_tier_imports_nothing_that_is_for_linux(bundle, answers):
    write(bundle, {"lab.py": answers["right"]})
    environment = {"GRADER_ISOLATION": "portable", "PYTHONPROFILEIMPORTTIME": "1"}
    done = run_grader("check", bundle, "--only", "any", env=environment)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "grader.sandbox.portable" in imported
    linux = {f"grader.sandbox.{name}" for name in ("forked", "confine", "landlock", "seccomp")}
    assert not imported & {*linux, "hypothesis", "pytest", "jinja2"}
