"""Versions of a student's work, and the diff that one of them makes."""

import difflib
from collections.abc import Mapping, Sequence

from grader.core.results.model import Fix
from grader.languages.capabilities.editing import Editor, Unit

MOST_LINES = 3

Version = Mapping[int, str]
"""A program with some edits: the new text of each unit that has any, by its index."""


def texts_of(version: Version, units: Sequence[Unit], sources: Mapping[str, str]) -> dict[str, str]:
    """Returns the whole new text of each file that is edited."""
    texts: dict[str, str] = {}
    for index in sorted(version, key=lambda index: -units[index].first_line):
        unit = units[index]
        lines = texts.get(unit.file, sources[unit.file]).split("\n")
        start = unit.first_line - 1
        lines[start : start + unit.text.count("\n")] = version[index].split("\n")[:-1]
        texts[unit.file] = "\n".join(lines)
    return texts


def fix_of(texts: Mapping[str, str], build: Editor) -> Fix | None:
    """Describes the edits, unless they are to several files or to too many lines."""
    if len(texts) != 1:
        return None
    ((file, text),) = texts.items()
    before, after = _with_ends(build.sources[file]), _with_ends(text)
    saved = _as_saved(before, build.as_saved(file))
    lines, size, edited = set[int](), 0, list[str]()
    for change, i, i_end, j, j_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if change == "equal":
            edited += saved[i:i_end]
        else:
            end = "\r\n" if saved[max(i - 1, 0)].endswith("\r\n") else "\n"
            edited += [line.replace("\n", end) for line in after[j:j_end]]
            size += max(i_end - i, j_end - j)
            lines.update(range(i + 1, i_end + 1) or [_beside(i, before)])
    if not 0 < size <= MOST_LINES:
        return None
    name = f"{file}\t" if " " in file else file  # Or `patch` takes the space for the name's end.
    diff = difflib.unified_diff(saved, edited, f"a/{name}", f"b/{name}")
    return Fix(file, tuple(sorted(lines)), "".join(map(_ended, diff)))


def _as_saved(lines: list[str], data: bytes) -> list[str]:
    """Gives lines the ends and the byte order mark that their file has, or no diff would apply."""
    saved = _with_ends(data.decode(errors="replace"))
    plain = [line.removeprefix("\ufeff").replace("\r\n", "\n") for line in saved]
    if plain == lines:
        return saved
    is_crlf = data.count(b"\r\n") == sum(line.endswith("\n") for line in lines)
    return [line.replace("\n", "\r\n") for line in lines] if is_crlf else lines


def _with_ends(text: str) -> list[str]:
    *lines, last = text.split("\n")
    return [f"{line}\n" for line in lines] + ([last] if last else [])


def _ended(line: str) -> str:
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _beside(count: int, lines: Sequence[str]) -> int:
    """Returns the line of code after which something is added, or else the one before which."""
    for number in range(count, 0, -1):
        code = lines[number - 1].strip()
        if code.endswith(('"""', "'''")) or code.startswith("def "):
            break
        if code and not code.startswith("#"):
            return number
    return min(count + 1, len(lines))
