"""What a worker and its children are using, as seen from outside them.

psutil is slow to import, and on Linux a worker that ends within one tick has no need of it.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path


class Usage:
    """A keeper tells of the children. With none, as in the portable tier, they go uncounted."""

    def __init__(self, pid: int, keeper: int = 0) -> None:
        self._pid, self._keeper = pid, keeper
        self._seconds = {pid: 0.0}
        """The CPU time of each process that is running, when it was last read."""
        self._finished_seconds = 0.0
        self.follows_children = False
        self.has_exited = self.killed_itself = False
        self.was_killed = False
        """Something outside killed one of the processes."""
        self.too_many = ""
        self.lacks: list[str] = []

    def add(self, pid: int) -> None:
        self._seconds[pid] = 0.0

    def remove(self, pid: int, seconds: float) -> None:
        del self._seconds[pid]
        self._finished_seconds += seconds

    def freeze(self) -> None:
        """Keeps the CPU time as it is now. Once a process is reaped, its id may be another's."""
        self._finished_seconds = self.cpu_seconds()
        self._seconds.clear()

    @property
    def is_alone(self) -> bool:
        return list(self._seconds) == [self._pid] and self.threads() == 1

    def cpu_seconds(self) -> float:
        for pid in self._seconds:
            self._seconds[pid] = _cpu_seconds(pid) or self._seconds[pid]
        return self._finished_seconds + sum(self._seconds.values())

    def children_cpu_seconds(self) -> float:
        """Returns the part of `cpu_seconds`, as last read, that is not the worker's itself."""
        return self._finished_seconds + sum(
            seconds for pid, seconds in self._seconds.items() if pid != self._pid
        )

    def has_more_memory_than(self, most: int) -> bool:
        import psutil

        def total(shares: bool) -> int:
            used = 0
            for pid in self._seconds:
                with suppress(psutil.Error):
                    process = psutil.Process(pid)
                    used += _share_of(process) if shares else process.memory_info().rss
            return used

        def _share_of(process: psutil.Process) -> int:
            try:
                return int(process.memory_full_info().pss)
            except psutil.AccessDenied:
                return int(process.memory_info().rss)

        # Forks share most of their pages. Counting each page once is slow, and seldom needed.
        return total(shares=False) > most and (len(self._seconds) == 1 or total(shares=True) > most)

    def threads(self) -> int:
        """Counts threads, as if they were all one process's. It is cheap on Linux."""
        return 1 + sum(max(_threads(pid) - 1, 0) for pid in self._seconds)

    def deleted_bytes(self) -> int:
        """Measures the files that are still open but no longer show in any folder."""
        sizes = {}
        for pid in self._seconds:
            with suppress(OSError):
                for entry in list(os.scandir(f"/proc/{pid}/fd")):
                    with suppress(FileNotFoundError):
                        if (status := entry.stat()).st_nlink == 0:
                            sizes[status.st_ino] = status.st_size
        return sum(sizes.values())

    def is_waiting(self, used_cpu: bool) -> bool:
        """Returns True if every task sleeps by choice, and none queues for a busy processor."""
        if sys.platform != "linux":
            return not used_cpu
        # A task that has stopped for the keeper is as busy as the keeper is.
        pids = [*self._seconds, self._keeper] if self._keeper else self._seconds
        try:
            states = [_state(task) for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()]
        except OSError:
            return False
        return not any(state in b"RD" for state in states)

    def is_suspended(self) -> bool:
        import psutil

        with suppress(psutil.Error):
            status = psutil.Process(self._pid).status()
            return status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        return False


def _cpu_seconds(pid: int) -> float:
    if sys.platform == "linux":
        # The process's own CPU clock, as clock_getcpuclockid(3) names it: exact and cheap.
        with suppress(OSError):
            return time.clock_gettime((~pid << 3) | 2)
        if not os.path.exists(f"/proc/{pid}"):
            return 0
    import psutil

    with suppress(psutil.Error):
        return float(sum(psutil.Process(pid).cpu_times()[:2]))
    return 0


def _threads(pid: int) -> int:
    if sys.platform == "linux":
        with suppress(OSError):
            return os.stat(f"/proc/{pid}/task").st_nlink - 2
        return 0
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).num_threads()
    return 0


def _state(task: Path) -> bytes:
    return (task / "stat").read_bytes().rpartition(b") ")[2][:1]
