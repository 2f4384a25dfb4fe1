"""The spreadsheet in which staff give manual marks, overrides, comments and extensions.

Nothing that was typed into it is ever passed over in silence.
"""

import csv
import io
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path

from grader.core.errors import InputError
from grader.core.results.model import IDENTITY, Adjustment, Results
from grader.core.results.storage import ADJUSTMENTS, adjustments_digest
from grader.core.values.text import as_text, printable
from grader.lms.tables import SPREADSHEET_ERROR, Row, Table, read_table
from grader.records.adjustments.apply import Adjustments, Extension, StudentAdjustments
from grader.records.adjustments.columns import find_columns
from grader.records.adjustments.lateness import local, shown
from grader.records.adjustments.row_owner import RowOwners
from grader.records.adjustments.sheet_file import ABOUT_THE_ROW, find_sheet, sheet_paths
from grader.scheme.policy import COLUMNS, LateRule
from grader.scheme.times import parse_length, parse_time

WAIVED = ("waived", "waive")
WRITE_AN_EXTENSION = (
    "Write a length such as `2 days`, a time such as `9 March 2026 17:00`, or `waived`."
)

_GROUP = re.compile(r"group-[0-9a-f]{8}", re.IGNORECASE)
_VERSION = re.compile(r"v[0-9a-f]{7}")
_DAY_NUMBER = re.compile(r"[45]\d{4}([.,]\d+)?")
_OUT_OF = re.compile(r"\(out of (\d+(?:\.\d+)?)\)")
_LATE_COLUMNS = ("extension", "submitted")
_WRITE_A_TIME = "Write it like `9 March 2026 17:00`, in a column formatted as text."


def blank_adjustments(results: Results, late: bool, groups: Mapping[str, str]) -> bytes:
    """Writes a row for each submission, and for each group, which is given with its title."""
    manual = [f"{criterion.id} (out of {criterion.max_score})" for criterion in results.manual]
    header = [*ABOUT_THE_ROW, *manual, "override", "reason", "comment"]
    if late:
        header += _LATE_COLUMNS
    rows = [[name, title] for name, title in groups.items()]
    rows += [[result.id, result.name, result.version] for result in results.submissions]
    text = io.StringIO()
    padded = ([*map(as_text, row), *[""] * (len(header) - len(row))] for row in rows)
    csv.writer(text).writerows([header, *padded])
    # Without the mark, Excel would save later accents in a legacy encoding.
    return text.getvalue().encode("utf-8-sig")


def read_adjustments(
    folder: Path,
    course: Results,
    late: LateRule | None,
    owners: RowOwners,
    encoding: str | None,
    before: datetime | None,
) -> Adjustments:
    """Reads a marks folder's adjustments.csv, or the workbook that is there in its place."""
    # Hashed first, so that an edit made while it is being read counts as a change.
    digest = adjustments_digest(folder / ADJUSTMENTS)
    if not (path := find_sheet(folder, encoding)):
        return Adjustments()
    table = read_table(path, COLUMNS, encoding)
    sheet = Adjustments(notices=table.notices, digest=digest)
    for unread in sheet_paths(folder):
        if unread != path and unread.exists():
            sheet.notices.append(f"{path.name} was read, as {unread.name} has nothing more in it.")
    return _Reader(table, sheet, course, late, owners, before).read()


class _Reader:
    def __init__(
        self,
        table: Table,
        sheet: Adjustments,
        course: Results,
        late: LateRule | None,
        owners: RowOwners,
        before: datetime | None,
    ) -> None:
        self.deadline = late.deadline if late else before
        self.table, self.sheet, self.most = table, sheet, course.highest_score
        self.late, self.before, self.owners = late, before, owners
        self.manual = {criterion.id: criterion.max_score for criterion in course.manual}
        self.checks = {f"override {check.id}": check for check in course.checks}
        self.columns: dict[str, int] = {}
        self.given: dict[tuple[str, str], Row] = {}

    def read(self) -> Adjustments:
        known = [*COLUMNS, *self.manual, *self.checks]
        self.columns = find_columns(self.table, known, partial(self.notice, self.table.header))
        for row in self.table.rows:
            who = self.cell(row, "id")
            filled = {name for name in self.columns if self.cell(row, name)} - {*ABOUT_THE_ROW}
            is_set_aside = who.startswith("#") and not SPREADSHEET_ERROR.fullmatch(who)
            if not filled or (is_set_aside and not self.owners.is_id(who)):
                continue
            self.refuse_spreadsheet_errors(row, filled)
            if _GROUP.fullmatch(who) and not self.owners.is_id(who):
                self.group(row, who.lower(), filled)
            else:
                self.student(row, who, filled)
        header = self.table.header
        for name, most in self.manual.items():
            if name not in self.columns:
                self.notice(header, f"add a column `{name}` for that manual mark.")
            elif (said := _OUT_OF.search(self.cell(header, name))) and Decimal(said[1]) != most:
                advice = "Its marks count as they stand; correct them and the heading."
                self.notice(header, f"`{name}` is now out of {most}, not {said[1]}. {advice}")
        return self.sheet

    def cell(self, row: Row, name: str) -> str:
        return row[self.columns.get(name)]

    def notice(self, row: Row, text: str) -> None:
        self.sheet.notices.append(printable(f"{self.table.path.name}:{row.line}: {text}"))

    def refuse_spreadsheet_errors(self, row: Row, filled: set[str]) -> None:
        for name in sorted({"id", *filled}):
            if SPREADSHEET_ERROR.fullmatch(text := self.cell(row, name)):
                cause = f"under `{name}`, a spreadsheet has put `{text}` in place of what was typed"
                advice = "Type it again. Put `'` before text that starts with `=`, `-` or `+`."
                raise self.table.error(row, cause, advice)

    def group(self, row: Row, name: str, filled: set[str]) -> None:
        if others := sorted(filled - {"comment"}):
            cause = f"a group can have a `comment`, but nothing under `{others[0]}`"
            raise self.table.error(row, cause, "Put it in each member's own row.")
        self.sheet.for_groups.setdefault(name, []).append(printable(self.cell(row, "comment")))

    def student(self, row: Row, who: str, filled: set[str]) -> None:
        name, version = self.cell(row, "name"), self.version(row)
        try:
            found = self.owners.find(who, name, version, filled <= {"extension", "reason"})
        except InputError as error:
            raise self.table.error(row, error.cause, error.suggestion) from None
        for submission in found.submissions:
            self.refuse_conflicts(row, submission, filled)
            self.enter(row, self.sheet.by_id.setdefault(submission, StudentAdjustments()), filled)
        for submission, doubt in found.held.items():
            entered = self.sheet.by_id.setdefault(submission, StudentAdjustments())
            cause = f"Line {row.line} of {self.table.path.name} may be for it, but {doubt}"
            entered.undecided.setdefault(IDENTITY, cause)
        if found.absent:
            self.sheet.absent_owners.add(found.absent.key)
            self.notice(row, f"it is for {found.absent.label}, whom this run did not find.")
        elif not found.submissions and not found.held:
            when = "that is early enough" if self.before else "yet"
            self.notice(row, f"`{who}` has an extension, and has handed in nothing {when}.")

    def refuse_conflicts(self, row: Row, submission: str, filled: set[str]) -> None:
        for name in sorted(filled - {"comment", "reason"}):
            first = self.given.setdefault((submission, name), row)
            if self.cell(first, name) != self.cell(row, name):
                cause = f"line {first.line} gives `{submission}` a different `{name}`"
                raise self.table.error(row, cause, "Remove one of them.")

    def enter(self, row: Row, entered: StudentAdjustments, filled: set[str]) -> None:
        for name in sorted(filled & self.manual.keys()):
            entered.manual[name] = self.marks(row, name, self.manual[name])
        for name in sorted(filled & self.checks.keys()):
            check = self.checks[name]
            entered.checks[check.id] = self.override(row, name, check.max_score, check.id)
        if "override" in filled:
            entered.override = self.override(row, "override", self.most)
        if "comment" in filled:
            entered.comments.append(printable(self.cell(row, "comment")))
        if "extension" in filled:
            entered.extension = self.extension(row)
        if "submitted" in filled:
            entered.submitted = self.time(row, "submitted")
        if filled == {"reason"}:
            self.notice(row, "it has a reason, but no override.")
        if not self.late and (
            "submitted" in filled or ("extension" in filled and not self.deadline)
        ):
            self.notice(row, "the scheme has no `late` policy, so its times change nothing.")
        # An extension is given for work that is still to come, so it goes with no version.
        if filled - {"extension", "reason"}:
            entered.versions.append(self.version(row))

    def marks(self, row: Row, name: str, most: Decimal) -> Decimal:
        marks = self.table.number(row, self.columns[name])
        if marks is None or not 0 <= marks <= most or self.cell(row, name).startswith("+"):
            cause = f"under `{name}`, `{self.cell(row, name)}` is not a mark from 0 to {most}"
            raise self.table.error(row, cause, "Give the mark itself, not a change to it.")
        return marks

    def override(self, row: Row, name: str, most: Decimal, check: str = "") -> Adjustment:
        if not (reason := self.cell(row, "reason")):
            advice = "Give one under `reason`; the student will see it."
            raise self.table.error(row, "an override needs a reason", advice)
        return Adjustment("override", printable(reason), self.marks(row, name, most), check)

    def version(self, row: Row) -> str:
        version = self.cell(row, "version").lower()
        if version and not _VERSION.fullmatch(version):
            advice = "Copy it from the foot of the student's page, or leave it empty."
            raise self.table.error(row, f"`{version}` is not a submission's version", advice)
        return version

    def extension(self, row: Row) -> Extension:
        text = self.cell(row, "extension")
        if text.lower() in WAIVED:
            if self.before:
                self.notice(
                    row, "`waived` does not move --before. Give a length or a date for that."
                )
            return "waived"
        with suppress(ValueError):
            return parse_length(text)
        try:
            until = self.time(row, "extension")
        except InputError as error:
            raise self.table.error(row, error.cause, WRITE_AN_EXTENSION) from None
        if not self.late:
            return until
        until = local(self.late, until)  # `--before` may be in another zone.
        if until < self.late.deadline:
            deadline = shown(self.late.deadline)
            self.notice(row, f"`{text}` is before the deadline, {deadline}, and changes nothing.")
        return until

    def time(self, row: Row, name: str) -> datetime:
        text = self.cell(row, name)
        if _DAY_NUMBER.fullmatch(text):
            cause = f"under `{name}`, a spreadsheet has turned a date into the number `{text}`"
            raise self.table.error(row, cause, _WRITE_A_TIME)
        try:
            time = parse_time(text, needs_clock=name == "submitted", near=self.deadline)
        except ValueError as error:
            raise self.table.error(row, f"under `{name}`, {error}", _WRITE_A_TIME) from None
        if (time.hour, time.minute) == (0, 0):
            cause = f"`{text}` is the very start of that day"
            self.notice(row, f"{cause}. If a spreadsheet added the midnight, type the time again.")
        if self.deadline and abs(time.year - self.deadline.year) > 1:
            self.notice(row, f"`{text}` is in {time.year}, and the deadline is not.")
        return time
