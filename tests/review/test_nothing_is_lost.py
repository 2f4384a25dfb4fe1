"""Decisions outlast regrades, new work, accidents and the loss of everything but the folder."""

import json
import shutil
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, suppress

import psutil
import pytest

from grader.commands import grade_class
from grader.records import output_folder
from grader.records.adjustments.store import Store
from grader.records.final_marks import refresh
from grader.review.classroom import handle_of
from helpers import ROOT, results_in, write

pytestmark = pytest.mark.slow

SCHEME = "staff/scheme.yaml"


def test_a_regrade_and_a_fresh_one_keep_decisions_and_leave_the_store_alone(lab, tab):
    tab.finish("bob").do("AddComment", text="Kept", file=0, first=1, last=2)
    stored = lab.store.read_bytes()
    shutil.rmtree(lab.out / ".grader")
    for options in [], ["--fresh"]:
        lab.grade(*options)
        bob = results_in(lab.out)["bob"]
        assert (bob["score"], bob["flags"], bob["placed_comments"][0]["lines"]) == (8.5, [], [1, 2])
    files = "--gradebook", lab.folder / "roster.csv", "--out", lab.store
    lab.run("export", lab.out, *files, status=2)
    assert lab.store.read_bytes() == stored


def test_editing_the_schemes_rubric_marks_nothing_again(lab, tab):
    tab.finish("bob").finish("cy", "tangled")
    edit = {"criterion": "style", "item": "names", "effect": "takes"}
    tab.do("EditItem", title="Names say little", marks="1", **edit)
    lab.edit(SCHEME, "Names say little", "Vague names")
    assert "5 had not changed" in lab.grade()
    assert lab["bob"]["rubric_items"] == [
        {"criterion": "style", "title": "Vague names", "marks": -1}
    ]
    lab.edit(SCHEME, "marks: -0.5", "marks: -0.25")
    lab.edit(SCHEME, "id: tangled", "id: knotted")
    lab.edit(SCHEME, "Design, marks: 3", "Design, marks: 2")
    assert "The scheme's counts" in lab.grade()
    assert lab["bob"]["rubric_items"][0]["marks"] == -0.25
    assert lab["cy"]["awaiting"] == ["style", "design"]
    assert "no longer has its item tangled" in tab.on("cy").text


def test_a_student_or_a_criterion_that_vanishes_has_its_marks_when_it_returns(lab, tab):
    tab.finish("bob").finish("cy")
    shutil.move(lab.folder / "class/bob", lab.folder / "bob")
    lab.edit(SCHEME, "id: design", "id: plan")
    said = lab.grade()
    assert "did not find: Bob Stone (bob)" in said and "2 marks for `design`" in said
    shutil.move(lab.folder / "bob", lab.folder / "class/bob")
    lab.edit(SCHEME, "id: plan", "id: design")
    lab.grade()
    assert (lab["bob"]["score"], lab["cy"]["score"]) == (8.5, 8.5)


def test_new_work_keeps_its_decisions_flagged_and_no_comment_drifts(lab, tab):
    tab.finish("bob")
    for line in 2, 6:
        tab.do("AddComment", text=f"About {line}", file=0, first=line, last=line)
    write(lab.folder, {"class/bob/lab.py": f"# Second try\n{lab.right}"})
    assert "Handed in again after review, and flagged: Bob Stone" in lab.grade()
    assert "handed in again" in tab.do("TypeMark", 409, criterion="design", marks="0")
    bob = lab["bob"]
    lost, moved = bob["placed_comments"]
    assert ("lines" in lost, lost["quote"], moved["lines"]) == (False, "    return n * n", [7, 7])
    assert (bob["score"], len(bob["flags"])) == (None, 3)
    assert "<pre>    return n * n</pre>About 2" in lab.page("bob")
    assert "Line 7. Written on line 6 of an earlier version" in lab.page("bob")
    tab.do("Settle", flags=tab.control("flags"))
    assert (lab["bob"]["flags"], lab["bob"]["score"]) == ([], 14.5)
    lab.edit("class/bob/lab.py", "# Second try", "def other(n):\n    return n // 2")
    lab.grade()
    assert lab["bob"]["flags"]
    assert not any(
        "lines" in comment for comment in lab["bob"]["placed_comments"]
    )  # It is there twice.


def test_marking_goes_on_during_a_regrade(lab, tab, monkeypatch):
    def marking_meanwhile(step, name):
        def do(*arguments):
            tab.finish(name)
            warnings.append(tab.reply["warning"])
            return step(*arguments)

        return do

    warnings = []
    monkeypatch.setattr(grade_class, "mark", marking_meanwhile(grade_class.mark, "bob"))
    monkeypatch.setattr(grade_class, "publish", marking_meanwhile(grade_class.publish, "cy"))
    lab.grade()
    assert "under way" in warnings[0]
    assert [row["Lab"] for row in lab.export().values()][1:3] == ["8.5", "8.5"]


def test_an_extension_that_moves_the_cut_off_waits_for_a_regrade(lab):
    shutil.rmtree(lab.folder / "class")
    for day, work in (27, "def half(n): return 4"), (30, lab.right):
        name = f"class/Lab_bob_attempt_2026-03-{day}-16-30-00"
        write(lab.folder, {f"{name}.txt": "Name: Bob Stone (bob)\n", f"{name}_lab.py": work})
    lab.edit(SCHEME, "2026-03-09", "2026-03-28")
    lab.grade("--before", "2026-03-28 17:00", status=0)
    tab = lab.open().finish("bob")
    assert lab["bob"]["score"] == 8.5
    tab.do("SetExtension", text="2 days")  # The clocks change in between.
    assert lab["bob"]["awaiting"] == ["extension"]
    lab.grade("--before", "2026-03-28 17:00", status=0)
    tab.on("bob").do("TypeMark", criterion="design", marks="2")
    assert lab["bob"]["awaiting"] == ["confirmation"]  # Style was marked on the earlier attempt.
    tab.do("Settle", flags=tab.control("flags"))
    assert lab["bob"]["score"] == 13.5


def test_a_refresh_that_is_cut_short_is_finished_by_the_next(lab, tab, monkeypatch):
    tab.finish("bob")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(output_folder, "class_page", lambda *_: 1 / 0)
        refresh(lab.out)
    assert lab.export()["bob"]["Lab"] == lab.table("marks.csv")["bob"]["score"] == "8.5"


def post_override(address, name, marks):
    def ask(path, body=None):
        url = address.replace("/?", f"{path}?marker=Kim&")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.load(direct.open(url, body and json.dumps(body).encode()))

    screen = ask(f"/screens/submissions/{handle_of(name)}")["html"]
    context = json.loads(screen.partition("data-context='")[2].partition("'")[0])
    ask("/changes", {"action": "SetOverride", "marks": marks, "reason": "r", **context})


def test_kill_9_loses_nothing_and_only_the_folder_is_needed(lab, serve):
    for name in "staff", "class":
        shutil.rmtree(lab.folder / name)
    lab.out = lab.out.rename(lab.folder / "moved #1?")

    # With its publisher stopped first, nothing reaches the files until `export`.
    server, address = serve()
    assert "already running" in lab.run("review", lab.out, "--no-browser", status=2)
    with output_folder.writing_lock(lab.out):
        post_override(address, "bob", "11")
        family = [*psutil.Process(server.pid).children(), psutil.Process(server.pid)]
        for process in family:
            process.kill()
        server.wait()
    assert results_in(lab.out)["bob"]["score"] is None
    assert lab.export()["bob"]["Lab"] == "11"

    # Killed alone, the server leaves its publisher to finish.
    server, address = serve()
    while not psutil.Process(server.pid).children():
        time.sleep(0.02)
    post_override(address, "cy", "12")
    (publisher,) = psutil.Process(server.pid).children()
    server.kill()
    with suppress(psutil.NoSuchProcess):
        while publisher.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.02)
    assert lab.table("marks.csv")["cy"]["score"] == "12"


def test_a_save_that_fails_says_so_and_changes_nothing(lab, tab):
    tab.finish("bob")
    kept = lab.store.rename(lab.folder / "kept")
    assert "review.sqlite" in tab.do("TypeMark", 500, criterion="design", marks="0")
    assert not lab.store.exists() and "8.5 / 15" in tab.on("bob").text
    kept.rename(lab.store)
    tab.do("TypeMark", criterion="design", marks="0")
    assert lab["bob"]["score"] == 5.5


def test_a_store_that_is_damaged_newer_or_missing_is_never_passed_over(lab, tab):
    tab.finish("bob")
    refresh(lab.out)
    with closing(sqlite3.connect(lab.store)) as connection:
        connection.execute("PRAGMA user_version = 3")
    assert "Upgrade grader" in lab.run("review", lab.out, status=2)
    lab.store.unlink()
    assert "Restore it" in lab.run("review", lab.out, status=2)
    lab.store.write_bytes(b"not a database" * 20)
    assert "it is damaged" in lab.grade(status=2)
    assert lab.store.read_bytes() == b"not a database" * 20
    lab.store.unlink()
    assert "missing or empty" in lab.grade(status=2)


def test_a_folder_of_the_first_release_says_what_to_run(lab, tmp_path):
    old = shutil.copytree(ROOT / "tests/samples/release-1/marks", tmp_path / "old")
    assert "Run the same `grader grade` command again" in lab.run("review", old, status=2)
    assert "it has no marks" in lab.run("review", lab.folder / "class", status=2)


def test_automatic_marks_of_an_earlier_run_are_not_published(lab, tab):
    tab.finish("bob")
    earlier = (lab.out / ".grader/automatic.json").read_bytes()
    write(lab.folder, {"class/bob/lab.py": lab.right})
    lab.grade()
    tab.finish("cy")
    write(lab.out, {".grader/automatic.json": earlier})  # As the first release would leave it.
    assert "written by another grader" in lab.run("review", lab.out, status=2)
    assert results_in(lab.out)["bob"]["automatic"] == 10


def test_a_save_that_was_cut_short_is_rolled_back(lab, tab):
    tab.finish("bob")
    dying = (
        "import os, sqlite3, sys\n"
        "store = sqlite3.connect(sys.argv[1])\n"
        "store.execute('PRAGMA cache_size = 1')\n"
        "store.execute('UPDATE entries SET decision = zeroblob(500000)')\n"
        "os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", dying, lab.store])
    assert lab.store.stat().st_size > 500_000
    assert lab.export()["bob"]["Lab"] == "8.5"


@pytest.mark.parametrize("number", [1, 2])
def test_a_store_of_each_format_opens_whole_and_takes_more(lab, number):
    sample = ROOT / f"tests/samples/review-{number}"
    folder = shutil.copytree(sample, lab.folder / "sample")
    lab.run("grade", folder / "scheme.yaml", folder / "class", "--out", folder / "marks")
    found = results_in(folder / "marks")
    for name, expected in json.loads((sample / "expected.json").read_text("utf-8")).items():
        assert {field: found[name].get(field) for field in expected} == expected
    lab.out = folder / "marks"
    assert "Undid: Deleted a comment" in lab.open().show("history").text
    before, tab = Store(lab.out).read().changes, lab.open().show("start")
    keys = tab.item_keys()
    tab.do("AddComment", text="One more.")
    assert Store(lab.out).read().changes[:-1] == before and tab.item_keys() == keys != []


def test_a_sheet_that_cannot_be_read_is_explained_in_sentences(lab, tab):
    lab.sheet("id,style\nbob,9\n")
    warning = tab.on("bob").reply["warning"]
    assert "adjustments.csv:2: under `style`, `9` is not a mark from 0 to 2. Give the" in warning
