"""A rule may name what Scala's library has, if the scheme has a `scala` section."""

import pytest

from grader.core.errors import InputError

pytestmark = pytest.mark.slow


def test_a_rules_name_is_looked_up_in_scalas_library(lab):
    def planned(names):
        check = f"- {{id: a, marks: 1, examples: [f()], forbid: [{names}]}}"
        return lab("def f(): return 1", check, "scala: {}")

    assert planned("foldLeft, scala.collection.mutable.ListBuffer").plan.checks
    with pytest.raises(InputError, match="`foldLetf` is forbidden"):
        planned("foldLetf")
