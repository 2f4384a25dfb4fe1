"""Archives, known by their content, since browsers and LMSs change their names."""

import io
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import IO

_SIGNATURES = {
    b"PK\3\4": "zip",
    b"PK\5\6": "zip",
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\0": "lzma",
    b"Rar!\x1a": "rar",
    b"7z\xbc\xaf": "7z",
    b"\x28\xb5\x2f\xfd": "zstd",
}
_BZIP2 = re.compile(rb"BZh\d1AY&SY")
COMPRESSIONS = ("gzip", "bz2", "lzma")
"""Each is also the name of its module."""
_ZIP_METHODS = {9: "Deflate64", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800


class CannotUnpack(Exception):
    """The message is the cause, such as "it has a password"."""


class TooLarge(Exception):
    pass


def format_of(data: bytes) -> str | None:
    if data[257:262] == b"ustar" and b"\0" in data[:257]:
        return "tar"
    if _BZIP2.match(data):
        return "bz2"
    return next((name for start, name in _SIGNATURES.items() if data.startswith(start)), None)


def decompressed(data: bytes, kind: str) -> IO[bytes]:
    stream: IO[bytes] = import_module(kind).open(io.BytesIO(data))
    return stream


def members(data: bytes, most_bytes: int) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Yields every entry but folders, with None for those that are not ordinary files."""
    kind = format_of(data)
    if kind in ("rar", "7z", "zstd"):
        raise CannotUnpack(f"it is a {kind} file, and only zip and tar files are read")
    if not data:
        raise CannotUnpack("it is empty")
    yield from _zip_members(data) if data.startswith(b"PK") else _tar_members(data, most_bytes)


def _zip_members(data: bytes) -> Iterator[tuple[str, IO[bytes] | None]]:
    import zipfile

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for info in archive.infolist():
            name = info.filename
            if not info.flag_bits & _UTF8_FLAG:
                with suppress(UnicodeError):  # Many tools write UTF-8 without saying so.
                    name = name.encode("cp437").decode()
            if stat.S_ISLNK(info.external_attr >> 16):
                yield name, None
            elif info.flag_bits & _ENCRYPTED_FLAG:
                raise CannotUnpack("it has a password")
            elif not name.endswith(("/", "\\")):
                try:
                    stream = archive.open(info)
                except NotImplementedError:
                    method = _ZIP_METHODS.get(info.compress_type, f"number {info.compress_type}")
                    cause = f"its compression method, {method}, is not one that Python reads"
                    raise CannotUnpack(f"{cause}. Unpack it with 7-Zip or unzip") from None
                with stream:
                    yield name, stream


def _tar_members(data: bytes, most_bytes: int) -> Iterator[tuple[str, IO[bytes] | None]]:
    import tarfile

    with tarfile.open(fileobj=io.BytesIO(data), mode="r|*") as tar:
        for entry in tar:
            # Skipping an entry still means decompressing it.
            if entry.offset_data + entry.size > most_bytes:
                raise TooLarge
            if not entry.isdir():
                yield entry.name, tar.extractfile(entry) if entry.isfile() else None
