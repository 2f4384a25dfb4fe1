"""The corner of two tables in which they first differ, small enough to take in at once."""

from datetime import date, datetime, time, timedelta
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from grader.core.values.compare import Comparison
from grader.core.values.data import Array, Column, Instance, Labels, Scalar, Table, is_missing
from grader.core.values.show import show
from grader.core.values.tables import Difference, aligned
from grader.core.values.text import CUT, cut_alike, plural, printable

_ROWS, _COLUMNS, _CELL_WIDTH = 5, 5, 24


class Grid(Struct, frozen=True, omit_defaults=True):
    """Part of a table as text. The first row has the headings, and the first column the labels."""

    rows: tuple[tuple[str, ...], ...]
    size: str
    marked: tuple[int, int] | None = None

    def lines(self) -> list[tuple[str, str, str]]:
        """Lays it out in columns. Each line is what comes before the mark, in it and after it."""
        rows = [list(row) for row in self.rows]
        if self.marked:
            row, column = self.marked
            rows[row][column] = f">{rows[row][column]}<"
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = []
        for number, cells in enumerate(rows):
            padded = [f"{cell:>{width}}  " for cell, width in zip(cells, widths, strict=True)]
            at = self.marked[1] if self.marked and self.marked[0] == number else None
            if at is None:
                lines.append(("".join(padded).rstrip(), "", ""))
            else:
                before = "".join(padded[:at]) + " " * (widths[at] - len(cells[at]))
                lines.append((before, cells[at], f"  {''.join(padded[at + 1 :])}".rstrip()))
        return lines

    def __str__(self) -> str:
        return "\n".join([self.size, *map("".join, self.lines())])


class Tables(Struct, frozen=True, omit_defaults=True):
    expected: Grid
    returned: Grid
    note: str
    """Says in words how they differ."""


def tables_of(expected: Any, returned: Any, comparison: Comparison) -> Tables | None:
    """Shows the first difference, if it lies in a table or in an array of two dimensions."""
    has_array = isinstance(expected, Array) or isinstance(returned, Array)
    if has_array and _is_matrix(expected) and _is_matrix(returned):
        expected, returned = _as_table(expected), _as_table(returned)
        comparison = replace(comparison, strict_types=False, ignore=())
    if isinstance(expected, Table) and isinstance(returned, Table):
        expected, returned = aligned(expected, returned, comparison.ignore)
        difference = comparison.difference(expected, returned)
        return _shown(expected, returned, difference, comparison) if difference else None
    inner = replace(comparison, any_order=False)
    for where, one, other in () if comparison.any_order else _items(expected, returned):
        if not inner.matches(one, other):
            tables = tables_of(one, other, inner)
            return tables and replace(tables, note=f"This is {where}. {tables.note}")
    return None


def preview(value: Any) -> str:
    """Shows the start of a table that has nothing to be set beside. Any other value gives ""."""
    return str(_grid(value, Difference("kind"), None, None)) if isinstance(value, Table) else ""


def _items(expected: Any, returned: Any) -> list[tuple[str, Any, Any]]:
    if isinstance(expected, Instance) and isinstance(returned, Instance):
        expected, returned = expected.compared, returned.compared
    if isinstance(expected, dict) and isinstance(returned, dict):
        keys = [key for key in expected if key in returned]
        return [(f"the item {_quoted(key)}", expected[key], returned[key]) for key in keys]
    if isinstance(expected, list | tuple) and isinstance(returned, list | tuple):
        pairs = enumerate(zip(expected, returned, strict=False))
        return [(f"the item at index {index}", one, other) for index, (one, other) in pairs]
    return []


def _is_matrix(value: Any) -> bool:
    if not isinstance(value, list | tuple) or not value:
        return False
    is_even = all(isinstance(row, list | tuple) and len(row) == len(value[0]) for row in value)
    return is_even and not any(isinstance(cell, list | tuple) for cell in value[0])


def _as_table(rows: Any) -> Table:
    columns = [Column("", column) for column in zip(*rows, strict=True)]
    return Table(False, Labels.numbered(len(rows)), Labels.numbered(len(columns)), columns)


def _shown(expected: Table, returned: Table, at: Difference, comparison: Comparison) -> Tables:
    sides = (expected, at.expected_row), (returned, at.returned_row)
    points = [_point(table, at, row) for table, row in sides]
    texts = [_text(value) for values in points for value in values]
    if len(texts) == 2 and (texts[0].strip() == texts[1].strip() or at.what == "heading"):
        texts = [show(value) for values in points for value in values]  # Such as 1 and "1".
    rounded = [_short(value) for values in points for value in values if type(value) is float]
    if len(rounded) == 2 and rounded[0] != rounded[1]:
        texts = rounded  # The further digits would only distract.
    cut = iter(cut_alike(texts, _CELL_WIDTH * 2))
    grids = [
        _grid(table, at, row, next(cut) if values else None)
        for (table, row), values in zip(sides, points, strict=True)
    ]
    return Tables(grids[0], grids[1], printable(_note(expected, returned, at, comparison), 500))


def _point(table: Table, at: Difference, row: int | None) -> list[Any]:
    """Returns the value to mark, or nothing if this table has none at that place."""
    if row is not None and row < len(table.index):
        return [table.index[row] if at.column is None else table.columns[at.column][row]]
    has_column = row is None and at.column is not None and at.column < len(table.headings)
    return [table.headings[at.column]] if has_column and at.column is not None else []


def _grid(table: Table, at: Difference, row: int | None, marked: str | None) -> Grid:
    near = row if row is not None else at.expected_row or at.returned_row or 0
    rows = _window(len(table.index), near, _ROWS)
    columns = _window(len(table.columns), at.column or 0, _COLUMNS)

    def line(label: Any, cells: list[Any]) -> list[str]:
        return [
            _short(label),
            *(CUT if place is None else _short(cells[place]) for place in columns),
        ]

    names = ", ".join(_text(name) for name in table.index.names if name is not None)
    lines = [line(names, ["" if heading is None else heading for heading in table.headings])]
    for place in rows:
        if place is None:
            lines.append([CUT] * (len(columns) + 1))
        else:
            lines.append(line(table.index[place], [column[place] for column in table.columns]))
    mark = None
    if marked is not None:
        mark = (
            0 if row is None else rows.index(row) + 1,
            0 if at.column is None else columns.index(at.column) + 1,
        )
        lines[mark[0]][mark[1]] = marked
    size = plural(len(table.index), "row")
    if not table.is_series:
        size += f" × {plural(len(table.columns), 'column')}"
    return Grid(tuple(map(tuple, lines)), size, mark)


def _window(length: int, point: int, most: int) -> list[int | None]:
    """Chooses the places round a point. None stands for those that are left out."""
    start = max(min(point - most // 2, length - most), 0)
    places: list[int | None] = list(range(start, min(start + most, length)))
    if start:
        places.insert(0, None)
    if start + most < length:
        places.append(None)
    return places


def _text(value: Any) -> str:
    if is_missing(value):
        return "NaN" if isinstance(value, float) else repr(value).removeprefix("pd.")
    if isinstance(value, Scalar) and value.kind == "Period":
        value = str(value.args[0])
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        value = value.date()
    if isinstance(value, str | date | time | timedelta):
        return printable(str(value)).replace("\n", "\\n").replace("\t", "\\t")
    return show(value)


def _short(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) and len(repr(value)) > 10 else _text(value)
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 1] + CUT


def _quoted(label: Any) -> str:
    return f"`{_short(label).replace('`', chr(39))}`"


def _note(expected: Table, returned: Table, at: Difference, comparison: Comparison) -> str:
    if at.what == "kind":
        return "One is a Series, and the other a DataFrame."
    if at.what == "heading":
        return _about_columns(expected.headings, returned.headings)
    if at.what == "name":
        return f"The {'index' if at.column is None else 'Series'} has another name."
    if at.what == "dtype" and at.column is not None:
        wanted, given = (table.columns[at.column].dtype[:40] for table in (expected, returned))
        return f"The marked column has the dtype {given}, not {wanted}."
    if at.what == "categories":
        return "The marked column has other categories, or they are ordered otherwise."
    sizes = ""
    if len(expected.index) != len(returned.index):
        sizes = f"Yours has {plural(len(returned.index), 'row')}, not {len(expected.index)}. "
    if at.what == "length":
        return f"{sizes}They agree as far as both go."
    if at.what == "row":
        which = "should not be there" if at.expected_row is None else "is missing"
        return f"{sizes}The marked row {which}."
    if at.what == "label" and not comparison.any_order:
        return "The values are right, but the rows are labelled otherwise: look at the index."
    if not comparison.any_order and replace(comparison, any_order=True).matches(expected, returned):
        return "The rows are right, but in another order."
    where = f"row {_quoted(expected.index[at.expected_row or 0])}"
    if at.column is not None and not expected.is_series:
        where += f", column {_quoted(expected.headings[at.column])}"
    return f"{sizes}They first differ in {where}."


def _about_columns(expected: Labels, returned: Labels) -> str:
    if expected.are_positions and returned.are_positions:
        return f"Yours has {plural(len(returned), 'column')}, not {len(expected)}."
    remarks = []
    for one, other, words in (expected, returned, "lacks"), (returned, expected, "also has"):
        known = set(map(show, other))
        if lone := [_quoted(heading) for heading in one if show(heading) not in known]:
            more = f" and {len(lone) - 3} more" if len(lone) > 3 else ""
            remarks.append(f"Yours {words} the column {', '.join(lone[:3])}{more}.")
    if not remarks and len(expected) != len(returned):
        return "A column is repeated."
    return " ".join(remarks) or "The columns are right, but in another order."
