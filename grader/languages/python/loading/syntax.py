"""Parses as much of a file as can be parsed, keeping every line where it was."""

import ast
import re
import warnings

from msgspec import Struct

_MAX_ERRORS = 200
_MAX_LINES_BACK = 30
_CONTINUES = re.compile(r"[\s#)\]}]|$|(else|elif|except|finally)\b")
_DEFINITION = re.compile(r"(?:async\s+)?(def|class)\s+([^\W\d]\w*)")
_ASSIGNMENT = re.compile(r"([^\W\d]\w*)\s*(?:[-+*/%|&^]|//|\*\*)?=(?!=)")
_LAMBDA = re.compile(r"\w+\s*=\s*lambda\b")


class Unparsable(Exception):
    pass


class Broken(Struct, frozen=True):
    """A top-level block, or a method, that was left out."""

    line: int
    message: str
    name: str | None
    assigns: str | None = None
    """The variable that it was to set."""


def parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (RecursionError, MemoryError):
        raise Unparsable("it is nested too deeply to be read") from None
    except ValueError as error:
        raise Unparsable(str(error)) from None


def parse_what_is_possible(text: str) -> tuple[ast.Module, list[Broken]]:
    """Parses a file. A broken function becomes one that raises its `SyntaxError` when called."""
    lines = text.replace("\0", " ").split("\n")
    broken: list[Broken] = []
    # The lines before `start` are known to parse, and are not parsed again until the end.
    start = 0
    while len(broken) <= _MAX_ERRORS:
        try:
            tree = parse("\n" * start + "\n".join(lines[start:]))
        except SyntaxError as error:
            line = min(max(error.lineno or 1, start + 1), len(lines))
            start, found = _remove_block(lines, start, line - 1, error.msg)
            broken.append(found)
        else:
            if not start:
                return tree, broken
            start = 0
    raise Unparsable(
        f"it has more than {_MAX_ERRORS} syntax errors, the first on line {broken[0].line}"
    )


def _parses(lines: list[str]) -> bool:
    try:
        parse("\n".join(lines))
    except SyntaxError:
        return False
    return True


def _remove_block(lines: list[str], start: int, error: int, message: str) -> tuple[int, Broken]:
    """Blanks out the block that holds an error.

    Python may notice an error blocks later, so it is put where the code before it is whole.
    """
    starts = [start, *(i for i in range(start + 1, error + 1) if not _CONTINUES.match(lines[i]))]
    if lines[error].startswith((")", "]", "}")):
        starts.append(error)
    candidates = reversed(starts[-_MAX_LINES_BACK:])
    first = next((i for i in candidates if _parses(lines[start:i])), starts[0])
    header = first
    while lines[header].startswith("@") and header + 1 < len(lines) and header < error:
        header += 1
    end = _block_end(lines, header, "")
    error = error if error < end else header
    if _is_stray(lines, header, error, end):
        first = header = error
        lines[header] = lines[header].lstrip()
    definition = _DEFINITION.match(lines[header])
    if definition and definition[1] == "class" and (method := _method_at(lines, header, error)):
        first, end, indent = method
        definition = _DEFINITION.match(lines[first], len(indent))
        header = first
    else:
        indent = ""
    was, assigns = lines[first:end], _assigned(lines[first])
    lines[first:end] = [""] * (end - first)
    name = definition[2] if definition else None
    if assigns and _LAMBDA.match(was[0]):  # It too was to define a function.
        name, assigns = assigns, None
    if name and not any("raise SyntaxError(" in line for line in was[:1]):
        lines[header] = f"{indent}def {name}(*args, **kwargs):"
        lines[error] += f"{indent} raise SyntaxError({message!r})"
        if not _parses([lines[header].strip(), "" if error == header else " pass"]):
            lines[header] = lines[error] = ""
    return start if indent else first, Broken(error + 1, message, name, assigns)


def _assigned(line: str) -> str | None:
    match = _ASSIGNMENT.match(line)
    return match[1] if match and _parses([f"{match[1]} = 0"]) else None


def _is_stray(lines: list[str], header: int, error: int, end: int) -> bool:
    """Returns True if the error is a top-level statement with a space before it."""
    indents = [_indent(line) for line in lines[header + 1 : error] if _is_code(line)]
    rest = [_indent(line) for line in lines[error:end] if _is_code(line)]
    if not indents or not rest or not 0 < rest[0] < indents[0] or lines[error - 1].strip():
        return False
    outside = max(rest) < indents[0] or bool(_DEFINITION.match(lines[error].lstrip()))
    return outside and _parses(lines[header:error])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _block_end(lines: list[str], header: int, indent: str) -> int:
    for index in range(header + 1, len(lines)):
        line = lines[index]
        outdented = line.strip() and line[0] != "#" and not line.startswith(indent)
        if outdented or not _CONTINUES.match(line, min(len(indent), len(line))):
            return index
    return len(lines)


def _method_at(lines: list[str], header: int, error: int) -> tuple[int, int, str] | None:
    """Finds the first line, the end and the indent of the method that holds the error."""
    body = [line for line in lines[header + 1 : error + 1] if _is_code(line)]
    indent = body[0][: _indent(body[0])] if body else ""
    if not indent:
        return None
    for index in range(error, header, -1):
        if lines[index].startswith(indent) and _DEFINITION.match(lines[index], len(indent)):
            end = _block_end(lines, index, indent)
            mended = "raise SyntaxError(" in lines[error]
            return (index, end, indent) if error < end and not mended else None
    return None
