"""Hands a class out to any `concurrent.futures` executor, and loses nobody if a task dies."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice

from grader.core.results.model import SubmissionResult, not_graded
from grader.languages.api import Submission
from grader.languages.registry import PYTHON

Task = Callable[[Submission], SubmissionResult]
_READ_AHEAD = 16


def mark_with(
    executor: Executor, task: Task, submissions: Iterable[Submission], in_flight: int
) -> Iterator[SubmissionResult]:
    """Yields one result for each submission, as they come."""
    lost = yield from _run(executor, task, _compiled_first(submissions), in_flight)
    # One at a time, in case it was the want of memory for many that lost them.
    lost_again = yield from _run(executor, task, iter(lost), 1)
    for submission in lost_again:
        yield not_graded(submission.id, "The process that was marking it died, twice.")


def _compiled_first(submissions: Iterable[Submission]) -> Iterator[Submission]:
    """Brings forward work that is not Python. It takes longer, and would end the run alone."""
    waiting = iter(submissions)
    while batch := list(islice(waiting, _READ_AHEAD)):
        yield from sorted(batch, key=lambda work: any(map(PYTHON.is_code, work.files)))


def _run(
    executor: Executor, task: Task, waiting: Iterator[Submission], in_flight: int
) -> Generator[SubmissionResult, None, list[Submission]]:
    """Yields results, and returns the submissions that got none."""
    running: dict[Future[SubmissionResult], Submission] = {}
    lost: list[Submission] = []
    while True:
        for submission in islice(waiting, in_flight - len(running)):
            running[executor.submit(task, submission)] = submission
        if not running:
            return lost
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            submission = running.pop(future)
            if future.cancelled() or future.exception():
                lost.append(submission)
            else:
                yield future.result()
