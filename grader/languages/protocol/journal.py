"""How a worker reports what the reference really does. Workers import this too.

Each entry is a line of JSON on standard error, between two markers. Unlike the reply pipe, that is
free in every kind of worker. A student's worker never keeps a journal.
"""

from itertools import islice
from typing import Any

VARIABLE = "GRADER_JOURNAL"
"""Its value is a JSON list of the names of the files whose calls are to be reported."""
START, END = b"\0journal:", b"\0\n"
_MOST_VALUES = 200
_LONGEST_TEXT = 2000


def values_in(value: object) -> list[str | int | float]:
    """Lists the numbers and strings in plain data, in order. It runs none of the work's code."""
    found: list[str | int | float] = []
    pending: list[Any] = [value]
    for _ in range(_MOST_VALUES):
        if not pending:
            break
        item = pending.pop()
        if type(item) is float or (type(item) is int and item.bit_length() < _LONGEST_TEXT):
            found.append(item)
        elif type(item) is str:
            found.append(item[:_LONGEST_TEXT])
        elif type(item) in (list, tuple, set, frozenset, dict):
            items = item.items() if type(item) is dict else item
            pending += reversed(list(islice(items, _MOST_VALUES)))
    return found
