"""A mark from staff is for what the student typed too, and waits when that changes."""

import json
import shutil

import pytest

pytestmark = pytest.mark.slow

NOTHING = "There is no student submission text data for this assignment."
CODE = "def f(n): return n + 1"


def blackboard(text, day=9, grade="Needs Grading", with_code=True):
    stem = f"Lab_aq_attempt_2026-03-{day:02}-12-00-00"
    receipt = (
        f"Name: Ada Quill (aq)\nDate Submitted: {day} March\nCurrent Grade: {grade}\n\n"
        f"Submission Field:\n{text}\n\nComments:\n"
        "There are no student comments for this assignment.\n\nFiles:\n"
    )
    if not with_code:
        return {f"{stem}.txt": receipt}
    receipt += f"\tOriginal filename: lab.py\n\tFilename: {stem}_lab.py\n"
    return {f"{stem}.txt": receipt.replace("\n", "\r\n"), f"{stem}_lab.py": CODE}


DOWNLOADS = {
    "Blackboard, beside code": blackboard,
    "Blackboard": lambda text: blackboard(text, with_code=False),
    "Moodle": lambda text: {"Ada Quill_7_assignsubmission_onlinetext/onlinetext.html": text},
    "Canvas": lambda text: {"quillada_4101_text.html": text},
}


def grade(term, download, status=0):
    """Marks this download in place of the last, and returns its one result."""
    shutil.rmtree(term.folder / "class", ignore_errors=True)
    for name, content in download.items():
        term.write(f"class/{name}", content)
    term.grade(status=status)
    (result,) = term.results.values()
    return result


def override(term, result, version):
    term.write("marks/adjustments.csv", f"id,version,override,reason\n{result.id},{version},7,Read")


@pytest.mark.parametrize("states_version", [True, False])
@pytest.mark.parametrize("lms", DOWNLOADS)
def test_a_row_waits_for_the_version_of_a_new_text(term, lms, states_version):
    download = DOWNLOADS[lms]
    first = grade(term, download("First"), status=0 if "code" in lms else 3)
    override(term, first, first.version if states_version else "")
    assert grade(term, download("First")).score == 7
    for _ in range(2):
        second = grade(term, download("Second"))
        assert (second.score, second.awaiting) == (None, ("confirmation",))
        assert f"set `version` to {second.version}" in second.flags[-1]
    override(term, second, second.version)
    assert grade(term, download("Second")).score == 7


@pytest.mark.parametrize("text", ["My essay", NOTHING])
def test_only_the_students_words_in_a_receipt_make_a_version(term, text):
    version = grade(term, blackboard(text)).version
    assert grade(term, blackboard(text, day=8, grade="7")).version == version
    assert grade(term, blackboard("More")).version != version


def test_a_version_from_an_earlier_release_lasts_until_the_text_changes(term):
    old = grade(term, blackboard(NOTHING))  # Its digest is of the code alone, as all once were.
    stored = json.loads((term.folder / "marks/results.json").read_bytes())
    del stored["submissions"][0]["unmarked_digest"]
    term.write("marks/results.json", json.dumps(stored))
    for _ in range(2):
        assert grade(term, blackboard("First")).version == old.version
    # The work misses a run, which has only that of a latecomer.
    grade(term, {"Lab_bs_attempt_2026-03-09-12-00-00_lab.py": f"{CODE}  # Late"})
    override(term, old, old.version)
    assert grade(term, blackboard("First")).score == 7
    assert grade(term, blackboard("Second")).score is None
