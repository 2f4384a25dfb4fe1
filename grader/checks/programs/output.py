"""A whole program's output: when two count as the same, and how they differ."""

import re

from grader.checks.programs.screen import start_of_question
from grader.core.values.line_diff import line_diff
from grader.languages.python.worker.whole_program import PROMPT_END, PROMPT_START

_PROMPT = re.compile(f"{PROMPT_START}([^{PROMPT_START}{PROMPT_END}]*){PROMPT_END}")


def as_printed(output: str) -> str:
    return output.replace(PROMPT_START, "").replace(PROMPT_END, "")


def without_prompts(output: str) -> str:
    return _PROMPT.sub("", output)


def _without_questions(output: str) -> str:
    *parts, last = _PROMPT.split(output)
    reads = zip(parts[::2], parts[1::2], strict=True)
    return "".join(text[: start_of_question(text, prompt)] for text, prompt in reads) + last


def _lines(output: str) -> list[str]:
    return [line.rstrip(" \t\r") for line in output.rstrip(" \t\r\n").split("\n")]


def same_output(expected: str, printed: str, ignore_prompts: bool) -> bool:
    views = (as_printed, without_prompts, _without_questions) if ignore_prompts else (as_printed,)
    return any(_lines(view(expected)) == _lines(view(printed)) for view in views)


def difference(expected: str, printed: str, ignore_prompts: bool) -> str:
    """Shows a diff from the first wrong line: `-` is missing, and `+` is not expected."""
    view = _without_questions if ignore_prompts else as_printed
    return line_diff(_lines(view(expected)), _lines(view(printed)))
