"""Which of a student's files is the one to mark, and how it is read."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.errors import GraderError
from grader.languages.base import Assignment, NothingToMark
from grader.languages.python.notebook import notebook_source
from grader.languages.python.syntax import Unparsable
from grader.values.text import decode_text

MAX_SOURCE_BYTES = 500_000
LAUNCHER_MARK = b"# grader: this file runs the checks"
"""How a bundle's own script starts, since students hand in the whole folder."""
_CODE = re.compile(r"\.(py[3w]?|ipynb)(\.txt|\.py)*$", re.IGNORECASE)
_COPY_SUFFIX = re.compile(r"(\s*\(\d+\)|[\s_-]+copy(\s*\d+)?|-\d+)+$")
_CODING = re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
_DEFINES = re.compile(
    r"^[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*=", re.MULTILINE
)
_IMPORTS = re.compile(r"^[ \t]*(?:from|import)[ \t]+(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    text: str
    encoding: str | None
    """Set if Python itself would not have read the file."""


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def stem_of(path: str) -> str:
    """`Lab (1).py.txt` gives `Lab`."""
    name = PurePosixPath(path).name
    return _COPY_SUFFIX.sub("", _CODE.sub("", name).removesuffix(".txt"))


def read_source(path: str, data: bytes) -> Source:
    if ".ipynb" in path.lower():
        source = Source(notebook_source(decode_text(data)[0]), None)
    else:
        source = _decode(data)
    if len(source.text) > MAX_SOURCE_BYTES:
        limit = f"the limit of {MAX_SOURCE_BYTES:,} characters"
        raise GraderError(f"{path} is larger than {limit} for a source file.")
    return source


def _decode(data: bytes) -> Source:
    text, encoding = decode_text(data)
    if encoding in ("utf-8", "utf-8-sig"):
        return Source(text, None)
    if declared := _CODING.match(data[:500]):
        try:
            if codecs.lookup(name := declared[1].decode()).name not in ("punycode", "idna"):
                return Source(decode_text(data.decode(name).encode())[0], None)
        except (LookupError, ValueError):
            pass
    return Source(text, encoding)


def find_main(files: Mapping[str, bytes], assignment: Assignment) -> str:
    """The best candidate. Two that are equally good and differ are never guessed between."""
    wanted = assignment.scheme.file
    exact = [path for path in files if PurePosixPath(path).name == wanted]
    if not assignment.scheme.repairs:
        candidates = exact
    else:
        candidates = [path for path in files if _may_be_code(path, files[path], assignment)]
    if not candidates:
        handed_in = ", ".join(sorted(files)[:10]) or "nothing"
        raise NothingToMark(f"There is no {wanted} in what was handed in ({handed_in}).")
    if len(candidates) > 1:
        candidates = _best(candidates, files, assignment)
    if len({files[path] for path in candidates}) > 1:
        names = " and ".join(sorted(candidates))
        raise GraderError(f"Cannot tell which file to mark: {names}. Keep one, and mark again.")
    return min(candidates, key=lambda path: (len(path), path))


def _may_be_code(path: str, data: bytes, assignment: Assignment) -> bool:
    name = PurePosixPath(path).name
    provided = name in assignment.provided and name != assignment.scheme.file
    if provided or data.startswith(LAUNCHER_MARK):
        return False
    if is_code(path):
        return True
    plain = PurePosixPath(path.lower()).suffix in ("", ".txt") and len(data) <= MAX_SOURCE_BYTES
    named = _likeness(path, assignment.scheme.file) >= 2
    return plain and (named or _defined(path, data, assignment) > 0)


def _likeness(path: str, wanted: str) -> int:
    if PurePosixPath(path).name == wanted:
        return 3
    stem, goal = (re.sub(r"[\W_]", "", stem_of(name)).lower() for name in (path, wanted))
    return 2 if stem == goal else int(goal in stem)


def _text(path: str, data: bytes) -> str:
    try:
        return read_source(path, data).text
    except (Unparsable, GraderError):
        return ""


def _defined(path: str, data: bytes, assignment: Assignment) -> int:
    names = {match[1] or match[2] for match in _DEFINES.finditer(_text(path, data))}
    return len(names & assignment.functions)


def _best(candidates: list[str], files: Mapping[str, bytes], assignment: Assignment) -> list[str]:
    texts = {path: _text(path, files[path]) for path in candidates}
    imports = {
        path: set(re.findall(r"\w+", " ".join(_IMPORTS.findall(text))))
        for path, text in texts.items()
    }

    def rank(path: str) -> tuple[bool, bool, int, bool, bool]:
        defines = _defined(path, files[path], assignment) > 0
        likeness = _likeness(path, assignment.scheme.file)
        has_work = defines or (likeness >= 2 and bool(imports[path] & assignment.functions))
        parts = (part for other in candidates for part in PurePosixPath(other).parts)
        has_work |= likeness == 3 and any(stem_of(part) in imports[path] for part in parts)
        is_helper = any(
            stem_of(path) in imports[other] and _defined(other, files[other], assignment)
            for other in candidates
            if other != path
        )
        untouched = not texts[path].strip() or texts[path].split() == assignment.starter.split()
        is_test = bool(re.match(r"(conf)?test|.*_tests?$", stem_of(path).lower()))
        return not untouched, has_work, likeness, not is_helper, not is_test

    ranks = {path: rank(path) for path in candidates}
    return [path for path in candidates if ranks[path] == max(ranks.values())]
