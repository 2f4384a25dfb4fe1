"""Where no edit is found, the report names the line that answered, and steps through the call."""

import pytest

from grader.marking.locating.search import Search
from grader.marking.marker import class_results
from grader.reports.explanation import explanation
from grader.reports.student_page import student_page

pytestmark = pytest.mark.slow

ON = "locate: true"
REFERENCE = "def digits(n):\n    return len(str(n))\n"
CHECK = "- {id: a, marks: 1, limits: {seconds: 0.3}, examples: [digits(120), digits(12345)]}"


@pytest.fixture(autouse=True)
def no_edit_is_found(monkeypatch):
    monkeypatch.setattr(Search, "winners", lambda self: iter(()))
    monkeypatch.setattr(Search, "nearest", lambda self: [])


def test_the_return_is_named_and_each_step_has_its_variables(course):
    work = """
        def digits(n):
            seen = []
            while n:
                if n % 10 == 2:
                    return (
                        seen + ["<b>"])
                seen.append(n % 10)
                n //= 10
            return 0
    """
    lab = course(REFERENCE, CHECK, ON)
    result = lab.mark(work)
    check = result.checks[0]
    assert (check.failure.call, check.place.line) == ("digits(120)", 5)
    changes = [(step.place.line, *step.changed) for step in check.trace.steps if step.changed]
    assert changes == [
        (1, ("n", "120")),
        (2, ("seen", "[]")),
        (7, ("seen", "[0]")),
        (8, ("n", "12")),
    ]
    assert check.trace.steps[-1].returned == "[0, '<b>']"
    assert "came from this `return`" in explanation(check, result)
    page = student_page(class_results(lab.plan, lab.context.sandbox.isolation, [result]), result)
    assert "<summary>Step through this call</summary>" in page and "'<b>'" not in page


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("n = 3\n    print(n)\n    n = 0", 3, "This `print` ran"),
        ("if n < 0:\n        return 1", 2, "without reaching a `return`"),
    ],
)
def test_a_call_that_reaches_no_return(course, body, line, words):
    check = course(REFERENCE, CHECK, ON).check(f"def digits(n):\n    {body}\n")
    assert check.place.line == line and words in check.trace.summary


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("with memoryview(b''):\n        return 0", 3, "this `return`"),
        ("try:\n        return None\n    finally:\n        n = 0", 3, "this `return`"),
        ("try:\n        return 1 / 0\n    except:\n        pass", 5, "without reaching"),
        ("if n > 0: return 0", 2, "this `return`"),
        ("if n < 0: return 0", 2, "The call ended at this line."),
        ("yield n", 1, ""),
        ("return 3\nright = digits\ndigits = lambda n: right(n) + 1", 4, ""),
    ],
)
def test_a_return_is_named_only_if_it_was_taken(course, body, line, words):
    check = course(REFERENCE, CHECK, ON).check(f"def digits(n):\n    {body}\n")
    assert check.place.line == line
    assert words in check.trace.summary if words else not check.trace.summary


def test_a_dictionary_is_shown_in_its_own_order(course):
    check = course(REFERENCE, CHECK, ON).check("def digits(n):\n    return {2: 0, 1: 0}\n")
    assert check.trace.steps[-1].returned == "{2: 0, 1: 0}"


def test_a_librarys_object_is_not_shown_by_its_attributes(course):
    classes = "import enum\nclass Suit(enum.Enum): HEART = 1\nclass Hand(list): pass\n"
    work = f"{classes}def digits(n):\n    return Suit.HEART, Hand([2])\n"
    check = course(REFERENCE, CHECK, ON).check(work)
    assert check.trace.steps[-1].returned == "(<Suit.HEART: 1>, [2])"


def test_a_right_answer_is_not_blamed_for_a_changed_argument(course):
    check = '- {id: a, marks: 1, examples: ["f([2, 1])"], any_order: true, arguments: unchanged}'
    lab = course("def f(ns):\n    return list(ns)\n", check, ON)
    result = lab.check("def f(ns):\n    ns.sort()\n    return ns\n")
    assert "changed what it was given" in result.message and not result.trace.summary


def test_a_long_call_is_cut_in_the_middle_and_an_endless_one_says_so(course):
    lab = course(REFERENCE, CHECK, ON)
    long = lab.check("def digits(n):\n    for i in range(n):\n        pass\n    return i\n").trace
    assert len(long.steps) + sum(step.skipped_before for step in long.steps) == 243
    assert (len(long.steps), long.steps[-1].returned, long.is_cut_short) == (40, "119", False)
    assert lab.check("def digits(n):\n    while n:\n        n += 1\n").trace.is_cut_short


def test_a_call_that_fails_only_after_others_has_no_trace(course):
    work = (
        "seen = []\ndef digits(n):\n    seen.append(n)\n    return 3 if seen[1:] else len(str(n))\n"
    )
    check = course(REFERENCE, CHECK, ON).check(work)
    assert check.failure and check.trace is None


@pytest.mark.parametrize(
    ("work", "line", "words"),
    [
        (
            'print("Hi", input("Who? "))\nprint("by", end="")\nprint("x")\nprint("!")',
            3,
            "wrong output",
        ),
        ('print("Hi", input())\nprint("bye")', 2, "more still to print"),
    ],
)
def test_the_print_that_first_goes_wrong_is_named(course, work, line, words):
    reference = 'print("Hi", input("Name? "))\nprint("bye")\nprint("!")\n'
    check = course(reference, "- {id: a, marks: 1, stdin: [Ann]}", ON).check(work)
    assert check.place.line == line and words in check.trace.summary


@pytest.mark.parametrize("kind", ["pytest", "suite"])
def test_the_last_call_of_a_failing_test(course, kind):
    tests = """
        def test_it(submission):
            assert submission.digits(5) == 1
            assert submission.digits(50) == 2

        def test_after(submission):
            assert submission.digits(7) == 1
    """
    lab = course(REFERENCE, f"- {{id: a, marks: 1, {kind}: test_a.py}}", ON, {"test_a.py": tests})
    trace = lab.check("def digits(n):\n    if n > 9:\n        return 0\n    return 1\n").trace
    assert (trace.steps[0].changed, trace.place.line) == ((("n", "50"),), 3)
