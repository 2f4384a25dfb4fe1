"""More tables and arrays like those in a scheme's examples."""

import copy
import random
from typing import Any

from grader.core.values.data import Array, Labels, Table

_MOST_ROWS = 12


def some_rows(table: Table, chooser: random.Random) -> Table:
    """Keeps a few rows in their order, which is as valid as the whole table if anything is."""
    length = len(table.index)
    if length < 3:
        return table
    rows = sorted(chooser.sample(range(length), chooser.randint(2, min(length - 1, _MOST_ROWS))))
    index = Labels.numbered(len(rows)) if table.index.are_positions else table.index.taken(rows)
    columns = [column.taken(rows) for column in table.columns]
    return Table(table.is_series, index, table.headings, columns)


def one_item_changed(array: Array, chooser: random.Random) -> Array:
    """Gives one item the value of another, and so keeps the shape, the dtype and the range."""
    if 0 in array.shape:
        return array
    changed = Array(array.dtype, array.shape, copy.deepcopy(list(array)))

    def place() -> tuple[list[Any], int]:
        row: list[Any] = changed
        for _ in array.shape[1:]:
            row = chooser.choice(row)
        return row, chooser.randrange(len(row))

    (row, at), (other_row, other_at) = place(), place()
    row[at] = other_row[other_at]
    return changed
