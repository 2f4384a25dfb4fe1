"""What the two ways of starting a process have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from grader.sandbox.usage import Usage

MEGABYTE = 1 << 20
KILLED = -9, -15
"""The exit codes of SIGKILL and SIGTERM."""


@dataclass(frozen=True)
class ResolvedLimits:
    seconds: float = 5
    call_seconds: float | None = None
    memory_mb: int = 512
    output_mb: float = 16
    scratch_mb: float = 16
    processes: int = 64
    load_seconds: float | None = None


@dataclass(frozen=True)
class Launch:
    """What to run: `main` of the module `entry`, or else the program `argv`.

    It reads requests on descriptor 0 and replies on 1, a line each. What it prints goes to 2.
    """

    entry: str = ""
    argv: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    runnable: tuple[str, ...] = ()
    """What `argv` needs to read and execute, besides the software that is installed for all."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Put in its scratch folder first."""
    own_template: bool = False
    """Keeps what `entry` imports out of every other worker, which it would slow and alter."""
    preload: tuple[str, ...] = ()
    """Libraries for its template to import. Each such list has a template to itself."""
    recurses_deeply: bool = False
    """It raises Python's recursion limit, which on Windows needs a thread with a larger stack."""
    may_be_held: bool = False
    """It may become a `Checkpoint`, and so gets a socket for its forks' pipes."""
    lazy_entry: str = ""
    """A slower stand-in for `entry` that imports nothing ahead of need, for observed runs."""


class Channel(Protocol):
    pid: int
    usage: Usage

    def send(self, data: bytes) -> None:
        """Queues a request; it never blocks."""

    def close_input(self) -> None:
        """Ends the process's standard input, once all that is queued has been written."""

    def read(self, timeout: float) -> tuple[bytes | None, bytes]:
        """Returns any reply bytes (None once the pipe has closed), and any printed bytes."""

    def exits_within(self, seconds: float) -> bool: ...

    def end(self) -> int:
        """Kills the process and all that it started, and gives its exit code."""


class Machine(Protocol):
    """Where one worker runs at a time."""

    folder: str
    """The worker's own."""
    root: str
    """It holds every folder that a worker may write in."""

    def start(self, launch: Launch, limits: ResolvedLimits) -> Channel: ...

    def clear(self) -> None:
        """Removes all that was written, or raises `OSError`."""


class Launcher(Protocol):
    def new_machine(self, launch: Launch) -> Machine: ...

    def close(self) -> None: ...
