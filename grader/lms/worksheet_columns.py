"""Where things are in Moodle's grading worksheet, in any language.

Moodle translates the headings, but keeps the columns in this order, with brackets for optional:

    Identifier, [Full name, identity fields], Status, [Allow from, Due date, Cut-off date], [Group],
    [Marker], Grade, Maximum or Scale, [Workflow state], Grade can be changed,
    Last modified (submission), [Online text], Last modified (grade), [Feedback comments]

A heading that we know comes first, so that a worksheet whose columns were moved still opens.
"""

import re
from dataclasses import dataclass

from grader.lms import moodle_words
from grader.lms.tables import Row, Table

IDENTIFIER = re.compile(r"(\D+)(\d+)")
TIME = re.compile(r"(?=.*(?<!\d)\d{4}(?!\d)).*\d[:.h]\d\d")
_MAXIMUM = re.compile(r"\d+([.,]\d+)?")
_GRADE = re.compile(r"-?[\d.,]*")
_YES_OR_NO = re.compile(r"[^\d@-]+")
# A translation of `Participant`, and not the `s` of a student's number such as `s4101`.
_A_WORD = re.compile(r"\D{4}|.*[^\x00-\x7f]")


@dataclass(frozen=True)
class WorksheetColumns:
    status: int | None = None
    due: int | None = None
    grade: int | None = None
    maximum: int | None = None
    can_change: int | None = None
    submitted: int | None = None
    graded: int | None = None
    feedback: int | None = None


def looks_like_worksheet(rows: list[Row]) -> bool:
    """Returns True if the rows under a header are laid out as a worksheet's."""
    matches = [IDENTIFIER.fullmatch(row[0]) for row in rows]
    prefixes = {match[1] if match else "" for match in matches}
    if len(prefixes) != 1 or not _A_WORD.match(prefixes.pop()):
        return False
    return _by_place(rows).graded is not None


def worksheet_columns(table: Table) -> WorksheetColumns:
    placed = _by_place(table.rows)

    def column(names: tuple[str, ...], otherwise: int | None) -> int | None:
        headed = table.column(*names)
        return otherwise if headed is None else headed

    width = len(table.header.cells)
    last = placed.feedback if placed.feedback == width - 1 else None
    return WorksheetColumns(
        column(moodle_words.STATUS, placed.status),
        column(moodle_words.DUE, placed.due),
        column(moodle_words.GRADE, placed.grade),
        column(moodle_words.MAXIMUM, placed.maximum),
        column(moodle_words.CAN_CHANGE, placed.can_change),
        column(moodle_words.SUBMITTED, placed.submitted),
        placed.graded,
        column(moodle_words.FEEDBACK, last),
    )


def _by_place(rows: list[Row]) -> WorksheetColumns:
    """Finds the maximum and the two times by what they hold, and the rest by counting."""
    width = max((len(row.cells) for row in rows), default=0)
    cells = [[row[column] for row in rows] for column in range(width)]
    times = [n for n, own in enumerate(cells) if all(c == "-" or TIME.match(c) for c in own)]
    for submitted in reversed(times):
        before = [n for n in (submitted - 2, submitted - 3) if n > 2 and _is_maximum(cells[n])]
        if before and _are_grades(cells[before[0] - 1]) and _are_answers(cells[submitted - 1]):
            break
    else:
        return WorksheetColumns()
    grade = before[0] - 1
    graded = next((n for n in (submitted + 1, submitted + 2) if n in times), None)
    status, due = _status_and_due(cells[:grade], cells[submitted])
    feedback = graded and graded + 1
    return WorksheetColumns(
        status, due, grade, grade + 1, submitted - 1, submitted, graded, feedback
    )


def _is_maximum(cells: list[str]) -> bool:
    return len(set(cells)) == 1 and bool(_MAXIMUM.fullmatch(cells[0]))


def _are_grades(cells: list[str]) -> bool:
    """Returns True if most cells are numbers or empty. Staff may have typed a word in some."""
    return 2 * sum(bool(_GRADE.fullmatch(cell)) for cell in cells) >= len(cells)


def _are_answers(cells: list[str]) -> bool:
    return len(set(cells)) <= 2 and all(map(_YES_OR_NO.fullmatch, cells))


def _status_and_due(cells: list[list[str]], submitted: list[str]) -> tuple[int | None, int | None]:
    """Finds Status and Due date among the columns before Grade. Group and Marker may be last."""

    def holds_dates(own: list[str]) -> bool:
        return all(cell in ("", "-") or (TIME.match(cell) and " - " not in cell) for cell in own)

    for due in range(max(len(cells) - 4, 3), len(cells) - 1):
        dates, status = cells[due - 1 : due + 2], cells[due - 2]
        is_status = all(status) and not holds_dates(status)
        if is_status and all(map(holds_dates, dates)) and any(map(TIME.match, cells[due])):
            return due - 2, due
    # A status is never empty, and is a phrase or several, which nothing beside it is.
    possible = [n for n in range(1, len(cells))[-3:] if all(c and "@" not in c for c in cells[n])]

    def likeness(column: int) -> tuple[int, ...]:
        own = cells[column]
        starts = [cell.partition(" - ")[0].rstrip(" -") for cell in own]
        idle = {start for start, time in zip(starts, submitted, strict=True) if time == "-"}
        active = {start for start, time in zip(starts, submitted, strict=True) if time != "-"}
        tells_who_submitted = len(idle) == 1 and not idle & active and len({*starts}) < len(own)
        is_name = column == 1 and len(possible) > 1
        return (
            any(TIME.match(cell) for cell in own),
            not any(map(str.isdigit, "".join(starts))),
            tells_who_submitted,
            any(" - " in cell for cell in own),
            not is_name,
            sum(map(len, own)),
        )

    return max(possible, key=likeness, default=None), None
