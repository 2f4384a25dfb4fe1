"""Finds out what the kernel allows by trying it, in a fork. Its settings do not tell."""

import os
import signal
import warnings
from collections.abc import Callable

from grader.sandbox import libc, namespaces, ptrace


def can_trace() -> bool:
    return ptrace.KNOWS_PROCESSOR and _succeeds(_trace)


def can_use_namespaces() -> bool:
    return _succeeds(_make_machine)


def _trace() -> None:
    if not (child := libc.fork()):
        signal.pause()
        os._exit(0)
    try:
        ptrace.seize(child)
        os.kill(child, signal.SIGSTOP)
        os.waitpid(child, 0)
        ptrace.Registers(child).set_arguments({})
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _make_machine() -> None:
    namespaces.enter(wait=True)
    namespaces.start_loopback()
    namespaces.change_root("/sys", [os.devnull], [], {"/tmp": "/dev"})


def _succeeds(trial: Callable[[], None]) -> bool:
    # The caller may have threads. After a bare fork, the child would wait for ever to hand one of
    # them the GIL. A trial takes no other lock, so Python's warning does not apply.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        status = 1
        try:
            trial()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0
