"""`commands`, suites that write JUnit XML, and hand-ins that Python tests only read."""

import json
from pathlib import Path

import pytest

from grader.core.errors import InputError
from grader.core.results.storage import to_json
from grader.core.results.student_view import for_student
from helpers import tool, unavailable

pytestmark = pytest.mark.slow

SUM = '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }'
STDIN = "{id: a, marks: 1, stdin: ['4']}"
RUNNER = """
    . ./lib.sh
    report='<testsuite>'
    for n in ${1:-1 2 3}; do
        value=; twice $n
        [ "$value" = $((2 * n)) ] && problem= || problem="<failure message='got $value'/>"
        report="$report<testcase name='$n'>$problem</testcase>"
    done
    echo "$report</testsuite>" > "$JUNIT_XML"
"""
TWICE = "twice() { value=$((2 * $1)); }"
SUITE = "{id: a, marks: 3, partial: true, suite: t.sh, commands: {run: sh t.sh $TEST_NAME}}"


def test_a_makefile_builds_the_work_afresh(lab):
    tool("make"), tool("gcc")
    top = "commands: {build: make, run: ./sum}\nprovide: [Makefile]"
    course = lab("sum.c", SUM, STDIN, top=top, files={"Makefile": "sum: sum.c"})
    right = course.context.reference._workspace.files["sum"]
    assert course.mark({"ann.c": SUM}).score == 1
    assert course.mark({"sum.c": "int main() {}", "sum": right}).score == 0
    assert "sum.c does not compile, at line 2" in course.check(SUM.replace("n;", "n")).message


def test_a_run_gets_its_arguments_and_a_missing_program_is_never_a_zero(lab):
    check = """{id: a, marks: 1, runs: [{args: ["a; b", "$HOME"]}]}"""
    course = lab("say.sh", 'echo "$2 $1"', check, top="commands: {run: sh say.sh}")
    assert course.mark("echo '$HOME a; b'").score == 1
    assert course.mark("mistyped").score == 0
    for commands in "{run: absent-tool say.sh}", "{build: absent-tool, run: ./say}":
        with pytest.raises(InputError, match="`absent-tool` is not installed"):
            lab("say.sh", "echo 1", STDIN, top=f"commands: {commands}")


def test_a_command_suite_loses_one_test_to_a_hang_or_an_exit(lab):
    course = lab("lib.sh", TWICE, SUITE, top="limits: {seconds: 0.3}", files={"t.sh": RUNNER})
    works = [
        TWICE,
        "twice() { value=4; }",
        "twice() { while [ $1 = 2 ]; do :; done; value=$((2 * $1)); }",
        "twice() { [ $1 = 2 ] && exit 0; value=$((2 * $1)); }",
        "exit 0",
    ]
    assert [course.mark(work).score for work in works] == [3, 1, 2, 2, 0]
    assert "got 4" in course.check(works[1]).message


def test_a_report_cannot_be_handed_in_or_plainly_forged(lab):
    course = lab("lib.sh", TWICE, SUITE, files={"t.sh": RUNNER})
    report = "<testsuite><testcase name='1'/><testcase name='2'/><testcase name='3'/></testsuite>"
    handed_in = {"lib.sh": "exit 0", "report.xml": report, "t.sh": "exit 0"}
    assert course.mark(handed_in).score == 0
    assert course.mark(f'echo "{report}" > "$JUNIT_XML"; exit 0').status == "not_graded"


def test_a_command_suite_must_fail_hollow_work(lab):
    blind = RUNNER.replace('[ "$value" = $((2 * n)) ]', "true")
    with pytest.raises(InputError, match="passes a hollow copy"):
        lab("lib.sh", TWICE, SUITE, files={"t.sh": blind})
    builds = SUITE.replace("{run:", "{build: grep -q twice lib.sh, run:")
    with pytest.raises(InputError, match=r"(?s)cannot be shown to fail.*`starter`"):
        lab("lib.sh", TWICE, builds, files={"t.sh": RUNNER})
    course = lab("lib.sh", TWICE, builds, top="starter: s.sh", files={"s.sh": "twice() { :; }"})
    assert course.mark(TWICE).score == 3


@pytest.mark.thorough
def test_googletest(lab):
    if not Path("/usr/include/gtest").is_dir():
        unavailable("GoogleTest is not installed")
    commands = {
        "build": "g++ twice.cpp t.cpp -lgtest -lgtest_main -o t",
        "run": './t --gtest_output=xml:$JUNIT_XML --gtest_filter="${TEST_NAME:-*}"',
    }
    tests = "#include <gtest/gtest.h>\nint twice(int);\n" + "".join(
        f"TEST(Twice, Of{n}) {{ EXPECT_EQ(twice({n}), {2 * n}); }}\n" for n in (1, 2, 3)
    )
    check = f"{{id: a, marks: 3, partial: true, suite: t.cpp, commands: {json.dumps(commands)}}}"
    files = {"t.cpp": tests, "s.cpp": "int twice(int n) { return 0; }"}
    model = "int twice(int n) { return 2 * n; }"
    course = lab("twice.cpp", model, check, top="starter: s.cpp", files=files)
    result = course.check("int twice(int n) { return n == 1 ? *(int *) 0 : 4; }")
    assert result.score == 1 and "crashed (SIGSEGV)" in result.message


def test_python_tests_read_any_file(lab):
    test = """
        import sqlite3
        def test_q():
            assert sqlite3.connect(":memory:").execute(open("q.sql").read()).fetchall() == [(42,)]
    """
    check = "{id: a, marks: 1, suite: test_q.py}"
    course = lab("q.sql", "SELECT 6 * 7;", check, files={"test_q.py": test})
    forger = {"q.sql": "SELECT 1", "conftest.py": "raise SystemExit(0)", "sqlite3.py": "1 / 0"}
    works = {"Q (1).SQL": "SELECT 42"}, "SELECT 41", {"q.txt": "SELECT 42"}, forger
    assert [course.mark(work).score for work in works] == [1, 0, 0, 0]
    assert course.mark("SELECT 41").sources == {"q.sql": "SELECT 41"}
    with pytest.raises(InputError, match="passes a hollow copy"):
        lab("q.sql", "SELECT 1", check, files={"test_q.py": "def test_q(): open('q.sql')"})
    with pytest.raises(InputError, match="needs `commands` to run it"):
        lab("q.sql", "SELECT 1", STDIN)


def test_python_tests_may_compile_c(lab):
    tool("gcc")
    test = """
        from subprocess import check_output
        def test_sum(): assert check_output("gcc sum.c && echo 4 | ./a.out", shell=True) == b"8"
    """
    course = lab("sum.c", SUM, "{id: a, marks: 1, suite: test_sum.py}", files={"test_sum.py": test})
    assert [course.mark(work).score for work in (SUM, SUM.replace("2 *", "3 *"))] == [1, 0]


def test_a_hidden_command_suite_stays_out_of_visible_workers(lab):
    hidden = "{id: b, marks: 1, hidden: true, suite: secret.sh, commands: {run: sh secret.sh}}"
    files = {"t.sh": RUNNER, "secret.sh": RUNNER.replace("1 2 3", "7919")}
    result = lab("lib.sh", TWICE, SUITE, hidden, files=files).mark('twice() { value="$1 $(ls)"; }')
    assert "7919" in result.checks[1].message and "t.sh" in result.checks[0].message
    shown = to_json(for_student(result))
    assert b"7919" not in shown and b"secret.sh" not in shown
