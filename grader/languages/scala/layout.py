"""Joins the lines of one statement before parsing, since the grammar trusts indentation too far.

It takes any line after `=` or `else` to open an indented block, which can swallow the definitions
that follow. Scala 2 has no such blocks, and Scala 3 has them only where the line is indented more.
"""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    rb"""
      (?P<comment>//[^\n]*|/\*)
    | \"\"\".*?\"{3,} | \w"(?:\$\{[^}\n]*\}|\\.|[^"\n])*" | "(?:\\.|[^"\n])*"
    | '(?:\\.[0-9a-fA-F]*|[^'\n])' | `[^`\n]*`
    | (?:\w(?!"))+ | (?:(?!/[/*])[-+*/%&|^<>=!?:~\#@\\])+ | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(rb"/\*|\*/")
_CANNOT_END = frozenset(b"= => <- else yield try catch finally do then".split())
_CANNOT_BEGIN = frozenset(b". = : else yield catch finally match extends with".split())
_CONTROLS = b"if", b"for", b"while"


def _tokens(source: bytes) -> Iterator[re.Match[bytes]]:
    at = 0
    while token := _TOKEN.search(source, at):
        at = token.end()
        depth = int(token[0] == b"/*")
        while depth and (edge := _COMMENT_EDGE.search(source, at)):
            at, depth = edge.end(), depth + (1 if edge[0] == b"/*" else -1)
        if not token["comment"]:
            yield token


def _indentation(source: bytes, at: int) -> int:
    line = source[source.rfind(b"\n", 0, at) + 1 : at]
    return len(line) - len(line.lstrip())


def joined(source: bytes, indentation_counts: bool) -> bytes:
    """Every token stays at its offset."""
    result = bytearray(source)
    brackets: list[tuple[bytes, bool]] = []
    before, end, do_loops = b"", 0, 0
    awaits_body = is_control = False
    for token in _tokens(source):
        word, start = token[0], token.start()
        if source.find(b"\n", end, start) >= 0:
            continues = awaits_body or before in _CANNOT_END
            if indentation_counts:
                deeper = _indentation(source, start) > _indentation(source, end)
                closed = before == b"}" and word in (b"catch", b"finally")
                join = closed or (continues and not deeper and word != b"case")
            else:
                in_parentheses = bool(brackets) and brackets[-1][0] != b"{"
                join = continues or word in _CANNOT_BEGIN or in_parentheses
            if join and not (before == b"=>" and word in (b"case", b"}")):
                result[end:start] = b" " * (start - end)
        awaits_body = False
        if word in (b"(", b"[", b"{"):
            brackets.append((word, is_control))
        elif word in (b")", b"]", b"}") and brackets:
            awaits_body = brackets.pop()[1]
        # The `while` that ends a `do` has no body to wait for.
        ends_do = word == b"while" and do_loops > 0
        do_loops += (word == b"do") - ends_do
        before, end, is_control = word, token.end(), word in _CONTROLS and not ends_do
    return bytes(result)
