"""Times of handing in from a roster's own column, as in Gradescope's and Classroom's grades."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.lms.downloads.worksheet import Worksheet
from grader.lms.roster import Roster, RosterMember
from grader.lms.tables import Table
from grader.marking.intake.entry import Entry
from grader.scheme.times import parse_time

_HEADINGS = (
    "submitted",
    "submitted at",
    "date submitted",
    "submission time",
    "submission timestamp",
)


class TimeColumn:
    def __init__(self, table: Table) -> None:
        self._columns = table.columns(*_HEADINGS)

    def complete(self, entry: Entry, members: Sequence[RosterMember]) -> None:
        """Gives an entry the roster's time, unless its download had one."""
        if not entry.origin or entry.origin.submitted:
            return
        cells = [member.rows[0][column] for member in members for column in self._columns]
        # A column headed `Submitted` may hold `Yes` or `1`.
        dates = [cell for cell in cells if sum(map(str.isdigit, cell)) > 2]
        try:
            times = [parse_time(date, needs_clock=True) for date in dates]
        except ValueError:
            entry.origin = replace(entry.origin, has_unread_time=True)
            return
        latest = max(times, key=lambda time: time.replace(tzinfo=None), default=None)
        entry.origin = replace(entry.origin, submitted=latest)


def times_in(roster: Roster) -> Worksheet | TimeColumn:
    if roster.layout == "Moodle":
        return Worksheet(roster.table, roster.worksheet)
    return TimeColumn(roster.table)
