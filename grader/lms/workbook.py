"""An `.xlsx` workbook, as the text that its cells stand for."""

import io
import re
import warnings
import zipfile
from datetime import datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from grader.core.errors import InputError
from grader.lms.tables import SAVE_AS_CSV

MAX_UNPACKED_BYTES = 50_000_000
MAX_CELLS = 1_000_000
_FORMULA = re.compile(r"[=+@]|-.")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_LITERAL = re.compile(r'"[^"]*"|\\.')
_EXACT_DIGITS = 15


def read_workbook(data: bytes, path: Path, is_copied: bool) -> dict[str, list[list[str]]]:
    """Returns the rows of each visible sheet, by its name.

    If the table `is_copied` to a gradebook, a length of time stays in hours, minutes and seconds.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(info.file_size for info in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = f"the limit of {MAX_UNPACKED_BYTES // 10**6} MB"
                raise InputError(f"unpacked, it is larger than {limit}", SAVE_AS_CSV, path)
        with warnings.catch_warnings(action="ignore"):
            values, formulas = (
                load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)
                for data_only in (True, False)
            )
            merged = _merged_ranges(data)
            return {
                sheet.title: _unmerged(
                    _rows(sheet, formulas[sheet.title], path, is_copied), merged[sheet.title]
                )
                for sheet in values.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # The zip, the XML and openpyxl each have exceptions of their own.
        cause = "it is a damaged workbook, or an archive that is not one"
        raise InputError(cause, SAVE_AS_CSV, path) from error


def _merged_ranges(data: bytes) -> dict[str, set[bytes]]:
    """Finds each sheet's merged cells, which openpyxl leaves out when it only reads."""
    reader = ExcelReader(io.BytesIO(data), read_only=True)
    reader.read_manifest()
    reader.read_workbook()
    return {
        sheet.name: set(_MERGED.findall(reader.archive.read(part.target)))
        for sheet, part in reader.parser.find_sheets()
        if part.target in reader.valid_files
    }


def _unmerged(rows: list[list[str]], ranges: set[bytes]) -> list[list[str]]:
    """Repeats a cell that is merged down several rows, such as a team's name, in each of them."""
    steps = 0
    for cells in sorted(ranges):
        column, first, _, last = range_boundaries(cells.decode())
        if not (first and column) or first > len(rows) or column > len(rows[0]):
            continue
        for row in rows[first:last]:
            if any(row):
                row[column - 1] = rows[first - 1][column - 1]
        if (steps := steps + len(rows[first:last])) > MAX_CELLS:
            raise ValueError("its merged cells overlap")
    return rows


def _rows(sheet: Any, as_typed: Any, path: Path, is_copied: bool) -> list[list[str]]:
    # Some programs state a sheet's size wrongly.
    sheet.reset_dimensions()
    as_typed.reset_dimensions()
    rows: list[list[str]] = []
    count, too_many = 0, f"it has more than the limit of {MAX_CELLS:,} cells"
    for cells, typed in zip(sheet.iter_rows(), as_typed.iter_rows(), strict=True):
        count += len(cells)
        if count > MAX_CELLS or len(rows) > 2 * MAX_CELLS:
            raise InputError(too_many, SAVE_AS_CSV, path)
        for cell, source in zip(cells, typed, strict=True):
            # A formula that gives empty text has the type `str`.
            if source.data_type == "f" and cell.value is None and cell.data_type != "str":
                cause = f"the formula in {source.coordinate} has never been worked out"
                raise InputError(cause, "Open it in a spreadsheet, and save it.", path, source.row)
        rows.append([_text(cell.value, cell.number_format or "", is_copied) for cell in cells])
        while rows[-1] and not rows[-1][-1]:
            rows[-1].pop()
    while rows and not rows[-1]:
        rows.pop()
    width = max(map(len, rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise InputError(too_many, SAVE_AS_CSV, path)
    return [row + [""] * (width - len(row)) for row in rows]


def _text(value: object, number_format: str, is_copied: bool) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime):
        shows_clock = "h" in re.sub(r'"[^"]*"|\[\$[^]]*\]', "", number_format.lower())
        if value.time() == time() and not shows_clock:
            return value.date().isoformat()
        return (value + timedelta(seconds=0.5)).isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        return _clock(value) if is_copied else f"{round(value.total_seconds() / 60)} minutes"
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format)
    text: str = unescape(str(value))  # A carriage return is stored as `_x000D_`.
    # In the workbook it is text, but a spreadsheet would run it from a CSV file.
    return f" {text}" if _FORMULA.match(text) else text


def _clock(length: timedelta) -> str:
    minutes, seconds = divmod(round(abs(length.total_seconds())), 60)
    return f"{'-' * (length < timedelta())}{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _number(value: float, number_format: str) -> str:
    number = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    if abs(value) >= 10**_EXACT_DIGITS:
        return f"{number.normalize():E}"  # In this form, a roster's reader knows it as rounded.
    if "%" in _LITERAL.sub("", number_format):
        return f"{(number * 100).normalize():f}%"
    if "%" in number_format:  # As in `0"%"`, which only adds the sign.
        return f"{number:f}%"
    # An id kept as a number shows its leading zeros only through a format such as `000000`.
    digits = len(number_format) if set(number_format) == {"0"} else 0
    return f"{number:f}".zfill(digits)
