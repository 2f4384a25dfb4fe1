"""Which of a gradebook's columns takes the marks, what it is out of, and where feedback goes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from grader.core.values.text import as_text
from grader.lms import moodle_words
from grader.lms.numbers import parse_number
from grader.lms.roster import Roster, points_possible
from grader.lms.tables import Row, Table, heading_key

_HEADINGS = {
    "Canvas": re.compile(r"(?P<title>.+) \((?P<id>\d+)\)", re.DOTALL),
    "Blackboard": re.compile(r"(?P<title>.+?)(?: \[(?P<points>[^\[]*)\])? ?\|(?P<id>\d+)"),
    "Brightspace": re.compile(
        r"(?P<id>(?P<title>.+) Points Grade)(?: <.*?(?:Max ?Points: ?(?P<most>[\d.,]+).*)?>)?",
        re.IGNORECASE,
    ),
}
_MOODLE_ITEM = re.compile(r"(?P<item>.+) [(\uff08](?P<display>[^()]+)[)\uff09]")
_IS_FEEDBACK = re.compile(r"feedback|retroalimentaci|comentário|commento", re.IGNORECASE)
_NOT_MOODLE_POINTS = re.compile(
    rf"percent|prozent|pourcent|porcent|procent|lett|letra|{_IS_FEEDBACK.pattern}", re.IGNORECASE
)
_POINTS_OR_NONE = re.compile(r"-?|\d[\d.,]*")
_BLACKBOARD_POINTS = re.compile(r"[^:]*: ?(?P<most>\d[\d.,]*) ?(?P<display>.*)")
_NOT_POINTS = re.compile(r"percent|letter|complete|text|prozent|pourcent|porcent", re.IGNORECASE)
_OUT_OF = re.compile(
    r"(?P<title>.+?) *[(\[\uff08]?(?:/|(?<![^\W\d_])(?:out of|max\.?)) *"
    r"(?P<most>\d[\d.,]*)[)\]\uff09]?",
    re.IGNORECASE,
)
_USUAL = ("grade", "mark", "marks", "score", "points")
_FEEDBACK = ("feedback", *moodle_words.FEEDBACK)
_ASK = "Name the column with --column."


@dataclass(frozen=True)
class GradeColumn:
    index: int
    maximum: str = ""
    """As the gradebook writes it, if it does."""
    maximum_row: Row | None = None
    feedback: int | None = None
    feedback_format: int | None = None


def find_grade_column(roster: Roster, title: str, chosen: str | None) -> GradeColumn:
    """Finds the column that was `chosen`, or else by `title`. A plain roster may gain one."""
    if roster.layout == "Moodle":
        return _moodle(roster, chosen)
    if roster.layout == "Moodle gradebook":
        return _moodle_gradebook(roster.table, chosen or title)
    if roster.layout == "plain":
        return _plain(roster, title, chosen)
    table, pattern = roster.table, _HEADINGS[roster.layout]
    headings = {i: m for i, cell in enumerate(table.header.cells) if (m := pattern.fullmatch(cell))}
    names = {i: (m[0], m["title"], m["id"]) for i, m in headings.items()}
    index = _only(table, names, chosen or title)
    if index is None:
        known = "; ".join(match[0] for match in headings.values()) or "none"
        cause = f"no assignment in it is called `{chosen or title}`"
        raise table.error(table.header, cause, f"{_ASK} It has: {known}.")
    if roster.layout == "Canvas":
        points = points_possible(table)
        return GradeColumn(index, points[index] if points else "", points)
    if roster.layout == "Brightspace":
        return GradeColumn(index, headings[index]["most"] or "", table.header)
    return _blackboard(table, index, headings[index]["points"] or "")


def _only(table: Table, names: Mapping[int, tuple[str, ...]], wanted: str) -> int | None:
    """Picks the one column that fits. A whole heading comes before a part of another."""
    found = [index for index, own in names.items() if wanted == own[0]]
    found = found or [index for index, own in names.items() if wanted in own]
    key = heading_key(wanted)
    found = found or [index for index, own in names.items() if key == heading_key(own[0])]
    found = found or [index for index, own in names.items() if key in map(heading_key, own)]
    if len(found) > 1:
        both = " and ".join(f"`{table.header[index]}`" for index in found)
        raise table.error(table.header, f"`{wanted}` fits {both}", _ASK)
    return found[0] if found else None


def _blackboard(table: Table, index: int, points: str) -> GradeColumn:
    match = _BLACKBOARD_POINTS.fullmatch(points)
    if points and (not match or _NOT_POINTS.search(match["display"])):
        cause = f"`{table.header[index]}` does not take a score in points"
        advice = "Set its primary display to Score in Blackboard, and download the file again."
        raise table.error(table.header, cause, advice)
    own: dict[str, int] = {}
    for later in range(index + 1, len(table.header.cells)):
        if _HEADINGS["Blackboard"].fullmatch(table.header[later]):
            break
        own[heading_key(table.header[later])] = later
    feedback = own.get("feedbacktolearner", own.get("feedbacktouser"))
    most = match["most"] if match else ""
    return GradeColumn(index, most, table.header, feedback, own.get("feedbackformat"))


def _moodle(roster: Roster, chosen: str | None) -> GradeColumn:
    table, columns = roster.table, roster.worksheet
    index = _only(table, _writable(roster), chosen) if chosen else columns.grade
    if index is None:
        cause = f"it has no `{chosen or 'Grade'}` column"
        raise table.error(table.header, cause, f"{_ASK} It has: {', '.join(table.header.cells)}.")
    if columns.grade not in (None, index):
        cause = f"Moodle reads marks only from `{table.header[columns.grade]}`"
        raise table.error(table.header, cause, "Leave out --column.")
    if table.columns(*moodle_words.SCALE):
        advice = "Set the assignment's grade type to Point, and download the worksheet again."
        raise table.error(table.header, "this assignment takes a scale, not points", advice)
    # In any language the maximum follows the grade.
    place = index + 1 if columns.maximum is None else columns.maximum
    first = next((row for row in table.rows if row[place]), table.rows[0])
    most = first[place]
    try:
        parse_number(most, table.decimal_mark)
    except ValueError:
        most = "" if columns.maximum is None else most
    return GradeColumn(index, most, first, columns.feedback)


def _moodle_gradebook(table: Table, wanted: str) -> GradeColumn:
    """Finds the points among an item's columns: `Assignment: Lab 1 (Real)`, `(Letter)`..."""
    headings = {i: m for i, c in enumerate(table.header.cells) if (m := _MOODLE_ITEM.fullmatch(c))}
    names = {i: (m[0], m["item"], m["item"].partition(":")[2].strip()) for i, m in headings.items()}
    points = {
        index: own
        for index, own in names.items()
        if not _NOT_MOODLE_POINTS.search(headings[index]["display"])
        and all(_POINTS_OR_NONE.fullmatch(row[index]) for row in table.rows)
        and any(row[index] for row in table.rows)
    }
    real = {index: own for index, own in names.items() if headings[index]["display"] == "Real"}
    index = _only(table, points | real, wanted)
    if index is None:
        known = "; ".join(own[0] for own in (points | real).values()) or "none"
        advice = f"Export it with the Real display type. {_ASK} It has: {known}."
        raise table.error(table.header, f"no column of points is called `{wanted}`", advice)
    item = headings[index]["item"]
    feedback = [
        i for i, m in headings.items() if m["item"] == item and _IS_FEEDBACK.search(m["display"])
    ]
    return GradeColumn(index, feedback=next(iter(feedback), None))


def _plain(roster: Roster, title: str, chosen: str | None) -> GradeColumn:
    table = roster.table
    wanted = chosen or title
    if roster.identity_columns.intersection(table.columns(wanted)):
        cause = f"`{wanted}` says who the students are, so it cannot take their marks"
        raise table.error(table.header, cause, "Name another column with --column.")
    index = _only(table, _writable(roster), wanted)
    if index is None:
        if not chosen and (usual := table.columns(*_USUAL)):
            cause = f"no column is called `{title}`"
            advice = f'Add --column "{table.header[usual[0]]}", or name a new column that way.'
            raise table.error(table.header, cause, advice)
        index = table.add_column(as_text(wanted))
    heading = table.header[index]
    # The 2 in a title such as `Lab 1/2` is no maximum.
    match = None if heading_key(heading) == heading_key(title) else _OUT_OF.fullmatch(heading)
    # A bare `Feedback` further off may be another assignment's.
    feedback = table.column(f"{match['title'] if match else heading} feedback")
    if feedback is None and index + 1 in table.columns(*_FEEDBACK):
        feedback = index + 1
    return GradeColumn(index, match["most"] if match else "", table.header, feedback)


def _writable(roster: Roster) -> dict[int, tuple[str, ...]]:
    return {
        index: (cell, match["title"]) if (match := _OUT_OF.fullmatch(cell)) else (cell,)
        for index, cell in enumerate(roster.table.header.cells)
        if cell and index not in roster.identity_columns
    }
