"""Which guards this machine has, and what it can give a submission."""

import os
import sys
from functools import cache

from msgspec import Struct

from grader.core.errors import InputError, suggest

TIERS = ("full", "landlock", "seccomp", "portable")

_NAMESPACES = (
    "It needs Landlock and unprivileged user namespaces. On Ubuntu, run `sudo sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0`; in Docker, add `--security-opt "
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
)
LACKS = {
    "processes": (
        "processes of its own",
        "They need ptrace, on x86-64 or ARM64. Run `sudo sysctl kernel.yama.ptrace_scope=1`, and "
        "mark outside any debugger.",
    ),
    "tmp": ("a private /tmp and /dev/shm", _NAMESPACES),
    "loopback": ("a network of its own, on localhost", _NAMESPACES),
    "unix sockets": (
        "Unix sockets",
        "They need Linux 5.6 or later. In Docker, add `--cap-add SYS_PTRACE`.",
    ),
    "python": (
        "a Python that its processes may run",
        "Install Python and grader in a folder that other users can enter.",
    ),
    "host folder": (
        "a folder in this machine's own /tmp",
        "Each check has an empty /tmp of its own, where a folder must be made before use.",
    ),
    "system v": (
        "System V or POSIX queues, or System V shared memory or semaphores",
        "No host gives those. Read the work, and give an `override`.",
    ),
}
"""What work may reach for in vain: its name, and how to provide it."""


def explain_lack(lack: str, who: str = "The work") -> str:
    what, advice = LACKS[lack]
    return f"{who} needs {what}, which marking cannot give it here. {advice}"


class Isolation(Struct, frozen=True):
    forks: bool = False
    landlock: int = 0
    seccomp: bool = False
    separate_user: bool = False
    traces: bool = False
    """A keeper can follow a worker's processes, and so it may start some."""
    namespaces: bool = False

    @property
    def tier(self) -> str:
        if not self.seccomp:
            return "portable"
        if not self.landlock:
            return "seccomp"
        return "full" if self.namespaces else "landlock"

    @property
    def guards_files(self) -> bool:
        """Returns True if work can reach neither the host's files nor its network."""
        return self.seccomp and bool(self.landlock)

    @property
    def missing(self) -> list[str]:
        """Lists the keys of `LACKS` that confined work is known to go without."""
        if not self.seccomp or self.namespaces:
            return []
        return ["tmp", "loopback"] if self.traces else ["processes", "tmp", "loopback"]

    def __str__(self) -> str:
        guards = ["namespaces"] if self.namespaces else []
        if self.landlock:
            guards.append(f"Landlock {self.landlock}")
        if self.seccomp:
            guards.append("seccomp")
        if self.separate_user:
            guards.append("a separate user")
        if not self.seccomp:
            guards.append("time, memory and output limits only")
        *others, last = guards
        return f"{self.tier} ({', '.join(others)}{' and ' if others else ''}{last})"


def probe() -> Isolation:
    """Finds the strongest isolation here, or the lower tier that GRADER_ISOLATION names."""
    ceiling = os.environ.get("GRADER_ISOLATION") or "full"
    if ceiling not in TIERS:
        raise InputError(f"GRADER_ISOLATION cannot be `{ceiling}`", suggest(ceiling, TIERS))
    return _probe(ceiling)


@cache
def _probe(ceiling: str) -> Isolation:
    if sys.platform != "linux" or ceiling == "portable":
        return Isolation()
    from grader.sandbox import landlock, seccomp, trials

    version = 0 if ceiling == "seccomp" else landlock.abi()
    filters, traces = seccomp.available(), trials.can_trace()
    wants_namespaces = ceiling == "full" and bool(version) and filters and traces
    has_namespaces = wants_namespaces and trials.can_use_namespaces()
    is_root = os.geteuid() == 0
    return Isolation(True, version, filters, is_root and not version, traces, has_namespaces)
