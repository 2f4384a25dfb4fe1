"""A whole program's output: when two count as the same, and how they differ."""

import difflib
import re
import unicodedata

from grader.languages.python.worker.whole_program import PROMPT_END, PROMPT_START

_PROMPT = re.compile(f"{PROMPT_START}[^{PROMPT_START}{PROMPT_END}]*{PROMPT_END}")
# A question that was printed just before an `input()` with no prompt of its own.
_PRINTED_PROMPT = re.compile(
    f"^[^\n{PROMPT_START}{PROMPT_END}]*[:?>] *\n?{PROMPT_START}{PROMPT_END}", re.MULTILINE
)
_MAX_LINES = 40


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
    wanted, got = _lines(view(expected)), _lines(view(printed))
    pairs = enumerate(zip(wanted, got, strict=False))
    first = next((index for index, (a, b) in pairs if a != b), min(len(wanted), len(got)))
    window = slice(max(first - 2, 0), first + _MAX_LINES)
    wanted, got = wanted[window], got[window]
    shown: list[str] = []
    matcher = difflib.SequenceMatcher(None, wanted, got, autojunk=False)
    for change, i, i_end, j, j_end in matcher.get_opcodes():
        if change == "equal":
            shown += [f"  {line[:200]}" for line in wanted[i:i_end]]
        else:
            shown += [f"- {_visible(line)}" for line in wanted[i:i_end]]
            shown += [f"+ {_visible(line)}" for line in got[j:j_end]]
    return "\n".join(shown[:_MAX_LINES])


def _visible(line: str) -> str:
    def visible(character: str) -> str:
        if character in " \t":
            return "·" if character == " " else "→"
        unseen = unicodedata.category(character)[0] in "CZM" or character in "‘’“”–−"  # noqa: RUF001
        return f"<U+{ord(character):04X}>" if unseen else character

    return "".join(map(visible, line[:500])) or "(an empty line)"
