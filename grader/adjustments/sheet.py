"""The spreadsheet in which staff give manual marks, overrides, comments and extensions.

Nothing that was typed into it is ever passed over in silence.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import partial
from hashlib import sha256
from pathlib import Path

from grader.adjustments.apply import Adjustments, Extension, StudentAdjustments
from grader.adjustments.columns import find_columns
from grader.adjustments.lateness import local, shown
from grader.errors import InputError, closest
from grader.lms.tables import Row, Table, read_table
from grader.results.model import Adjustment, Results
from grader.results.origin import Origin, Person
from grader.results.storage import refuse_newer_workbook
from grader.scheme.policy import COLUMNS, LateRule
from grader.scheme.times import parse_length, parse_time
from grader.values.text import as_text, printable

_GROUP = re.compile(r"group-[0-9a-f]{8}", re.IGNORECASE)
_VERSION = re.compile(r"v[0-9a-f]{7}")
_OUT_OF = re.compile(r"\(out of (\d+(?:\.\d+)?)\)")
_ABOUT_THE_ROW = ("id", "name", "version")
_LATE_COLUMNS = ("extension", "submitted")
_WRITE_A_TIME = "Write it like `9 March 2026 17:00`, in a column formatted as text."


def blank_adjustments(results: Results, late: bool, groups: Mapping[str, str]) -> bytes:
    """Writes a row for each submission, and for each group, which is given with its title."""
    manual = [f"{each.id} (out of {each.max_score})" for each in results.manual]
    header = [*_ABOUT_THE_ROW, *manual, "override", "reason", "comment"]
    if late:
        header += _LATE_COLUMNS
    rows = [[name, title] for name, title in groups.items()]
    rows += [[each.id, each.name, each.version] for each in results.submissions]
    text = io.StringIO()
    padded = ([*map(as_text, row), *[""] * (len(header) - len(row))] for row in rows)
    csv.writer(text).writerows([header, *padded])
    # Without the mark, Excel would save later accents in a legacy encoding.
    return text.getvalue().encode("utf-8-sig")


def read_adjustments(
    path: Path, course: Results, late: LateRule | None, origins: Mapping[str, Origin | None]
) -> Adjustments:
    """Reads the file, if there is one. `origins` has every submission, by its id."""
    refuse_newer_workbook(path)
    if not path.exists():
        return Adjustments()
    # Hashed first, so that an edit made while it is being read counts as a change.
    sheet = Adjustments(digest=sha256(path.read_bytes()).hexdigest())
    return _Reader(read_table(path, COLUMNS), sheet, course, late, origins).read()


def _loosely(text: str) -> str:
    """Normalises an id, since spreadsheets drop leading zeros and people change the case."""
    text = " ".join(text.casefold().split()).removeprefix("'")
    return text.lstrip("0") or "0" if text.isdecimal() else text


def _aliases(people: Iterable[Person]) -> set[str]:
    return {_loosely(text) for each in people for text in (each.name, *each.ids.values()) if text}


class _Reader:
    def __init__(
        self,
        table: Table,
        sheet: Adjustments,
        course: Results,
        late: LateRule | None,
        origins: Mapping[str, Origin | None],
    ) -> None:
        missing = course.missing
        self.table, self.sheet, self.most = table, sheet, course.max_score
        self.late, self.origins, self.missing = late, origins, _aliases(missing)
        self.manual = {each.id: each.max_score for each in course.manual}
        self.checks = {f"override {check.id}": check for check in course.checks}
        self.columns: dict[str, int] = {}
        self.given: dict[tuple[str, str], Row] = {}
        self.by_loose_id: dict[str, list[str]] = {}
        self.by_alias: dict[str, list[str]] = {}
        people = [*missing, *(each for o in origins.values() if o for each in o.people)]
        self.names = {_loosely(each.name) for each in people if each.name}
        for name, origin in origins.items():
            self.by_loose_id.setdefault(_loosely(name), []).append(name)
            # A row for one member of a team must not change the marks of the others.
            for alias in _aliases(origin.people if origin and len(origin.people) == 1 else ()):
                self.by_alias.setdefault(alias, []).append(name)

    def read(self) -> Adjustments:
        known = [*COLUMNS, *self.manual, *self.checks]
        self.columns = find_columns(self.table, known, partial(self.notice, self.table.header))
        for row in self.table.rows:
            who = self.cell(row, "id")
            filled = {name for name in self.columns if self.cell(row, name)} - {*_ABOUT_THE_ROW}
            if not filled or (who.startswith("#") and who not in self.origins):
                continue
            if _GROUP.fullmatch(who) and who not in self.origins:
                self.group(row, who.lower(), filled)
            elif submission := self.submission(row, who, filled):
                self.refuse_anothers_name(row, submission)
                self.refuse_conflicts(row, submission, filled)
                self.enter(
                    row, self.sheet.by_id.setdefault(submission, StudentAdjustments()), filled
                )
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

    def group(self, row: Row, name: str, filled: set[str]) -> None:
        if others := sorted(filled - {"comment"}):
            cause = f"a group can have a `comment`, but nothing under `{others[0]}`"
            raise self.table.error(row, cause, "Put it in each member's own row.")
        self.sheet.for_groups.setdefault(name, []).append(printable(self.cell(row, "comment")))

    def submission(self, row: Row, who: str, filled: set[str]) -> str | None:
        if who in self.origins:
            return who
        found = self.by_loose_id.get(_loosely(who)) or self.by_alias.get(_loosely(who), [])
        if len(found) == 1:
            return found[0]
        if found:
            cause = f"`{who}` could be `{found[0]}` or `{found[1]}`"
            raise self.table.error(row, cause, "Give one of those ids.")
        if not who:
            raise self.table.error(row, "this row has no `id`", "Say whom it is for.")
        if _loosely(who) in self.missing and filled <= {"extension", "reason"}:
            self.notice(row, f"`{who}` has an extension, and has handed in nothing yet.")
            return None
        advice = "To keep the row but leave it unused, start its id with `#`."
        if meant := closest(who, self.origins):
            advice = f"Did you mean `{meant}`? {advice}"
        raise self.table.error(row, f"no submission has the id `{who}`", advice)

    def refuse_anothers_name(self, row: Row, submission: str) -> None:
        """Refuses a row that names a classmate, as after sorting one column alone."""
        name, origin = self.cell(row, "name"), self.origins[submission]
        own = [each.name for each in origin.people if each.name] if origin else []
        if own and _loosely(name) in self.names and _loosely(name) not in map(_loosely, own):
            cause = f"`{submission}` is the work of {' and '.join(own)}, but this row names {name}"
            raise self.table.error(row, cause, "Correct its `id` or its `name`.")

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
        if filled & {*_LATE_COLUMNS} and not self.late:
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
        if text.lower() in ("waived", "waive"):
            return "waived"
        with suppress(ValueError):
            return parse_length(text)
        try:
            until = self.time(row, "extension")
        except InputError as error:
            advice = (
                "Write a length such as `2 days`, a time such as `9 March 2026 17:00`, or `waived`."
            )
            raise self.table.error(row, error.cause, advice) from None
        if self.late and local(self.late, until) < self.late.deadline:
            deadline = shown(self.late.deadline)
            self.notice(row, f"`{text}` is before the deadline, {deadline}, and changes nothing.")
        return until

    def time(self, row: Row, name: str) -> datetime:
        try:
            return parse_time(self.cell(row, name), needs_clock=name == "submitted")
        except ValueError as error:
            raise self.table.error(row, f"under `{name}`, {error}", _WRITE_A_TIME) from None
