"""What Moodle's worksheet knows and its download does not: times, deadlines and drafts."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from grader.core.values.text import printable
from grader.lms import moodle_words as words
from grader.lms.roster import RosterMember
from grader.lms.tables import Row, Table
from grader.lms.worksheet_columns import TIME, WorksheetColumns
from grader.marking.intake.entry import Entry

_KNOWN = words.HANDED_IN, words.DRAFT, words.LATE, words.EXTENDED, words.HARMLESS


class Worksheet:
    def __init__(self, table: Table, columns: WorksheetColumns) -> None:
        self._table, self._columns = table, columns

    def says_handed_in(self, member: RosterMember) -> bool:
        return bool(words.HANDED_IN.match(member.rows[0][self._columns.status]))

    def complete(self, entry: Entry, members: Sequence[RosterMember]) -> None:
        if not entry.origin or not members:
            return
        rows = [member.rows[0] for member in members]
        parts = [part for row in rows for part in self._status(row)]
        written = [row[self._columns.submitted] for row in rows]
        submitted = self._latest(entry, written) or entry.origin.submitted
        deadlines = [time for row in rows if (time := self._deadline(entry, row))]
        for first in dict.fromkeys(part for row in rows for part in self._status(row)[:1]):
            if words.DRAFT.match(first):
                entry.flag("Moodle has this as a draft, which was not submitted.")
            elif not words.HANDED_IN.match(first) and self._usual_status not in ("", first):
                unusual = (
                    f"Moodle's status is `{printable(first, 100)}`, unlike most of the class's"
                )
                entry.flag(f"{unusual}. It may be a draft.")
        unread = [part for part in parts if not any(pattern.search(part) for pattern in _KNOWN)]
        entry.origin = replace(
            entry.origin,
            submitted=submitted,
            late=any(map(words.LATE.search, parts)),
            has_unread_time=not submitted and not set(written) <= {"", "-"},
            due=max(deadlines, default=None),
            unread_status=printable(" - ".join(dict.fromkeys(unread)), 200),
        )

    def _status(self, row: Row) -> list[str]:
        parts = re.split(r"(?:^| )-(?= |$)", row[self._columns.status])
        return [part.strip() for part in parts if part.strip()]

    @cached_property
    def _usual_status(self) -> str:
        """Finds how the status of those who handed something in most often starts."""
        rows = [row for row in self._table.rows if TIME.match(row[self._columns.submitted])]
        starts = Counter(part for row in rows for part in self._status(row)[:1])
        return starts.most_common(1)[0][0] if starts else ""

    def _deadline(self, entry: Entry, row: Row) -> datetime | None:
        """Returns the row's own deadline. An extension outranks it, and is a status's only date."""
        for part in self._status(row):
            if TIME.match(part) and (until := words.worksheet_time(part.split(": ", 1)[-1])):
                return until
            if TIME.match(part) or words.EXTENDED.search(part):
                entry.flag("Moodle granted an extension, which counts only if in adjustments.csv.")
        return self._latest(entry, [row[self._columns.due]])

    def _latest(self, entry: Entry, cells: list[str]) -> datetime | None:
        written = [text for text in cells if text not in ("", "-")]
        times = [time for text in written if (time := words.worksheet_time(text))]
        if written and not times:
            entry.flag(
                f"The worksheet's time, `{printable(written[0], 100)}`, cannot be read beyond "
                "doubt. Use the worksheet as Moodle wrote it, or download it in English."
            )
        return max(times, key=lambda time: time.replace(tzinfo=None), default=None)
