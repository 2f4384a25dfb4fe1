"""Tidies up after a portable sandbox whose own process was killed.

It is told each worker's id, and the id negated once that worker has been ended. When its input
closes, for whatever reason, it kills the workers that remain and removes the scratch folders.
"""

import os
import signal
import sys
from contextlib import suppress

from grader.sandbox import scratch


def kill_family(pid: int) -> None:
    """Kills a worker, its descendants, and any orphans still in its process group."""
    import psutil

    with suppress(psutil.Error):
        worker = psutil.Process(pid)
        for process in worker, *worker.children(recursive=True):
            with suppress(psutil.Error):
                process.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    workers: set[int] = set()
    for number in map(int, sys.stdin):
        if number > 0:
            workers.add(number)
        else:
            workers.discard(-number)
    for pid in workers:
        kill_family(pid)
    scratch.remove(sys.argv[-1])
