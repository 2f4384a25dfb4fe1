"""One running worker, with all that it starts, held to its limits from outside.

CPU time is what counts, so that a busy machine changes no mark. Behind it stands a wall clock that
runs only while the worker sleeps or blocks. A worker that is merely starved of CPU for a very long
time is our failure, not the student's.
"""

import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, NoReturn

from grader.core.errors import GraderError
from grader.sandbox import cpu_affinity, host, own_time, scratch
from grader.sandbox.channel import KILLED, MEGABYTE, Channel, Machine, ResolvedLimits
from grader.sandbox.host import MAX_THREADS, HostFault, HostLog

MAX_REPLY_MB = 16
WAITING_GRACE = 5
_TICK = 0.05
_WINDOWS_CRASH = 0xC0000000
_DRIP = 512
_HARMLESS_DELAY, _HARMLESS_SHARE = 0.02, 0.05
"""Even on a quiet machine, a worker queues for some seconds and some share of its time."""


class Stopped(BaseException):
    """The worker is gone. Not an `Exception`, so that `pytest.raises` cannot swallow it."""

    def __init__(self, what_happened: str, limit: str = "", printed: str = "") -> None:
        super().__init__(what_happened)
        self.what_happened, self.limit, self.printed = what_happened, limit, printed
        self.ran_out = False
        """It was a whole program, and had read past the end of its input."""


class Budget(NamedTuple):
    """The time that is allowed, and how much of it has gone."""

    seconds: float
    call_seconds: float | None
    cpu_used: float
    waited: float


class Process:
    def __init__(
        self,
        channel: Channel,
        limits: ResolvedLimits,
        machine: Machine,
        given: tuple[int, int],
        confined: bool,
        release: Callable[[], None],
        log: HostLog,
    ) -> None:
        """`given` is the bytes and entries that we put in the machine, which do not count."""
        self.limits, self.machine, self.folder = limits, machine, machine.folder
        self.channel = channel
        self.filter_printed: Callable[[bytes], bytes] | None = None
        """Sees all that it prints, and returns what is to count as its output."""
        self._confined, self._release, self._log = confined, release, log
        self._usage = channel.usage
        self.is_fork = False
        """It is a fork of a `Checkpoint`, so the work has run in its folder already."""
        self._exit_code: int | None = None
        self._replies: deque[bytes] = deque()
        self._partial = bytearray()
        self._last_printed = b""
        self._own_time: own_time.OwnTimeFile | None = None
        self.given = given
        self.running = True
        self.on_close: Callable[[], None] | None = None
        """Called when it has ended, while its folder is still as it left it."""
        self.allow(limits.seconds, limits.call_seconds)

    def allow(self, seconds: float, call_seconds: float | None = None) -> None:
        """Starts a new time budget."""
        self._seconds, self._call_seconds = seconds, call_seconds
        self._cpu_at_start = self._cpu_at_tick = self._usage.cpu_seconds()
        self._cpu_carried = self._waited = self._elapsed = 0.0
        self._last_tick = self._allowed_at = time.monotonic()
        self._was_waiting = False
        self.begin_call()

    def budget(self, free_seconds: float) -> Budget:
        """Returns the budget as it stands, with up to `free_seconds` of this process forgiven."""
        used = self._cpu_carried + max(self.own_cpu_seconds() - free_seconds, 0)
        return Budget(self._seconds, self._call_seconds, used, self._waited)

    def resume(self, budget: Budget) -> None:
        """Goes on with the budget of an earlier process."""
        self.allow(budget.seconds, budget.call_seconds)
        self._cpu_carried, self._waited = budget.cpu_used, budget.waited

    def begin_call(self) -> None:
        self._printed, self._waited_in_call = 0, 0.0
        self._cpu_at_call: float | None = None

    def cpu_seconds(self) -> float:
        """Returns what has been used since the budget started."""
        return self._cpu_carried + self.own_cpu_seconds()

    def own_cpu_seconds(self) -> float:
        return self._usage.cpu_seconds() - self._cpu_at_start

    def was_starved(self) -> bool:
        """Returns True if the worker has queued for a processor since the budget started.

        Only Linux tells queueing from sleeping.
        """
        passed = (self._last_tick if self._was_waiting else time.monotonic()) - self._allowed_at
        queued = passed - self.own_cpu_seconds() - self._waited
        return sys.platform == "linux" and queued > _HARMLESS_DELAY + _HARMLESS_SHARE * passed

    def share_own_time(self) -> str:
        """Returns the path of a file from which the worker can keep a clock that ignores load."""
        self._own_time = own_time.OwnTimeFile(self.folder, self._usage)
        return self._own_time.path

    def note_host_fault(self, fault: HostFault) -> None:
        self._log.faults.append((fault, self.limits))

    def send(self, line: bytes) -> None:
        self.channel.send(line + b"\n")

    def type_in(self, data: bytes) -> None:
        """Gives a plain program the whole of its standard input."""
        self.channel.send(data)
        self.channel.close_input()

    def give(self, files: Mapping[str, bytes], unwanted: Iterable[str]) -> None:
        """Changes what is in its folder. It is only for a process that has run no student code."""
        scratch.rearrange(self.folder, files, unwanted)
        self.given = scratch.measure(self.machine.root, 10**6)

    def receive_many(self, most: int, unhurried: bool) -> list[bytes]:
        """Returns at least one line."""
        if unhurried and not self._replies:
            cpu_affinity.let_replies_gather()
        lines = [self.receive(), *self._replies]
        self._replies = deque(lines[most:])
        return lines[:most]

    def receive(self) -> bytes:
        """Returns the next line from the worker, or raises `Stopped`."""
        while not self._replies:
            due = self._last_tick + _TICK
            timeout = max(due - time.monotonic(), 0)
            if self._own_time:
                self._own_time.update()
                timeout = min(timeout, own_time.INTERVAL)
            reply, printed = self.channel.read(timeout)
            if printed:
                self._count_output(printed)
            if reply is None:
                self._died()
            self._split(reply)
            # Its children may be holding the pipe open.
            if self._usage.has_exited and not reply and not printed and time.monotonic() >= due:
                self._died()
            if time.monotonic() >= due:
                # A trickle of bytes that never makes a reply must not hold back the wall clock.
                self._tick(silent=not self._replies and len(reply) < _DRIP)
        return self._replies.popleft()

    def read_to_exit(self, output: bytearray, errors: bytearray) -> int:
        """Collects the reply pipe in `output` and the rest in `errors`. Returns the exit status."""
        self.begin_call()
        while True:
            due = self._last_tick + _TICK
            written, printed = self.channel.read(max(due - time.monotonic(), 0))
            output += written or b""
            errors += printed
            self._printed += len(written or b"")
            self._count_output(printed)
            if written is None:
                break
            if time.monotonic() >= due:
                self._tick(silent=len(written) < _DRIP)
        # It may have closed the pipe and gone on working.
        while not self.channel.exits_within(_TICK):
            errors += (printed := self.channel.read(0)[1])
            self._count_output(printed)
            self._tick(silent=True)
        self.settle()
        self._exit_code = self.channel.end()
        self._check_exit(self._exit_code)
        return self._exit_code

    def _split(self, data: bytes) -> None:
        *lines, rest = data.split(b"\n")
        if lines:
            lines[0] = bytes(self._partial) + lines[0]
            self._partial.clear()
        self._partial += rest
        if max(len(self._partial), len(lines[0]) if lines else 0) > MAX_REPLY_MB * MEGABYTE:
            self.stop(f"returned more than {MAX_REPLY_MB} MB", "result size")
        self._replies += lines

    def _count_output(self, printed: bytes) -> None:
        if self.filter_printed:
            printed = self.filter_printed(printed)
        self._printed += len(printed)
        self._last_printed = (self._last_printed + printed)[-1000:]
        if self._printed > self.limits.output_mb * MEGABYTE:
            self.stop(f"printed more than the {self.limits.output_mb:g} MB allowed", "output")

    def _tick(self, silent: bool) -> None:
        now, cpu = time.monotonic(), self._usage.cpu_seconds()
        # A long gap means that we were suspended or busy, which says nothing about the worker.
        gap, self._last_tick = min(now - self._last_tick, 2 * _TICK), now
        self._elapsed += gap
        self._was_waiting = silent and self._usage.is_waiting(used_cpu=cpu > self._cpu_at_tick)
        if self._was_waiting:
            self._waited += gap
            self._waited_in_call += gap
        self._cpu_at_tick = cpu
        if self._cpu_at_call is None:
            self._cpu_at_call = cpu
        if self._call_seconds:
            self._check_time(cpu - self._cpu_at_call, self._waited_in_call, self._call_seconds)
        self.settle(self._usage.deleted_bytes())
        if self._usage.has_more_memory_than(self.limits.memory_mb * MEGABYTE):
            self.out_of_memory()
        if self._elapsed > 30 * self._seconds + 120:
            self.close()
            raise GraderError("The machine was too busy to give this code its CPU time.")

    def settle(self, deleted_bytes: int = 0) -> None:
        """Applies the limits now, so that ending between two ticks does not escape them."""
        self._check_time(self.cpu_seconds(), self._waited, self._seconds)
        self._check_tasks()
        given_size, given_entries = self.given
        size, entries = scratch.measure(self.machine.root, given_entries + scratch.MAX_ENTRIES)
        if entries - given_entries > scratch.MAX_ENTRIES:
            self.stop(f"made more than the {scratch.MAX_ENTRIES} files allowed", "scratch space")
        if size + deleted_bytes - given_size > self.limits.scratch_mb * MEGABYTE:
            self.out_of_space()

    def _check_tasks(self) -> None:
        if self._usage.too_many == "processes":
            most = self.limits.processes
            self.stop(f"had more than the {most} processes allowed at once", "process")
        if self._usage.too_many or self._usage.threads() > MAX_THREADS:
            self.stop(f"started more than {MAX_THREADS} threads", "thread")

    def _check_time(self, cpu: float, waited: float, seconds: float) -> None:
        if cpu > seconds:
            self.stop(f"used more than the {seconds:g} s of CPU time allowed", "CPU time")
        if waited > seconds + WAITING_GRACE:
            if self._usage.is_suspended():
                self.note_host_fault("signal")
            waiting = f"slept or waited for more than {seconds + WAITING_GRACE:g} s"
            self.stop(f"{waiting}, the wall-clock time allowed", "wall-clock time")

    def out_of_memory(self) -> NoReturn:
        self.stop(f"needed more than the {self.limits.memory_mb} MB of memory allowed", "memory")

    def out_of_space(self) -> NoReturn:
        allowed = f"{self.limits.scratch_mb:g} MB of files allowed"
        self.stop(f"wrote more than the {allowed}", "scratch space")

    def stop(self, what_happened: str, limit: str = "") -> NoReturn:
        self.close()
        raise Stopped(what_happened, limit, self._last_printed.decode(errors="replace"))

    def _died(self) -> NoReturn:
        # The pipe closes just before the exit, and our own kill must not be taken for its cause.
        alive = not self.channel.exits_within(1)
        if self._usage.too_many:
            self._check_tasks()
        code = self.close()
        if alive:
            self.stop("closed the pipe that carries its answers")
        self._check_exit(code)
        self.stop(f"ended the whole program with exit status {code}")

    def _check_exit(self, code: int) -> None:
        """Raises if the process did not end by its own choice."""
        if code in KILLED and self._usage.killed_itself:
            self.stop(f"was ended by a signal of its own ({signal.Signals(-code).name})")
        if code in KILLED:
            self.close()
            by = "from outside" if self._confined else "from outside, or by its own code"
            raise GraderError(f"The worker was killed {by}; the machine may lack memory.")
        if code < 0 and host.ended_by_ulimit(-code):
            self.close()
            raise GraderError("The worker was stopped by `ulimit -t`, which is too low here.")
        if self._confined and not self._usage.follows_children and code == -signal.SIGSYS:
            self._usage.lacks.append("processes")
            self.stop("tried to start a process")
        if code >= _WINDOWS_CRASH:
            self.note_host_fault("signal")
            self.stop(f"crashed (0x{code:X})")
        if code < 0:
            self.note_host_fault("overflow" if -code == signal.SIGSEGV else "signal")
            names = {number.value: number.name for number in signal.Signals}
            self.stop(f"crashed ({names.get(-code, f'signal {-code}')})")

    def close(self) -> int:
        if not self.running:
            self._report_to_log()
            return 0
        self.running = False
        if self._own_time:
            self._own_time.close()
        code = self.channel.end() if self._exit_code is None else self._exit_code
        self._report_to_log()
        if self.on_close:
            self.on_close()
        self._release()
        return code

    def _report_to_log(self) -> None:
        self._log.lacks += self._usage.lacks
        self._usage.lacks.clear()
        if self._usage.was_killed:
            self._usage.was_killed = False
            self.note_host_fault("signal")
