"""Puts what markers decided in `grader review` together with adjustments.csv.

Neither outranks the other. Where they disagree, or where a decision no longer fits the scheme, that
part of the mark is left undecided, with a flag that says why.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from msgspec import Struct

from grader.core.results.model import IDENTITY, Adjustment, Results, SubmissionResult, tidy, total
from grader.core.results.origin import Origin
from grader.core.results.staff_feedback import AppliedItem, PlacedComment
from grader.core.results.storage import ADJUSTMENTS
from grader.core.values.text import plural, some_of
from grader.marking.hand_ins import HandIns
from grader.records.adjustments import apply
from grader.records.adjustments.anchors import place, place_on
from grader.records.adjustments.apply import Adjustments, StudentAdjustments, extended
from grader.records.adjustments.decisions import (
    CLASS,
    Comment,
    Decisions,
    Extension,
    Mark,
    Override,
    Settled,
    Submitted,
)
from grader.records.adjustments.extensions import (
    cut_offs,
    extension_of,
    extensions_for,
    owner_for,
    owners_in,
)
from grader.records.adjustments.hidden_cases import quoting_hidden_calls
from grader.records.adjustments.lateness import local
from grader.records.adjustments.owners import Owner, Register
from grader.records.adjustments.rubrics import Rubric, rubrics_of
from grader.records.adjustments.store import STORE
from grader.reports.hand_in.files import Work
from grader.scheme.policy import Criterion, LateRule
from grader.scheme.times import Length

_MAX_NAMED = 10
_SETTLE = "Run `grader settle` on the marks folder, which lists the choices."


class CutOff(Struct, frozen=True):
    """The `--before` that a run used, and where extensions had moved it to."""

    before: datetime
    extended: dict[str, datetime]
    in_course_zone: bool
    too_late: dict[str, Origin] = {}
    """By id, the work that has no attempt early enough to be marked."""


class Merger:
    def __init__(
        self,
        course: Results,
        criteria: Sequence[Criterion],
        late: LateRule | None,
        sheet: Adjustments,
        decisions: Decisions,
        register: Register,
        hand_ins: HandIns,
        cut_off: CutOff | None,
    ) -> None:
        self.course, self.late, self.cut_off = course, late, cut_off
        self.sheet, self.decisions, self.register = sheet, decisions, register
        self._hand_ins = hand_ins
        self.rubrics = rubrics_of(course.manual, criteria, decisions)
        self._checks = {check.id: check for check in course.checks}

    @property
    def has_deadline(self) -> bool:
        """Returns True if an extension could change anything."""
        return bool(self.late or self.cut_off)

    def for_class(self) -> Adjustments:
        concerned = self.decisions.by_owner.keys() | self.sheet.by_id.keys()
        concerned |= {name for name, owner in self.register.current.items() if owner.may_be}
        if self.cut_off:
            concerned |= self.cut_off.extended.keys()
        decided = [
            result
            for result in self.course.submissions
            if result.id in concerned or not concerned.isdisjoint(owners_in(result.origin))
        ]
        by_id = {result.id: self.for_one(result) for result in decided}
        notices = [*self.sheet.notices, *self._notices()]
        if again := [
            result.label for result in decided if self._is_unsettled(result, by_id[result.id])
        ]:
            notices.append(f"Handed in again after review, and flagged: {some_of(again)}.")
        causes = [
            f"{result.label}: {cause}"
            for result in decided
            for cause in by_id[result.id].undecided.values()
        ]
        notices += causes[:_MAX_NAMED]
        if causes[_MAX_NAMED:]:
            notices.append(f"{len(causes) - _MAX_NAMED} more like that are among the flags.")
        comments = [text for texts in self.sheet.for_groups.values() for text in texts]
        withheld = quoting_hidden_calls(comments, self.course.submissions)
        by_id = self.sheet.by_id | by_id
        return replace(self.sheet, by_id=by_id, notices=notices, withheld=withheld)

    def for_one(self, result: SubmissionResult) -> StudentAdjustments:
        in_sheet = self.sheet.by_id.get(result.id)
        given = deepcopy(in_sheet) if in_sheet else StudentAdjustments()
        if self.earlier_owners(result.id):
            cause = "Staff decided things for an earlier submission that may be the same student's."
            given.undecided[IDENTITY] = f"{cause} {_SETTLE}"
        if self.unknown_versions(result.id):
            cause = f"{STORE} has decisions under its id, for work that this folder never marked."
            given.undecided[IDENTITY] = f"{cause} {_SETTLE}"
            return given
        for name, mark in self.decisions.all(Mark, result.id).items():
            if name in self.rubrics:
                self._add_mark(given, self.rubrics[name], mark)
        for name, override in self.decisions.all(Override, result.id).items():
            self._add_override(given, result, name, override)
        if extensions := extensions_for(self.decisions, result.id, result.origin):
            self._add_extension(given, extensions.values())
        if submitted := self.decisions.get(Submitted, result.id):
            self._add_submitted(given, submitted.time)
        for comment in self.decisions.all(Comment, result.id).values():
            self._add_comment(given, result, comment)
        if self._cut_off_shift(result.id, result.origin):
            cause = "Its extension has changed, and with it which attempt --before takes."
            given.undecided.setdefault("extension", f"{cause} Run `grader grade` again.")
        if flag := self._resubmission_flag(result):
            given.flags.append(flag)
            if self.decisions.versions_judged(result.id, comments=False) - {result.version}:
                given.to_confirm.append(flag)
        settled = self.decisions.get(Settled, result.id)
        if settled and settled.version == result.version:
            given.settled = settled.flags
        return given

    def newly_extended(self) -> list[str]:
        """Lists the ids of work that came too late, and whose extension has grown since."""
        too_late = self.cut_off.too_late.items() if self.cut_off else ()
        return [name for name, origin in too_late if self._cut_off_shift(name, origin) > 0]

    def earlier_owners(self, submission_id: str) -> list[Owner]:
        """Lists the absent owners who have decisions, and may be this submission's students."""
        return [
            owner
            for owner in self.register.doubts_about(submission_id)
            if owner.key in self.sheet.absent_owners
            or self.register.submissions_of(owner)  # A teammate has been given them already.
            or self.decisions.by_owner.get(self.register.name_if_absent(owner))
        ]

    def unknown_versions(self, submission_id: str) -> set[str]:
        """Returns versions that markers judged under this id, and that its owner never had."""
        judged = self.decisions.versions_judged(submission_id)
        return judged - self.register.versions_of(submission_id) if judged else judged

    def _notices(self) -> Iterator[str]:
        for rubric in self.rubrics.values():
            yield from rubric.notices
        owners = [owner for owner, decided in self.decisions.by_owner.items() if decided]
        absent = set(owners) - {CLASS}
        for result in self.course.submissions:
            absent.difference_update([result.id, *owners_in(result.origin)])
        for person in self.course.missing:
            if self.decisions.get(Extension, owner_for(person)):
                absent.discard(owner_for(person))
                when = "that was early enough for the last run" if self.cut_off else "yet"
                yield f"{person.label} has an extension, and has handed in nothing {when}."
        if absent:
            labels = {self.register.name_if_absent(o): o.label for o in self.register.owners}
            named = some_of(sorted(labels.get(name, name) for name in absent))
            yield (
                f"{STORE} has decisions for {plural(len(absent), 'submission')} that this run did "
                f"not find: {named}. They are kept, and apply if the work comes back."
            )
        marked = Counter(name for owner in owners for name in self.decisions.all(Mark, owner))
        for name in sorted(marked.keys() - self.rubrics.keys()):
            yield (
                f"{STORE} has {plural(marked[name], 'mark')} for `{name}`, which is no longer "
                "in the scheme. They are kept, and do not count."
            )

    def _add_mark(self, given: StudentAdjustments, rubric: Rubric, mark: Mark) -> None:
        name, most = rubric.criterion.id, rubric.criterion.max_score
        marks, in_sheet = rubric.marks(mark), given.manual.pop(name, None)
        if marks is None and mark.typed is not None:
            cause = f"Review gives {mark.typed} for `{name}`, which is now out of {most}."
            given.undecided[name] = f"{cause} Mark it again."
        elif marks is None:
            gone = next(item for item in mark.items if item not in rubric.items)
            given.undecided[name] = f"`{name}` no longer has its item `{gone}`. Mark it again."
        elif in_sheet is not None and in_sheet != marks:
            given.undecided[name] = _disagreement(name, tidy(in_sheet), marks)
        else:
            given.manual[name] = marks
            given.items += [
                AppliedItem(name, item.title, item.marks if mark.typed is None else None)
                for item in rubric.items.values()
                if item.id in mark.items and not (mark.typed == most and item.marks < 0)
            ]
            if mark.typed is not None and mark.out_of != most:
                cause = f"`{name}` was marked out of {mark.out_of}, and is now out of {most}."
                given.flags.append(f"{cause} Its mark counts as it stands.")

    def _add_override(
        self, given: StudentAdjustments, result: SubmissionResult, check: str, override: Override
    ) -> None:
        column = f"override {check}".strip()
        if check and not any(ran.id == check for ran in result.checks):
            cause = f"Review gives {override.marks} for `{check}`, a check that it no longer has."
            given.flags.append(f"{cause} That mark does not count.")
            if not self.decisions.get(Override, result.id):
                given.to_confirm.append(given.flags[-1])
            return
        now = automatic_mark(result, check)
        if override.automatic not in (None, now) and override.version == result.version:
            what = f"automatic mark for `{check}`" if check else "automatic mark"
            given.flags.append(
                f"A regrade has moved its {what} from {override.automatic} to {now}. "
                f"Review's override, {override.marks}, still applies."
            )
        # A version that covers the unmarked files is the better guide, since a receipt may change.
        is_unread = not result.checks and result.unmarked_digest is None
        is_replaced = override.hand_in not in ("", result.hand_in)
        if is_unread and is_replaced and override.version == result.version:
            given.flags.append(
                f"What was handed in has changed, to {result.hand_in[:7]}, since review gave it "
                f"{override.marks}. That mark still applies: settle it in review if it should."
            )
            given.to_confirm.append(given.flags[-1])
        most: Decimal = self._checks[check].max_score if check else self.course.highest_score
        if check:
            in_sheet = given.checks.pop(check, None)
        else:
            in_sheet, given.override = given.override, None
        if override.marks > most:
            cause = f"Review gives {override.marks} for `{column}`, which is now out of {most}."
            given.undecided[column] = f"{cause} Give it again."
        elif in_sheet and in_sheet.change != override.marks:
            given.undecided[column] = _disagreement(column, tidy(in_sheet.change), override.marks)
        elif check:
            given.checks[check] = Adjustment("override", override.reason, override.marks, check)
        else:
            given.override = Adjustment("override", override.reason, override.marks)

    def _add_extension(self, given: StudentAdjustments, decided: Iterable[Extension]) -> None:
        in_review = {
            self._extension_in_words(extension): extension
            for extension in map(extension_of, decided)
        }
        in_sheet, given.extension = given.extension, None
        words = " and ".join(in_review)
        if len(in_review) > 1:
            cause = f"Its people were given different extensions: {words}."
            given.undecided["extension"] = f"{cause} Give it one in their place."
        elif in_sheet is not None and (other := self._extension_in_words(in_sheet)) != words:
            given.undecided["extension"] = _disagreement("extension", other, words)
        else:
            given.extension = in_review[words]

    def _extension_in_words(self, extension: apply.Extension) -> str:
        """Words an extension so that two spellings of the same deadline come out alike."""
        if isinstance(extension, str):
            return extension
        if self.late:
            return self.time_in_words(extended(self.late.deadline, extension))
        if isinstance(extension, Length):
            return f"{extension.total_seconds() / 3600:g} hours"
        return self.time_in_words(extension)

    def time_in_words(self, time: datetime) -> str:
        return f"{local(self.late, time) if self.late else time:%Y-%m-%d %H:%M %Z}".strip()

    def _add_submitted(self, given: StudentAdjustments, time: datetime) -> None:
        in_sheet, given.submitted = given.submitted, time
        if in_sheet and self.time_in_words(in_sheet) != self.time_in_words(time):
            both = self.time_in_words(in_sheet), self.time_in_words(time)
            given.undecided["submitted"] = _disagreement("submitted", *both)
            given.submitted = None

    def _add_comment(
        self, given: StudentAdjustments, result: SubmissionResult, comment: Comment
    ) -> None:
        text = self.decisions.text_of(comment)
        placed = placed_comment(text, comment, Work(result, self._hand_ins))
        if placed.file or placed.check:
            given.placed.append(placed)
        else:
            given.comments.append(placed.text)
        if comment.anchor and placed.earlier_lines:
            written = f"The comment on line {comment.anchor.first} of {comment.anchor.file}"
            if not placed.lines:
                given.flags.append(f"{written} has lost its place, and is shown with the old code.")
            elif (placed.file, placed.lines) != (comment.anchor.file, placed.earlier_lines):
                now = f"{result.place(placed.file, placed.lines[0]).label} of {placed.file}"
                given.flags.append(f"{written} has followed its code to {now}.")
        if placed.earlier_spot and placed.spot != placed.earlier_spot:
            written = f"The comment on {placed.earlier_spot.label} of {placed.file}"
            now = f"has moved to {placed.spot.label}" if placed.spot else "has lost its place"
            given.flags.append(f"{written} {now}.")

    def _cut_off_shift(self, name: str, origin: Origin | None) -> float:
        """Returns the seconds by which extensions have moved a cut-off since the run."""
        if not self.cut_off:
            return 0
        before = self.cut_off.before
        if self.cut_off.in_course_zone and self.late:  # JSON keeps the offset, and not the zone.
            before = before.astimezone(self.late.deadline.tzinfo)
        moved = cut_offs(self.sheet, self.decisions, {name: origin}, before)
        now = moved.get(name, before)
        return now.timestamp() - self.cut_off.extended.get(name, before).timestamp()

    def _is_unsettled(self, result: SubmissionResult, given: StudentAdjustments) -> bool:
        return self._resubmission_flag(result) in set(given.flags) - set(given.settled)

    def _resubmission_flag(self, result: SubmissionResult) -> str:
        if not (older := sorted(self.decisions.versions_judged(result.id) - {result.version})):
            return ""
        return (
            f"It was handed in again after it was reviewed as {', '.join(older)}. "
            "The marks and comments still apply: settle it in review if they should."
        )


def automatic_mark(result: SubmissionResult, check: str) -> Decimal:
    """Returns what one check has earned or, if none is named, all of them."""
    return total(ran.score for ran in result.checks if check in ("", ran.id))


def placed_comment(text: str, comment: Comment, work: Work) -> PlacedComment:
    """Places a comment. One on a check that has gone becomes a comment on the whole."""
    result = work.result
    if comment.spot_anchor:
        return place_on(text, comment.spot_anchor, work)
    if comment.anchor:
        return place(text, comment.anchor, result.sources)
    has_check = any(ran.id == comment.check for ran in result.checks)
    return PlacedComment(text, comment.check if has_check else "")


def _disagreement(column: str, in_sheet: object, in_review: object) -> str:
    return (
        f"For `{column}`, {ADJUSTMENTS} gives {in_sheet} and review gives {in_review}. "
        "Remove or change one of them."
    )
