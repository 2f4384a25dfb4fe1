"""The search for the line to mend, on small labs of each kind. The slips were written for it."""

import json
import subprocess
from textwrap import dedent

import pytest
from msgspec.structs import replace

from grader.checks.context import Context
from grader.core.results.storage import to_json
from grader.core.results.student_view import for_student
from grader.languages.api import Submission
from grader.marking.locating import search
from grader.marking.marker import PartlyMarked, class_results, mark
from grader.reports.explanation import explanation
from grader.reports.student_page import both_pages, student_page
from helpers import Course, run_grader, tool, write, write_scheme

pytestmark = pytest.mark.slow

ON = "locate: true"
REFERENCE = """
    def count_above(numbers, limit):
        count = 0
        for number in numbers:
            if number > limit:
                count += 1
        return count

    def initials(name):
        letters = [word[0].upper() for word in name.split()]
        return ".".join(letters)

    def stairs(n):
        for row in range(1, n + 1):
            print("#" * row)
"""
SUPPORT = """
    from hypothesis import strategies as st
    inputs = st.tuples(st.lists(st.integers(0, 9), max_size=6), st.integers(0, 9))
"""
CHECKS = """
    - {id: above, marks: 1, compare: count_above, inputs: inputs, cases: 60}
    - {id: initials, marks: 1, examples: ["initials('ada king')", "initials('Al B Cy')"]}
    - {id: stairs, marks: 1, examples: [stairs(1), stairs(3)], prints: compared}
"""
RIGHT = dedent(REFERENCE).lstrip()


@pytest.fixture(scope="module")
def lab(sandbox, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    return Course(write_scheme(folder, REFERENCE, CHECKS, ON, {"support.py": SUPPORT}), sandbox)


def slipped(text, *changes):
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    return text


def failed(result):
    (check,) = (each for each in result.checks if each.status != "passed")
    return check


def patched(work, fix, folder):
    (folder / "lab.py").write_text(work, encoding="utf-8")
    subprocess.run([tool("patch"), "-s", "-p1"], input=fix.diff.encode(), cwd=folder, check=True)
    return (folder / "lab.py").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("changes", "lines"),
    [
        ([("> limit", ">= limit")], (4,)),
        ([("return count", "return cuont")], (6,)),
        ([("    return count", "        return count")], (6,)),
        ([("return count", "print(count)")], (6,)),
        ([("    return count\n", "")], (5,)),
        ([("count = 0", "count = 1"), ("> limit", "< limit")], (2, 4)),
        ([("        if number > limit:", "        if 'é' and number == limit:")], (4,)),
        ([(".upper()", "")], (9,)),
        ([('"."', '"-"')], (10,)),
        ([("n + 1", "n")], (13,)),
        ([("row)\n", "n)")], (14,)),
    ],
)
def test_a_slip_is_found_and_its_diff_mends_it(lab, tmp_path, changes, lines):
    work = slipped(RIGHT, *changes)
    result = lab.mark(work)
    fix = failed(result).fix
    assert (result.score, fix.file, fix.lines) == (2, "lab.py", lines)
    assert lab.mark(patched(work, fix, tmp_path)).score == 3


@pytest.mark.parametrize(
    ("name", "start", "end"), [("lab.py", "", "\r\n"), ("my lab (1).py", "\ufeff", "\n")]
)
def test_the_diff_applies_to_the_file_as_it_was_saved(lab, tmp_path, name, start, end):
    saved = (start + slipped(RIGHT, ("count = 0", "count = 1")).replace("\n", end)).encode()
    diff = failed(lab.mark({name: saved})).fix.diff.encode()
    write(tmp_path, {name: saved})
    subprocess.run([tool("patch"), "-sf", "-F0", "-p1"], input=diff, cwd=tmp_path, check=True)
    assert (tmp_path / name).read_bytes() == saved.replace(b"count = 1", b"count = 0")


def test_a_loop_that_never_ends_is_mended(course):
    work = """
        def count_above(numbers, limit):
            count, at = 0, 0
            while at < len(numbers):
                try:
                    count += numbers[at] > limit
                except:
                    pass
            return count
    """
    check = '- {id: a, marks: 1, limits: {seconds: 0.2}, examples: ["count_above([1, 5], 2)"]}'
    assert "at += 1" in course(REFERENCE, check, ON).check(work).fix.diff


def test_an_edit_that_only_fits_the_examples_is_not_believed(course):
    calls = '["count_above([1, 5, 7], 1)", "count_above([], 3)", "count_above([9, 9], 4)"]'
    lab = course(REFERENCE, f"- {{id: a, marks: 1, examples: {calls}}}", ON)
    work = "def count_above(numbers, limit):\n    return min(len(numbers), 3)\n"
    assert lab.check(work.replace("3", "2")).status == "passed"
    assert lab.check(work).fix is None


def test_an_edit_must_keep_the_source_rules(course):
    check = "- {id: a, marks: 1, examples: [\"initials('a b')\"], forbid: [upper]}"
    assert course(REFERENCE, check, ON).check(slipped(RIGHT, (".upper()", ""))).fix is None


def test_the_student_sees_the_line_and_only_staff_the_edit(lab):
    result = lab.mark(slipped(RIGHT, ("> limit", "<= limit - 0")))
    results = class_results(lab.plan, lab.context.sandbox.isolation, [result])
    added = next(line for line in failed(result).fix.diff.split("\n")[2:] if line[0] == "+")
    edit = added[1:].strip().replace(">", "&gt;")
    shown = for_student(result)
    assert (failed(shown).fix.lines, failed(shown).fix.diff) == ((4,), "")
    assert "Look at line 4" in explanation(failed(shown), shown)
    assert "Look at line 4" in student_page(results, result)
    assert edit not in student_page(results, result)
    assert edit in both_pages(results, result)[1]


def test_nothing_is_shown_of_a_hidden_check(course):
    checks = """
        - {id: a, marks: 1, hidden: true, examples: ["count_above([3, 4], 3)"]}
        - {id: b, marks: 1, hidden: true, examples: ["initials('hush hush')"]}
    """
    work = slipped(RIGHT, ("> limit", ">= limit"), ('return ".".join(letters)', "return 0"))
    result = course(REFERENCE, checks, ON).mark(work.replace("letters = ", "del name; x = "))
    assert result.checks[0].fix and result.checks[1].trace
    assert [(each.fix, each.trace) for each in for_student(result).checks] == [(None, None)] * 2


def test_it_is_off_unless_set_and_where_nobody_reads_it(course, lab):
    work = slipped(RIGHT, ("> limit", ">= limit"))
    off = course(REFERENCE, CHECKS, files={"support.py": SUPPORT})
    unread = mark(Submission("s", {"lab.py": work.encode()}), lab.context.unexplained)
    assert [(each.fix, each.trace) for each in (off.check(work), unread.checks[0])] == [
        (None, None)
    ] * 2


def test_it_owes_nothing_to_classmates(lab):
    work = slipped(RIGHT, ("count = 0", "count = 1"), ("> limit", "< limit"))
    lab.mark(slipped(RIGHT, ("+= 1", "-= 1")))
    alone = Context(lab.plan, lab.context.folder, lab.context.sandbox)
    assert to_json(lab.mark(work)) == to_json(
        mark(Submission("student", {"lab.py": work.encode()}), alone)
    )


def test_a_kept_check_is_not_searched_again(lab, monkeypatch):
    files = {"lab.py": slipped(RIGHT, ("> limit", ">= limit"), ("n + 1", "n")).encode()}
    first = mark(Submission("s", files), lab.context)

    def regraded(*kept):
        earlier = replace(first, checks=tuple(first.checks[index] for index in kept))
        return mark(PartlyMarked("s", files, earlier=earlier), lab.context)

    assert regraded(0, 1) == first
    monkeypatch.delattr(search.Search, "winners")
    assert regraded(0, 2) == first
    assert regraded(0, 1) != first


BANK = """
    class Account:
        def __init__(self, balance=0):
            self.balance = balance

        def deposit(self, amount):
            self.balance += amount

        def withdraw(self, amount):
            if amount > self.balance:
                raise ValueError("too much")
            self.balance -= amount
            return self.balance
"""
BANK_TESTS = """
    def test_deposit(submission):
        account = submission.Account()
        account.deposit(5)
        account.deposit(2)
        assert account.balance == 7

    def test_withdraw(submission):
        account = submission.Account(10)
        assert account.withdraw(4) == 6
        assert account.withdraw(6) == 0
"""


@pytest.mark.parametrize("kind", ["pytest", "suite"])
def test_a_class_that_is_marked_by_tests(course, kind):
    lab = course(
        BANK, f"- {{id: a, marks: 1, {kind}: test_bank.py}}", ON, {"test_bank.py": BANK_TESTS}
    )
    right = dedent(BANK).lstrip()
    assert lab.check(slipped(right, ("amount >", "amount >="))).fix.lines == (9,)
    two = slipped(right, ("self.balance +=", "balance +="), ("-= amount", "= amount"))
    assert lab.check(two).fix.lines == (6, 11)


def test_a_test_file_whose_name_ends_as_the_works_does(course):
    reference = "def fine(days):\n    return max(days - 14, 0) * 20\n"
    tests = """
        import unittest, lab
        class T(unittest.TestCase):
            def test(self): self.assertEqual([lab.fine(3), lab.fine(20)], [0, 120])
    """
    lab = course(reference, "- {id: a, marks: 1, suite: test_lab.py}", ON, {"test_lab.py": tests})
    assert lab.check(reference.replace("14", "15")).fix.lines == (2,)


def test_an_edit_that_fits_only_the_tests_own_calls_is_passed_over(course):
    tests = "def test(submission): assert submission.big(20) and not submission.big(3)"
    check, work = "- {id: a, marks: 1, pytest: checks.py}", "def big(n):\n    return n == 10\n"
    lab = course(work.replace("==", ">"), check, ON, {"checks.py": tests})
    assert "+    return n > 10\n" in lab.check(work).fix.diff  # And not `>=`, which is tried first.


def test_a_function_that_is_given_a_callback(course):
    reference = "def twice(f, x):\n    return f(f(x)) + 1\n"
    test = "def test_it(submission):\n    assert submission.twice(lambda n: n * 3, 2) == 19\n"
    lab = course(reference, "- {id: a, marks: 1, pytest: checks.py}", ON, {"checks.py": test})
    assert lab.check(reference.replace("+", "-")).fix.lines == (2,)


PROGRAM = """
    import sys

    total = 0
    for _ in range(int(input("How many? "))):
        total += int(input("Number: "))
    print(f"Total: {total}")
    if len(sys.argv) > 1:
        with open(sys.argv[1], "w") as file:
            file.write(str(total * 2))
"""


def test_a_whole_program(course):
    checks = r"""
        - {id: typed, marks: 1, stdin: ["2\n3\n4\n", "0\n", "1\n7\n"]}
        - {id: saved, marks: 1, runs: [{args: [out.txt], stdin: "2\n1\n5\n"}]}
    """
    lab, right = course(PROGRAM, checks, ON), dedent(PROGRAM).lstrip()
    for change, line in (("total +=", "total ="), 5), (("Total:", "total"), 6), (("* 2", "* 3"), 9):
        checks = lab.mark(slipped(right, change)).checks
        assert {each.fix.lines for each in checks if each.failure} == {(line,)}


def test_a_slip_in_another_file(lab):
    parts = slipped(RIGHT, ("> limit", ">= limit"))
    result = lab.mark({"lab.py": "from parts import *\n", "parts.py": parts})
    assert (failed(result).fix.file, failed(result).fix.lines) == ("parts.py", (4,))


def test_a_notebooks_line_is_named_by_its_cell(lab):
    sources = slipped(RIGHT, ("n + 1", "n")).split("\n\n")
    cells = [{"cell_type": "code", "metadata": {}, "source": each} for each in sources]
    result = lab.mark({"lab.ipynb": json.dumps({"cells": cells, "nbformat": 4, "metadata": {}})})
    assert "Look at cell 3, line 2" in explanation(failed(result), result)


def test_a_bundle_searches_but_borrows_nothing(tmp_path):
    checks = CHECKS.strip().split("\n", 1)[1]
    scheme = write_scheme(tmp_path / "staff", REFERENCE, checks, ON)
    assert run_grader("bundle", scheme, "--out", tmp_path / "bundle").returncode == 0
    write(tmp_path / "bundle", {"lab.py": slipped(RIGHT, ('"."', '"-"'), ("n + 1", "n"))})
    said = run_grader("check", tmp_path / "bundle", tmp_path / "bundle/lab.py").stdout
    assert "Look at line 13" in said and "Look at line 10" not in said
    assert "The wrong answer came from this `return`" in said


def test_code_that_reaches_outside_is_not_edited_without_full_isolation(lab, monkeypatch):
    work = "import shutil\n" + slipped(RIGHT, ("> limit", ">= limit"))
    assert bool(lab.check(work).fix) == (lab.context.sandbox.isolation.guards_files)
    monkeypatch.setattr(type(lab.context.sandbox.isolation), "guards_files", False)
    assert lab.check(work).fix is None
