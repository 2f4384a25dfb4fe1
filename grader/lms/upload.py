"""What each LMS's importer needs of a file, beyond the marks in it."""

import re
from decimal import Decimal

from grader.lms import moodle_words
from grader.lms.roster import Roster
from grader.lms.tables import name_key

_BRIGHTSPACE_IMPORTS = re.compile(
    r"(OrgDefinedId|Username|End-of-Line Indicator"
    r"|.+ (Points Grade|Grade Symbol|Text Grade))( <.*>)?",
    re.IGNORECASE,
)


def trim_for_upload(roster: Roster) -> None:
    """Removes what would make an import fail: a title, empty rows, and rows of uneven length."""
    table = roster.table
    if roster.layout == "plain":
        return
    columns = list(range(len(table.header.cells)))
    if roster.layout == "Brightspace":
        if not table.columns("End-of-Line Indicator"):
            advice = "Brightspace needs it. Export the file again."
            raise table.error(table.header, "it has no `End-of-Line Indicator` column", advice)
        columns = [n for n in columns if _BRIGHTSPACE_IMPORTS.fullmatch(table.header[n])]
    table.keep_columns(columns)
    if roster.layout == "Brightspace" and table.separator not in ",\t":
        table.use_commas()


def upload_warnings(roster: Roster, maximum: Decimal | None, ours: Decimal) -> list[str]:
    """Lists what could make the LMS refuse the file, and that the file itself cannot settle."""
    warnings, columns = [], roster.worksheet
    if maximum is None and roster.layout in ("Moodle gradebook", "Brightspace"):
        warnings.append(f"the file gives no maximum, so see that the item is out of {ours}")
    if roster.layout == "Moodle":
        if columns.graded is None and not roster.table.columns("Last modified (grade)"):
            warnings.append("Moodle refuses a worksheet with no `Last modified (grade)` column")
        answers = {row[columns.can_change] for row in roster.table.rows}
        if len(answers) > 1 and not {*map(name_key, answers)} & {*map(name_key, moodle_words.NO)}:
            heading = roster.table.header[columns.can_change]
            warnings.append(f"Moodle ignores some of these rows, as `{heading}` shows")
    return warnings
