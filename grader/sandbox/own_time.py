"""Tells a worker how much time has been its own: what it computed, and what it slept.

The worker reads its own CPU clock. Only from outside can the rest be seen, which is the CPU time of
its children, and the time for which none of its tasks wanted a processor.
"""

import os
import struct
import time

from grader.sandbox.usage import Usage

INTERVAL = 0.005


class OwnTimeFile:
    """Holds one number of seconds, which `languages/python/worker/own_clock.py` reads."""

    def __init__(self, folder: str, usage: Usage) -> None:
        # The work may have run in this folder, so the name is one that it cannot have taken.
        self.path = os.path.join(folder, f".clock-{os.urandom(8).hex()}")
        self._file = open(self.path, "xb", buffering=0)  # noqa: SIM115
        os.chmod(self._file.fileno(), 0o644)
        self._usage, self._slept = usage, 0.0
        self._updated_at, self._cpu = time.monotonic(), usage.cpu_seconds()
        self.update()

    def update(self) -> None:
        now, cpu = time.monotonic(), self._usage.cpu_seconds()
        if self._usage.is_waiting(used_cpu=cpu > self._cpu):
            self._slept += max(now - self._updated_at - (cpu - self._cpu), 0)
        self._updated_at, self._cpu = now, cpu
        seconds = self._slept + self._usage.children_cpu_seconds()
        os.pwrite(self._file.fileno(), struct.pack("d", seconds), 0)

    def close(self) -> None:
        self._file.close()
