"""A drafted scheme and its Python files, as commented text for the author to edit."""

import ast
import json
import os
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from grader.authoring.init.model_answer import ModelAnswer, Parts
from grader.languages.python.analysis.scopes import free_names
from grader.scheme.checks import Check, StudentTestsCheck, Tolerance, given_keys
from grader.scheme.hand_in import hand_in_line
from grader.scheme.model import FORMAT
from grader.scheme.runs import Dice, RunSpec

SCHEME_FILE, SUPPORT_FILE = "scheme.yaml", "support.py"
TESTS_FILE, SCHEMA_FILE = "checks.py", "scheme.schema.json"

_ORDER = (
    "title",
    "marks",
    "file",
    "examples",
    "runs",
    "stdin",
    "pytest",
    "suite",
    "doctests",
    "student_tests",
    "partial",
    "compare",
    "inputs",
)
_COMMENTS = {
    "marks": "all or nothing, unless `partial: true` shares them among the cases",
    "examples": "without `==`, the reference gives the answer",
    "stdin": "what is typed; the output is compared with the reference's, ignoring prompts",
    "runs": "the output, the files written and whether it fails are compared with the reference's",
    "file": "the module that this check is on",
    "rejects": "after each of these lines it must ask again, in any words",
    "dice": "what `random` gives, however it is asked",
    "pytest": "runs outside the sandbox, and calls into it through `submission`",
    "suite": "the course's own tests, run beside the student's code",
    "visibility": "as the course's JSONTestRunner has it, for tests with no @visibility",
    "doctests": "the examples in the reference's docstrings",
    "compare": "with the reference, on 100 cases; `cases` sets another number",
    "inputs": f"in {SUPPORT_FILE}: a guess, so make it say which inputs are valid",
    "raises": "where the reference raises one of these, students must too",
    "arguments": "they must end up as the reference leaves them",
    "prints": "it must print what the reference prints",
    "any_order": "the course's tests accept any order too",
    "cell": "the notebook is run only as far as the cell with this tag, comment or heading",
    "shape_only": "students can check this much, and do not get the value",
    "student_tests": "what students write; it is run on the reference, and on each bug",
    "bugs": "how many to generate, each worth an equal share; or a list of your own files",
    "hidden": "students see the mark, and a bundle leaves the check out",
    "take": "how many items of a generator are compared",
    "tolerance": "how far a float may be out",
}
_ENDING = """
# A check can also have:
#   hint: Shown when marks are lost.
#   hidden: true              # students see the mark, but not the inputs
#   any_order: true           # the items of the result may come in any order
#   arguments: unchanged      # the function must not change what it is given
#   ignore: [case, spacing]   # in a program's output; or `contains: [Total]`
#   ignore: [row-numbers]     # in a table; or `column-order`
#   forbid: [sorted, loops]   # or `require: [recursion]`

# To mark the tests that students write, draft again with: --student-tests test_NAME.py

# Work whose marks you know. `grader audit` checks that it gets them.
# samples:
#   - {path: samples/off_by_one.py, marks: 1}
"""
_SUPPORT = '''"""Valid inputs for each function: a strategy, or a list, of argument tuples.

These are guesses that the reference copes with. Narrow or widen them to match the task.
"""

from hypothesis import strategies as st
'''
_TESTS = '''"""What the reference does. Delete whatever the task does not ask for."""
'''


def draft_files(parts: Parts, model: ModelAnswer, folder: Path) -> dict[str, str]:
    """Returns each file's text. `folder`, where they will be, decides the path to the model."""
    files = {SCHEME_FILE: _scheme(parts, model, folder)}
    if parts.support:
        files[SUPPORT_FILE] = "\n".join([_SUPPORT, "\n\n".join(parts.support), ""])
    if parts.tests:
        names = free_names(ast.parse("\n".join(parts.tests)))
        imports = "\nimport pytest\n" if "pytest" in names else ""
        files[TESTS_FILE] = "\n\n".join([_TESTS + imports, "\n\n\n".join(parts.tests) + "\n"])
    return files


def _scheme(parts: Parts, model: ModelAnswer, folder: Path) -> str:
    def path(to: Path) -> str:
        try:
            return _scalar(Path(os.path.relpath(to, folder.resolve())).as_posix())
        except ValueError:  # Another drive.
            return _scalar(to.as_posix())

    tests = [check.student_tests for check in parts.checks if isinstance(check, StudentTestsCheck)]
    hand_in = hand_in_line([*model.hand_in, *tests])
    lines = [
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
        f"# A draft. Set the marks and the inputs, then run: grader audit {SCHEME_FILE}",
        f"format: {FORMAT}",
        f"title: {_scalar(_title(model))}",
        f"file: {_scalar(model.file)}  # what is marked",
        f"{hand_in}  # what students write; all else is the course's",
        f"reference: {path(model.path)}  # paths are relative to this file",
    ]
    if parts.names_starter:
        lines.append(f"starter: {model.starter_file}  # it must earn no marks")
    if parts.support:
        lines.append(f"support: {SUPPORT_FILE}")
    if model.given:
        lines.append("provide:  # students get these too, so none may hold part of the answer")
        lines += [f"  - {path(given)}" for given in model.given]
    lines.append("locate: true  # point students at the line to mend; it changes no mark")
    lines += ["limits: {seconds: 5, memory_mb: 512}  # CPU time for each check", ""]
    for note in parts.notes:
        lines += textwrap.wrap(note, 100, initial_indent="# To do: ", subsequent_indent="#   ")
    lines += ["", "checks:"] if parts.notes else ["checks:"]
    explained: set[str] = set()
    checks = ["\n".join(_check(check, explained)) + "\n" for check in parts.checks]
    return "\n".join([*lines, *checks]) + _ENDING


def _title(model: ModelAnswer) -> str:
    file = Path(model.file)
    name = model.path.parent.name if file.stem == "__main__" else file.stem
    return name.replace("_", " ").capitalize()


def _check(check: Check, explained: set[str]) -> list[str]:
    given = given_keys(check)
    del given["id"]
    lines = [f"  - id: {_scalar(check.id)}"]
    for key in sorted(given, key=lambda key: (*_ORDER, key).index(key)):
        value = given[key]
        comment = f"  # {_COMMENTS[key]}" if key in _COMMENTS.keys() - explained else ""
        explained.add(key)
        if key in ("examples", "stdin", "suite") and isinstance(value, tuple):
            lines += [f"    {key}:{comment}", *(f"      - {_scalar(item)}" for item in value)]
        elif key == "runs":
            lines += [f"    {key}:{comment}", *_run_lines(value)]
        elif key == "dice":
            lines.append(f"    {key}: {_dice_text(value)}{comment}")
        else:
            lines.append(f"    {key}: {_inline(value)}{comment}")
    return lines


def _inline(value: object) -> str:
    if isinstance(value, Tolerance):
        return f"{{absolute: {value.absolute:f}, relative: {value.relative:f}}}"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{', '.join(value)}]"
    return _scalar(value) if isinstance(value, str) else str(value)


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[\w./][ -~]*", text) and not re.search(r": | #|[: ]$|^null$", text)
    return text if plain else json.dumps(text, ensure_ascii=not text.isprintable())


def _run_lines(runs: Sequence[RunSpec]) -> list[str]:
    lines = []
    for run in runs:
        keys = [f"args: {_list_text(run.args)}"]
        if run.stdin:
            keys.append(f"stdin: {_quoted(run.stdin)}")
        if run.files:
            keys.append("files:")
            keys += [f"  {_quoted(name)}: {_quoted(str(text))}" for name, text in run.files.items()]
        lines += [f"      - {keys[0]}", *(f"        {key}" for key in keys[1:])]
    return lines


def _dice_text(dice: Sequence[Dice]) -> str:
    groups = [f"{{rolls: {_list_text(group.rolls)}, of: {_list_text(group.of)}}}" for group in dice]
    return groups[0] if len(groups) == 1 else f"[{', '.join(groups)}]"


def _list_text(texts: Sequence[str]) -> str:
    def item(text: str) -> str:
        return text if text.replace(".", "").replace("-", "").isalnum() else _quoted(text)

    return f"[{', '.join(map(item, texts))}]"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.replace("\n", "").isprintable())
