"""Reads an nbgrader source notebook, and releases it as `generate_assignment` would."""

import ast
import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from grader.authoring.init.courses.course import (
    Course,
    Stored,
    as_marks,
    source_of,
    with_cells,
    with_source,
)
from grader.authoring.init.source import NOT_LITERAL, literal, names_in
from grader.core.errors import InputError
from grader.core.notebook_file import notebook_text, parse_notebook
from grader.core.values.decoding import decode_text
from grader.languages.python.analysis.dependencies import changed_by, root_name
from grader.languages.python.notebooks.magics import translate
from grader.scheme.checks import QuestionTest

_CONFIG = "nbgrader_config.py"
_DEFAULTS: dict[str, Any] = {
    "code_stub": "# YOUR CODE HERE\nraise NotImplementedError()",
    "text_stub": "YOUR ANSWER HERE",
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
    "begin_test_delimeter": "BEGIN HIDDEN TESTS",
    "end_test_delimeter": "END HIDDEN TESTS",
    "begin_mark_scheme_delimeter": "BEGIN MARK SCHEME",
    "end_mark_scheme_delimeter": "END MARK SCHEME",
    "header": "",
    "footer": "",
}
_AUTOTEST = re.compile(r"^\s*#+ *(HASHED )?AUTOTEST\b", re.MULTILINE)


class _Statement(NamedTuple):
    node: ast.stmt
    is_hidden: bool


def is_nbgrader(notebook: Stored) -> bool:
    return any(_flags(cell).get("grade") or _flags(cell).get("task") for cell in notebook["cells"])


def read_nbgrader(path: Path, notebook: Stored, file: str) -> Course:
    course = Course(path, file, python={"cell_errors": "stop"})
    settings = _settings(course)
    header, footer = (_cells_of(settings[part]) for part in ("header", "footer"))
    released, solved, earlier = [], [], list[_Statement]()
    for number, cell in enumerate([*header, *notebook["cells"], *footer], 1 - len(header)):
        try:
            public = _released(cell, settings)
            _add_question(course, cell, source_of(public), earlier)
        except ValueError as error:
            raise InputError(f"cell {number} {error}", "Mend that cell.", path) from None
        released.append(public)
        is_solution = _flags(cell).get("solution")
        solved.append(with_source(cell, source_of(cell)) if is_solution else public)
        if cell["cell_type"] == "code":
            earlier += _statements(source_of(cell), settings)
    course.starter = notebook_text(with_cells(notebook, released))
    course.reference = notebook_text(with_cells(notebook, solved))
    course.add_files_named()
    others = sorted(other.name for other in path.parent.glob("*.ipynb") if other != path)
    if others and path.parent.parent.name == "source":
        course.notes.append(f"Each notebook has a scheme of its own: import {', '.join(others)}.")
    return course


def _flags(cell: Stored) -> dict[str, Any]:
    return dict(cell.get("metadata", {}).get("nbgrader", {}))


def _settings(course: Course) -> dict[str, Any]:
    """Reads the course's configuration, without running it."""
    settings = dict(_DEFAULTS)
    configs = (folder / _CONFIG for folder in course.source.parents[:3])
    config = next((path for path in configs if path.is_file()), None)
    if not config:
        return settings
    with suppress(SyntaxError):
        for node in ast.parse(config.read_bytes()).body:
            match node:
                case ast.Assign(targets=[ast.Attribute(attr=key)], value=given) if key in settings:
                    if (value := literal(given)) is NOT_LITERAL:
                        cause = f"`{key}` is worked out, and this file is never run"
                        raise InputError(cause, "Write its value out.", config, node.lineno)
                    value = value.get("python", settings[key]) if isinstance(value, dict) else value
                    is_path = key in ("header", "footer") and value
                    settings[key] = config.parent / value if is_path else value
    return settings


def _cells_of(path: Path | str) -> list[Stored]:
    if not isinstance(path, Path):
        return []
    if not path.is_file():
        raise InputError("there is no such file", f"Correct its path in {_CONFIG}.", path)
    cells = parse_notebook(decode_text(path.read_bytes()))["cells"]
    return [{key: value for key, value in cell.items() if key != "id"} for cell in cells]


def _has_marker(line: str, marker: str) -> bool:
    """Also accepts a marker in another case, round which nbgrader would hand out the secret."""
    return marker in line or line.strip("#= \t").upper() == marker.upper()


def _regions(
    source: str, kind: str, settings: dict[str, Any], stub: str = ""
) -> tuple[str, list[str]]:
    """Returns the source with the stub in place of each marked region, and those regions."""
    begin, end = (settings[f"{edge}_{kind}_delimeter"] for edge in ("begin", "end"))
    kept: list[str] = []
    regions: list[list[str]] = []
    is_inside = False
    for line in source.split("\n"):
        if _has_marker(line, begin) and is_inside:
            raise ValueError(f"has a second `{begin}` before `{end}`")
        if _has_marker(line, begin):
            margin = line[: len(line) - len(line.lstrip())]
            kept += [margin + part for part in stub.split("\n")] if stub else []
            regions.append([])
            is_inside = True
        elif _has_marker(line, end):
            is_inside = False
        else:
            (regions[-1] if is_inside else kept).append(line)
    if is_inside:
        raise ValueError(f"has `{begin}` and no `{end}`")
    return "\n".join(kept), ["\n".join(region) for region in regions]


def _released(cell: Stored, settings: dict[str, Any]) -> Stored:
    flags = _flags(cell)
    stub = settings["code_stub" if cell["cell_type"] == "code" else "text_stub"]
    source, solutions = _regions(source_of(cell), "solution", settings, stub)
    if flags.get("solution") and not solutions:
        source = stub
    for kind in "test", "mark_scheme":
        source = _regions(source, kind, settings)[0]
    public = with_source(cell, source)
    if any(flags.get(flag) for flag in ("grade", "solution", "locked")):
        public["metadata"]["deletable"] = False
        if not flags.get("solution"):
            public["metadata"]["editable"] = False
        checksum = _checksum(source, cell["cell_type"], flags)
        public["metadata"]["nbgrader"].update(checksum=checksum, cell_type=cell["cell_type"])
    return public


def _checksum(source: str, kind: str, flags: dict[str, Any]) -> str:
    """Returns what `nbgrader validate` expects of a cell that nobody has changed."""
    is_grade, is_solution = bool(flags.get("grade")), bool(flags.get("solution"))
    is_locked = not is_solution and (is_grade or bool(flags.get("locked")))
    parts = [source, kind, is_grade, is_solution, is_locked, flags.get("grade_id", "")]
    parts += [float(flags.get("points") or 0)] if is_grade else []
    return hashlib.md5("".join(map(str, parts)).encode(), usedforsecurity=False).hexdigest()


def _add_question(course: Course, cell: Stored, public: str, earlier: list[_Statement]) -> None:
    flags, whole = _flags(cell), source_of(cell)
    if not (flags.get("grade") or flags.get("task")):
        return
    if not flags.get("grade_id"):
        raise ValueError("is graded, and has no id")
    name, points = str(flags["grade_id"]), float(flags.get("points") or 0)
    if flags.get("solution") or flags.get("task") or cell["cell_type"] != "code":
        course.add_manual(name, points, [name])
    elif _AUTOTEST.search(whole):
        course.add_manual(name, points, [name])
        course.notes.append(
            f"`{name}` has AUTOTEST lines, which only nbgrader can expand, so it is marked by "
            "hand. To carry it over, run `nbgrader generate_assignment --source_with_tests`, and "
            "import the notebook that it writes under source_with_tests."
        )
    elif not whole.strip():
        course.add_check(name, points, run_as="cell", tests=(QuestionTest(code="pass"),))
    else:
        setup = _needed_by(whole, earlier)
        is_hidden = public != whole or bool(setup)
        tests = [QuestionTest(code=whole, points=as_marks(points), hidden=is_hidden, setup=setup)]
        if is_hidden and any(not isinstance(n, ast.Expr) or names_in(n) for n in _parsed(public)):
            tests.insert(0, QuestionTest(code=public, points=as_marks(0)))
        course.add_check(name, points, partial=True, run_as="cell", tests=tuple(tests))


def _statements(source: str, settings: dict[str, Any]) -> list[_Statement]:
    """Lists a cell's statements, each with whether it starts among the hidden tests."""
    hidden, is_inside = set(), False
    for number, line in enumerate(source.split("\n"), 1):
        is_inside |= _has_marker(line, settings["begin_test_delimeter"])
        is_inside &= not _has_marker(line, settings["end_test_delimeter"])
        hidden |= {number} if is_inside else set()
    return [_Statement(node, node.lineno in hidden) for node in _parsed(source)]


def _needed_by(test: str, earlier: list[_Statement]) -> str:
    """Returns the statements of earlier hidden tests that set what this test uses.

    The notebook is loaded without them, since what has seen them may tell a student nothing.
    """
    nodes = _parsed(test)
    wanted = {name for node in nodes for name in names_in(node)} - _set_first(nodes)
    needed: list[str] = []
    for node, is_hidden in reversed(earlier):
        if not is_hidden:  # It may be the student's answer, which no older value must replace.
            wanted -= _set_first([node])
        elif not isinstance(node, ast.Assert) and _may_change(node) & wanted:
            # Its failure belongs to its own cell.
            ignoring = ast.ExceptHandler(ast.Name("Exception"), None, [ast.Pass()])
            needed.insert(0, ast.unparse(ast.Try([node], [ignoring], [], [])))
            wanted |= names_in(node)
    return "\n".join(needed)


def _may_change(node: ast.stmt) -> set[str]:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
            return root_name(method)
    return changed_by(node)


def _set_first(nodes: list[ast.stmt]) -> set[str]:
    """Names what these statements set before they read it."""
    own: set[str] = set()
    read: set[str] = set()
    for node in nodes:
        names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
        read |= {name.id for name in names if isinstance(name.ctx, ast.Load)}
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            own.add(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.Import | ast.ImportFrom):
            own |= changed_by(node) - read
    return own


def _parsed(source: str) -> list[ast.stmt]:
    with suppress(SyntaxError):
        return ast.parse(translate(source).python).body
    return []
