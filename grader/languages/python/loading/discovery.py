"""Which of a student's files is the one to mark, and how it is read."""

import ast
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import PurePosixPath
from posixpath import basename
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.notebook_file import NotANotebook, is_notebook
from grader.core.values.decoding import Source, read_python
from grader.languages.api import Assignment, NothingToMark
from grader.languages.graph import reachable
from grader.languages.python.analysis.scopes import bound_names, definitions
from grader.languages.python.loading.syntax import Unparsable, parse
from grader.languages.python.notebooks.exported import as_notebook, is_exported
from grader.languages.python.notebooks.magics import parses
from grader.languages.python.notebooks.script import Script, script_of
from grader.languages.sources import (
    LAUNCHER_MARK,
    MAX_CHARACTERS,
    Ambiguous,
    is_course_file,
    is_untouched,
    refuse_if_large,
)
from grader.scheme.model import Scheme
from grader.scheme.project import project_files

_MOST_FLAGS = 20
_CODE = re.compile(r"\.(py[3w]?|ipynb)(\.txt|\.py)*$", re.IGNORECASE)
_COPY_SUFFIX = re.compile(r"(\s*\(\d+\)|[\s_-]+copy(\s*\d+)?|-\d+)+$")
_DEFINES = re.compile(
    r"^[ \t]*(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)|^(\w+)[ \t]*=", re.MULTILINE
)
_CODE_LINE = re.compile(r"^(def|class|import|from) \w|^print\(", re.MULTILINE)
_RUN = r"(?:if get_ipython.*: )?"
"""What comes before the import that stands for `%run`."""
_IMPORTS = re.compile(rf"^[ \t]*{_RUN}(?:from|import)[ \t]+(.*)", re.MULTILINE)
_FROM_IMPORTS = re.compile(rf"^{_RUN}from[ \t]+\S+[ \t]+import[ \t]*(\([^)]*|.*)", re.MULTILINE)


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def stem_of(path: str) -> str:
    """Returns the name without what copying adds: `Lab (1).py.txt` gives `Lab`."""
    name = PurePosixPath(path).name
    return _COPY_SUFFIX.sub("", _CODE.sub("", name).removesuffix(".txt"))


def plain_stem(path: str) -> str:
    """Returns only the letters and digits of the stem, in lower case."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", stem_of(path))).lower()


def is_named(path: str, wanted: str) -> bool:
    """Returns True if `import` takes the path for `wanted`, as `lab/__init__.py` for `lab.py`."""
    path, wanted = (unicodedata.normalize("NFKC", f"/{name}") for name in (path, wanted))
    return path.endswith((wanted, f"{wanted.removesuffix('.py')}/__init__.py"))


def read_notebook(
    path: str, data: bytes, runs_written: bool = True, starter: str = ""
) -> Script | None:
    """Returns a notebook's script, or None for any other file. For the options, see `script_of`."""
    # A notebook is known by its content, but a damaged one may have only its name left to show.
    is_named_so = ".ipynb" in basename(path).lower()
    if not is_named_so and not is_notebook(data):
        # Where a script is asked for, one that needs nothing of IPython is a script like any other.
        if b"# In[" in data and (not runs_written or b"get_ipython()" in data):
            text = read_python(data).text
            return script_of(as_notebook(text), runs_written) if is_exported(text) else None
        return None
    text = read_python(data).text
    try:
        if text.lstrip().startswith("{"):
            return script_of(text, runs_written, starter)
        if path.lower().endswith(".ipynb") and not (_CODE_LINE.search(text) or parses(text)):
            raise NotANotebook
    except NotANotebook as error:
        raise Unparsable(str(error)) from None
    return None


def read_source(path: str, data: bytes, runs_written: bool = True, starter: str = "") -> Source:
    script = read_notebook(path, data, runs_written, starter)
    source = Source(script.text) if script else read_python(data)
    refuse_if_large(path, source.text)
    return source


class Choice(NamedTuple):
    path: str
    flags: list[str]
    """The other files that might have been the work, and could not be read."""


def find_main(files: Mapping[str, bytes], assignment: Assignment) -> str:
    return choose_main(files, assignment).path


def choose_main(files: Mapping[str, bytes], assignment: Assignment) -> Choice:
    """Chooses the file to mark. Two that are equally good and differ are never guessed between."""
    wanted = assignment.scheme.file
    if not assignment.scheme.repairs:
        candidates = [path for path in files if is_named(path, assignment.scheme.file_name)]
        candidates = [path for path in candidates if is_named(path, wanted)] or candidates
    else:
        candidates = [path for path in files if _may_be_code(path, files[path], assignment)]
    # `pip install .` leaves a copy of the work as it then was.
    candidates = [path for path in candidates if "/build/lib/" not in f"/{path}"] or candidates
    if project_files(assignment.scheme):
        candidates = _in_a_project(candidates, files, assignment)
    if not candidates:
        handed_in = ", ".join(sorted(files)[:10]) or "nothing"
        message = f"There is no {wanted} in what was handed in ({handed_in})."
        raise NothingToMark(message, f"no-file {sorted(files)[:10]}")
    flags: list[str] = []
    if len(candidates) > 1:
        candidates, flags = _best_candidates(sorted(candidates), files, assignment)
    if len({files[path] for path in candidates}) > 1:
        raise Ambiguous.between(candidates)
    return Choice(min(candidates, key=lambda path: (len(path), path)), flags)


def _in_a_project(
    candidates: list[str], files: Mapping[str, bytes], assignment: Assignment
) -> list[str]:
    """Keeps the candidates of the right name or, failing that, with the right functions."""
    likeness = {path: _likeness(path, assignment.scheme) for path in candidates}
    others = [file for file in project_files(assignment.scheme) if file != assignment.scheme.file]
    candidates = [
        path for path in candidates if not _is_other_project_file(path, others, assignment)
    ]
    named = [path for path in candidates if likeness[path] >= 2]
    return named or [
        path for path in candidates if _written_functions(_text(path, files[path]), assignment)
    ]


def _is_other_project_file(path: str, others: list[str], assignment: Assignment) -> bool:
    """Returns True for one of the project's other files, as `a/util.py` is for `util.py`."""
    wanted = assignment.scheme.file
    return any(
        is_named(path, other) and (len(other) > len(wanted) or not is_named(path, wanted))
        for other in others
    )


def python_work(files: Mapping[str, bytes], assignment: Assignment) -> list[set[str]]:
    """Lists, for each file that the student has worked on, the functions written in it."""
    # Plain text is left out: a handout has `def` lines too, and so have other languages.
    paths = [
        path for path in files if is_code(path) and _may_be_code(path, files[path], assignment)
    ]
    texts = [_text(path, files[path]) for path in paths]
    return [
        _written_functions(text, assignment) for text in texts if not is_untouched(text, assignment)
    ]


def _may_be_code(path: str, data: bytes, assignment: Assignment) -> bool:
    if is_course_file(path, assignment) or data.startswith(LAUNCHER_MARK):
        return False
    if is_code(path) or is_notebook(data):
        return True
    plain = PurePosixPath(path.lower()).suffix in ("", ".txt") and len(data) <= MAX_CHARACTERS
    named = _likeness(path, assignment.scheme) >= 2
    return plain and (named or bool(_written_functions(_text(path, data), assignment)))


def _likeness(path: str, scheme: Scheme) -> int:
    """Ranks a path: the wanted one is 4, its name 3, its stem 2, and a longer stem 1."""
    if is_named(path, scheme.file):
        return 4
    if is_named(path, scheme.file_name):
        return 3
    stem, goal = plain_stem(path), plain_stem(scheme.file_name)
    return 2 if stem == goal else int(goal in stem)


def _text(path: str, data: bytes) -> str:
    try:
        return read_source(path, data).text
    except (Unparsable, GraderError):
        return ""


def _written_functions(text: str, assignment: Assignment) -> set[str]:
    """Finds the functions asked for that the text defines, apart from stubs."""
    names = {match[1] or match[2] for match in _DEFINES.finditer(text)} & assignment.functions
    if not names:
        return names
    with suppress(SyntaxError, Unparsable):
        functions = {node.name: node for node in parse(text).body if type(node) is ast.FunctionDef}
        stubs = {name for name, node in functions.items() if all(map(_does_nothing, node.body))}
        names = (names | functions.keys()) - stubs
    return names & assignment.functions


def _bound(text: str) -> set[str]:
    """Finds the names that the top level imports or assigns, with `*` for `import *`."""
    try:
        tree = parse(text)
    except (SyntaxError, Unparsable):
        return _words(_FROM_IMPORTS.findall(text))
    names = set()
    for statement in definitions(tree):
        match statement:
            case ast.FunctionDef() if statement in tree.body:
                pass  # It may be a stub, and `_written_functions` decides.
            case ast.Assign(value=ast.Call(func=ast.Attribute(attr=called))):
                # `score = helper.score(a, b)` keeps a result, and not the function.
                names.update(set(bound_names(statement)) - {called})
            case _:
                names.update(bound_names(statement))
    return names


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.Raise():
            return True
    return False


def _best_candidates(
    candidates: list[str], files: Mapping[str, bytes], assignment: Assignment
) -> tuple[list[str], list[str]]:
    """Keeps the candidates that rank highest, and any other that has more of the work.

    Also returns why each unreadable file is so. One that might be the work is an error.
    """
    texts, unreadable = dict.fromkeys(candidates, ""), {}
    for path in candidates:
        try:
            texts[path] = read_source(path, files[path]).text
        except Unparsable as error:
            unreadable[path] = f"{path} cannot be read as Python: {error}."
        except GraderError as error:
            unreadable[path] = str(error)
    own = {path: _written_functions(text, assignment) for path, text in texts.items()}
    imports = {path: _words(_IMPORTS.findall(text)) for path, text in texts.items()}
    names = {path: _import_names(path) for path in candidates}
    likeness = {path: _likeness(path, assignment.scheme) for path in candidates}
    # Indexed by name, since comparing each file with every other is too slow for a large project.
    offered: dict[str, set[str]] = {}
    importers: dict[str, set[str]] = {}
    for path in filter(own.get, candidates):
        for name in names[path]:
            offered.setdefault(name, set()).update(own[path])
        for name in imports[path]:
            importers.setdefault(name, set()).add(path)
    # A file may hand on what it imports, as a package's `__init__.py` does.
    leads_to: dict[str, set[str]] = {}
    for path in candidates:
        for name in names[path]:
            leads_to.setdefault(name, set()).update(imports[path])

    @cache
    def offered_by(imported: frozenset[str]) -> set[str]:
        sources = reachable(imported, lambda name: leads_to.get(name, ()))
        return set().union(*(offered.get(name, ()) for name in sources))

    def work_in(path: str) -> set[str]:
        """Lists a file's own functions, and those that it takes from the other files."""
        if likeness[path] < 2 or own[path] == assignment.functions:
            return own[path]
        taken = _bound(texts[path])
        borrowed = offered_by(frozenset(imports[path])) if "*" in taken else set()
        return own[path] | borrowed | (assignment.functions & taken)

    def rank(path: str) -> tuple[bool, bool, int, bool, bool]:
        is_helper = any(other != path for name in names[path] for other in importers.get(name, ()))
        untouched = is_untouched(texts[path], assignment)
        is_test = bool(re.match(r"(conf)?test|.*_tests?$", stem_of(path).lower()))
        return not untouched, bool(work_in(path)), likeness[path], not is_helper, not is_test

    ranks = {path: rank(path) for path in candidates}
    highest = max(ranks.values())
    best = [path for path in candidates if ranks[path] == highest]
    work = work_in(best[0])
    has_work = highest[0] and (work or not assignment.functions)
    for path, cause in unreadable.items():
        if not has_work or likeness[path] > likeness[best[0]]:
            raise GraderError(cause)
    fuller = [path for path in candidates if ranks[path][0] and own[path] > work]
    flags = [f"{cause} It was left out." for cause in unreadable.values()]
    return sorted({*best, *fuller}), flags[:_MOST_FLAGS]


def _import_names(path: str) -> set[str]:
    """Lists the words by which an import could lead to the file."""
    parts = unicodedata.normalize("NFKC", path).split("/")
    return {*map(stem_of, parts), parts[-1].removesuffix(".py")}


def _words(lines: list[str]) -> set[str]:
    return set(re.findall(r"\w+|\*", unicodedata.normalize("NFKC", " ".join(lines))))
