"""The columns of the roster by which a class can be shared out, such as a tutor or a lab group."""

from grader.core.errors import InputError
from grader.lms.matching import for_submissions, match_all, origin_or_name
from grader.lms.roster import read_roster
from grader.records.record import read_record
from grader.review.classroom import Classroom

_MOST_VALUES = 100


def roster_columns(room: Classroom) -> dict[str, dict[str, str]]:
    """Reads the last run's roster afresh: by heading, each submission's value.

    A team has the value of its first member who has one. Raises `InputError`.
    """
    last_run = read_record(room.out).last_run
    if not last_run.roster:
        raise InputError("the last run had no roster", "Give `grader grade` one as --roster.")
    origins = {name: origin_or_name(work.origin, name) for name, work in room.run.by_id.items()}
    roster = read_roster(room.out.resolve() / last_run.roster, last_run.encoding)
    roster = for_submissions(roster, origins.values())
    rows = {
        name: [row for member in match.members for row in member.rows]
        for name, match in match_all(origins, roster).items()
    }
    columns = {}
    for column, heading in enumerate(roster.table.header.cells):
        values = {
            name: next((" ".join(row[column].split()) for row in own if row[column]), "")
            for name, own in rows.items()
        }
        distinct = set(values.values()) - {""}
        # A column of names or ids shares nothing out, and would undo anonymous marking.
        filled = sum(map(bool, values.values()))
        is_personal = column in roster.identity_columns or len(distinct) == filled
        if heading and 0 < len(distinct) <= _MOST_VALUES and not is_personal:
            columns[heading] = values
    return columns
