"""Hands a class out to any `concurrent.futures` executor, and loses nobody if that breaks."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager
from itertools import islice

from grader.languages.base import Submission
from grader.results.model import SubmissionResult, not_graded

Task = Callable[[list[Submission]], list[SubmissionResult]]
"""Marks the first of the submissions, and as many of the rest as it likes, in order."""
Opening = Callable[[], AbstractContextManager[Executor]]


class _Waiting:
    def __init__(self, submissions: Iterable[Submission]) -> None:
        self._unread = iter(submissions)
        self.handed_back: list[Submission] = []

    def take(self, count: int) -> list[Submission]:
        taken, self.handed_back = self.handed_back[:count], self.handed_back[count:]
        return [*taken, *islice(self._unread, count - len(taken))]


def mark_with(
    open_executor: Opening,
    task: Task,
    submissions: Iterable[Submission],
    in_flight: int,
    largest_batch: int = 1,
    open_for_retry: Opening | None = None,
) -> Generator[SubmissionResult]:
    """If the executor breaks, those in flight are retried in turn, so only the cause is lost."""
    waiting = _Waiting(submissions)
    while True:
        with open_executor() as executor:
            lost = yield from _run(executor, task, waiting, in_flight, largest_batch)
        if not lost:
            return
        suspects = _Waiting(lost)
        while lost:
            with (open_for_retry or open_executor)() as executor:
                lost = yield from _run(executor, task, suspects, 1, 1)
            for submission in lost:
                yield not_graded(submission.id, "The process that was marking it died, twice.")


def _run(
    executor: Executor, task: Task, waiting: _Waiting, in_flight: int, largest_batch: int
) -> Generator[SubmissionResult, None, list[Submission]]:
    """Returns those that were lost. Batches grow for as long as they come back whole."""
    running: dict[Future[list[SubmissionResult]], list[Submission]] = {}
    lost: list[Submission] = []
    size = 1
    while True:
        while not lost and len(running) < in_flight and (batch := waiting.take(size)):
            try:
                running[executor.submit(task, batch)] = batch
            except (BrokenExecutor, OSError):  # The second, if it breaks as it starts a process.
                lost += batch
        if not running:
            return lost
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            batch = running.pop(future)
            if future.exception():
                lost += batch
                continue
            unmarked = batch[len(future.result()) :]
            waiting.handed_back += unmarked
            size = len(future.result()) if unmarked else min(size + 1, largest_batch)
            yield from future.result()
