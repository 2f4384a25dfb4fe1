"""C and C++ programs, built by the real gcc."""

import random

import pytest

from grader.core.errors import InputError
from grader.languages.braces import without_prose
from grader.languages.c.source import with_defined_status
from grader.languages.programs.build_errors import build_error
from grader.sandbox.sandbox import Sandbox
from helpers import tool
from sandbox.rig import isolation

pytestmark = pytest.mark.slow

CHECK = '{id: a, marks: 6, partial: true, stdin: ["1", "2", "3", "4", "5", "6"]}'


def program(body, main="int main(void)", end="return 0;"):
    head = "#include <stdio.h>\n#include <stdlib.h>\n"
    return f'{head}{main} {{\nint n, a[4]; scanf("%d", &n);\n{body}\n{end}\n}}\n'


PRINT = 'printf("%d\\n", 2 * n);'
RIGHT = program(PRINT)
LUCKY = program(f"char *p = malloc(6); p[n] = 1; {PRINT}")


@pytest.fixture(autouse=True)
def gcc():
    tool("gcc")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a[n + 3] = 1;", "Line 5 writes past the end of `a`."),
        ("int *p = 0; *p = n;", "crashed (SIGSEGV). Line 5 uses a null pointer."),
        ("int *p = malloc(4); free(p); n = *p;", "Line 5 reads memory that has been freed."),
        ("n = n / (a[0] = n - n);", "Line 5 divides by zero."),
    ],
)
def test_a_failed_run_is_explained_at_its_line(lab, body, words):
    result = lab("sum.c", RIGHT, "{id: a, marks: 1, stdin: ['1']}").check(program(body))
    assert words in result.message and result.place.line == 5


@pytest.mark.parametrize("tier", ["full", "landlock"])
def test_a_crash_costs_only_its_own_run_and_luck_is_flagged(lab, tier):
    with Sandbox(isolation=isolation(tier)) as sandbox:
        course = lab("sum.c", RIGHT, CHECK, sandbox=sandbox)
        assert course.mark(program(f"if (n < 6) abort(); {PRINT}")).score == 1
        assert not course.mark(RIGHT).flags
        lucky = course.mark(LUCKY)
    assert lucky.score == 6 and "only by luck. Line 5 writes past the end" in lucky.flags[0]


def test_a_variable_that_is_never_set_is_flagged(lab):
    work = program(f"int unset; if (unset == (int) 0xFEFEFEFE) n = 0; {PRINT}")
    assert "used before it is set" in lab("sum.c", RIGHT, CHECK).mark(work).flags[0]


def test_staff_choose_what_a_memory_error_costs(lab):
    failing = lab("sum.c", RIGHT, CHECK, top="c: {memory_errors: fail}").check(LUCKY)
    assert failing.score == 5 and "Line 5 writes past the end" in failing.message
    ignoring = lab("sum.c", RIGHT, CHECK, top="c: {memory_errors: ignore}").mark(LUCKY)
    assert (ignoring.score, ignoring.flags) == (6, ())


def test_an_exit_status_that_is_chance_costs_nothing(lab):
    top = "c: {flags: [-ansi], memory_errors: ignore}"
    assert lab("sum.c", RIGHT, CHECK, top=top).mark(program(PRINT, end="return 1;")).score == 6
    runs = ", ".join(f"{{stdin: '{n}'}}" for n in range(1, 7))
    course = lab("sum.c", RIGHT, f"{{id: a, marks: 6, partial: true, runs: [{runs}]}}", top=top)
    assert course.mark(program(PRINT, "void main()", "if (n > 3) return;")).score == 6
    assert course.mark(program(PRINT, end="")).score == 6
    assert course.mark(program(PRINT, end="if (n > 4) return 1;")).score == 4


def test_a_build_error_has_its_first_cause_and_the_source(lab):
    course = lab("sum.c", RIGHT, CHECK, top="c: {flags: [-Werror=return-type]}")
    first, second = (course.mark(program(f"{name} = 1;\nn = ;")) for name in ("x", "total"))
    assert "at line 5: `x` undeclared" in first.checks[0].message and "sum.c" in first.sources
    assert first.checks[0].group == second.checks[0].group
    assert "`twice` is used, and is not defined" in course.check(program("twice(n);")).message
    warned = course.check(f"int f(void) {{ }}\n{RIGHT}")
    assert "which this course treats as an error" in warned.message


def test_several_files_are_found_however_they_come(lab):
    main = '#include "twice.h"\n' + program('printf("%d\\n", twice(n));')
    parts = {"twice.h": "int twice(int);", "twice.c": "int twice(int n) { return 2 * n; }"}
    staff = {f"model/{name}": text for name, text in parts.items()}
    course = lab("sum.c", main, CHECK, files=staff, top="c: {memory_errors: ignore}")
    works = [
        {"sum.c": main, **parts, "old.c": "int main() { broken }", "a.out": b"\x7fELF"},
        {"my lab/Main (1).c": main, "my lab/twice.h": "", "my lab/maths.c": parts["twice.c"]},
        {"sum.c": main.replace("twice.h", "twice.c"), **parts},
        {"SUM.C": RIGHT.replace("\n", "\r\n").encode("utf-16")},
    ]
    assert [course.mark(work).score for work in works] == [6, 6, 6, 6]
    assert course.mark({"sum.c": main, "twice.h": parts["twice.h"]}).score == 0
    assert course.mark({"a.c": RIGHT, "b.c": LUCKY}).status == "not_graded"


def test_a_project_is_built_as_its_ide_would(lab):
    course = lab(
        "sum.c", RIGHT, "{id: a, marks: 1, stdin: ['3']}", top="c: {memory_errors: ignore}"
    )
    body = program('printf("%d\\n", twice(n));')
    header, unit = "int twice(int);\n", "int twice(int n) { return 2 * n; }"
    beside = {"p/include/t.h": header, "p/src/t.c": unit, "p/old/t.c": unit}
    works = [
        {"p/src/sum.c": f'#include "../include/t.h"\n{body}', **beside},
        {"p/src/sum.c": f'#include "t.h"\n{body}', **beside},
        {"src/sum.c": f'#include "../lib/t.h"\n{body}', "lib/t.h": header, "lib/t.c": unit},
        {"sum.c": header + body, "t.c": unit, "notes.c": "to do"},
        {"sum.c": unit, "main.c": header + body},
        {"sum.c.txt": RIGHT},
    ]
    assert [course.mark(work).score for work in works] == [1] * len(works)
    assert "sum.cpp has a program" in course.mark({"sum.cpp": RIGHT}).reason
    assert course.mark({"sum.c": unit, "a.c": RIGHT, "b.c": LUCKY}).status == "not_graded"


def test_a_missing_compiler_or_library_is_never_a_zero(lab, monkeypatch):
    with pytest.raises(InputError, match="cannot find -lnothing"):
        lab("sum.c", RIGHT, CHECK, top="c: {flags: [-lnothing]}")
    course = lab("sum.c", RIGHT, CHECK)
    monkeypatch.setenv("PATH", "")
    assert "`gcc` is not on the PATH" in course.mark(LUCKY).reason


def test_generated_inputs_are_shrunk(lab):
    support = "from hypothesis import strategies as st\nn = st.integers(0, 999).map(str)"
    check = "{id: a, marks: 1, compare: __main__, inputs: n, cases: 12}"
    course = lab("sum.c", RIGHT, check, top="support: s.py", files={"s.py": support})
    assert course.check(program('puts("0");')).failure.stdin == "1"


def test_single_functions_are_refused_with_what_to_use(lab):
    with pytest.raises(InputError, match=r"(?s)cannot do in C\b.*`stdin` or `runs`"):
        lab("sum.c", RIGHT, "{id: a, marks: 1, examples: [twice(1)]}")


def test_cpp_names_the_students_line_and_not_the_librarys(lab):
    tool("g++")
    head = "#include <cstdio>\n#include <vector>\nint main() {\nstd::vector<int> v(2, 7);\n"
    model = head + 'printf("%d", v[1]); }'
    course = lab("sum.cpp", model, "{id: a, marks: 1, stdin: ['']}")
    assert "Line 5 uses an index past the end" in course.check(model.replace("1]", "2]")).message
    assert course.check(head + "std::vector<int&> w; }").place.line == 5


def test_the_readers_of_source_and_of_errors_take_any_text():
    pieces = ["void main()", "int main(){", "{", "}", "return;", '"', "'", "/*", "*/", "//", "\n"]
    pieces += ["a.c:9:1: error: ", "undefined reference to `f'", "\\", " "]
    generator = random.Random(1)
    for _ in range(500):
        text = "".join(generator.choices(pieces, k=12))
        assert len(without_prose(text)) == len(text)
        assert with_defined_status(text, is_c89=True).count("\n") == text.count("\n")
        place = build_error(text, {"a.c": "f\n"}).place
        assert place is None or place.line == 1
