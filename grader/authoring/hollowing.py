"""Hollows the reference, whole and a function at a time, to find what no check notices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from grader.authoring.audit.tested_calls import tested_calls
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.planned import PlannedCheck
from grader.checks.scripted.plan import PlannedScript
from grader.checks.suites.plan import PlannedSuite
from grader.core.errors import InputError
from grader.languages.capabilities.editing import FunctionName, Hollow
from grader.planning.hollow_copies import HollowCopies
from grader.planning.proof import copies_by_check, hollow_checks
from grader.scheme.file import SchemeFile


@dataclass(frozen=True)
class Unnoticed:
    """A function that the checks reach, and that can do nothing at no cost in marks."""

    function: FunctionName
    tests: list[str]
    """The tests that reach it, or the ids of checks that have no tests."""
    is_marked: bool
    """Whether a check that lacks `allow_hollow` calls it directly, so that it is no mere helper."""


@dataclass(frozen=True)
class Hollowing:
    refused: dict[str, InputError]
    """The checks at which planning stops, by id."""
    idle_tests: dict[str, list[str]]
    """For each check, the tests that call the work and pass although all of it does nothing."""
    unnoticed: list[Unnoticed]


def hollowing_of(source: SchemeFile, whole: Context, seconds: Mapping[str, float]) -> Hollowing:
    """`seconds` is how long the reference took over each check."""
    copies = copies_by_check(whole, seconds)
    refused = {check.spec.id: error for check, error in hollow_checks(source, whole, copies)}
    checks = [check for check in whole.plan.checks if copies[check.spec.id].copies_for(check)]
    idle = {
        check.spec.id: _idle_tests(check, copies[check.spec.id])
        for check in checks
        if not check.spec.allow_hollow
    }
    functions = dict.fromkeys(name for check in checks for name in copies[check.spec.id].functions)
    found = (_if_unnoticed(function, checks, copies) for function in functions)
    return Hollowing(
        refused, {name: tests for name, tests in idle.items() if tests}, list(filter(None, found))
    )


def _idle_tests(check: PlannedCheck, copies: HollowCopies) -> list[str]:
    idle: list[str] = []
    for hollow in copies.copies_for(check):
        passed = copies.run(check, hollow, kind_of(check.spec).passed_parts) or []
        passed = [test for test in passed if test not in idle]
        idle += _tests_reaching(check, passed, copies, hollow)
    return idle


def _if_unnoticed(
    function: FunctionName, checks: list[PlannedCheck], copies: Mapping[str, HollowCopies]
) -> Unnoticed | None:
    hollow, parts = Hollow(only=function), set(function.name.split("."))
    checks = [check for check in checks if function in copies[check.spec.id].functions]
    likeliest_first = sorted(checks, key=lambda check: parts.isdisjoint(check.marked))
    if not all(copies[check.spec.id].passes(check, hollow) for check in likeliest_first):
        return None
    tests, is_marked = [], False
    for check in checks:
        own = copies[check.spec.id]
        if own.passes(check, hollow._replace(tripwire=True)):
            continue
        passed = (
            []
            if check.has_cases
            else own.run(check, hollow, kind_of(check.spec).passed_parts) or []
        )
        tests += list(_tests_reaching(check, passed, own, hollow)) or [check.spec.id]
        if not check.spec.allow_hollow and function.name in _called_by(check, own.context):
            is_marked = True
    return Unnoticed(function, tests, is_marked) if tests else None


def _called_by(check: PlannedCheck, context: Context) -> frozenset[str]:
    """Names the functions and methods that the check calls itself."""
    if check.has_cases:
        return check.marked
    return frozenset(call.name.rstrip(".") for call in tested_calls(check, context))


def _tests_reaching(
    check: PlannedCheck, tests: list[str], copies: HollowCopies, hollow: Hollow
) -> Iterator[str]:
    """Yields those of a check's tests that call something which is hollow in this copy."""
    if not tests:
        return
    tripwire = hollow._replace(tripwire=True)
    if isinstance(check, PlannedSuite):
        # Each test that reaches the tripwire costs a process, so the others are left out.
        unharmed = copies.passed_among(check, tests, tripwire)
        yield from (test for test in tests if test not in unharmed)
    elif isinstance(check, PlannedScript):
        for test in tests:
            if not copies.passes(replace(check, spec=replace(check.spec, pytest=test)), tripwire):
                yield test
    elif check.spec.runs_program or not copies.passes(check, tripwire):
        yield from tests


def idle_tests_text(check_id: str, tests: list[str]) -> str:
    verb = "passes" if len(tests) == 1 else "pass"
    return (
        f"In `{check_id}`, {', '.join(tests)} {verb} when the work does nothing. "
        "Assert what it returns or does, unless an answer of None or a false one is the point."
    )


def unnoticed_text(unnoticed: Unnoticed) -> str:
    function = unnoticed.function
    return (
        f"`{function.name}` in {function.file} can do nothing and lose no mark. "
        f"It is called by {', '.join(unnoticed.tests)}, and nothing there notices."
    )
