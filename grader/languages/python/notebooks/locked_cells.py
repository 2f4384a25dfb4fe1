"""Puts back the cells that nbgrader has locked, which a student may have edited or deleted."""

from contextlib import suppress
from functools import lru_cache

from grader.core.notebook_file import Cell, NotANotebook, read_cells


def with_locked_cells(cells: list[Cell], starter: str) -> list[Cell]:
    """Returns the student's cells, with the starter's locked ones in their places."""
    released = _nbgrader_cells(starter)
    present = {cell.grade_id for cell in cells} & released.keys()
    if not present:
        return cells
    # A deleted cell goes before the next of the starter's that is still there.
    missing_before: dict[str, list[Cell]] = {}
    missing: list[Cell] = []
    for name, cell in released.items():
        if name in present:
            missing_before[name], missing = missing, []
        elif cell.is_locked:
            missing.append(cell)
    restored = []
    for cell in cells:
        if cell.grade_id not in missing_before:  # It is the student's own, or a pasted copy.
            restored.append(cell._replace(grade_id="", is_locked=False))
            continue
        restored += [
            lost._replace(number=cell.number) for lost in missing_before.pop(cell.grade_id)
        ]
        original = released[cell.grade_id]
        if original.is_locked:
            restored.append(original._replace(number=cell.number))
        else:
            restored.append(cell._replace(is_locked=False, is_test=False))
    return [*restored, *(lost._replace(number=cells[-1].number) for lost in missing)]


@lru_cache(maxsize=2)
def _nbgrader_cells(starter: str) -> dict[str, Cell]:
    with suppress(NotANotebook):
        return {cell.grade_id: cell for cell in read_cells(starter) if cell.grade_id}
    return {}
