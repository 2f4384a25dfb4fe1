"""A faulty scheme stops before any marking, with its file, line, cause and a suggestion."""

from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import InputError
from grader.core.values.show import show_call
from grader.planning.load import load_scheme
from grader.scheme.examples import ExampleError, parse_example
from helpers import Course, run_grader, write

GOOD = """\
format: 1
title: Café
file: lab.py
reference: model.py
support: support.py
checks:
  - id: one
    marks: 0.1
    examples:
      - double(2) == 4
  - id: two
    marks: 2
    compare: double
    inputs: numbers
"""
FILES = {
    "model.py": "def double(n):\n    return 2 * n\n",
    "support.py": "numbers = [(1,), (2,)]\nwords = ['a']\nnothing = [(None,)]\n"
    "def broken():\n    return 1 / 0\ndef silent(call):\n    pass\n"
    "def pair(call):\n    return False, 'why'\n",
    "tests.py": "import pytest\ndef test_no(submission):\n    assert submission.double(1) == 3\n"
    "def test_skip():\n    pytest.skip('later')\ndef test_alone():\n    assert True\n",
}
COMPARE = "compare: double\n    inputs: numbers"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("marks: 2", "mark: 2", 12, ["unknown key `mark`", "Did you mean `marks`?"]),
        ("marks: 2", "marks: 2\n    marks: 3", 13, ["duplicate key", "line 12"]),
        ("    marks: 2\n", "", 11, ["`marks` is missing"]),
        ("marks: 2", "marks: 0,5", 12, ["must be a number", "with a point"]),
        ("marks: 2", "marks: -1", 12, ["not a usable number"]),
        ("id: two", "id: one", 11, ["duplicate check id"]),
        ("model.py", "modle.py", 4, ["no file `modle.py`", "Did you mean `model.py`?"]),
        ("format: 1", "novel: 1\nformat: 2", 2, ["newer", "Upgrade"]),
        ("title: Café", "title: a: b", 2, ["not valid YAML", "quotes"]),
        ("title: Café", "title: " + "[" * 40 + "]" * 40, 2, ["nested more than 30"]),
        ("title: Café", "title: " + "[" * 50000, 2, ["nest"]),
        ("title: Café", "title: " + "x" * 10**6, 1, ["larger than the limit"]),
        ("title: Café", "title: x\nlimits: {seconds: 0}", 3, ["`seconds` is not valid"]),
        ("== 4", "== 5", 10, ["double(2)", "gives 4", "contradicts"]),
        ("== 4", "raises KeyError", 10, ["gives 4", "contradicts"]),
        ("double(2) == 4", "double(open('x'))", 10, ["FileNotFoundError"]),
        ("double(2) == 4", "double(None)", 10, ["TypeError", "raises"]),
        ("double(2) == 4", "doubel(2)", 10, ["no function called `doubel`"]),
        ("inputs: numbers", "inputs: number", 14, ["does not define", "`numbers`"]),
        ("inputs: numbers", "inputs: words", 14, ["tuple of arguments"]),
        ("inputs: numbers", "inputs: nothing", 13, ["double(None)", "TypeError"]),
        ("\n    inputs: numbers", "", 13, ["no type hint", "`inputs`"]),
        ("inputs: numbers", "inputs: numbers\n    validator: silent", 13, ["return True"]),
        ("marks: 2", "marks: 2\n    needs: [three]", 13, ["not an earlier check"]),
        ("marks: 0.1", "marks: 1\n    cases: 5", 9, ["no effect"]),
        ("marks: 2", "marks: 2\n    forbid: [loop]", 13, ["not a rule", "`loops`"]),
        ("marks: 2", "marks: 2\n    forbid: [while]", 13, ["not a rule"]),
        ("marks: 2", "marks: 2\n    require: [helpr]", 13, ["`helpr` is required"]),
        ("marks: 2", "marks: 2\n    function: dubble", 13, ["does not define", "`double`"]),
        ("marks: 2", "marks: 2\n    limits: {seconds: 5s}", 13, ["no unit"]),
        ("marks: 2", "marks: 2\n    validator: pair", 11, ["must return True, False or"]),
        (COMPARE, "stdin: ['1']", 11, ["passes a program that does nothing"]),
        (COMPARE, "pytest: tests.py::test_alone", 13, ["never uses the `submission`"]),
        (COMPARE, "hint: x", 11, ["nothing to check"]),
        (COMPARE, "pytest: tests.py::test_no", 13, ["the reference fails on double(1)"]),
        (COMPARE, "pytest: tests.py::test_absent", 13, ["No test was collected"]),
        (COMPARE, "pytest: tests.py::test_skip", 13, ["skipped"]),
    ],
    ids=lambda value: str(value)[:25],
)
def test_a_fault_is_pointed_at(old, new, line, words, tmp_path, sandbox):
    write(tmp_path, FILES | {"scheme.yaml": GOOD.replace(old, new)})
    with pytest.raises(InputError) as raised:
        Course(tmp_path / "scheme.yaml", sandbox)
    assert str(raised.value).startswith(f"{tmp_path / 'scheme.yaml'}:{line}: ")
    assert raised.value.suggestion
    for word in words:
        assert word in str(raised.value)


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"model.py": "def double(n):\n    return 2 *\n"}, "model.py:2"),
        ({"model.py": FILES["model.py"] + "import not_installed\n"}, "model.py:3"),
        ({"support.py": "x = 1\n1 / 0\n"}, "support.py:2"),
        ({"scheme.yaml": GOOD.replace("numbers", "broken")}, "support.py:5"),
        ({"scheme.cases.json": "<<<<<<< HEAD"}, "scheme.cases.json"),
    ],
)
def test_a_fault_in_another_file_is_pointed_at(changes, place, tmp_path, sandbox):
    write(tmp_path, FILES | {"scheme.yaml": GOOD} | changes)
    with pytest.raises(InputError, match=f"{place}: "):
        Course(tmp_path / "scheme.yaml", sandbox)


def test_the_command_exits_2_and_marks_nobody(tmp_path):
    write(tmp_path, FILES | {"s.yaml": GOOD.replace("== 4", "== 5"), "class/a.py": ""})
    done = run_grader("grade", "s.yaml", "class", "--out", "out", cwd=tmp_path)
    assert (done.returncode, "s.yaml:10: " in done.stderr) == (2, True)
    assert not (tmp_path / "out/results.json").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_any_way_of_saving_works(encoding, tmp_path):
    write(tmp_path, FILES | {"a.yaml": GOOD, "b.yaml": GOOD.replace("\n", "\r\n").encode(encoding)})
    assert load_scheme(tmp_path / "b.yaml").scheme == load_scheme(tmp_path / "a.yaml").scheme


def test_a_scheme_in_another_code_page_is_refused(tmp_path):
    write(tmp_path, FILES | {"s.yaml": GOOD.replace("Café", "Задача").encode("cp1251", "replace")})
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load_scheme(tmp_path / "s.yaml")


def test_yaml_makes_no_guesses(tmp_path):
    text = GOOD.replace("id: one", "id: 1.10").replace("Café", "no")
    write(
        tmp_path, FILES | {"s.yaml": text.replace("double(2) == 4", "f({'é': None}) == [(0, 0)]")}
    )
    scheme = load_scheme(tmp_path / "s.yaml").scheme
    first = scheme.checks[0]
    assert (scheme.title, first.id, first.marks) == ("no", "1.10", Decimal("0.1"))
    assert first.examples == ("f({'é': None}) == [(0, 0)]",)


def test_a_library_that_the_reference_lacks_is_to_be_installed(course):
    with pytest.raises(InputError, match="not_installed") as raised:
        course("import not_installed\ndef f(): return 1", "- {id: a, marks: 1, examples: [f()]}")
    assert raised.value.suggestion.startswith("Install it")


def test_aliases_cannot_blow_up(tmp_path):
    many = ", ".join(["*e"] * 400)
    check = f"  - &c {{id: a, marks: 1, examples: [&e f(1), {many}]}}\n"
    write(tmp_path, FILES | {"s.yaml": GOOD + check + "  - *c\n" * 400})
    with pytest.raises(InputError, match="more than 100,000 values"):
        load_scheme(tmp_path / "s.yaml")


@given(st.data())
def test_a_damaged_scheme_is_read_or_refused(tmp_path_factory, data):
    start = data.draw(st.integers(0, len(GOOD)))
    junk = data.draw(st.text(" \n\t:-[]{}&*!|>'\"#,<a1\0", max_size=6))
    text = GOOD[:start] + junk + GOOD[start + data.draw(st.integers(0, 9)) :]
    folder = write(tmp_path_factory.mktemp("scheme"), FILES | {"s.yaml": text.encode()})
    try:
        assert load_scheme(folder / "s.yaml").scheme.checks
    except InputError as error:
        assert error.line


literals = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.floats(allow_nan=False),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner)
        | st.dictionaries(st.integers(), inner, max_size=2)
    ),
    max_leaves=8,
)


@given(st.lists(literals, max_size=3), literals)
def test_a_call_that_is_shown_can_be_read_back(args, keyword):
    example = parse_example(show_call("f", args, {"key": keyword}))
    assert (example.args, example.kwargs) == (args, {"key": keyword})


@given(st.lists(st.sampled_from([*"f()[]{}=,-*:'1j ", "==", " raises E", "inf", "9" * 5000, "\0"])))
def test_any_example_is_read_or_refused(pieces):
    with suppress(ExampleError):
        assert parse_example("f(" + "".join(pieces)).function.startswith(("f", "(f"))


@pytest.mark.parametrize("text", ["f(" + "[" * 9999, "f(" + "-" * 9999 + "1)"])
def test_endless_examples_are_refused(text):
    with pytest.raises(ExampleError):
        parse_example(text)


@pytest.mark.parametrize(
    ("text", "sent", "expected"),
    [
        ("table.shape == (3, 2)", "table.shape", (3, 2)),
        ("0 < mean < 1", "0 < mean < 1", True),
        ("total == parts + 1", "total == parts + 1", True),
        ("f(9**9**9) == 0", "f(9 ** 9 ** 9)", 0),
    ],
)
def test_any_expression_is_an_example_and_none_is_run_on_reading(text, sent, expected):
    example = parse_example(text)
    assert (example.function, example.expected, example.is_variable) == (sent, expected, True)
