"""Hands a class out to any `concurrent.futures` executor, and loses nobody if a task dies."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from itertools import islice

from grader.core.results.model import SubmissionResult, not_graded
from grader.languages.api import Submission

Task = Callable[[Submission], SubmissionResult]


def mark_with(
    executor: Executor, task: Task, submissions: Iterable[Submission], in_flight: int
) -> Iterator[SubmissionResult]:
    """Yields one result for each submission, as they come."""
    lost = yield from _run(executor, task, iter(submissions), in_flight)
    # One at a time, in case it was the want of memory for many that lost them.
    lost_again = yield from _run(executor, task, iter(lost), 1)
    for submission in lost_again:
        yield not_graded(submission.id, "The process that was marking it died, twice.")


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
