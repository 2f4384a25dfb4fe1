"""Keeps a hidden case out of a comment that goes to a whole group."""

import re

from grader.results.model import CheckResult

_SHORTEST_TELLING_INPUT = 4
_LITERAL = re.compile(r"(?<=[\[({])[^][(){}]*,[^][(){}]*(?=[])}])|'[^']*'|\d{4,}")


def quotes_hidden_case(comment: str, checks: tuple[CheckResult, ...]) -> bool:
    def inputs(check: CheckResult) -> set[str]:
        if not (failure := check.failure) or failure.cause in ("missing", "rule"):
            return set()
        calls = failure.call.splitlines()
        arguments = [call.partition("(")[2].removesuffix(")") for call in calls]
        # A test's own message may give the case away too, as in "The secret was [6, 5, 5, 3]".
        literals = _LITERAL.findall(f"{failure.call} {failure.summary}")
        arguments += [failure.command.partition(" ")[2], *(text for _, text in failure.files)]
        return {squeezed(text) for text in (*calls, *arguments, *literals, failure.stdin or "")}

    def squeezed(text: str) -> str:
        return re.sub(r"[\s'\"`]", "", text).casefold()

    hidden = {text for check in checks if check.hidden for text in inputs(check)}
    public = {text for check in checks if not check.hidden for text in inputs(check)}
    said = squeezed(comment)
    return any(len(text) >= _SHORTEST_TELLING_INPUT and text in said for text in hidden - public)
