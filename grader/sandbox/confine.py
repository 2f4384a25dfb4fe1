"""What a newly forked worker does to itself before it sees any student code.

Every page that a fork touches has to be copied, and copying is most of what a worker costs. So the
template works these steps out beforehand, and the worker only makes the calls.
"""

import ctypes
import os
import resource
import signal
import struct
from collections.abc import Callable
from functools import partial

from grader.sandbox import libc

Step = Callable[[], object]

DONE = b"confined\n"
OWN_PID = 0x7E57AB1E
"""Stands in a compiled filter for the worker's process id, which is known only after the fork."""
NOBODY = 65534
# Above the ranges that systemd and LDAP hand out, and below 2**31 whatever the process id.
_FIRST_UNIQUE_UID = 0x7F000000
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_CAPABILITIES_VERSION_3 = 0x20080522
_FILTER_MODE = 2
_CLOSE_RANGE = 436


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_void_p))


def setting_limits(limits: dict[str, int]) -> list[Step]:
    steps: list[Step] = []
    for name, value in {"CORE": 0, **limits}.items():
        which = getattr(resource, f"RLIMIT_{name}")
        if (ceiling := resource.getrlimit(which)[1]) != resource.RLIM_INFINITY:
            value = min(value, ceiling)
        steps.append(partial(resource.setrlimit, which, (value, value)))
    return steps


def closing_descriptors(first: int, last: int) -> Step:
    """Closes a range at once. Without `close_range`, `os.closerange` would try each in turn."""
    close_range = libc.prepared("syscall", _CLOSE_RANGE, first, last, 0)

    def close() -> None:
        try:
            close_range()
        except OSError:
            for descriptor in map(int, os.listdir("/proc/self/fd")):
                if first <= descriptor <= last:
                    os.closerange(descriptor, descriptor + 1)

    return close


def drop_to_unique_uid(scratch: str) -> None:
    """Becomes a user who owns nothing. Without Landlock, only permissions guard others' files."""
    user = _FIRST_UNIQUE_UID + os.getpid()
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


def dropping_privileges(template_pid: int) -> list[Step]:
    return [
        libc.prepared("capset", struct.pack("Ii", _CAPABILITIES_VERSION_3, 0), bytes(24)),
        libc.prctl(_PR_SET_NO_NEW_PRIVS, 1),
        # Set last, because a change of user clears it.
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        lambda: os.getppid() == template_pid or os._exit(1),
    ]


def installing_filter(compiled: bytes) -> list[Step]:
    words = (ctypes.c_uint32 * (len(compiled) // 4)).from_buffer_copy(compiled)
    places = [place for place, word in enumerate(words) if word == OWN_PID]
    program = _Program(len(compiled) // 8, ctypes.addressof(words))

    def fill_in_pid() -> None:
        for place in places:
            words[place] = os.getpid()

    return [fill_in_pid, libc.prctl(_PR_SET_SECCOMP, _FILTER_MODE, ctypes.byref(program))]
