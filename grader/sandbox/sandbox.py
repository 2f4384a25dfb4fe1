"""The way in: a `Sandbox` starts processes, each in a scratch folder of its own."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from grader.core.errors import GraderError
from grader.sandbox import machine, scratch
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
        self.host_faults: list[tuple[machine.HostFault, ResolvedLimits]] = []
        """What workers have met that may be the machine's doing, oldest first."""
        self._annexes: dict[tuple[str, ...], Sandbox] = {}
        """One for each entry, or list of libraries, that has a template to itself."""
        self.on_start: Callable[[Launch, Process], None] | None = None
        """Called with each new process, before it is given any code."""

    def start(self, launch: Launch, limits: ResolvedLimits) -> Process:
        sandbox = self
        if (launch.own_template or launch.preload) and self.isolation.forks:
            sandbox = self._annex((launch.entry, *launch.preload))
        process = sandbox._start_here(launch, limits)
        if self.on_start:
            self.on_start(launch, process)
        return process

    def warm_up(self) -> None:
        """Sets the template starting, so that it is ready sooner. A failure shows in `start`."""
        with self._starting, suppress(GraderError, OSError):
            if not self._launcher:
                self._open()

    def _start_here(self, launch: Launch, limits: ResolvedLimits) -> Process:
        self.require_limits(limits)
        with self._starting:
            try:
                return self._start(launch, limits)
            except (GraderError, OSError):
                # Something may have killed the template, or emptied /tmp. A new one gets one try.
                self.close()
            try:
                return self._start(launch, limits)
            except OSError as error:
                raise GraderError(f"A worker could not be started: {error}") from error

    def _annex(self, imports: tuple[str, ...]) -> "Sandbox":
        with self._starting:
            if imports not in self._annexes:
                self._annexes[imports] = Sandbox(self._private, self.isolation)
                self._annexes[imports].host_faults = self.host_faults
            return self._annexes[imports]

    def require_limits(self, limits: ResolvedLimits) -> None:
        """Raises `GraderError` if our own ulimits would hold a worker below these limits."""
        _refuse(machine.low_ulimit(limits, self.isolation))

    def require_room(self, limits: ResolvedLimits) -> None:
        """Raises `GraderError` if the disk has less room than a worker may use."""
        _refuse(machine.low_disk(limits))

    def rule_out_machine(self, first_fault: int) -> None:
        """Raises `GraderError` if a shortage could explain a host fault, from that one onwards."""
        for fault, limits in dict.fromkeys(self.host_faults[first_fault:]):
            _refuse(machine.shortage_after_fault(fault, limits))

    def _note_host_fault(self, fault: machine.HostFault, limits: ResolvedLimits) -> None:
        self.host_faults.append((fault, limits))

    def _start(self, launch: Launch, limits: ResolvedLimits) -> Process:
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

        channel = launcher.launch(launch, limits, folder)
        confined = self.isolation.seccomp
        return Process(channel, limits, folder, given, confined, release, self._note_host_fault)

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
        for annex in self._annexes.values():
            annex.close()
        launcher, self._launcher, self._spare_folders = self._launcher, None, []
        if launcher:
            try:
                launcher.close()
            finally:
                scratch.remove(self._root)

    def shut_down(self) -> None:
        """Closes it for good, from any thread: whoever tries to start a process next waits."""
        self._starting.acquire()
        for annex in self._annexes.values():
            annex.shut_down()
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _refuse(shortage: str) -> None:
    if shortage:
        raise GraderError(f"This machine cannot mark fairly: {shortage}.")
