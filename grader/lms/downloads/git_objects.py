"""Reads a clone's objects, loose or packed, from their files.

`git` itself is never run: a clone's configuration can name programs for it to start, and a
process for each clone would cost more than all the rest of a regrade. Nor does dulwich serve: it
follows links and alternates, which can lead to a classmate's clone, and unpacks a packed object of
any size. Here every object is checked against its hash, and all decompression is bounded.
"""

import mmap
import os
import stat
import zlib
from bisect import bisect_left
from contextlib import ExitStack, suppress
from functools import cached_property
from hashlib import sha1
from pathlib import Path

from grader.marking.intake.reader import MAX_FILE_BYTES, MAX_TOTAL_BYTES

_KINDS = {1: b"commit", 2: b"tree", 3: b"blob", 4: b"tag"}
_OFFSET_DELTA, _HASH_DELTA = 6, 7
_INDEX_START = b"\xfftOc\0\0\0\2"
_INDEX_HASHES = len(_INDEX_START) + 256 * 4
_ENDS = ".idx", ".pack"
_LONGEST_CHAIN = 4096
_CHUNK = 8192
_TOO_LARGE = f"a file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"


class GitError(Exception):
    """The history cannot be read. The message says why."""


def own_file(clone: Path, *parts: str) -> str | None:
    """Finds an ordinary file under `.git`. A link could lead to another student's work."""
    path, mode = str(clone), 0
    for part in ".git", *parts:
        path = os.path.join(path, part)
        try:
            mode = os.lstat(path).st_mode
        except (OSError, ValueError):
            return None
        if stat.S_ISLNK(mode):
            return None
    return path if stat.S_ISREG(mode) else None


class Objects(ExitStack):
    def __init__(self, clone: Path) -> None:
        super().__init__()
        self._clone, self._budget = clone, 10 * MAX_TOTAL_BYTES

    def read(self, name: str) -> bytes:
        try:
            kind, data = self._loose(name) or self._packed(bytes.fromhex(name))
        except (zlib.error, LookupError, ValueError) as error:
            raise GitError(f"object {name[:8]} is damaged") from error
        if sha1(b"%b %d\0%b" % (kind, len(data), data), usedforsecurity=False).hexdigest() != name:
            raise GitError(f"object {name[:8]} is damaged")
        return data

    def _loose(self, name: str) -> tuple[bytes, bytes] | None:
        if not (path := own_file(self._clone, "objects", name[:2], name[2:])):
            return None
        with _mapped(path) as file:
            header, _, data = self._inflate(file, 0).partition(b"\0")
        return header.partition(b" ")[0], data

    @cached_property
    def _packs(self) -> list[tuple[mmap.mmap, mmap.mmap]]:
        packs = []
        with suppress(FileNotFoundError):
            names = os.listdir(self._clone / ".git" / "objects" / "pack")
            for stem in (name[:-4] for name in names if name.endswith(".idx")):
                files = [own_file(self._clone, "objects", "pack", stem + end) for end in _ENDS]
                if files[0] and files[1]:
                    index = self.enter_context(_mapped(files[0]))
                    packs.append((index, self.enter_context(_mapped(files[1]))))
        return packs

    def _packed(self, digest: bytes) -> tuple[bytes, bytes]:
        for index, pack in self._packs:
            if (offset := _offset_of(digest, index)) is not None:
                return self._unpack(index, pack, offset)
        raise GitError("the clone is shallow, partial or damaged, or borrows from another")

    def _unpack(self, index: mmap.mmap, pack: mmap.mmap, offset: int) -> tuple[bytes, bytes]:
        deltas: list[bytes] = []
        while (kind := pack[offset] >> 4 & 7) in (_OFFSET_DELTA, _HASH_DELTA):
            at = _after_number(pack, offset)
            if kind == _HASH_DELTA:
                base, end = _offset_of(pack[at : at + 20], index), at + 20
            else:
                end, distance = _after_number(pack, at), -1
                for byte in pack[at:end]:
                    distance = (distance + 1) << 7 | byte & 0x7F
                base = offset - distance
            if base is None or len(deltas) == _LONGEST_CHAIN:
                raise ValueError("a delta has no base")
            deltas.append(self._inflate(pack, end))
            offset = base
        data = self._inflate(pack, _after_number(pack, offset))
        for delta in reversed(deltas):
            data = self._counted(_patched(data, delta))
        return _KINDS[kind], data

    def _inflate(self, file: mmap.mmap, at: int) -> bytes:
        stream, data = zlib.decompressobj(), bytearray()
        while not stream.eof and len(data) <= MAX_FILE_BYTES:
            if at >= len(file):
                raise ValueError("it is cut short")
            data += stream.decompress(file[at : at + _CHUNK])
            at += _CHUNK
        return self._counted(data)

    def _counted(self, data: bytearray) -> bytes:
        self._budget -= len(data)
        if len(data) > MAX_FILE_BYTES or self._budget < 0:
            raise GitError(_TOO_LARGE if self._budget >= 0 else "it is too large")
        return bytes(data)


def _mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _offset_of(digest: bytes, index: mmap.mmap) -> int | None:
    """Looks an object up in a pack's index.

    An index holds sorted hashes, then their checksums, offsets and 64-bit offsets.
    """

    def hash_at(place: int) -> bytes:
        return index[_INDEX_HASHES + 20 * place : _INDEX_HASHES + 20 * (place + 1)]

    def number(at: int, size: int = 4) -> int:
        return int.from_bytes(index[at : at + size])

    if index[: len(_INDEX_START)] != _INDEX_START:
        raise ValueError("it is not a version 2 index")
    count = number(_INDEX_HASHES - 4)
    place = bisect_left(range(count), digest, key=hash_at)
    if place == count or hash_at(place) != digest:
        return None
    is_far, offset = divmod(number(_INDEX_HASHES + 24 * count + 4 * place), 1 << 31)
    return number(_INDEX_HASHES + 28 * count + 8 * offset, 8) if is_far else offset


def _after_number(data: bytes | mmap.mmap, at: int) -> int:
    """Skips a number, each byte of which but the last has its top bit set."""
    return at + 1 + [byte & 0x80 for byte in data[at : at + 10]].index(0)


def _patched(base: bytes, delta: bytes) -> bytearray:
    """Applies a delta.

    After two sizes, a delta is a run of commands: insert these bytes, or copy from the base.
    """
    result, at = bytearray(), _after_number(delta, _after_number(delta, 0))
    while at < len(delta) and len(result) <= MAX_FILE_BYTES:
        command, at = delta[at], at + 1
        if command < 0x80:
            result += delta[at : at + command]
            at += command
            continue
        fields = 0
        for place in range(7):
            if command >> place & 1:
                fields, at = fields | delta[at] << 8 * place, at + 1
        size, start = divmod(fields, 1 << 32)
        result += base[start : start + (size or 1 << 16)]
    return result
