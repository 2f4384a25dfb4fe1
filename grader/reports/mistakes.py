"""The class, grouped by mistake."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from grader.core.results.model import CheckResult, Failure, Results, SubmissionResult
from grader.core.values.text import printable
from grader.reports.sample import SampleLine, sample_of

_MAX_GROUPS, _MAX_WITH_SINGLES = 300, 60


@dataclass
class Group:
    """Those who are wrong in the same way on the same cases of one check."""

    name: str
    members: list[SubmissionResult] = field(default_factory=list)
    checks: list[CheckResult] = field(default_factory=list)
    """Each member's result."""
    also: list[CheckResult] = field(default_factory=list)
    """One result from each other check on which just these members agree."""

    @property
    def check_ids(self) -> set[str]:
        """Returns the id of each check that the members fail alike."""
        return {check.id for check in (self.checks[0], *self.also)}

    @cached_property
    def clearest(self) -> tuple[SubmissionResult, CheckResult]:
        """Picks the member with the smallest failing input, and then the shortest code."""

        def size(pair: tuple[SubmissionResult, CheckResult]) -> tuple[int, int]:
            failure = pair[1].failure
            call = failure.call + (failure.stdin or "") if failure else ""
            return len(call), sum(map(len, pair[0].sources.values()))

        return min(zip(self.members, self.checks, strict=True), key=size)

    @cached_property
    def misconception(self) -> tuple[str, int]:
        """Returns the commonest one, and its count. Few cases may not tell two mistakes apart."""
        names = Counter(check.misconception for check in self.checks if check.misconception)
        return names.most_common(1)[0] if names else ("", 0)

    @cached_property
    def title(self) -> str:
        """Returns the most specific description that is true of every member."""
        name, count = self.misconception
        if count == len(self.members):
            return name
        failures = [check.failure for check in self.checks if check.failure]
        for describe in _DESCRIPTIONS:
            said = {describe(failure) for failure in failures}
            if len(said) == 1 and (title := said.pop()):
                return printable(f"{self._failed_tests}{title}", 140)
        return f"{self._failed_tests}They get the same cases wrong in the same way."

    @property
    def _failed_tests(self) -> str:
        """Names a suite's tests before a title, since `False is not true` says nothing alone."""
        failed = [test for test in self.checks[0].tests if test.failure]
        if not failed:
            return ""
        described = next((test for test in failed if test.is_open), failed[0])
        more = f" and {len(failed) - 1} more" if len(failed) > 1 else ""
        return f"{described.label}{more}: "

    @property
    def comments(self) -> list[str]:
        """Lists the comments that every member has been sent."""
        first, *others = self.members
        return [text for text in first.comments if all(text in other.comments for other in others)]

    @property
    def sample(self) -> list[SampleLine]:
        """Shows the definition in which the clearest member went wrong."""
        member, check = self.clearest
        return sample_of(member, check)


def _summary(failure: Failure) -> str:
    """Returns the summary's first line, without line numbers, which differ among members."""
    return re.sub(r",? (on|at|in) (cell \d+, )?line \d+", "", failure.summary.partition("\n")[0])


def _summary_and_error(failure: Failure) -> str:
    message = failure.raised.partition("\n")[0].partition(": ")[2]
    return f"{_summary(failure).removesuffix('.')}: {message}" if message else ""


def _summary_and_answer(failure: Failure) -> str:
    if not failure.self_evident or len(failure.call + failure.returned + failure.expected) > 100:
        return ""
    return f"`{failure.call}` gives `{failure.returned}`, not `{failure.expected}`."


def _first_sentence(failure: Failure) -> str:
    return _summary(failure).partition(". ")[0]


def _kind_of_error(failure: Failure) -> str:
    return f"It raises {failure.error_type}." if failure.error_type else ""


_DESCRIPTIONS = _summary_and_error, _summary_and_answer, _summary, _first_sentence, _kind_of_error
"""From the most telling to the least."""


def group_by_mistake(results: Results) -> list[Group]:
    """Groups the class by mistake, the largest group first."""
    groups: dict[str, Group] = {}
    for submission in results.submissions:
        for check in submission.checks:
            if name := check.group:
                if name not in groups:
                    groups[name] = Group(name)
                groups[name].members.append(submission)
                groups[name].checks.append(check)
    order = {check.id: (check.hidden, index) for index, check in enumerate(results.checks)}
    by_members: dict[tuple[str, ...], Group] = {}
    for group in sorted(groups.values(), key=lambda group: order[group.checks[0].id]):
        first = by_members.setdefault(tuple(member.id for member in group.members), group)
        if first is not group:
            first.also.append(group.checks[0])
    return sorted(by_members.values(), key=lambda group: -len(group.members))


def worth_showing(groups: list[Group]) -> list[Group]:
    """Returns the largest groups, with groups of one only while there are few in all."""
    shared = sum(len(group.members) > 1 for group in groups)
    return groups[: min(max(shared, _MAX_WITH_SINGLES), _MAX_GROUPS)]
