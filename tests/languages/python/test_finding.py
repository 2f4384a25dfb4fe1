"""The file to mark is found under other names, and never guessed at."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.errors import GraderError, InputError
from grader.languages.api import Assignment, NothingToMark
from grader.languages.python.loading.discovery import find_main
from grader.languages.registry import PYTHON
from grader.scheme.model import Scheme
from helpers import ROOT

RIGHT, WRONG = "def greet(): return 'café'\n", "def greet(): return 'no'\n"
STARTER = "def greet():\n    raise NotImplementedError\n"


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Mine"}, *code]})


@pytest.fixture
def lab(course):
    checks = "- {id: a, marks: 1, examples: [greet()]}"
    return course(RIGHT, checks, "starter: starter.py", {"starter.py": STARTER})


@pytest.mark.parametrize(
    ("files", "flagged"),
    [
        ({"cw/final/lab.py": RIGHT, "notes.txt": "hello"}, False),
        ({"lab.py": RIGHT, "lab_old.py": WRONG, "test_lab.py": "from lab import greet"}, False),
        ({"lab.py": RIGHT, "copy/lab.py": RIGHT}, False),
        ({"lab.py": RIGHT, "starter/lab.py": STARTER}, False),
        ({"lab.py": RIGHT, "draft.py": "def ("}, False),
        ({"lab.py": "from words import *", "words.py": RIGHT}, False),
        ({"lab.py": "from json import greet", "json.py": RIGHT}, False),
        ({"lab.py": "from p.words import greet", "p/words.py": RIGHT}, False),
        (
            {"lab.py": "from p import *", "p/__init__.py": "from .w import *", "p/w.py": RIGHT},
            False,
        ),
        ({"lab.py": "def greet(): return open('d.txt').read()", "d.txt": "café"}, False),
        ({"lab.py": RIGHT.encode("utf-8-sig").replace(b"\n", b"\r\n")}, False),
        ({"lab.py": f"# coding: mac-roman\n{RIGHT}".encode("mac-roman")}, False),
        ({"lab.py": RIGHT.encode("cp1252")}, True),
        ({"lab.py": RIGHT.encode("utf-16")}, True),
        ({"lab.py": "from words import *", "words.py": "input()\n" + RIGHT}, True),
        ({"lab.py": "from p import (\n w,\n)\ngreet = w.greet", "p/w.py": RIGHT}, False),
        ({"lab.py": "import sys\nsys.path += ['x']\nfrom w import *", "x/w.py": RIGHT}, False),
        ({"lab.py": "def greet():\n import w\n return w.greet()", "w.py": RIGHT + "input()"}, True),
        ({"lab.py": "def greet():\n    pass", "lab (1).py": RIGHT}, True),
        ({"lab.py": "import work\nprint(work.greet())", "work.py": RIGHT}, True),
        ({"lab.ipynb": notebook(RIGHT, " greet()")}, True),
        ({"lab.ipynb.txt": notebook(RIGHT)}, True),
        ({"lab.ipynb.py": RIGHT}, True),
        ({"Lab (1).py": RIGHT}, True),
        ({"LAB.PY": RIGHT}, True),
        ({"lab.py.txt": RIGHT}, True),
        ({"lab": RIGHT}, True),
        ({"answers.txt": RIGHT, "readme.txt": "hello"}, True),
        ({"homework.py": RIGHT, "play.py": "print(1)"}, True),
        ({"lab.py": STARTER, "lab (1).py": RIGHT}, True),
        ({"lab.py": "", "mine.py": RIGHT}, True),
        ({"lab.ipynb-1/lab.py": STARTER, "lab.ipynb-1/mine.py": RIGHT}, True),
        (
            {
                "Untitled.ipynb": notebook(
                    "%matplotlib inline\n!pip install x", "%%bash\nls (", RIGHT
                )
            },
            True,
        ),
    ],
)
def test_the_work_is_found(lab, files, flagged):
    result = lab.mark(files)
    assert (result.score, bool(result.flags)) == (1, flagged)


@pytest.mark.parametrize(
    ("word", "encoding", "stray"),
    [("Привет", "cp1251", b""), ("こんにちは", "cp932", b""), ("café", "utf-8", b"# it\x92s")],
)
def test_text_that_is_misread_costs_no_marks(course, word, encoding, stray):
    right, check = f"def greet(): return '{word}'\n", "- {id: a, marks: 1, examples: [greet()]}"
    saved = right.encode(encoding) + stray
    lab = course(right, check)
    result = lab.mark({"lab.py": saved})
    assert (result.status, "Save it as UTF-8" in result.reason) == ("not_graded", True)
    in_a_comment = b"# " + saved + f"\ndef greet(): return {word!a}".encode()
    assert lab.mark({"lab.py": in_a_comment}).score == 1
    with pytest.raises(InputError, match="neither Unicode"):
        course(saved, check)


@pytest.mark.parametrize(
    ("word", "encoding"), [("Cześć", "cp1250"), ("Да", "cp1251"), ("Café", "mac_roman")]
)
def test_a_few_misread_letters_cost_no_marks(course, word, encoding):
    right = f"def greet(): return '{word}'\n"
    lab = course(right, "- {id: a, marks: 1, examples: [greet()]}")
    result = lab.mark({"lab.py": right.encode(encoding)})
    assert (result.status, "Save it as UTF-8" in result.reason) == ("not_graded", True)


def test_a_wrong_answer_in_windows_1252_is_marked(course):
    lab = course("def greet(): return 'Café'\n", "- {id: a, marks: 1, examples: [greet()]}")
    for wrong in "Café!", "Cafe":
        result = lab.mark({"lab.py": f"def greet(): return '{wrong}'  # Zoë\n".encode("cp1252")})
        assert (result.status, result.score) == ("graded", 0)


@pytest.mark.parametrize(
    "names",
    [
        ("a/lab.py", "b/lab.py"),
        ("lab (1).py", "lab (2).py"),
        ("one.py", "two.py"),
        ("lab.py", "v2/lab.py"),
    ],
)
def test_two_equal_candidates_are_not_graded(lab, names):
    result = lab.mark(dict(zip(names, (RIGHT, WRONG), strict=True)))
    assert (result.status, result.score) == ("not_graded", None)
    assert all(name in result.reason for name in names)


def test_the_right_name_does_not_beat_a_file_with_more_of_the_work(course):
    both = RIGHT + "def part(): return 1"
    lab = course(both, "- {id: a, marks: 1, examples: [greet(), part()]}")
    assert "Lab.py and old/lab.py" in lab.mark({"old/lab.py": RIGHT, "Lab.py": both}).reason


def test_no_code_is_zero_and_flagged(lab):
    result = lab.mark({"notes.txt": "Tomorrow."})
    assert (result.score, "notes.txt" in result.flags[0]) == (0, True)


def test_the_courses_files_replace_the_students_copies(course):
    work = "from words import WORD\ndef greet(): return WORD + open('data/end.txt').read()"
    files = {"words.py": "WORD = 'caf'", "data/end.txt": "é"}
    checks = "- {id: a, marks: 1, examples: [greet() == 'café']}"
    lab = course(work, checks, "provide: [words.py, data]", files)
    assert lab.mark({"lab.py": work, "words.py": "WORD = 'x'", "data/end.txt": "y"}).score == 1


def test_a_copy_of_a_provided_folder_is_not_the_work(course):
    checks, files = "- {id: a, marks: 1, examples: [greet()]}", {"lib/given.py": WRONG}
    lab = course(RIGHT, checks, "provide: [lib]", files)
    assert lab.mark({"cw/mine.py": RIGHT, "cw/lib/given.py": WRONG}).score == 1


names = st.lists(st.sampled_from(["lab", "a", "/b", " (1)", ".py", ".txt", ".ipynb"]), min_size=1)
contents = st.binary(max_size=20) | st.sampled_from(
    [RIGHT.encode(), b'{"cells": [1]}', b"#coding: hex\n\xff"]
)


@given(st.dictionaries(names.map(lambda parts: "x" + "".join(parts)), contents, max_size=4))
def test_the_choice_does_not_depend_on_the_order_of_the_files(files):
    scheme = Scheme(format=1, title="", file="lab.py", reference="", checks=())

    def choice(files):
        try:
            return find_main(files, Assignment(scheme, ROOT, frozenset(["greet"]), language=PYTHON))
        except (GraderError, NothingToMark) as refusal:
            return str(refusal)

    assert choice(files) == choice(dict(reversed(files.items())))


NFD = "cafe\u0301"
FROM_FILE = "def greet(): return open({}, encoding='utf-8').read()"


@pytest.mark.parametrize(
    "files",
    [
        {"p/__init__.py": "", "p/lab.py": "from .w import greet", "p/w.py": RIGHT},
        {
            "p/__init__.py": "from .lab import greet",
            "p/lab.py": "from .w import *",
            "p/w.py": RIGHT,
        },
        {"p/q/lab.py": "from ..w import greet", "p/w.py": RIGHT},
        {"__init__.py": "", "lab.py": "from . import w\ngreet = w.greet", "w.py": RIGHT},
        {"cw/src/lab.py": "from src.w import greet", "cw/src/w.py": RIGHT},
        {"src/lab.py": "from w import greet", "w.py": RIGHT, "old/w.py": WRONG},
        {"lab.py": "from p.w import greet", "src/p/w.py": RIGHT},
        {"lab/__init__.py": "from .w import greet", "lab/w.py": RIGHT},
        {
            "lab.py": "from p import *\ngreet = w.greet",
            "p/__init__.py": "__all__ = ['w']",
            "p/w.py": RIGHT,
        },
        {
            "lab.py": "import sys\nsys.path.append('b')\nfrom w import *",
            "a/w.py": WRONG,
            "b/w.py": RIGHT,
        },
        {"lab.py": "from w_copy import greet", "w_copy.py": RIGHT, "w.py": WRONG},
        {"lab.py": "from grader import greet", "grader.py": RIGHT},
        {"lab.py": "import os, json\nos.sep, json.dumps\n" + RIGHT, "os.py": "", "json/a.py": ""},
        {"lab.py": "from café import greet", f"{NFD}.py": RIGHT},
        {"lab.py": f"from {NFD}.w import greet", "café/w.py": RIGHT},
        {"lab.py": FROM_FILE.format("'café.txt'"), f"{NFD}.txt": "café"},
        {"lab.py": FROM_FILE.format(f"'{NFD}.txt'"), "café.txt": "café"},
        {
            "lab.py": "import importlib\ngreet = importlib.import_module(chr(119)).greet",
            "w.py": RIGHT,
        },
        {"lab.py": "open(__file__).close()\n" + RIGHT},
        {
            "src/lab.py": "from pathlib import Path\n"
            + FROM_FILE.format("Path(__file__).parent.parent / 'data' / 'd.txt'"),
            "data/d.txt": "café",
        },
    ],
)
def test_it_imports_as_at_home(lab, files):
    result = lab.mark(files)
    assert (result.score, result.flags) == (1, ())
    wrong = {name: text.replace("'café'", "'no'") for name, text in files.items()}
    wrong |= {name: "no" for name in files if name.endswith(".txt")}
    assert lab.mark(wrong).score == 0


@pytest.mark.parametrize(
    "name", ["lab.py", "lab.json", "lab.ipynb.json", "download", "lab.ipynb-1.txt"]
)
def test_a_notebook_is_known_by_its_content(lab, name):
    assert lab.mark({name: notebook(RIGHT)}).score == 1


def test_a_notebook_in_the_old_format_is_read(lab):
    cells = [{"cell_type": "code", "input": [RIGHT], "outputs": []}]
    assert lab.mark({"lab.ipynb": json.dumps({"worksheets": [{"cells": cells}]})}).score == 1


def test_a_damaged_notebook_is_not_graded_unless_the_work_is_beside_it(lab):
    damaged = notebook(RIGHT)[:-5]
    beside = lab.mark({"lab.py": RIGHT, "notes.ipynb": damaged})
    assert (beside.score, "notes.ipynb cannot be read" in beside.flags[0]) == (1, True)
    assert (
        "mine.ipynb cannot be read" in lab.mark({"lab.py": STARTER, "mine.ipynb": damaged}).reason
    )


@pytest.mark.parametrize("files", [{}, {"lab.py": ""}, {"lab.py": "# To do"}, {"lab.py": STARTER}])
def test_an_empty_hand_in_is_flagged(lab, files):
    result = lab.mark(files)
    assert (result.score, len(result.flags)) == (0, 1)


def test_the_work_is_found_among_as_many_files_as_are_allowed(lab):
    files = {f"other/m{n}.py": f"import os, m{n + 1}\ndef greet(): return {n}" for n in range(1999)}
    assert lab.mark(files | {"lab.py": RIGHT}).score == 1


@pytest.mark.parametrize(
    "cells",
    [
        ["%matplotlib inline\ndef greet():\n    return ('caf%s'\n        % 'é')"],
        ["!echo it's\nfiles = !ls", "%time WORD = 'café'", "def greet(): return WORD"],
    ],
)
def test_only_a_notebooks_magics_are_left_out(lab, cells):
    result = lab.mark({"lab.ipynb": notebook(*cells)})
    assert (result.score, [repair.kind for repair in result.repairs]) == (1, ["file"])


def test_a_file_that_only_calls_the_function_is_not_the_work(lab):
    driver = "import work\nif __name__ == '__main__':\n    greet = work.greet()"
    result = lab.mark({"lab.py": driver, "work.py": RIGHT})
    assert (result.score, list(result.sources)) == (1, ["work.py"])
