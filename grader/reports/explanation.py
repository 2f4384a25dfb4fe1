"""Why a check lost marks, as text for a terminal or a CI service."""

from collections.abc import Iterator
from textwrap import indent

from click import style, unstyle

from grader.languages.registry import language_named
from grader.results.model import CheckResult, Failure, SubmissionResult
from grader.values.text import printable

_LONGEST_VALUE = 300


def title_of(check: CheckResult) -> str:
    return printable(" ".join((check.title or check.id).split()))


def explanation(
    check: CheckResult, result: SubmissionResult, paths: dict[str, str] | None = None
) -> str:
    """Explains a check in plain text. `paths` says where each of the result's sources is."""
    return unstyle("\n".join(coloured_lines(check, result, paths or {})))


def coloured_lines(
    check: CheckResult, result: SubmissionResult, paths: dict[str, str]
) -> Iterator[str]:
    failure = check.failure
    if failure:
        yield from _failure(failure, result, paths)
    elif check.message:
        yield check.message
    if check.hint:
        yield printable(check.hint)
    # The first source is the file that was asked for; any others are its helpers.
    main = paths.get(next(iter(result.sources), ""), "")
    if failure and (line := language_named(result.language).how_to_repeat(failure, main)):
        yield style(line, "cyan")


def _failure(failure: Failure, result: SubmissionResult, paths: dict[str, str]) -> Iterator[str]:
    if failure.call:
        yield printable(failure.call, _LONGEST_VALUE)
    values = {
        "input": repr(failure.stdin) if failure.stdin is not None else "",
        "expected": failure.expected,
        "returned": failure.returned,
        "raised": failure.raised,
    }
    for label, value in values.items():
        if value:
            text = printable(value, _LONGEST_VALUE).replace("\n", "\n" + " " * 12)
            yield f"  {label:<10}{text}"
    if failure.diff:
        yield indent(failure.diff, "  ")
    if not failure.self_evident:
        yield failure.summary
    for place in failure.places[-1:]:
        line = "".join(result.sources.get(place.file, "").split("\n")[place.line - 1 : place.line])
        file = paths.get(place.file, place.file)
        yield style(printable(f"{file}:{place.line}: {line.strip()}", 200), dim=True)
