"""The class page answers "where do I need to look?"."""

from decimal import Decimal

import pytest
from msgspec.structs import replace

from grader.core.results.model import not_graded
from grader.core.results.origin import Person
from grader.marking.marker import class_results
from grader.reports.class_page import class_page
from grader.reports.mistakes import group_by_mistake
from grader.reports.student_page import student_page
from grader.sandbox.isolation import Isolation
from helpers import Course, write_scheme

pytestmark = pytest.mark.slow

CHECKS = """
- {id: doubles, marks: 2, examples: [double(300), double(3)]}
- {id: again, marks: 1, examples: [double(5)]}
- {id: rules, marks: 1, function: double, forbid: [loops]}
- {id: unfair, title: Halves, marks: 1, examples: [half(3)]}
"""
TOP = """
misconceptions: [{name: Squares it, file: wrong.py, hint: No.}]
manual: [{id: style, marks: 2}]
"""
WORK = {
    "ann": "def double(n): return 2 * n",
    "bob": "import math\n\ndef double(n):\n    return n * n\n\ndef other(): pass",
    "cy": "def double(number):\n    # A longer way to the same mistake.\n    return number**2",
    "di": "def double(n):\n    for _ in 'a': return 2 * n",
    "ed": "\n\ndef double(n):\n    for _ in 'a': return 2 * n",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory, sandbox):
    reference = WORK["ann"] + "\ndef half(n): return n / 2"
    folder, files = tmp_path_factory.mktemp("review"), {"wrong.py": WORK["bob"]}
    course = Course(write_scheme(folder, reference, CHECKS, TOP, files), sandbox)
    marked = {name: course.mark(source) for name, source in WORK.items()}
    marked["flo"] = not_graded("flo", "The archive is damaged.")
    placed = [replace(result, id=name, report=f"{name}.html") for name, result in marked.items()]
    return class_results(course.plan, Isolation(), placed)


def test_groups_hold_those_who_are_wrong_alike(results):
    groups = group_by_mistake(results)
    members = [[result.id for result in group.members] for group in groups]
    assert members == [list(WORK), ["bob", "cy"], ["di", "ed"]]
    squares = groups[1]
    assert (squares.title, [check.id for check in squares.also]) == ("Squares it", ["again"])
    assert squares.clearest[1].failure.call == "double(3)"
    assert squares.sample == [(3, "def double(n):", False), (4, "    return n * n", False)]


def test_the_page_puts_the_urgent_first(results):
    page = class_page(replace(results, missing=(Person("Kit Fir"),), unassigned=("stray.py",)))
    parts = "archive is damaged", "everyone fails “Halves", "stray.py", "Kit Fir", "Squares it"
    places = [page.index(part) for part in (*parts, "Pass rates")]
    assert places == sorted(places)
    assert "everyone fails “doubles" not in page


def test_a_result_that_staff_have_not_seen_is_out_of_the_automatic_marks(results):
    assert results.max_score == Decimal(7)
    assert "4 / 5" in student_page(results, results.submissions[0])
