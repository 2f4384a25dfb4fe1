"""Every submission gets exactly one result, whatever happens to its task."""

from collections import Counter
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from grader.core.results.model import not_graded
from grader.languages.api import Submission
from grader.marking.executors.dispatch import mark_with


@given(st.lists(st.sampled_from([0] * 8 + [1, 2]), max_size=40), st.integers(1, 4))
def test_only_work_whose_task_dies_twice_is_lost(deaths, in_flight):
    tries = Counter()

    def task(submission):
        tries[submission.id] += 1
        if tries[submission.id] <= deaths[int(submission.id)]:
            raise BrokenExecutor
        return not_graded(submission.id, "marked")

    submissions = (Submission(str(number), {}) for number in range(len(deaths)))
    with ThreadPoolExecutor(2) as executor:
        results = list(mark_with(executor, task, submissions, in_flight))
    outcomes = sorted((int(each.id), each.reason == "marked") for each in results)
    assert outcomes == [(number, count < 2) for number, count in enumerate(deaths)]


def test_work_that_must_be_compiled_is_started_first():
    files = {"a": "lab.py", "b": "lab.scala", "c": "lab.ipynb", "d": "part.scala"}
    submissions = [Submission(name, {file: b""}) for name, file in files.items()]
    with ThreadPoolExecutor(1) as executor:
        results = mark_with(executor, lambda work: not_graded(work.id, "marked"), submissions, 1)
        assert [result.id for result in results] == ["b", "d", "a", "c"]
