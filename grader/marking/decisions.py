"""From an automatic mark to the final one. It is worked out afresh on every run, never stored."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from msgspec.structs import replace

from grader.marking.lateness import late_penalty, local, shown
from grader.results.model import Adjustment, CheckResult, Results, SubmissionResult, total
from grader.results.storage import ADJUSTMENTS
from grader.scheme.policy import LateRule

Extension = datetime | timedelta | Literal["waived"]
_SHORTEST_TELLING_INPUT = 4
_LITERAL = re.compile(r"(?<=[\[({])[^][(){}]*,[^][(){}]*(?=[])}])|'[^']*'|\d{4,}")


@dataclass
class Decision:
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


@dataclass
class Decisions:
    by_id: dict[str, Decision] = field(default_factory=dict)
    for_groups: dict[str, list[str]] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Decider:
    course: Results
    """Its submissions are not used."""
    late: LateRule | None
    decisions: Decisions
    versions_seen: Mapping[str, str]
    """The version that staff were looking at, for a row that does not say."""

    def decide(self, result: SubmissionResult) -> SubmissionResult:
        decision = self.decisions.by_id.get(result.id) or Decision()
        broken = {check.id for check in result.checks if check.status == "grader_error"}
        if broken:  # What was skipped may have been skipped through our fault.
            broken |= {check.id for check in result.checks if check.status == "skipped"}
        marked = bool(result.checks) and broken <= decision.checks.keys()
        automatic = total(check.score for check in result.checks)
        adjustments = [*result.adjustments, *self._given(result, decision)]
        awaiting = [each.id for each in self.course.manual if each.id not in decision.manual]
        flags = list(result.flags)

        def so_far() -> Decimal:
            return total([automatic, *(each.change for each in adjustments)])

        if so_far() < 0:  # An override took away the marks that had paid for the repairs.
            charge = adjustments[0]
            adjustments[0] = replace(charge, change=total([charge.change, -so_far()]))
        if self._is_late_by_unknown_time(result, decision):
            awaiting.append("submitted")
            flags.append(f"It is late, but by how much? Give `submitted` in {ADJUSTMENTS}.")
        elif lateness := self._lateness(result, decision, so_far()):
            adjustments.append(lateness)
        if override := decision.override:
            adjustments.append(replace(override, change=total([override.change, -so_far()])))
            marked, awaiting = True, []
        comments = [
            text
            for _, text in self._group_comments(result)
            if not _quotes_hidden_case(text, result.checks)
        ]
        version = self._version_judged(result, decision)
        if version and version != result.version:
            flags.append(
                f"Its adjustments were made for an older version, {version}. They still apply. "
                f"If they should, set `version` to {result.version} in {ADJUSTMENTS}."
            )
        return replace(
            result,
            status="graded" if marked else "not_graded",
            reason="" if marked else result.reason,
            score=so_far() if marked and not awaiting else None,
            automatic=automatic if marked else None,
            adjustments=tuple(adjustments) if marked else result.adjustments,
            awaiting=tuple(awaiting) if marked else (),
            comments=tuple(dict.fromkeys([*comments, *decision.comments])),
            adjusted_version=version,
            flags=tuple(flags),
        )

    def notices(self, results: list[SubmissionResult]) -> Iterator[str]:
        yield from self.decisions.notices
        if self.decisions.for_groups:
            groups = {check.group for each in results for check in each.checks}
            for name in sorted(self.decisions.for_groups.keys() - groups):
                yield f"Nobody is in `{name}` now, so its comment in {ADJUSTMENTS} reached nobody."
        withheld = Counter(
            name
            for each in results
            for name, text in self._group_comments(each)
            if text not in each.comments
        )
        for name, count in sorted(withheld.items()):
            yield f"A comment for `{name}` quotes a hidden case, and was withheld from {count}."
        decided = [(each, self.decisions.by_id.get(each.id) or Decision()) for each in results]
        untimed = sum(not _submitted(*pair) and not _said_to_be_late(pair[0]) for pair in decided)
        if self.late and untimed:
            from_moodle = any(each.origin and each.origin.source == "Moodle" for each in results)
            worksheet = " Moodle's times are in its worksheet: give that as --roster." * from_moodle
            yield (
                f"No time of handing in is known for {untimed} of {len(results)} submissions, so "
                f"they have no late penalty. Give `submitted` in {ADJUSTMENTS} if one is late."
                f"{worksheet}"
            )

    def _given(self, result: SubmissionResult, decision: Decision) -> Iterator[Adjustment]:
        for check in result.checks:
            if given := decision.checks.get(check.id):
                yield replace(given, change=total([given.change, -check.score]))
        for criterion in self.course.manual:
            if criterion.id in decision.manual:
                marks = total([decision.manual[criterion.id]])
                yield Adjustment("manual", criterion.title, marks, criterion.id)

    def _is_late_by_unknown_time(self, result: SubmissionResult, decision: Decision) -> bool:
        settled = _submitted(result, decision) or decision.extension == "waived"
        return bool(
            self.late and _said_to_be_late(result) and not settled and not decision.override
        )

    def _lateness(
        self, result: SubmissionResult, decision: Decision, earned: Decimal
    ) -> Adjustment | None:
        rule, submitted, extension = self.late, _submitted(result, decision), decision.extension
        if rule is None:
            return None
        if extension == "waived":
            return Adjustment("late", "Any late penalty is waived", Decimal(0))
        due = rule.deadline
        if extension is not None:
            due = due + extension if isinstance(extension, timedelta) else local(rule, extension)
            # The deadline may since have moved past it, and an extension must never cost marks.
            due = max(due, rule.deadline)
        penalty = None
        if submitted:
            penalty = late_penalty(rule, due, local(rule, submitted), earned, self.course.max_score)
        if penalty is None and due != rule.deadline:
            return Adjustment("late", f"Extension until {shown(due)}", Decimal(0))
        return penalty

    def _version_judged(self, result: SubmissionResult, decision: Decision) -> str:
        unstated = self.versions_seen.get(result.id, result.version)
        versions = [version or unstated for version in decision.versions]
        return min(versions, key=result.version.__eq__, default="")

    def _group_comments(self, result: SubmissionResult) -> list[tuple[str, str]]:
        """Each with the name of its group."""
        comments = self.decisions.for_groups
        groups = [check.group for check in result.checks] if comments else []
        return [(name, comment) for name in groups for comment in comments.get(name, ())]


def _submitted(result: SubmissionResult, decision: Decision) -> datetime | None:
    return decision.submitted or (result.origin.submitted if result.origin else None)


def _said_to_be_late(result: SubmissionResult) -> bool:
    return bool(result.origin and result.origin.late)


def _quotes_hidden_case(comment: str, checks: tuple[CheckResult, ...]) -> bool:
    def inputs(check: CheckResult) -> set[str]:
        if not (failure := check.failure) or failure.cause in ("missing", "rule"):
            return set()
        calls = failure.call.splitlines()
        arguments = [call.partition("(")[2].removesuffix(")") for call in calls]
        # A test's own message may give the case away too, as in "The secret was [6, 5, 5, 3]".
        literals = _LITERAL.findall(f"{failure.call} {failure.summary}")
        return {squeezed(text) for text in (*calls, *arguments, *literals, failure.stdin or "")}

    def squeezed(text: str) -> str:
        return re.sub(r"[\s'\"`]", "", text).casefold()

    hidden = {text for check in checks if check.hidden for text in inputs(check)}
    public = {text for check in checks if not check.hidden for text in inputs(check)}
    said = squeezed(comment)
    return any(len(text) >= _SHORTEST_TELLING_INPUT and text in said for text in hidden - public)
