"""Runs a check's own tests on work that logs what they do with it."""

from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_code
from grader.checks.suites.plan import PlannedSuite
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.languages.api import NothingToMark
from grader.languages.capabilities.editing import Instrument, Tracer
from grader.sandbox.log_reader import LogReader

_LOG = ".notes"


def logged_run(
    check: PlannedCheck, build: Tracer, context: Context, instrument: Instrument
) -> tuple[Verdict | None, list[str]]:
    """Returns the check's verdict, if there is one, and the lines that the instrument logged."""
    sandbox = LogReader(context.sandbox, _LOG)
    listening = Context(context.plan, context.folder, sandbox, explain_fully=False)  # type: ignore[arg-type]
    listening.assignment = context.assignment
    with suppress(GraderError, NothingToMark):
        instrumented = build.instrumented(instrument, _LOG, listening.sandbox)
        return run_code(check, instrumented, listening), sandbox.lines
    return None, sandbox.lines


def without_tests(check: PlannedSuite, ids: Collection[str]) -> PlannedSuite:
    """Returns a check that has a suite, less some of its tests."""
    tests = tuple(test for test in check.suite.tests if test.id not in ids)
    suite = replace(check.suite, tests=tests, not_run=(*check.suite.not_run, *ids))
    return replace(check, suite=suite)
