"""Linux: workers forked from the template process."""

import marshal
import os
import select
import socket
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.errors import GraderError
from grader.sandbox import confine, interpreter, seccomp
from grader.sandbox.channel import MEGABYTE, Launch, ResolvedLimits
from grader.sandbox.isolation import Isolation

_CHUNK = 1 << 16
_STACK = 100 * MEGABYTE
_REPLY_SECONDS, _CLOSING_SECONDS = 120, 10


class ForkingLauncher:
    def __init__(self, isolation: Isolation, private: Sequence[Path], scratch: str) -> None:
        self._private = [*private, *interpreter.installed_copies(), Path(scratch)]
        self._closing, self._last_words = threading.Lock(), ""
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
        with theirs:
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

    def launch(self, launch: Launch, bounds: ResolvedLimits, scratch: str) -> "ForkedChannel":
        # One byte over, so that a file which reaches the limit is seen to be too large.
        rlimits = {"FSIZE": int(bounds.scratch_mb * MEGABYTE) + 1}
        if launch.entry:
            # A JVM reserves far more than it uses, so another program's memory is only watched.
            rlimits |= {"AS": bounds.memory_mb * MEGABYTE, "STACK": _STACK}
        request = {
            "entry": launch.entry,
            "argv": launch.argv,
            "environment": dict(launch.environment),
            "runnable": launch.runnable
            and interpreter.without(map(Path, launch.runnable), self._private),
            "scratch": scratch,
            "rlimits": rlimits,
        }
        (stdin, requests), (replies, stdout), (printed, stderr) = os.pipe(), os.pipe(), os.pipe()
        try:
            pid = self.ask(request, [stdin, stdout, stderr])
        except BaseException:
            _close(requests, replies, printed)
            raise
        finally:
            _close(stdin, stdout, stderr)
        if os.read(replies, len(confine.DONE)) != confine.DONE:
            cause = os.read(printed, _CHUNK).decode(errors="replace")
            ForkedChannel(self, pid, requests, replies, printed).end()
            raise GraderError(f"The sandbox could not be applied: {cause}")
        return ForkedChannel(self, pid, requests, replies, printed)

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
        self, launcher: ForkingLauncher, pid: int, requests: int, replies: int, printed: int
    ) -> None:
        self.pid, self._launcher = pid, launcher
        self._requests, self._replies, self._printed = requests, replies, printed
        self._unsent = memoryview(b"")
        self._poll = select.poll()
        self._poll.register(replies, select.POLLIN)
        self._poll.register(printed, select.POLLIN)
        os.set_blocking(requests, False)

    def send(self, data: bytes) -> None:
        self._unsent = memoryview(bytes(self._unsent) + data)
        self._poll.register(self._requests, select.POLLOUT)
        self._write()

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._requests, self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._poll.unregister(self._requests)

    def read(self, timeout: float) -> tuple[bytes | None, bytes]:
        reply: bytes | None = b""
        printed = b""
        for descriptor, _ in self._poll.poll(timeout * 1000):
            if descriptor == self._requests:
                self._write()
            elif descriptor == self._replies:
                reply = os.read(descriptor, _CHUNK) or None
            elif not (printed := os.read(descriptor, _CHUNK)):
                self._poll.unregister(descriptor)
        return reply, printed

    def end(self) -> int:
        try:
            return self._launcher.ask(self.pid)
        finally:
            _close(self._requests, self._replies, self._printed)
