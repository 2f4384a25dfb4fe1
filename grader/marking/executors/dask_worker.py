"""What runs on a Dask worker.

Each of its threads drives one marking process, exactly like a local one: so the sandbox is applied
there, and pytest-timeout has a main thread. A slot that is left idle closes itself.
"""

import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import InputError
from grader.core.results.model import SubmissionResult, not_graded
from grader.core.version import grader_version
from grader.languages.api import Submission
from grader.marking.executors.pool import LocalPool
from grader.marking.executors.pool_process import Job, mark_in_pool
from grader.marking.isolation_policy import require_isolation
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


class _Slot(NamedTuple):
    """A marking process, with the staff's files unpacked for it."""

    pool: LocalPool
    resources: ExitStack


def _open_slot(shipment: Shipment) -> _Slot:
    from distributed import get_worker

    if shipment.versions != versions():
        raise InputError(f"it has {versions()}, not {shipment.versions}")
    isolation, job = probe(), shipment.job
    # Every report names the isolation, so none may be marked with less.
    if TIERS.index(isolation.tier) > TIERS.index(job.isolation.tier):
        raise InputError(f"its isolation is {isolation}, weaker than {job.isolation}")
    if not shipment.allow_weak_isolation:
        require_isolation(isolation, job.private)
    with ExitStack() as stack:
        home = get_worker().local_directory
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=home)))
        (root / shipment.folder).mkdir(parents=True, exist_ok=True)
        for name, data in shipment.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        pool = stack.enter_context(LocalPool(1))
        pool.job = Job(job.plan, root / shipment.folder, (*job.private, root), isolation)
        return _Slot(pool, stack.pop_all())


_idle: dict[_Slot, tuple[str, threading.Timer]] = {}
_lock = threading.Lock()


def mark_on_worker(submission: Submission, shipment: Shipment | None = None) -> SubmissionResult:
    assert shipment, "the executor adds it"
    try:
        slot = _take(shipment.key) or _open_slot(shipment)
    except InputError as error:
        return not_graded(submission.id, f"A Dask worker cannot be used: {error.cause}.")
    try:
        result: SubmissionResult = slot.pool.submit(mark_in_pool, submission).result()
    except BaseException:
        slot.resources.close()
        raise
    timer = threading.Timer(IDLE_SECONDS, _retire, [slot])
    with _lock:
        _idle[slot] = shipment.key, timer
    timer.start()
    return result


def _take(key: str) -> _Slot | None:
    with _lock:
        for slot, (its_key, timer) in _idle.items():
            if its_key == key:
                timer.cancel()
                del _idle[slot]
                return slot
    return None


def _retire(slot: _Slot) -> None:
    with _lock:
        was_idle = _idle.pop(slot, None)
    if was_idle:
        slot.resources.close()
