"""Reads one submission's files into memory, from folders and archives, within fixed limits.

Nothing is ever unpacked on to the disk, and a symbolic link is never followed out.
"""

import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from grader.languages.api import Submission
from grader.languages.registry import LANGUAGES
from grader.marking.intake.archives import (
    COMPRESSIONS,
    CannotUnpack,
    TooLarge,
    decompressed,
    format_of,
    members,
)

MAX_FILES = 2000
MAX_FILE_BYTES = 20_000_000
MAX_TOTAL_BYTES = 50_000_000
MAX_ARCHIVE_DEPTH = 3
MAX_FOLDER_DEPTH = 20
_MAX_UNPACKED_BYTES = 4 * MAX_TOTAL_BYTES
"""With what is left out, which takes as long to decompress."""
_TOO_LARGE = f"It is larger than the limit of {MAX_TOTAL_BYTES // 10**6} MB."

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz)|rar|7z)$", re.IGNORECASE)
_PACKED_DATA = re.compile(
    r"\.((doc|xls|ppt)[xm]|od[tsp]|pages|npz|pth?|jar|whl|egg)$", re.IGNORECASE
)
_COMPRESSED = re.compile(r"(\s*\(\d+\)|-\d+)?\.(gz|bz2|xz)$", re.IGNORECASE)
_SOURCE_TEXT = re.compile(rb'^(def|class|import|from) \w|"cell_type"', re.MULTILINE)
_LITTER = re.compile(
    r"#.*#|~\$.*|.*~|.*\.(pyc|sw[op]|bak|orig)|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini"
    r"|\.?venv|site-packages|node_modules|\.[_#~].*|\.DS_Store|\.git.*|\.hg.*|\.svn|\.bloop"
    r"|\.\w*(cache|checkpoints)|\.(grader|idea|vscode|history|[tn]ox|hypothesis|gradle|metals)"
    r"|CMakeFiles",
    re.DOTALL,
)
_MAX_DOT_FILES, _MAX_DOT_BYTES = 200, 5_000_000
"""Past these they are taken for some tool's, and left out with no harm to the rest."""


class _Unreadable(Exception):
    """We cannot see all of the work, so it cannot fairly be marked."""


def is_litter(name: str) -> bool:
    """Returns True for what an editor, an operating system, a repository or a tool has left."""
    return bool(_LITTER.fullmatch(name))


def is_ignored(name: str) -> bool:
    """Returns True for a name that cannot be a student's work, or the file to mark."""
    return name.startswith(".") or is_litter(name)


def _is_hidden(name: PurePosixPath) -> bool:
    return any(part.startswith(".") for part in name.parts)


class FileReader:
    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._archives: dict[PurePosixPath, bytes] = {}
        self._dot_files: dict[str, bytes] = {}
        self._dot_count = self._dot_bytes = 0
        self._flags: list[str] = []
        self._unread: list[tuple[str, str]] = []
        self._problem = ""
        self._count = self._bytes = self._unpacked = 0

    def submission(self, submission_id: str) -> Submission:
        flags, unread = tuple(self._flags[:20]), tuple(self._unread)
        if self._problem or (unread and not self._files):
            return Submission(submission_id, {}, flags, self._problem or unread[0][1])
        flags += tuple(f"{cause} It was left out." for _, cause in unread[:20])
        files = self._files and self._named_archives() | self._dot_files | self._files
        return Submission(submission_id, files, flags, unread=unread)

    def read_so_far(self) -> tuple[dict[str, bytes], list[tuple[str, str]]]:
        """Returns the files and those left out, even if a limit has stopped the reading."""
        return self._files, self._unread

    def _named_archives(self) -> dict[str, bytes]:
        """Returns the unpacked archives that the code names, since it may open them itself."""
        if not self._archives:
            return {}
        code = b"\n".join(data for name, data in self._files.items() if _is_code(name))
        archives = self._archives.items()
        return {str(path): data for path, data in archives if os.fsencode(path.name) in code}

    def add_path(self, path: Path, name: str) -> None:
        """Adds a folder's contents under `name`, or a file as `name`."""
        try:
            if path.is_symlink():
                raise _Unreadable(f"{path.name} is a symbolic link, and links are not followed.")
            self._path(path, PurePosixPath(name), path)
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
            if not self._count_entry(path := PurePosixPath(name)):
                return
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
            return self._count_entry(PurePosixPath(name)) and not self.refused
        except _Unreadable as error:
            self.refuse(str(error))
            return False

    def refuse(self, problem: str) -> None:
        self._problem = self._problem or problem

    @property
    def refused(self) -> bool:
        return bool(self._problem)

    def _path(self, path: Path, name: PurePosixPath, root: Path) -> None:
        if not self._count_entry(name):
            return
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            target = Path(os.path.realpath(path))
            if not (target.is_relative_to(root.resolve()) and target.is_file()):
                self._flags.append(f"{name} is a symbolic link, and was not followed.")
                return
            path, mode = target, target.lstat().st_mode
        if stat.S_ISDIR(mode):
            for child in sorted(path.iterdir()):
                if is_litter(child.name):
                    continue
                try:
                    self._path(child, name / child.name, root)
                except PermissionError as error:
                    self._skip(name / child.name, f"{child.name} cannot be read: {error.strerror}.")
        elif stat.S_ISREG(mode):
            with path.open("rb") as file:
                self._stream(file, name, 0)
        else:
            self._flags.append(f"{name} is not an ordinary file, and was left out.")

    def _count_entry(self, name: PurePosixPath) -> bool:
        """Returns False if the entry is to be passed over."""
        if _is_hidden(name):
            self._dot_count += 1
            if self._dot_count == _MAX_DOT_FILES + 1:
                self._skip(name, f"{name} is past the limit of {_MAX_DOT_FILES} hidden files.")
            return self._dot_count <= _MAX_DOT_FILES
        self._count += 1
        if self._count > MAX_FILES:
            raise _Unreadable(f"It holds more than the limit of {MAX_FILES:,} files.")
        if len(name.parts) > MAX_FOLDER_DEPTH:
            raise _Unreadable(f"Its folders are nested more than the limit of {MAX_FOLDER_DEPTH}.")
        return True

    def _stream(self, stream: IO[bytes], name: PurePosixPath, depth: int) -> None:
        if _is_hidden(name):
            self._dot_file(stream, name)
            return
        data = stream.read(1 << 16)
        if len(data) == 1 << 16:
            data += stream.read(MAX_FILE_BYTES + 1 - len(data))
        self._unpacked += len(data)
        if self._unpacked > _MAX_UNPACKED_BYTES:
            raise _Unreadable(_TOO_LARGE)
        if len(data) > MAX_FILE_BYTES:
            self._skip(name, f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
            return
        self._bytes += len(data)
        if self._bytes > MAX_TOTAL_BYTES:
            raise _Unreadable(_TOO_LARGE)
        kind = format_of(data)
        if ARCHIVE.search(name.name):
            if not kind and b"\0" not in data and _SOURCE_TEXT.search(data):
                self._keep(data, name.with_name(f"{name.name}.txt"))  # Renamed, and never packed.
            else:
                count = len(self._files)
                self._archive(data, name, depth + 1)
                inside = list(islice(reversed(self._files), len(self._files) - count))
                if inside and not any(map(_is_code, inside)):
                    self._archives[name] = data
        elif kind and not _PACKED_DATA.search(name.name):
            self._unnamed_archive(data, name, depth + 1, kind)
        else:
            self._keep(data, name)

    def _dot_file(self, stream: IO[bytes], name: PurePosixPath) -> None:
        """Keeps a dot-file as data. Hidden code is a backup or a library, never the work."""
        if _is_code(name.name):
            return
        data = stream.read(_MAX_DOT_BYTES + 1 - self._dot_bytes)
        if self._dot_bytes + len(data) > _MAX_DOT_BYTES:
            limit = f"{_MAX_DOT_BYTES // 10**6} MB of hidden files"
            self._skip(name, f"{name} is past the limit of {limit}.")
        else:
            self._dot_bytes += len(data)
            self._dot_files[str(name)] = data

    def _keep(self, data: bytes, name: PurePosixPath) -> None:
        if self._files.get(str(name), data) != data:
            # Two files of one name are both kept, so that neither is marked by accident.
            name = PurePosixPath(f"copy {self._count}") / name
        self._files[str(name)] = data

    def _skip(self, name: PurePosixPath, cause: str) -> None:
        self._unread.append((str(name), cause))

    def _unnamed_archive(self, data: bytes, name: PurePosixPath, depth: int, kind: str) -> None:
        """Unpacks an archive that holds code. Any other is data, which a program may open."""
        inner = name.with_name(_COMPRESSED.sub("", name.name) or name.name)
        if kind in COMPRESSIONS and not _holds_an_archive(data, kind):
            if _is_code(inner.name) and depth <= MAX_ARCHIVE_DEPTH:
                with self._unpacking(name), decompressed(data, kind) as stream:
                    self._stream(stream, inner, depth)
            else:
                self._keep(data, name)
            return
        trial = FileReader()
        trial._unpacked = self._unpacked
        trial._archive(data, name, depth)
        self._unpacked = trial._unpacked
        if trial._unread or any(map(_is_code, trial._files)):
            self._archive(data, name, depth)
        else:
            self._keep(data, name)

    def _archive(self, data: bytes, name: PurePosixPath, depth: int) -> None:
        if depth > MAX_ARCHIVE_DEPTH:
            self._skip(name, f"Its archives are nested more than {MAX_ARCHIVE_DEPTH} deep.")
            return
        folder = name.parent / ARCHIVE.sub("", name.name).strip(".")
        with self._unpacking(name):
            for member, stream in members(data, _MAX_UNPACKED_BYTES):
                # `..` and a leading `/` mean nothing here: a name is only a key.
                parts = [p for p in re.split(r"[/\\:\0]", member) if p not in ("", ".", "..")]
                if not parts or any(map(is_litter, parts)):
                    continue
                inner = folder.joinpath(*parts)
                if not self._count_entry(inner):
                    continue
                if stream is None:
                    self._flags.append(f"{inner} is a link or a device, and was left out.")
                else:
                    self._stream(stream, inner, depth)

    @contextmanager
    def _unpacking(self, name: PurePosixPath) -> Iterator[None]:
        """Leaves out the whole of an archive if any of it cannot be unpacked."""
        count = len(self._files)
        try:
            yield
        except _Unreadable:
            raise
        except TooLarge:
            raise _Unreadable(_TOO_LARGE) from None
        except Exception as error:  # Each decompressor has exceptions of its own.
            damaged = "it is damaged or is not a zip or tar file"
            cause = error if isinstance(error, CannotUnpack) else damaged
            self._skip(name, f"{name.name} cannot be unpacked: {cause}.")
            while len(self._files) > count:
                self._files.popitem()


def _is_code(name: str) -> bool:
    return any(language.is_code(name) for language in LANGUAGES)


def _holds_an_archive(data: bytes, kind: str) -> bool:
    """Tells whether compressed data is a tar file. If it is too damaged to tell, it may be."""
    try:
        with decompressed(data, kind) as stream:
            return format_of(stream.read(512)) == "tar"
    except Exception:  # Each decompressor has exceptions of its own.
        return True
