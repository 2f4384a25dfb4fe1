"""Proves that each check can fail, by marking a copy of the reference that does nothing."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kind import ASSERT_SOMETHING
from grader.checks.kinds import kind_of
from grader.checks.plan import Plan
from grader.checks.planned import PlannedCheck
from grader.checks.project import for_file
from grader.checks.suites.plan import PlannedSuite
from grader.core.errors import InputError
from grader.core.values.text import printable
from grader.planning.blind_tests import blind_tests
from grader.planning.hollow_copies import HollowCopies
from grader.planning.staff_warnings import with_warning
from grader.scheme.file import SchemeFile
from grader.scheme.project import file_of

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
        if (
            isinstance(check, PlannedSuite)
            and is_proved
            and (blind := blind_tests(check, copies[spec.id]))
        ):
            warning = printable(f"{blind.describe(spec.id)} {ASSERT_SOMETHING} {_IF_MEANT}")
            check = with_warning(check, warning)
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
        if why := copies[spec.id].why_unproved(check):
            cause = f"`{spec.id}` cannot be shown to fail work that does nothing"
            advice = (
                "Give the scheme a `starter` that builds with the tests, and whose functions do "
                f"nothing. {printable(why, 300)} To do without the proof, add `allow_hollow: true`."
            )
            yield check, source.locations.error(("checks", index), cause, advice)
        elif not copies[spec.id].calls_hollow_work_and_passes(check):
            guarded[spec.id] |= check.marked if copies[spec.id].copies_for(check) else set()
        elif not (check.marked and check.marked <= guarded[spec.id]):
            cause, mend = kind_of(spec).why_hollow_passes(check)
            yield check, source.locations.error(("checks", index), cause, f"{mend} {_IF_MEANT}")
