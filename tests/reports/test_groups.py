"""A group's title is true of every member, and its sample shows the mistake."""

import pytest
from msgspec.structs import replace

from grader.core.results.groups import group_id
from grader.core.results.model import Place
from grader.marking.marker import class_results
from grader.reports.mistakes import group_by_mistake
from grader.reports.sample import sample_of
from grader.sandbox.isolation import Isolation
from helpers import Course, write_scheme

pytestmark = pytest.mark.slow

WORK = {
    "blak": "def f(n):\n    return blak",
    "blak-later": "import math\n\ndef f(n):\n    n += 1\n    return blak",
    "zipp": "def f(n):\n    return zipp(n)",
    "prints": "def f(n):\n    print(n + 1)",
    "chats": "def f(n):\n    print('got 12345')",
    "silent": "def f(n):\n    n + 1",
    "unbound-a": "def f(n):\n    a += 1",
    "unbound-b": "\ndef f(n):\n    total += 1",
    "same": "def f(n):\n    return n",
    "same-too": "def f(x):\n    return x + 0",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory, sandbox):
    checks = "- {id: a, marks: 1, examples: [f(1), f(5)]}"
    scheme = write_scheme(tmp_path_factory.mktemp("groups"), "def f(n): return n + 1", checks)
    course = Course(scheme, sandbox)
    marked = [replace(course.mark(source), id=name) for name, source in WORK.items()]
    return class_results(course.plan, Isolation(), marked)


def test_one_mistake_is_one_group_under_a_title_that_fits_all(results):
    titles = {
        " ".join(member.id for member in g.members): g.title for g in group_by_mistake(results)
    }
    advice = "It must return its answer, not print it."
    assert titles == {
        "blak blak-later": "`f` raised NameError: name 'blak' is not defined",
        "zipp": "`f` raised NameError: name 'zipp' is not defined",
        "prints": f"`f` printed the answer and returned None. {advice}",
        "chats": f"`f` printed something and returned None. {advice}",
        "silent": "`f` returned None. Does every path through it end by returning the answer?",
        "unbound-a unbound-b": "`f` raised UnboundLocalError.",
        "same same-too": "`f(1)` gives `1`, not `2`.",
    }


def test_a_comment_to_the_undivided_group_still_arrives(results):
    for member in results.submissions:
        check = member.checks[0]
        assert group_id("a", check.fingerprint) in (check.group, *check.former_groups)


SCALA = """object Lab {
  def other(x: Int) = 1

  def f(n: Int): Int = {
    val m = n
    m / 0
  }

  def last = 2
}"""


@pytest.mark.parametrize(
    ("source", "line", "numbers"),
    [
        (SCALA, 6, [4, 5, 6, 7]),
        ("class A:\n  def f(a):\n    1\n\n  def g(a):\n    if a:\n      2\nx = 1", 7, [5, 6, 7]),
        ("def f():\n" + "    pass\n" * 50, 40, [1, 0, *range(30, 45), 0]),
    ],
    ids=["scala", "method", "long"],
)
def test_the_sample_is_the_definition_that_failed(results, source, line, numbers):
    member = replace(results.submissions[0], sources={"lab": source})
    check = member.checks[0]
    check = replace(check, failure=replace(check.failure, places=(Place("lab", line),)))
    sample = sample_of(member, check)
    assert [shown.number for shown in sample] == numbers
    assert [shown.number for shown in sample if shown.is_marked] == [line]
