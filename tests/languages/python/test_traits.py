"""Work is run again for luck only if it may draw on chance."""

import ast
from types import SimpleNamespace

import pytest

from grader.languages.python.analysis.traits import chance_in


@pytest.mark.parametrize(
    ("text", "chance"),
    [
        ("import secrets", "unseeded"),
        ("import os, secrets as s", "unseeded"),
        ("from secrets import choice", "unseeded"),
        ("import os\nsecrets = []\nsecrets.append(1)", "none"),
    ],
)
def test_secrets_means_chance_only_as_a_module(text, chance):
    module = SimpleNamespace(text=text, tree=ast.parse(text))
    assert chance_in([module], whole_program=True) == chance
