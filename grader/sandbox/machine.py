"""Linux: the trusted side of a small machine, and the pipes to the worker that runs in it."""

import marshal
import os
import resource
import select
import socket
import struct
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from grader.core.errors import GraderError
from grader.sandbox import confine, host, scratch
from grader.sandbox.channel import KILLED, MEGABYTE, Launch, ResolvedLimits
from grader.sandbox.isolation import Isolation
from grader.sandbox.usage import Usage

_CHUNK = 1 << 16
_REPLY_SECONDS = 120
_CREDENTIALS = struct.Struct("3i")


def socket_pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def one_way_sockets() -> tuple[socket.socket, socket.socket]:
    """Returns our end and a worker's, of a socket on which that worker can send nothing."""
    ours, theirs = socket_pair()
    ours.shutdown(socket.SHUT_RD)
    return ours, theirs


class ForkingMachine:
    """Runs one worker at a time. What that leaves is cleared away before the next."""

    def __init__(self, isolation: Isolation, parent_folder: str) -> None:
        self.isolation = isolation
        self.root = tempfile.mkdtemp(prefix="", dir=parent_folder)
        self.folder = f"{self.root}/home"
        self.writable = {
            self.folder: self.folder,
            "/tmp": f"{self.root}/tmp",
            "/dev/shm": f"{self.root}/shm",
        }
        for folder in self.writable.values():
            os.mkdir(folder, 0o700)
        if isolation.separate_user:
            os.chmod(self.root, 0o711)
        self.control, self._their_control = socket_pair()
        self._handover, self._their_handover = one_way_sockets()
        self.control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, isolation.namespaces)
        self._poll = select.poll()
        self._poll.register(self.control, select.POLLIN)
        self.mount_points: set[str] = set()
        self.keeper = self._spawner = self._preloaded = 0

    @contextmanager
    def keepers_sockets(self) -> Iterator[list[int]]:
        with self._their_control, self._their_handover:
            yield [self._their_control.fileno(), self._their_handover.fileno()]

    def await_keeper(self, preloaded: int) -> None:
        self._preloaded = preloaded
        (_, self._spawner, _), self.keeper = self.next_report()
        for folder in self.writable.values():
            self.mount_points.update(f"{folder}/{name}" for name in os.listdir(folder))

    def start(self, launch: Launch, limits: ResolvedLimits) -> "ForkedChannel":
        # One byte over, so that a file which reaches the limit is seen to be too large.
        rlimits = {
            resource.RLIMIT_FSIZE: int(limits.scratch_mb * MEGABYTE) + 1,
            resource.RLIMIT_NOFILE: host.OPEN_FILES,
        }
        if launch.entry:
            # A JVM reserves far more than it uses, so another program's memory is only watched.
            rlimits[resource.RLIMIT_AS] = limits.memory_mb * MEGABYTE + self._preloaded
            rlimits[resource.RLIMIT_STACK] = host.STACK
        channel = self.fork(self._spawner, limits)
        if channel is None:
            raise GraderError("The process that workers are forked from was killed.")
        request = marshal.dumps((launch.argv, dict(launch.environment), rlimits))
        channel.connect(self._handover, request, launch.may_be_held)
        channel.await_confinement()
        return channel

    def fork(
        self, parent: int, limits: ResolvedLimits, seconds: float = _REPLY_SECONDS
    ) -> "ForkedChannel | None":
        """Has a parent fork a worker, which has no pipes yet. Returns None if it does not."""
        self.tell("fork", parent, limits.processes)
        if not self.has_report(seconds):
            self.tell("drop", parent)
        (kind, *details), outer_pid = self.next_report()
        return ForkedChannel(self, details[0], outer_pid) if kind == "born" else None

    def tell(self, *command: str | int) -> None:
        try:
            self.control.send(marshal.dumps(command))
        except OSError as error:
            raise _keeper_gone() from error

    def drop(self, parent: int) -> None:
        with suppress(GraderError):
            self.tell("drop", parent)

    def has_report(self, seconds: float) -> bool:
        return bool(self._poll.poll(seconds * 1000))

    def next_report(self) -> tuple[tuple[Any, ...], int]:
        """Returns the keeper's next report, and the host's pid for the process that it is about."""
        try:
            data, attached, _, _ = self.control.recvmsg(8192, socket.CMSG_SPACE(_CREDENTIALS.size))
            report = marshal.loads(data)
        except (OSError, EOFError) as error:
            raise _keeper_gone() from error
        if report[0] == "failed":
            raise GraderError(f"The sandbox could not be applied: {report[1]}")
        if attached:
            return report, _CREDENTIALS.unpack(attached[0][2])[0]
        return report, report[-1] if report[0] in ("ready", "born") else 0

    def clear(self) -> None:
        for folder in self.writable.values():
            os.chmod(folder, 0o700)
            scratch.empty(folder, self.mount_points)

    def close(self) -> None:
        with suppress(OSError):
            self.control.shutdown(socket.SHUT_RDWR)
        for end in self.control, self._handover, self._their_control, self._their_handover:
            end.close()


def _keeper_gone() -> GraderError:
    return GraderError("The worker's keeper was killed from outside; the machine may lack memory.")


class ForkedChannel:
    def __init__(self, machine: ForkingMachine, inner_pid: int, pid: int) -> None:
        self.pid, self.inner_pid, self._machine = pid, inner_pid, machine
        self.usage = Usage(pid, machine.keeper)
        self.usage.follows_children = machine.isolation.traces
        self.handover: socket.socket | None = None
        """On which its own forks would get their pipes, if it may be held as their parent."""
        self._running = {inner_pid: pid}
        self._exit_code: int | None = None
        self._unsent, self._is_last = memoryview(b""), False
        self.descriptors: set[int] = set()
        self._poll = select.poll()

    def connect(self, handover: socket.socket, request: bytes, may_be_held: bool) -> None:
        (stdin, self._requests), (self._replies, stdout) = os.pipe(), os.pipe()
        self._printed, stderr = os.pipe()
        self.descriptors = {self._requests, self._replies, self._printed}
        theirs = [stdin, stdout, stderr]
        if may_be_held:
            self.handover, their_handover = one_way_sockets()
            theirs.append(their_handover.detach())
        try:
            if self._machine.isolation.separate_user:
                # Opening /dev/stdout checks the pipe's own permissions.
                for pipe, mode in (stdin, 0o644), (stdout, 0o622), (stderr, 0o622):
                    os.fchmod(pipe, mode)
            socket.send_fds(handover, [request], theirs, socket.MSG_DONTWAIT)
        except BaseException:
            self.end()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        for descriptor in self._replies, self._printed, self._machine.control.fileno():
            self._poll.register(descriptor, select.POLLIN)
        os.set_blocking(self._requests, False)

    def await_confinement(self) -> None:
        if os.read(self._replies, len(confine.DONE)) != confine.DONE:
            cause = os.read(self._printed, _CHUNK).decode(errors="replace")
            self.end()
            raise GraderError(f"The sandbox could not be applied: {cause}")

    def send(self, data: bytes) -> None:
        self._unsent = memoryview(bytes(self._unsent) + data)
        self._poll.register(self._requests, select.POLLOUT)
        self._write()

    def close_input(self) -> None:
        self._is_last = True
        self.send(b"")

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._requests, self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._poll.unregister(self._requests)
            if self._is_last:
                self.descriptors.remove(self._requests)
                os.close(self._requests)

    def read(self, timeout: float) -> tuple[bytes | None, bytes]:
        reply: bytes | None = b""
        printed = b""
        for descriptor, _ in self._poll.poll(timeout * 1000):
            if descriptor == self._requests:
                self._write()
            elif descriptor == self._replies:
                reply = os.read(descriptor, _CHUNK) or None
            elif descriptor != self._printed:
                self.catch_up()
            elif not (printed := os.read(descriptor, _CHUNK)):
                self._poll.unregister(descriptor)
        return reply, printed

    def catch_up(self) -> None:
        """Takes in what the keeper has reported so far."""
        for _ in range(100):
            if not self._machine.has_report(0):
                return
            self._take_report()

    def _take_report(self) -> None:
        report, pid = self._machine.next_report()
        match report:
            case "born", inner_pid:
                self._running[inner_pid] = pid
                self.usage.add(pid)
            case "exited", inner_pid, code, seconds, is_own_doing:
                self.usage.remove(self._running.pop(inner_pid), seconds)
                self.usage.was_killed |= code in KILLED and not is_own_doing
                if inner_pid == self.inner_pid and self._exit_code is None:
                    self._exit_code, self.usage.has_exited = code, True
                    self.usage.killed_itself = is_own_doing
            case "too many", what:
                self.usage.too_many = what
            case "lacks", "tmp", folder:
                if os.path.isdir(folder):
                    has_own = self._machine.isolation.namespaces
                    self.usage.lacks.append("host folder" if has_own else "tmp")
            case "lacks", what, _:
                self.usage.lacks.append(what)

    def exits_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self._exit_code is None:
            left = deadline - time.monotonic()
            if left <= 0 or not self._machine.has_report(left):
                return False
            self._take_report()
        return True

    def end(self) -> int:
        try:
            if self._running:
                self._machine.tell("end")
            while self._running:
                self._take_report()
        finally:
            self.disconnect()
            if self.handover:
                self.handover.close()
        return self._exit_code or 0

    def disconnect(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())
