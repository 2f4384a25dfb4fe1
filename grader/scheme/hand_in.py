"""`hand_in`: which files students write, where staff's versions lie, and which are the course's."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname, join, normpath

import yaml

from grader.notebooks.script import python_in
from grader.scheme.checks import ScriptedCheck
from grader.scheme.model import Scheme

TEST_FILE = re.compile(r"test(s|_.*)?\.py|.*_tests?\.py")
_WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def is_handed_in(path: str, scheme: Scheme) -> bool:
    """Returns True if `hand_in` covers a path from the top of a submission."""
    return any(_compiled(pattern).fullmatch(path) for pattern in scheme.hand_in)


def hand_in_line(files: Iterable[str]) -> str:
    """Returns the line of a scheme that says that students write these files."""
    names = list(dict.fromkeys(files))
    listed = yaml.safe_dump(names, default_flow_style=True, allow_unicode=True, width=10**6)
    return f"hand_in: {listed.strip()}"


def beside_reference(path: str, scheme: Scheme, folder: Path) -> Path | None:
    """Returns where a submission's path would lie in the reference, if it has such a place."""
    place, top = _reference_top(scheme, folder)
    if not PurePosixPath(path).is_relative_to(place):
        return None
    return top / PurePosixPath(path).relative_to(place)


def reference_files(scheme: Scheme, folder: Path) -> dict[str, Path]:
    """Returns staff's version of each file under `hand_in`, by its path in a submission."""
    scheme = scheme.whole or scheme
    place, top = _reference_top(scheme, folder)
    files = {name: folder / name for name in scheme.hand_in if (folder / name).is_file()}
    for pattern in scheme.hand_in:
        fixed = normpath(dirname(re.split(r"[*?]", f"{pattern}/")[0]))
        start = beside_reference(fixed, scheme, folder) or top
        # A pattern such as `*.py` need not search the folders, which may hold a whole class.
        is_flat = "**" not in pattern and dirname(pattern) == fixed.removeprefix(".")
        for path in [start, *sorted(start.glob("*" if is_flat else "**/*"))]:
            name = (place / path.relative_to(top)).as_posix()
            if path.is_file() and is_handed_in(name, scheme) and not _is_clutter(name):
                files[name] = path
    others = _named_by_scheme(scheme, folder)
    files = {name: path for name, path in files.items() if path.resolve() not in others}
    return files | {scheme.file: folder / scheme.reference}


def course_modules(scheme: Scheme, folder: Path) -> dict[str, Path]:
    """Returns the modules that the reference imports and `hand_in` leaves to the course.

    They are provided to everyone, so each is named by its path from the folder of `file`.
    """
    if not scheme.hand_in:
        return {}
    scheme = scheme.whole or scheme
    found = reference_files(scheme, folder)
    others = _named_by_scheme(scheme, folder)
    home = dirname(scheme.file.removesuffix("/__init__.py"))
    provided = [(folder / name).resolve() for name in scheme.provide]
    pending = [name for name in found if name.endswith((".py", ".ipynb"))]
    modules = {}
    for importer in pending:
        for name in _importable_files(importer, found[importer].read_bytes(), home):
            path = beside_reference(name, scheme, folder)
            if name in found or not path or not path.is_file() or path.resolve() in others:
                continue
            if TEST_FILE.fullmatch(basename(name)):
                continue  # A reference may run its own tests, which are not for handing out.
            found[name] = path
            pending.append(name)
            is_provided = any(map(path.resolve().is_relative_to, provided))
            is_blank = basename(name) == "__init__.py" and not path.read_bytes().strip()
            if not is_provided and not is_blank:
                modules[name.removeprefix(f"{home}/")] = path
    return modules


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    """Translates a glob. A folder's name covers all that is in the folder."""
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", normpath(pattern))
    text = "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)
    return re.compile(text if len(pieces) > 1 else f"{text}(/.*)?")


def _reference_top(scheme: Scheme, folder: Path) -> tuple[PurePosixPath, Path]:
    """Returns a submission's highest folder that the reference has too, and the reference's."""
    scheme = scheme.whole or scheme
    place = PurePosixPath(scheme.file).parent
    top = Path(os.path.abspath(folder / scheme.reference)).parent
    while place.parts and place.name == top.name:
        place, top = place.parent, top.parent
    return place, top


def _named_by_scheme(scheme: Scheme, folder: Path) -> set[Path]:
    """Returns the files that have another role, whichever pattern or import they match."""
    names = [scheme.reference, scheme.support, scheme.starter]
    names += [misconception.file for misconception in scheme.misconceptions]
    names += [
        check.pytest.partition("::")[0]
        for check in scheme.checks
        if isinstance(check, ScriptedCheck)
    ]
    return {(folder / name).resolve() for name in names if name}


def _is_clutter(name: str) -> bool:
    return any(part.startswith((".", "__pycache__")) for part in name.split("/"))


def _importable_files(importer: str, source: bytes, home: str) -> Iterator[str]:
    """Yields each path in a submission from which a module's imports might be loaded."""
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError, RecursionError):
        nodes = list(ast.walk(ast.parse(python_in(source))))
    for node in nodes:
        roots = ["", home, dirname(importer)]
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            if node.level:
                roots = [join(dirname(importer), *[".."] * (node.level - 1))]
        else:
            continue
        for root in roots:
            for parts in (module.split(".") for module in modules):
                for length in range(1, len(parts) + 1):
                    stem = normpath(join(root, *parts[:length]))
                    if not stem.startswith(".."):
                        yield from (f"{stem}.py", f"{stem}/__init__.py")
