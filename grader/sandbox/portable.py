"""Any host: a fresh process for each worker, limited but not confined."""

import queue
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO

from grader.core.errors import GraderError
from grader.sandbox import file_names, interpreter, janitor, scratch
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.usage import Usage

_CHUNK = 1 << 16


class PortableLauncher:
    def __init__(self, parent_folder: str) -> None:
        self._parent_folder = parent_folder
        self.running: set[PortableChannel] = set()
        self._janitor = subprocess.Popen(
            [*interpreter.command("grader.sandbox.janitor"), parent_folder],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=interpreter.environment(),
            **interpreter.OUT_OF_REACH_OF_CTRL_C,
        )

    def new_machine(self, launch: Launch) -> "PortableMachine":
        return PortableMachine(self, tempfile.mkdtemp(dir=self._parent_folder))

    def launch(self, launch: Launch, folder: str) -> "PortableChannel":
        homes = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), folder)
        try:
            process = subprocess.Popen(
                _command(launch),
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env={**interpreter.environment(), **homes, **launch.environment},
                **interpreter.OUT_OF_REACH_OF_CTRL_C,
            )
        except OSError as error:
            raise GraderError(f"A worker could not be started: {error}") from error
        self.tell_janitor(process.pid)
        return PortableChannel(process, self)

    def tell_janitor(self, number: int) -> None:
        assert self._janitor.stdin
        with suppress(OSError, ValueError):
            self._janitor.stdin.write(b"%d\n" % number)

    def close(self) -> None:
        for channel in list(self.running):
            channel.end()
        self._janitor.communicate()


class PortableMachine:
    """Only a folder."""

    def __init__(self, launcher: PortableLauncher, folder: str) -> None:
        self._launcher, self.folder, self.root = launcher, folder, folder

    def start(self, launch: Launch, limits: ResolvedLimits) -> "PortableChannel":
        return self._launcher.launch(launch, self.folder)

    def clear(self) -> None:
        scratch.empty(self.folder)


def _command(launch: Launch) -> list[str]:
    if launch.recurses_deeply and file_names.IS_WINDOWS:
        return [*interpreter.command("grader.sandbox.deep_stack"), launch.entry]
    return interpreter.command(launch.entry) if launch.entry else list(launch.argv)


class PortableChannel:
    """Threads do the waiting, because Windows cannot poll a pipe."""

    def __init__(self, process: subprocess.Popen[bytes], launcher: PortableLauncher) -> None:
        self.pid, self._process, self._launcher = process.pid, process, launcher
        self.usage = Usage(process.pid)
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._arrivals: queue.Queue[tuple[bytes | None, bytes]] = queue.Queue(maxsize=16)
        self._all_printed = threading.Event()
        launcher.running.add(self)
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
            # Its last words say why it ended, so they go first.
            self._all_printed.wait(0.2)
            self._deliver((None, b""))
        else:
            self._all_printed.set()

    def _deliver(self, arrival: tuple[bytes | None, bytes]) -> None:
        while self in self._launcher.running:
            with suppress(queue.Full):
                return self._arrivals.put(arrival, timeout=0.2)
        return None

    def send(self, data: bytes) -> None:
        if data:
            self._requests.put(data)

    def close_input(self) -> None:
        self._requests.put(b"")

    def read(self, timeout: float) -> tuple[bytes | None, bytes]:
        try:
            return self._arrivals.get(timeout=timeout)
        except queue.Empty:
            if self not in self._launcher.running:
                raise GraderError("The sandbox was closed while a worker ran.") from None
            return b"", b""

    def exits_within(self, seconds: float) -> bool:
        """Waits without reaping it, since its id must stay its own until it is ended."""
        import psutil

        deadline = time.monotonic() + seconds
        with suppress(psutil.Error):
            while psutil.Process(self.pid).status() != psutil.STATUS_ZOMBIE:
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.0005)
        return True

    def end(self) -> int:
        self.usage.freeze()
        self._launcher.running.discard(self)
        # Once it has been waited for, its id may be another process's.
        if self._process.returncode is None:
            janitor.kill_family(self.pid)
            self._launcher.tell_janitor(-self.pid)
            self._process.kill()
        # Only now: a worker exits when its input closes, and its children could then not be found.
        self._requests.put(b"")
        return self._process.wait()
