"""Accidents at the top level and syntax errors do not cost the other functions their marks."""

import ast
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.languages.python.loading.module import compile_module
from grader.languages.python.loading.syntax import Unparsable
from helpers import ROOT

REFERENCE = "def scale(n): return 3 * n"
CHECKS = "- {id: a, marks: 2, examples: [scale(2)], limits: {seconds: 0.3}}"
SCALE = "def scale(n):\n    return FACTOR * n\n"
WORK = "FACTOR = 3\n" + SCALE


@pytest.mark.parametrize(
    "accident",
    [
        "name = input('Name? ')",
        "import sys\nfor line in sys.stdin: pass",
        "while True:\n    try: int(input()); break\n    except: print('again')",
        "while True:\n    try: int(input()); break\n    except ValueError: pass",
        "quit()",
        "import os\nos._exit(3)",
        "raise KeyboardInterrupt",
        "assert scale(1) == 99",
        "import not_installed",
        "while True: pass",
        "while True: print('x' * 9999)",
        "table = [0] * 10**10",
        "while True: pass\n" * 5,
        "def main():\n    while True: input()\nmain()",
        "data = open('/home/me/data.txt').read()",
        "def broken(:\n    pass",
        "def broken():\n    return (1 +\n",
        "def broken():\n    '''never closed\n    pass",
        "def broken():\n\tif 1:\n        pass",
        "def broken():\n    print 'old'",
        "def broken():",
        "def broken():\n    break",
        "@decorated\ndef broken()\n    pass",
        "class Broken:\n    def method(self)\n        pass",
        "Here is my homework!",
        "return 1",
        "x = “quoted”",
    ],
)
@pytest.mark.parametrize("order", ["{0}\n{1}", "{1}{0}\n"], ids=["before", "after"])
def test_an_accident_is_repaired_and_flagged(course, accident, order):
    result = course(REFERENCE, CHECKS).mark(order.format(accident, WORK))
    assert result.score == 2
    assert result.flags == tuple(repair.message for repair in result.repairs) != ()


@pytest.mark.parametrize(
    "work",
    [
        SCALE + "if __name__ == '__main__':\n    input()\n    BASE = 1\n    FACTOR = BASE + 2",
        SCALE + "while True:\n    input()\n    FACTOR = 3",
        SCALE + "while True:\n    FACTOR = 3",
        SCALE + "try:\n    import not_installed\n    FACTOR = 3\nfinally: pass",
        "import not_installed, math\nFACTOR = int(math.pi)\n" + SCALE,
        WORK + "scale = scale(1)",
        "def scale(n): return sum([n, n, n])\nfor sum in [1]: pass",
        WORK + "\n print(scale(1))",
        WORK + "\n def other():\n    pass",
        "while input():\n    def scale(n): return 3 * n",
    ],
)
def test_the_constants_that_functions_need_are_still_defined(course, work):
    result = course(REFERENCE, CHECKS).mark(work)
    assert (result.score, bool(result.flags)) == (2, True)


@pytest.mark.parametrize(
    "work",
    [
        "def scale(n: Number) -> List[int]: return 3 * n",
        "def scale(n: list(int)) -> tuple(int, int): return 3 * n",
        "class A:\n    def copy(self) -> A: pass\ndef scale(n): return A() and 6",
    ],
)
def test_a_faulty_annotation_is_repaired_where_python_evaluates_it(course, work):
    result = course(REFERENCE, CHECKS).mark(work)
    assert (result.score, bool(result.flags)) == (2, sys.version_info < (3, 14))


@pytest.mark.parametrize(
    "work",
    [
        WORK + "print(scale(1))\nif __name__ == '__main__':\n    FACTOR = int(input())",
        "def FACTOR(): return 3\nFACTOR = FACTOR()\n" + SCALE,
        "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\n" + WORK,
        "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.detach())\n" + WORK,
        SCALE + "FACTOR = 0\nfor _ in range(3): FACTOR += 1",
        "from __future__ import annotations\nfrom dataclasses import dataclass\n"
        "@dataclass\nclass A:\n    x: Later\n" + WORK,
    ],
)
def test_sound_work_is_left_alone(course, work):
    result = course(REFERENCE, CHECKS).mark(work)
    assert (result.score, result.flags) == (2, ())


def test_line_numbers_survive_a_repair(course):
    work = "def a(:\n pass\n\ndef helper():\n x = 1\n y = = 2\n\ndef scale(n):\n helper()\n"
    result = course(REFERENCE, CHECKS).mark(work)
    assert [repair.place.line for repair in result.repairs] == [1, 6]
    assert [place.line for place in result.checks[0].failure.places] == [9, 6]
    assert "syntax error on line 6" in result.checks[0].message


def test_a_broken_method_leaves_its_class_standing(course):
    work = "class A:\n    def bad(self)\n        pass\n    def good(self):\n        return 6\n"
    assert course(REFERENCE, CHECKS).mark(work + "def scale(n): return A().good()").score == 2


def test_repairs_can_be_charged_for(course):
    lab = course(REFERENCE, CHECKS, "repairs: {cost: 0.5}")
    result = lab.mark("input()\nquit()\n" + WORK)
    assert (result.checks[0].score, result.adjustments[0].change, result.score) == (2, -0.5, 1.5)
    assert [lab.mark(work).score for work in (WORK, "input()")] == [2, 0]


@pytest.mark.parametrize(
    ("work", "words"),
    [
        ("input()\n" + WORK, "waits for input. For this assignment"),
        ("def a(:\n" + WORK, "has a syntax error"),
        ({"Lab (1).py": WORK}, "There is no lab.py"),
        ({"lab.py": WORK.encode("utf-16")}, "not saved as UTF-8. For this"),
    ],
)
def test_repairs_can_be_turned_off(course, work, words):
    lab = course(REFERENCE, CHECKS, "repairs: false")
    result = lab.mark(work)
    assert (result.score, lab.mark(WORK).score) == (0, 2)
    assert words in result.checks[0].message
    assert result.repairs == ()


@pytest.mark.parametrize(
    "work",
    [
        "x = " + "[" * 10**5,
        "x = " + "-" * 10**5 + "1",
        "x = 1" + "+1" * 10**5,
        "(\n" * 10**4,
        "?\n" * 10**4,
    ],
    ids=range(5),
)
def test_endless_source_fails_without_troubling_the_grader(course, work):
    result = course(REFERENCE, CHECKS).mark(work)
    assert not result.score
    assert result.flags and "The grader failed" not in result.reason


def test_oversized_source_is_not_graded(course):
    result = course(REFERENCE, CHECKS).mark(WORK + "#" * 500_000)
    assert (result.score, "500,000 characters" in result.reason) == (None, True)


SOUND = (ROOT / "reference/knights_tour.py").read_text()
FUNCTIONS = [node for node in ast.parse(SOUND).body if isinstance(node, ast.FunctionDef)]
junk = st.text(" \t\n()[]:'\"@\\=#\0\fé", max_size=5)


@given(st.sampled_from(FUNCTIONS), st.data())
def test_damage_to_one_function_leaves_the_others_on_their_lines(damaged, data):
    lines = SOUND.split("\n")
    index = data.draw(st.integers(damaged.lineno, damaged.end_lineno)) - 1
    column = data.draw(st.integers(0, len(lines[index])))
    noise = data.draw(st.sampled_from([*"([{)]:'\"$\\@=", "'''", "def "]))
    lines[index] = lines[index][:column] + noise + lines[index][column:]
    tree = compile_module("lab.py", "\n".join(lines), frozenset()).tree
    kept = {ast.dump(node, include_attributes=True) for node in tree.body}
    for other in FUNCTIONS:
        assert other is damaged or ast.dump(other, include_attributes=True) in kept


@given(
    st.lists(
        junk | st.sampled_from(["def f():", "class A:", "\n    ", "\n", "pass", "if 1:", "'''"])
    )
)
def test_any_source_is_compiled_or_refused(pieces):
    text = "".join(pieces)
    with suppress(Unparsable):
        module = compile_module("lab.py", text, frozenset("f"))
        assert all(1 <= block.line <= text.count("\n") + 1 for block in module.broken)


MAIN = "if __name__ == '__main__':\n    "


@pytest.mark.parametrize(
    ("work", "score"),
    [
        (SCALE + MAIN + "FACTOR = 3\n    FACTOR += 1", 0),
        (SCALE + MAIN + "FACTOR = 2\n    n = input()\n    FACTOR += 1\n    print(scale(n))", 2),
        (SCALE + MAIN + "if 1 > 2: FACTOR = 0\n    else: FACTOR = 3", 2),
        (SCALE + MAIN + "if 1 > 2: FACTOR = 3", 0),
        (SCALE + MAIN + "FACTOR = 3\n    FACTOR = int(input())", 0),
        (SCALE + MAIN + "FACTOR = 3\n    exit()\n    FACTOR = 4", 2),
        (SCALE + MAIN + "FACTOR = 3\n" + MAIN + "FACTOR += 1", 0),
        (SCALE + "B = 3\n" + MAIN + "B = int(input())\n    FACTOR = B", 0),
        (SCALE + "B = 1\n" + MAIN + "B = 3\n    FACTOR = B\nB = 7", 2),
        (SCALE + "def up():\n global FACTOR\n FACTOR += 1\n" + MAIN + "FACTOR = 3; up()", 0),
        (SCALE + "def up():\n global FACTOR\n FACTOR = 3\n" + MAIN + "up()\n    input()", 2),
        ("def scale(n): return sum(T) * n\n" + MAIN + "T = [3]\n    T.append(1)", 0),
        ("def scale(n): return sum(T) * n\n" + MAIN + "T = [3]\n    T.append(int(input()))", 0),
        ("def scale(n): return sum(T) * n\n" + MAIN + "T = []\n    for i in 1, 2: T += [i]", 2),
        (SCALE + "while True:\n    FACTOR = 3\n    FACTOR += int(input())", 0),
        (SCALE + "if 1 > 2:\n    FACTOR = 3", 0),
        ({"lab.py": "from h import scale", "h.py": SCALE + MAIN + "FACTOR = 3"}, 0),
        (WORK + "FACTOR = int(input())", 0),
        (WORK + "FACTOR = 3 +", 0),
        (WORK + "def ask():\n global FACTOR\n FACTOR = int(input())\nask()", 0),
        (WORK + "def ask():\n global FACTOR\n FACTOR = 3\n input()\nask()", 2),
        ("def scale(n): pass\nwhile 1:\n input()\n def scale(n): return 3 * n", 2),
        (WORK + "with open('absent') as file:\n    FACTOR = int(file.read())", 0),
        (WORK + "if input(): FACTOR = 4\nelse: FACTOR = 5", 0),
        (WORK + "if input():\n    FACTOR = 4", 2),
        (WORK + "while True:\n    print(scale(int(input())))\n    FACTOR += 1", 2),
        (WORK + "scale = scale(int(input()))", 2),
        (WORK + "@undefined\ndef scale(n): return 0", 0),
        (WORK + "scale = undefined(scale)", 0),
        (WORK + "scale = lambda n: n +", 0),
        (WORK + "scale = scale(1 +", 2),
        (WORK + "from not_installed import scale", 0),
        (WORK + "def scale(n: List[int]): return 0", 0),
        (WORK + "exit()\ndef scale(n): return 0", 2),
        ("def scale(n): pass\ndef scale(n: List[int]): return 3 * n", 2),
        ("def pow(n: List[int]): return 3 * n\ndef scale(n): return pow(n)", 2),
        ("@undefined\ndef abs(n): return 0\ndef scale(n): return abs(3 * n)", 0),
        ("def g(n: List[int]): return 3 * n\nscale = g", 2),
        (SCALE + "FACTOR: List[int] = 3", 2),
        ("def é(n): return 6\ndef é(n:\ndef scale(n): return é(n)", 0),
    ],
)
def test_only_what_the_program_would_have_had_is_marked(course, work, score):
    assert course(REFERENCE, CHECKS).mark(work).score == score


@pytest.mark.parametrize("policy", ["repairs: {cost: 1}", "repairs: false"])
def test_a_file_that_imports_cleanly_is_never_charged(course, policy):
    lab = course(REFERENCE, CHECKS, policy)
    works = [
        WORK + "def main(): print(name)\n" + MAIN + "name = 'x'\n    main()",
        WORK + "scale_of_one = scale(1)\ndef total(): return sum([1])\nsum = 0",
        "max = 3\ndef scale(n): return max * n\ndef other(): return max(1, 2)",
        "'''3'''\n'''4'''\ndef scale(n): return int(__doc__) * n",
        {"lab.py": WORK + "def main(): import game", "game.py": "input()"},
        {"lab.py": WORK + MAIN + "import game", "game.py": "def ("},
    ]
    assert [(result.score, result.flags) for result in map(lab.mark, works)] == [(2, ())] * len(
        works
    )
    result = lab.mark(SCALE + MAIN + "FACTOR = 3")
    assert (result.score, result.adjustments) == (2 if "cost" in policy else 0, ())


@pytest.mark.parametrize("handler", ["print('No helper')", "from .helper import scale"])
def test_a_helper_is_repaired_if_the_try_round_it_has_no_working_fallback(course, handler):
    main = f"try:\n    from helper import scale\nexcept ImportError:\n    {handler}"
    files = {"lab.py": main, "helper.py": f"import not_installed\n{WORK}"}
    result = course(REFERENCE, CHECKS).mark(files)
    assert (result.score, [repair.place.file for repair in result.repairs]) == (2, ["helper.py"])


def test_a_program_does_not_go_on_with_the_value_before_a_syntax_error(course):
    lab = course("print(1)", "- {id: a, marks: 1, stdin: ['']}")
    assert [lab.mark(f"n = 1\n{name} = n +* 2\nprint(n)").score for name in "nm"] == [0, 1]
