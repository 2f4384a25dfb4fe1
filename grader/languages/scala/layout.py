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
    | (?:\w(?!"))+ | (?:(?!/[/*])[-+*/%&|^<>=!?:~\#@\\])+
    | \xe2\x87\x92 | \xe2\x86\x90 | \S
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMENT_EDGE = re.compile(rb"/\*|\*/")
_CANNOT_END = frozenset(b"= => <- else yield try catch finally do then if for match".split())
_CANNOT_BEGIN = frozenset(b". = => : else yield catch finally match extends with".split())
_ENDS_PATTERN = frozenset(b"=> <- = class object def".split())
_ARROWS = {"⇒".encode(): b"=>", "←".encode(): b"<-"}
_TYPED_PARAMETER = re.compile(rb"\{\s*\w+[ \t]*(:[\w \t.,()\[\]]+)(?:=>|\xe2\x87\x92)")
_BLANK_LINE = re.compile(rb"\n\s*\n")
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


def _is_argument(source: bytes, before: bytes, end: int, start: int) -> bool:
    """Tells whether a brace that opens a line belongs to the line above, as after `xs.map`."""
    follows_a_call = before in (b")", b"]") or before[-1:].isalnum()
    return follows_a_call and not _BLANK_LINE.search(source, end, start)


def joined(source: bytes, indentation_counts: bool) -> bytes:
    """Joins lines that the grammar would split. Every token that is kept stays at its offset."""
    result = bytearray(source)
    # Each open bracket, and its keyword. Scala 3's bare `for` stands for its own bracket.
    brackets: list[tuple[bytes, bytes]] = []
    before, control, end, do_loops = b"", b"", 0, 0
    awaits_body = in_pattern = False
    for token in _tokens(source):
        word, start = _ARROWS.get(token[0], token[0]), token.start()
        if before == b"for" and word not in (b"(", b"{"):
            brackets.append((before, before))
        bracket, keyword = brackets[-1] if brackets else (b"{", b"")
        continues = awaits_body or before in _CANNOT_END
        is_guard = word == b"if" and (in_pattern or (keyword == b"for" and not continues))
        if source.find(b"\n", end, start) >= 0:
            if indentation_counts:
                deeper = _indentation(source, start) > _indentation(source, end)
                closed = before == b"}" and word in (b"catch", b"finally")
                join = closed or word == b"=>" or (continues and not deeper and word != b"case")
            else:
                join = continues or word in _CANNOT_BEGIN or bracket != b"{"
            join |= is_guard and in_pattern
            join |= word == b"{" and _is_argument(source, before, end, start)
            if join and not (before == b"=>" and word in (b"case", b"}")):
                result[end:start] = b" " * (start - end)
        if word == b"{" and (typed := _TYPED_PARAMETER.match(source, start)):
            # The grammar would read `{ x: Pos => … }` as a use of some other `x`.
            result[typed.start(1) : typed.end(1)] = b" " * len(typed[1])
        if keyword == b"for" and not in_pattern:
            # The grammar knows neither two guards in a row nor Scala 2's `val` in a `for`.
            if is_guard and before != b";" and start > end and not result[end:start].strip(b" \t"):
                result[end] = ord(";")
            elif word == b"val" and not continues:
                result[start : token.end()] = b"   "
        awaits_body = False
        if word in (b"(", b"[", b"{"):
            brackets.append((word, control))
        elif word in (b")", b"]", b"}") and brackets:
            awaits_body = bool(brackets.pop()[1])
        elif word in (b"yield", b"do") and bracket == b"for":
            brackets.pop()
        in_pattern = word == b"case" or (in_pattern and word not in _ENDS_PATTERN)
        # The `while` that ends a `do` has no body to wait for, and nor has a guard.
        ends_do = word == b"while" and do_loops > 0
        do_loops += (word == b"do") - ends_do
        control = word if word in _CONTROLS and not (ends_do or is_guard) else b""
        before, end = word, token.end()
    return bytes(result)
