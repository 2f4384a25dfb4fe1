"""A notebook's lines are named by cell, as its student sees them, wherever they are shown."""

import json

import pytest

from helpers import write

pytestmark = pytest.mark.slow


def test_a_comment_on_a_notebook_is_placed_by_its_cell(lab):
    work = lab.folder / "class/bob/lab.py"
    cells = [{"cell_type": "code", "source": text} for text in ("x = 1", work.read_text("utf-8"))]
    work.unlink()
    write(lab.folder, {"class/bob/lab.ipynb": json.dumps({"nbformat": 4, "cells": cells})})
    lab.grade()
    line = lab["bob"]["sources"]["lab.ipynb"].split("\n").index("    return n * n") + 1
    tab = lab.open().finish("bob")
    said = tab.do("AddComment", text="A square.", file=0, first=line, last=line)
    assert said == "Saved. Commented on cell 2, line 2."
    assert "lab.ipynb, cell 2, line 2: A square." in lab.export()["bob"]["Feedback"]
    assert "<small>Line 2:2</small>A square." in lab.page("bob")
    assert "lab.ipynb, cell 2, line 2</a>." in lab.page("bob")
    group = tab.html.partition('href="#groups/')[2].partition('"')[0]
    assert 'data-line="2:2"' in tab.show(f"groups/{group}").html
