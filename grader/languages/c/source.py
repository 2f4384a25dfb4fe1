"""What can be read from C or C++ without a compiler: its includes, and where `main` is."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from posixpath import basename, dirname, join, normpath, splitext

from grader.core.values.decoding import decode_text
from grader.languages.braces import closing_brace, without_prose
from grader.languages.graph import reachable
from grader.languages.reader import Reader

CPP_SUFFIXES = ".cpp", ".cc", ".cxx"
UNIT_SUFFIXES = ".c", *CPP_SUFFIXES
"""Those of the files that are compiled, and not only included."""
HEADER_FOLDERS = "include", "includes", "inc", "headers"
"""An IDE's project has the compiler search a folder of such a name."""
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)
_MAIN = re.compile(r"(\bvoid\s+)?\bmain\s*\([^(){};]*\)\s*\{")
_ENDS_WITH_RETURN = re.compile(r"[;{}]\s*return\b[^;]*;\s*$")
_SUCCEED = "__builtin_exit(0);"


class CReader(Reader):
    def with_local_imports(self, path: Path) -> list[Path]:
        def read(name: str) -> str | None:
            file = path.parent / name
            return decode_text(file.read_bytes()) if file.is_file() else None

        return [path.parent / name for name in needed_by(path.name, read)]


def needed_by(main: str, read: Callable[[str], str | None]) -> list[str]:
    """Lists a file, all that it includes, and the `list.c` that goes with each `list.h`."""

    def neighbours(name: str) -> Iterator[str]:
        for header in includes(name, read(name) or ""):
            if not header.startswith(("../", "/")) and read(header) is not None:
                yield header
                for unit in (splitext(header)[0] + suffix for suffix in UNIT_SUFFIXES):
                    if (source := read(unit)) is not None and not is_entry_point(source):
                        yield unit

    return [main, *sorted(set(reachable([main], neighbours)) - {main})]


def headers_elsewhere(main: str, code: Mapping[str, bytes]) -> dict[str, str]:
    """Finds what a program in `src` includes from the folders beside it, and the units for those.

    Each gets its path from the folder above `src`.
    """
    home = dirname(main)
    above = f"{dirname(home)}/".lstrip("/")
    searched = [
        path for path in code if dirname(path).removeprefix(above).lower() in HEADER_FOLDERS
    ]

    def neighbours(path: str) -> Iterator[str]:
        for header in includes(path, decode_text(code[path])):
            namesakes = (other for other in searched if basename(other) == basename(header))
            for found in [header] if header in code else namesakes:
                units = (splitext(found)[0] + suffix for suffix in UNIT_SUFFIXES)
                yield from (found, *(unit for unit in units if unit in code))

    used = reachable([path for path in code if dirname(path) == home], neighbours)
    return {path: path.removeprefix(above) for path in used if path.startswith(above)}


def includes(name: str, source: str) -> list[str]:
    return [normpath(join(dirname(name), header)) for header in _INCLUDE.findall(source)]


def is_entry_point(source: str) -> bool:
    return bool(_MAIN.search(without_prose(source)))


def with_defined_status(source: str, is_c89: bool) -> str:
    """Makes a `main` that ends with no value succeed, where C leaves its exit status to chance.

    That is so of `void main`, and before C99 of any `main`. Every line keeps its number.
    """
    code = without_prose(source)
    main = _MAIN.search(code)
    end = main and closing_brace(code, main.end() - 1)
    if not main or not end:
        return source
    body = code[main.end() - 1 : end]
    if not main[1] and (not is_c89 or _ENDS_WITH_RETURN.search(body)):
        return source
    source = source[:end] + _SUCCEED + source[end:]
    for bare in reversed(list(re.finditer(r"\breturn[ \t]*;", body))):
        start, stop = (main.end() - 1 + offset for offset in bare.span())
        source = source[:start] + _SUCCEED + source[stop:]
    return source
