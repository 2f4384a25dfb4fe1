"""Drafts a scheme from a model answer, and sees that it works before writing anything."""

import ast
import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.hollowing import Hollowing, hollowing_of, idle_tests_text, unnoticed_text
from grader.authoring.init.course_tests import find_tests
from grader.authoring.init.draft_classes import draft_class
from grader.authoring.init.draft_data import draft_variables, draft_with_data
from grader.authoring.init.draft_functions import draft_hidden_examples
from grader.authoring.init.draft_program import draft_program, is_program
from grader.authoring.init.draft_project import project_answer
from grader.authoring.init.draft_student_tests import draft_student_tests, notes_on_model_tests
from grader.authoring.init.draft_suites import draft_from_tests
from grader.authoring.init.draft_text import SCHEMA_FILE, SCHEME_FILE, draft_files
from grader.authoring.init.extract_examples import stated_examples
from grader.authoring.init.input_files import paired_inputs, unused_text
from grader.authoring.init.model_answer import ModelAnswer, Parts, with_unique_ids
from grader.authoring.init.redaction import secrets_at
from grader.authoring.init.source import functions_in, is_asked_for, name_of, names_in, parse_file
from grader.authoring.init.starter import starter_notebook, starter_text
from grader.authoring.schema import schema_text
from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.core.errors import GraderError, InputError
from grader.core.notebook_file import SUFFIX, new_notebook
from grader.core.results.model import SubmissionResult, total
from grader.core.values.decoding import decode_text
from grader.languages.api import NothingToMark
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.marking.marker import mark
from grader.planning.load import load_scheme
from grader.planning.make_plan import unproven_plan
from grader.planning.staff_files import files_at
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import DoctestsCheck, StudentTestsCheck, SuiteCheck
from grader.scheme.file import SchemeFile

COPIED = "The tests are copied beside the scheme, so from now on edit the copies."
ELSEWHERE = "Nothing was written. Choose another folder for --out, or move this away."


@dataclass(frozen=True)
class Draft:
    files: list[Path]
    checks: int
    marks: Decimal
    earned: Decimal
    """What the reference earns, which is less only for want of model tests."""
    notes: list[str]
    starter_earns_nothing: bool


def write_draft(
    reference: Path,
    out: Path,
    tests: Path | None = None,
    file: str = "",
    add_checks: bool = False,
    student_tests: str = "",
) -> Draft:
    """Drafts a scheme round the course's `tests`, or else from the model answer alone.

    With `add_checks`, generated comparisons add marks to those of the `tests`.
    `student_tests` names the tests that students write, if those are marked.
    """
    is_project = reference.is_dir()
    if is_project and tests:
        raise InputError("--tests goes with one file", "Give the project's main file.", reference)
    if not is_project and reference.suffix.lower() not in (".py", SUFFIX):
        advice = "Give the model answer's .py file, its notebook or its folder."
        raise InputError("this is not a Python file", advice, reference)
    refuse_to_overwrite(out, [SCHEME_FILE, f"starter{Path(file or reference).suffix.lower()}"])
    course = find_tests(tests, reference, parse_file(reference)) if tests else None
    with Sandbox([reference.resolve()]) as sandbox, without_warnings():
        try:
            if is_project:
                model = project_answer(reference, sandbox, file)
            else:
                model = ModelAnswer(reference, sandbox, file or (course.imported if course else ""))
            parts = (
                draft_from_tests(course, model, sandbox, add_checks) if course else _parts(model)
            )
        except NothingToMark as error:
            raise InputError(str(error), "Mend this file.", reference) from None
        _refuse_provided_secrets(model)
        parts.checks = with_unique_ids(parts.checks)
        files, earned = _verified(parts, model, sandbox, student_tests)
    if tests and (inputs := list(paired_inputs(tests))):
        why = "Unless the tests read them, give --tests a folder of them with no Python in it."
        parts.notes.append(unused_text(inputs, tests, why))
    if course and out.resolve() == course.root:
        parts.course_files.clear()  # Even settings from further up are found where they are.
    if copies := _copies(parts, out):
        parts.notes.append(COPIED)
    files |= draft_files(parts, model, out) | {SCHEMA_FILE: schema_text()}
    written = write_files(out, files, copies)
    marks = total(check.marks for check in parts.checks)
    return Draft(written, len(parts.checks), marks, earned, parts.notes, parts.names_starter)


def _refuse_provided_secrets(model: ModelAnswer) -> None:
    """Stops at a marked secret in a file that the draft would hand out whole."""
    for top in model.given:
        for path in files_at(top):
            if path.suffix in (".py", SUFFIX) and secrets_at(path):
                cause = "students would be given this file, and a part of it is marked as secret"
                advice = "If they are to write it, give `init` the model answer's folder."
                raise InputError(cause, f"Nothing was written. {advice}", path)


@contextmanager
def without_warnings() -> Iterator[None]:
    """Silences planning, which is done several times. Its warnings become notes."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _copies(parts: Parts, folder: Path) -> dict[str, bytes]:
    """Returns those of the course's files that are not in the folder already."""
    return {
        name: path.read_bytes()
        for name, path in parts.course_files.items()
        if (folder / name).resolve() != path.resolve()
    }


def _parts(model: ModelAnswer) -> Parts:
    parts = Parts()
    _add_checks(model, parts)
    for other in model.others:
        count = len(parts.checks)
        _add_checks(other, parts, may_run=any(map(is_main_guard, other.tree.body)))
        parts.checks[count:] = [replace(check, file=other.file) for check in parts.checks[count:]]
    return parts


def _add_checks(model: ModelAnswer, parts: Parts, may_run: bool = True) -> None:
    stated, tree = stated_examples(model.public_tree), model.tree
    asked_for = {name_of(node) for node in model.public_tree.body if is_asked_for(node)}
    hidden_tests = model.secrets.hidden_tests(model.whole_tree)
    definitions = [node for node in tree.body if name_of(node)]
    hidden = stated_examples(ast.Module([*definitions, *hidden_tests], []))
    hidden = {text: example for text, example in hidden.items() if text not in stated}
    for function in functions_in(tree).values():
        if function.name in asked_for and "input" not in names_in(function):
            draft_with_data(function, stated, model, parts)
            draft_hidden_examples(function, hidden, model, parts)
    if hidden_tests:
        parts.notes.append(
            "Of the hidden tests, only plain calls such as `f(2) == 4` became hidden checks."
        )
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name in asked_for and _has_behaviour(node):
            draft_class(node, model, parts)
    draft_variables(model.steps, model, parts)
    if may_run and is_program(tree) and (not model.steps or "input" in names_in(tree)):
        draft_program(model, parts)


def _has_behaviour(node: ast.ClassDef) -> bool:
    is_exception = any(ast.unparse(base).endswith(("Error", "Exception")) for base in node.bases)
    return bool(functions_in(node)) and not is_exception


def _verified(
    parts: Parts, model: ModelAnswer, sandbox: Sandbox, student_tests: str
) -> tuple[dict[str, str], Decimal]:
    """Drops any check that the starter passes, and then adds one for any `student_tests`.

    Returns the starters and the frozen cases, by their files' names, and the reference's score.
    """
    starters = {module.starter_file: starter_of(module) for module in (model, *model.others)}
    starter_file = model.starter_file
    if not parts.checks:
        errors = [f"{repair.problem}." for repair in model.build.repairs if repair.cause == "error"]
        advice = " ".join([*errors[:1], *parts.notes])
        advice = advice or "It needs a function, a class or a program that prints."
        raise InputError("no check could be drafted from it", advice, model.path)
    with tempfile.TemporaryDirectory(prefix="grader-draft-") as name:
        folder = Path(name)
        write_files(folder, draft_files(parts, model, folder) | starters, _copies(parts, folder))
        source = load_scheme(folder / SCHEME_FILE)
        plan, seconds = _planned(source, model, sandbox)
        context = Context(plan, folder, sandbox, explain_fully=False)
        hollowing = hollowing_of(source, context, seconds)
        best, least = (
            mark(context.staff_submission(path), context)
            for path in (model.path, folder / starter_file)
        )
        if best.score is None or least.score is None:
            raise GraderError(best.reason or least.reason)
        stored = *folder.glob("*.cases.json"), *folder.glob("*.bugs.json")
        frozen = {path.name: path.read_text("utf-8") for path in stored}
        unusable = _unusable_checks(parts, best, least, hollowing)
        # Bugs are proved wrong by the other checks, so those must be settled first.
        if student_tests and not unusable:
            draft_student_tests(student_tests, context, parts)
    if outputs := [path for path in model.provided if path.name in plan.outputs]:
        model.withhold(outputs)
    if unusable or student_tests:
        parts.checks = [check for check in parts.checks if check.id not in unusable]
        parts.notes += [
            f"The check `{name}` was left out: {why}." for name, why in unusable.items()
        ]
        return _verified(parts, model, sandbox, student_tests if unusable else "")
    parts.notes += _notes_on(hollowing, plan)
    parts.notes += notes_on_model_tests(plan, best)
    if free := [check.id for check in least.checks if check.score]:
        parts.names_starter = False
        parts.notes.append(
            f"{starter_file}, which has no working code, earns {least.score} from "
            f"{', '.join(free)}. Once it earns nothing, add `starter: {starter_file}`."
        )
    return frozen | starters, best.score


def _unusable_checks(
    parts: Parts, best: SubmissionResult, least: SubmissionResult, hollowing: Hollowing
) -> dict[str, str]:
    """Returns why each check must go, by id, given the reference's result and the starter's."""
    unusable = {}
    for spec, on_reference, on_starter in zip(parts.checks, best.checks, least.checks, strict=True):
        if isinstance(spec, StudentTestsCheck):
            continue  # The reference need not come with tests.
        if on_reference.status != "passed":
            unusable[spec.id] = "the reference does not pass it"
        # The course's own tests stay, since what they are worth is for the course to say.
        if isinstance(spec, SuiteCheck | DoctestsCheck):
            continue
        if on_starter.score:
            unusable[spec.id] = "the starter passes it"
        elif spec.id in hollowing.refused:
            unusable.setdefault(spec.id, "work that does nothing passes it")
    return unusable


def _notes_on(hollowing: Hollowing, plan: Plan) -> Iterator[str]:
    for name in hollowing.refused:
        yield (
            f"Marking will stop at `{name}`, which cannot fail work that does nothing. Make its "
            "tests assert something, or give it `allow_hollow: true` if you mean it."
        )
    yield from map(unnoticed_text, hollowing.unnoticed)
    for check in plan.checks:
        # An example whose answer is None is no fault of the course's.
        if not check.has_cases and (tests := hollowing.idle_tests.get(check.spec.id)):
            yield idle_tests_text(check.spec.id, tests)


def starter_of(model: ModelAnswer) -> str:
    if not model.file.endswith(SUFFIX):
        results = [name for step in model.steps for name in step.results]
        return starter_text(model.public_tree) + "".join(f"{name} = ...\n" for name in results)
    if model.steps:
        return starter_notebook(decode_text(model.path.read_bytes()), model.steps, model.secrets)
    return new_notebook(starter_text(model.public_tree).split("\n\n\n"))


def _planned(
    source: SchemeFile, model: ModelAnswer, sandbox: Sandbox
) -> tuple[Plan, dict[str, float]]:
    """Plans the draft. An error must not point into the trial folder, which nobody sees."""
    try:
        return unproven_plan(source, sandbox)
    except InputError as error:
        if error.file == source.locations.path:
            raise InputError(error.cause, error.suggestion, model.path) from error
        file = error.file.resolve() if isinstance(error.file, Path) else error.file
        raise InputError(error.cause, error.suggestion, file, error.line) from error


def refuse_to_overwrite(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, not a folder", ELSEWHERE, folder)
    for path in (folder / name for name in names):
        if path.exists() or path.is_symlink():
            raise InputError("this already exists", ELSEWHERE, path)


def write_files(folder: Path, texts: dict[str, str], copies: dict[str, bytes]) -> list[Path]:
    for name in texts.keys() & copies.keys():
        raise InputError(f"the tests use a {name}, and so does the draft", "Rename the course's.")
    files = {name: text.encode(errors="backslashreplace") for name, text in texts.items()} | copies
    refuse_to_overwrite(folder, list(files))
    written: list[Path] = []
    try:
        for name in sorted(files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                written.append(folder / name)
                file.write(files[name])
    except OSError as error:
        for path in written:
            path.unlink()
        raise InputError(f"cannot be written: {error.strerror}", ELSEWHERE, folder) from error
    return written
