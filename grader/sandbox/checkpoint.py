"""Work that has been loaded, and is held still so that each check can be a fork of it.

It has run the student's code, so nothing that it says is believed. It never runs while a fork has
a test or a case, and before each fork is given its pipes we see that the two share nothing in which
one check could leave word for the next.
"""

import fcntl
import os
import stat
import struct
import termios
from collections.abc import Callable, Mapping

from grader.sandbox import handover, scratch
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.machine import ForkedChannel, ForkingMachine
from grader.sandbox.process import Process
from grader.sandbox.snapshot import Snapshot

_FORK_SECONDS = 20


class Checkpoint:
    def __init__(self, process: Process, request: bytes, release: Callable[[], None]) -> None:
        """Takes the worker over. At `request`, it lets go of its pipes and begins to fork.

        Raises `OSError`, and leaves the worker as it was, if a fork would not be faithful to it.
        """
        channel, machine = process.channel, process.machine
        assert isinstance(channel, ForkedChannel) and isinstance(machine, ForkingMachine)
        channel.catch_up()
        if not channel.handover or not channel.usage.is_alone:
            raise OSError("it has other threads or processes")
        pipes = {os.fstat(descriptor).st_ino for descriptor in channel.descriptors}
        _open_files(channel.pid, pipes)
        machine.tell("hold")
        while machine.next_report()[0] != ("holding",):
            pass
        self.machine, self.given = machine, process.given
        self._request, self._lacks = request, list(channel.usage.lacks)
        self._channel, self._handover, self._release = channel, channel.handover, release
        self._snapshot: Snapshot | None = None
        self._files: dict[str, object] = {}
        self.is_held = True
        process.running = False

    def fork(
        self, limits: ResolvedLimits, files: Mapping[str, bytes], may_be_held: bool
    ) -> ForkedChannel | None:
        """Returns None if the work must be loaded again instead. The machine must be idle."""
        channel = None
        try:
            if self._snapshot:
                self._require_no_word_left()
                self._snapshot.restore()
            else:
                self._channel.send(self._request + b"\n")
            channel = self.machine.fork(self._channel.inner_pid, limits, _FORK_SECONDS)
            if channel is None:
                return None
            # Neither of the two runs now, so what we see of them and their folder stays so.
            self._channel.disconnect()
            self._files = _open_files(self._channel.pid, set())
            if not self._snapshot:
                self._snapshot = Snapshot(self.machine.writable.values(), self.machine.mount_points)
            elif files:
                self._snapshot.restore()
            scratch.rearrange(self.machine.folder, files, ())
            channel.connect(self._handover, b".", may_be_held)
        except OSError:
            if channel:
                channel.end()
            return None
        channel.usage.lacks += self._lacks
        self.machine.tell("go")
        return channel

    def _require_no_word_left(self) -> None:
        unread = struct.unpack("i", fcntl.ioctl(self._handover, termios.TIOCOUTQ, bytes(4)))[0]
        if unread or _open_files(self._channel.pid, set()) != self._files:
            raise OSError("the last fork changed what it shares with its parent")

    def close(self) -> None:
        if self.is_held:
            self.is_held = False
            self._channel.disconnect()
            self._handover.close()
            self.machine.drop(self._channel.inner_pid)
            self._release()


def _open_files(pid: int, pipes: set[int]) -> dict[str, object]:
    """Describes what a process has open. Raises `OSError` if a fork would share any contents."""
    with open(f"/proc/{pid}/maps", "rb") as maps:
        for line in maps.read().split(b"\n"):
            # The C library maps its table of character sets so.
            if line.partition(b" ")[2][3:4] == b"s" and not line.endswith(b"gconv-modules.cache"):
                raise OSError("it has shared memory")
    files: dict[str, object] = {}
    for entry in os.scandir(f"/proc/{pid}/fd"):
        status = entry.stat()
        if entry.name == str(handover.DESCRIPTOR) and stat.S_ISSOCK(status.st_mode):
            files[entry.name] = status.st_ino
        elif stat.S_ISCHR(status.st_mode) or status.st_ino in pipes:
            continue
        elif status.st_nlink and stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR):
            with open(f"/proc/{pid}/fdinfo/{entry.name}", "rb") as details:
                state = details.read()
            if b"\nlock:" in state:  # SQLite takes one for a transaction.
                raise OSError("it holds a lock on a file")
            files[entry.name] = status.st_ino, state
        else:
            raise OSError("it has a pipe, a socket or a deleted file open")
    return files
