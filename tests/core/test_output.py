"""Whole programs: standard input in, standard output compared."""

import pytest

GREET = "name = input('Name: ')\nprint('Hello,', name)\nprint('Bye')\n"
CHECK = '- {id: a, marks: 1, stdin: ["Al\\n", "Bo\\n"]%s}'


@pytest.mark.parametrize(
    "work",
    [
        "print('Hello,', input('Who are you? '), '  ')\nprint('Bye\\n')",
        "print('Who?', end=' ')\nname = input()\nprint(f'Hello, {name}\\nBye')",
        "print('Your name:')\nname = input()\nprint(f'Hello, {name}\\nBye')",
        "print('Hello,', open(0).read() + 'Bye')",
        "print('Hello,', open('/dev/stdin').read() + 'Bye')",
        "import sys\nprint('Name: ', end='')\nprint('Hello,', sys.stdin.readline() + 'Bye')",
        "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer)\n" + GREET,
        f"import threading\nthreading.Timer(0.05, exec, [{GREET!r}, {{}}]).start()",
        "import sys\nif __name__ == '__main__':\n"
        "    sys.stdout.write('Hello, ' + sys.stdin.read() + 'Bye')\n    sys.exit(0)",
    ],
)
def test_prompts_and_trailing_space_do_not_count(course, work):
    result = course(GREET, CHECK % "").mark(work)
    assert (result.score, result.flags) == (1, ())


def test_prompts_can_be_made_to_count(course):
    lab = course(GREET, CHECK % ", prompts: compared")
    assert [lab.check(work).score for work in (GREET, GREET.replace("Name", "Who"))] == [1, 0]


def test_the_diff_shows_what_cannot_be_seen(course):
    failure = (
        course(GREET, CHECK % "").check("print('Hello,\\xa0\\t' + input())\nprint('Bye')").failure
    )
    assert (failure.stdin, failure.diff) == ("Al\n", "- Hello,·Al\n+ Hello,<U+00A0>→Al\n  Bye")


def test_reading_too_much_is_explained(course):
    assert "EOFError on line 2" in course(GREET, CHECK % "").check("input()\ninput()").message


def test_inputs_can_be_generated(course):
    support = (
        "from hypothesis import strategies as st\nlines = st.integers(0, 999).map('{}\\n'.format)"
    )
    checks = "- {id: a, marks: 1, compare: __main__, inputs: lines}"
    lab = course("print(int(input()) % 50)", checks, files={"support.py": support})
    assert lab.check("print(int(input()))").failure.stdin == "50\n"


def test_what_a_function_prints_can_count(course):
    stars = "def stars(n):\n    for k in range(n): print('*' * k)"
    lab = course(stars, "- {id: a, marks: 1, examples: [stars(3), stars(99)], prints: compared}")
    assert lab.check(stars.replace("* k", "* k, ''")).score == 1
    assert lab.check(stars.replace("range(n)", "range(min(n, 98))")).score == 0
    assert lab.check(stars.replace("'*'", "'+'")).failure.diff.endswith("- **\n+ +\n+ ++")
    assert "instead of printing" in lab.check("def stars(n): return '*'").message


def test_a_main_part_is_no_accident_where_a_program_is_asked_for(course):
    both = "def twice(n): return 2 * n\nn = int(input())\nprint(twice(n))"
    function = "- {id: f, marks: 1, examples: [twice(1)]}"
    assert course(both, function).mark(both).flags
    result = course(both, function + "\n- {id: p, marks: 1, stdin: ['4']}", "repairs: false").mark(
        both
    )
    assert (result.score, result.flags) == (2, ())
