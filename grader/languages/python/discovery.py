"""Which of a student's files is the one to mark, and how it is read."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from posixpath import basename

from grader.errors import GraderError
from grader.languages.base import Assignment, NothingToMark
from grader.languages.python.notebook import notebook_source
from grader.languages.python.syntax import Unparsable, parse
from grader.languages.sources import (
    MAX_CHARACTERS,
    Ambiguous,
    is_provided,
    is_untouched,
    refuse_if_large,
)
from grader.values.decoding import Source, read_python

LAUNCHER_MARK = b"# grader: this file runs the checks"
"""How a bundle's own script starts, since students hand in the whole folder."""
_CODE = re.compile(r"\.(py[3w]?|ipynb)(\.txt|\.py)*$", re.IGNORECASE)
_COPY_SUFFIX = re.compile(r"(\s*\(\d+\)|[\s_-]+copy(\s*\d+)?|-\d+)+$")
_DEFINES = re.compile(
    r"^[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*=", re.MULTILINE
)
_IMPORTS = re.compile(r"^[ \t]*(?:from|import)[ \t]+(.*)", re.MULTILINE)
_FROM_IMPORTS = re.compile(r"^from[ \t]+\S+[ \t]+import[ \t]*(\([^)]*|.*)", re.MULTILINE)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def stem_of(path: str) -> str:
    """Returns the name without what copying adds: `Lab (1).py.txt` gives `Lab`."""
    name = PurePosixPath(path).name
    return _COPY_SUFFIX.sub("", _CODE.sub("", name).removesuffix(".txt"))


def read_source(path: str, data: bytes) -> Source:
    source = read_python(data)
    name = PurePosixPath(path).name.lower()
    # `lab.ipynb.py` may be a notebook that was renamed, or one that was exported.
    if name.endswith(".ipynb") or (".ipynb" in name and source.text.lstrip().startswith("{")):
        source = Source(notebook_source(source.text))
    refuse_if_large(path, source.text)
    return source


def find_main(files: Mapping[str, bytes], assignment: Assignment) -> str:
    """Chooses the file to mark. Two that are equally good and differ are never guessed between."""
    wanted = assignment.scheme.file
    exact = [path for path in files if basename(path) == wanted]
    if not assignment.scheme.repairs:
        candidates = exact
    else:
        candidates = [path for path in files if _may_be_code(path, files[path], assignment)]
    if not candidates:
        handed_in = ", ".join(sorted(files)[:10]) or "nothing"
        message = f"There is no {wanted} in what was handed in ({handed_in})."
        raise NothingToMark(message, f"no-file {sorted(files)[:10]}")
    if len(candidates) > 1:
        candidates = _best(candidates, files, assignment)
    if len({files[path] for path in candidates}) > 1:
        raise Ambiguous.between(candidates)
    return min(candidates, key=lambda path: (len(path), path))


def python_work(files: Mapping[str, bytes], assignment: Assignment) -> list[set[str]]:
    """Lists, for each file that the student has worked on, the functions written in it."""
    # Plain text is left out: a handout has `def` lines too, and so have other languages.
    paths = [
        path for path in files if is_code(path) and _may_be_code(path, files[path], assignment)
    ]
    texts = [_text(path, files[path]) for path in paths]
    return [_written(text, assignment) for text in texts if not is_untouched(text, assignment)]


def is_course_file(path: str, assignment: Assignment) -> bool:
    """Tells whether it is a provided file, other than the one that students hand in."""
    return is_provided(path, assignment) and PurePosixPath(path).name != assignment.scheme.file


def _may_be_code(path: str, data: bytes, assignment: Assignment) -> bool:
    if is_course_file(path, assignment) or data.startswith(LAUNCHER_MARK):
        return False
    if is_code(path):
        return True
    plain = PurePosixPath(path.lower()).suffix in ("", ".txt") and len(data) <= MAX_CHARACTERS
    named = _likeness(path, assignment.scheme.file) >= 2
    return plain and (named or bool(_written(_text(path, data), assignment)))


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


def _written(text: str, assignment: Assignment) -> set[str]:
    """Finds the functions asked for that the text defines, apart from stubs."""
    names = {match[1] or match[2] for match in _DEFINES.finditer(text)} & assignment.functions
    if not names:
        return names
    with suppress(SyntaxError, Unparsable):
        functions = {node.name: node for node in parse(text).body if type(node) is ast.FunctionDef}
        stubs = {name for name, node in functions.items() if all(map(_does_nothing, node.body))}
        names = (names | functions.keys()) - stubs
    return names & assignment.functions


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Raise():
            return True
    return False


def _best(candidates: list[str], files: Mapping[str, bytes], assignment: Assignment) -> list[str]:
    """Keeps those that rank highest, and any other that has more of the work than they do."""
    texts = {path: _text(path, files[path]) for path in candidates}
    own = {path: _written(text, assignment) for path, text in texts.items()}
    imports = {path: _words(_IMPORTS.findall(text)) for path, text in texts.items()}

    def uses(path: str, other: str) -> bool:
        return other != path and any(
            stem_of(p) in imports[path] for p in PurePosixPath(other).parts
        )

    def work_in(path: str) -> set[str]:
        """Lists its own functions, and those that it takes from the other files."""
        taken = _words(_FROM_IMPORTS.findall(texts[path]))
        borrowed = set().union(*(own[other] for other in candidates if uses(path, other)))
        if _likeness(path, assignment.scheme.file) < 2:
            return own[path]
        return own[path] | (borrowed if "*" in taken else assignment.functions & taken)

    def rank(path: str) -> tuple[bool, bool, int, bool, bool]:
        is_helper = any(uses(other, path) and own[other] for other in candidates)
        untouched = is_untouched(texts[path], assignment)
        is_test = bool(re.match(r"(conf)?test|.*_tests?$", stem_of(path).lower()))
        likeness = _likeness(path, assignment.scheme.file)
        return not untouched, bool(work_in(path)), likeness, not is_helper, not is_test

    ranks = {path: rank(path) for path in candidates}
    best = [path for path in candidates if ranks[path] == max(ranks.values())]
    fuller = [path for path in candidates if ranks[path][0] and own[path] > work_in(min(best))]
    return sorted({*best, *fuller})


def _words(lines: list[str]) -> set[str]:
    return set(re.findall(r"\w+|\*", " ".join(lines)))
