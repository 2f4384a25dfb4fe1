"""Tries an imported course on its own solutions, and only then saves it."""

import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.init.courses.course import Course
from grader.authoring.init.courses.scheme_text import FILES, earlier_import, own_files, scheme_text
from grader.authoring.init.draft import Draft, refuse_to_overwrite, without_warnings
from grader.authoring.init.draft_text import SCHEMA_FILE, SCHEME_FILE
from grader.authoring.schema import schema_text
from grader.checks.cases.stored import StoredCases
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.reference import Reference
from grader.core.errors import InputError
from grader.core.results.model import total
from grader.marking.marker import mark
from grader.planning.load import load_scheme
from grader.planning.make_plan import unproven_plan
from grader.planning.proof import copies_by_check, hollow_checks
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import QuestionCheck, QuestionTest
from grader.scheme.file import SchemeFile

_RUNS = QuestionCheck(
    id="handed-in",
    marks=total([]),
    run_as="cell",
    allow_hollow=True,
    tests=(QuestionTest(code="pass"),),
)
"""A scheme needs a check, even if every question is marked by hand."""


def write_course(course: Course, out: Path) -> Draft:
    earlier = earlier_import(out / SCHEME_FILE, course)
    if not earlier:
        refuse_to_overwrite(out, [*own_files(course).values(), FILES])
    with (
        tempfile.TemporaryDirectory(prefix="grader-draft-") as trial,
        Sandbox([course.source]) as sandbox,
        without_warnings(),
    ):
        try:
            _keep_what_can_pass(course, Path(trial), sandbox)
            starter_earns_nothing = _allow_hollow_checks(course, Path(trial), sandbox)
        except InputError as error:  # It must not point into a folder that nobody sees.
            raise InputError(error.cause, error.suggestion, course.source) from error
    try:
        written = _save(course, out, scheme_text(course, out, earlier))
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", "Choose another.", out) from error
    marks = total(check.marks for check in course.checks)
    notes = list(dict.fromkeys(course.notes))
    return Draft(written, len(course.checks), marks, marks, notes, starter_earns_nothing)


def _save(course: Course, folder: Path, scheme: str) -> list[Path]:
    names = own_files(course)
    texts = {
        names["reference"]: course.reference,
        names["starter"]: course.starter,
        SCHEMA_FILE: schema_text(),
        f"{SCHEME_FILE}.new": scheme,
    }
    folder.mkdir(parents=True, exist_ok=True)
    # A file that the source no longer lists must not go on being handed out.
    for copy in (folder / FILES).rglob("*"):
        is_listed = copy.relative_to(folder / FILES).as_posix() in course.files
        if copy.is_file() and not is_listed and not course.source.is_relative_to(copy.parent):
            copy.unlink()
    for name, path in course.files.items():
        # What students write too is a part of the reference, and lies beside it.
        copy = folder / name if name in course.hand_in else folder / FILES / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if copy.resolve() != path.resolve():
            shutil.copyfile(path, copy)
    for name, text in texts.items():
        (folder / name).write_bytes(text.encode(errors="backslashreplace"))
    (folder / f"{SCHEME_FILE}.new").replace(folder / SCHEME_FILE)  # Staff's keys are never at risk.
    tops = dict.fromkeys(name.partition("/")[0] for name in course.files)
    copies = [folder / FILES / top for top in tops if top not in course.hand_in]
    return [folder / name for name in (SCHEME_FILE, *names.values(), SCHEMA_FILE)] + copies


def _save_and_load(course: Course, folder: Path) -> SchemeFile:
    course.checks = course.checks or [_RUNS]
    _save(course, folder, scheme_text(course, folder))
    return load_scheme(folder / SCHEME_FILE)


def _keep_what_can_pass(course: Course, folder: Path, sandbox: Sandbox) -> None:
    """Leaves to staff each question of which the course's own solution passes no test."""
    source = _save_and_load(course, folder)
    plan, _ = unproven_plan(source, sandbox, only=())
    context = Context(plan, folder, sandbox, explain_fully=False)
    reference = Reference(source, context, StoredCases.read(source.locations.path))
    refused, warnings = {}, list[str]()
    for index, check in enumerate(plan.checks):
        try:
            planned = kind_of(check.spec).plan(check.limits, reference, ("checks", index)).check
            warnings += planned.warnings
        except InputError as error:
            refused[check.spec.id] = error.cause
    for repair in reference.context.reference.repairs:
        problem = repair.problem.replace(course.file, own_files(course)["reference"])
        if repair.error_type == "ModuleNotFoundError" and (refused or warnings):
            raise InputError(problem, "Nothing was written. Install it beside grader.")
        course.notes += [f"{problem}."] if repair.kind != "file" else []
    if len(refused) == len(plan.checks):
        advice = "Nothing was written. Run the whole of it, mend it, and save it with its outputs."
        raise InputError(next(iter(refused.values())), advice)
    course.notes += warnings
    for spec in [spec for spec in course.checks if spec.id in refused]:
        course.checks.remove(spec)
        course.add_manual(spec.id, spec.marks)
        course.notes.append(f"`{spec.id}` is now marked by hand, since {refused[spec.id]}")


def _allow_hollow_checks(course: Course, folder: Path, sandbox: Sandbox) -> bool:
    """Keeps the questions that empty work passes, as the tool did. True if the starter gets 0."""
    source = _save_and_load(course, folder)
    plan, seconds = unproven_plan(source, sandbox)
    context = Context(plan, folder, sandbox, explain_fully=False)
    copies = copies_by_check(context, seconds)
    hollow = {check.spec.id for check, _ in hollow_checks(source, context, copies)}
    course.checks = [
        replace(spec, allow_hollow=True) if spec.id in hollow else spec for spec in course.checks
    ]
    course.notes += [f"Work that does nothing passes `{name}`." for name in sorted(hollow)]
    starter = mark(context.staff_submission(folder / own_files(course)["starter"]), context)
    if free := [check.id for check in starter.checks if check.score]:
        course.notes.append(f"The starter earns {starter.score}, from {', '.join(free)}.")
    return starter.score == 0
