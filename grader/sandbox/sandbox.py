"""The way in: a `Sandbox` starts processes, each in a small machine of its own."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from grader.core.errors import GraderError
from grader.sandbox import host, scratch
from grader.sandbox.channel import Channel, Launch, Launcher, Machine, ResolvedLimits
from grader.sandbox.isolation import Isolation, probe
from grader.sandbox.process import Process

if TYPE_CHECKING:
    from grader.sandbox.checkpoint import Checkpoint

_MOST_HOLDING = 3
"""How many machines may keep loaded work: say a student's, a version of it, and the reference."""


@dataclass
class _Lease:
    """A machine that is in use. It is cleared for the next once nothing needs it."""

    machine: Machine
    launch: Launch
    spares: list[Machine]
    is_busy: bool = True
    checkpoints: list["Checkpoint"] = field(default_factory=list)


class Sandbox:
    """`private` paths stay unreadable even if they lie among the installed libraries."""

    def __init__(self, private: Iterable[Path] = (), isolation: Isolation | None = None) -> None:
        self.isolation = isolation or probe()
        self._private = tuple(private)
        self._templates: dict[tuple[str, ...], tuple[Launcher, str]] = {}
        """Each launcher and its folder, by what its template imports."""
        self._spares: dict[tuple[object, ...], list[Machine]] = {}
        self._leases: dict[Machine, _Lease] = {}
        self._starting = threading.Lock()
        self.log = host.HostLog()
        self.on_start: Callable[[Launch, Process], None] | None = None
        """Called with each new process, before it is given any code."""

    def start(self, launch: Launch, limits: ResolvedLimits) -> Process:
        self.require_limits(limits)
        with self._starting:
            try:
                process = self._start(launch, limits)
            except (GraderError, OSError):
                # The template may have been killed, or its folder removed. A new one gets one try.
                self._close_template(self._template_key(launch))
                try:
                    process = self._start(launch, limits)
                except OSError as error:
                    raise GraderError(f"A worker could not be started: {error}") from error
        if self.on_start:
            self.on_start(launch, process)
        return process

    def warm_up(self, entry: str) -> None:
        """Has the template start and import `entry` meanwhile. A failure shows in `start`."""
        with self._starting, suppress(GraderError, OSError):
            self._launcher((), entry)

    # Checkpoints

    @property
    def can_hold(self) -> bool:
        return self.isolation.traces

    def hold(self, process: Process, request: bytes) -> "Checkpoint | None":
        """Makes a worker the parent of later ones, or else leaves it running as it was."""
        from grader.sandbox.checkpoint import Checkpoint

        lease = self._leases[process.machine]
        try:
            checkpoint = Checkpoint(process, request, partial(self._release, lease))
        except OSError:
            return None
        lease.checkpoints.append(checkpoint)
        lease.is_busy = False
        holding = [other for other in self._leases.values() if other.checkpoints]
        for oldest in holding[:-_MOST_HOLDING]:
            for other in list(oldest.checkpoints) if oldest is not lease else ():
                other.close()
        return checkpoint

    def can_fork(self, checkpoint: "Checkpoint") -> bool:
        lease = self._leases.get(checkpoint.machine)
        return bool(checkpoint.is_held and lease and not lease.is_busy)

    def fork(
        self,
        checkpoint: "Checkpoint",
        limits: ResolvedLimits,
        files: Mapping[str, bytes],
        may_be_held: bool,
    ) -> Process | None:
        """Returns a fork, with these files added to its folder.

        Returns None, and drops the checkpoint, if the work must be loaded again instead.
        """
        lease = self._leases[checkpoint.machine] = self._leases.pop(checkpoint.machine)
        try:
            channel = checkpoint.fork(limits, files, may_be_held)
        except GraderError:
            channel = None
        if channel is None:
            checkpoint.close()
            return None
        lease.is_busy = True
        size, entries = checkpoint.given
        added = sum(map(len, files.values())), sum(name.count("/") + 1 for name in files)
        process = self._process(channel, limits, lease, (size + added[0], entries + added[1]))
        process.is_fork = True
        if self.on_start:
            self.on_start(lease.launch, process)
        return process

    # The host's own trouble

    def require_limits(self, limits: ResolvedLimits) -> None:
        """Raises `GraderError` if our own ulimits would hold a worker below these limits."""
        _refuse(host.low_ulimit(limits, self.isolation))

    def require_room(self, limits: ResolvedLimits) -> None:
        """Raises `GraderError` if the disk has less room than a worker may use."""
        _refuse(host.low_disk(limits))

    def rule_out_host(self, first_fault: int) -> None:
        """Raises `GraderError` if a shortage could explain a host fault, from that one onwards."""
        for fault, limits in dict.fromkeys(self.log.faults[first_fault:]):
            _refuse(host.shortage_after_fault(fault, limits))

    # Machines

    def _start(self, launch: Launch, limits: ResolvedLimits) -> Process:
        template = self._template_key(launch)
        spares = self._spares.setdefault((template, launch.entry, launch.runnable), [])
        machine = (
            spares.pop() if spares else self._launcher(template, launch.entry).new_machine(launch)
        )
        os.stat(machine.folder)  # Something may have emptied /tmp.
        scratch.fill(machine.folder, launch.files)
        given = scratch.measure(machine.root, 10**6)
        channel = machine.start(launch, limits)
        lease = self._leases[machine] = _Lease(machine, launch, spares)
        return self._process(channel, limits, lease, given)

    def _process(
        self, channel: Channel, limits: ResolvedLimits, lease: _Lease, given: tuple[int, int]
    ) -> Process:
        def release() -> None:
            lease.is_busy = False
            self._release(lease)

        confined = self.isolation.seccomp
        return Process(channel, limits, lease.machine, given, confined, release, self.log)

    def _release(self, lease: _Lease) -> None:
        lease.checkpoints = [checkpoint for checkpoint in lease.checkpoints if checkpoint.is_held]
        if lease.is_busy or lease.checkpoints or not self._leases.pop(lease.machine, None):
            return
        # A machine that is not known to be empty is never used again.
        with suppress(OSError):
            lease.machine.clear()
            lease.spares.append(lease.machine)

    def _template_key(self, launch: Launch) -> tuple[str, ...]:
        is_apart = (launch.own_template or launch.preload) and self.isolation.forks
        return (launch.entry, *launch.preload) if is_apart else ()

    def _launcher(self, key: tuple[str, ...], entry: str) -> Launcher:
        if key not in self._templates:
            temporary = os.path.realpath(tempfile.gettempdir())
            folder = os.path.join(temporary, f"grader-{os.urandom(8).hex()}")
            self._templates[key] = self._new_launcher(folder, entry), folder
            # Made only now that there is a process to remove it, should this one be killed.
            os.mkdir(folder, 0o700)
            if self.isolation.separate_user:
                os.chmod(folder, 0o711)
        return self._templates[key][0]

    def _new_launcher(self, folder: str, entry: str) -> Launcher:
        if not self.isolation.forks:
            from grader.sandbox.portable import PortableLauncher

            return PortableLauncher(folder)
        from grader.sandbox.forked import ForkingLauncher

        return ForkingLauncher(self.isolation, self._private, folder, entry)

    def _close_template(self, key: tuple[str, ...]) -> None:
        if key not in self._templates:
            return
        launcher, folder = self._templates.pop(key)
        self._spares = {kind: spares for kind, spares in self._spares.items() if kind[0] != key}
        for machine in [machine for machine in self._leases if machine.root.startswith(folder)]:
            del self._leases[machine]
        try:
            launcher.close()
        finally:
            scratch.remove(folder)

    def close(self) -> None:
        """Ends every process that it started. It can be used again afterwards."""
        for key in list(self._templates):
            self._close_template(key)

    def shut_down(self) -> None:
        """Closes it for good, from any thread: whoever tries to start a process next waits."""
        self._starting.acquire()
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _refuse(shortage: str) -> None:
    if shortage:
        raise GraderError(f"This machine cannot mark fairly: {shortage}.")
