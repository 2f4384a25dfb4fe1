"""A whole program's output: when two count as the same, and how they differ."""

import re

from grader.languages.python.worker.whole_program import PROMPT_END, PROMPT_START
from grader.values.line_diff import line_diff

_PROMPT = re.compile(f"{PROMPT_START}[^{PROMPT_START}{PROMPT_END}]*{PROMPT_END}")
# A question that was printed just before an `input()` with no prompt of its own.
_PRINTED_PROMPT = re.compile(
    f"^[^\n{PROMPT_START}{PROMPT_END}]*[:?>] *\n?{PROMPT_START}{PROMPT_END}", re.MULTILINE
)


def as_printed(output: str) -> str:
    return output.replace(PROMPT_START, "").replace(PROMPT_END, "")


def without_prompts(output: str) -> str:
    return _PROMPT.sub("", output)


def _without_questions(output: str) -> str:
    reads = re.split(f"(?<={PROMPT_END})", output)
    return without_prompts("".join(_PRINTED_PROMPT.sub("", part) for part in reads))


def _lines(output: str) -> list[str]:
    return [line.rstrip(" \t\r") for line in output.rstrip(" \t\r\n").split("\n")]


def same_output(expected: str, printed: str, ignore_prompts: bool) -> bool:
    views = (as_printed, without_prompts, _without_questions) if ignore_prompts else (as_printed,)
    return any(_lines(view(expected)) == _lines(view(printed)) for view in views)


def difference(expected: str, printed: str, ignore_prompts: bool) -> str:
    """Shows a diff from the first wrong line: `-` is missing, and `+` is not expected."""
    view = _without_questions if ignore_prompts else as_printed
    return line_diff(_lines(view(expected)), _lines(view(printed)))
