"""Fills in the gradebook that an LMS exported, and accounts for every mark that did not go in."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from msgspec.structs import replace

from grader.core.errors import InputError
from grader.core.results.model import CONFIRMATION, IDENTITY, Results, SubmissionResult, tidy
from grader.core.results.origin import TIMED_BY_ROSTER, Origin, Person
from grader.core.values.text import some_of
from grader.lms import moodle_words
from grader.lms.downloads.time_column import TimeColumn, times_in
from grader.lms.downloads.worksheet import Worksheet
from grader.lms.feedback import feedback_cell
from grader.lms.grade_column import GradeColumn, find_grade_column
from grader.lms.matching import (
    canvas_group_doubt,
    for_submissions,
    match_all,
    nobody_matches,
    origin_or_name,
)
from grader.lms.numbers import decimal_marks, parse_number
from grader.lms.roster import Roster, RosterMember
from grader.lms.tables import Row, name_key
from grader.lms.upload import trim_for_upload, upload_obstacles, upload_warnings
from grader.marking.intake.entry import Entry

_NO_MARK_YET = ("", "na", "needsgrading", "needsmarking", "inprogress")
_EXCUSED = ("ex", "excused", "exempt")
_DOWNLOAD_AGAIN = "download the work again, and grade it with this as --roster"
_ABOVE_MAXIMUM = {
    "Moodle gradebook": "Moodle does not take {} out of {}, unless the site has unlimited grades",
    "Brightspace": "Brightspace caps {} at {}, unless the item may exceed its maximum",
}


@dataclass
class Filled:
    column: str
    maximum: Decimal | None
    written: list[tuple[Person, SubmissionResult]] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    to_check: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)
    no_submission: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    """Submissions whose owner, or one of whose owners, was not found."""
    withheld: list[str] = field(default_factory=list)
    """People with a submission, whose cell was left as it was, apart from the `incomplete`."""
    incomplete: list[str] = field(default_factory=list)
    """Those whose total still waits for staff, and whose cell has no old mark to mislead."""
    obstacles: list[str] = field(default_factory=list)
    """Why the LMS will not take the file as it is."""


Rescore = Callable[[SubmissionResult, Origin], Decimal | None]
"""Gives the mark that a submission would have with other times."""


def fill(
    results: Results,
    roster: Roster,
    column: str | None,
    scale: bool | None,
    rescore: Rescore,
    cap: bool = False,
) -> Filled:
    """Enters marks in the roster's table. `scale` must say what to do if the two maxima differ.

    With `cap`, a mark that extra credit has taken over the maximum is entered as the maximum.
    """
    origins = {work.id: origin_or_name(work.origin, work.id) for work in results.submissions}
    roster = for_submissions(roster, origins.values())
    matches = match_all(origins, roster)
    if not any(match.members for match in matches.values()):
        raise nobody_matches(origins, matches, roster)
    writer = _Writer(results, roster, find_grade_column(roster, results.title, column), scale, cap)
    filled = writer.filled
    # The manual has staff fetch it just before they export, so it may be newer than the download.
    times = times_in(roster)
    for submission in results.submissions:
        match, origin = matches[submission.id], origins[submission.id]
        filled.unmatched += [f"{submission.id}: {doubt}" for doubt in match.doubts]
        listed = _as_listed(submission.id, origin, match.members, times)
        conflict = _time_conflict(submission, origin, listed, rescore)
        for member in match.members:
            writer.enter(member, submission, conflict or _change_of_team(member, origin.group))
            if match.by_name:
                filled.to_check.append(f"{submission.id} fits {member.person.label} by name alone")
            elif doubt := canvas_group_doubt(origin, match):
                filled.to_check.append(doubt)
    owners = {member for match in matches.values() for member in match.members}
    in_doubt = {member for match in matches.values() for member in match.candidates}
    teams = {name_key(origin.group) for origin in origins.values()} - {""}
    for member in roster.members:
        if member in in_doubt and member not in owners:
            filled.withheld.append(writer.untouched(member, "it is unclear which work is theirs"))
        elif member not in owners and name_key(member.group) in teams:
            why = f"not in {member.group} when it was marked; grade again with this as --roster"
            filled.withheld.append(writer.untouched(member, why))
        elif member not in owners and isinstance(times, Worksheet) and times.says_handed_in(member):
            why = "the worksheet says that they submitted, but nothing of theirs was marked"
            filled.withheld.append(writer.untouched(member, f"{why}; {_DOWNLOAD_AGAIN}"))
        elif member not in owners and not member.is_preview:
            filled.no_submission.append(writer.untouched(member))
    if flagged := list(dict.fromkeys(work.label for _, work in filled.written if work.flags)):
        filled.to_check.append(f"entered, though flagged on the class page: {some_of(flagged)}")
    filled.to_check += upload_warnings(roster, filled.maximum, results.max_score)
    filled.obstacles += upload_obstacles(roster)
    trim_for_upload(roster)
    return filled


def _as_listed(
    submission_id: str, origin: Origin, members: list[RosterMember], times: Worksheet | TimeColumn
) -> Origin:
    """Returns the origin with the gradebook's times, unless the download had its own."""
    if origin.submitted and origin.source not in TIMED_BY_ROSTER:
        return origin
    entry = Entry(submission_id, replace(origin, submitted=None))
    times.complete(entry, members)
    listed = entry.origin or origin
    if origin.submitted and not listed.submitted:
        return replace(listed, submitted=origin.submitted, has_unread_time=False)
    return listed


def _time_conflict(
    submission: SubmissionResult, marked: Origin, listed: Origin, rescore: Rescore
) -> str:
    """Says why a mark does not fit the times that the gradebook lists, if it does not."""
    then, now = (f"{o.submitted:%Y-%m-%d %H:%M}" if o.submitted else "" for o in (marked, listed))
    if then and now != then:
        cause = f"it was marked as handed in at {then}, and the gradebook now says {now}"
        return f"{cause}; {_DOWNLOAD_AGAIN}"
    if listed != marked and rescore(submission, listed) != submission.score:
        return "the gradebook's times change its late penalty; grade again with this as --roster"
    return ""


def _change_of_team(member: RosterMember, team: str) -> str:
    if team and member.group and name_key(member.group) != name_key(team):
        return f"marked with {team}, but now in {member.group}; grade again with this as --roster"
    return ""


class _Writer:
    def __init__(
        self, results: Results, roster: Roster, column: GradeColumn, scale: bool | None, cap: bool
    ) -> None:
        self._results, self._column, self._scale, self._cap = results, column, scale, cap
        self._table, self._layout = roster.table, roster.layout
        self._can_change = roster.worksheet.can_change
        examples = [column.maximum, *(row[column.index] for row in self._table.rows)]
        marks = decimal_marks(examples)
        usual = self._table.decimal_mark or ("," if self._table.separator == ";" else ".")
        self._decimal_mark = marks.pop() if len(marks) == 1 else usual
        zeros = (re.fullmatch(r"\d+[.,](\d*0)", example) for example in examples)
        self._places = next((len(match[1]) for match in zeros if match), 0)
        self.filled = Filled(self._table.header[column.index], self._maximum())

    def _maximum(self) -> Decimal | None:
        heading, ours = self._table.header[self._column.index], self._results.max_score
        row = self._column.maximum_row or self._table.header
        if not self._column.maximum:
            if self._scale:
                cause = f"it does not say what `{heading}` is out of"
                raise self._table.error(row, cause, "Leave out --scale.")
            return None
        try:
            theirs = tidy(parse_number(self._column.maximum, self._decimal_mark))
        except ValueError as error:
            raise self._table.error(row, f"in the maximum for `{heading}`, {error}") from error
        if theirs != ours and self._scale is None:
            cause = f"`{heading}` is out of {theirs}, but the scheme is out of {ours}"
            advice = "Add --scale to convert the marks, or --no-scale to enter them as they are."
            raise self._table.error(row, cause, advice)
        if self._scale and not (theirs and ours):
            raise InputError("marks cannot be scaled to or from a maximum of 0")
        return theirs

    def enter(self, member: RosterMember, submission: SubmissionResult, doubt: str) -> None:
        """Enters a mark, unless there is a `doubt` about it or the LMS would not take it."""
        if any(name_key(row[self._column.index]) in _EXCUSED for row in member.rows):
            self.filled.excused.append(self.untouched(member))
        elif doubt:
            self.filled.withheld.append(self.untouched(member, doubt))
        elif IDENTITY in submission.awaiting:
            why = "it is in doubt whose some decisions are, as a notice says"
            self.filled.withheld.append(self.untouched(member, why))
        elif CONFIRMATION in submission.awaiting:
            why = "a mark from staff is for older work, or a check that has gone; see its flags"
            self.filled.withheld.append(self.untouched(member, why))
        elif submission.awaiting:
            listed = self.filled.withheld if self._old_mark(member) else self.filled.incomplete
            listed.append(self.untouched(member, f"still needs {', '.join(submission.awaiting)}"))
        elif (score := submission.score) is None:
            self.filled.withheld.append(self.untouched(member, "not graded"))
        elif why := self._refusal(member.rows[0], mark := self._converted(score)):
            self.filled.withheld.append(self.untouched(member, why))
        else:
            self._warn_if_above_maximum(mark)
            old = self._old_mark(member)
            if old and not self._has_mark(old, mark):
                self.filled.replaced.append(f"{member.person.label}: {old} -> {self._text(mark)}")
            for row in member.rows:
                self._write(row, mark, submission)
            self.filled.written.append((member.person, submission))

    def untouched(self, member: RosterMember, why: str = "") -> str:
        """Describes a member whose cell is left as it was."""
        old = self._old_mark(member)
        details = "; ".join(filter(None, [why, old and f"the gradebook still has {old}"]))
        return f"{member.person.label}: {details}" if details else member.person.label

    def _old_mark(self, member: RosterMember) -> str:
        cell = member.rows[0][self._column.index]
        return "" if name_key(cell) in _NO_MARK_YET else cell

    def _refusal(self, row: Row, mark: Decimal) -> str:
        """Says why the LMS would drop this mark on upload, perhaps without a word."""
        if self._layout == "Canvas" and row[self._column.index] == "N/A":
            return "Canvas has N/A, so the work is not assigned to them, or is still anonymous"
        if self._layout == "Moodle" and moodle_words.is_no(row[self._can_change]):
            return "Moodle has locked the grade"
        most = self.filled.maximum
        if self._layout == "Moodle" and most is not None and mark > most:
            advice = "; --cap enters that instead" if self._has_extra_credit else ""
            return f"Moodle ignores {mark}, which is above its maximum of {most}{advice}"
        return ""

    def _warn_if_above_maximum(self, mark: Decimal) -> None:
        most, warning = self.filled.maximum, _ABOVE_MAXIMUM.get(self._layout)
        if most is None and self._has_extra_credit:
            most = self._results.max_score
        if warning and most is not None and mark > most:
            self.filled.obstacles.append(warning.format(mark, most))

    @property
    def _has_extra_credit(self) -> bool:
        return self._results.highest_score > self._results.max_score

    def _converted(self, score: Decimal) -> Decimal:
        if self._cap:
            score = min(score, self._results.max_score)
        if not self._scale or self.filled.maximum in (None, self._results.max_score):
            return score
        assert self.filled.maximum
        exact = score * self.filled.maximum / self._results.max_score
        return exact.quantize(Decimal("0.01"), ROUND_HALF_UP)

    def _write(self, row: Row, mark: Decimal, submission: SubmissionResult) -> None:
        column = self._column
        if not self._has_mark(row[column.index], mark):
            self._table.set(row, column.index, self._text(mark))
        if column.feedback is not None:
            as_html = self._layout != "plain"
            text = feedback_cell(self._results, submission, row[column.feedback], as_html)
            self._table.set(row, column.feedback, text)
            if column.feedback_format is not None:
                self._table.set(row, column.feedback_format, "HTML")

    def _text(self, mark: Decimal) -> str:
        places = max(self._places, len(str(tidy(mark)).partition(".")[2]))
        return f"{mark:.{places}f}".replace(".", self._decimal_mark)

    def _has_mark(self, cell: str, mark: Decimal) -> bool:
        try:
            return parse_number(cell, self._decimal_mark) == mark
        except ValueError:
            return False
