"""Freezes a scheme's cases and has the reference answer them, before any student is marked.

Whatever is wrong with the scheme or the reference shows here, as an `InputError`.
"""

import dataclasses
import time
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from grader.checks.cases.plan import PlannedCases
from grader.checks.cases.stored import StoredCases
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.needs import missing_from_other_languages
from grader.checks.plan import KnownMistake, Plan
from grader.checks.planned import PlannedCheck
from grader.checks.project import for_file
from grader.checks.reference import Answered, Reference
from grader.checks.run import run_code
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.shared_files import without_hidden_parts
from grader.core.errors import GraderError, InputError
from grader.core.values.decoding import decode_text
from grader.languages.api import Build, NothingToMark
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Functions
from grader.planning.bugs import with_generated_bugs
from grader.planning.hand_in import refuse_answers_left_to_the_course
from grader.planning.lent_helpers import check_helpers, with_needs_warned_of
from grader.planning.project import source_for, with_files
from grader.planning.proof import prove_checks
from grader.planning.provided import (
    provided_by,
    refuse_outputs_as_inputs,
    with_hidden_data_warned_of,
)
from grader.planning.rule_names import check_rules
from grader.planning.shared_cases import with_shared_cases_withheld
from grader.planning.staff_files import refuse_garbled_code
from grader.planning.staff_warnings import with_warning
from grader.planning.written_files import Writes, WriteWatcher, outputs_among_provided
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.isolation import explain_lack
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import PROGRAM, Check, StudentTestsCheck
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Key
from grader.scheme.model import Scheme
from grader.scheme.project import file_of, project_files
from grader.scheme.staff_reads import from_folder, recording

REFERENCE_SECONDS = 60
"""What the reference may take when the limit is a multiple of its own time."""
LEAST_SECONDS = 1


def make_plan(source: SchemeFile, sandbox: Sandbox, only: Collection[str] | None = None) -> Plan:
    """Makes the plan to mark with. With `only`, other checks stay unanswered and must not run."""
    plan = proven_plan(source, sandbox, only)
    return with_shared_cases_withheld(source, Context(plan, source.folder, sandbox))


def proven_plan(source: SchemeFile, sandbox: Sandbox, only: Collection[str] | None = None) -> Plan:
    """Runs the reference on every check, and proves that each fails work that does nothing."""
    plan, seconds = unproven_plan(source, sandbox, only)
    context = Context(plan, source.folder, sandbox, explain_fully=False)
    return prove_checks(source, context, seconds)


def unproven_plan(
    source: SchemeFile, sandbox: Sandbox, only: Collection[str] | None = None
) -> tuple[Plan, dict[str, float]]:
    """Makes a plan that must not mark anyone yet. Also returns the seconds that each check took."""
    refuse_garbled_code(source)
    with recording() as reads:
        plan, seconds = _planned(source, sandbox, only)
    folder = source.folder.resolve()
    # A file from further away than the next folder is the machine's, and not the course's.
    nearby = {path: digest for path, digest in reads.items() if folder.parent in Path(path).parents}
    names = sorted(name for name in from_folder(nearby, folder) if (folder / name).is_file())
    return replace(plan, files_read=tuple(names)), seconds


class _Answers(NamedTuple):
    """A plan without its misconceptions, and what the reference did in each check, by id."""

    context: Context
    seconds: dict[str, float]
    writes: dict[str, Writes]


def _planned(
    source: SchemeFile, sandbox: Sandbox, only: Collection[str] | None
) -> tuple[Plan, dict[str, float]]:
    provided = provided_by(source)
    if only and any(spec.id in only and _generates_bugs(spec) for spec in source.scheme.checks):
        only = None  # The other checks are what prove a bug wrong.
    stored, watcher = StoredCases.read(source.locations.path), WriteWatcher(provided, sandbox)
    answer = partial(_answer_checks, source, sandbox, only, stored, watcher)
    context, seconds, writes = answer(provided)
    if outputs := outputs_among_provided(source, context, watcher, writes):
        context, seconds, _ = answer({n: data for n, data in provided.items() if n not in outputs})
    checks = [_with_outputs_noted(check, outputs, writes) for check in context.plan.checks]
    checks = [
        without_hidden_parts(c, context) if isinstance(c, PlannedSuite) else c for c in checks
    ]
    checks = with_hidden_data_warned_of(source, context.plan.provided, checks)
    refuse_outputs_as_inputs(source, checks)
    refuse_answers_left_to_the_course(source, checks)
    mistakes = _mistakes(source, context, all_checks=only is None)
    plan = replace(context.plan, checks=tuple(checks), mistakes=mistakes, outputs=tuple(outputs))
    return plan, seconds


def _generates_bugs(spec: Check) -> bool:
    return isinstance(spec, StudentTestsCheck) and isinstance(spec.bugs, int)


def _with_outputs_noted(
    check: PlannedCheck, outputs: list[str], writes: dict[str, Writes]
) -> PlannedCheck:
    notes = [
        f"The reference writes {name} in `{check.spec.id}`, so students are not given that file."
        for name in outputs
        if name in writes.get(check.spec.id, ())
    ]
    return replace(check, warnings=(*check.warnings, *notes))


def _answer_checks(
    source: SchemeFile,
    sandbox: Sandbox,
    only: Collection[str] | None,
    stored: StoredCases,
    watcher: WriteWatcher,
    provided: dict[str, bytes],
) -> _Answers:
    scheme, folder = source.scheme, source.folder
    context = Context(_unanswered(source, provided), folder, sandbox, explain_fully=False)
    _require_limits(context)
    references = _references(source, context, stored)
    checks = list(context.plan.checks)
    seconds, writes = {}, {}
    for index, check in enumerate(checks):
        if only is None or check.spec.id in only:
            reference, started = references[file_of(check.spec, scheme)], time.monotonic()
            with watcher.watching() as writes[check.spec.id]:
                checks[index] = _with_relative_limit(
                    scheme, *_answered(check, reference, ("checks", index))
                )
            seconds[check.spec.id] = time.monotonic() - started
    stored.save()
    for index, check in enumerate(checks):
        if isinstance(check, PlannedStudentTests) and _generates_bugs(check.spec):
            file = file_of(check.spec, scheme)
            others = [other for other in checks if file_of(other.spec, scheme) == file]
            checks[index] = with_generated_bugs(check, others, references[file], ("checks", index))
    checks = [with_needs_warned_of(c, checks) if c.spec.follow_through else c for c in checks]
    plans = {
        file: replace(
            reference.context.plan,
            checks=tuple(c for c in checks if file_of(c.spec, scheme) == file),
        )
        for file, reference in references.items()
    }
    plan = plans.get(scheme.file, context.plan)
    if project_files(scheme):
        plan = with_files(replace(context.plan, checks=tuple(checks)), plans)
    return _Answers(Context(plan, folder, sandbox, explain_fully=False), seconds, writes)


def _references(source: SchemeFile, whole: Context, stored: StoredCases) -> dict[str, Reference]:
    """Loads the reference, once for each file that has a check."""
    scheme, references = source.scheme, {}
    for file in dict.fromkeys(file_of(check, scheme) for check in scheme.checks):
        own, context = source, whole
        if project_files(scheme):
            own = source_for(source, file)
            plan = _unanswered(own, whole.plan.provided)
            context = Context(plan, whole.folder, whole.sandbox, explain_fully=False)
        _load_without_repairs(source.folder / own.scheme.reference, context)
        references[file] = Reference(own, context, stored)
    return references


def _require_limits(context: Context) -> None:
    try:
        for check in context.plan.checks:
            context.sandbox.require_limits(check.limits)
    except GraderError as error:
        advice = "Raise that limit, or lower the scheme's `limits`."
        raise InputError(str(error), advice) from None


def _unanswered(source: SchemeFile, provided: dict[str, bytes]) -> Plan:
    scheme = source.scheme
    kinds = [kind_of(spec) for spec in scheme.checks]
    functions = {spec.function for spec in scheme.checks if spec.function} - {PROGRAM}
    return Plan(
        scheme,
        tuple(
            PlannedCheck(spec=spec, limits=_resolved_limits(scheme, spec)) for spec in scheme.checks
        ),
        frozenset(functions.union(*(kind.functions for kind in kinds))),
        provided,
        decode_text((source.folder / scheme.starter).read_bytes()) if scheme.starter else "",
        has_tests=any(kind.tests for kind in kinds),
    )


def _answered(check: PlannedCheck, reference: Reference, key: Key) -> Answered[PlannedCheck]:
    kind = kind_of(check.spec)
    lacks = reference.context.sandbox.log.lacks
    known_lacks = len(lacks)
    try:
        check_rules(check.spec, key, reference.source, reference.context)
        try:
            answered = kind.plan(check.limits, reference, key)
        except InputError:
            # No setting would give it a folder of the host's, so the error itself says more.
            if set(lacks[known_lacks:]) <= {"host folder"}:
                raise
        # Even if it caught the error, its answers may not be those that it gives elsewhere.
        if lacks[known_lacks:]:
            raise GraderError(explain_lack(lacks[known_lacks], "This check"))
        for lack in missing_from_other_languages(reference.source.scheme, kind.needs()):
            warned = with_warning(answered.check, f"In `{check.spec.id}`, {lack}")
            answered = answered._replace(check=warned)
        if check.spec.follow_through:
            check_helpers(answered.check, reference, key)
        return answered
    except (GraderError, NothingToMark) as error:
        advice = "This happened with the reference, so no student was marked."
        raise reference.error(
            (*key, check.spec.key) if kind.tests else key, str(error), advice
        ) from error


def _stated_limits(scheme: Scheme, spec: Check) -> dict[str, float | str]:
    given = [*asdict(scheme.limits).items(), *asdict(spec.limits).items()]
    return {name: value for name, value in given if value is not None}


def _resolved_limits(scheme: Scheme, spec: Check) -> ResolvedLimits:
    limits = _stated_limits(scheme, spec)
    if isinstance(limits.get("seconds"), str):
        limits["seconds"] = REFERENCE_SECONDS
    return ResolvedLimits(**limits)  # type: ignore[arg-type]


def _with_relative_limit(
    scheme: Scheme, check: PlannedCheck, reference_seconds: float
) -> PlannedCheck:
    multiple = _stated_limits(scheme, check.spec).get("seconds")
    if not isinstance(multiple, str):
        return check
    allowed = max(round(float(multiple[:-1]) * reference_seconds, 1), LEAST_SECONDS)
    return replace(check, limits=dataclasses.replace(check.limits, seconds=allowed))


def _load_without_repairs(path: Path, context: Context) -> Build:
    """Loads a staff implementation, refusing the repairs that would hide a mistake in it."""
    known_lacks = len(context.sandbox.log.lacks)
    try:
        is_reference = path.resolve() == context.reference_path.resolve()
        build = context.reference if is_reference else context.staff_build(path)
        if context.plan.functions or context.plan.has_tests:
            roomiest = max(context.plan.checks, key=lambda check: check.limits.memory_mb)
            require(build, Functions).start(roomiest.limits).process.close()
    except NothingToMark as error:
        raise InputError(str(error), "Mend this file.", path, 1) from None
    except GraderError as error:
        advice = "If the cause is the machine, run `grader doctor`. Otherwise mend this file."
        raise InputError(str(error), advice, path, 1) from None
    for repair in build.repairs:
        if repair.cause == "input":
            break  # What comes after it fails for want of that input.
        is_cut_short = repair.cause == "stopped" and repair.place and repair.place.cell
        if repair.place and (repair.kind == "syntax" or repair.cause == "error" or is_cut_short):
            advice = "Mend it. It runs in the sandbox, so list files that it needs under `provide`."
            if is_cut_short:
                advice = "Raise `load_seconds` or `memory_mb` under `limits`."
            if lacks := context.sandbox.log.lacks[known_lacks:]:
                advice = explain_lack(lacks[0], "It")
            if repair.error_type == "ModuleNotFoundError":
                advice = "Install it beside grader, or list it under `provide` if it is your own."
            if repair.error_type == "NoScreen":
                advice = "Check what does not draw, and mark the rest by hand."
            file = path if repair.place.file == context.plan.scheme.file_name else repair.place.file
            cause = repair.problem.replace(context.plan.scheme.file_name, path.name)
            raise InputError(cause, advice, file, None if repair.place.cell else repair.place.line)
    return build


def _mistakes(source: SchemeFile, whole: Context, all_checks: bool) -> tuple[KnownMistake, ...]:
    mistakes = []
    for index, known in enumerate(source.scheme.misconceptions):
        # In a project it stands for the file of its own name, or else for the main one.
        files = sorted(whole.plan.files, key=lambda file: file != source.scheme.file)
        alike = [file for file in files if Path(file).name == Path(known.file).name]
        context = for_file(whole, next(iter(alike or files), None))
        build = _load_without_repairs(source.folder / known.file, context)
        fingerprints = {
            check.spec.id: run_code(check, build, context).fingerprint
            for check in context.plan.checks_of(PlannedCases)
            if all(name == PROGRAM or build.locate(name) for name in check.called)
        }
        if all_checks and not any(fingerprints.values()):
            cause = f"the misconception `{known.name}` fails none of the cases"
            advice = "Add an example or inputs that expose it, or remove it."
            raise source.locations.error(("misconceptions", index), cause, advice)
        mistakes.append(KnownMistake(known.name, known.hint, fingerprints))
    return tuple(mistakes)
