"""Finds the functions whose whole effect is to print, or to change their arguments or a file."""

import os
from collections.abc import Collection, Sequence
from itertools import groupby

from msgspec.structs import replace

from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.calls.runner import CallRunner
from grader.checks.calls.values import plain
from grader.core.values.compare import Comparison
from grader.core.values.wire import tags_in
from grader.languages.api import Build
from grader.languages.capabilities.running import Functions
from grader.languages.protocol.runs import changed_files
from grader.sandbox import scratch
from grader.scheme.checks import CallsCheck


def procedures_in(cases: Sequence[CallCase], reference: Functions) -> set[str]:
    """Names the functions that return None in every case, and never anything else."""
    calls = [case for case in cases if not case.call.is_variable]
    names = {case.call.function for case in calls if not case.raises}
    names -= {case.call.function for case in calls if case.value is not None}
    # A search that finds nothing in these cases is no procedure, whatever it prints meanwhile.
    return {name for name in names if not reference.may_return_a_value(name)}


def with_effects(
    cases: Sequence[CallCase], watched: Sequence[CallCase], procedures: Collection[str]
) -> list[CallCase]:
    """Adds to each procedure's cases the effects that it has in any of them.

    `watched` are the same cases, with what each call printed and its arguments afterwards.
    """
    own = [case for case in watched if case.call.function in procedures]
    printers = {case.call.function for case in own if case.printed and case.printed.strip()}
    changers = {case.call.function for case in own if _changes_arguments(case)}
    # An object stays in the worker, so an argument that has been given one equals nothing.
    changers -= {case.call.function for case in own if "object" in tags_in(case.arguments)}
    result = []
    for case, seen in zip(cases, watched, strict=True):
        if case.call.function in printers:
            case = replace(case, printed=seen.printed)
        if case.call.function in changers:
            case = replace(case, arguments=seen.arguments)
        result.append(case)
    return result


def file_writers(check: PlannedCalls, reference: Build) -> dict[str, str]:
    """Runs the cases, and names a file for each function that writes or removes any."""
    writers: dict[str, str] = {}
    with CallRunner(check, reference) as runner:
        before = _files_in(runner.folder)
        for function, cases in groupby(check.cases, lambda case: case.function):
            list(runner.replay([case.call for case in cases]))
            if not runner.running:
                break
            after = _files_in(runner.folder)
            if names := changed_files(before, after):
                writers.setdefault(function, names[0])
            before = after
    return writers


def _files_in(folder: str) -> dict[str, tuple[bytes, int]]:
    """Reads each file with its time, so that writing the same bytes again shows."""
    return {
        name: (data, os.stat(os.path.join(folder, name)).st_mtime_ns)
        for name, data in scratch.contents(folder).items()
    }


def doubt_about_effects(spec: CallsCheck, cases: Sequence[CallCase]) -> tuple[str, str] | None:
    """Returns the cause and the mend, if the effects in `cases` may not be what staff ask for."""
    printers = {case.call.function for case in cases if case.printed is not None}
    changers = {case.call.function for case in cases if case.arguments is not None}
    if spec.arguments != "changed":
        changers = set()
    # One of the two may be an accident, such as a progress message or a list that is used up.
    if both := sorted(printers & changers):
        cause = f"in the reference, `{both[0]}` returns nothing, prints, and changes its arguments"
        mend = "Say what students must do: add `prints: compared`, `arguments: changed`, or both."
        return cause, mend
    if not (printers or changers) or any(case.value is not None for case in cases):
        return None
    mend = "Remove it to ask for just what the reference does, or else use a `pytest` check."
    if spec.any_order:
        return "`any_order` applies to what is returned, and the reference returns nothing", mend
    if spec.tolerance is not None and not changers:
        return "`tolerance` does not apply to what a function prints", mend
    return None


def _changes_arguments(case: CallCase) -> bool:
    before = [*case.call.args, *case.call.kwargs.values()]
    if case.arguments in (None, before):
        return False
    return not Comparison(strict_types=True).matches(plain(before), plain(case.arguments))
