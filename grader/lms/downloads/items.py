"""The files and folders of a download, alike whether it is zipped or unpacked."""

import os
import stat
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from grader.core.errors import InputError
from grader.core.values.text import printable
from grader.marking.intake.entry import Readable
from grader.marking.intake.reader import FileReader

ADVICE = "Give the LMS's download, or a folder with a subfolder, archive or file for each student."


class Item(Readable, Protocol):
    def children(self) -> Sequence["Item"]:
        """Lists a folder's contents by name, ignored files included."""

    def head(self, size: int) -> bytes:
        """Reads the start of a file that the LMS wrote."""


class DiskItem:
    def __init__(self, path: Path, is_folder: bool) -> None:
        self.path, self.name, self.is_folder = path, tidy_name(path.name), is_folder

    def children(self) -> list["DiskItem"]:
        try:
            with os.scandir(self.path) as entries:
                items = [DiskItem(self.path / entry.name, entry.is_dir()) for entry in entries]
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


def tidy_name(name: str) -> str:
    """Makes a name printable, and joins the accents that macOS stores apart from their letters."""
    return printable(unicodedata.normalize("NFC", name))
