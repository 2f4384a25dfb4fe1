"""The few lines of a submission that show why it failed a check."""

import re
from typing import NamedTuple

from grader.core.results.model import CheckResult, SubmissionResult
from grader.core.values.text import printable

_MOST_LINES = 20
_DEFINITION = re.compile(r"\s*(\w+ )*?def ")


class SampleLine(NamedTuple):
    number: int
    """0 where lines are left out."""
    text: str
    is_marked: bool = False


def sample_of(submission: SubmissionResult, check: CheckResult) -> list[SampleLine]:
    """Returns the definition that holds the failing line, or a whole program's start."""
    failure, traced = check.failure, check.trace and check.trace.place
    place = check.fix.places[0] if check.fix else traced or check.place
    if not place or place.file not in submission.sources:
        is_program = failure is not None and failure.cause != "missing" and not failure.call
        text = next(iter(submission.sources.values()), "") if is_program else ""
        lines = text.rstrip().splitlines()
        return _numbered(lines, range(len(lines)), None)
    lines = submission.sources[place.file].rstrip().split("\n")
    at = min(place.line, len(lines)) - 1
    return _numbered(lines, _enclosing_definition(lines, at), at)


def _enclosing_definition(lines: list[str], at: int) -> range:
    """Finds by indentation the outermost function that holds a line, or else its neighbours."""
    start, depth = None, _depth(lines[at]) + 1
    for index in range(at, -1, -1):
        line = lines[index]
        if line.strip() and _depth(line) < depth and not line.lstrip().startswith(("#", ")")):
            depth = _depth(line)
            if _DEFINITION.match(line):
                start = index
    if start is None:
        return range(max(at - 4, 0), min(at + 5, len(lines)))
    end = start + 1
    for index, line in enumerate(lines[start + 1 :], start + 1):
        is_inside = _depth(line) > _depth(lines[start]) or line.lstrip().startswith(("}", ")"))
        if line.strip() and is_inside and _depth(line) >= _depth(lines[start]):
            end = index + 1
        elif line.strip() and not line.lstrip().startswith(("#", "//")):
            break
    return range(start, max(end, at + 1))


def _depth(line: str) -> int:
    spaced = line.expandtabs()
    return len(spaced) - len(spaced.lstrip())


def _numbered(lines: list[str], span: range, at: int | None) -> list[SampleLine]:
    shown = list(span[:_MOST_LINES])
    if at is not None and at not in shown:
        shown = [span[0], *range(at - _MOST_LINES // 2, min(at + 5, span.stop))]
    sample = []
    for index, following in zip(shown, [*shown[1:], span.stop], strict=False):
        is_marked = index == at and not _DEFINITION.match(lines[index])
        sample.append(SampleLine(index + 1, printable(lines[index], 160), is_marked))
        if following > index + 1:
            sample.append(SampleLine(0, "..."))
    return sample
