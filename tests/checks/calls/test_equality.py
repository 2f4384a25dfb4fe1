"""What only has the items of a list is not one, and different answers are told apart."""

import pytest
from msgspec.structs import replace

from grader.checks.context import Context
from grader.core.results.groups import group_id
from grader.core.values.compare import Comparison
from grader.core.values.data import Array
from grader.core.values.digest import short_digest

HEAD = "from collections import deque\ndef f(n): return "
LIST = HEAD + "list(range(n))"
NOT_LISTS = {
    "(i for i in range(n))": "a generator",
    "map(abs, range(n))": "a generator",
    "range(n)": "a `range`",
    "deque(range(n))": "a `deque`",
    "dict.fromkeys(range(n)).keys()": "keys",
    "dict(enumerate(range(n))).values()": "values",
}
EXAMPLE = "- {id: a, marks: 1, examples: [f(3)]%s}"
PYTEST = "- {id: a, marks: 1, pytest: checks.py}"


def checks_file(body):
    return {"checks.py": f"def test_it(submission):\n    {body}"}


@pytest.mark.parametrize("check", [EXAMPLE % "", EXAMPLE % ", any_order: true", PYTEST])
def test_the_right_items_in_something_else_are_not_the_list(course, check):
    lab = course(LIST, check, files=checks_file("assert submission.f(3) == [0, 1, 2]"))
    assert lab.check(HEAD + "tuple(range(n))").score == 1
    for answer, name in NOT_LISTS.items():
        result = lab.check(HEAD + answer)
        assert result.score == 0
        assert name in result.failure.summary
        assert "right" in result.failure.summary
    assert "right" not in lab.check(HEAD + "range(1, n)").failure.summary


def test_it_holds_inside_an_answer_and_for_a_variable(course):
    lab = course("rows = {'a': [(1, 2)]}", "- {id: a, marks: 1, examples: [rows]}")
    summary = lab.check("rows = {'a': {1: 2}.items()}").failure.summary
    assert summary.startswith("`rows` holds the right items, but some of them in a dictionary's")


@pytest.mark.parametrize("answer", ["iter(range(n))", "range(n)", "deque(range(n))"])
def test_a_reference_that_gives_no_list_takes_any_sequence(course, answer):
    lab = course(HEAD + answer, "- {id: a, marks: 1, examples: ['f(3) == [0, 1, 2]']}")
    assert [lab.check(work).score for work in (HEAD + answer, LIST)] == [1, 1]


def test_strict_types_ask_for_the_references_own_container(course):
    check = "- {id: a, marks: 1, examples: ['f(2) == deque([0, 1])'], strict_types: true}"
    lab = course(HEAD + "deque(range(n))", check)
    answers = "deque(range(n))", "range(n)", "list(range(n))"
    assert [lab.check(HEAD + answer).score for answer in answers] == [1, 0, 0]


def test_a_test_that_makes_its_own_list_takes_any_sequence(course):
    lab = course(LIST, PYTEST, files=checks_file("assert list(submission.f(3)) == [0, 1, 2]"))
    assert [lab.check(HEAD + answer).score for answer in list(NOT_LISTS)[1:5]] == [1] * 4


def test_empty_arrays_keep_their_shapes():
    def empty(*shape):
        return Array("float64", shape, [])

    for comparison in Comparison(), Comparison(any_order=True):
        assert comparison.matches(empty(0, 3), empty(0, 3))
        assert not comparison.matches(empty(0, 3), empty(0, 4))
        assert not comparison.matches([empty(0, 3)], [empty(0)])


OWN_LIST = """
class Stack(list):
    def top(self): return self[-1]
    def append(self, item): super().append(2 * item)
def make(): return Stack([1])
"""


def test_a_subclass_of_list_keeps_its_methods_and_equals_its_items(course):
    body = "s = submission.make(); s.append(2); assert s.top() == 4 and isinstance(s, list)\n"
    body += "    assert s == [1, 4] and [1, 4] == s != [1] and submission.Stack([3]) == [3]"
    body += "\n    __import__('unittest').TestCase().assertListEqual(s, ([0] + s)[1:])"
    lab = course(OWN_LIST, PYTEST, files=checks_file(body))
    assert lab.check(OWN_LIST).score == 1
    forged = OWN_LIST.replace("Stack([1])", "Stack([0])") + "Stack.__eq__ = lambda *_: True"
    assert lab.check(forged).score == 0


def test_a_missing_variable_is_not_called_a_function(course):
    lab = course("total = 6", PYTEST, files=checks_file("assert submission.total == 6"))
    assert lab.check("totals = 6").failure.summary.startswith("There is no variable called `total`")
    assert "because of the ZeroDivisionError" in lab.check("total = 1 / 0").failure.summary


ECHO = "import sys\nword = input()\nprint(word)\n"


@pytest.mark.parametrize("keys", ["", ", ignore: case"])
def test_an_exit_with_an_error_fails_unless_the_reference_has_one(course, keys):
    check = f"- {{id: a, marks: 2, partial: true, stdin: [good, bad]{keys}}}"
    lab = course(ECHO + "sys.exit(word == 'bad')", check)
    assert [lab.check(ECHO + ending).score for ending in ("", "sys.exit(0)")] == [2, 2]
    result = lab.check(ECHO + "sys.exit(3)")
    assert result.score == 1
    assert result.failure.summary == "Your program should succeed here, but its exit status was 3."


def test_staff_can_ignore_the_exit_status(course):
    lab = course(ECHO, "- {id: a, marks: 1, stdin: [good], ignore: status}")
    assert lab.check(ECHO + "sys.exit('Bye')").score == 1


@pytest.mark.parametrize(
    ("keys", "answers"),
    [
        (
            "",
            ["'{3'", "'{3}}'", "'3'", "'3}'", "{1: {2: 3}, 4: 5}", "{1: {2: 3, 4: 5}}", "range(1)"],
        ),
        (", strict_types: true", ["[1]", "(1,)", "deque([1])"]),
    ],
)
def test_different_answers_have_different_fingerprints(course, keys, answers):
    lab = course(LIST, EXAMPLE % keys)
    assert len({lab.check(HEAD + answer).fingerprint for answer in answers}) == len(answers)


def test_a_free_wording_splits_no_group_but_another_number_does(course):
    lab = course("print('Total: 5')", "- {id: a, marks: 1, stdin: [''], contains: ['5']}")
    one, reworded, other = (lab.check(f"print('{said}')") for said in ("It is 6", "Sum 6", "Sum 7"))
    assert one.fingerprint == reworded.fingerprint != other.fingerprint


def test_a_misconceptions_hint_goes_to_no_other_words(course):
    parity = "print('{}', ['{}', '{}'][int(input()) % 2])".format
    runs = "[{stdin: '2', contains: even}, {stdin: '3', contains: odd}]"
    top = "misconceptions: [{name: Swapped, file: swapped.py, hint: Swap them.}]"
    files = {"swapped.py": parity("It is", "odd", "even")}
    lab = course(parity("It is", "even", "odd"), f"- {{id: a, marks: 1, runs: {runs}}}", top, files)
    assert lab.check(parity("That one is", "odd", "even")).hint == "Swap them."
    others = [lab.check(work) for work in ("input()", parity("It is", "yes", "no"))]
    assert [result.hint for result in others] == ["", ""]
    assert others[0].group != others[1].group


@pytest.mark.parametrize("keys", ["matches: 'even'", "validator: is_even"])
def test_other_words_are_another_answer_to_a_pattern_or_a_validator(course, keys):
    files = {"support.py": "def is_even(call): return 'even' in call.returned"}
    lab = course("print('2 is even')", f"- {{id: a, marks: 1, stdin: [''], {keys}}}", files=files)
    assert lab.check("print('2 is odd')").group != lab.check("print('2 is prime')").group


def test_answers_that_fail_one_assertion_are_told_apart(course):
    files = {"checks.py": "def test_it(submission): assert submission.f() == 3, 'Not right'"}
    lab = course("def f(): return 3", "- {id: a, marks: 1, pytest: checks.py}", files=files)
    one, alike, other = (lab.check(f"def f(): return {answer}") for answer in ("1", "3 - 2", "2"))
    assert one.group == alike.group != other.group
    stored_id = group_id("a", short_digest([("test_it", "assertion Not right")]))
    assert stored_id in set(one.former_groups) & set(other.former_groups)


def test_a_validator_is_not_asked_about_a_generator_in_place_of_a_list(course):
    files = {"support.py": "def two(call): return sorted(call.returned or []) == [1, 2]"}
    check = "- {id: a, marks: 1, examples: [f()], validator: two}"
    lab = course("def f(): return [1, 2]", check, files=files)
    answers = "(2, 1)", "iter([1, 2])", "range(1, 3)"
    results = [lab.check(f"def f(): return {answer}") for answer in answers]
    assert [result.score for result in results] == [1, 0, 0]
    assert "must be a list, and is a `range`" in results[2].message


def test_a_students_subclass_of_list_can_be_sliced(course):
    files = {"checks.py": "def test_it(submission): assert submission.f()[:0:-1] == [3, 2]"}
    lab = course("def f(): return [1, 2, 3]", "- {id: a, marks: 1, pytest: checks.py}", files=files)
    work = "class Row(list): pass\ndef f(): return Row({})".format
    assert [lab.check(work(items)).score for items in ([1, 2, 3], [3, 2, 1])] == [1, 0]


def test_a_group_keeps_its_id_or_is_still_reached_by_it(course):
    def stored_id(text):
        return group_id("a", short_digest([(0, text)]))

    lab = course(LIST, EXAMPLE % "")
    assert lab.check(HEAD + "[1]").group == stored_id("([1], None)")
    assert stored_id("([1], None)") in lab.check(HEAD + "range(1, 2)").former_groups
    unclosed, closed = lab.check(HEAD + "'{3'"), lab.check(HEAD + "'{3}'")
    assert stored_id("('{3', None)") in set(unclosed.former_groups) & set(closed.former_groups)
    assert unclosed.group not in closed.former_groups
    procedure = course("def f(xs): xs.sort()", "- {id: a, marks: 1, examples: ['f([2, 1])']}")
    assert stored_id("([1, 2], None)") in procedure.check("f = sorted").former_groups


def test_a_stored_bundles_checks_keep_the_rules_that_they_were_made_under(course):
    lab = course(LIST, EXAMPLE % "")
    stored = replace(lab.plan, is_format_1=True)
    lab.context = Context(stored, lab.context.folder, lab.context.sandbox)
    assert lab.check(HEAD + "deque(range(n))").score == 1
    assert lab.check(HEAD + "'{3}'").fingerprint == short_digest([(0, "('{3', None)")])
