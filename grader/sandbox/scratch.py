"""A worker's own folder: filling it, measuring it and emptying it, whatever was put there."""

import os
import stat
import sys
import time
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress

MAX_ENTRIES = 1000
_PROGRAMS = b"#!", b"\x7fELF"
"""A file that starts so is made executable, since a download keeps no modes."""


def fill(folder: str, files: Mapping[str, bytes]) -> None:
    for name, data in files.items():
        path = os.path.normpath(os.path.join(folder, name))
        if not path.startswith(folder + os.sep):
            raise ValueError(f"{name!r} is not a path inside the scratch folder")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(data)
        if data.startswith(_PROGRAMS):
            os.chmod(path, 0o755)
    if files:
        give_to_owner(folder)


def give_to_owner(folder: str) -> None:
    """Hands what is in a folder to its owner, where a worker runs as a separate user."""
    owner = os.stat(folder)
    if sys.platform != "win32" and owner.st_uid != os.geteuid():
        for parent, folders, names in os.walk(folder):
            for name in (*folders, *names):
                path = os.path.join(parent, name)
                os.chown(path, owner.st_uid, owner.st_gid, follow_symlinks=False)


def rearrange(folder: str, files: Mapping[str, bytes], unwanted: Iterable[str]) -> None:
    """Removes some paths and adds some files, in a folder that holds only what we put there."""
    for name in (*unwanted, *files):
        path = folder
        for part in name.split("/"):
            path = os.path.join(path, part)
            if os.path.isfile(path):
                _unlink(path)
        if name in files:
            remove(path)
    fill(folder, files)


def contents(folder: str) -> dict[str, bytes]:
    """Reads the ordinary files in a folder that nothing is writing to. No link is followed."""
    files, pending = {}, [""]
    for inner in pending:
        # What the worker has made unreadable is not there.
        with suppress(PermissionError), os.scandir(os.path.join(folder, inner)) as listing:
            for entry in listing:
                if _is_folder(entry):
                    pending.append(f"{inner}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    with suppress(PermissionError), open(entry.path, "rb") as file:
                        files[inner + entry.name] = file.read()
    return files


def measure(folder: str, most_entries: int) -> tuple[int, int]:
    """Counts bytes and entries. It stops past `most_entries`, or where it cannot look."""
    size = entries = 0
    pending = [folder]
    while pending:
        try:
            with os.scandir(pending.pop()) as listing:
                for entry in listing:
                    entries += 1
                    if entries > most_entries:
                        return size, entries
                    if _is_folder(entry):
                        pending.append(entry.path)
                    else:
                        with suppress(FileNotFoundError):
                            size += entry.stat(follow_symlinks=False).st_size
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            # Windows refuses for a moment while a folder is being opened or deleted.
            if sys.platform != "win32":
                return size, most_entries + 1
    return size, entries


def empty(folder: str, kept: Container[str] = ()) -> None:
    """Empties a folder. Subfolders are hoisted, since they may be nested without limit."""
    while entries := [entry for entry in os.scandir(folder) if entry.path not in kept]:
        for entry in entries:
            if not _is_folder(entry):
                _unlink(entry.path)
                continue
            os.chmod(entry.path, stat.S_IRWXU)
            for inner in list(os.scandir(entry.path)):
                if _is_folder(inner):
                    os.chmod(inner.path, stat.S_IRWXU)
                    os.rename(inner.path, os.path.join(folder, os.urandom(8).hex()))
                else:
                    _unlink(inner.path)
            os.rmdir(entry.path)


def remove(folder: str) -> None:
    # Another thread may be emptying a part of it, and Windows is slow to let go of files.
    for attempt in range(5):
        if not os.path.isdir(folder):
            return
        time.sleep(0.02 * attempt)
        with suppress(OSError):
            empty(folder)
            os.rmdir(folder)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """Tells a real folder from a link to one, or a Windows junction."""
    if sys.platform == "win32":
        tag = entry.stat(follow_symlinks=False).st_reparse_tag
        if tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
            return False
    return entry.is_dir(follow_symlinks=False)


def _unlink(path: str) -> None:
    try:
        os.unlink(path)
    except PermissionError:
        if sys.platform != "win32":
            raise
        os.chmod(path, stat.S_IWRITE)  # Windows will not delete a read-only file.
        os.unlink(path)
