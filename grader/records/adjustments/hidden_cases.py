"""Keeps a hidden case out of a comment that goes to a whole group.

Staff type the comment themselves, so this one secret can only be looked for in the text.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

from grader.core.results.model import CheckResult, Failure, SubmissionResult

_SHORTEST_TELLING_TEXT = 4
_LITERAL = re.compile(
    r"""(?<=[\[({])[^][(){}]*,[^][(){}]*(?=[])}])|'[^'\n]*'|"[^"\n]*"|\d{4,}|\d+\.\d\d+"""
)
_CALL_WITH_LITERAL = re.compile(r"""\w+\([^()]*[\d'"][^()]*\)""")
_SAYS_NOTHING = {"none", "true", "false", "(nothing)"}


def quotes_hidden_case(comment: str, checks: tuple[CheckResult, ...]) -> bool:
    """Returns True if the comment has an input or an answer that only hidden tests show."""
    said = _squeezed(comment)
    return any(text in said for text in _hidden_texts(checks, _quotable))


def quoting_hidden_calls(
    comments: Collection[str], results: Iterable[SubmissionResult]
) -> set[str]:
    """Finds the comments with a hidden call that anyone in the class failed, and so staff saw."""
    if not comments:
        return set()
    calls = _hidden_texts((check for result in results for check in result.checks), _calls)
    said = {comment: _squeezed(comment) for comment in comments}
    return {comment for comment in said if any(call in said[comment] for call in calls)}


def _hidden_texts(
    checks: Iterable[CheckResult], pieces_of: Callable[[Failure], Iterator[str]]
) -> set[str]:
    hidden: set[str] = set()
    public: set[str] = set()
    for check in checks:
        for failure, is_hidden in _failures(check):
            (hidden if is_hidden else public).update(map(_squeezed, pieces_of(failure)))
    telling = hidden - public - _SAYS_NOTHING
    return {text for text in telling if len(text) >= _SHORTEST_TELLING_TEXT}


def _failures(check: CheckResult) -> Iterator[tuple[Failure, bool]]:
    """Yields each failure in a check, and whether it is kept from the student."""
    for test in check.tests:
        if test.failure:
            yield test.failure, check.hidden or not test.is_open
    if not check.tests and check.failure and check.failure.cause not in ("missing", "rule"):
        yield check.failure, check.hidden


def _calls(failure: Failure) -> Iterator[str]:
    yield from _CALL_WITH_LITERAL.findall(f"{failure.call}\n{failure.test_code}")


def _quotable(failure: Failure) -> Iterator[str]:
    """Yields the pieces of a failure that would give its case away."""
    calls = [] if failure.is_variable else failure.call.splitlines()
    yield from calls
    yield from (call.partition("(")[2].removesuffix(")") for call in calls)
    yield from failure.test_code.splitlines()[-1:]
    yield from _CALL_WITH_LITERAL.findall(failure.test_code)
    yield from (failure.expected, failure.stdin or "", failure.command.partition(" ")[2])
    yield from (text for _, text in failure.files)
    # A test's own message may give the case away too, as in "The secret was [6, 5, 5, 3]".
    for text in failure.call, failure.summary, failure.test_code, failure.expected:
        yield from _LITERAL.findall(text)
    for value in failure.compared:
        yield from (value, *_LITERAL.findall(value))


def _squeezed(text: str) -> str:
    return re.sub(r"[\s'\"`]", "", text).casefold()
