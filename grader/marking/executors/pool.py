"""The processes that mark a class on this machine.

Each has its own pipes and is driven by a thread, so one that dies, even in the middle of a message,
costs only the task that it had. The standard library's pool breaks as a whole, or hangs.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from grader.core.results.model import SubmissionResult
from grader.languages.api import Submission
from grader.marking.executors.dispatch import mark_with
from grader.marking.executors.pool_process import Job, mark_in_pool
from grader.sandbox.interpreter import OUT_OF_REACH_OF_CTRL_C

_MAX_WARMED_UP = 4
"""The size of the class is not known while planning, and it may be small."""
_BOOTSTRAP = """\
import gc, sys
gc.disable()  # Until `main` has loaded the job: nothing before that becomes garbage.
sys.path[:] = sys.argv[2:]
from grader.marking.executors.pool_process import main
main(sys.argv[1])
"""


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalPool(Executor):
    def __init__(self, jobs: int | None = None) -> None:
        self.job: Job | None = None
        """Set before the first task that marks. Processes may be started before it is known."""
        self._jobs = jobs or available_cores()
        # With a core to spare, the kernel is left to choose.
        pinned = self._jobs == available_cores()
        self.processes = [_Process(number if pinned else None) for number in range(self._jobs)]
        self._idle: queue.LifoQueue[_Process] = queue.LifoQueue()
        for process in reversed(self.processes):
            self._idle.put(process)
        self._threads = ThreadPoolExecutor(self._jobs)

    def warm_up(self) -> None:
        """Has processes load their code now, on the cores that planning leaves idle."""
        for process in self.processes[:_MAX_WARMED_UP]:
            process.start()

    def mark(self, job: Job, submissions: Iterable[Submission]) -> Iterator[SubmissionResult]:
        self.job = job
        return mark_with(self, mark_in_pool, submissions, self._jobs * 2)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._threads.submit(self._call, (fn, args, kwargs))

    def _call(self, task: object) -> Any:
        process = self._idle.get()
        try:
            return process.call(self.job, task)
        finally:
            self._idle.put(process)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Ends every process at once, whatever it is doing."""
        for process in self.processes:
            process.dismiss()
        self._threads.shutdown(cancel_futures=True)
        for process in self.processes:
            process.reap()


class _Process:
    """One marking process, which is started when it is needed, and again if it has died."""

    def __init__(self, core: int | None) -> None:
        self.popen: subprocess.Popen[bytes] | None = None
        self._core, self._has_job, self._dismissed = core, False, False
        self._starting = threading.Lock()

    def start(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._dismissed:
                raise BrokenExecutor("The pool has been shut down.")
            if not self.popen:
                core = "" if self._core is None else str(self._core)
                self._has_job = False
                self.popen = subprocess.Popen(
                    [sys.executable, "-P", "-c", _BOOTSTRAP, core, *sys.path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    # Staff tests must see sets in the same order in every process.
                    env=os.environ | {"PYTHONHASHSEED": "0"},
                    **OUT_OF_REACH_OF_CTRL_C,
                )
            return self.popen

    def call(self, job: Job | None, task: object) -> Any:
        popen = self.start()
        assert popen.stdin and popen.stdout
        messages = [pickle.dumps(message) for message in ([task] if self._has_job else [job, task])]
        self._has_job = True
        try:
            for message in messages:
                pickle.dump(message, popen.stdin)
            popen.stdin.flush()
            error, result = pickle.load(popen.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError) as cause:
            self.reap()
            raise BrokenExecutor("A marking process died.") from cause
        if error:
            raise error
        return result

    def dismiss(self) -> None:
        """Closes its input, at which it tidies up and exits."""
        with self._starting, suppress(OSError):
            self._dismissed = True
            if self.popen and self.popen.stdin:
                self.popen.stdin.close()

    def reap(self) -> None:
        popen, self.popen = self.popen, None
        if popen:
            with suppress(OSError), popen:
                pass  # Leaving the block closes its pipes and waits for it.
