"""`hand_in`: which files students write, where staff's versions lie, and which are the course's."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path, PurePosixPath
from posixpath import dirname, normpath

from grader.scheme.checks import ScriptedCheck, StudentTestsCheck
from grader.scheme.model import Scheme

TEST_FILE = re.compile(r"test(s|_.*)?\.py|.*_tests?\.py")
# What a test runner, or Python itself, would load without being asked.
NEVER_LOADED = re.compile(
    r"conftest\.py|(site|user)customize\.py|\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini"
    r"|setup\.cfg|.*\.(pyc|pth|so|pyd)"
)
_WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def is_handed_in(path: str, scheme: Scheme) -> bool:
    """Returns True if `hand_in` covers a path from the top of a submission."""
    return any(glob_pattern(pattern).fullmatch(path) for pattern in scheme.hand_in)


def hand_in_line(files: Iterable[str]) -> str:
    """Returns the line of a scheme that says that students write these files."""
    import yaml  # Checking against a bundle needs none.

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
    others = named_by_scheme(scheme, folder)
    files = {name: path for name, path in files.items() if path.resolve() not in others}
    return files | {scheme.file: folder / scheme.reference}


@lru_cache(maxsize=256)
def glob_pattern(pattern: str) -> re.Pattern[str]:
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


def named_by_scheme(scheme: Scheme, folder: Path) -> set[Path]:
    """Returns the files that have another role, whichever pattern or import they match."""
    names = [scheme.reference, scheme.support, scheme.starter]
    names += [misconception.file for misconception in scheme.misconceptions]
    names += [
        check.pytest.partition("::")[0]
        for check in scheme.checks
        if isinstance(check, ScriptedCheck)
    ]
    for check in scheme.checks:
        if isinstance(check, StudentTestsCheck):
            names += [bug.file for bug in check.listed_bugs]
    return {(folder / name).resolve() for name in names if name}


def _is_clutter(name: str) -> bool:
    return any(part.startswith((".", "__pycache__")) for part in name.split("/"))
