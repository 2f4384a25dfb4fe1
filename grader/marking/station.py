"""What runs on a Dask worker.

Each of its threads drives one marking process, exactly like a local one: so the sandbox is applied
there, and pytest-timeout has a main thread. A station that is left idle closes itself.
"""

import multiprocessing
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

from grader.errors import InputError
from grader.languages.base import Submission
from grader.marking.basis import grader_version
from grader.marking.pool import LocalPool
from grader.marking.pool_process import Job, mark_in_pool
from grader.marking.safety import require_isolation
from grader.results.model import SubmissionResult, not_graded
from grader.sandbox.isolation import TIERS, probe

IDLE_SECONDS = 10


class Shipment:
    """Not a dataclass or a tuple, which Dask would search through for every task."""

    def __init__(
        self,
        key: str,
        job: Job,
        files: dict[str, bytes],
        folder: str,
        versions: str,
        allow_weak_isolation: bool,
    ) -> None:
        self.key, self.job, self.files, self.folder = key, job, files, folder
        self.versions, self.allow_weak_isolation = versions, allow_weak_isolation


def versions() -> str:
    return f"grader {grader_version()} on Python {sys.version_info.major}.{sys.version_info.minor}"


class _Station:
    def __init__(self, shipment: Shipment) -> None:
        from distributed import get_worker

        if shipment.versions != versions():
            raise InputError(f"it has {versions()}, not {shipment.versions}")
        isolation, job = probe(), shipment.job
        # Every report names the isolation, so none may be marked with less.
        if TIERS.index(isolation.tier) > TIERS.index(job.isolation.tier):
            raise InputError(f"its isolation is {isolation}, weaker than {job.isolation}")
        if not shipment.allow_weak_isolation:
            require_isolation(isolation, job.private)
        # Dask's nanny makes its worker a daemon, and those may not have children. Ours end with it.
        multiprocessing.current_process().daemon = False
        with ExitStack() as stack:
            home = get_worker().local_directory
            root = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=home)))
            (root / shipment.folder).mkdir(parents=True, exist_ok=True)
            for name, data in shipment.files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(data)
            here = Job(job.plan, root / shipment.folder, (*job.private, root), isolation)
            self.pool = stack.enter_context(LocalPool(1).working_on(here))
            self.close = stack.pop_all().close


_idle: dict[_Station, tuple[str, threading.Timer]] = {}
_lock = threading.Lock()


def mark_on_worker(
    batch: list[Submission], shipment: Shipment | None = None
) -> list[SubmissionResult]:
    assert shipment, "the executor adds it"
    try:
        station = _take(shipment.key) or _Station(shipment)
    except InputError as error:
        reason = f"A Dask worker cannot be used: {error.cause}."
        return [not_graded(submission.id, reason) for submission in batch]
    try:
        results = station.pool.submit(mark_in_pool, batch).result()
    except BaseException:
        station.close()
        raise
    timer = threading.Timer(IDLE_SECONDS, _retire, [station])
    with _lock:
        _idle[station] = shipment.key, timer
    timer.start()
    return results


def _take(key: str) -> _Station | None:
    with _lock:
        for station, (its_key, timer) in _idle.items():
            if its_key == key:
                timer.cancel()
                del _idle[station]
                return station
    return None


def _retire(station: _Station) -> None:
    with _lock:
        was_idle = _idle.pop(station, None)
    if was_idle:
        station.close()
