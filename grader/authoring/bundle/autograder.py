"""Runs on Gradescope: `prepare` once, as the image is built, and `mark` for each submission."""

import json
import sys
import time
from pathlib import Path

import msgspec

from grader.authoring.bundle.format import dumps
from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.core.errors import GraderError, InputError
from grader.core.results.storage import to_json, write_atomically
from grader.core.values.text import printable
from grader.marking.intake.disk import read_path
from grader.marking.isolation_policy import require_isolation
from grader.marking.marker import mark
from grader.planning.load import load_scheme
from grader.planning.make_plan import make_plan
from grader.planning.staff_files import private_paths
from grader.reports.gradescope import gradescope_results
from grader.sandbox.sandbox import Sandbox
from grader.scheme.file import SchemeFile


def _prepare(root: Path, source: SchemeFile) -> None:
    """Plans the scheme on Gradescope, so that a limit of `10x` is timed on that machine."""
    with Sandbox(private_paths(source, root / "source")) as sandbox:
        write_atomically(root / "source/plan.json", dumps(make_plan(source, sandbox)))
        print(f"The reference passes. Isolation: {sandbox.isolation}")


def _mark(root: Path, source: SchemeFile) -> None:
    started, results = time.monotonic(), root / "results/results.json"
    results.unlink(missing_ok=True)
    plan = msgspec.convert(json.loads((root / "source/plan.json").read_bytes()), Plan)
    closed = ("source", "results", "submission_metadata.json")
    private = private_paths(source, *(root / name for name in closed))
    with Sandbox(private) as sandbox:
        print(f"Isolation: {sandbox.isolation}")
        try:
            require_isolation(sandbox.isolation, private)
        except InputError as error:
            raise GraderError(error.cause) from error
        submission = read_path(root / "submission", plan.scheme.file)
        result = mark(submission, Context(plan, source.folder, sandbox))
    # Only staff see what is printed.
    for check in result.checks:
        print(f"{check.id}: {check.score} / {check.max_score}\n{check.message}".strip())
    for flag in result.flags:
        print(f"Flag: {flag}")
    if result.score is None:
        # With no results file, Gradescope reports that the autograder failed, and not a zero.
        raise GraderError(result.reason)
    write_atomically(results, to_json(gradescope_results(result, time.monotonic() - started)))


def main(step: str, folder: str) -> int:
    root = Path(folder).resolve()
    try:
        scheme = (root / "source/scheme.txt").read_text(encoding="utf-8")
        {"prepare": _prepare, "mark": _mark}[step](root, load_scheme(root / "source" / scheme))
    except (GraderError, InputError) as error:
        print(printable(f"Not graded, which is not a zero: {error}"))
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
