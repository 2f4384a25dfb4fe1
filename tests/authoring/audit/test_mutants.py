"""Mutants and variations, neither of which runs anything."""

import ast

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from grader.authoring.audit.mutants import mutants_of
from grader.authoring.audit.variations import vary, vary_typing
from helpers import ROOT

pytestmark = pytest.mark.slow


def changes(source, whole_program=False):
    return {mutant.after for mutant in mutants_of(ast.parse(source), whole_program)}


@pytest.mark.parametrize("file", ["reference/knights_tour.py", "grader/core/values/compare.py"])
def test_mutants_are_distinct_valid_python_and_leave_the_tree_alone(file):
    tree = ast.parse((ROOT / file).read_text())
    before = ast.unparse(tree)
    sources = [mutant.source for mutant in mutants_of(tree, False)]
    assert len({before, *sources}) == len(sources) + 1 > 100
    assert ast.unparse(tree) == before
    for source in sources:
        compile(source, file, "exec")


def test_the_usual_slips_are_made():
    slips = {"return a <= b", "return b < b", "pass"}
    assert slips <= changes("def f(a, b): return a < b")
    assert "return x" in changes("def f(x): return x.lower()")
    assert "return x" in changes("def f(x): return x is not None")


def test_what_is_never_marked_is_not_mutated():
    source = 'def f(x: list[1]):\n "Doc."\n assert x > 1\n print(1)\nif __name__ == "m":\n f(2)'
    assert changes(source) == set()
    assert {"print(2)", "f(3)"} <= changes(source, whole_program=True)


def test_variations_keep_what_the_examples_share():
    examples = [([1, 4, 9], [7, 7, 2], 2), ([2, 3, 5, 8], [1, 5, 3, 3], 0)]
    found = vary(examples, {}, 300)
    assert len(found) == 300
    for ordered, other, index in found:
        assert ordered == sorted(set(ordered))
        assert len(ordered) == len(other) in (3, 4)
        assert 1 <= min(ordered + other) <= max(ordered + other) <= 9
        assert 0 <= index <= 2


def test_typed_variations_keep_their_layout():
    assert set(vary_typing(["add 1\n", "sub 2\n"], 50)) == {"add 2\n", "sub 1\n"}


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.sets(scalars, max_size=3)
        | st.dictionaries(scalars, inner, max_size=2)
    ),
    max_leaves=6,
)


@example([(10**400, 0.5), (1.5, 2.5)])
@given(st.lists(st.tuples(values, values), min_size=1, max_size=3))
def test_any_examples_can_be_varied_and_are_left_as_they_were(examples):
    before = repr(examples)
    found = vary(examples, {}, 20)
    assert repr(examples) == before
    assert all(len(each) == 2 for each in found)
    assert not set(map(repr, found)) & set(map(repr, examples))
