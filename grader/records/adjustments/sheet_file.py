"""Which file in a marks folder holds the adjustments: adjustments.csv, or the workbook beside it.

A file's time never decides, since copying or syncing a folder changes it.
"""

from pathlib import Path

from grader.core.errors import InputError
from grader.core.results.storage import ADJUSTMENTS
from grader.lms.tables import Table, read_table
from grader.scheme.policy import COLUMNS

ABOUT_THE_ROW = ("id", "name", "version")
"""The columns that grader fills in."""
_UNREAD_FORMATS = (".xls", ".ods", ".numbers")


def sheet_paths(folder: Path) -> tuple[Path, Path]:
    return folder / ADJUSTMENTS, (folder / ADJUSTMENTS).with_suffix(".xlsx")


def find_sheet(folder: Path, encoding: str | None) -> Path | None:
    """Returns the file to read. Of two, one must have nothing entered, or both the same cells."""
    text, workbook = sheet_paths(folder)
    for other in map(text.with_suffix, _UNREAD_FORMATS):
        if other.exists():
            cause = "it may hold decisions, and only CSV and .xlsx files are read"
            advice = f"Save it as {text.name} or {workbook.name}, then move it out of the folder."
            raise InputError(cause, advice, other)
    if not (text.exists() and workbook.exists()):
        return next((path for path in (text, workbook) if path.exists()), None)
    in_text, in_workbook = (_entries(read_table(p, COLUMNS, encoding)) for p in (text, workbook))
    if in_text and in_workbook and in_text != in_workbook:
        cause = f"{text.name} and {workbook.name} both hold decisions, and they differ"
        advice = "Put all of them in one, and move the other out of the folder."
        raise InputError(cause, advice, folder)
    return workbook if in_workbook and not in_text else text


def has_entries(sheet: Path, encoding: str | None) -> bool:
    """Returns True if staff have entered anything."""
    return bool(_entries(read_table(sheet, COLUMNS, encoding)))


def _entries(table: Table) -> set[tuple[str, str, str]]:
    """Returns each cell that staff filled in, with its row's id and its heading."""
    columns = set(range(len(table.header.cells))) - {*table.columns(*ABOUT_THE_ROW)}
    id_column = table.column("id")
    return {
        (row[id_column], table.header[column], row[column])
        for row in table.rows
        for column in columns
        if row[column]
    }
