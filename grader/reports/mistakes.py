"""The class, grouped by mistake."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from grader.results.model import CheckResult, Results, SubmissionResult
from grader.values.text import printable

_MAX_GROUPS, _MAX_WITH_SINGLES = 300, 60
_SAMPLE_LINES = 20


@dataclass
class Group:
    """Those who are wrong in the same way on the same cases of one check."""

    name: str
    members: list[SubmissionResult] = field(default_factory=list)
    checks: list[CheckResult] = field(default_factory=list)
    """Each member's result."""
    also: list[CheckResult] = field(default_factory=list)
    """One result from each other check on which just these members agree."""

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
        """Finds the commonest, and how many have it: few cases may not tell two mistakes apart."""
        names = Counter(check.misconception for check in self.checks if check.misconception)
        return names.most_common(1)[0] if names else ("", 0)

    @property
    def title(self) -> str:
        name, count = self.misconception
        check = self.clearest[1]
        summary = check.failure.summary.partition("\n")[0] if check.failure else ""
        return name if count == len(self.members) else printable(summary, 100)

    @property
    def comments(self) -> list[str]:
        """Lists the comments that every member has been sent."""
        first, *others = self.members
        return [text for text in first.comments if all(text in each.comments for each in others)]

    @property
    def sample(self) -> str:
        """Shows the definition in which the clearest member went wrong, with line numbers."""
        member, check = self.clearest
        places = check.failure.places if check.failure else ()
        place = next((each for each in reversed(places) if each.file in member.sources), None)
        text = member.sources[place.file] if place else next(iter(member.sources.values()), "")
        lines = text.rstrip().split("\n") if text.strip() else []
        start = at = max(min(place.line, len(lines)) - 1, 0) if place else 0
        while start > max(at - _SAMPLE_LINES // 2, 0) and not lines[start][:1].strip():
            start -= 1
        end = at + 1
        while end < len(lines) and not (place and lines[end][:1].isalpha()):
            end += 1
        shown = "\n".join(lines[start:end]).rstrip().split("\n") if lines else []
        numbered = [f"{n:>3}  {printable(line, 160)}" for n, line in enumerate(shown, start + 1)]
        if len(numbered) > _SAMPLE_LINES:
            numbered[_SAMPLE_LINES:] = ["     ..."]
        return "\n".join(numbered)


def group_by_mistake(results: Results) -> list[Group]:
    """Groups the class by mistake, the largest group first."""
    groups: dict[str, Group] = {}
    for submission in results.submissions:
        for check in submission.checks:
            if name := check.group:
                group = groups.get(name) or groups.setdefault(name, Group(name))
                group.members.append(submission)
                group.checks.append(check)
    order = {check.id: (check.hidden, index) for index, check in enumerate(results.checks)}
    by_members: dict[tuple[str, ...], Group] = {}
    for group in sorted(groups.values(), key=lambda each: order[each.checks[0].id]):
        first = by_members.setdefault(tuple(each.id for each in group.members), group)
        if first is not group:
            first.also.append(group.checks[0])
    return sorted(by_members.values(), key=lambda each: -len(each.members))


def worth_showing(groups: list[Group]) -> list[Group]:
    shared = sum(len(group.members) > 1 for group in groups)
    return groups[: min(max(shared, _MAX_WITH_SINGLES), _MAX_GROUPS)]
