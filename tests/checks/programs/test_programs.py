"""`runs`: arguments, input and files in; output, exit status and files out."""

# ruff: noqa: E501

import pytest

from grader.core.errors import InputError
from grader.core.results.student_view import for_student
from grader.reports.explanation import explanation

pytestmark = pytest.mark.slow

COPY = """
import csv, sys
if len(sys.argv) != 3:
    sys.exit("usage: lab.py IN OUT")
with open(sys.argv[1], newline="") as source:
    rows = [[name.title(), int(n) / 3] for name, n in csv.reader(source)]
with open(sys.argv[2], "w", newline="") as target:
    csv.writer(target).writerows(rows)
print(len(rows), "rows")
"""
RUNS = """
- id: a
  marks: 2
  partial: true
  runs:
    - {args: [in.csv, out/../out.csv], files: {in.csv: "ada,1\\nbo,3\\n", out/.keep: ""}}
    - {args: []}
"""
OUT = b"Ada,0.3333333333333333\nBo,1.0\n"


def changed(old, new, source=COPY):
    assert old in source
    return source.replace(old, new)


def shown(lab, work):
    result = for_student(lab.mark(work))
    return explanation(result.checks[0], result)


def test_each_part_of_a_run_counts(course):
    lab = course(COPY, RUNS)
    by_hand = 'target.write("".join(f"{a},{b}\\n" for a, b in rows))'
    for work in (
        COPY,
        changed("csv.writer(target).writerows(rows)", by_hand),
        changed('sys.exit("usage: lab.py IN OUT")', "sys.exit(2)"),
        COPY + "import os; os.mkdir('.cache'); open('.cache/x', 'w')",
        COPY + "import tempfile; tempfile.mkstemp('.csv')",
        {"lab.py": COPY, "out.csv": OUT, "in.csv": "old,9\n"},
    ):
        assert lab.check(work).score == 2, work
    wrong = {
        changed("csv.writer(target).writerows(rows)", "pass"): "expected in `out.csv`",
        changed("sys.argv[2]", "'result.csv'"): "did not write `out.csv`",
        changed(".title()", ""): "expected in `out.csv`",
        changed('"rows"', '"lines"'): "did not print what was expected",
        changed('exit("usage: lab.py IN OUT")', "exit()"): "should exit with an error",
        changed('sys.exit("usage: lab.py IN OUT")', "1 / 0"): "raised ZeroDivisionError",
        COPY + "sys.exit(3)": "its exit status was 3",
        COPY + "open('log.txt', 'w')": "wrote `log.txt`",
        COPY + "open('in.csv', 'w')": "expected in `in.csv`",
        COPY + "import os; os.remove('in.csv')": "removed `in.csv`",
    }
    for work, words in wrong.items():
        check = lab.check(work)
        assert (check.score, words in check.message) == (1, True), check.message


def test_needless_quotes_in_a_csv_file_do_not_count(course):
    checks = (
        "- {id: a, marks: 1, runs: [{args: [in.csv, out.csv], files: {in.csv: '\"ng, al\",3'}}]%s}"
    )
    quoted = changed("writer(target)", "writer(target, quoting=csv.QUOTE_ALL)")
    unquoted = changed(
        "csv.writer(target).writerows(rows)", "print(*rows[0], sep=',', file=target)"
    )
    works = (
        quoted,
        unquoted,
        changed("/ 3", "/ 2", quoted),
        changed("writerows(rows)", "writerow(['Ng, Al,1.0'])"),
    )
    lab = course(COPY, checks % "")
    assert [lab.check(work).score for work in works] == [1, 0, 0, 0]
    assert course(COPY, checks % ", exact: true").check(quoted).score == 0


def test_a_file_that_was_handed_in_is_not_one_that_was_written(course):
    lab = course(COPY, RUNS)
    idle = "import sys\nif len(sys.argv) != 3: sys.exit(1)\nprint('2 rows')"
    assert "did not write" in lab.check({"lab.py": idle, "out.csv": OUT}).message


def test_a_provided_file_may_be_changed_and_a_students_own_data_stays(course):
    log = "print(open('own.txt').read() if False else 'hi'); open('log.txt', 'a').write('x\\n')"
    lab = course(log, "- {id: a, marks: 1, runs: [{}]}", "provide: [log.txt]", {"log.txt": "w\n"})
    assert lab.check({"lab.py": log.replace("False", "True"), "own.txt": "hi"}).score == 1
    assert lab.check(log.replace("'a'", "'w'")).score == 0


def test_files_come_from_disk_as_they_are(course):
    reverse = "import sys; open('b.bin', 'wb').write(open(sys.argv[1], 'rb').read()[::-1])"
    checks = "- {id: a, marks: 1, runs: [{args: [a.bin], files: {a.bin: {from: data/x}}}]}"
    lab = course(reverse, checks, files={"data/x": b"\xff\0\r\n"})
    assert lab.check(reverse).score == 1
    assert "4 bytes that are not text" in shown(lab, reverse.replace("::-1", ":"))


def test_raises_makes_an_exception_an_error_exit(course):
    reference, checks = "print(int(input()))", '- {id: a, marks: 1, runs: [{stdin: "x"}]%s}'
    with pytest.raises(InputError, match="raised ValueError"):
        course(reference, checks % "")
    lab = course(reference, checks % ", raises: [ValueError]")
    works = reference, "exit(1)", "pass", "raise NotImplementedError", "[][0]"
    assert [lab.check(work).score for work in works] == [1, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("option", "right", "wrong"),
    [
        ("hint: x", ["print('Mean: 2.5 m  \\n')"], ["print('Mean:  2.5 m')"]),
        ("exact: true", ["print('n? Mean: 2.5 m')"], ["print('n? Mean: 2.5 m ')", "print('Mean: 2.5 m')"]),
        ("ignore: [case, spacing]", ["print('\\nMEAN :2.5m')"], ["print('Mean: 2. 5 m')"]),
        ("ignore: line-breaks", ["print('Mean:\\n2.5\\nm')"], ["print('mean:\\n2.5 m')"]),
        ("ignore: punctuation", ["print('Mean - 2.5 m.')"], ["print('Mean: -2.5 m')", "print('Mean: 25 m')"]),
        ("ignore: words", ["print('It is 2.50')"], ["print('Mean: 2.5 m, 3')", "print('Mean:')"]),
        ("ignore: words", ["print('\\x1b[1;32m2.5\\x1b[0m')"], ["print('\\x1b[1m3.5')"]),
        ("contains: '2', tolerance: 0.5", ["print('\\x1b[1m2\\x1b[0m')"], ["print('\\x1b[2m9')"]),
        ("tolerance: 0.01", ["print('Mean: 2.51 m')"], ["print('Mean: 2.52 m')", "print('mean: 2.5 m')"]),
        ("contains: '2.5'", ["print('Hello\\n2.5!')"], ["print(12.5, 2.55, -2.5)", "exit('2.5')"]),
        ("contains: 'n: 2.5', tolerance: 0.1", ["print('1 n: 9, n: 2.45')"], ["print('n: 9 2.5')"]),
        ("matches: '^mean.*m$', ignore: case", ["input('x'); print('MEAN m ')"], ["print('a mean m')"]),
    ],
)  # fmt: skip
def test_staff_choose_how_strict_to_be(course, option, right, wrong):
    reference = "print('Mean:', int(input('n? ')) / 2, 'm')"
    lab = course(reference, f"- {{id: a, marks: 1, stdin: [5], {option}}}")
    scores = [lab.check(work).score for work in (*right, *wrong)]
    assert scores == [1] * len(right) + [0] * len(wrong)


def test_free_wording_leaves_files_strict_and_tolerance_reaches_them(course):
    lab = course(COPY, RUNS + "  ignore: [words, extra-files]\n  tolerance: 0.01")
    rounded = changed("int(n) / 3", "round(int(n) / 3, 2)", changed('"rows"', '"lines"'))
    assert lab.check(rounded + "open('log', 'w')").score == 2
    assert lab.check(changed(".title()", "")).score == 1


def test_line_breaks_can_be_ignored_in_json_and_in_no_other_file(course):
    work = "import json, sys; json.dump([1, {}], open(sys.argv[1], 'w'), indent={})".format
    checks = """
        - {id: json, marks: 1, runs: [{args: [o.json]}], ignore: line-breaks}
        - {id: text, marks: 2, runs: [{args: [o.txt]}], ignore: line-breaks}
    """
    lab = course(work(2, 2), checks)
    works = work(2, 4), work(2, None), work(3, None)
    assert [lab.mark(version).score for version in works] == [3, 1, 0]


def test_staff_are_warned_of_a_line_end_that_yaml_has_not_read(course):
    runs = r"""[{stdin: 'a\n', files: {one: 'a\nb', two: "a\nb"}}]"""
    (check,) = course("print(input())", f"- {{id: a, marks: 1, runs: {runs}}}").plan.checks
    assert [warning.partition(" a backslash")[0] for warning in check.warnings] == [
        "`one` will hold",
        "`a` types",
    ]


def test_a_renamed_program_is_run_under_the_schemes_name(course):
    usage = "import argparse; argparse.ArgumentParser().parse_args()"
    lab = course(usage, "- {id: a, marks: 1, runs: [{args: -h}]}")
    assert lab.check({"lab (1).py": usage}).score == 1


def test_an_error_message_is_found_on_either_stream(course):
    lab = course(COPY, "- {id: a, marks: 1, runs: [{contains: usage}]}")
    works = "exit('usage')", "print('usage'); exit(1)", "exit(1)", "print('usage')"
    assert [lab.check(work).score for work in works] == [1, 1, 0, 0]


ASKS = "while not (text := input('Number: ')).isdigit():\n    pass\nprint('ok')"


def test_bad_input_must_be_asked_for_again_in_any_words(course):
    lab = course(ASKS, '- {id: a, marks: 1, stdin: ["x\\n\\n2\\n"], rejects: [x, ""]}')
    assert lab.check(changed("pass", "print('Please try again')", ASKS)).score == 1
    by_lines = "import sys\nfor line in sys.stdin:\n  print('ok' if line[0].isdigit() else 'No')"
    assert lab.check(by_lines).score == 1
    assert "ask again when `x` is typed" in lab.check("input(); print('ok')").message
    assert "when an empty line" in lab.check("input(); input(); print('ok')").message
    for work in "input(); print('ok'); input(); input()", "open(0).read(); print('ok')":
        assert lab.check(work).score == 0


def test_a_validator_sees_the_files_and_runs_can_be_generated(course):
    support = """
        from hypothesis import strategies as st
        runs = st.lists(st.integers(0, 99), max_size=5).map(
            lambda ns: {"args": ["in", 2], "files": {"in": " ".join(map(str, ns))}}
        )
        def same_words(call):
            return sorted(call.written["out"].split()) == sorted(call.kwargs["files"]["in"].split())
    """
    reference = "import sys; open('out', 'w').write(open(sys.argv[1]).read())"
    checks = """
        - {id: a, marks: 1, compare: __main__, inputs: runs, cases: 12}
        - {id: b, marks: 1, compare: __main__, inputs: runs, cases: 12, validator: same_words, ignore: files}
    """
    lab = course(reference, checks, files={"support.py": support})
    backwards = reference.replace(".read()", ".read().split(' ')[::-1])").replace("e(o", "e(' '.join(o")  # fmt: skip
    result = lab.mark(backwards)
    assert [check.score for check in result.checks] == [0, 1]
    assert len(result.checks[0].failure.files[0][1].split()) == 2
    assert lab.mark("open('out', 'w').write('7')").score == 0


def test_the_dialogue_is_shown_as_it_was_seen(course):
    reference = "a = int(input('A: ')); b = int(input('B: ')); print('Sum', a + b); print('Bye')"
    lab = course(reference, '- {id: a, marks: 1, stdin: ["2\\n3\\n"]}')
    work = "a = input('First? ')\nprint('Second:')\nb = input()\nprint('Sum', a + b)"
    assert (
        "  screen\n    │ First? 2⏎\n    │ Second:\n    │ 3⏎\n  - │ Sum 5\n  + │ Sum 23\n  - │ Bye\n"
    ) in shown(lab, work)
    line = lab.check(work).failure.dialogues[0].lines[4]
    assert [(span.text, span.style) for span in line.spans] == [("Sum ", ""), ("23", "differs")]
    assert "│ First? 2⏎\nYour program raised" in shown(lab, "input('First? '); 1 / 0")
    assert "only in spacing" in shown(lab, "print('Sum  5\\nBye')")


def test_a_difference_far_down_a_long_output_is_found(course):
    reference = "for n in range(5000): print(n, 'x' * 300, n)"
    lab = course(reference, "- {id: a, marks: 1, runs: [{}]}")
    text = shown(lab, reference.replace("300, n)", "300, n + (n == 4000))"))
    assert "(after 3985 lines)" in text and "x 4001\n" in text and text.count("+ │") == 1


def test_a_hidden_run_shows_nothing_of_itself(course):
    lab = course(COPY, RUNS + "  hidden: true")
    assert "ada" not in repr(for_student(lab.mark("print(open('in.csv').read())"))).lower()


def test_those_who_are_wrong_alike_share_a_group(course):
    lab = course(COPY, RUNS + "  ignore: words")
    untitled = changed(".title()", "")
    works = untitled, changed('"rows"', '"lines"', untitled), changed("/ 3", "// 3")
    first, reworded, other = (lab.check(work).group for work in works)
    assert first == reworded != other


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("runs: [{files: {../x: y}}]", "not a path inside"),
        ("runs: [{files: {a: y, a/b: z}}]", "also given as a file"),
        ("runs: [{files: {a: {from: nowhere}}}]", "no file `nowhere`"),
        ("runs: [{stdin: '2', matches: '('}]", "not a regular expression"),
        ("runs: [{stdin: '2', contains: ''}]", "empty text"),
        ("runs: [{stdin: '2', contains: bye}]", "reference fails this run"),
        ("runs: [{stdin: '2', rejects: x}]", "never typed"),
        ("runs: [{stdin: '2', rejects: 2}]", "should ask again"),
        ("runs: [{stdin: '2'}], ignore: words", "passes a program that does nothing"),
        ("runs: [{stdin: '2'}], exact: true, ignore: case", "cannot go with"),
        ("stdin: ['2'], ignore: files", "output and no files"),
        ("compare: f, contains: x", "no effect"),
        ("runs: [{args: a < in.txt}]", "no shell runs `args`"),
        ("runs: [{args: python lab.py a}]", "after the program's name"),
        ("runs: [{files: [in.csv]}]", "name: {from: path}"),
        ("examples: [total], cell: # Question 1\n   ", "`cell` has no value"),
        ("examples: [f()], ignore: case", "belongs with a whole program"),
        ("stdin: [4], ignore: row-numbers", "belongs with a table"),
        ("stdin: [x, 4]", "the input 'x'(.|\n)*one run as one text"),
        ("runs: [{stdin: [x, 4]}]", "one run as one text"),
    ],
)
def test_a_check_that_could_not_work_is_refused(course, check, words):
    with pytest.raises(InputError, match=words):
        course(ASKS, f"- {{id: a, marks: 1, {check}}}")


@pytest.mark.parametrize("check", ["stdin: [4]", "runs: [{stdin: 4}]"])
def test_a_prompt_may_be_printed_in_any_usual_way(course, check):
    lab = course("print(int(input('n: ')) * 2)", f"- {{id: a, marks: 1, {check}}}")
    asks = "'Please enter a number'", "'n = ', end=''", "'Number:'", "'Input 4 is even'"
    works = [f"print({prompt}); print(int(input('> ')) * 2)" for prompt in asks]
    assert [lab.check(work).score for work in works] == [1, 1, 1, 0]


def test_a_prompt_in_another_language_is_known_by_its_mark_or_else_flagged(course):
    lab = course("print(int(input('n: ')) * 2)", "- {id: a, marks: 1, stdin: [4]}")
    works = ("数字を入力\N{FULLWIDTH COLON}", 2), ("Zahl eingeben", 2), ("Zahl eingeben", 3)
    checks = [lab.check(f"print('{ask}'); print(int(input()) * {n})") for ask, n in works]
    assert [(check.score, len(check.flags)) for check in checks] == [(1, 0), (0, 1), (0, 0)]
    assert "If those are prompts" in checks[1].flags[0]


@pytest.mark.parametrize(
    "asks",
    [
        "input('Even or odd?'); print(%r); input()",
        "print('Even or odd'); input('n: '); print(%r); input()",
        "input('Even or odd?'); print(%r); input('Even or odd?')",
    ],
)
def test_a_question_or_a_banner_is_not_an_answer(course, asks):
    lab = course("input(); print('odd')", '- {id: a, marks: 1, stdin: ["3\\n\\n"], contains: odd}')
    wrong, right = lab.check(asks % "even"), lab.check(asks % "odd")
    assert (wrong.score, right.score, right.flags) == (0, 1, ())
    assert "in answer to its input" in wrong.message and "banner" in wrong.flags[0]


def test_a_text_may_come_early_if_the_reference_has_it_so_or_it_goes_on_later(course):
    reference = "print('Sums'); a, b = input(), input(); print('First', a)"
    run = r"""{stdin: "1\n2\n", contains: [Sums, First 1], matches: '(?s)Sums.*1'}"""
    lab = course(reference, f"- {{id: a, marks: 1, runs: [{run}]}}")
    assert lab.check("print('Sums'); print('First', input()); input()").score == 1
    assert lab.check("print('Sums'); print('First', input() * 2); input()").score == 0


def test_the_last_words_may_be_printed_or_given_to_exit(course):
    prints, exits = "print(1); print('No'); exit(1)", "print(1); exit('No')"
    for reference, work in (prints, exits), (exits, prints):
        lab = course(reference, "- {id: a, marks: 1, runs: [{}]}")
        versions = work, work.replace("t(1); ", "t(2); ")
        assert [lab.check(version).score for version in versions] == [1, 0]


def test_arguments_may_be_written_as_in_a_shell(course):
    checks = """- {id: a, marks: 1, runs: [{args: -n 007 'a b'}, {args: [a b]}]}"""
    lab = course("import sys; print(sys.argv[1:])", checks)
    assert [case.expected.output for case in lab.plan.checks[0].cases] == [
        "['-n', '007', 'a b']\n",
        "['a b']\n",
    ]


def test_staff_are_warned_of_a_newline_in_single_quotes(course):
    lab = course("print(input())", r"- {id: a, marks: 1, stdin: ['a\nb']}")
    assert "double quotes" in lab.plan.checks[0].warnings[0]
