"""Where one table first differs from another."""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any, Literal, NamedTuple

from grader.core.values.data import Column, Labels, Table, is_missing

Equal = Callable[[Any, Any], bool]
Row = tuple[Any, ...]

_MAX_SEARCHED = 300
"""The most rows among which each is compared with every other, to say which has no partner."""


class Difference(NamedTuple):
    what: Literal[
        "kind", "heading", "dtype", "categories", "name", "label", "cell", "length", "row"
    ]
    """`length` is for a table that ends too soon or too late; `row` for one with no partner."""
    column: int | None = None
    expected_row: int | None = None
    returned_row: int | None = None


def aligned(expected: Table, returned: Table, ignore: Collection[str]) -> tuple[Table, Table]:
    """Makes two tables alike in what a check's `ignore` lists."""
    if "column-order" in ignore:
        returned = _with_columns_as(expected.headings, returned)
    if "row-numbers" in ignore and expected.index.are_numbers and returned.index.are_numbers:
        expected, returned = _renumbered(expected), _renumbered(returned)
    return expected, returned


def _with_columns_as(wanted: Labels, table: Table) -> Table:
    """Puts the columns in the wanted order, with any others last."""
    places = {repr(_label(heading)): place for place, heading in enumerate(wanted)}
    if len(places) < len(wanted):
        return table  # Only their order tells columns of one name apart.
    ranks = [places.get(repr(_label(heading)), len(places)) for heading in table.headings]
    order = sorted(range(len(ranks)), key=lambda place: ranks[place])
    columns = [table.columns[place] for place in order]
    return Table(table.is_series, table.index, table.headings.taken(order), columns)


def _renumbered(table: Table) -> Table:
    return Table(table.is_series, Labels.numbered(len(table.index)), table.headings, table.columns)


def first_difference(
    expected: Table, returned: Table, equal: Equal, paired: Equal | None, strict: bool
) -> Difference | None:
    """Compares headings, then rows. With `paired`, which matches up rows, any order will do.

    Only if `strict` do the dtypes count, and the names of a series and of an index.
    """
    if expected.is_series != returned.is_series:
        return Difference("kind")
    if not expected.is_series:
        wanted, given = (list(map(_label, table.headings)) for table in (expected, returned))
        column = _first_unequal(wanted, given, equal)
        if column is not None:
            return Difference("heading", column)
    if strict and (difference := _in_types(expected, returned)):
        return difference
    if paired:
        return _in_any_order(expected, returned, equal, paired)
    return _in_order(expected, returned, equal)


def _first_unequal(expected: list[Any], returned: list[Any], equal: Equal) -> int | None:
    for place, (one, other) in enumerate(zip(expected, returned, strict=False)):
        if not equal(_cell(one), _cell(other)):
            return place
    return None if len(expected) == len(returned) else min(len(expected), len(returned))


def _cell(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_cell, value))
    if isinstance(value, datetime) and value.tzinfo:
        # The same moment in another zone is equal in Python, but has not been converted.
        return value.replace(tzinfo=None), str(value.utcoffset())
    return None if is_missing(value) else value


def _label(value: Any) -> Any:
    """Puts a label's numbers out of a tolerance's reach: 2020 is not nearly 2021."""
    if type(value) is tuple:  # A label with several levels.
        return tuple(map(_label, value))
    if isinstance(value, int | float) and not is_missing(value):
        return "number", str(int(value)) if value % 1 == 0 else f"{value:.10g}"
    return _cell(value)


def _dtype_of(column: Column) -> str:
    """Names a column's dtype, without what differs between versions of pandas."""
    if column.dtype in ("str", "string", "object"):
        return "text or objects"
    return column.dtype.partition("[")[0]


def _categories_of(column: Column) -> tuple[bool, list[str]]:
    names = [repr(_label(category)) for category in column.categories or ()]
    return column.ordered, names if column.ordered else sorted(names)


def _in_types(expected: Table, returned: Table) -> Difference | None:
    for column, pair in enumerate(zip(expected.columns, returned.columns, strict=True)):
        if _dtype_of(pair[0]) != _dtype_of(pair[1]):
            return Difference("dtype", column)
        if _categories_of(pair[0]) != _categories_of(pair[1]):
            return Difference("categories", column)
    if expected.index.names != returned.index.names:
        return Difference("name")
    return Difference("name", 0) if expected.headings != returned.headings else None


def _rows(table: Table, with_labels: bool) -> list[Row]:
    labels = map(_label, table.index) if with_labels else [None] * len(table.index)
    return list(zip(labels, *(map(_cell, column) for column in table.columns), strict=True))


def _in_order(expected: Table, returned: Table, equal: Equal) -> Difference | None:
    pairs = zip(_rows(expected, True), _rows(returned, True), strict=False)
    relabelled = None
    for row, (one, other) in enumerate(pairs):
        column = _first_unequal(list(one[1:]), list(other[1:]), equal)
        if column is not None:
            return _stray_row(expected, returned, row) or Difference("cell", column, row, row)
        if relabelled is None and not equal(one[0], other[0]):
            relabelled = Difference("label", None, row, row)
    if len(expected.index) != len(returned.index):
        row = min(len(expected.index), len(returned.index))
        return Difference("length", None, row, row)
    return relabelled


def _stray_row(expected: Table, returned: Table, row: int) -> Difference | None:
    """Tells from the labels whether one table has a row here that the other lacks."""
    if len(expected.index) > len(returned.index) and expected.index[row] not in returned.index:
        return Difference("row", None, row, None)
    if len(expected.index) < len(returned.index) and returned.index[row] not in expected.index:
        return Difference("row", None, None, row)
    return None


def _in_any_order(
    expected: Table, returned: Table, equal: Equal, paired: Equal
) -> Difference | None:
    # Row numbers say only what order the rows were in. But a Series may be keyed by numbers.
    index = expected.index
    is_default = index.are_positions and index.levels[0].dtype == index.RANGE
    is_numbered = is_default if expected.is_series else index.are_numbers
    with_labels = not (is_numbered and returned.index.are_numbers)
    wanted, given = _rows(expected, with_labels), _rows(returned, with_labels)
    if paired(list(map(_keyed, wanted)), list(map(_keyed, given))):
        return None
    lacking, spare = _without_partners(wanted, given, equal)
    if not lacking or not spare:
        return Difference("row", None, min(lacking, default=None), min(spare, default=None))
    # The spare row that is most like the first lacking one is probably the attempt at it.
    row = lacking[0]
    if with_labels:
        namesakes = [candidate for candidate in spare if equal(wanted[row][0], given[candidate][0])]
        if not namesakes and len(wanted) > len(given):
            return Difference("row", None, row, None)
        spare = namesakes or spare
    nearest = max(
        spare[:_MAX_SEARCHED], key=lambda candidate: sum(map(equal, wanted[row], given[candidate]))
    )
    column = _first_unequal(list(wanted[row][1:]), list(given[nearest][1:]), equal)
    return Difference("label" if column is None else "cell", column, row, nearest)


def _keyed(row: Row) -> Row:
    """Puts what must be equal exactly first, so that sorting brings partners together."""
    label, *cells = row
    words = [cell if isinstance(cell, str) else "" for cell in cells]
    return label, words, cells


def _without_partners(
    wanted: list[Row], given: list[Row], equal: Equal
) -> tuple[list[int], list[int]]:
    """Lists the places of the rows that are lacking, and of those that are left over."""
    places: dict[str, list[int]] = {}
    for place, row in reversed(list(enumerate(given))):
        places.setdefault(repr(row), []).append(place)
    lacking = []
    for place, row in enumerate(wanted):
        if same := places.get(repr(row)):
            same.pop()
        else:
            lacking.append(place)
    spare = sorted(place for same in places.values() for place in same)
    for place in lacking[:_MAX_SEARCHED]:
        near = (
            candidate
            for candidate in spare[:_MAX_SEARCHED]
            if equal(wanted[place], given[candidate])
        )
        if (partner := next(near, None)) is not None:
            lacking.remove(place)
            spare.remove(partner)
    return lacking, spare
