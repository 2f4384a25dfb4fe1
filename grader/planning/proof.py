"""Proves that each check can fail, by marking a copy of the reference that does nothing."""

import logging
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.plan import Plan, PlannedCheck
from grader.checks.project import for_file
from grader.core.errors import InputError
from grader.core.values.text import printable
from grader.planning.blind_tests import blind_tests
from grader.planning.hollow_copies import HollowCopies
from grader.scheme.file import SchemeFile
from grader.scheme.project import file_of

_MOST_NAMED = 5
_ASSERT = "Make its tests assert what the work returns or does. Printing a failure fails none."
_IF_MEANT = "If you mean it, give the check `allow_hollow: true`."


def copies_by_check(whole: Context, seconds: Mapping[str, float]) -> dict[str, HollowCopies]:
    """Returns the hollow copies for each check that is in `seconds`. A file's checks share them."""
    scheme = whole.plan.scheme
    files = {spec.id: file_of(spec, scheme) for spec in scheme.checks if spec.id in seconds}
    copies = {file: HollowCopies(for_file(whole, file), seconds) for file in set(files.values())}
    return {name: copies[file] for name, file in files.items()}


def prove_checks(source: SchemeFile, whole: Context, seconds: Mapping[str, float]) -> Plan:
    """Raises `InputError` at a hollow check, and warns of blind tests in any other.

    `seconds` holds the checks to prove, and how long the reference took over each.
    """
    copies = copies_by_check(whole, seconds)
    for _, refusal in hollow_checks(source, whole, copies):
        raise refusal
    checks = []
    for check in whole.plan.checks:
        spec = check.spec
        is_proved = spec.id in copies and not spec.allow_hollow
        if is_proved and (blind := blind_tests(check, copies[spec.id])):
            warning = printable(f"{blind.describe(spec.id)} {_ASSERT} {_IF_MEANT}")
            logging.getLogger(__name__).warning("Warning: %s", warning)
            check = replace(check, warnings=(*check.warnings, warning))
        checks.append(check)
    return replace(whole.plan, checks=tuple(checks))


def hollow_checks(
    source: SchemeFile, whole: Context, copies: Mapping[str, HollowCopies]
) -> Iterator[tuple[PlannedCheck, InputError]]:
    """Yields each check that would give its marks for doing nothing.

    Each comes with the error for staff. Only the checks in `copies` are proved.
    """
    guarded: dict[str, frozenset[str]] = {}
    """For each check, the functions that cannot be hollow in work that passes it."""
    for index, check in enumerate(whole.plan.checks):
        spec = check.spec
        guarded[spec.id] = frozenset[str]().union(*(guarded[name] for name in spec.needs))
        if spec.allow_hollow or spec.id not in copies:
            continue
        if not copies[spec.id].calls_hollow_work_and_passes(check):
            guarded[spec.id] |= check.marked if copies[spec.id].copies_for(check) else set()
        elif not (check.marked and check.marked <= guarded[spec.id]):
            cause, mend = _reason_and_mend(check)
            yield check, source.locations.error(("checks", index), cause, f"{mend} {_IF_MEANT}")


def _reason_and_mend(check: PlannedCheck) -> tuple[str, str]:
    spec = check.spec
    names = ", ".join(f"`{name}`" for name in sorted(check.marked)[:_MOST_NAMED])
    cause = f"the check `{spec.id}` passes a hollow copy of the reference, which does nothing"
    if not check.cases:
        return cause, _ASSERT
    if spec.validator:
        return cause, f"Make `{spec.validator}` reject an answer of None, or no output at all."
    if spec.runs_program:
        cause = f"the check `{spec.id}` passes a program that does nothing"
        return cause, "The reference must call its main function, and something it does must count."
    if all(case.call.is_variable for case in check.cases):
        return f"{cause}: in the reference, {names} is None", "Check a variable that has a value."
    mend = (
        "Add a case with another answer, or list a check that has one under `needs`. "
        "To check a file or a variable that it sets, use `pytest` or `suite`."
    )
    return f"{cause}: {names} returns None in every case, and nothing else is compared", mend
