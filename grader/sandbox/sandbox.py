"""The way in: a `Sandbox` starts processes, each in a scratch folder of its own."""

import os
import tempfile
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from grader.errors import GraderError
from grader.sandbox import scratch
from grader.sandbox.channel import Launch, Launcher, ResolvedLimits
from grader.sandbox.isolation import Isolation, probe
from grader.sandbox.process import Process


class Sandbox:
    """`private` paths stay unreadable even if they lie among the installed libraries."""

    def __init__(self, private: Iterable[Path] = (), isolation: Isolation | None = None) -> None:
        self.isolation = isolation or probe()
        self._private = tuple(private)
        self._launcher: Launcher | None = None
        self._root = ""
        self._starting = threading.Lock()
        self._spare_folders: list[str] = []

    def start(self, launch: Launch, bounds: ResolvedLimits) -> Process:
        with self._starting:
            try:
                return self._start(launch, bounds)
            except (GraderError, OSError):
                # Something may have killed the template, or emptied /tmp. A new one gets one try.
                self.close()
            try:
                return self._start(launch, bounds)
            except OSError as error:
                raise GraderError(f"A worker could not be started: {error}") from error

    def _start(self, launch: Launch, bounds: ResolvedLimits) -> Process:
        launcher = self._launcher or self._open()
        # Folders are reused, so that the template need not build their Landlock rules again.
        spare = self._spare_folders
        folder = spare.pop() if spare else tempfile.mkdtemp(dir=self._root)
        scratch.fill(folder, launch.files)
        given = scratch.measure(folder, 10**6) if launch.files else (0, 0)

        def release() -> None:
            try:
                scratch.empty(folder)
            except OSError:
                return  # A folder that is not known to be empty is never used again.
            spare.append(folder)

        channel = launcher.launch(launch, bounds, folder)
        return Process(channel, bounds, folder, given, self.isolation.seccomp, release)

    def _open(self) -> Launcher:
        temporary = os.path.realpath(tempfile.gettempdir())
        self._root = os.path.join(temporary, f"grader-{os.urandom(8).hex()}")
        self._launcher = launcher = self._new_launcher()
        # Made only now that there is a process to remove it, should this one be killed.
        os.mkdir(self._root, 0o700)
        if self.isolation.separate_user:
            os.chmod(self._root, 0o711)
        return launcher

    def _new_launcher(self) -> Launcher:
        if not self.isolation.forks:
            from grader.sandbox.portable import PortableLauncher

            return PortableLauncher(self._root)
        from grader.sandbox.forked import ForkingLauncher

        return ForkingLauncher(self.isolation, self._private, self._root)

    def close(self) -> None:
        """Ends every process that it started. It can be used again afterwards."""
        launcher, self._launcher, self._spare_folders = self._launcher, None, []
        if launcher:
            try:
                launcher.close()
            finally:
                scratch.remove(self._root)

    def shut_down(self) -> None:
        """Closes it for good, from any thread: whoever tries to start a process next waits."""
        self._starting.acquire()
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
