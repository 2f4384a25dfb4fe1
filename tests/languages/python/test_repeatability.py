"""The same file gets the same mark and feedback, and luck is flagged."""

import pytest

from grader.checks.context import Context

DOUBLE = "def f(x): return 2 * x"


@pytest.mark.slow
def test_feedback_owes_nothing_to_classmates(course):
    support = "from hypothesis import strategies as st\nI = st.tuples(st.integers(0, 999))"
    checks = "- {id: a, marks: 1, compare: f, inputs: I, cases: 20}"
    lab = course(DOUBLE, checks, files={"support.py": support})
    works = [f"def f(x): return 2 * x if x < {limit} else 0" for limit in (340, 400, 341, 400)]
    works += ["def f(x, seen=[]):\n  seen.append(x)\n  return 2 * x if x < 400 else 0"]
    together = [lab.check(work).failure for work in works]
    assert [failure.call for failure in together] == [
        "f(340)",
        "f(400)",
        "f(341)",
        "f(400)",
        "f(400)",
    ]
    for work, failure in zip(works, together, strict=True):
        lab.context = Context(lab.plan, lab.context.folder, lab.context.sandbox)
        assert lab.check(work).failure == failure


def test_state_is_explained_even_after_a_classmate_gave_the_same_answers(course):
    lab = course(DOUBLE, "- {id: a, marks: 1, examples: [f(1), f(2)]}")
    assert "left over" not in lab.check("def f(x): return 2 if x == 1 else 6").message
    kept = "def f(x, seen=[]):\n  seen.append(x)\n  return 2 * sum(seen)"
    assert "left over" in lab.check(kept).message


def test_a_set_of_objects_has_one_order_wherever_they_lie(course):
    lab = course("def f(): return []", "- {id: a, marks: 1, examples: [f()]}")
    work = (
        "class N:\n  def __init__(self, v): self.v = v\nROOM = [N(0) for _ in range({})]\n"
        "def f(): return [each.v for each in set(map(N, range(20)))]"
    )
    assert len({lab.check(work.format(n)).failure.returned for n in (0, 7, 1000)}) == 1


@pytest.mark.parametrize(
    ("work", "flagged"),
    [
        ("import secrets\ndef f(x): return secrets.choice([0, 2 * x])", True),
        ("import time\ndef f(x): return 2 * x * (hash(str(time.time())) % 2)", True),
        ("import random\nLUCK = random.random()\ndef f(x): return 2 * x * (LUCK < 0.8)", True),
        ("from time import time as t\ndef f(x): return 2 * x * (hash(str(t())) % 2)", True),
        ("import time\ndef f(x): return time.time() and 2 * x", False),
        ("import random\ndef f(x): return random.random()", False),
    ],
)
def test_work_that_fails_only_sometimes_is_flagged(course, work, flagged):
    examples = ", ".join(f"f({n})" for n in range(1, 60))
    result = course(DOUBLE, f"- {{id: a, marks: 1, examples: [{examples}]}}").mark(work)
    assert any("only sometimes" in flag for flag in result.flags) is flagged
    assert not ("time" in work and "left over" in result.checks[0].message)


def test_the_folder_has_one_name_in_what_a_function_prints(course):
    lab = course(DOUBLE, "- {id: a, marks: 1, examples: [f(1)]}")
    failure = lab.check("import os\ndef f(x): print(os.getcwd())").failure
    assert failure.printed == "/home/student\n"


def test_the_folder_has_one_name_in_what_a_program_prints(course):
    program = "import os\nprint('Saved in', os.getcwd())"
    lab = course(program, "- {id: a, marks: 1, stdin: ['']}")
    assert lab.mark(program).score == 1
    assert "/home/student" in lab.check("print('Saved in .')").message
