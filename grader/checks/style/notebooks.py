"""Spares a notebook the findings that come of reading its cells as one Python file."""

import re

from grader.checks.style.linters import Complaint

_MAGIC = re.compile(r"^([ \t]*)get_ipython\(\)\..*\)$", re.MULTILINE)
_OF_FILES = frozenset(
    {
        *("E302", "E305", "W391", "I001"),  # Blank lines between cells.
        *("E402", "C0413"),  # An import in a later cell.
        *("B018", "W0104", "W0106"),  # An expression that is there to be displayed.
        *("D100", "C0114"),  # The module's docstring.
        *("W0107", "PIE790"),  # The `pass` that stands for a magic.
    }
)


def without_magics(text: str) -> str:
    """Blanks what stands for `%magic` and `!command` lines, which the student did not write."""
    return _MAGIC.sub(lambda line: f"{line[1]}pass" if line[1] else "# magic", text)


def applies_to_notebooks(complaint: Complaint) -> bool:
    return _OF_FILES.isdisjoint(complaint.rules) and "get_ipython" not in complaint.message
