"""The files and folders of a download, alike whether it is zipped or unpacked."""

import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from grader.errors import InputError
from grader.marking.files import FileReader, is_litter
from grader.values.text import printable

_UTF8_FLAG = 0x800
ADVICE = "Give the LMS's download, or a folder with a subfolder, archive or file for each student."


class Work(Protocol):
    name: str
    is_folder: bool

    def add_to(self, reader: FileReader, name: str) -> None:
        """A folder's contents go under `name`; a file goes in as `name`."""


class Item(Work, Protocol):
    def children(self) -> Sequence["Item"]:
        """By name, litter included."""

    def head(self, size: int) -> bytes:
        """The start of a file that the LMS wrote."""


class DiskItem:
    def __init__(self, path: Path, is_folder: bool) -> None:
        self.path, self.name, self.is_folder = path, _tidy(path.name), is_folder

    def children(self) -> list["DiskItem"]:
        try:
            with os.scandir(self.path) as entries:
                items = [DiskItem(self.path / each.name, each.is_dir()) for each in entries]
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", ADVICE, self.path) from error
        return sorted(items, key=lambda item: item.name)

    def add_to(self, reader: FileReader, name: str) -> None:
        reader.add_path(self.path, name)

    def head(self, size: int) -> bytes:
        if not stat.S_ISREG(self.path.lstat().st_mode):
            raise InputError("it is not an ordinary file", file=self.path)
        with self.path.open("rb") as file:
            return file.read(size)


class ZipItem:
    def __init__(self, archive: zipfile.ZipFile, name: str, info: zipfile.ZipInfo | None) -> None:
        self.name, self.is_folder = name, info is None
        self._archive, self._info = archive, info
        self._folders: dict[str, ZipItem] = {}
        self._files: list[ZipItem] = []

    def children(self) -> list["ZipItem"]:
        return sorted([*self._folders.values(), *self._files], key=lambda item: item.name)

    def insert(self, info: zipfile.ZipInfo) -> None:
        path = _member_name(info)
        parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")]
        file = parts.pop() if parts and not path.endswith(("/", "\\")) else None
        folder = self
        for part in parts:
            if part not in folder._folders:
                folder._folders[part] = ZipItem(self._archive, part, None)
            folder = folder._folders[part]
        if file:
            folder._files.append(ZipItem(self._archive, file, info))

    def add_to(self, reader: FileReader, name: str) -> None:
        if self._info:
            is_link = stat.S_ISLNK(self._info.external_attr >> 16)
            info = self._info
            reader.add_member(None if is_link else lambda: self._archive.open(info), name)
        elif reader.enter_folder(name):
            for child in self.children():
                if not is_litter(child.name):
                    child.add_to(reader, f"{name}/{child.name}".lstrip("/"))

    def head(self, size: int) -> bytes:
        try:
            with self._archive.open(self._info or self.name) as stream:
                return stream.read(size)
        except Exception as error:  # Each decompressor has exceptions of its own.
            cause = f"{self.name} in it cannot be unpacked"
            raise InputError(cause, "Download it again.", self._archive.filename) from error


@contextmanager
def open_download(path: Path) -> Iterator[Item]:
    if path.is_dir():
        yield DiskItem(path, True)
        return
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", ADVICE, path) from error
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        if path.suffix.lower() == ".zip":
            cause = "it is damaged, or its download did not finish"
            raise InputError(cause, "Download it again.", path) from error
        raise InputError("it is neither a folder nor a zip file", ADVICE, path) from error
    with archive:
        root = ZipItem(archive, path.name, None)
        for info in archive.infolist():
            if info.flag_bits & 1:
                raise InputError("it has a password", "Unpack it, and give the folder.", path)
            root.insert(info)
        yield root


def _member_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # Many tools write UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return _tidy(name)


def _tidy(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return printable(unicodedata.normalize("NFC", name))
