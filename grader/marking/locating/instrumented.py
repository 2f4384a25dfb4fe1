"""Runs a check's own tests on a program to which one of the worker's functions is added."""

import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_code
from grader.checks.suites.plan import PlannedSuite
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.languages.api import NothingToMark
from grader.languages.python.build import PythonBuild
from grader.sandbox.log_reader import LogReader

_LOG = ".notes"


def logged_run(
    check: PlannedCheck,
    build: PythonBuild,
    context: Context,
    add: Callable[..., None],
    *more: object,
) -> tuple[Verdict | None, list[str]]:
    """Runs the check on a program that ends by calling `add(files, log, *more)`.

    Returns the verdict, if there is one, and the lines that `add` wrote to its log.
    """
    sandbox = LogReader(context.sandbox, _LOG)
    listening = Context(context.plan, context.folder, sandbox, explain_fully=False)  # type: ignore[arg-type]
    listening.assignment = context.assignment
    file, text = next((each.file, each.text) for each in build.own_modules.values())
    files = [each.rpartition("/")[2] for each in build.sources]
    code = f"{_module_source(add)}\n{add.__name__}(*{(files, _LOG, *more)!r})"
    added = f"{text}\n__import__('builtins').exec({code!r}, {{'__name__': 'added'}})\n"
    with suppress(GraderError, NothingToMark):
        instrumented = build.rewritten({file: added}, listening.sandbox)
        return run_code(check, instrumented, listening), sandbox.lines
    return None, sandbox.lines


def without_tests(check: PlannedSuite, ids: Collection[str]) -> PlannedSuite:
    """Returns a check that has a suite, less some of its tests."""
    tests = tuple(test for test in check.suite.tests if test.id not in ids)
    suite = replace(check.suite, tests=tests, not_run=(*check.suite.not_run, *ids))
    return replace(check, suite=suite)


@cache
def _module_source(function: Callable[..., None]) -> str:
    return inspect.getsource(sys.modules[function.__module__])
