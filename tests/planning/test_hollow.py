"""Planning refuses a check that passes work which does nothing, and compares effects unasked."""

import pytest

from grader.core.errors import InputError
from grader.core.notebook_file import new_notebook
from helpers import Course, write

DOUBLE = "def double(n):\n    return 2 * n\n"
STACK = "class Stack:\n    def __init__(self): self.items = []\n"
STACK += "    def push(self, item): self.items.append(item)\n"
SEARCH = "def find(xs, x):\n    print('looking')\n    if x in xs:\n        return xs.index(x)\n"
UNITTEST = "import unittest\nimport lab\nclass T(unittest.TestCase):\n    def test_it(self):\n"


def suite(body):
    return {"test_lab.py": f"{UNITTEST}        {body}\n"}


def proxied(body):
    return {"checks.py": f"def test_it(submission):\n    {body}\n"}


# The reference, the check's own keys, and the staff's other files.
HOLLOW = {
    "function": (SEARCH, "examples: ['find([1], 2)']", {}),
    "lambda": ("f = lambda n: None if n else 1", "examples: [f(1)]", {}),
    "decorated": (
        "def twice(f): return f\n@twice\ndef f(n): n += 1",
        "examples: [f(1)]",
        {},
    ),
    "writes-a-file": ("def save(): open('a', 'w').close()", "examples: [save()]", {}),
    "effect-ignored": ("def show(n): print(n)", "examples: [show(1)], prints: ignored", {}),
    "variable": ("ordered = [2, 1].sort()", "examples: [ordered]", {}),
    "validator": (
        DOUBLE,
        "examples: [double(1)], validator: fine",
        {"support.py": "def fine(call): return True"},
    ),
    "program": (
        "print(input())",
        "stdin: [a], validator: fine",
        {"support.py": "def fine(call): return 'Error' not in call.returned"},
    ),
    "method": (STACK, "pytest: checks.py", proxied("submission.Stack().push(1)")),
    "tested-variable": ("total = 6", "pytest: checks.py", proxied("submission.total == 6")),
    "suite": (DOUBLE, "suite: test_lab.py", suite("print(lab.double(2) == 4)")),
    "suite-that-loops": (
        "def f(): yield 1",
        "suite: test_lab.py",
        suite("for n in lab.f(): assert n"),
    ),
    "suite-with-a-computed-constant": (
        DOUBLE + "FIVE = double(2) + 1",
        "suite: test_lab.py",
        suite("lab.double(lab.FIVE)"),
    ),
    "suite-that-catches-all": (
        "LIMIT = 2\n" + DOUBLE,
        "suite: test_lab.py",
        suite("try: assert lab.double(2) == 4\n        except: assert lab.LIMIT == 2"),
    ),
    "suite-that-imports-a-script": (
        "print(6 * 7)",
        "suite: test_lab.py",
        {"test_lab.py": "def test_it():\n    import lab"},
    ),
    "suite-that-runs-a-script": (
        "def main(): print(6 * 7)\nif __name__ == '__main__': main()",
        "suite: test_lab.py",
        suite("import subprocess, sys; subprocess.run([sys.executable, 'lab.py'], check=True)"),
    ),
    "doctest": (
        'def f(xs):\n    """\n    >>> f([2, 1])\n    """\n    xs.sort()',
        "doctests: f",
        {},
    ),
}


@pytest.mark.parametrize(("reference", "keys", "files"), HOLLOW.values(), ids=HOLLOW)
def test_a_check_that_hollow_work_passes_is_refused(course, reference, keys, files):
    with pytest.raises(InputError, match=r"(?s)yaml:\d+: the check `a` passes.*allow_hollow"):
        course(reference, f"- {{id: a, marks: 1, {keys}}}", files=files)


def test_staff_can_say_that_they_mean_it(course):
    lab = course(SEARCH, "- {id: a, marks: 1, examples: ['find([1], 2)'], allow_hollow: true}")
    assert lab.check("def find(xs, x): pass").score == 1
    assert lab.check("def find(xs, x): return -1").score == 0


@pytest.mark.parametrize(
    ("reference", "keys", "files"),
    [
        (DOUBLE, "function: double, forbid: loops", {}),
        ("LIMIT = 3\n" + DOUBLE, "suite: test_lab.py", suite("assert lab.LIMIT == 3")),
        ('def f():\n    "Doc"\n    return 1', "suite: test_lab.py", suite("assert lab.f.__doc__")),
        ("from math import gcd", "examples: ['gcd(4, 6)']", {}),
        (
            "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int",
            "pytest: checks.py",
            proxied("assert submission.P(1).x == 1"),
        ),
    ],
    ids=["rules", "constant", "docstring", "imported", "dataclass"],
)
def test_a_check_that_calls_nothing_hollow_stands(course, reference, keys, files):
    assert course(reference, f"- {{id: a, marks: 1, {keys}}}", files=files).check(reference).score


def test_a_needed_check_guards_only_the_functions_that_it_calls(course):
    absent = "\n- {id: absent, marks: 1, examples: ['find([1], 2)'], needs: [first]}"
    lab = course(SEARCH, "- {id: first, marks: 1, examples: ['find([1], 1)']}" + absent)
    assert lab.mark("def find(xs, x): pass").score == 0
    with pytest.raises(InputError, match="`absent` passes"):
        course(SEARCH + DOUBLE, "- {id: first, marks: 1, examples: [double(1)]}" + absent)


def test_a_loop_that_waits_for_hollow_work_is_a_failure(course):
    files = suite("while not lab.double(1): pass")
    lab = course(
        DOUBLE, "- {id: a, marks: 1, suite: test_lab.py, limits: {seconds: 0.2}}", files=files
    )
    assert lab.check(DOUBLE).score == 1


def test_a_notebook_is_hollowed_cell_by_cell(tmp_path, sandbox):
    scheme = "{format: 1, title: T, file: lab.ipynb, reference: model.ipynb, checks: [%s]}"
    cells = ["# first\ntotal = 6", "# second\ndef reset():\n    global total\n    total = 0"]
    write(tmp_path, {"model.ipynb": new_notebook(cells)})
    write(tmp_path, {"s.yaml": scheme % "{id: a, marks: 1, examples: [total], cell: first}"})
    assert Course(tmp_path / "s.yaml", sandbox).check(new_notebook(cells)).score == 1
    write(tmp_path, {"s.yaml": scheme % "{id: a, marks: 1, examples: [reset()], cell: second}"})
    with pytest.raises(InputError, match="`reset` returns None"):
        Course(tmp_path / "s.yaml", sandbox)


def test_every_module_of_a_project_is_hollowed(tmp_path, sandbox):
    files = {
        "model/main.py": "from tax import rate\ndef total(n): return n * rate()",
        "model/tax.py": "def rate(): return 2\ndef forget(): rate()",
        "s.yaml": """
            {format: 1, title: T, file: main.py, reference: model/main.py, checks: [
              {id: a, marks: 1, examples: [total(1)]},
              {id: b, marks: 1, file: tax.py, examples: [forget()]}]}
        """,
    }
    with pytest.raises(InputError, match="yaml:3: the check `b` passes"):
        Course(write(tmp_path, files) / "s.yaml", sandbox)


def test_each_function_is_compared_by_its_own_effect(course):
    reference = DOUBLE + "def tidy(xs): xs.sort()\ndef show(n): return print(n)\n"
    examples = "[double(1), 'tidy([2, 1])', 'tidy([1])', show(3)]"
    lab = course(reference, f"- {{id: a, marks: 4, partial: true, examples: {examples}}}")
    chatty = "def double(n): print(n); return 2 * n\ndef tidy(xs): print(xs); xs.sort()\n"
    assert lab.check(reference + chatty).score == 4
    unsorted = lab.check(reference + "def tidy(xs): sorted(xs)")
    assert (unsorted.score, "must change what it is given" in unsorted.message) == (3, True)
    silent = lab.check(reference + "def show(n): pass")
    assert (silent.score, "printed the wrong thing" in silent.message) == (3, True)


def test_generated_cases_are_compared_by_their_effect(course):
    reference = "def tidy(xs: list[int]) -> None: xs.sort()"
    lab = course(reference, "- {id: a, marks: 1, compare: tidy, cases: 20}")
    assert lab.check("def tidy(xs): xs[:] = sorted(xs)").score == 1
    assert lab.check("def tidy(xs): xs.reverse()").score == 0


@pytest.mark.parametrize(
    ("keys", "scores"),
    [
        ("prints: compared", [0, 1]),
        ("arguments: changed", [1, 0]),
        ("prints: ignored", [1, 0]),
        ("prints: compared, arguments: changed", [0, 0]),
    ],
)
def test_staff_say_which_of_two_effects_counts(course, keys, scores):
    reference = "def tidy(xs): xs.sort(); print('Sorted')"
    lab = course(reference, f"- {{id: a, marks: 1, examples: ['tidy([2, 1])'], {keys}}}")
    works = "def tidy(xs): xs.sort()", "def tidy(xs): print('Sorted')"
    assert [lab.check(work).score for work in works] == scores


@pytest.mark.parametrize(
    ("body", "keys", "words"),
    [
        ("xs.sort(); print(xs[-1])", "", "prints, and changes its arguments"),
        ("xs[:] = set(xs)", ", any_order: true", "`any_order` applies to what is returned"),
        ("print(sum(xs) / 3)", ", tolerance: 0.01", "`tolerance` does not apply"),
    ],
)
def test_an_effect_that_right_work_may_not_share_is_not_assumed(course, body, keys, words):
    with pytest.raises(InputError, match=words):
        course(f"def f(xs): {body}", f"- {{id: a, marks: 1, examples: ['f([2, 1, 2])']{keys}}}")


SAVE = """
def save(xs):
    with open("saved.txt", "w") as file:
        file.write(str(xs))
    %s
"""


@pytest.mark.parametrize(
    ("reference", "keys"),
    [
        (SAVE % "print('Saved')", ""),
        (SAVE % "xs.clear()", ""),
        (SAVE % "xs.clear(); print('Saved')", ", prints: ignored"),
        ("import os\nopen('saved.txt', 'w')\ndef save(xs): os.remove('saved.txt'); print(1)", ""),
    ],
    ids=["prints", "arguments", "other-effect-ignored", "removes"],
)
def test_no_other_effect_is_taken_to_stand_for_a_written_file(course, reference, keys):
    with pytest.raises(InputError, match=r"`save` returns nothing, and changes the file saved.txt"):
        course(reference, f"- {{id: a, marks: 1, examples: ['save([1])']{keys}}}")


def test_staff_can_say_that_a_written_file_does_not_count(course):
    check = "- {id: a, marks: 1, examples: ['save([1])'], prints: compared}"
    assert course(SAVE % "print('Saved')", check).check("def save(xs): print('Saved')").score == 1


def test_a_file_that_another_function_writes_is_no_effect_of_one_that_prints(course):
    reference = SAVE % "return 1" + "def show(): print(open('saved.txt').read())\n"
    lab = course(reference, "- {id: a, marks: 1, examples: ['save([1])', show()]}")
    assert [lab.check(reference + work).score for work in ("", "def show(): pass")] == [1, 0]


def test_a_tolerance_reaches_arguments_that_are_compared_unasked(course):
    check = "- {id: a, marks: 1, examples: ['f([1])'], tolerance: 0.01}"
    assert course("def f(xs): xs[0] /= 3", check).check("def f(xs): xs[0] *= 0.333").score == 1
