"""The people in a roster, or in the gradebook that an LMS exported."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.core.errors import InputError
from grader.core.results.origin import Person
from grader.core.values.text import printable
from grader.lms import moodle_words
from grader.lms.tables import (
    ROUNDED_ID,
    SPREADSHEET_ERROR,
    Row,
    Table,
    heading_key,
    name_key,
    read_table,
)
from grader.lms.worksheet_columns import (
    IDENTIFIER,
    WorksheetColumns,
    looks_like_worksheet,
    worksheet_columns,
)

Layout = Literal["Canvas", "Moodle", "Moodle gradebook", "Blackboard", "Brightspace", "plain"]
"""`Moodle` is an assignment's grading worksheet."""

FOLDER = "folder"
"""The kind of id that a submission's own name is, outside an LMS. It may be any other kind."""
UNSURE_CANVAS = "canvas?"
"""A Canvas id from a file name that can be split in two ways."""

_ID_HEADINGS = {
    "id": ("id", "user id", "roster identifier", *moodle_words.IDENTIFIER),
    "username": (
        *("username", "login", "SIS login id", "login id", "netid", "Anmeldename"),
        *("Benutzername", "Nom d'utilisateur", "Nombre de usuario", "Gebruikersnaam"),
    ),
    "email": (
        *("email", "email address", "mail", "student email", "student email address"),
        *("university email", "E-Mail-Adresse", "Adresse de courriel"),
        *("Dirección de correo", "Endereço de email", "Indirizzo email", "E-mailadres"),
    ),
    "student_id": (
        *("student id", "student number", "student no", "SIS user id", "sid", "id number"),
        *("student id number", "registration number", "matriculation number", "roll number"),
        *("candidate number", "OrgDefinedId", "Matrikelnummer", "ID-Nummer"),
    ),
    "canvas": ("canvas id", "canvas user id"),
    "github": ("github", "github username", "github login"),
}
_NAME = (
    *("name", "full name", "student name", "student", "Vollständiger Name", "Nom complet"),
    *("Nombre completo", "Nome completo", "Volledige naam"),
)
_FIRST_NAME = ("first name", "given name", "forename", "Vorname", "Prénom")
_LAST_NAME = ("last name", "surname", "family name", "Nachname", "Nom")
_GROUP = ("group", "group name", "team", *moodle_words.GROUP)
_POINTS_POSSIBLE = "pointspossible"
_NOT_PEOPLE = {_POINTS_POSSIBLE, "total", "totals", "average", "mean", "median", "maximum"}
_BRIGHTSPACE = re.compile(r" <Numeric MaxPoints:")
_CANVAS_ITEM = re.compile(r"\(\d+\)$")
_ANY_MOODLE_ITEM = re.compile(r"[(\uff08]\D+[)\uff09]$")
_MOODLE_ITEM = re.compile(r"^(Assignment: .+|Course total) \((Real|Percentage|Letter)\)$")


@dataclass(frozen=True, eq=False)
class RosterMember:
    person: Person
    rows: list[Row]
    """More than one if the person is listed again, as for a second section."""
    group: str
    is_preview: bool
    """The LMS made this account for staff to see the course as a student, so it owes no work."""


@dataclass(frozen=True)
class Roster:
    table: Table
    layout: Layout
    members: list[RosterMember]
    identity_columns: frozenset[int]
    worksheet: WorksheetColumns
    """Empty unless the table is Moodle's worksheet."""

    @property
    def notices(self) -> list[str]:
        """Warns of a guessed encoding, and of a spreadsheet's errors in place of names or ids."""
        table = self.table
        return table.notices + [
            f"{table.path.name}:{row.line}: a spreadsheet has put `{row[column]}` under "
            f"`{table.header[column]}`."
            for row in table.rows
            for column in sorted(self.identity_columns)
            if SPREADSHEET_ERROR.fullmatch(row[column])
        ]


def read_roster(path: Path, encoding: str | None = None) -> Roster:
    headings = ["id", "email", "username", "student id", *_NAME, *_FIRST_NAME, *_LAST_NAME]
    headings += [name for names in _ID_HEADINGS.values() for name in names]
    table = read_table(path, headings, encoding, _is_moodles, is_copied=True)
    return _with_members(table, table.column(*_GROUP))


def with_groups(roster: Roster, names: Iterable[str]) -> Roster:
    """Finds a worksheet's Group column, whatever its heading, by the names that teams have."""
    grade, table = roster.worksheet.grade, roster.table
    if grade is None or any(member.group for member in roster.members):
        return roster
    keys = set(map(name_key, names)) - {""}
    for column in grade - 2, grade - 1:  # A Marker may come between.
        is_free = column > 1 and column not in roster.identity_columns
        if is_free and any(keys & group_keys(row[column]) for row in table.rows):
            return _with_members(table, column)
    return roster


def group_keys(group: str) -> set[str]:
    """Lists a group's name as written, and as Moodle's zip has it: `Ada & Bo` is `Ada amp; Bo`."""
    escaped = html.escape(group).replace("&#x27;", "&#039;")
    return {name_key(group), name_key(escaped)} - {""}


def _with_members(table: Table, group: int | None) -> Roster:
    layout, id_columns = _layout(table)
    worksheet = worksheet_columns(table) if layout == "Moodle" else WorksheetColumns()
    names = _name_columns(table, layout, worksheet)
    members: dict[object, RosterMember] = {}
    for row in table.rows:
        ids = {kind: text for kind, n in id_columns.items() if (text := _id(table, row, n, layout))}
        name = printable(" ".join(" ".join(row[column] for column in names).split()))
        if layout == "Moodle":
            number = IDENTIFIER.fullmatch(ids.get("moodle", ""))
            ids["moodle"] = number[2] if number else ""
        if _is_a_person(name, ids):
            same = (name, *ids.items(), row[group]) if ids else row
            new = RosterMember(Person(name, ids), [], row[group], _is_preview(layout, name, ids))
            members.setdefault(same, new).rows.append(row)
    if not members:
        raise InputError("it lists nobody", "It needs a row for each student.", table.path)
    headed = table.columns(*_NAME, *_FIRST_NAME, *_LAST_NAME)
    identity = {*id_columns.values(), *names, *headed, group}
    columns = frozenset(column for column in identity if column is not None)
    return Roster(table, layout, list(members.values()), columns, worksheet)


def _name_columns(table: Table, layout: Layout, worksheet: WorksheetColumns) -> list[int | None]:
    first, last, full = table.column(*_FIRST_NAME), table.column(*_LAST_NAME), table.column(*_NAME)
    if last is not None and (first is not None or full is None):
        return [first, last]
    if full is None and layout == "Moodle gradebook":
        return [0, 1]
    # An anonymous worksheet has the status where the name would be.
    if full is None and worksheet.status not in (None, 1):
        return [1]
    return [first, full]


def _id(table: Table, row: Row, column: int, layout: Layout) -> str:
    cell = row[column]
    if ROUNDED_ID.fullmatch(cell):
        advice = "Export the file again, and keep its ids as text."
        raise table.error(row, f"a spreadsheet has rounded an id to `{cell}`", advice)
    if SPREADSHEET_ERROR.fullmatch(cell):
        return ""
    return printable(cell.removeprefix("#") if layout == "Brightspace" else cell)


def points_possible(table: Table) -> Row | None:
    """Finds Canvas's row of maxima."""
    rows = table.rows[:3]
    return next((row for row in rows if _POINTS_POSSIBLE in map(heading_key, row.cells)), None)


def _is_a_person(name: str, ids: dict[str, str]) -> bool:
    said = {heading_key(text) for text in (name, *ids.values())} - {""}
    return ids.get("moodle") != "" and not said <= _NOT_PEOPLE


def _is_preview(layout: Layout, name: str, ids: dict[str, str]) -> bool:
    if layout == "Canvas":
        return name_key(name) in ("studenttest", "teststudent") and "student_id" not in ids
    return layout == "Blackboard" and ids.get("username", "").endswith("_previewuser")


def _layout(table: Table) -> tuple[Layout, dict[str, int]]:
    """Finds which LMS exported the table, and the column for each kind of id."""
    found = {kind: table.column(*names) for kind, names in _ID_HEADINGS.items()}
    columns = {kind: column for kind, column in found.items() if column is not None}
    emails = [n for n in range(len(table.header.cells)) if all("@" in r[n] for r in table.rows)]
    by_content = {"email": emails[0]} if emails else {}
    if "id" in columns:
        others = {kind: column for kind, column in columns.items() if kind != "id"}
        if any(moodle_words.participant_number(row[columns["id"]]) for row in table.rows):
            return "Moodle", {"moodle": columns["id"], **others}
        if table.columns("Student", "LastName") and table.columns("Section"):
            has_assignment = any(map(_CANVAS_ITEM.search, table.header.cells))
            if has_assignment or points_possible(table) or table.columns("SIS Login ID"):
                return "Canvas", {"canvas": columns["id"], **others}
    starts_with_own_id = any(n == 0 and kind != "id" for kind, n in columns.items())
    if looks_like_worksheet(table.rows) and not starts_with_own_id:
        return "Moodle", {"moodle": 0} | by_content | {k: n for k, n in columns.items() if n}
    if _is_brightspaces(table):
        return "Brightspace", columns
    has_brackets = any(map(_ANY_MOODLE_ITEM.search, table.header.cells))
    if (has_brackets and _looks_like_moodle_gradebook(table.rows)) or any(
        map(_MOODLE_ITEM.search, table.header.cells)
    ):
        return "Moodle gradebook", by_content | columns
    has_item = any(re.search(r"\|\d+$", cell) for cell in table.header.cells)
    if "username" in columns and (
        has_item or len(table.columns("Last Access", "Availability")) == 2
    ):
        return "Blackboard", columns
    return "plain", columns


def _is_brightspaces(table: Table) -> bool:
    """Recognises Brightspace's headings or, in any language, the `#` that ends each row."""
    if table.columns("End-of-Line Indicator") or any(map(_BRIGHTSPACE.search, table.header.cells)):
        return True
    return {row.cells[-1] for row in table.rows} == {"#"}


def _is_moodles(rows: list[Row]) -> bool:
    return looks_like_worksheet(rows) or _looks_like_moodle_gradebook(rows)


def _looks_like_moodle_gradebook(rows: list[Row]) -> bool:
    """Recognises the gradebook's last column, which has the download's time on every row."""
    times = {row.cells[-1] if len(row.cells) > 4 else "" for row in rows}
    has_emails = all(any("@" in cell for cell in row.cells) for row in rows)
    return len(times) == 1 and has_emails and bool(re.fullmatch(r"[12]\d{9}", times.pop()))
