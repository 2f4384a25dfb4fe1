"""A machine's folders as they were at one moment, so that each check can start from them."""

import os
import stat
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from grader.sandbox import scratch


class _Entry(NamedTuple):
    mode: int
    times: tuple[int, int]
    data: bytes | None
    """None for a folder."""


class Snapshot:
    """Nothing may be running in the folders while one is taken or restored."""

    def __init__(self, folders: Iterable[str], mount_points: Container[str]) -> None:
        """Raises `OSError` if they hold what cannot be made again, such as a link or a socket."""
        self._folders, self._mount_points = tuple(folders), mount_points
        self._entries: dict[str, _Entry] = {}
        for path, status in self._walk():
            is_folder = stat.S_ISDIR(status.st_mode)
            if not is_folder and not _is_plain_file(status):
                raise OSError(f"{path} is not a plain file")
            times = status.st_atime_ns, status.st_mtime_ns
            self._entries[path] = _Entry(status.st_mode, times, None if is_folder else _read(path))

    def restore(self) -> None:
        """Changes files in place, since the parent may have them open."""
        sound = set()
        for path, status in self._walk():
            entry = self._entries.get(path)
            is_folder = stat.S_ISDIR(status.st_mode)
            is_plain = is_folder or _is_plain_file(status)
            if entry and is_plain and is_folder == (entry.data is None):
                os.chmod(path, 0o700)
                if is_folder or _read(path) == entry.data:
                    sound.add(path)
            elif is_folder:
                os.chmod(path, 0o700)
                scratch.empty(path)
                os.rmdir(path)
            else:
                os.unlink(path)
        for path, entry in self._entries.items():
            if path in sound:
                continue
            if entry.data is None:
                os.mkdir(path)
            else:
                with open(path, "wb") as file:
                    file.write(entry.data)
        for path, entry in reversed(self._entries.items()):
            os.chmod(path, stat.S_IMODE(entry.mode))
            os.utime(path, ns=entry.times)
        if len(sound) < len(self._entries):
            for folder in self._folders:
                scratch.give_to_owner(folder)

    def _walk(self) -> Iterator[tuple[str, os.stat_result]]:
        """Yields a folder before looking in it, so that the caller may open it up or remove it."""
        pending = list(self._folders)
        while pending:
            status = os.lstat(path := pending.pop())
            yield path, status
            if stat.S_ISDIR(status.st_mode) and os.path.isdir(path):
                inner = (f"{path}/{name}" for name in os.listdir(path))
                pending += [other for other in inner if other not in self._mount_points]


def _is_plain_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) and status.st_nlink == 1


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()
