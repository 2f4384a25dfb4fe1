"""What each LMS's importer needs of a file, beyond the marks in it."""

import re
from decimal import Decimal

from grader.lms import moodle_words
from grader.lms.roster import Roster
from grader.lms.tables import Table

_BRIGHTSPACE_ITEM = re.compile(r".+ (Points Grade|Grade Symbol|Text Grade)( <.*>)?", re.IGNORECASE)
_ID_AS_DECIMAL = re.compile(r"(\d+)\.0")


def trim_for_upload(roster: Roster) -> None:
    """Removes what would make an import fail: a title, empty rows, and rows of uneven length."""
    table = roster.table
    if roster.layout == "plain":
        return
    _restore_ids(roster)
    columns = list(range(len(table.header.cells)))
    if roster.layout == "Brightspace":
        columns = _brightspace_columns(table)
    table.keep_columns(columns)
    if roster.layout == "Brightspace" and table.separator not in ",\t":
        table.use_commas()


def _restore_ids(roster: Roster) -> None:
    """Writes `1001` where a spreadsheet left `1001.0`, in which an LMS would find nobody."""
    for member in roster.members:
        for row in member.rows:
            for column in roster.identity_columns:
                match = _ID_AS_DECIMAL.fullmatch(row[column])
                if match and row[column] in member.person.ids.values():
                    roster.table.set(row, column, match[1])


def _brightspace_columns(table: Table) -> list[int]:
    """Lists the ids, the grades and the end of the line, which must be last and filled in."""
    keys, end = table.columns("OrgDefinedId", "Username"), table.column("End-of-Line Indicator")
    advice = "Brightspace needs it. Export the file again."
    if end is None:
        raise table.error(table.header, "it has no `End-of-Line Indicator` column", advice)
    if not keys:
        raise table.error(table.header, "it has no `OrgDefinedId` or `Username` column", advice)
    for row in table.rows:
        table.set(row, end, "#")
    items = [n for n, cell in enumerate(table.header.cells) if _BRIGHTSPACE_ITEM.fullmatch(cell)]
    return [*sorted(keys + items), end]


def upload_warnings(roster: Roster, maximum: Decimal | None, ours: Decimal) -> list[str]:
    """Lists what staff must look at in the LMS, since the file does not say."""
    if maximum is None and roster.layout in ("Moodle gradebook", "Brightspace"):
        return [f"the file gives no maximum, so see that the item is out of {ours}"]
    return []


def upload_obstacles(roster: Roster) -> list[str]:
    """Lists what will make the LMS refuse the file, or some of its rows."""
    obstacles, columns = [], roster.worksheet
    if roster.layout == "Moodle":
        if columns.graded is None and not roster.table.columns("Last modified (grade)"):
            cause = "Moodle refuses a worksheet with no `Last modified (grade)` column"
            obstacles.append(f"{cause}, so export into one as Moodle wrote it")
        answers = {row[columns.can_change] for row in roster.table.rows}
        if len(answers) > 1 and not any(map(moodle_words.is_no, answers)):
            heading = roster.table.header[columns.can_change]
            obstacles.append(f"Moodle ignores some of these rows, as `{heading}` shows")
    return obstacles
