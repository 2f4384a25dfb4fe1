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
