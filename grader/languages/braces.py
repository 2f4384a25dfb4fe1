"""Reads the outline of source in C, Java and their like, where braces mark the blocks."""

import re

_PROSE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:[^"\\\n]|\\.)*"?|\'(?:[^\'\\\n]|\\.){1,8}\'',
    re.DOTALL,
)


def without_prose(source: str) -> str:
    """Puts spaces in place of comments and literal text. Everything else keeps its offset."""
    return _PROSE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), source)


def closing_brace(code: str, opening: int) -> int | None:
    """Returns the offset of the brace that matches the one at `opening`, in code with no prose."""
    depth = 0
    for brace in re.finditer(r"[{}]", code[opening:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return opening + brace.start()
    return None
