"""Tells which tool an assignment was written for, and has it read."""

import re
from pathlib import Path

from grader.authoring.init.course_tests import module_imported_by
from grader.authoring.init.courses.course import Course
from grader.authoring.init.courses.nbgrader import is_nbgrader, read_nbgrader
from grader.authoring.init.courses.ok_files import add_ok_files, ok_files
from grader.authoring.init.courses.otter import read_otter
from grader.authoring.init.courses.otter_blocks import is_otter
from grader.authoring.init.draft import starter_of
from grader.authoring.init.model_answer import ModelAnswer
from grader.core.errors import InputError
from grader.core.notebook_file import (
    BEGIN_WRITTEN,
    SUFFIX,
    NotANotebook,
    parse_notebook,
    read_cells,
    with_code,
    without_outputs,
    written_label,
)
from grader.core.values.decoding import decode_text
from grader.sandbox.sandbox import Sandbox

_STARTS_TOOL = re.compile(
    r"^\s*(import|from) (otter|client\.api|gofer)\b"
    r"|\b(grader|ok)\.(check_all|export|submit|auth)\(",
    re.MULTILINE,
)


def read_course(source: Path, tests: Path | None, file: str) -> Course | None:
    """Returns None unless the source is an Otter, nbgrader or ok assignment."""
    if not source.is_file():
        return None
    source = source.resolve()
    if tests:
        return _with_ok_tests(source, paths, file) if (paths := ok_files(tests)) else None
    if source.suffix.lower() != SUFFIX:
        return None
    text = decode_text(source.read_bytes())
    try:
        read_cells(text)
    except NotANotebook:
        return None
    notebook = parse_notebook(text)
    try:
        if is_otter(notebook):
            return read_otter(source, notebook, file or source.name)
    except ValueError as error:
        raise InputError(f"cannot be read as Otter's: {error}", "Mend it.", source) from None
    return read_nbgrader(source, notebook, file or source.name) if is_nbgrader(notebook) else None


def _with_ok_tests(source: Path, paths: list[Path], file: str) -> Course:
    text = decode_text(source.read_bytes())
    course = Course(source, file or source.name, reference=without_outputs(text))
    add_ok_files(course, paths, is_otters=bool(re.search(r"(import|from) otter\b", text)))
    is_notebook = source.suffix.lower() == SUFFIX
    if is_notebook:
        course.python["cell_errors"] = "stop"
    elif not file:
        doctests = [f"{test.setup}\n\n{test.code}" for c in course.checks for test in c.tests]
        course.file = module_imported_by(doctests, source) or course.file
    with Sandbox([source]) as sandbox:
        course.starter = starter_of(ModelAnswer(source, sandbox, course.file))
    if is_notebook and course.file.endswith(SUFFIX):
        course.starter = _with_check_cells(course.starter, text)
    if BEGIN_WRITTEN in text:
        course.notes.append(
            "Test files give no points for written questions. Import the master notebook, or "
            f"add each under `manual`, the first with `cells: [{written_label(1)}]`."
        )
    course.add_files_named()
    course.notes.append("The starter is drafted from the model answer. Read it, or use your own.")
    return course


def _with_check_cells(starter: str, model: str) -> str:
    """Puts back the cells with which students start the tool and check their answers."""
    cells = read_cells(model)
    if len(cells) != len(read_cells(starter)):
        return starter
    kept = {}
    for cell in cells:
        lines = [line for line in cell.source.split("\n") if line.strip()[:1] not in ("", "#")]
        is_tools = all(re.search(r"\b(import|otter|ok|grader|Notebook)\b", line) for line in lines)
        if cell.kind == "code" and is_tools and (cell.checks or _STARTS_TOOL.search(cell.source)):
            kept[cell.number] = "\n".join(lines)
    return with_code(starter, kept)
