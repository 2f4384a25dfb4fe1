"""One run of `grader check`: the result, and the marks that it says nothing about."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.core.results.model import CheckResult, Results, SubmissionResult, total
from grader.core.results.student_view import for_student
from grader.core.values.text import plural, printable
from grader.scheme.model import Scheme

Reason = Literal["hidden", "staff", "manual", "only"]
_WHY: dict[Reason, str] = {
    "hidden": "hidden",
    "staff": "run by staff only",
    "manual": "marked by a person",
    "only": "left out by --only",
}


class NotTried(Struct, frozen=True, omit_defaults=True):
    """Marks that a run says nothing about.

    A bundle has one for all of its hidden checks together, since even a name can be a clue.
    """

    reason: Reason
    max_score: Decimal
    id: str = ""
    title: str = ""
    extra: bool = False


def by_people(scheme: Scheme) -> list[NotTried]:
    """Lists the criteria that are marked by hand, which no run tries."""
    return [
        NotTried("manual", total([c.marks]), c.id, c.title or c.id, c.extra) for c in scheme.manual
    ]


def _not_tried_text(not_tried: Sequence[NotTried], hidden_but_tried: bool) -> list[str]:
    """Writes a sentence for each reason. The one about hidden marks is always there."""
    lines = []
    for reason, why in _WHY.items():
        if parts := [part for part in not_tried if part.reason == reason]:
            marks = total(part.max_score for part in parts)
            extra = total(part.max_score for part in parts if part.extra)
            verbs = ("is", "was") if marks == 1 else ("are", "were")
            titles = (
                "; ".join(part.title for part in parts) if reason in ("staff", "manual") else ""
            )
            text = f"{plural(marks, 'mark')} {verbs[0]} {why} and {verbs[1]} not tried"
            if extra:
                text += f", {extra} of them extra credit" if extra < marks else ", as extra credit"
            lines.append(printable(f"{text} ({titles})." if titles else f"{text}."))
        elif reason == "hidden":
            lines.append(
                "Hidden checks were tried too." if hidden_but_tried else "No marks are hidden."
            )
    return lines


class Checked(Struct, frozen=True):
    results: Results
    """With the one submission in it, as staff would see it."""
    work: str
    """The path that was checked."""
    tried: Decimal
    not_tried: tuple[NotTried, ...]
    paths: dict[str, str]
    """Where each of the result's sources is, from the current folder; none in an archive."""
    pass_mark: Decimal | None = None
    untouched: bool = False
    """What was marked is the starter file."""

    @property
    def result(self) -> SubmissionResult:
        return for_student(self.results.submissions[0])

    @property
    def max_score(self) -> Decimal:
        return total([self.tried, *(part.max_score for part in self.not_tried if not part.extra)])

    @property
    def passed(self) -> bool:
        result = self.result
        if self.pass_mark is None:
            return all(check.status == "passed" for check in result.checks if not check.extra)
        return result.score is not None and result.score >= self.pass_mark

    def summary(self) -> list[str]:
        result = self.result
        hidden = [check.hidden for check in result.checks]
        hidden += [test.visibility != "visible" for check in result.checks for test in check.tests]
        lines = _not_tried_text(self.not_tried, any(hidden))
        if result.score is None:
            return [f"Not graded, which is not a zero. {result.reason}", *lines]
        if self.untouched:
            lines.insert(
                0, "This is the unchanged starter file. Is your work saved somewhere else?"
            )
        if any(check.may_follow_through for check in result.checks):
            lines.append("Staff's mark may be higher, since they count a wrong helper only once.")
        if self.not_tried:
            lines.append(f"The whole assignment is out of {self.max_score}.")
        if self.pass_mark is not None:
            verdict = "reaches" if self.passed else "is below"
            lines.append(f"This {verdict} the pass mark of {self.pass_mark}.")
        return lines

    def with_not_tried(self) -> SubmissionResult:
        """Returns the student's result, with a skipped check for each part that was not tried."""
        skipped = [
            CheckResult(
                part.id or "hidden",
                "skipped",
                Decimal(0),
                part.max_score,
                f"This is {_WHY[part.reason]}, so its marks are neither earned nor lost here.",
                printable(part.title) or "Hidden checks",
                extra=part.extra,
            )
            for part in self.not_tried
        ]
        result = self.result
        return replace(result, checks=(*result.checks, *skipped))
