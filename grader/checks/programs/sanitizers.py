"""Repeats a program's runs under its language's sanitizers, to explain a failure or show luck."""

from msgspec.structs import replace

from grader.checks.explain import explain_exception
from grader.checks.programs.plan import PlannedRuns, RunCase
from grader.checks.programs.runner import ProgramRunner, RunOutcome
from grader.core.errors import GraderError
from grader.core.results.model import Failure
from grader.languages.api import Build
from grader.languages.capabilities.running import Sanitizers
from grader.languages.protocol.runs import RunResult
from grader.languages.protocol.worker import UNDEFINED_BEHAVIOUR
from grader.scheme.checks import PROGRAM


def sanitized_run(check: PlannedRuns, case: RunCase, build: Build) -> RunResult | None:
    """Returns None if there is no such run to be had, or if it was too slow or too large."""
    if not isinstance(build, Sanitizers) or not build.sanitized:
        return None
    try:
        with ProgramRunner(check, build.sanitized) as runner:
            outcome = runner.run_one(case.run)
    except GraderError:
        return None
    return outcome if isinstance(outcome, RunResult) else None


def error_found(result: RunOutcome | None, build: Build) -> Failure | None:
    """Explains what the sanitizers found in a run, if anything."""
    raised = result.raised if isinstance(result, RunResult) else None
    if not raised or UNDEFINED_BEHAVIOUR not in raised.types:
        return None
    return explain_exception(PROGRAM, raised, build)


def with_cause(failure: Failure, check: PlannedRuns, case: RunCase, build: Build) -> Failure:
    """Adds the line at which the sanitizers see a failing run go wrong."""
    if failure.limit or not (error := error_found(sanitized_run(check, case, build), build)):
        return failure
    summary = f"{failure.summary} {error.summary}"
    return replace(failure, summary=summary, places=error.places, variant=error.variant)
