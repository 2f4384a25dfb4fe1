"""Exported feedback places a comment on a notebook where its student can find it."""

import json

from helpers import write


def test_a_comment_on_a_notebook_is_exported_with_its_cell(lab):
    cells = [{"cell_type": "code", "source": text} for text in ("x = 1", lab.right)]
    (lab.folder / "class/bob/lab.py").unlink()
    write(lab.folder, {"class/bob/lab.ipynb": json.dumps({"nbformat": 4, "cells": cells})})
    lab.grade()
    line = lab["bob"]["sources"]["lab.ipynb"].split("\n").index("    return 2 * n") + 1
    lab.open().finish("bob").do("AddComment", text="Good.", file=0, first=line, last=line)
    assert "lab.ipynb, cell 2, line 2: Good." in lab.export()["bob"]["Feedback"]
