"""One run at a time in a folder. The system lets go when the process ends, even by `kill -9`."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.errors import InputError


@contextmanager
def locked(file: Path, folder: Path) -> Iterator[None]:
    with file.open("ab") as held:
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(held.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                cause, advice = "another run is marking into it", "Wait for that one, or stop it."
            else:
                cause, advice = f"cannot be locked: {error.strerror}", "Use a local disk for --out."
            raise InputError(cause, advice, folder) from error
        yield
