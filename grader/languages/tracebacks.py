"""What is shown of an exception or a hang, in any language."""

import re

from grader.core.results.model import Place

_MAX_FRAMES = 8
_ONE_MISTAKE = ("NotImplementedError", "RecursionError", "SystemExit", "KeyError", "IndexError")
"""Errors whose message says nothing more of what went wrong."""
HANG_ADVICE = " Look for a loop that never ends, or work that is repeated."


def short_traceback(frames: list[Place]) -> tuple[Place, ...]:
    """Keeps the innermost few places, each once: deep recursion repeats the same lines."""
    return tuple(dict.fromkeys(reversed(frames)))[:_MAX_FRAMES][::-1]


def error_variant(kind: str, message: str) -> str:
    """Reduces an error's message to what two students with the same slip would share."""
    if kind in _ONE_MISTAKE:
        return ""
    first_line = message.partition("\n")[0][:200]
    if kind not in ("NameError", "AttributeError", "ModuleNotFoundError", "TypeError"):
        first_line = re.sub(r"""'[^']*'|"[^"]*\"""", "", first_line)
    return re.sub(r"0x\w+|-?\b\d[\d.]*|(?<=\.) Did you mean.*", "", first_line)
