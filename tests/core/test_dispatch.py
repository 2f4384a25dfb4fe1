"""Every submission gets exactly one result, whatever the executor does with its batches."""

from concurrent.futures import BrokenExecutor, Executor, Future

from hypothesis import given
from hypothesis import strategies as st

from grader.languages.base import Submission
from grader.marking.dispatch import mark_with
from grader.results.model import not_graded


class Fragile(Executor):
    """Once a task has failed it refuses all others, as a process pool does."""

    broken = False

    def submit(self, task, batch):
        if self.broken:
            raise BrokenExecutor
        future = Future()
        try:
            future.set_result(task(batch))
        except BrokenExecutor as error:
            self.broken = True
            future.set_exception(error)
        return future


@given(st.lists(st.sampled_from(["quick"] * 8 + ["slow", "fatal"]), max_size=80), st.integers(1, 4))
def test_only_what_breaks_the_executor_is_lost(kinds, in_flight):
    def task(batch):
        results = []
        for submission in batch:
            kind = kinds[int(submission.id)]
            if kind == "fatal":
                raise BrokenExecutor
            results.append(not_graded(submission.id, "marked"))
            if kind == "slow":
                break
        return results

    submissions = (Submission(str(number), {}) for number in range(len(kinds)))
    results = mark_with(Fragile, task, submissions, in_flight, largest_batch=6)
    outcomes = sorted((int(each.id), each.reason == "marked") for each in results)
    assert outcomes == [(number, kind != "fatal") for number, kind in enumerate(kinds)]


def test_batches_grow_while_they_come_back_whole_and_shrink_when_they_do_not():
    sizes = []

    def task(batch):
        sizes.append(len(batch))
        return [not_graded(each.id, "") for each in batch[: 1 if len(sizes) == 5 else None]]

    submissions = [Submission(str(number), {}) for number in range(13)]
    assert len(list(mark_with(Fragile, task, submissions, 1, largest_batch=3))) == 13
    assert sizes == [1, 2, 3, 3, 3, 1, 2]
