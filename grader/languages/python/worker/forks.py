"""Turns a worker that has loaded the work into the parent of each check's worker."""

import fcntl
import os
import stat
from contextlib import suppress

from grader.languages.python.worker.pipes import Pipes
from grader.sandbox import handover, libc


def fork_for_each_check(pipes: Pipes) -> None:
    """Returns in each fork, with new pipes. The keeper holds the parent still in between."""
    pipes.let_go()
    files = _open_files()
    while libc.fork():
        with suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
    os.setsid()
    requests, replies, printed, *socket = handover.receive()[1]
    pipes.take_up(requests, replies, printed)
    if socket:
        handover.move(socket[0], handover.DESCRIPTOR, inheritable=False)
    for descriptor, path, position in files:
        _reopen(descriptor, path, position)


def _open_files() -> list[tuple[int, str, int]]:
    files = []
    for descriptor in range(3, handover.DESCRIPTOR):
        with suppress(OSError):
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                path = os.readlink(f"/proc/self/fd/{descriptor}")
                files.append((descriptor, path, os.lseek(descriptor, 0, os.SEEK_CUR)))
    return files


def _reopen(descriptor: int, path: str, position: int) -> None:
    """Gives the fork a position in the file of its own, where it would share its parent's."""
    with suppress(OSError):
        copy = os.open(path, fcntl.fcntl(descriptor, fcntl.F_GETFL))
        os.lseek(copy, position, os.SEEK_SET)
        handover.move(copy, descriptor, os.get_inheritable(descriptor))
