"""Inputs like a scheme's own. Nothing here is run."""

from hypothesis import example, given
from hypothesis import strategies as st

from grader.checks.calls.values import arguments_of
from grader.checks.variations.arguments import vary
from grader.checks.variations.calls import varied_calls
from grader.checks.variations.runs import vary_typing
from grader.core.values import wire
from grader.languages.protocol.worker import Call


def test_cautious_calls_keep_their_words_their_order_and_their_lack_of_repeats():
    examples = [("XIV", (9, 4, 1), [3, 8]), ("IX", (7, 7), [5, 1, 9, 2])]
    calls = [Call("f", wire.encode([a, b]), {"c": c}) for a, b, c in examples]
    found = list(map(arguments_of, varied_calls(calls, 100, cautious=True)))
    assert len(found) == 100
    for (word, falling), keywords in found:
        assert word in ("XIV", "IX")
        assert falling == tuple(sorted(falling, reverse=True))
        assert len(set(keywords["c"])) == len(keywords["c"])


def test_each_function_keeps_to_its_own_examples():
    calls = [Call("low", [1]), Call("low", [9]), Call("high", [101]), Call("high", [109])]
    found = {(call.function, call.args[0] > 100) for call in varied_calls(calls, 10)}
    assert found == {("low", False), ("high", True)}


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
    assert all(len(varied) == 2 for varied in found)
    assert not set(map(repr, found)) & set(map(repr, examples))
