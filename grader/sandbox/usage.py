"""What a worker is using, as seen from outside it.

psutil is slow to import, and on Linux a worker that ends within one tick has no need of it.
"""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path


class Usage:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._seconds = 0.0
        self._frozen = False

    def freeze(self) -> None:
        """Keeps the CPU time as it is now. Once the process is reaped, its id may be another's."""
        self.cpu_seconds()
        self._frozen = True

    def cpu_seconds(self) -> float:
        if self._frozen:
            return self._seconds
        if sys.platform == "linux":
            # The process's own CPU clock, as clock_getcpuclockid(3) names it: exact and cheap.
            with suppress(OSError):
                self._seconds = time.clock_gettime((~self._pid << 3) | 2)
                return self._seconds
        import psutil

        with suppress(psutil.Error):
            self._seconds = sum(psutil.Process(self._pid).cpu_times()[:2])
        return self._seconds

    def memory_and_threads(self) -> tuple[int, int]:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            return process.memory_info().rss, process.num_threads()
        return 0, 0

    def threads(self) -> int:
        """Counts threads, cheaply enough to ask after every batch of calls."""
        if sys.platform == "linux":
            with suppress(OSError):
                return os.stat(f"/proc/{self._pid}/task").st_nlink - 2
        return self.memory_and_threads()[1]

    def deleted_bytes(self) -> int:
        """Files that are still open but no longer show in the scratch folder."""
        sizes = {}
        with suppress(OSError):
            for entry in list(os.scandir(f"/proc/{self._pid}/fd")):
                with suppress(FileNotFoundError):
                    if (status := entry.stat()).st_nlink == 0:
                        sizes[status.st_ino] = status.st_size
        return sum(sizes.values())

    def is_waiting(self, used_cpu: bool) -> bool:
        """Tells whether it sleeps by choice, and is not just queueing for a busy processor."""
        if sys.platform != "linux":
            return not used_cpu
        try:
            stats = [task.read_bytes() for task in Path(f"/proc/{self._pid}/task").glob("*/stat")]
        except OSError:
            return False
        return not any(stat.rpartition(b") ")[2][:1] in b"RD" for stat in stats)

    def is_suspended(self) -> bool:
        import psutil

        with suppress(psutil.Error):
            return bool(psutil.Process(self._pid).status() == psutil.STATUS_STOPPED)
        return False

    def exits_within(self, seconds: float) -> bool:
        import psutil

        deadline = time.monotonic() + seconds
        with suppress(psutil.Error):
            while psutil.Process(self._pid).status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.0005)
        return True
