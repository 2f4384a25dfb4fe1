"""Reads a student's git history without trusting their clone.

A clone's configuration can name programs to run. So git is started in an empty repository of our
own, with no configuration at all, and is shown only the clone's objects.
"""

import os
import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from grader.marking.files import MAX_FILE_BYTES

_SECONDS = 60
_HASH = re.compile(r"[0-9a-f]{40}")
_COMMIT = re.compile(
    rb"tree (\w{40})\n(?:parent (\w{40})\n)?(?:.+\n)*?committer .*> (\d{1,11}) [+-]\d+\n"
)
_TREE_ENTRY = re.compile(rb"([0-7]+) ([^\0]+)\0(.{20})", re.DOTALL)


class GitError(Exception):
    """The history cannot be read. The message says why."""


@dataclass(frozen=True)
class Commit:
    hash: str
    tree: str
    parent: str | None
    time: datetime


class Objects:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._requests, self._replies = process.stdin, process.stdout

    def read(self, name: str) -> bytes:
        with suppress(OSError):
            self._requests.write(f"{name}\n".encode())
            self._requests.flush()
        header = self._replies.readline().split()
        if len(header) == 3 and (size := int(header[2])) > MAX_FILE_BYTES:
            raise GitError(f"a file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        if len(header) != 3 or len(data := self._replies.read(size + 1)) <= size:
            raise GitError("the clone is shallow, partial or damaged")
        return data[:-1]

    def commit(self, name: str) -> Commit:
        if not (match := _COMMIT.match(self.read(name))):
            raise GitError(f"commit {name[:8]} is damaged")
        time = datetime.fromtimestamp(int(match[3]), UTC)
        return Commit(name, match[1].decode(), match[2].decode() if match[2] else None, time)

    def tree(self, name: str) -> Iterator[tuple[int, str, str]]:
        """The mode, name and hash of each entry."""
        for mode, file, digest in _TREE_ENTRY.findall(self.read(name)):
            yield int(mode, 8), file.decode(errors="replace"), digest.hex()


@contextmanager
def empty_repository() -> Iterator[Path]:
    with TemporaryDirectory(prefix="grader-git-") as folder:
        Path(folder, "refs").mkdir()
        Path(folder, "HEAD").write_bytes(b"ref: refs/heads/main\n")
        yield Path(folder)


@contextmanager
def open_objects(git: str, clone: Path, empty: Path) -> Iterator[Objects]:
    objects = clone.absolute() / ".git" / "objects"
    _require_own_files(objects)
    environment = {
        "GIT_DIR": str(empty),
        "GIT_OBJECT_DIRECTORY": str(objects),
        "GIT_CONFIG_NOSYSTEM": "1",
        "SYSTEMROOT": os.environ.get("SYSTEMROOT", ""),
    }
    pipe, command = subprocess.PIPE, [git, "cat-file", "--batch"]
    process = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment, cwd=empty
    )
    watchdog = threading.Timer(_SECONDS, process.kill)
    watchdog.start()
    try:
        yield Objects(process)
    finally:
        watchdog.cancel()
        process.kill()
        process.communicate()


def head_of(clone: Path) -> str | None:
    """The commit that is checked out, or None if there are no commits."""
    folder = clone / ".git"
    if folder.is_symlink() or not folder.is_dir():
        raise GitError("its .git is not a folder of its own")
    head = _small_file(folder / "HEAD").strip()
    if branch := re.fullmatch(r"ref: (refs/(?!.*\.\.)[^\0\\]+)", head):
        head = _small_file(folder / branch[1]).strip()
        if not head:
            line = rf"^(\w+) {re.escape(branch[1])}$"
            if not (packed := re.search(line, _small_file(folder / "packed-refs"), re.MULTILINE)):
                if (folder / "reftable").exists():
                    raise GitError("its branches are in the reftable format")
                return None
            head = packed[1]
    if not _HASH.fullmatch(head):
        raise GitError("its HEAD does not name a SHA-1 commit")
    return head


def _small_file(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(MAX_FILE_BYTES)


def _require_own_files(objects: Path) -> None:
    """Through a link or an `alternates` file, a clone could pass off another's work as its own."""
    borrowed = objects.is_symlink() or os.path.lexists(objects / "info" / "alternates")
    folders = [str(objects)]
    while folders and not borrowed:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif not entry.is_file(follow_symlinks=False):
                    borrowed = True
    if borrowed:
        raise GitError("it borrows objects from outside itself")
