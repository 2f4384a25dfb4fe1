"""Mutants of Python source. Nothing here is run."""

import ast

import msgspec
import pytest

from grader.languages.capabilities.editing import EditHints, Mutant
from grader.languages.python.edits.fixes import fix_lister
from grader.languages.python.edits.mutants import mutants_of
from helpers import ROOT


def mutants(source, functions=("f",), variables=()):
    return mutants_of("lab.py", source.encode(), functions, variables, prints=False)


def changes(source, *names):
    return {mutant.after for mutant in mutants(source, *names)}


@pytest.mark.slow
def test_mutants_are_distinct_valid_python():
    file = "reference/knights_tour.py"
    source = (ROOT / file).read_text()
    texts = [source, *(mutant.data for mutant in mutants(source))]
    assert len({ast.dump(ast.parse(text)) for text in texts}) == len(texts) > 100
    for text in texts:
        compile(text, file, "exec")


@pytest.mark.parametrize(
    ("body", "slips"),
    [
        ("return a < b", ["return a <= b", "return b < b", "pass"]),
        ("return a.lower()", ["return a"]),
        ("return a is not None", ["return a", "return a is None"]),
        ("return 0 < a < 9", ["return 0 < a", "return a < 9"]),
        ("return a[:b]", ["return a[1:b]", "return a[:b - 1]"]),
        ("return [*range(1, b)]", ["return [*range(1, b + 1)]", "return [*range(2, b)]"]),
        ("return a and (b or 1)", ["return (b or 1)", "return a or (b or 1)"]),
        ("return f'{a} km'", ["return f'{a} k'"]),
        ("return a.dropna().mean()", ["return a.mean()", "return a.dropna().median()"]),
        ("return a.sum(axis=1)", ["return a.sum()", "return a.mean(axis=1)"]),
        ("return 'é' * a", ["return 'é' + a"]),
    ],
)
def test_the_usual_slips_are_made(body, slips):
    assert set(slips) <= changes(f"def f(a, b): {body}")


def test_what_a_with_opens_is_mutated():
    assert "open(a)" in changes("def f(a):\n with open(a, newline='') as file:\n  return file")


def test_what_is_never_marked_is_not_mutated():
    source = 'def f(x: list[1]):\n "Doc."\n assert x > 1\n print(1)\nif __name__ == "m":\n f(2)'
    assert changes(source) == set()
    assert {"print(2)", "f(3)"} <= changes(source, ["__main__"])
    assert changes("def f():\n raise ValueError('too big')") == {"pass"}


def test_no_mutant_of_a_decorated_function_is_the_original():
    source = "@cache\ndef f(a, n):\n    return a[1:n]\n"
    assert source.encode() not in [mutant.data for mutant in mutants(source)]


def test_a_mutant_says_where_it_is_and_what_reaches_it_and_can_be_stored():
    source = "def g():\n    return 1  # Kept.\ndef f():\n    return g()\nv = []\nv.append(5)\n"
    found = {mutant.after: mutant for mutant in mutants(source, ["f"], ["v"])}
    helper, variable = found["return 2"], found["v.append(6)"]
    assert (helper.place.line, helper.within, helper.reached_by) == (2, "g", ("f",))
    assert helper.data.decode() == source.replace("1", "2")
    assert variable.reached_by == ("v",)
    assert msgspec.json.decode(msgspec.json.encode(helper), type=Mutant) == helper


def test_an_edit_that_only_makes_a_slip_is_not_offered_as_a_fix():
    source = "def f(a):\n    if a > 0:\n        return 1\n"
    fixes = {edit.new for edit in fix_lister([ast.parse(source)], EditHints())(source)}
    assert ">=" in fixes and "True" not in fixes
    assert {"a >= 0", "True"} <= changes(source)
