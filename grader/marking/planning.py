"""Freezes a scheme's cases and has the reference answer them, before any student is marked.

Whatever is wrong with the scheme or the reference shows here, as an `InputError`.
"""

import dataclasses
import re
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import asdict, replace

from grader.checks.context import Context
from grader.checks.plan import KnownMistake, Plan, PlannedCheck
from grader.checks.run import run_code
from grader.errors import GraderError, InputError
from grader.languages.base import NothingToMark, Program
from grader.marking.answering import Answerer
from grader.sandbox.channel import Bounds
from grader.sandbox.sandbox import Sandbox
from grader.scheme.examples import parse_example
from grader.scheme.load import SchemeFile
from grader.scheme.model import PROGRAM, Check, Scheme
from grader.values.text import decode_text

REFERENCE_SECONDS = 60
"""What the reference may take when the limit is a multiple of its own time."""
LEAST_SECONDS = 1


def make_plan(source: SchemeFile, sandbox: Sandbox, only: Collection[str] | None = None) -> Plan:
    """With `only`, the other checks stay in the plan unanswered, and must not be run."""
    scheme, folder = source.scheme, source.folder
    starter = decode_text((folder / scheme.starter).read_bytes())[0] if scheme.starter else ""
    unanswered = tuple(PlannedCheck(spec, _bounds(scheme, spec)) for spec in scheme.checks)
    plan = Plan(scheme, unanswered, _functions(source), _provided(source), starter)
    answerer = Answerer(source, Context(plan, folder, sandbox, explain_fully=False))
    _usable(folder / scheme.reference, answerer.context)
    checks = [
        _timed(scheme, *answerer.answer(index, check))
        if only is None or check.spec.id in only
        else check
        for index, check in enumerate(unanswered)
    ]
    plan = replace(plan, checks=tuple(checks))
    answerer.stored.save()
    context = Context(plan, folder, sandbox, explain_fully=False)
    return replace(plan, mistakes=_mistakes(source, context, all_checks=only is None))


def _limits(scheme: Scheme, spec: Check) -> dict[str, float | str]:
    given = [*asdict(scheme.limits).items(), *asdict(spec.limits).items()]
    return {name: value for name, value in given if value is not None}


def _bounds(scheme: Scheme, spec: Check) -> Bounds:
    limits = _limits(scheme, spec)
    if isinstance(limits.get("seconds"), str):
        limits["seconds"] = REFERENCE_SECONDS
    return Bounds(**limits)  # type: ignore[arg-type]


def _timed(scheme: Scheme, check: PlannedCheck, reference_seconds: float) -> PlannedCheck:
    multiple = _limits(scheme, check.spec).get("seconds")
    if not isinstance(multiple, str):
        return check
    allowed = max(round(float(multiple[:-1]) * reference_seconds, 1), LEAST_SECONDS)
    return replace(check, bounds=dataclasses.replace(check.bounds, seconds=allowed))


def _functions(source: SchemeFile) -> frozenset[str]:
    names: set[str | None] = set()
    for spec in source.scheme.checks:
        names |= {spec.compare, spec.function, *(parse_example(e).function for e in spec.examples)}
        if spec.test_file:
            tests = decode_text((source.folder / spec.test_file).read_bytes())[0]
            names.update(re.findall(r"\bsubmission\.(\w+)", tests))
    return frozenset(name for name in names if name and name != PROGRAM)


def _provided(source: SchemeFile) -> dict[str, bytes]:
    files = {}
    for name in source.scheme.provide:
        top = source.folder / name
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            if path.is_file() and "__pycache__" not in path.parts:
                files[path.relative_to(top.parent).as_posix()] = path.read_bytes()
    return files


def _usable(path: Path, context: Context) -> Program:
    """A staff implementation must load without the repairs that would hide a mistake in it."""
    try:
        is_reference = path.resolve() == context.reference_path.resolve()
        program = context.reference if is_reference else context.staff_program(path)
        if context.plan.functions:
            roomiest = max(context.plan.checks, key=lambda check: check.bounds.memory_mb)
            program.start(roomiest.bounds).process.close()
    except (NothingToMark, GraderError) as error:
        raise InputError(str(error), "Mend this file.", path, 1) from None
    for repair in program.repairs:
        if "waits for input" in repair.message:
            break  # What comes after it fails for want of that input.
        if repair.place and (repair.kind == "syntax" or " raised " in repair.message):
            advice = "Mend it. It runs in the sandbox, so list files that it needs under `provide`."
            if "raised ModuleNotFoundError" in repair.message:
                advice = "Install it beside grader, or list it under `provide` if it is your own."
            file = path if repair.place.file == context.plan.scheme.file else repair.place.file
            cause = repair.message.rpartition(". ")[0].replace(context.plan.scheme.file, path.name)
            raise InputError(cause, advice, file, repair.place.line)
    return program


def _mistakes(source: SchemeFile, context: Context, all_checks: bool) -> tuple[KnownMistake, ...]:
    mistakes = []
    for index, known in enumerate(source.scheme.misconceptions):
        program = _usable(source.folder / known.file, context)
        fingerprints = {
            check.spec.id: run_code(check, program, context).fingerprint
            for check in context.plan.checks
            if check.cases
            and all(map(program.locate, {case.call.function for case in check.cases}))
        }
        if all_checks and not any(fingerprints.values()):
            cause = f"the misconception `{known.name}` fails none of the cases"
            advice = "Add an example or inputs that expose it, or remove it."
            raise source.locations.error(("misconceptions", index), cause, advice)
        mistakes.append(KnownMistake(known.name, known.hint, fingerprints))
    return tuple(mistakes)
