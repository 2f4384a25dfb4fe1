"""Reads a clone's objects with `git cat-file`.

A clone's configuration can name programs for git to start. So git is given an empty repository of
ours, and only the clone's folder of objects.
"""

import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from hashlib import sha1
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer

from grader.core.errors import InputError
from grader.marking.intake.reader import MAX_FILE_BYTES, MAX_TOTAL_BYTES

_TIMEOUT_SECONDS = 120
_INCOMPLETE = "the clone is shallow, partial or damaged, or borrows from another"


class GitError(Exception):
    """The history cannot be read. The message says why."""


class Objects(ExitStack):
    """One `git cat-file` process, which lasts until the `with` block ends."""

    def __init__(self, clone: Path) -> None:
        super().__init__()
        if not (git := shutil.which("git")):
            raise InputError("git is needed to read clones, and is not on the PATH", "Install it.")
        objects = clone.absolute() / ".git" / "objects"
        if not _is_self_contained(objects):
            raise GitError(_INCOMPLETE)
        repository = Path(self.enter_context(TemporaryDirectory(prefix="grader-git-")))
        (repository / "refs").mkdir()
        (repository / "HEAD").write_bytes(b"ref: refs/heads/main\n")
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")} | {
            "GIT_DIR": str(repository),
            "GIT_OBJECT_DIRECTORY": str(objects),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CONFIG_GLOBAL": os.devnull,
            # A small file may be stored as a change to a huge one.
            "GIT_ALLOC_LIMIT": str(2 * MAX_FILE_BYTES),
        }
        self._git = subprocess.Popen(
            [git, "cat-file", "--batch"],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        timeout = Timer(_TIMEOUT_SECONDS, self._git.kill)
        timeout.start()
        self.callback(self._stop, timeout)
        self._bytes_left = 10 * MAX_TOTAL_BYTES

    def read(self, name: str) -> bytes:
        assert self._git.stdin and self._git.stdout
        with suppress(OSError):  # If git has given up, there is no header either.
            os.write(self._git.stdin.fileno(), f"{name}\n".encode())
        header = self._git.stdout.readline().split()
        if len(header) != 3:
            raise GitError(_INCOMPLETE)
        kind, size = header[1], int(header[2])
        if size > MAX_FILE_BYTES:
            raise GitError(f"a file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise GitError("it is too large")
        data = self._git.stdout.read(size + 1)[:-1]
        # `cat-file` trusts the pack's index, and a damaged one can point to another object.
        if sha1(b"%b %d\0%b" % (kind, size, data), usedforsecurity=False).hexdigest() != name:
            raise GitError(f"object {name[:8]} is damaged")
        return data

    def _stop(self, timeout: Timer) -> None:
        timeout.cancel()
        timeout.join()
        with self._git:
            self._git.kill()


def _is_self_contained(objects: Path) -> bool:
    """Returns False if git could follow a link or an alternate, perhaps to a classmate's work."""
    if objects.parent.is_symlink() or objects.is_symlink() or not objects.is_dir():
        return False
    if os.path.lexists(objects / "info" / "alternates"):
        return False
    folders = [str(objects)]
    while folders:
        for entry in list(os.scandir(folders.pop())):
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif not entry.is_file(follow_symlinks=False):
                return False
    return True
