"""The `style` check, with the real linters."""

import json
from decimal import Decimal

import pytest
from hypothesis import given, strategies

from grader.checks.style.linters import complaints_in, without_suppressions
from grader.core.errors import InputError

MODEL = "def one():\n    return 1\n"
UNUSED = "import os\n"
LINTERS = {
    "ruff": ("ruff.toml", "lint.select = ['F']", "import os  # noqa\n# ruff: noqa\n", "F401"),
    "flake8": (".flake8", "[flake8]\nselect = F", "import os  # NOQA\n# flake8: noqa\n", "F401"),
    "pycodestyle": ("style.cfg", "[pycodestyle]\nmax-line-length = 9", "x = 1  # noqa\n", "E501"),
    "pylint": (
        "rc",
        "[MAIN]\ndisable = C\nmsg-template = {msg}",
        "import os  # pylint: disable=all\n",
        "W0611",
    ),
    "mypy": (
        "mypy.ini",
        "[mypy]\nstrict = True",
        "def f(): pass  # type: ignore\n",
        "no-untyped-def",
    ),
}
SILENCING = {
    ".ruff.toml": "lint.select = []",
    ".flake8": "[flake8]\nselect = W",
    "tox.ini": "[pycodestyle]\nignore = E",
    ".pylintrc": "[MAIN]\ndisable = all",
    ".mypy.ini": "[mypy]\nignore_errors = True",
}


def style(course, keys, files=None, top=""):
    return course(MODEL, f"- {{id: style, marks: 2, {keys}}}", top, files)


@pytest.mark.slow
@pytest.mark.parametrize("linter", LINTERS)
def test_each_linter_uses_the_courses_settings_and_not_the_students(course, linter):
    name, settings, work, rule = LINTERS[linter]
    lab = style(course, f"style: {linter}, settings: {name}, cost: 0.5", {name: settings})
    check = lab.check({"lab.py": work, **SILENCING})
    assert check.score == Decimal("1.5")
    assert [(f.place.file, f.place.line, f.rule) for f in check.findings] == [("lab.py", 1, rule)]


def test_staff_may_allow_comments_and_settings(course):
    lab = style(course, "style: ruff, cost: 1, noqa: true, student_settings: true")
    assert lab.check(UNUSED).score == 1
    assert lab.check("import os  # noqa: F401\n").score == 2
    assert lab.check({"lab.py": UNUSED, **SILENCING}).score == 2


def test_each_rule_has_a_cost_and_a_cap(course):
    keys = "style: ruff, settings: r.toml, cost: 0.2, cap: 0.5, rules: {F821: {cost: 1, cap: 1}}"
    lab = style(course, keys, {"r.toml": "lint.select = ['F']"})
    check = lab.check("import os\nimport re\nimport sys\nimport ast\na\nb\n")
    assert [str(f.cost) for f in check.findings] == ["0.2", "0.2", "0.1", "0", "1", "0"]
    assert check.score == Decimal("0.5")


@pytest.mark.parametrize("work", ["def f(:\n", "", "print('to do')\n"])
def test_code_that_is_broken_absent_or_the_starter_earns_nothing(course, work):
    lab = style(course, "style: ruff, cost: 0.1", {"s.py": "print('to do')\n"}, "starter: s.py")
    assert lab.check(work).score == 0


def test_all_of_the_hand_in_is_linted_however_it_was_saved(course):
    keys, settings = (
        "style: ruff, settings: r.toml, cost: 1",
        {"r.toml": "lint.select = ['F', 'W']"},
    )
    lab = style(course, keys, settings, "hand_in: [lab.py, other.py]")
    work = "# é\r\nx = 1\r\n".encode("cp1252")
    result = lab.mark({"a/lab.py": work, "a/other.py": UNUSED, "a/scratch.py": UNUSED})
    assert [finding.place.file for finding in result.checks[0].findings] == ["other.py"]
    assert set(result.sources) == {"lab.py", "other.py"}


def test_only_comments_are_misspelt():
    code = 'x = t // nanosec if "#" else lambda fmt: 1'
    assert without_suppressions(f"{code}  # NOQA", "a.py") == f"{code}  # xOQA"
    assert without_suppressions('x = "# noqa"', "a.py") == 'x = "# xoqa"'
    assert without_suppressions("*nosec = 1; /*\nNOLINT */", "a.c") == "*nosec = 1; /*\nxOLINT */"


@pytest.mark.slow
def test_a_notebook_pays_nothing_for_its_magics_or_for_having_cells(course):
    sources = "%matplotlib inline\nimport math", "def one():\n    x = 1", "!ls\nimport re\nre, math"
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": s} for s in sources]
    notebook = json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells})
    check = style(course, "style: flake8, cost: 1").check({"lab.ipynb": notebook})
    assert [(f.rule, f.place.cell, f.place.cell_line) for f in check.findings] == [("F841", 2, 2)]


def test_any_command_will_do_and_its_failure_is_no_mark(course):
    script = '#!/bin/sh\ngrep -q CRASH "$@" && exit 3\ngrep -Hn TODO "$@"\nexit 0\n'
    lab = style(course, "style: ./lint.sh, settings: lint.sh, cost: 0.5", {"lint.sh": script})
    assert [f.text for f in lab.check("x = 1\n# TODO\n").findings] == ["# TODO (−0.5)"]
    assert lab.mark("CRASH = 1\n").status == "not_graded"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("style: ruff", "what a finding costs"),
        ("style: ruff, cost: -1", "not a usable number"),
        ("style: no-such-linter, cost: 1", "is not installed"),
        ("style: ruff, cost: 1, settings: model.py", "failed with exit status 2"),
    ],
)
def test_a_linter_that_cannot_mark_is_refused(course, keys, message):
    with pytest.raises(InputError, match=message):
        style(course, keys)


@given(strategies.lists(strategies.sampled_from([*"#:1 \n[]()a-", "noqa", "type: ignore", "E1"])))
def test_any_text_can_be_read_and_keeps_its_shape(pieces):
    text = "".join(pieces)
    assert all(complaint.line > 0 for complaint in complaints_in(text))
    assert list(map(len, without_suppressions(text, "a.py").split("\n"))) == list(
        map(len, text.split("\n"))
    )
