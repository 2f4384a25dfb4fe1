"""Linux: workers forked from the template process."""

import marshal
import os
import select
import socket
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from grader.core.errors import GraderError
from grader.sandbox import broker, confine, interpreter, machine, seccomp
from grader.sandbox.addresses import fixed_addresses
from grader.sandbox.channel import MEGABYTE, Launch, ResolvedLimits
from grader.sandbox.isolation import Isolation

_CHUNK = 1 << 16
_REPLY_SECONDS, _CLOSING_SECONDS = 120, 10


class ForkingLauncher:
    def __init__(self, isolation: Isolation, private: Sequence[Path], scratch: str) -> None:
        self._private = [*private, *interpreter.installed_copies(), Path(scratch)]
        self._closing, self._last_words = threading.Lock(), ""
        self._isolation = isolation
        settings = {
            "landlock": isolation.landlock,
            "filter": isolation.seccomp and seccomp.compile_filter(),
            "separate_user": isolation.separate_user,
            "readable": interpreter.readable_paths(self._private),
            "scratch": scratch,
        }
        self._control, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._control.settimeout(_REPLY_SECONDS)
        reader, writer = os.pipe()
        command = interpreter.command("grader.sandbox.template")
        with theirs, fixed_addresses():
            self._template = subprocess.Popen(
                [*command, str(reader)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[reader],
                # Or else each worker would look up the same C functions again.
                env=interpreter.environment() | {"LD_BIND_NOW": "1"},
                cwd="/",
                start_new_session=True,
            )
        os.close(reader)
        with suppress(BrokenPipeError), open(writer, "wb") as pipe:
            pipe.write(marshal.dumps(settings))

    def launch(self, launch: Launch, limits: ResolvedLimits, scratch: str) -> "ForkedChannel":
        # One byte over, so that a file which reaches the limit is seen to be too large.
        rlimits = {"FSIZE": int(limits.scratch_mb * MEGABYTE) + 1, "NOFILE": machine.OPEN_FILES}
        if launch.entry:
            # A JVM reserves far more than it uses, so another program's memory is only watched.
            rlimits |= {"AS": limits.memory_mb * MEGABYTE, "STACK": machine.STACK}
        request = {
            "entry": launch.entry,
            "preload": launch.preload,
            "argv": launch.argv,
            "environment": dict(launch.environment),
            "runnable": launch.runnable
            and interpreter.without(map(Path, launch.runnable), self._private),
            "scratch": scratch,
            "rlimits": rlimits,
        }
        (stdin, requests), (replies, stdout), (printed, stderr) = os.pipe(), os.pipe(), os.pipe()
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        try:
            if self._isolation.separate_user:
                # Opening /dev/stdout checks the pipe's own permissions.
                os.fchmod(stdout, 0o622)
                os.fchmod(stderr, 0o622)
                if launch.argv:
                    os.fchmod(stdin, 0o644)
            pid = self.ask(request, [stdin, stdout, stderr, theirs.fileno()])
        except BaseException:
            _close(requests, replies, printed, ours.detach())
            raise
        finally:
            _close(stdin, stdout, stderr, theirs.detach())
        answer = partial(broker.answer, scratch=scratch, renames=self._isolation.landlock == 1)
        channel = ForkedChannel(self, pid, (requests, replies, printed, ours.detach()), answer)
        if os.read(replies, len(confine.DONE)) != confine.DONE:
            cause = os.read(printed, _CHUNK).decode(errors="replace")
            channel.end()
            raise GraderError(f"The sandbox could not be applied: {cause}")
        return channel

    def ask(self, request: Any, pipes: Sequence[int] = ()) -> int:
        try:
            # Version 2 writes equal requests alike, which lets the template reuse its work.
            socket.send_fds(self._control, [marshal.dumps(request, 2)], pipes)
            return int(marshal.loads(self._control.recv(64)))
        except (OSError, EOFError) as error:
            self.close()
            cause = self._last_words.strip().rpartition("\n")[2] or "it was killed"
            raise GraderError(f"The sandbox's template process stopped: {cause}") from error

    def close(self) -> None:
        with self._closing, self._control:
            if self._template.returncode is not None:
                return
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)
            try:
                said = self._template.communicate(timeout=_CLOSING_SECONDS)[1]
            except subprocess.TimeoutExpired:
                self._template.kill()
                said = self._template.communicate()[1]
            self._last_words = said.decode(errors="replace")


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


class ForkedChannel:
    def __init__(
        self,
        launcher: ForkingLauncher,
        pid: int,
        descriptors: tuple[int, int, int, int],
        answer: Callable[[bytes], bytes],
    ) -> None:
        """`answer` deals with what the worker asks of the broker."""
        self.pid, self._launcher, self._answer = pid, launcher, answer
        self._requests, self._replies, self._printed, self._broker = descriptors
        self._unsent, self._is_last = memoryview(b""), False
        self._descriptors = set(descriptors)
        self._poll = select.poll()
        for descriptor in self._replies, self._printed, self._broker:
            self._poll.register(descriptor, select.POLLIN)
        os.set_blocking(self._requests, False)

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
                self._descriptors.remove(self._requests)
                os.close(self._requests)

    def read(self, timeout: float) -> tuple[bytes | None, bytes]:
        reply: bytes | None = b""
        printed = b""
        for descriptor, _ in self._poll.poll(timeout * 1000):
            if descriptor == self._requests:
                self._write()
            elif descriptor == self._replies:
                reply = os.read(descriptor, _CHUNK) or None
            elif descriptor == self._broker:
                self._serve_broker()
            elif not (printed := os.read(descriptor, _CHUNK)):
                self._poll.unregister(descriptor)
        return reply, printed

    def _serve_broker(self) -> None:
        # A worker that does not read its answers must not be able to block us.
        os.set_blocking(self._broker, False)
        with suppress(OSError):
            if request := os.read(self._broker, broker.LONGEST_REQUEST):
                os.write(self._broker, self._answer(request))
                return
        self._poll.unregister(self._broker)

    def end(self) -> int:
        try:
            return self._launcher.ask(self.pid)
        finally:
            _close(*self._descriptors)
