"""Whole programs: standard input in, standard output compared."""

import pytest
from msgspec.structs import replace

from grader.core.errors import InputError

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


@pytest.mark.parametrize(
    ("work", "said"),
    [
        (GREET + "print(input('Again? '))", "more input than there is (EOFError on line 4)"),
        (GREET + "if input('Again? ') == 'y': print()", "This input has 1 line,"),
        (GREET + "again = input()\ndef f(): return again", "more input than there is"),
        (GREET + "input('Enter')\nprint('Gone')", "more input than there is"),
        (GREET + "input('Enter')\ninput('Enter')", "more input than there is"),
        (GREET + "input('Enter')\n1 / 0", "more input than there is"),
        (GREET + "import sys\nint(sys.stdin.readline())", "read past the end of its input"),
        (
            "while True:\n try: int(input())\n except Exception: print('No' * 9999)",
            "read past the end of its input",
        ),
    ],
)
def test_any_other_read_past_the_input_is_explained(course, work, said):
    result = course(GREET, CHECK % "", "limits: {output_mb: 0.1}").mark(work)
    assert (result.score, result.repairs) == (0, ())
    assert said in result.checks[0].message


@pytest.mark.parametrize(
    "ending",
    [
        "input('Press Enter to exit')",
        "input('\\nEingabetaste drücken\\n')",
        "x = input()",
        "exit(input('Press Enter to exit').strip())",
        "(lambda: input('Done. '))()",
        "print('Press Enter to close.'); input('> ')",
        "print('Press Enter to close.'); input()",
        "(lambda: [0 for _ in ()])(); _ = input('Done. '); raise SystemExit",
    ],
)
@pytest.mark.parametrize("prompts", ["ignored", "compared"])
def test_a_closing_pause_is_a_flagged_repair(course, ending, prompts):
    result = course(GREET, CHECK % f", prompts: {prompts}").mark(GREET + ending)
    assert (result.score, [repair.place.line for repair in result.repairs]) == (1, [4])
    assert "waits for Enter on line 4" in result.flags[0]


@pytest.mark.parametrize(("top", "score"), [("repairs: false", 0), ("repairs: {cost: 0.5}", 0.5)])
def test_a_closing_pause_follows_the_policy_for_repairs(course, top, score):
    assert course(GREET, CHECK % "", top).mark(GREET + "input('Press Enter')").score == score


def test_a_closing_pause_does_not_hide_a_wrong_answer(course):
    result = course(GREET, CHECK % "").mark(GREET.replace("Bye", "By") + "input('Press Enter')")
    assert (result.score, result.repairs) == (0, ())
    assert result.checks[0].failure.diff.endswith("- Bye\n+ By")


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("stdin: ['']", "print('x' * 3_000_000, 'end')"),
        ("examples: [f()], prints: compared", "def f(): print('x' * 3_000_000, 'end')"),
    ],
)
@pytest.mark.slow
def test_long_output_is_compared_to_its_end(course, kind, source):
    lab = course(source, f"- {{id: a, marks: 1, {kind}}}")
    assert [lab.check(work).score for work in (source, source.replace("end", "END"))] == [1, 0]


@pytest.mark.slow
def test_output_that_an_old_bundle_cut_short_still_passes(course):
    lab = course("print('x' * 2_000_000, end='')", "- {id: a, marks: 1, stdin: ['']}")
    longer = "print('x' * 2_000_001)"
    assert lab.check(longer).score == 0
    lab.context.plan = replace(lab.plan, is_format_1=True)
    assert [lab.check(work).score for work in (longer, longer.replace("x", "y"))] == [1, 0]


@pytest.mark.slow
def test_inputs_share_the_checks_time_but_libraries_are_paid_for_once(course):
    spin = "import time\nend = time.process_time() + 0.15\nwhile time.process_time() < end: pass\n"
    checks = "- {id: a, marks: 1, stdin: [a, b, c, d, e, f], limits: {seconds: 0.5}}"
    lab = course("print(input())", checks)
    assert lab.check(f"{spin}print(input())").failure.limit == "CPU time"
    library = f"open('slow.py', 'w').write({spin!r})\nimport sys\nsys.path.append('.')\n"
    assert lab.check(f"{library}import slow\nprint(input())").score == 1


@pytest.mark.parametrize(
    ("work", "said"),
    [
        ("import os\nos.abort()", "crashed (SIGABRT)"),
        ("x = bytearray(2 << 30)", "512 MB of memory"),
        ("open('f', 'wb').write(bytes(17 << 20))", "16 MB of files"),
        ("import os\nos.closerange(1, 9)\nwhile True: pass", "CPU time"),
        ("print('\\0grader:[', flush=True)", "wrote to the pipe"),
    ],
)
def test_limits_hold_for_programs(course, work, said):
    assert said in course(GREET, CHECK % "", "limits: {seconds: 0.4}").check(work).message


@pytest.mark.slow
def test_inputs_can_be_generated(course):
    support = (
        "from hypothesis import strategies as st\nlines = st.integers(0, 999).map('{}\\n'.format)"
    )
    checks = "- {id: a, marks: 1, compare: __main__, inputs: lines}"
    lab = course("print(int(input()) % 50)", checks, files={"support.py": support})
    assert lab.check("print(int(input()))").failure.stdin == "50\n"


def test_an_example_cannot_run_the_program(course):
    with pytest.raises(InputError, match="under `stdin`"):
        course("print(input())", "- {id: a, marks: 1, examples: [__main__('4')]}")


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
