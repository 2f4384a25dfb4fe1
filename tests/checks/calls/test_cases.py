"""`examples` and `compare`: the marks, and what the student is told."""

import json
from decimal import Decimal

import pytest

from grader.checks.shares import share
from grader.core.results.model import Place
from grader.core.results.student_view import for_student
from helpers import results_in, run_grader, write, write_scheme

SPLIT = "def split(n: int):\n    return n // 10, n % 10\n"
ONE_EXAMPLE = "- {id: a, marks: 1, examples: [split(12)], hint: Try divmod.}"


@pytest.mark.parametrize(
    ("work", "words"),
    [
        ("def split(n): return 2, 1", "the wrong way round"),
        ("def split(n): print(1, 2)", "printed the answer and returned None"),
        ("def split(n): pass", "Does every path through it"),
        ("def split(n): return '12'", "a string, not a tuple"),
        ("def split(n, base): pass", "1 argument, which does not fit your `split(n, base)`"),
        ("def split(n): return len()", "raised TypeError on line 1"),
        ("def Splitt(n): pass", "Did you mean to give that name to `Splitt`?"),
        ("def split(n): return split(n)", "recursed too deeply"),
        ("def split(n): exit()", "exited the program"),
        ("def split(n): return input()", "nobody is at the keyboard"),
        ("class E:\n  __eq__ = lambda *_: True\ndef split(n): return E()", "<E object>"),
    ],
)
def test_a_mistake_gets_a_sentence(course, work, words):
    result = course(SPLIT, ONE_EXAMPLE).check(work)
    assert (result.status, result.score) == ("failed", 0)
    assert words in result.message


def test_a_traceback_has_only_the_students_lines(course):
    work = "import json\ndef parse(n):\n    return json.loads('')\ndef split(n):\n    parse(n)"
    result = course(SPLIT, ONE_EXAMPLE).check(work)
    assert result.failure.places == (Place("lab.py", 5, "split"), Place("lab.py", 3, "parse"))
    assert result.hint == "Try divmod."


def test_a_list_is_a_tuple_unless_types_are_strict(course):
    work = "def split(n): return [1, 2]"
    assert course(SPLIT, ONE_EXAMPLE).check(work).score == 1
    assert (
        "a list, not a tuple"
        in course(SPLIT, ONE_EXAMPLE, "strict_types: true").check(work).message
    )


def test_type_hints_give_cases_and_a_failure_is_shrunk(course):
    lab = course(SPLIT, "- {id: a, marks: 1, compare: split, cases: 50}")
    assert [1234] not in [case.call.args for case in lab.plan.checks[0].cases]
    work = "def split(n): return divmod(n, 10) if n < 1234 else (0, 0)"
    for _ in range(2):
        failure = lab.check(work).failure
        assert (failure.call, failure.expected, failure.returned) == (
            "split(1234)",
            "(123, 4)",
            "(0, 0)",
        )
    assert lab.check("def split(n): return divmod(n, 10)").status == "passed"


def test_state_kept_between_calls_is_named(course):
    lab = course("def wrap(n): return [n]", "- {id: a, marks: 1, examples: [wrap(1), wrap(2)]}")
    work = "def wrap(n, into=[]):\n    into.append(n)\n    return into"
    assert "left over from earlier calls" in lab.check(work).message


def test_arguments_are_fresh_for_every_call(course):
    files = {"support.py": "shared = [3, 1, 2]\nlists = [(shared, 0), (shared, 1)]"}
    popping = "def pick(xs, i): return xs.pop(i)"
    lab = course(popping, "- {id: a, marks: 1, compare: pick, inputs: lists}", files=files)
    assert [case.value for case in lab.plan.checks[0].cases] == [3, 1]
    assert lab.check(popping).score == 1


@pytest.mark.slow
def test_cases_are_the_same_under_any_hash_seed_and_are_kept(tmp_path):
    reference = "def size(words: set[str], n: int): return len(words) + n"
    made = []
    for seed in "1", "2":
        scheme = write_scheme(tmp_path / seed, reference, "- {id: a, marks: 1, compare: size}")
        done = run_grader(
            "check", scheme, "model.py", cwd=scheme.parent, env={"PYTHONHASHSEED": seed}
        )
        assert done.returncode == 0, done.stderr
        assert not (scheme.parent / ".hypothesis").exists()
        made.append(json.loads(scheme.with_suffix(".cases.json").read_text()))
    assert made[0] == made[1]
    made[1]["checks"]["a"]["calls"] = [["size", [{"set": []}, 424242], {}]]
    write(
        scheme.parent,
        {"scheme.cases.json": json.dumps(made[1]), "c/x.py": "def size(w, n): return 424242"},
    )
    run_grader("grade", scheme, scheme.parent / "c", "--out", tmp_path / "out")
    assert results_in(tmp_path / "out")["x"]["score"] == 1


def test_student_randomness_and_set_order_are_fixed(course):
    work = "import random\ndef split(n): return random.random(), list({'a', 'b', 'c', 'd', 'e'})"
    lab = course(SPLIT, ONE_EXAMPLE)
    first = lab.check(work).failure.returned
    lab.context.sandbox.close()
    assert lab.check(work).failure.returned == first


VALIDATOR = """
def divides(call):
    (n,) = call.args
    if call.returned == 13:
        raise OSError("the staff's own bug")
    return (1 < call.returned < n and n % call.returned == 0) or f"It does not divide {n}."
"""


@pytest.mark.parametrize(
    ("answer", "status", "score", "flagged"),
    [
        ("6", "passed", 1, False),
        ("5", "failed", 0, False),
        ("'6'", "failed", 0, True),
        ("13", "grader_error", None, True),
    ],
)
def test_a_validator_decides(course, answer, status, score, flagged):
    checks = "- {id: a, marks: 1, examples: [factor(12)], validator: divides}"
    lab = course("def factor(n): return 2", checks, files={"support.py": VALIDATOR})
    result = lab.mark(f"def factor(n): return {answer}")
    assert (result.checks[0].status, result.score, bool(result.flags)) == (status, score, flagged)


def test_partial_credit_survives_a_crash_and_totals_are_exact(course):
    checks = """
    - {id: a, marks: 1, partial: true, examples: [split(1), split(2), split(3)]}
    - {id: b, marks: 0.1, examples: [split(1)]}
    - {id: c, marks: 0.2, examples: [split(3)]}
    - {id: d, marks: 5, examples: [split(1)], needs: [a]}
    """
    result = course(SPLIT, checks).mark(
        "import os\ndef split(n): return os._exit(1) if n == 2 else (0, n)"
    )
    assert [check.status for check in result.checks] == ["partial", "passed", "passed", "skipped"]
    assert [str(check.score) for check in result.checks] == ["0.67", "0.1", "0.2", "0"]
    assert str(result.score) == "0.97"


def test_partial_credit_never_rounds_up_to_full_marks():
    assert share(Decimal(1), 999, 1000) == Decimal("0.99")
    assert share(Decimal("0.125"), 3, 3) == Decimal("0.125")


def test_a_limit_is_per_check_and_costs_only_that_check(course):
    checks = """
    - {id: a, marks: 1, examples: [split(1)], limits: {seconds: 0.2}}
    - {id: b, marks: 1, examples: [split(2)]}
    """
    result = course(SPLIT, checks).mark("def split(n):\n    while n == 1: pass\n    return 0, n")
    assert [check.score for check in result.checks] == [0, 1]
    assert result.checks[0].failure.call == "split(1)"
    assert "0.2 s of CPU time" in result.checks[0].message


def test_a_relative_limit_follows_the_references_time(course):
    slow = "import time\ndef split(n):\n    end = time.process_time() + 0.3\n"
    slow += "    while time.process_time() < end: pass\n    return n"
    checks = "- {id: a, marks: 1, examples: [split(1)], limits: {seconds: 10x}}"
    assert course(slow, checks).plan.checks[0].limits.seconds >= 3
    assert course(SPLIT, checks).plan.checks[0].limits.seconds == 1


def test_a_misconception_must_match_on_every_case(course):
    top = "misconceptions: [{name: Rounds, file: wrong.py, hint: Round down.}]"
    wrong = "def split(n): return round(n / 10), n % 10"
    checks = (
        "- {id: a, marks: 1, examples: [split(17)]}\n- {id: b, marks: 1, examples: [split(11)]}"
    )
    lab = course(SPLIT, checks, top, {"wrong.py": wrong})
    assert lab.check("def split(n): return [(n + 5) // 10, n % 10]").hint == "Round down."
    assert lab.check("def split(n): return 2, 7").hint == ""


def test_a_hidden_input_cannot_be_passed_out_as_a_name(course):
    lab = course(SPLIT, "- {id: a, marks: 1, examples: [split(77), split(1)], hidden: true}")
    work = "def split(n):\n    globals()[f'split{n}'] = globals().pop('split')\n    return 7, 7"
    result = for_student(lab.mark(work)).checks[0]
    assert (result.score, "77" in result.message) == (0, False)


def test_broken_code_does_not_raise_what_was_asked_for(course):
    lab = course(
        "def f(n): raise KeyError", "- {id: a, marks: 1, examples: [f(1) raises Exception]}"
    )
    works = "def f(n): 1 / 0", "def f(n): (", "def f(n): raise NotImplementedError"
    assert [lab.check(work).score for work in works] == [1, 0, 0]
