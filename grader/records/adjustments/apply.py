"""From an automatic mark to the final one. It is worked out afresh on every run, never stored."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal

from msgspec.structs import replace

from grader.core.results import extra_credit
from grader.core.results.model import CONFIRMATION, Adjustment, Results, SubmissionResult, total
from grader.core.results.staff_feedback import AppliedItem, PlacedComment
from grader.core.results.storage import ADJUSTMENTS
from grader.core.values.text import some_of
from grader.records.adjustments.hidden_cases import quotes_hidden_case
from grader.records.adjustments.lateness import late_penalty, local, shown
from grader.scheme.policy import LateRule
from grader.scheme.times import Length

Extension = datetime | Length | Literal["waived"]
_GIVE_THE_TIME = f"Give `submitted` in {ADJUSTMENTS}, or in review."
UNKNOWN_LATENESS = f"It is late, but by how much? {_GIVE_THE_TIME}"
UNREAD_TIME = f"It may be late, since its time cannot be read. {_GIVE_THE_TIME}"


@dataclass
class StudentAdjustments:
    """What staff have entered for one submission."""

    manual: dict[str, Decimal] = field(default_factory=dict)
    checks: dict[str, Adjustment] = field(default_factory=dict)
    override: Adjustment | None = None
    """For this and `checks`, `change` is the mark that staff gave."""
    comments: list[str] = field(default_factory=list)
    extension: Extension | None = None
    submitted: datetime | None = None
    versions: list[str] = field(default_factory=list)
    """From each row that judges the work; empty text where the row gives none."""
    items: list[AppliedItem] = field(default_factory=list)
    placed: list[PlacedComment] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    to_confirm: list[str] = field(default_factory=list)
    """Flags that put a mark from staff in doubt. The total waits until they are settled."""
    settled: tuple[str, ...] = ()
    """Flags that a marker has looked into."""
    undecided: dict[str, str] = field(default_factory=dict)
    """Why a column has no usable value, though staff entered one. The total waits for it."""


@dataclass
class Adjustments:
    by_id: dict[str, StudentAdjustments] = field(default_factory=dict)
    for_groups: dict[str, list[str]] = field(default_factory=dict)
    withheld: set[str] = field(default_factory=set)
    """Those comments to groups that nobody gets, even a student who passed the hidden test."""
    notices: list[str] = field(default_factory=list)
    digest: str = ""
    """The SHA-256 of the file, if there is one."""
    absent_owners: set[str] = field(default_factory=set)
    """The keys of those who have a row, and no submission in this run."""


@dataclass(frozen=True)
class Adjuster:
    course: Results
    """Only for the scheme's parts: its submissions are not used."""
    late: LateRule | None
    sheet: Adjustments
    versions_seen: Mapping[str, str]
    """The version that staff were looking at, for a row that does not say."""

    def adjust(self, result: SubmissionResult) -> SubmissionResult:
        """Turns one automatic result into the final one."""
        given = self._entered_for(result)
        broken = {check.id for check in result.checks if check.status == "grader_error"}
        if broken:  # What was skipped may have been skipped through our fault.
            broken |= {check.id for check in result.checks if check.status == "skipped"}
        marked = bool(result.checks) and broken <= given.checks.keys()
        automatic = total(check.score for check in result.checks)
        # The cap is worked out again, since staff's marks count towards it.
        adjustments = [part for part in result.adjustments if part.kind != extra_credit.CAP]
        adjustments += self._staff_marks(result, given)
        adjustments += self._over_the_cap(result, adjustments)
        awaiting = [
            criterion.id for criterion in self.course.manual if criterion.id not in given.manual
        ]
        flags, undecided = [*result.flags, *given.flags], dict(given.undecided)

        def so_far() -> Decimal:
            return total([automatic, *(part.change for part in adjustments)])

        if so_far() < 0:  # An override took away the marks that had paid for the repairs.
            charge = adjustments[0]
            adjustments[0] = replace(charge, change=total([charge.change, -so_far()]))
        if self._lacks_a_needed_time(result, given):
            is_late = result.origin and result.origin.late
            undecided.setdefault("submitted", UNKNOWN_LATENESS if is_late else UNREAD_TIME)
        is_timed = not undecided.keys() & {"submitted", "extension"}
        if is_timed and (lateness := self._lateness(result, given, so_far())):
            adjustments.append(lateness)
            status = result.origin.unread_status if result.origin else ""
            if lateness.change and status and not given.override and given.extension is None:
                flags.append(f"It has a late penalty, but the LMS says `{status}`. Is it excused?")
        if override := given.override:
            adjustments.append(replace(override, change=total([override.change, -so_far()])))
            marked, awaiting = True, []
        awaiting += [column for column in undecided if column not in awaiting]
        comments = [
            text
            for _, text in self._group_comments(result)
            if text not in self.sheet.withheld and not quotes_hidden_case(text, result.checks)
        ]
        version = self._version_judged(result, given)
        to_confirm = [*given.to_confirm]
        if version and version != result.version:
            flags.append(  # review.sqlite names a settled flag by its words, so they must stay.
                f"Its adjustments were made for an older version, {version}. They still apply. "
                f"If they should, set `version` to {result.version} in {ADJUSTMENTS}."
            )
            if given.manual or given.checks or given.override or given.submitted:
                to_confirm.append(flags[-1])
        if set(to_confirm) - set(given.settled):
            awaiting.append(CONFIRMATION)
        settled = [flag for flag in flags if marked and flag in given.settled]
        return replace(
            result,
            status="graded" if marked else "not_graded",
            reason="" if marked else result.reason,
            score=so_far() if marked and not awaiting else None,
            automatic=automatic if marked else None,
            adjustments=tuple(adjustments) if marked else result.adjustments,
            awaiting=tuple(awaiting) if marked else (),
            comments=tuple(dict.fromkeys([*comments, *given.comments])),
            adjusted_version=version,
            flags=(*(flag for flag in flags if flag not in settled), *undecided.values()),
            settled_flags=tuple(settled),
            rubric_items=tuple(given.items),
            placed_comments=tuple(given.placed),
        )

    def notices(self, results: list[SubmissionResult]) -> Iterator[str]:
        yield from self.course.notices
        yield from self.sheet.notices
        if self.sheet.for_groups:
            groups = {name for result in results for name in _groups(result)}
            for name in sorted(self.sheet.for_groups.keys() - groups):
                yield f"Nobody is in `{name}` now, so its comment in {ADJUSTMENTS} reached nobody."
        withheld = Counter(
            name
            for result in results
            for name, text in self._group_comments(result)
            if text not in result.comments
        )
        for name, count in sorted(withheld.items()):
            yield f"A comment for `{name}` quotes a hidden case, and was withheld from {count}."
        # A mark that was meant to help holds its student back once a regrade gives them more.
        lowered = [
            result.label
            for result in results
            if any(part.kind == "override" and part.change < 0 for part in result.adjustments)
        ]
        if lowered:
            yield f"An override gives less than the work would otherwise get: {some_of(lowered)}."
        untimed = sum(
            not submitted_at(result, self._entered_for(result)) and not _may_be_late(result)
            for result in results
        )
        if self.late and untimed:
            from_moodle = any(
                result.origin and result.origin.source == "Moodle" for result in results
            )
            notice = (
                f"No time of handing in is known for {untimed} of {len(results)} submissions, so "
                f"they have no late penalty. Give `submitted` in {ADJUSTMENTS} if one is late."
            )
            if from_moodle:
                notice += " Moodle's times are in its worksheet: give that as --roster."
            yield notice

    def _entered_for(self, result: SubmissionResult) -> StudentAdjustments:
        return self.sheet.by_id.get(result.id) or StudentAdjustments()

    def _staff_marks(
        self, result: SubmissionResult, given: StudentAdjustments
    ) -> Iterator[Adjustment]:
        for check in result.checks:
            if override := given.checks.get(check.id):
                yield replace(override, change=total([override.change, -check.score]))
        for criterion in self.course.manual:
            if criterion.id in given.manual:
                marks = total([given.manual[criterion.id]])
                yield Adjustment("manual", criterion.label, marks, criterion.id)

    def _over_the_cap(
        self, result: SubmissionResult, adjustments: list[Adjustment]
    ) -> tuple[Adjustment, ...]:
        checks = [check for check in result.checks if check.extra]
        ids = {check.id for check in checks} | {c.id for c in self.course.manual if c.extra}
        earned = [check.score for check in checks]
        earned += [part.change for part in adjustments if part.id in ids]
        return extra_credit.over_the_cap(earned, self.course.extra_cap)

    def _lacks_a_needed_time(self, result: SubmissionResult, given: StudentAdjustments) -> bool:
        settled = submitted_at(result, given) or given.extension == "waived"
        return bool(self.late and _may_be_late(result) and not settled and not given.override)

    def _lateness(
        self, result: SubmissionResult, given: StudentAdjustments, earned: Decimal
    ) -> Adjustment | None:
        rule, submitted, extension = self.late, submitted_at(result, given), given.extension
        if rule is None:
            return None
        if extension == "waived":
            return Adjustment("late", "Any late penalty is waived", Decimal(0))
        # The latest counts, since an extension must never cost marks.
        deadlines = [rule.deadline]
        if extension is not None:
            deadlines.append(extended(rule.deadline, extension))
        if result.origin and result.origin.due:
            deadlines.append(result.origin.due)
        due = max(local(rule, deadline) for deadline in deadlines)
        penalty = None
        if submitted:
            penalty = late_penalty(rule, due, local(rule, submitted), earned, self.course.max_score)
        if penalty is None and due != rule.deadline:
            return Adjustment("late", f"Extension until {shown(due)}", Decimal(0))
        return penalty

    def _version_judged(self, result: SubmissionResult, given: StudentAdjustments) -> str:
        unstated = self.versions_seen.get(result.id, result.version)
        versions = [version or unstated for version in given.versions]
        older = [version for version in versions if version != result.version]
        return next(iter(older or versions), "")

    def _group_comments(self, result: SubmissionResult) -> list[tuple[str, str]]:
        """Lists the comments to a result's groups, each with the group's name."""
        comments = self.sheet.for_groups
        groups = _groups(result) if comments else []
        return [(name, comment) for name in groups for comment in comments.get(name, ())]


def extended(deadline: datetime, extension: datetime | Length) -> datetime:
    """Returns where an extension moves a deadline to, in the deadline's own time zone."""
    if isinstance(extension, Length):
        return extension.after(deadline)
    if not extension.tzinfo:
        return extension.replace(tzinfo=deadline.tzinfo)
    return extension.astimezone(deadline.tzinfo).replace(tzinfo=deadline.tzinfo)


def _groups(result: SubmissionResult) -> list[str]:
    names = (name for check in result.checks for name in (check.group, *check.former_groups))
    return list(dict.fromkeys(filter(None, names)))


def submitted_at(result: SubmissionResult, given: StudentAdjustments) -> datetime | None:
    return given.submitted or (result.origin.submitted if result.origin else None)


def _may_be_late(result: SubmissionResult) -> bool:
    return bool(result.origin and (result.origin.late or result.origin.has_unread_time))
