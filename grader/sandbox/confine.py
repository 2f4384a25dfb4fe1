"""What a newly forked worker does to itself before it sees any student code."""

import os
import resource
import signal
import struct
import sys

from grader.sandbox import landlock, libc, seccomp

DONE = b"confined\n"
NOBODY = 65534
OPEN_FILES = 256
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_CAPABILITIES_VERSION_3 = 0x20080522


def set_limits(limits: dict[str, int]) -> None:
    for name, value in {"CORE": 0, "NOFILE": OPEN_FILES, **limits}.items():
        which = getattr(resource, f"RLIMIT_{name}")
        ceiling = resource.getrlimit(which)[1]
        if ceiling != resource.RLIM_INFINITY:
            value = min(value, ceiling)
        resource.setrlimit(which, (value, value))


def become_nobody(scratch: str) -> None:
    """Without Landlock, file permissions are all that keeps a worker out of the staff's files."""
    for folder, _, files in os.walk(scratch):
        for name in ".", *files:
            os.chown(os.path.join(folder, name), NOBODY, NOBODY)
    # An interpreter under a private home stays importable through descriptors opened beforehand.
    opened = {entry: os.open(entry, os.O_PATH) for entry in sys.path if os.path.isdir(entry)}
    os.setgroups([])
    os.setresgid(NOBODY, NOBODY, NOBODY)
    os.setresuid(NOBODY, NOBODY, NOBODY)
    packages = [vars(module).get("__path__") for module in sys.modules.values()]
    for entry in sorted(opened, key=len, reverse=True):
        if not os.path.isdir(entry):
            for paths in sys.path, *(each for each in packages if isinstance(each, list)):
                paths[:] = [_rebased(path, entry, opened[entry]) for path in paths]


def _rebased(path: str, entry: str, descriptor: int) -> str:
    inside = path == entry or path.startswith(entry + "/")
    return f"/proc/self/fd/{descriptor}{path[len(entry) :]}" if inside else path


def drop_privileges(template_pid: int) -> None:
    libc.call("capset", struct.pack("Ii", _CAPABILITIES_VERSION_3, 0), bytes(24))
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1)
    # Set last, because a change of user clears it.
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != template_pid:
        os._exit(1)


def lock(ruleset: int | None, compiled_filter: bytes | None) -> None:
    if ruleset is not None:
        landlock.restrict(ruleset)
        # Whoever holds it could widen the rules for the workers that come after.
        os.close(ruleset)
    if compiled_filter is not None:
        seccomp.install(compiled_filter)
