"""What a newly forked worker does to itself before it sees any student code."""

import os
import resource
import signal
import stat
import struct
import sys

from grader.sandbox import landlock, libc, seccomp

DONE = b"confined\n"
NOBODY = 65534
# Above the ranges that systemd and LDAP hand out, and below 2**31 whatever the process id.
_FIRST_STRANGER = 0x7F000000
OPEN_FILES = 256
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS = 1, 38
_CAPABILITIES_VERSION_3 = 0x20080522
_LIMITS = {
    name: (which := getattr(resource, f"RLIMIT_{name}"), resource.getrlimit(which)[1])
    for name in ("CORE", "NOFILE", "FSIZE", "AS", "STACK")
}


def set_limits(limits: dict[str, int]) -> None:
    for name, value in {"CORE": 0, "NOFILE": OPEN_FILES, **limits}.items():
        which, ceiling = _LIMITS[name]
        if ceiling != resource.RLIM_INFINITY:
            value = min(value, ceiling)
        resource.setrlimit(which, (value, value))


def become_stranger(scratch: str) -> None:
    """Without Landlock, file permissions are all that guards the staff's files and classmates'."""
    user = _FIRST_STRANGER + os.getpid()
    try:
        os.chown(scratch, user, user)
    except OSError:
        user = NOBODY  # A container may have only 65,536 ids.
    for folder, _, files in os.walk(scratch):
        for name in ".", *files:
            os.chown(os.path.join(folder, name), user, user)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def open_import_folders() -> dict[str, int]:
    return {entry: os.open(entry, os.O_PATH) for entry in sys.path if os.path.isdir(entry)}


def imports_need_privilege() -> bool:
    """Whether root reaches Python only by its capabilities, as with `sudo` in a private home."""
    above = set()
    for path in map(os.path.realpath, filter(os.path.isdir, sys.path)):
        while path != "/":
            above.add(path := os.path.dirname(path))
    folders = map(os.stat, above)
    return os.geteuid() == 0 and any(f.st_uid and not f.st_mode & stat.S_IXOTH for f in folders)


def import_through(opened: dict[str, int]) -> None:
    """Keeps an interpreter under a private home importable, by descriptors opened beforehand."""
    packages = [vars(module).get("__path__") for module in sys.modules.values()]
    for entry in sorted(opened, key=len, reverse=True):
        if not os.path.isdir(entry):
            for paths in sys.path, *(each for each in packages if isinstance(each, list)):
                paths[:] = [_rebased(path, entry, opened[entry]) for path in paths]
        else:
            os.close(opened[entry])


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
