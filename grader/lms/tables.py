"""Rosters, gradebooks and adjustment files, as people really save them.

    table = read_table(path, ["id", "mark"])
    for row in table.rows:
        print(row[table.column("id")], table.number(row, table.column("mark")))

Every cell is text, so ids keep their leading zeros. Each cell also keeps its source, which the
`csv` module cannot do, so that writing the table changes only the cells that were set.
"""

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from pathlib import Path

from grader.core.errors import InputError
from grader.core.values.decoding import encoding_of, is_in_other_code_page
from grader.lms.numbers import decimal_marks, parse_number

MAX_BYTES = 50_000_000
SPREADSHEET_ERROR = re.compile(
    r"#(NAME\?|REF!|VALUE!|DIV/0!|N/A|NUM!|NULL!|SPILL!|ERROR!)|Err:5\d\d"
)
ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_SEPARATORS = ",;\t|"
_ROWS_TO_SEARCH = 50
SAVE_AS_CSV = "Save it as CSV (UTF-8), and give that file."
_EXCEL_TEXT = re.compile(r'="(.*)"|\'(\d+)')
_SPLIT_NUMBER = re.compile(r",-?\d+,\d{1,3},")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)[\W_]+(?=\d)")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))


def name_key(text: str) -> str:
    """Reduces a name so that case, accents, spacing and punctuation make no difference."""
    return "".join(c for c in unicodedata.normalize("NFKD", text).casefold() if c.isalnum())


def loose_id(text: str) -> str:
    """Returns what is left of an id after a spreadsheet, or a person, has retyped it."""
    text = " ".join(text.casefold().split()).removeprefix("'").removeprefix("#")
    return re.sub(r"^0*(\d+?)(?:[.,]00?)?$", r"\1", text)


def heading_key(text: str) -> str:
    """Reduces a heading as `name_key` does, but keeps numbers apart: `Lab 1.1` is not `Lab 11`."""
    return ".".join(map(name_key, _BETWEEN_NUMBERS.split(text)))


@dataclass(eq=False)
class Row:
    line: int
    cells: list[str]
    """Unquoted and trimmed."""
    sources: list[str]
    ending: str

    def __getitem__(self, column: int | None) -> str:
        """Returns a cell, which is empty for a column that the table or this row lacks."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Table:
    def __init__(
        self, path: Path, lines: list[Row], header: int, separator: str, encoding: str, bom: str
    ) -> None:
        self.path, self.separator, self.encoding = path, separator, encoding
        self._lines, self._bom = lines, bom
        self.guessed_encoding = False
        self.header = lines[header]
        self.rows = [
            row for row in lines[header + 1 :] if any(row.cells) and row.cells != self.header.cells
        ]
        """The rows below the header, without blank ones or repeats of the header."""
        self._keys = [heading_key(cell) for cell in self.header.cells]
        self._quotes_all = all(source.startswith('"') for source in self.header.sources)

    def columns(self, *names: str) -> list[int]:
        """Lists every column that has one of these headings."""
        wanted = set(map(heading_key, names))
        return [column for column, key in enumerate(self._keys) if key in wanted]

    def column(self, *names: str) -> int | None:
        """Finds the column with the first of these headings that the table has."""
        for name in names:
            found = self.columns(name)
            if len(found) > 1:
                cause = f"{len(found)} columns are headed `{self.header[found[0]]}`"
                raise self.error(self.header, cause, "Rename or remove all but one.")
            if found:
                return found[0]
        return None

    def error(self, row: Row, cause: str, suggestion: str = "") -> InputError:
        return InputError(cause, suggestion, self.path, row.line)

    @cached_property
    def decimal_mark(self) -> str | None:
        """Returns the mark that the file's own numbers show, or None if that is in doubt."""
        marks = decimal_marks(cell for row in self.rows for cell in row.cells)
        if not marks and self.separator == ",":
            return "."
        return marks.pop() if len(marks) == 1 else None

    def number(self, row: Row, column: int | None) -> Decimal | None:
        """Reads a number, or None from an empty cell. Raises `InputError` for anything unclear."""
        try:
            return parse_number(row[column], self.decimal_mark) if row[column] else None
        except ValueError as error:
            raise self.error(row, f"under `{self.header[column]}`, {error}") from error

    def set(self, row: Row, column: int, text: str) -> None:
        """Changes a cell. Pass text that students wrote through `as_text` first."""
        for _ in range(len(row.cells), column + 1):
            row.cells.append("")
            row.sources.append('""' if self._quotes_all else "")
        if row.cells[column] == text:
            return
        quoted = self._quotes_all or row.sources[column].startswith('"')
        row.sources[column] = _quoted_if_need_be(text, self.separator, quoted)
        row.cells[column] = text

    def add_column(self, heading: str) -> int:
        column = max(len(row.cells) for row in [self.header, *self.rows])
        self.set(self.header, column, heading)
        self._keys = [heading_key(cell) for cell in self.header.cells]
        for row in self.rows:
            self.set(row, column, "")
        return column

    def keep_columns(self, columns: Sequence[int]) -> None:
        """Leaves only the header and its rows, each with just these cells, as importers want."""
        self._lines = [self.header, *self.rows]
        for row in self._lines:
            self.set(row, max(columns), row[max(columns)])
            row.cells = [row.cells[column] for column in columns]
            row.sources = [row.sources[column] for column in columns]
        self._keys = [heading_key(cell) for cell in self.header.cells]

    def use_commas(self) -> None:
        self.separator = ","
        for row in self._lines:
            row.sources = [_quoted_if_need_be(cell, ",") for cell in row.cells]

    @property
    def notices(self) -> list[str]:
        """Warns that a file which is not Unicode may have been misread."""
        if self.guessed_encoding:
            advice = "If names or comments look wrong, save it as CSV (UTF-8), or give --encoding."
            return [f"{self.path.name} is not Unicode, and was read as {self.encoding}. {advice}"]
        return []

    def to_bytes(self) -> bytes:
        """Writes the table in its own encoding, or as UTF-8 if that lacks a new character."""
        text = "".join(self.separator.join(row.sources) + row.ending for row in self._lines)
        try:
            return (self._bom + text).encode(self.encoding)
        except UnicodeEncodeError:
            return text.encode("utf-8-sig")


def _quoted_if_need_be(text: str, separator: str, always: bool = False) -> str:
    if always or re.search(f'["\r\n{separator}]', text):
        return '"' + text.replace('"', '""') + '"'
    return text


def read_table(
    path: Path,
    headings: Iterable[str],
    encoding: str | None = None,
    unheaded: Callable[[list[Row]], bool] | None = None,
    is_copied: bool = False,
) -> Table:
    """Reads a table whose header is the row with the most `headings`, whatever stands above it.

    `encoding` applies only to text that is not Unicode. `unheaded` recognises a table by the rows
    under a header whose words are not known. A table that `is_copied` may be written out again.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from error
    if len(data) > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB", file=path)
    headings = list(headings)
    keys = set(map(heading_key, headings))
    if data.startswith(b"PK\x03\x04"):
        texts, used = _sheets_as_text(data, path, is_copied), "utf-8"
    else:
        text, used = _decoded(data, path, encoding)
        texts = {"": text}
    tables = {}
    for name, text in texts.items():
        bom = "\ufeff" if text.startswith("\ufeff") else ""
        separator, header = _find_header(text.removeprefix(bom), keys, unheaded)
        if header is not None:
            rows = list(_split(text.removeprefix(bom), separator))
            tables[name] = Table(path, rows, header, separator, used, bom)
    if not tables:
        examples = ", ".join(f"`{name}`" for name in headings[:6])
        is_empty = not any(text.strip("\ufeff, \r\n\t") for text in texts.values())
        cause = "it is empty" if is_empty else "no row of headings was found in it"
        raise InputError(cause, f"It needs a row with headings such as {examples}.", path)
    if len(tables) > 1:
        cause = f"its sheets {' and '.join(f'`{name}`' for name in tables)} each hold such a table"
        raise InputError(cause, "Hide all but one, or save that one as CSV.", path)
    (table,) = tables.values()
    table.guessed_encoding = not encoding and not used.startswith("utf")
    _refuse_broken_rows(table)
    return table


def _sheets_as_text(data: bytes, path: Path, is_copied: bool) -> dict[str, str]:
    from grader.lms.workbook import read_workbook

    def line(cells: list[str]) -> str:
        return ",".join(_quoted_if_need_be(cell, ",") for cell in cells) + "\r\n"

    sheets = read_workbook(data, path, is_copied)
    return {name: "\ufeff" + "".join(map(line, rows)) for name, rows in sheets.items()}


def _decoded(data: bytes, path: Path, stated: str | None) -> tuple[str, str]:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is an old workbook, or has a password", SAVE_AS_CSV, path)
    # With no `-sig`, and the byte order named, the mark stays in the text and is written back.
    encoding = encoding_of(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    if not encoding.startswith("utf") and b"\0" not in data:
        if not stated and is_in_other_code_page(data):
            advice = "Save it as CSV (UTF-8), or give `grade` its --encoding, such as cp1251."
            raise InputError("it is neither Unicode nor Windows-1252", advice, path)
        encoding = stated or encoding
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise InputError(f"it is not in {encoding}", SAVE_AS_CSV, path) from error
    if "\0" in text:
        raise InputError("it is damaged, or is not a text file", SAVE_AS_CSV, path)
    return text, encoding


def _find_header(
    text: str, keys: set[str], unheaded: Callable[[list[Row]], bool] | None
) -> tuple[str, int | None]:
    best, found = (0, 0), None
    for separator in _SEPARATORS:
        rows = list(islice(_split(text, separator), _ROWS_TO_SEARCH))
        for index, row in enumerate(rows):
            if (
                unheaded
                and _is_all_words(row)
                and unheaded([r for r in rows[index + 1 :] if any(r.cells)])
            ):
                return separator, index
            cells = set(map(heading_key, row.cells)) - {""}
            score = len(keys & cells), len(cells)
            if score[0] and score > best:
                best, found = score, (separator, index)
    return found or (",", None)


def _is_all_words(row: Row) -> bool:
    return all(any(map(str.isalpha, cell)) and "@" not in cell for cell in row.cells)


def _split(text: str, separator: str) -> Iterator[Row]:
    between = re.escape(separator)
    cell = re.compile(rf'( *"((?:[^"]|"")*+)" *|[^{between}\r\n]*)({between}|\r*\n|\r|\Z)')
    row = Row(1, [], [], "")
    for match in cell.finditer(text):
        source, quoted, end = match.groups()
        if match.start() == len(text) and not row.cells:
            return
        row.sources.append(source)
        row.cells.append(_clean(source if quoted is None else quoted.replace('""', '"')))
        if end != separator:
            row.ending = end
            yield row
            row = Row(row.line + 1 + "".join(row.sources).count("\n"), [], [], "")


def _clean(cell: str) -> str:
    if not cell.isascii() or "\x1a" in cell:
        cell = unicodedata.normalize("NFC", cell).translate(_INVISIBLE)
    cell = cell.strip().replace("\r\n", "\n").replace("\r", "\n")
    match = _EXCEL_TEXT.fullmatch(cell)
    return match[1] or match[2] or "" if match else cell


def _refuse_broken_rows(table: Table) -> None:
    width = len(table.header.cells)
    for row in table.rows:
        if any(s.startswith('"') and s.count('"') % 2 for s in row.sources):
            cause = "a cell opens a quotation mark and does not close it"
            raise table.error(row, cause, "Close it, or remove it.")
        # An unquoted 17,5 shifts the rest of its row, even if only an empty cell spills over.
        spills = len(row.cells) > width and _SPLIT_NUMBER.search(table.separator.join(row.sources))
        if spills or any(row.cells[width:]):
            cause = f"this row has {len(row.cells)} cells, and the header has {width}"
            advice = f'Put "quotes" round any cell that holds `{table.separator}`.'
            raise table.error(row, cause, advice)
