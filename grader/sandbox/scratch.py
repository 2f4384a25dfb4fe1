"""A worker's own folder: filling it, measuring it and emptying it, whatever was put there."""

import os
import stat
from collections.abc import Mapping
from contextlib import suppress

MAX_ENTRIES = 1000


def fill(folder: str, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        path = os.path.join(folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(data)


def measure(folder: str, most_entries: int) -> tuple[int, int]:
    """Bytes and entries. It stops counting past `most_entries`, or where it cannot look."""
    size = entries = 0
    pending = [folder]
    while pending:
        try:
            with os.scandir(pending.pop()) as listing:
                for entry in listing:
                    entries += 1
                    if entries > most_entries:
                        return size, entries
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    else:
                        with suppress(FileNotFoundError):
                            size += entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return size, most_entries + 1
    return size, entries


def empty(folder: str) -> None:
    """Subfolders are hoisted and not descended into, since they may be nested without limit."""
    while entries := list(os.scandir(folder)):
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                os.unlink(entry.path)
                continue
            os.chmod(entry.path, stat.S_IRWXU)
            for inner in list(os.scandir(entry.path)):
                if inner.is_dir(follow_symlinks=False):
                    os.chmod(inner.path, stat.S_IRWXU)
                    os.rename(inner.path, os.path.join(folder, os.urandom(8).hex()))
                else:
                    os.unlink(inner.path)
            os.rmdir(entry.path)


def remove(folder: str) -> None:
    with suppress(OSError):
        empty(folder)
        os.rmdir(folder)
