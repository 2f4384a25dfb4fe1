"""As in Scala itself, a lazy list equals a list, and an iterator does not."""

import pytest

pytestmark = pytest.mark.slow

WORK = """
def lazily(n: Int) = Stream.range(0, n)
def once(n: Int) = Iterator.range(0, n)
"""


def test_a_stream_is_the_list_and_an_iterator_is_not(lab):
    reference = "def lazily(n): return list(range(n))\ndef once(n): return list(range(n))"
    checks = "- {id: a, marks: 1, examples: [lazily(3)]}\n- {id: b, marks: 1, examples: [once(3)]}"
    stream, iterator = lab(reference, checks).mark({"lab.scala": WORK}).checks
    assert (stream.score, iterator.score) == (1, 0)
    assert "returned the right items, but in an Iterator" in iterator.message
