"""What a process does to itself before it runs any student code."""

import ctypes
import os
import resource
import signal
import struct
from collections.abc import Collection, Iterable

from grader.sandbox import libc

DONE = b"confined\n"
OWN_PID = 0x7E57AB1E
"""Stands in a compiled filter for the worker's process id, which is known only after the fork."""
NOBODY = 65534
# Above the ranges that systemd and LDAP hand out, and below 2**31 whatever the process id.
_FIRST_UNIQUE_UID = 0x7F000000
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE, _PR_SET_SECCOMP = 1, 4, 22
_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 36, 38
_CAPABILITIES_VERSION_3 = 0x20080522
_FILTER_MODE = 2


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_void_p))


def set_limits(limits: dict[int, int]) -> None:
    for which, value in limits.items():
        ceiling = resource.getrlimit(which)[1]
        if ceiling != resource.RLIM_INFINITY:
            value = min(value, ceiling)
        # The keeper lifts the limit on addresses again for any program that the worker starts.
        resource.setrlimit(which, (value, ceiling if which == resource.RLIMIT_AS else value))


def close_other_descriptors(kept: Collection[int]) -> None:
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor > 2 and descriptor not in kept:
            os.closerange(descriptor, descriptor + 1)


def drop_to_unique_uid(folders: Iterable[str]) -> None:
    """Becomes a user who owns only these. Without Landlock, permissions guard others' files."""
    user = _FIRST_UNIQUE_UID + os.getpid()
    for folder in folders:
        try:
            os.chown(folder, user, user)
        except OSError:
            user = NOBODY  # A container may have only 65,536 ids.
            os.chown(folder, user, user)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def drop_privileges() -> None:
    libc.prepared("capset", struct.pack("Ii", _CAPABILITIES_VERSION_3, 0), bytes(24))()
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1)()


def die_with_parent(parent: int) -> None:
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)()
    if os.getppid() != parent:
        os._exit(1)


adopt_orphans = libc.prctl(_PR_SET_CHILD_SUBREAPER, 1)
open_memory = libc.prctl(_PR_SET_DUMPABLE, 1)
close_memory = libc.prctl(_PR_SET_DUMPABLE, 0)
"""Keeps other processes of the same user out of this one's memory."""


def install_filter(compiled: bytes) -> None:
    words = (ctypes.c_uint32 * (len(compiled) // 4)).from_buffer_copy(compiled)
    for place, word in enumerate(words):
        if word == OWN_PID:
            words[place] = os.getpid()
    program = _Program(len(compiled) // 8, ctypes.addressof(words))
    libc.prctl(_PR_SET_SECCOMP, _FILTER_MODE, ctypes.byref(program))()
