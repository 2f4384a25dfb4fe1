"""Finds the first cause in what a compiler or linker has said, and the student's line for it."""

import re
from collections.abc import Mapping
from posixpath import normpath

from grader.core.results.model import Place
from grader.languages.api import NothingToMark

_PLACE = re.compile(r"([^\s:'\"][^:'\"\n]*\.\w+):(\d+)")
_ERROR = re.compile(
    r"(?:^|: )(?:fatal )?error(?:\[\w+\])?: (.*)|((?:undefined reference to|multiple definition of)"
    r" `.*?')",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"`(?:\w+::)*(\w+).*'")
_QUOTED = re.compile(r"[\u2018`]([^\u2019'`]*)[\u2019']")
_WARNING_AS_ERROR = re.compile(r" \[-Werror[=,]?.*\]$")
_LONGEST_LINE = 2000


def build_error(said: str, sources: Mapping[str, str]) -> NothingToMark:
    """Words a failed build. It reads the form of gcc's messages, which most compilers follow."""
    lines = [line[:_LONGEST_LINE] for line in said.splitlines()[:2000] if line.strip()]
    found = next(((i, m) for i, line in enumerate(lines) if (m := _ERROR.search(line))), None)
    if not found:
        message = " ".join(lines[:3]) or "the build failed, and printed nothing"
        return compile_error(message, _first_place(lines, sources), sources)
    index, error = found
    if error[1] is None:
        return _link_error(error[2], sources)
    # An error in a library's header comes after the lines of the student's that led to it.
    nearby = [lines[index], *reversed(lines[max(index - 40, 0) : index]), *lines[index + 1 :][:1]]
    message, count = _WARNING_AS_ERROR.subn("", error[1])
    note = " (a warning, which this course treats as an error)" if count else ""
    return compile_error(
        _QUOTED.sub(r"`\1`", message) + note, _first_place(nearby, sources), sources
    )


def compile_error(message: str, place: Place | None, sources: Mapping[str, str]) -> NothingToMark:
    where = f"{place.file} does not compile, at line {place.line}" if place else ""
    summary = f"{where or 'Your work does not build'}: {message.rstrip('.')}."
    # Students who make one slip have chosen different names.
    mistake = re.sub(r"`[^`]*\w[^`]*`|\d+", "", message)
    return NothingToMark(summary, f"compile {mistake}", place, sources)


def _link_error(message: str, sources: Mapping[str, str]) -> NothingToMark:
    symbol = _SYMBOL.search(message)
    name = symbol[1] if symbol else ""
    uses = (
        Place(file, text.count("\n", 0, use.start()) + 1)
        for file, text in sources.items()
        if name and (use := re.search(rf"\b{name}\b", text))
    )
    if message.startswith("multiple"):
        return compile_error(f"`{name}` is defined more than once", next(uses, None), sources)
    if name == "main":
        return compile_error("there is no function called `main`", None, sources)
    cause = f"`{name}` is used, and is not defined anywhere. Check its spelling and its parameters"
    return compile_error(cause, next(uses, None), sources)


def _first_place(lines: list[str], sources: Mapping[str, str]) -> Place | None:
    for line in lines:
        for path, number in _PLACE.findall(line):
            for name in (normpath(path), normpath(path.rpartition(" ")[2])):
                if name in sources:
                    return Place(name, min(int(number), sources[name].rstrip().count("\n") + 1))
    return None
