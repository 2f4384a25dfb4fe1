"""Marks a class on an existing Dask cluster. No disk is shared: the staff's files travel too."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.core.errors import InputError
from grader.core.results.model import SubmissionResult
from grader.languages.api import Submission
from grader.marking.executors.dask_worker import Shipment, mark_on_worker, versions
from grader.marking.executors.dispatch import mark_with
from grader.marking.executors.pool_process import Job
from grader.planning.staff_files import staff_files

IN_FLIGHT = 256


class Cluster:
    """Offers what `LocalPool` does."""

    def __init__(self, address: str, allow_weak_isolation: bool, in_flight: int | None) -> None:
        self._address, self._allow_weak_isolation = address, allow_weak_isolation
        self._in_flight = in_flight or IN_FLIGHT

    def warm_up(self) -> None:
        """Does nothing, since the cluster is already running."""

    map = staticmethod(map)
    """Pages are written here, since no disk is shared."""

    def mark(self, job: Job, submissions: Iterable[Submission]) -> Iterator[SubmissionResult]:
        with _connect(self._address, _pack(job, self._allow_weak_isolation)) as executor:
            yield from mark_with(executor, mark_on_worker, submissions, self._in_flight)


def _pack(job: Job, allow_weak_isolation: bool) -> Shipment:
    folder = job.folder.resolve()
    used = [*staff_files(job.plan.scheme, folder), *(folder / name for name in job.plan.files_read)]
    paths = [Path(os.path.normpath(path)) for path in used]
    root = os.path.commonpath([folder, *(path.parent for path in paths)])
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    inside = folder.relative_to(root).as_posix()
    return Shipment(os.urandom(8).hex(), job, files, inside, versions(), allow_weak_isolation)


@contextmanager
def _connect(address: str, shipment: Shipment) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        advice = "In grader's checkout, run: pip install '.[dask]'"
        raise InputError("--dask needs the `distributed` package", advice) from error
    try:
        client = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        advice = "Give the scheduler's address, such as tcp://HOST:8786."
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}", advice) from error
    with client:
        yield _WithShipment(client, shipment)


class _WithShipment(Executor):
    """Dask's own executor, with the shipment sent once and added to every task."""

    def __init__(self, client: Any, shipment: Shipment) -> None:
        self._executor = client.get_executor(pure=False)
        # A task and not scattered data, so that it is made again if the worker that holds it dies.
        self._shipment = client.submit(_itself, shipment, pure=False)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = self._executor.submit(fn, *args, shipment=self._shipment)
        return future


def _itself(shipment: Shipment) -> Shipment:
    return shipment
