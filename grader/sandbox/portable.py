"""Any host: a fresh process for each worker, limited but not confined."""

import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

import psutil

from grader.errors import GraderError
from grader.sandbox import interpreter
from grader.sandbox.channel import Bounds, Launch

_CHUNK = 1 << 16


class PortableLauncher:
    def __init__(self) -> None:
        self._running: set[PortableChannel] = set()

    def launch(self, launch: Launch, bounds: Bounds, scratch: str) -> "PortableChannel":
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), scratch)
        try:
            process = subprocess.Popen(
                interpreter.command(launch.entry) if launch.entry else launch.argv,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=scratch,
                env={**interpreter.environment(), **homes, **launch.environment},
                start_new_session=True,
            )
        except OSError as error:
            raise GraderError(f"A worker could not be started: {error}") from error
        return PortableChannel(process, self._running)

    def close(self) -> None:
        for channel in list(self._running):
            channel.end()


class PortableChannel:
    """Threads do the waiting, because Windows cannot poll a pipe."""

    def __init__(self, process: subprocess.Popen[bytes], running: set["PortableChannel"]) -> None:
        self.pid, self._process, self._running = process.pid, process, running
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._arrivals: queue.Queue[tuple[bytes | None, bytes]] = queue.Queue(maxsize=16)
        running.add(self)
        threading.Thread(target=self._write, args=[process.stdin], daemon=True).start()
        for pipe in process.stdout, process.stderr:
            threading.Thread(target=self._listen, args=[pipe], daemon=True).start()

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while data := memoryview(self._requests.get()):
                while data:
                    data = data[pipe.write(data) :]

    def _listen(self, pipe: IO[bytes]) -> None:
        replies = pipe is self._process.stdout
        with suppress(OSError), pipe:
            while data := pipe.read(_CHUNK):
                self._deliver((data, b"") if replies else (b"", data))
        if replies:
            self._deliver((None, b""))

    def _deliver(self, arrival: tuple[bytes | None, bytes]) -> None:
        while self in self._running:
            with suppress(queue.Full):
                return self._arrivals.put(arrival, timeout=0.2)
        return None

    def send(self, data: bytes) -> None:
        self._requests.put(data)

    def read(self, timeout: float) -> tuple[bytes | None, bytes]:
        try:
            return self._arrivals.get(timeout=timeout)
        except queue.Empty:
            return b"", b""

    def end(self) -> int:
        self._running.discard(self)
        self._requests.put(b"")
        with suppress(psutil.Error):
            for child in psutil.Process(self.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        return self._process.wait()
