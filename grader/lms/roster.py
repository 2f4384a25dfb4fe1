"""The people in a roster, or in the gradebook that an LMS exported."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from grader.errors import InputError
from grader.lms import moodle_words
from grader.lms.tables import Row, Table, heading_key, read_table
from grader.results.origin import Person
from grader.values.text import printable

Layout = Literal["Canvas", "Moodle", "Blackboard", "plain"]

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
_GROUP = ("group", "group name", "team", "Gruppe", "Groupe", "Grupo", "Gruppo", "Groep")
_POINTS_POSSIBLE = "pointspossible"
_NOT_PEOPLE = {_POINTS_POSSIBLE, "total", "totals", "average", "mean", "median", "maximum"}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Member:
    person: Person
    rows: list[Row]
    """More than one if the person is listed again, as for a second section."""
    group: str


@dataclass(frozen=True)
class Roster:
    table: Table
    layout: Layout
    members: list[Member]
    identity_columns: frozenset[int]


def read_roster(path: Path) -> Roster:
    headings = ["id", "email", "username", "student id", *_NAME, *_FIRST_NAME, *_LAST_NAME]
    headings += [name for names in _ID_HEADINGS.values() for name in names]
    table = read_table(path, headings)
    layout, id_columns = _layout(table)
    first, last = table.column(*_FIRST_NAME), table.column(*_LAST_NAME)
    full, group = table.column(*_NAME), table.column(*_GROUP)
    names = [first, last] if last is not None and (first is not None or full is None) else []
    names = names or [first, full]
    members: dict[object, Member] = {}
    for row in table.rows:
        ids = {kind: printable(row[column]) for kind, column in id_columns.items() if row[column]}
        name = printable(" ".join(" ".join(row[column] for column in names).split()))
        if layout == "Moodle":
            ids["moodle"] = moodle_words.participant_number(ids.get("moodle", "")) or ""
        if not _is_a_person(name, ids):
            continue
        if rounded := next(filter(_ROUNDED.fullmatch, ids.values()), None):
            cause = f"a spreadsheet has rounded an id to `{rounded}`"
            raise table.error(row, cause, "Export the file again, and keep its ids as text.")
        same = (name, *ids.items(), row[group]) if ids else row
        members.setdefault(same, Member(Person(name, ids), [], row[group])).rows.append(row)
    if not members:
        raise InputError("it lists nobody", "It needs a row for each student.", path)
    identity = {*id_columns.values(), first, last, full, group}
    columns = frozenset(column for column in identity if column is not None)
    return Roster(table, layout, list(members.values()), columns)


def points_possible(table: Table) -> Row | None:
    """Finds Canvas's row of maxima."""
    rows = table.rows[:3]
    return next((row for row in rows if _POINTS_POSSIBLE in map(heading_key, row.cells)), None)


def _is_a_person(name: str, ids: dict[str, str]) -> bool:
    said = {heading_key(text) for text in (name, *ids.values())} - {""}
    return ids.get("moodle") != "" and not said <= _NOT_PEOPLE


def _layout(table: Table) -> tuple[Layout, dict[str, int]]:
    """Finds whose export it is, and the column for each kind of id."""
    found = {kind: table.column(*names) for kind, names in _ID_HEADINGS.items()}
    columns = {kind: column for kind, column in found.items() if column is not None}
    if "id" in columns:
        others = {kind: column for kind, column in columns.items() if kind != "id"}
        if any(moodle_words.participant_number(row[columns["id"]]) for row in table.rows):
            return "Moodle", {"moodle": columns["id"], **others}
        if table.columns("Student", "LastName") and table.columns("Section"):
            has_assignment = any(cell.endswith(")") for cell in table.header.cells)
            if has_assignment or points_possible(table):
                return "Canvas", {"canvas": columns["id"], **others}
    if "username" in columns and any(re.search(r"\|\d+$", cell) for cell in table.header.cells):
        return "Blackboard", columns
    return "plain", columns
