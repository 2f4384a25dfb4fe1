"""The reference's answers to inputs that may be too much for it."""

import dataclasses
from collections.abc import Iterator, Sequence

from grader.checks.plan import PlannedCheck
from grader.checks.replay import Outcome, run_one, start_worker
from grader.languages.base import Program
from grader.languages.worker import Call
from grader.sandbox.process import Stopped

_NO_TOTAL_LIMIT = 60


def timed_answers(
    program: Program, check: PlannedCheck, calls: Sequence[Call], seconds: float, stops: int = 1
) -> Iterator[tuple[Outcome, float]]:
    """Each outcome with its CPU time. It ends early once `stops` calls have hit a limit."""
    bounds = dataclasses.replace(check.bounds, seconds=_NO_TOTAL_LIMIT, call_seconds=None)
    waiting = iter(calls)
    for _ in range(stops):
        with start_worker(program, PlannedCheck(check.spec, bounds)) as worker:
            for call in waiting:
                worker.process.allow(seconds)
                outcome = run_one(worker, check.spec, call)
                stopped = isinstance(outcome, Stopped)
                yield outcome, seconds if stopped else worker.process.cpu_seconds()
                if stopped:
                    break
            else:
                return
