"""Reads an Otter master notebook, and releases it as `otter assign` would."""

import ast
import re
from pathlib import Path
from typing import Any

from grader.authoring.init.courses.course import (
    Course,
    Stored,
    as_marks,
    new_cell,
    source_of,
    with_cells,
    with_source,
)
from grader.authoring.init.courses.ok_files import Spec, add_by_otters_rules, as_doctest
from grader.authoring.init.courses.otter_blocks import Question, read_blocks, settings_in
from grader.authoring.init.courses.otter_solutions import (
    with_seed,
    without_ignored_lines,
    without_solutions,
)
from grader.core.errors import InputError
from grader.core.notebook_file import BEGIN_WRITTEN, END_WRITTEN, notebook_text, written_label
from grader.core.values.decoding import decode_text

_LOCKED = {"deletable": False, "editable": False}
_ANSWER = "otter_answer_cell"
_TEST_CONFIG = re.compile(
    r"""\A(?:.\s*=\s*)?["']{1,3}\s*#\s*BEGIN\s*TEST\s*CONFIG.*?\n(.*?)"""
    r"""^["']{1,3};?\s*#\s*END\s*TEST\s*CONFIG[^\n]*\n?""",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_MEANT_TO_HIDE = re.compile(r"#[ #]*(HIDDEN\b|[Hh]idden *$)|^hidden: *[Tt]rue\b", re.MULTILINE)
"""Otter looks only at a test's first line, and publishes one that has a blank line above that."""
_CHANGE_THE_TOTAL = ("score_threshold", "points_possible", "grade_from_log", "plugins")


def read_otter(path: Path, notebook: Stored, file: str) -> Course:
    course = Course(path, file, python={"cell_errors": "stop"})
    language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise InputError(f"this notebook is in {language}", "Only Python can be imported.", path)
    try:
        config, parts = read_blocks(notebook)
        if config.get("config_file"):
            config = settings_in(_read_beside(path, config["config_file"])) | config
        release = _Release(course, config)
        for part in parts:
            release.add(part)
        release.finish(notebook)
    except (ValueError, TypeError, AttributeError, SyntaxError) as error:
        raise InputError(f"cannot be read as Otter's: {error}", "Mend it.", path) from None
    return course


def _read_beside(path: Path, name: str) -> str:
    if not (path.parent / name).is_file():
        raise ValueError(f"there is no {name}")
    return decode_text((path.parent / name).read_bytes())


def _section(config: dict[str, Any], key: str) -> dict[str, Any]:
    return config[key] if isinstance(config.get(key), dict) else {}


class _Release:
    """Builds the solved notebook and the students' one, side by side."""

    def __init__(self, course: Course, config: dict[str, Any]) -> None:
        self._course, self._config = course, config
        self._solved: list[Stored] = []
        self._released: list[Stored] = []
        self._public_tests: dict[str, Any] = {}
        self._written = 0
        self._pointless: list[str] = []
        self._has_doctests = _section(config, "tests").get("ok_format", True)
        if config.get("init_cell", True):
            on = config.get("runs_on", "default")
            if on == "colab":
                self._add_ours("code", "%pip install -q otter-grader")
            name = f'"{course.file}"' if on == "default" else ""
            start = f"# Initialize Otter\nimport otter\ngrader = otter.Notebook({name})"
            self._add_ours("code", start)

    def add(self, part: Stored | Question) -> None:
        if not isinstance(part, Question):
            self._add_cell("", part)
            return
        try:
            self._add_question(part)
        except (ValueError, SyntaxError) as error:
            raise ValueError(f"in `{part.config['name']}`, {error}") from None

    def _add_ours(self, kind: str, source: str) -> None:
        for cells in self._solved, self._released:
            cells.append(new_cell(kind, source, **_LOCKED))

    def _add_cell(self, block: str, cell: Stored) -> None:
        is_code, tags = cell["cell_type"] == "code", cell.get("metadata", {}).get("tags", [])
        if "# BEGIN PLUGIN" in source_of(cell):
            self._course.notes.append("A call of an Otter plugin was left out.")
        source = without_ignored_lines(source_of(cell))
        self._solved.append(with_source(cell, source))
        if block == "solution" and not is_code and "otter_include" not in tags:
            return
        # Otter leaves a solution that is outside its block, but that can only be a slip.
        if is_code:
            source = without_solutions(source)
        if variable := _section(self._config, "seed").get("variable"):
            source = with_seed(source, variable, self._config["seed"].get("student_value"))
        public = with_source(cell, source)
        if block == "question":
            public["metadata"] |= _LOCKED
        elif block:
            public["metadata"]["tags"] = [*(t for t in tags if t != "otter_include"), _ANSWER]
        self._released.append(public)

    def _add_question(self, question: Question) -> None:
        config = question.config
        first, blocks = len(self._released), [block for block, _ in question.cells]
        needs_prompt = config.get("manual") and "prompt" not in blocks
        asking = None
        for block, cell in question.cells:
            if needs_prompt and block == "solution" and cell["cell_type"] == "markdown":
                prompt = "_Type your answer here, replacing this text._"
                self._released.append(new_cell("markdown", prompt, tags=[_ANSWER]))
                needs_prompt = False
            self._add_cell(block, cell)
            if block == "question" and cell["cell_type"] == "markdown":
                asking = self._released[-1]
        if question.tests:
            self._add_tests(question, has_prompt="prompt" in blocks)
        if is_exported := config.get("manual") or config.get("export"):
            self._export_from(first)
        points = self._add_marking(question, [written_label(self._written)] if is_exported else [])
        if asking and self._config.get("show_question_points"):
            asking["source"] = f"{source_of(asking)}\n\n_Points:_ {points}".splitlines(True)

    def _export_from(self, first: int) -> None:
        self._written += 1
        opening = self._released[first : first + 1]
        if (
            opening
            and opening[0]["cell_type"] == "markdown"
            and "editable" in opening[0]["metadata"]
        ):
            opening[0]["source"] = f"{BEGIN_WRITTEN}\n\n{source_of(opening[0])}".splitlines(True)
        else:
            self._released.insert(first, new_cell("markdown", BEGIN_WRITTEN, **_LOCKED))
        self._released.append(new_cell("markdown", END_WRITTEN, **_LOCKED))

    def _add_tests(self, question: Question, has_prompt: bool) -> None:
        config, name = question.config, str(question.config["name"])
        if name in self._public_tests:
            raise ValueError("another question has this name")
        cases = [self._case(cell) for cell in question.tests if source_of(cell).strip()]
        suite = {"type": "doctest" if self._has_doctests else "function", "cases": cases}
        keys = {key: config.get(key) for key in ("points", "all_or_nothing")}
        add_by_otters_rules(self._course, name, keys | {"suites": [suite]})
        public = [case for case in cases if not case["hidden"]]
        self._public_tests[name] = _for_otter(name, public, self._has_doctests)
        if (public or has_prompt) and config.get("check_cell", True):
            self._add_ours("code", f'grader.check("{name}")')
            return
        for cells in self._solved, self._released:
            for last in cells[-1:]:
                last["metadata"].setdefault("otter", {}).setdefault("tests", []).append(name)

    def _case(self, cell: Stored) -> Spec:
        if cell["cell_type"] != "code":
            raise ValueError("a cell among the tests is not code")
        source = source_of(cell)
        first_line = source.partition("\n")[0].strip()
        says_hidden = re.match(r"#.*\bhidden\b", first_line, re.IGNORECASE)
        case: Spec = {"hidden": bool(says_hidden or _MEANT_TO_HIDE.search(source))}
        if settings := _TEST_CONFIG.match(source):
            case, source = case | settings_in(settings[1]), source[settings.end() :]
        if self._has_doctests:
            return case | {"code": f"{as_doctest(source)}\n{_output_of(cell)}".rstrip("\n")}
        functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
        if not functions:
            raise ValueError("a test has no function, though `ok_format` is false")
        return case | {"code": ast.unparse(functions[0])}

    def _add_marking(self, question: Question, cells: list[str]) -> object:
        """Adds the question's criterion if it needs one, and returns its points."""
        course, name = self._course, str(question.config["name"])
        points = question.config.get("points")
        if question.tests:
            if question.config.get("manual"):
                course.add_manual(f"{name}-by-hand", 0, cells)
                course.notes.append(f"The tests of `{name}` give its points, as in Otter.")
            return course.checks[-1].marks if course.checks else 0
        if not isinstance(points, int | float | None):
            raise ValueError("its points are not a number, and it has no tests to share them")
        if not question.config.get("manual"):
            points = 1 if points is None else points
            course.notes.append(f"`{name}` has no tests, so it is marked by hand.")
        elif points is None:
            self._pointless.append(name)
        course.add_manual(name, points or 0, cells)
        return as_marks(points or 0)

    def finish(self, notebook: Stored) -> None:
        course, config = self._course, self._config
        if config.get("check_all_cell"):
            self._add_ours("markdown", "---\n\nThe next cell runs all of the public tests again.")
            self._add_ours("code", "grader.check_all()")
        if config.get("export_cell", True) is not False:
            self._add_export(_section(config, "export_cell"))
        for_otter = {"OK_FORMAT": self._has_doctests, "tests": self._public_tests}
        for_otter |= {"assignment_name": config["name"]} if config.get("name") else {}
        released = _with_endings_joined(self._released)
        course.starter = notebook_text(with_cells(notebook, released, otter=for_otter))
        course.reference = notebook_text(with_cells(notebook, self._solved))
        seed, generate = _section(config, "seed"), _section(config, "generate")
        if seed.get("variable"):
            generate = generate | {"seed": seed.get("autograder_value")}
            generate["seed_variable"] = seed["variable"]
        course.python |= {
            key: generate[key] for key in ("seed", "seed_variable") if generate.get(key) is not None
        }
        if self._pointless:
            course.notes.append(
                f"Give `points` to {', '.join(self._pointless)} in the source. As in Otter, a "
                "written question without them is worth 0. Each total waits until it is marked."
            )
        for key in _CHANGE_THE_TOTAL:
            if generate.get(key) or config.get(key):
                course.notes.append(f"`{key}` was not carried over, so totals may differ.")
        course.hand_in += config.get("student_files") or []
        course.add_files(self._paths("files"))
        course.add_files(self._paths("autograder_files"), withheld=True)
        course.add_files(self._paths("student_files"), withheld=True)
        course.add_files_named(gives_folders=False)  # Otter hands out only what `files` lists.

    def _paths(self, key: str) -> list[Path]:
        folder = self._course.source.parent
        paths = [folder / name for name in self._config.get(key) or []]
        for path in paths:
            if not path.exists() or ".." in path.parts or not path.is_relative_to(folder):
                raise ValueError(f"{path.name}, under `{key}`, is not in the notebook's folder")
        return paths

    def _add_export(self, options: dict[str, Any]) -> None:
        advice = "Run every cell in order and save. The next cell then makes the zip to hand in."
        text = "\n\n".join(filter(None, ["## Submission", advice, options.get("instructions")]))
        arguments = [f"{key}=False" for key in ("filtering", "pdf") if options.get(key) is False]
        arguments += ["force_save=True"] if options.get("force_save") else []
        arguments += ["run_tests=True"] if options.get("run_tests", True) else []
        if files := [*options.get("files", []), *(self._config.get("student_files") or [])]:
            arguments.append(f"files={files}")
        self._add_ours("markdown", text)
        self._add_ours("code", f"grader.export({', '.join(arguments)})")


def _with_endings_joined(cells: list[Stored]) -> list[Stored]:
    """Moves the comment that ends a written question to the top of the Markdown after it."""
    joined: list[Stored] = []
    for cell in cells:
        if joined and source_of(joined[-1]) == END_WRITTEN and cell["cell_type"] == "markdown":
            joined[-1] = with_source(cell, f"{END_WRITTEN}\n\n{source_of(cell)}")
        else:
            joined.append(cell)
    return joined


def _output_of(cell: Stored) -> str:
    """Returns what the cell showed when it was last run, which is what its test expects."""
    text = ""
    for output in cell.get("outputs", []):
        if output.get("output_type") == "error":
            error = f"{output['ename']}: {output['evalue']}".removesuffix(": ")
            return f"Traceback (most recent call last):\n{error}"
        if output.get("name") != "stderr":
            text += "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
    return "\n".join(line if line.strip() else "<BLANKLINE>" for line in text.splitlines())


def _for_otter(name: str, cases: list[Spec], has_doctests: bool) -> object:
    """Returns a question's public tests as Otter keeps them in a notebook, for `grader.check`."""
    if has_doctests:
        suite = {"cases": cases, "scored": True, "setup": "", "teardown": "", "type": "doctest"}
        return {"name": name, "points": None, "suites": [suite]}
    head = f"from otter.test_files import test_case\n\nOK_FORMAT = False\n\nname = {name!r}\n"
    return head + "".join(f"\n@test_case(hidden=False)\n{case['code']}\n" for case in cases)
