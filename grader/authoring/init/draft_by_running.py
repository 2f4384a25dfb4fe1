"""Drafts a scheme from a model answer and its files of input and output, or JUnit tests."""

import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain
from pathlib import Path

import yaml

from grader.authoring.init.draft import COPIED, Draft, without_warnings, write_files
from grader.authoring.init.draft_text import SCHEMA_FILE, SCHEME_FILE
from grader.authoring.init.input_files import files_under, paired_inputs, unused_text
from grader.authoring.schema import schema_text
from grader.checks.plan import Plan
from grader.checks.programs.plan import PlannedRuns
from grader.checks.programs.screen import without_prompts
from grader.checks.suites.plan import PlannedSuite
from grader.core.errors import InputError
from grader.core.values.decoding import decode_text
from grader.languages.java.source import top_level_types, used_by
from grader.languages.java.test_files import DISABLED
from grader.languages.programs.language import ToolLanguage
from grader.languages.registry import language_of_file, reader_for
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from grader.sandbox.sandbox import Sandbox
from grader.scheme.hand_in import hand_in_line
from grader.scheme.model import FORMAT

_PAIRS = "Name each input and its output as in a.in and a.out, or input1.txt and output1.txt."
_HIDDEN = re.compile(r"hidden|secret", re.IGNORECASE)
_HAS_TESTS = re.compile(r"@(\w+\.)*(\w*Test|TestFactory)\b|extends\s+TestCase\b")


@dataclass
class _Outline:
    file: str
    work: list[str]
    """The files that students write."""
    has_disabled_tests: bool = False
    inputs: dict[str, dict[Path, list[Path]]] = field(default_factory=dict)
    """By the id of a check, each of its files of input, with those of that input's output."""
    suites: dict[str, int] = field(default_factory=dict)
    """The marks for each file of JUnit tests."""
    copies: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def is_drafted_by_running(reference: Path, tests: Path | None) -> bool:
    """Returns True unless the model and its tests are Python, which has drafts of its own."""
    if isinstance(language_of_file(reference.name), ToolLanguage):
        return True
    if not tests or reference.suffix != ".py":
        return False
    code = {path.resolve() for path in files_under(tests) if path.suffix == ".py"}
    return code <= {reference.resolve()} and bool(paired_inputs(tests))


def write_draft_by_running(reference: Path, out: Path, tests: Path | None, file: str) -> Draft:
    if not reference.is_file():
        raise InputError("there is no such file", "Check the path.", reference)
    outline = _outline(reference, tests, file)
    plan = _planned(outline, reference)
    notes = outline.notes
    for check in plan.checks_of(PlannedRuns):
        inputs = outline.inputs[check.spec.id]
        printed = (without_prompts(case.expected.screen) for case in check.cases)
        for (typed, outputs), text in zip(inputs.items(), printed, strict=True):
            _require_same_output(text, typed, outputs, reference)
    if outline.inputs:
        notes.append("Add `exact: true` if every space and line end of the output counts.")
    for suite in plan.checks_of(PlannedSuite):
        outline.suites[suite.spec.test_paths[0]] = len(suite.suite.tests)
    notes += [warning for check in plan.checks for warning in check.warnings]
    if hidden := [check.spec.id for check in plan.checks if check.spec.hidden]:
        notes.append(
            f"See that these should be hidden, as their files' names say: {', '.join(hidden)}."
        )
    if outline.has_disabled_tests:
        notes.append("Some tests are disabled, and `run_disabled` makes them count.")
    if outline.copies:
        notes.append(COPIED)
    texts = {SCHEME_FILE: _scheme_text(outline, reference, out), SCHEMA_FILE: schema_text()}
    written = write_files(out, texts, outline.copies)
    marks = Decimal(sum(map(len, outline.inputs.values())) + sum(outline.suites.values()))
    return Draft(written, len(plan.checks), marks, marks, notes, starter_earns_nothing=False)


def _outline(reference: Path, tests: Path | None, file: str) -> _Outline:
    advice = f"Give --tests a folder of inputs and outputs or, for Java, JUnit tests. {_PAIRS}"
    if not tests or not tests.exists():
        raise InputError("there are no tests to draft from", advice, tests or reference)
    top = tests if tests.is_dir() else tests.parent
    paths, pairs = files_under(tests), paired_inputs(tests)
    others = reader_for(reference.name).with_local_imports(reference)[1:]
    is_java = reference.suffix == ".java"
    types = top_level_types(decode_text(reference.read_bytes())) if is_java else ()
    named_for_class = f"{types[0]}.java" if types and reference.stem not in types else ""
    file = file or named_for_class or reference.name
    work = [os.path.relpath(path, reference.parent).replace(os.sep, "/") for path in others]
    outline = _Outline(file, work)
    for path, outputs in pairs.items():
        is_hidden = _HIDDEN.search(str(path.relative_to(top)))
        outline.inputs.setdefault("hidden-runs" if is_hidden else "runs", {})[path] = outputs
    java_files = [path for path in paths if is_java and path.suffix == ".java"]
    if java_files:
        _add_junit(outline, reference, java_files, top)
    if not outline.inputs and not outline.suites:
        raise InputError("there is no file of input or JUnit test here", advice, tests)
    used = [reference, *others, *java_files, *pairs, *chain.from_iterable(pairs.values())]
    known = set(map(Path.resolve, used))
    if unused := [path for path in paths if path.resolve() not in known]:
        why = f"{_PAIRS} List under `provide` any that the work reads."
        outline.notes.append(unused_text(unused, top, why))
    return outline


def _add_junit(outline: _Outline, reference: Path, paths: list[Path], top: Path) -> None:
    def read(path: Path) -> str:
        return decode_text(path.read_bytes())

    beside = {path.name: read(path) for path in reference.parent.glob("*.java")}
    beside = {name: text for name, text in beside.items() if "junit" not in text}
    is_shared_folder = top.resolve() == reference.parent.resolve()
    for path in paths:
        name, source = f"tests/{path.relative_to(top).as_posix()}", read(path)
        if is_shared_folder and path.name in beside:
            continue
        outline.copies[name] = path.read_bytes()
        if _HAS_TESTS.search(source) and not re.search(
            rf"abstract\s+class\s+{path.stem}\b", source
        ):
            outline.suites[name] = 1
        if DISABLED.search(source):
            outline.has_disabled_tests = True
        # The tests may use classes of the model's that its main file does not.
        used = used_by(["/"], {**beside, "/": source})[1:]
        outline.work += [other for other in used if other not in (reference.name, outline.file)]


def _planned(outline: _Outline, reference: Path) -> Plan:
    """Plans the draft in a folder that nobody sees, so an error must point at the model."""
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as name:
        folder = Path(name)
        texts = {SCHEME_FILE: _scheme_text(outline, reference, folder)}
        write_files(folder, texts, outline.copies)
        try:
            with Sandbox([reference.resolve()]) as sandbox, without_warnings():
                return make_plan(load_scheme(folder / SCHEME_FILE), sandbox)
        except InputError as error:
            raise InputError(error.cause, error.suggestion, reference) from None


def _require_same_output(printed: str, typed: Path, outputs: list[Path], reference: Path) -> None:
    """Stops if the model disagrees with a file of output, since marks would follow the model."""
    for expected in outputs:
        if decode_text(expected.read_bytes()).split() != printed.split():
            cause = f"given {typed.name}, {reference.name} prints {printed[:200]!r} and not this"
            raise InputError(cause, "Mend one of them. Nothing was written.", expected)


def _scheme_text(outline: _Outline, reference: Path, folder: Path) -> str:
    model = Path(os.path.relpath(reference.resolve(), folder.resolve())).as_posix()
    home = Path(outline.file).parent
    work = [outline.file, *((home / name).as_posix() for name in outline.work)]
    lines = [
        f"# yaml-language-server: $schema={SCHEMA_FILE}",
        f"format: {FORMAT}",
        f"title: {json.dumps(Path(outline.file).stem)}",
        f"file: {json.dumps(outline.file)}  # what students hand in",
        f"reference: {json.dumps(model)}",
        *([hand_in_line(work)] if outline.work else []),
        *(["java: {run_disabled: true}"] if outline.has_disabled_tests else []),
        "checks:",
    ]
    for check_id, paths in outline.inputs.items():
        lines += _check_heading(check_id, len(paths))
        lines.append("    stdin:  # the output is compared with the reference's")
        for path in paths:
            typed = yaml.safe_dump(
                decode_text(path.read_bytes()), default_style='"', allow_unicode=True, width=10**9
            )
            lines.append(f"      - {typed.strip()}  # {json.dumps(path.name)[1:-1]}")
    for name, marks in outline.suites.items():
        check_id = re.sub(r"\W", "-", name.removeprefix("tests/").removesuffix(".java"))
        lines += _check_heading(check_id, marks)
        lines.append(f"    suite: {json.dumps(name)}")
    return "\n".join(lines) + "\n"


def _check_heading(check_id: str, marks: int) -> list[str]:
    hidden = ["    hidden: true"] if _HIDDEN.search(check_id) else []
    return [f"  - id: {check_id}", f"    marks: {marks}", "    partial: true", *hidden]
