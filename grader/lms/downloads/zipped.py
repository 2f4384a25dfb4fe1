"""A download that is still zipped."""

import re
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from grader.core.errors import InputError
from grader.lms.downloads.items import ADVICE, Item, tidy_name
from grader.marking.intake.reader import FileReader, is_litter

_UTF8_FLAG = 0x800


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
def open_zip(path: Path) -> Iterator[Item]:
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
    return tidy_name(name)
