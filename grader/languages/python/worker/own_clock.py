"""Puts Python's clocks and timeouts on the worker's own time, which stands still while it queues.

Most of the library, such as `subprocess` and `asyncio`, waits in a loop until `time.monotonic`
reaches a deadline. So only the clocks, and the few waits that have no such loop, are replaced.
A replacement must refuse what the original does, or wrong work would pass on this clock alone.
"""

import _thread
import ctypes
import datetime
import gc
import importlib
import math
import mmap
import operator
import os
import signal
import struct
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

_CLOCKS = "time", "monotonic", "perf_counter"
_LAG = 0.01
"""How far the file may be behind. Without this slack, every short sleep would last that long."""


class _Clock:
    def __init__(self, path: str) -> None:
        """`sandbox/own_time.py` keeps the file up to date."""
        with open(path, "rb") as file:
            self._shared = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        os.unlink(path)
        # Named by its process, so that a fork reads the same clock.
        self._cpu_clock = (~os.getpid() << 3) | 2
        self._besides_cpu = 0.0

    def now(self) -> float:
        self._besides_cpu = max(self._besides_cpu, *struct.unpack("d", self._shared))
        return time.clock_gettime(self._cpu_clock) + self._besides_cpu

    def wait(self, attempt: Callable[[float], object], seconds: float) -> bool:
        """Repeats a wait until it succeeds, or until `seconds` have passed on this clock."""
        deadline = self.now() + seconds
        while not attempt(seconds):
            seconds = deadline - self.now()
            # Once ahead of the file, this clock misses what the file counts until that catches up.
            ahead = self._besides_cpu - struct.unpack("d", self._shared)[0]
            if seconds <= max(_LAG - ahead, 0):
                self._besides_cpu += max(seconds, 0)
                return False
        return True


class _Reading:
    """One of the clocks in `time`, carried on from where it stands."""

    def __init__(self, clock: _Clock, real: Callable[[], float]) -> None:
        self._clock, self._offset = clock, real() - clock.now()

    def seconds(self) -> float:
        return self._offset + self._clock.now()

    def nanoseconds(self) -> int:
        return int(self.seconds() * 1e9)


class _Lock:
    """What a `Condition` waits on, and so an `Event`, a `Queue` and a `Future`."""

    def __init__(self, clock: _Clock) -> None:
        self._clock, self._lock = clock, _thread.allocate_lock()

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout <= 0:
            return self._lock.acquire(blocking, timeout)
        return self._clock.wait(lambda left: self._lock.acquire(blocking, left), timeout)

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._lock, name)


class _Waits:
    """The replacements are bound methods, so that like built-ins they can be kept on a class."""

    def __init__(self, clock: _Clock) -> None:
        self._clock, self._sleep, self._setitimer = clock, time.sleep, signal.setitimer
        self._cancel: _Lock | None = None
        self._alarm_at = 0.0

    def sleep(self, seconds: float, /) -> None:
        self._clock.wait(self._sleep, seconds)

    def alarm(self, seconds: int, /) -> int:
        return math.ceil(self.setitimer(signal.ITIMER_REAL, operator.index(seconds))[0])

    def setitimer(self, which: int, seconds: float, interval: float = 0, /) -> tuple[float, float]:
        if which != signal.ITIMER_REAL:
            return self._setitimer(which, seconds, interval)
        now = self._clock.now()
        left, self._alarm_at = max(self._alarm_at - now, 0), now + seconds
        if self._cancel:
            self._cancel.release()
        self._cancel = _Lock(self._clock) if seconds else None
        if self._cancel:
            self._cancel.acquire()
            # Not a `Thread`, which tests would count among the work's.
            _thread.start_new_thread(self._ring, (self._cancel, self._alarm_at, interval))
        return left, interval

    def _ring(self, cancel: _Lock, due: float, interval: float) -> None:
        """May start late, since a long call of a built-in keeps other threads from running."""
        while not cancel.acquire(timeout=max(due - self._clock.now(), 0)):
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGALRM)
            if not interval:
                return
            due = self._clock.now() + interval


def use_own_clock(path: str) -> None:
    clock = _Clock(path)
    waits = _Waits(clock)
    replacements: dict[object, object] = {
        time.sleep: waits.sleep,
        signal.alarm: waits.alarm,
        signal.setitimer: waits.setitimer,
    }
    for name in _CLOCKS:
        reading = _Reading(clock, getattr(time, name))
        replacements[getattr(time, name)] = reading.seconds
        replacements[getattr(time, f"{name}_ns")] = reading.nanoseconds
    _replace_in_modules(replacements)
    _replace_thread_waits(clock)
    _replace_datetime_now(time.time)
    if timeit := sys.modules.get("timeit"):
        importlib.reload(timeit)  # It keeps the clock in default arguments.


def _replace_in_modules(replacements: dict[object, object]) -> None:
    """Also reaches each module that has run `from time import ...`."""
    by_id = {id(real): replacement for real, replacement in replacements.items()}
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        for name, value in list(names.items()):
            if id(value) in by_id:
                setattr(module, name, by_id[id(value)])


def _replace_thread_waits(clock: _Clock) -> None:
    real_join = threading.Thread.join

    def join(thread: threading.Thread, timeout: float | None = None) -> None:
        def has_ended(seconds: float) -> bool:
            real_join(thread, seconds)
            return not thread.is_alive()

        if timeout is None:
            real_join(thread)
        else:
            clock.wait(has_ended, timeout)

    threading.Thread.join = join  # type: ignore[method-assign, assignment]
    vars(threading)["_allocate_lock"] = lambda: _Lock(clock)


def _replace_datetime_now(read_clock: Callable[[], float]) -> None:
    """Changes the built-in class itself, since a subclass would upset `isinstance` and pandas."""
    members = gc.get_referents(vars(datetime.datetime))[0]
    real_utcnow = datetime.datetime.utcnow

    def utcnow(cls: type[datetime.datetime]) -> datetime.datetime:
        real_utcnow()  # For its warning, which may fail a test.
        return cls.now(datetime.UTC).replace(tzinfo=None)

    members["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(read_clock(), tz))
    members["utcnow"] = classmethod(utcnow)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))
