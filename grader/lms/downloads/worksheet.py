"""What Moodle's worksheet knows and its download does not: times, lateness and drafts."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from grader.intake.entry import Entry
from grader.lms import moodle_words
from grader.lms.roster import Member
from grader.lms.tables import Table
from grader.values.text import printable

_DRAFT = re.compile(r"draft|entwurf|brouillon|borrador|rascunho|bozza|concept", re.IGNORECASE)
_LATE = re.compile(r"\blate\b|spät|en retard|tarde|atrasad|in ritardo|te laat", re.IGNORECASE)
_EXTENDED = re.compile(r"extensi[oó]n|verlänger|prolong|pr[oó]r+oga|uitstel", re.IGNORECASE)
_HANDED_IN = re.compile(r"submitted for grading|zur bewertung abgegeben", re.IGNORECASE)


class Worksheet:
    def __init__(self, table: Table) -> None:
        self._status = table.column(*moodle_words.STATUS)
        self._submitted = table.column(*moodle_words.SUBMITTED)

    def says_handed_in(self, member: Member) -> bool:
        return bool(_HANDED_IN.match(member.rows[0][self._status]))

    def complete(self, entry: Entry, members: Sequence[Member]) -> None:
        if not entry.origin or not members:
            return
        rows = [member.rows[0] for member in members]
        statuses = [row[self._status] for row in rows]
        written = [text for row in rows if (text := row[self._submitted]) not in ("", "-")]
        times = [time for text in written if (time := moodle_words.worksheet_time(text))]
        if written and not times:
            entry.flag(
                f"The worksheet's time, `{printable(written[0])}`, does not name its month. "
                "Use the worksheet as Moodle wrote it."
            )
        if any(map(_DRAFT.match, statuses)):
            entry.flag("Moodle has this as a draft, which was not submitted.")
        if any(map(_EXTENDED.search, statuses)):
            entry.flag("Moodle granted an extension, which counts only if in adjustments.csv.")
        late = any(map(_LATE.search, statuses))
        entry.origin = replace(entry.origin, submitted=max(times, default=None), late=late)
