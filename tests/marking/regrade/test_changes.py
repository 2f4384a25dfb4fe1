"""A second run marks what changed and nothing else, and says whose marks moved."""

import csv
import json
import os
import shutil
import time
from hashlib import sha256

import pytest

from grader.commands import grade_class
from grader.core.errors import InputError
from grader.core.results.storage import read_results
from grader.marking.executors.pool import LocalPool
from grader.marking.regrade import cache_keys
from grader.planning import make_plan as planning
from helpers import results_in, run_grader, write, write_scheme

IDS = ("007", "ann", "bob")
EVERYTHING = [(who, check) for who in IDS for check in ("doubles", "halves")]


def moves(lab):
    return {move.id: (move.before, move.after, move.why) for move in lab.results.moves}


def test_an_unchanged_run_starts_nothing_and_rewrites_no_page(lab, monkeypatch):
    drawing = "from grader import Cell, Picture\ndraw = lambda call: Picture('', [[Cell('1')]])"
    lab.set_scheme(files={"support.py": drawing})
    lab.grade()
    assert (lab.ran, lab.marks) == (EVERYTHING, {"007": 4, "ann": 10, "bob": 4})
    before = (lab.out / "results.json").read_bytes()
    pages = list(lab.out.rglob("*.html"))
    for page in pages:
        os.utime(page, (1, 1))
    monkeypatch.delattr(LocalPool, "mark")
    monkeypatch.delattr(grade_class, "make_plan")
    lab.grade()
    assert (lab.out / "results.json").read_bytes() == before
    assert [page.stat().st_mtime for page in pages] == [1] * 7


def test_new_changed_and_withdrawn_submissions(lab):
    lab.grade()
    lab.edit("class/bob/lab.py", "n * n", "n + n")
    (lab.work / "007").rename(lab.work / "cy")
    said = lab.grade()
    assert {who for who, _ in lab.ran} == {"bob", "cy"}
    assert moves(lab) == {
        "bob": ("4", "10", "the submission changed"),
        "cy": ("absent", "4", "it is new"),
        "007": ("4", "absent", "it is no longer among the submissions"),
    }
    assert "Moved: bob: 4 -> 10 (the submission changed)" in said
    assert sorted(page.stem for page in lab.out.glob("students/*")) == ["ann", "bob", "cy"]
    assert "10 / 10" in lab.page("students/bob")


def test_one_changed_check_is_marked_alone_and_agrees_with_a_fresh_run(lab):
    lab.grade()
    lab.edit("staff/scheme.yaml", "half(8)", "half(6)")
    lab.grade()
    assert lab.ran == [(who, "halves") for who in IDS]
    assert moves(lab) == {"007": ("4", "0", "halves went from 4 to 0, as the check changed")}
    regraded = lab.results.submissions
    lab.grade("--fresh")
    assert (lab.ran, lab.results.submissions) == (EVERYTHING, regraded)


@pytest.mark.parametrize(
    ("file", "old", "new", "rerun"),
    [
        ("model.py", "2 * n", "n + n", {"doubles", "halves"}),
        ("support.py", "1", "2", {"doubles", "halves"}),
        ("helper.py", "1", "2", {"doubles", "halves"}),
        ("data.txt", "1", "2", {"doubles", "halves"}),
        ("tests.py", "== 4", "> 3", {"halves"}),
        ("scheme.yaml", "seconds: 9", "seconds: 8", {"doubles", "halves"}),
        ("scheme.yaml", "memory_mb: 300", "memory_mb: 400", {"doubles"}),
        ("scheme.yaml", "title: Lab", "title: Lab\nstrict_types: true", {"doubles", "halves"}),
        ("scheme.yaml", "title: Lab", "title: Lab 1  # renamed", set()),
    ],
)
def test_each_kind_of_change_reaches_the_checks_that_depend_on_it(lab, file, old, new, rerun):
    checks = """
    - {id: doubles, marks: 6, examples: [double(3)], limits: {memory_mb: 300}}
    - {id: halves, marks: 4, pytest: tests.py}
    """
    files = {"support.py": "import helper\nN = 1", "helper.py": "N = 1", "data.txt": "1"}
    files["tests.py"] = "def test_it(submission): assert submission.half(8) == 4"
    lab.set_scheme(checks, "provide: [data.txt]\nlimits: {seconds: 9}", files)
    shutil.rmtree(lab.work / "bob")
    lab.grade()
    lab.edit(f"staff/{file}", old, new)
    lab.grade()
    assert {check for _, check in lab.ran} == rerun
    assert lab.results.title in lab.page("students/ann")


def test_a_new_grader_python_or_isolation_marks_everything_again(lab, monkeypatch):
    lab.grade()
    monkeypatch.setattr(cache_keys, "grader_version", lambda: "99")
    lab.grade()
    assert lab.ran == EVERYTHING
    monkeypatch.setattr(cache_keys, "language_version", lambda name: "4.0")
    lab.grade()
    assert lab.ran == EVERYTHING
    monkeypatch.setenv("GRADER_ISOLATION", "portable")
    lab.grade("--allow-weak-isolation")
    assert lab.ran == EVERYTHING


def test_a_skipped_check_is_run_once_what_it_needs_passes(lab):
    lab.edit("staff/scheme.yaml", "marks: 4", "marks: 4, needs: doubles")
    lab.grade()
    lab.edit("staff/scheme.yaml", ", double(3)", "")
    lab.grade()
    assert (("ann", "halves") in lab.ran, lab.marks["bob"]) == (False, 10)
    lab.edit("staff/scheme.yaml", "double(2)", "double(5)")
    lab.grade()
    assert lab.marks["bob"] == 0


def test_nothing_is_kept_if_a_new_check_makes_another_file_the_work(lab):
    both = {"x.py": "def double(n): return 2 * n", "y.py": "def half(n): return n // 2"}
    write(lab.work / "two", both)
    lab.set_scheme("- {id: doubles, marks: 6, examples: [double(3)]}")
    lab.grade()
    assert lab.marks["two"] == 6
    lab.edit("staff/scheme.yaml", "}", "}\n  - {id: halves, marks: 4, examples: [half(8)]}")
    lab.grade(status=3)
    assert lab.marks["two"] is None


def test_a_misconception_comes_and_goes_without_running_a_check(lab):
    lab.grade()
    named = "misconceptions: [{name: Squares, file: wrong.py, hint: Not squared.}]"
    lab.set_scheme(top=named, files={"wrong.py": "def double(n): return n * n"})
    lab.grade()
    assert (lab.ran, lab["bob"].checks[0].hint) == ([], "Not squared.")
    lab.set_scheme()
    lab.grade()
    assert (lab.ran, lab["bob"].checks[0].hint, lab["bob"].checks[0].misconception) == ([], "", "")


def test_a_relative_limit_keeps_its_seconds_when_another_check_changes(lab, monkeypatch):
    lab.edit("staff/scheme.yaml", "marks: 6", "marks: 6, limits: {seconds: 2x}")
    lab.grade()
    monkeypatch.setattr(planning, "LEAST_SECONDS", 3)
    lab.edit("staff/scheme.yaml", "half(8)", "half(9)")
    lab.grade()
    assert {check for _, check in lab.ran} == {"halves"}
    assert lab.results.checks[0].limits["seconds"] == 1


def test_what_was_not_graded_is_always_tried_again(lab):
    support = """
    import os
    def fair(call):
        if call.returned == 9 and not os.path.exists(__file__ + ".mended"):
            raise OSError("flaky")
        return call.returned == 6
    """
    checks = "- {id: doubles, marks: 6, examples: [double(3)], validator: fair}"
    lab.set_scheme(checks, files={"support.py": support})
    lab.grade(status=3)
    write(lab.staff, {"support.py.mended": ""})
    lab.grade()
    assert lab.ran == [("007", "doubles"), ("bob", "doubles")]
    assert moves(lab)["bob"] == ("not graded", "0", "it could be marked this time")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("model.py", "2 * n", "1 / 0"), ("scheme.yaml", "marks: 6", "marcs: 6")],
)
def test_a_mistake_in_the_scheme_leaves_the_pages_but_stops_export(lab, file, old, new):
    lab.grade()
    write(lab.out, {"students/mine.txt": "kept"})
    pages = lab.page("index"), lab.page("students/ann")
    lab.edit(f"staff/{file}", old, new)
    for _ in range(2):
        lab.grade(status=2)
        assert (lab.page("index"), lab.page("students/ann")) == pages
    with pytest.raises(InputError, match="unfinished, or has failed"):
        read_results(lab.out)
    lab.edit(f"staff/{file}", new, old)
    lab.grade()
    assert (lab.ran, lab.results.moves, lab.marks["ann"]) == ([], (), 10)
    assert (lab.out / "students/mine.txt").read_text() == "kept"


def test_work_that_can_no_longer_be_marked_loses_its_old_mark(lab):
    lab.grade()
    (lab.work / "ann/lab.py").write_bytes(b"PK\3\4 damaged")
    lab.grade(status=3)
    assert moves(lab)["ann"][:2] == ("10", "not graded")
    assert "10 / 10" not in lab.page("students/ann")
    with (lab.out / "marks.csv").open(encoding="utf-8-sig") as file:
        assert {row["id"]: row["score"] for row in csv.DictReader(file)}["ann"] == ""


def test_editing_the_reference_during_a_run_spoils_that_run(lab, monkeypatch):
    mark_class = LocalPool.mark

    def meddling(*arguments):
        lab.edit("staff/model.py", "2 * n", "n + n")
        return mark_class(*arguments)

    monkeypatch.setattr(LocalPool, "mark", meddling)
    assert "model.py changed during marking" in lab.grade(status=3)
    assert not (lab.out / "results.json").exists()


def test_a_new_hard_link_to_the_reference_is_no_edit(lab, monkeypatch):
    mark_class = LocalPool.mark

    def linking(*arguments):
        (lab.folder / "link").hardlink_to(lab.staff / "model.py")
        return mark_class(*arguments)

    monkeypatch.setattr(LocalPool, "mark", linking)
    lab.grade()
    assert lab.marks["ann"] == 10


def test_results_carry_what_an_appeal_needs(lab):
    lab.grade()
    results = lab.results
    hashes = {path.name: sha256(path.read_bytes()).hexdigest() for path in lab.staff.iterdir()}
    assert results.files == hashes
    assert list(results.versions) == ["grader", "Python"]
    assert results.checks[0].limits["memory_mb"] == 512
    assert lab["ann"].version in lab.page("students/ann")


def test_a_folder_of_other_things_is_left_alone(lab):
    write(lab.out, {"staff/notes.txt": "mine"})
    assert "`staff` that grader did not write" in lab.grade(status=2)
    assert [path.name for path in lab.out.iterdir()] == ["staff"]
    shutil.rmtree(lab.out)
    lab.grade()
    lab.scheme = shutil.copytree(lab.staff, lab.out / "staff/lab") / "scheme.yaml"
    assert "reports go in its `staff`" in lab.grade(status=2)


READS_LIMIT = "int((Path(__file__).parent / '../elsewhere/n.txt').read_text())"


@pytest.mark.parametrize(
    ("check", "files", "edited"),
    [
        (
            "pytest: tests/t.py",
            {
                "tests/t.py": "from h import N\n"
                "def test(submission): assert submission.double(N) == 2 * N"
            },
            "staff/h.py",
        ),
        (
            "compare: double, inputs: I",
            {"support.py": f"from pathlib import Path\nI = [({READS_LIMIT},)]"},
            "elsewhere/n.txt",
        ),
        (
            "compare: double, inputs: I",
            {"support.py": "import importlib\nI = [(importlib.import_module('h').N,)]"},
            "staff/h.py",
        ),
    ],
)
def test_what_staff_code_really_reads_is_tracked(lab, check, files, edited):
    write(lab.folder, {"elsewhere/n.txt": "2"})
    lab.set_scheme(f"- {{id: a, marks: 1, {check}}}", files=files | {"h.py": "N = 2"})
    lab.grade()
    assert lab.marks["bob"] == 1
    lab.grade()
    assert lab.ran == []
    lab.edit(edited, "2", "30")
    lab.grade()
    assert moves(lab)["bob"][1:] == (
        "0",
        "a went from 1 to 0, as a file that staff code reads changed",
    )
    lab.edit(edited, "30", "2")
    lab.grade("--fresh")
    assert lab.marks["bob"] == 1


def test_older_cases_are_kept_until_a_file_that_they_were_read_from_changes(lab):
    write(lab.folder, {"elsewhere/n.txt": "2"})
    support = f"from pathlib import Path\nI = iter([({READS_LIMIT},)])"
    lab.set_scheme("- {id: a, marks: 1, compare: double, inputs: I}", files={"support.py": support})
    lab.grade()
    cases = lab.staff / "scheme.cases.json"
    older = json.loads(cases.read_text())
    older["checks"]["a"] = {
        "made_from": older["checks"]["a"]["made_from"],
        "calls": [["double", [7]]],
    }
    for age, mark in (0, 0), (100, 1):
        cases.write_text(json.dumps(older))
        os.utime(cases, (time.time() - age,) * 2)
        lab.grade()
        assert lab.marks["bob"] == mark


@pytest.mark.slow
def test_a_file_that_is_read_only_while_marking_is_tracked(tmp_path):
    support = "from pathlib import Path\ndef fair(c): return c.returned == 2 or c.returned < "
    support += READS_LIMIT
    checks = "- {id: a, marks: 1, examples: [f()], validator: fair}"
    scheme = write_scheme(
        tmp_path / "staff", "def f(): return 2", checks, "", {"support.py": support}
    )
    write(tmp_path, {"class/a/lab.py": "def f(): return 5"})
    for limit, score in ("9", 1), ("3", 0):
        write(tmp_path, {"elsewhere/n.txt": limit})
        run_grader("grade", scheme, "class", "--out", "out", "--jobs", 1, cwd=tmp_path)
        assert results_in(tmp_path / "out")["a"]["score"] == score


def test_a_new_version_of_a_library_marks_everything_again(lab, monkeypatch):
    monkeypatch.syspath_prepend(write(lab.folder / "lib", {"maths-1.0.dist-info/METADATA": ""}))
    lab.grade()
    (lab.folder / "lib/maths-1.0.dist-info").rename(lab.folder / "lib/maths-2.0.dist-info")
    lab.grade()
    assert lab.ran == EVERYTHING


def test_no_mark_is_saved_while_a_test_is_edited_even_if_that_is_undone(lab, monkeypatch):
    test = "def test_it(submission): assert submission.half(8) == 4"
    lab.set_scheme("- {id: a, marks: 1, pytest: t.py}", files={"t.py": test})
    mark_class = LocalPool.mark

    def meddling(*arguments):
        lab.edit("staff/t.py", "== 4", "== 77")
        spoilt = next(mark_class(*arguments))
        lab.edit("staff/t.py", "== 77", "== 4")
        yield spoilt
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(LocalPool, "mark", meddling)
        assert "t.py changed during marking" in lab.grade(status=3)
    lab.grade()
    assert lab.marks == dict.fromkeys(IDS, 1)


def test_what_a_library_reads_for_itself_is_not_tracked(lab):
    support = "import importlib.metadata as m\nm.version('pytest')\nI = [(2,)]"
    lab.set_scheme("- {id: a, marks: 1, compare: double, inputs: I}", files={"support.py": support})
    lab.grade()
    write(lab.staff, {"notes.txt": "Unrelated."})
    lab.grade()
    assert lab.ran == []


@pytest.mark.slow
def test_a_mended_suite_alone_is_marked_again(lab):
    suite = """
    import unittest, lab, inputs
    class Tests(unittest.TestCase):
        def test_double(self): self.assertEqual(lab.double(2), 4)
        def test_more(self): self.assertEqual(lab.double(inputs.N), 2 * inputs.N)
    """
    checks = """
    - {id: old, marks: 6, suite: tests/test_lab.py}
    - {id: halves, marks: 4, examples: [half(8)]}
    """
    lab.set_scheme(checks, files={"tests/test_lab.py": suite, "tests/inputs.py": "N = 0"})
    lab.grade()
    only_the_suite = [(who, "old") for who in IDS]
    lab.edit("staff/tests/test_lab.py", "(2), 4", "(3), 6")
    lab.grade()
    assert lab.ran == only_the_suite
    assert moves(lab)["bob"] == ("10", "4", "old went from 6 to 0, as its tests changed")
    lab.edit("staff/tests/test_lab.py", "(3), 6", "(2), 4")
    lab.grade()
    lab.edit("staff/tests/inputs.py", "0", "5")
    lab.grade()
    assert (lab.ran, lab.marks["bob"]) == (only_the_suite, 4)
