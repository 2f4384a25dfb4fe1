"""Draws a notebook's figures for review, since it may have been handed in with no outputs."""

from contextlib import suppress

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.core.results.model import SubmissionResult
from grader.languages.api import Submission
from grader.languages.capabilities.drawing import Drawing
from grader.languages.registry import language_of


def wants_figures(result: SubmissionResult, plan: Plan) -> bool:
    return bool(plan.scheme.manual and result.cell_edges)


def with_figures(
    result: SubmissionResult, submission: Submission, context: Context
) -> SubmissionResult:
    """Runs marked work once more, apart from every test, so that drawing can cost no mark."""
    if not wants_figures(result, context.plan):
        return result
    # Whatever stops the drawing, the marks stand, and review still has the saved figures.
    with suppress(Exception):
        language = language_of(submission, context.assignment)
        build = language.build(submission, context.assignment, context.sandbox)
        if isinstance(build, Drawing):
            roomiest = max(context.plan.checks, key=lambda check: check.limits.memory_mb)
            return replace(result, figures=tuple(build.figures(roomiest.limits)))
    return result
