"""Where `grade` has its marking done. A run that changes nothing loads none of this machinery."""

from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grader.checks.plan import Plan
from grader.languages.base import Submission
from grader.results.model import SubmissionResult
from grader.sandbox.isolation import Isolation
from grader.sandbox.sandbox import Sandbox
from grader.scheme.load import SchemeFile
from grader.values.text import printable

if TYPE_CHECKING:
    from grader.marking.pool import LocalPool


class Workforce(ExitStack):
    def __init__(
        self,
        source: SchemeFile,
        private: tuple[Path, ...],
        isolation: Isolation,
        jobs: int | None,
        dask: str | None,
        allow_weak_isolation: bool,
    ) -> None:
        super().__init__()
        self._source, self._private, self._isolation = source, private, isolation
        self._jobs, self._dask, self._allow_weak_isolation = jobs, dask, allow_weak_isolation
        self._early: LocalPool | None = None

    def plan(self, class_size: int) -> Plan:
        from grader.marking.planning import make_plan
        from grader.marking.pool import LocalPool

        if class_size and not self._dask:
            self._early = self.enter_context(closing(LocalPool(self._local_jobs(class_size))))
            self._early.start_early()
        click.echo(f"Running the reference for {printable(self._source.scheme.title)}", err=True)
        with Sandbox(self._private, self._isolation) as sandbox:
            return make_plan(self._source, sandbox)

    def mark(
        self, plan: Plan, work: Iterable[Submission], count: int
    ) -> Generator[SubmissionResult]:
        from grader.marking.pool import mark_class
        from grader.marking.pool_process import Job

        job = Job(plan, self._source.folder, self._private, self._isolation)
        if self._dask:
            from grader.marking.cluster import mark_on_cluster

            return mark_on_cluster(job, work, self._dask, self._allow_weak_isolation, self._jobs)
        return mark_class(job, work, self._local_jobs(count), self._early)

    def _local_jobs(self, count: int) -> int:
        from grader.marking.pool import available_cores

        return min(self._jobs or available_cores(), count)
