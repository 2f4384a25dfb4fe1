"""Reads one submission's files into memory, from folders and archives, within fixed limits.

Nothing is ever unpacked on to the disk, and a symbolic link is never followed out.
"""

import io
import os
import re
import stat
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from grader.languages.base import Submission

MAX_FILES = 2000
MAX_FILE_BYTES = 20_000_000
MAX_TOTAL_BYTES = 50_000_000
MAX_ARCHIVE_DEPTH = 3
MAX_FOLDER_DEPTH = 20

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz)|rar|7z)$", re.IGNORECASE)
_IGNORED = re.compile(
    r"\..*|#.*#|~\$.*|.*~|.*\.(pyc|swp|bak|orig)|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini"
    r"|venv|site-packages|node_modules",
    re.DOTALL,
)


class _Unreadable(Exception):
    """We cannot see all of the work, so it cannot fairly be marked."""


class _Encrypted(Exception):
    pass


def is_ignored(name: str) -> bool:
    """Tells whether a file was left by an editor, an operating system or a tool."""
    return bool(_IGNORED.fullmatch(name))


class FileReader:
    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._flags: list[str] = []
        self._problem = ""
        self._count = self._bytes = 0

    def submission(self, submission_id: str) -> Submission:
        files = {} if self._problem else self._files
        return Submission(submission_id, files, tuple(self._flags[:20]), self._problem)

    def add_path(self, path: Path, name: str) -> None:
        """Adds a folder's contents under `name`, or a file as `name`."""
        try:
            if path.is_symlink():
                raise _Unreadable(f"{path.name} is a symbolic link, and links are not followed.")
            self._path(path, PurePosixPath(name), path.resolve())
        except _Unreadable as error:
            self._problem = str(error)
        except OSError as error:
            self._problem = f"{Path(error.filename or path).name} cannot be read: {error.strerror}."

    def add_member(self, open_stream: Callable[[], IO[bytes]] | None, name: str) -> None:
        """Adds a file from a download or a git history.

        None stands for one that is not ordinary.
        """
        if self.refused:
            return
        try:
            self._count_entry(path := PurePosixPath(name))
            if open_stream is None:
                self._flags.append(f"{name} is not an ordinary file, and was left out.")
                return
            with open_stream() as stream:
                self._stream(stream, path, 0)
        except _Unreadable as error:
            self.refuse(str(error))
        except Exception:  # Each decompressor has exceptions of its own.
            self.refuse(f"{name} is damaged in the download. Download it again.")

    def enter_folder(self, name: str) -> bool:
        """Counts a folder of such files, and says whether to go on into it."""
        try:
            self._count_entry(PurePosixPath(name))
        except _Unreadable as error:
            self.refuse(str(error))
        return not self.refused

    def refuse(self, problem: str) -> None:
        self._problem = self._problem or problem

    @property
    def refused(self) -> bool:
        return bool(self._problem)

    def _path(self, path: Path, name: PurePosixPath, root: Path) -> None:
        self._count_entry(name)
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if not (target.is_relative_to(root) and target.is_file()):
                self._flags.append(f"{name} is a symbolic link, and was not followed.")
                return
            path = target
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode):
            for child in sorted(path.iterdir()):
                if not is_ignored(child.name):
                    self._path(child, name / child.name, root)
        elif stat.S_ISREG(mode):
            with path.open("rb") as file:
                self._stream(file, name, 0)
        else:
            self._flags.append(f"{name} is not an ordinary file, and was left out.")

    def _count_entry(self, name: PurePosixPath) -> None:
        self._count += 1
        if self._count > MAX_FILES:
            raise _Unreadable(f"It holds more than the limit of {MAX_FILES:,} files.")
        if len(name.parts) > MAX_FOLDER_DEPTH:
            raise _Unreadable(f"Its folders are nested more than the limit of {MAX_FOLDER_DEPTH}.")

    def _stream(self, stream: IO[bytes], name: PurePosixPath, depth: int) -> None:
        data = stream.read(1 << 16)
        if len(data) == 1 << 16:
            data += stream.read(MAX_FILE_BYTES + 1 - len(data))
        self._bytes += len(data)
        if len(data) > MAX_FILE_BYTES:
            raise _Unreadable(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
        if self._bytes > MAX_TOTAL_BYTES:
            raise _Unreadable(f"It is larger than the limit of {MAX_TOTAL_BYTES // 10**6} MB.")
        if ARCHIVE.search(name.name):
            self._archive(data, name, depth + 1)
            return
        if self._files.get(str(name), data) != data:
            # Two files of one name are both kept, so that neither is marked by accident.
            name = PurePosixPath(f"copy {self._count}") / name
        self._files[str(name)] = data

    def _archive(self, data: bytes, name: PurePosixPath, depth: int) -> None:
        if depth > MAX_ARCHIVE_DEPTH:
            raise _Unreadable(f"Its archives are nested more than {MAX_ARCHIVE_DEPTH} deep.")
        if data.startswith((b"Rar!", b"7z\xbc\xaf")):
            raise _Unreadable(f"{name.name} cannot be unpacked: only zip and tar files are read.")
        folder = name.parent / ARCHIVE.sub("", name.name).strip(".")
        try:
            for member, stream in _members(data):
                # `..` and a leading `/` mean nothing here: a name is only a key.
                parts = [p for p in re.split(r"[/\\:\0]", member) if p not in ("", ".", "..")]
                if not parts or any(map(is_ignored, parts)):
                    continue
                inner = folder.joinpath(*parts)
                self._count_entry(inner)
                if stream is None:
                    self._flags.append(f"{inner} is a link or a device, and was left out.")
                else:
                    self._stream(stream, inner, depth)
        except _Unreadable:
            raise
        except _Encrypted as error:
            raise _Unreadable(f"{name.name} cannot be unpacked: it has a password.") from error
        except Exception as error:  # Each decompressor has exceptions of its own.
            cause = "it is damaged or is not a zip or tar file"
            raise _Unreadable(f"{name.name} cannot be unpacked: {cause}.") from error


def _members(data: bytes) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Yields every entry but folders, with None for those that are not ordinary files."""
    import tarfile
    import zipfile

    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for info in archive.infolist():
                if stat.S_ISLNK(info.external_attr >> 16):
                    yield info.filename, None
                elif info.flag_bits & 1:
                    raise _Encrypted
                elif not info.filename.endswith(("/", "\\")):
                    with archive.open(info) as stream:
                        yield info.filename, stream
        return
    with tarfile.open(fileobj=io.BytesIO(data), mode="r|*") as tar:
        for entry in tar:
            # Skipping an entry still means decompressing it.
            if entry.offset_data + entry.size > 4 * MAX_TOTAL_BYTES:
                raise _Unreadable(f"It is larger than the limit of {MAX_TOTAL_BYTES // 10**6} MB.")
            if not entry.isdir():
                yield entry.name, tar.extractfile(entry) if entry.isfile() else None
