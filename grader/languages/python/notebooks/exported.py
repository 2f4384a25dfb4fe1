"""The cells of a script that Jupyter has exported."""

import json
import re

from grader.languages.python.notebooks.magics import shell_call

_PROMPT = re.compile(r"^# In\[[ \d*]*\]:[ \t]*\n", re.MULTILINE)
_MARKDOWN = re.compile(r"(?:\A|\n\n\n)((?:#.*\n|\n)+)\Z")
_HEADER = re.compile(r"\A(#!.*\n)?(# coding.*\n)?")


def is_exported(text: str) -> bool:
    return bool(_PROMPT.search(text))


def as_notebook(text: str) -> str:
    """Returns the notebook that the script came from, as far as the script shows it."""
    cells = []
    for index, part in enumerate(_PROMPT.split(_HEADER.sub("", text))):
        # Jupyter leaves two blank lines after a code cell, and writes Markdown as comments.
        after = _MARKDOWN.search(part, 0 if index == 0 else 3)
        code = (part[: after.start()] if after else part).strip("\n")
        if code or index:
            cells.append({"cell_type": "code", "source": _with_cell_magic(code)})
        for block in re.split(r"\n\n+", after[1].strip()) if after and after[1].strip() else ():
            cells.append({"cell_type": "markdown", "source": re.sub(r"(?m)^# ?", "", block)})
    return json.dumps({"nbformat": 4, "cells": cells})


def _with_cell_magic(code: str) -> str:
    match None if "\n" in code else shell_call(code):
        case "", "run_cell_magic", [name, arguments, body]:
            return f"%%{name} {arguments}".strip() + f"\n{body}"
    return code
