"""Finds every text that a file holds, through archives, base64 and the other usual encodings."""

import base64
import binascii
import bz2
import gzip
import html
import io
import json
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple

from grader.core.notebook_file import is_notebook
from grader.core.values.decoding import decode_text
from grader.languages.registry import PYTHON

_MOST_LAYERS = 8
_MOST_MB = 1024
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGED = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)
# A run may be wrapped, or split into Python's adjacent strings.
_BASE64 = re.compile(
    r"""[\w+/-]{24,}+(?:(?:\\n)?["']?\s*\n\s*b?["']?[\w+/-]++)*+={0,2}""", re.ASCII
)
_SHORT_BASE64 = re.compile(r"(?<![\w+/])(?=[A-Za-z0-9+/=]{8,24}(?![\w+/=]))[A-Za-z0-9+/]+=*")
_HEX = re.compile(r"\b(?:[0-9a-fA-F]{2}){16,}\b")
_PDF_STREAM = re.compile(rb"stream\r?\n(.*?)endstream", re.DOTALL)
_PDF_STRING = re.compile(rb"\(((?:\\.|[^\\()])*)\)|(-\d{3,}|\]|Tj)", re.DOTALL)
_END_OF_LINE_TAG = re.compile(
    r"<(?:br|/p|/div|/li|/tr|/pre|/w:p|/a:p|/text:p)\b[^<>]*>", re.IGNORECASE
)
_END_OF_CELL_TAG = re.compile(r"</(?:td|th|c|si)>", re.IGNORECASE)


class TooMuchToSearch(Exception):
    """A file unpacks to more than can be searched."""


class Layer(NamedTuple):
    place: str
    """The file's name, and the way into it: `data.zip > old/lab.py > base64`."""
    data: bytes
    text: str


def layers_of(name: str, data: bytes) -> Iterator[Layer]:
    """Yields the file, and all that is packed or encoded in it. Raises `TooMuchToSearch`."""
    pending, seen, room = [(name, data, 0)], {data}, _MOST_MB << 20
    while pending:
        place, data, depth = pending.pop()
        members = list(_members(data, room))
        text = "" if members else _as_text(data)
        yield Layer(place, data, text)
        for inner, content in members or _encoded(data, text):
            if content and content not in seen:
                room -= len(content)
                if room < 0 or depth == _MOST_LAYERS:
                    raise TooMuchToSearch
                seen.add(content)
                pending.append((f"{place} > {inner}" if inner else place, content, depth + 1))


def _as_text(data: bytes) -> str:
    head = data[:200]
    if head.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")) or b"\0" not in head:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig").replace("\r\n", "\n")
        if b"\0" not in data or not head.isascii():
            return decode_text(data[: 1 << 20]).replace("\r\n", "\n") + _readable(data[1 << 20 :])
    return _readable(data)


def _readable(data: bytes) -> str:
    """Returns the text in binary data. Dropping the zeros also reads UTF-16 that has no mark."""
    runs = re.findall(rb"[\t\n\r -~]{6,}", data.replace(b"\0", b""))
    text = b"\n".join(runs).decode().replace("\r\n", "\n")
    # The length that a pickle puts before a string may be printable too.
    return re.sub(r"(?m)^[^\s#]{1,4}(?=def )", "", text)


def _members(data: bytes, room: int) -> Iterator[tuple[str, bytes]]:
    """Yields the files of an archive. Students cannot read a damaged or locked one either."""
    file = io.BytesIO(data)

    def read(stream: IO[bytes]) -> bytes:
        nonlocal room
        with stream:
            content = stream.read(room + 1)
        room -= len(content)
        if room < 0:
            raise TooMuchToSearch
        return content

    with suppress(*_DAMAGED, zipfile.BadZipFile, tarfile.TarError):
        if data.startswith(b"PK") or (data.startswith(b"#!") and zipfile.is_zipfile(file)):
            with zipfile.ZipFile(file) as archive:
                for entry in archive.infolist():
                    with suppress(*_DAMAGED, zipfile.BadZipFile):
                        yield entry.filename, read(archive.open(entry))
        elif data[257:262] == b"ustar":
            with tarfile.open(fileobj=file) as tar:
                for member in filter(tarfile.TarInfo.isfile, tar):
                    yield member.name, read(tar.extractfile(member) or io.BytesIO())
        elif data.startswith((b"x\x01", b"x\x5e", b"x\x9c", b"x\xda")):
            yield "", read(io.BytesIO(zlib.decompressobj().decompress(data, room + 1)))
        for magic, opener in _COMPRESSED.items():
            if data.startswith(magic):
                yield "", read(opener(file))


def _encoded(data: bytes, text: str) -> Iterator[tuple[str, bytes]]:
    """Yields what is encoded within a text."""
    if data.startswith(b"%PDF"):
        yield "", _pdf_text(data)
    if is_notebook(data):
        with suppress(ValueError):
            yield "", PYTHON.reader.code_in(data).encode(errors="replace")
    if text.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            for string in _json_strings(json.loads(text)):
                yield "", string.encode(errors="replace")
    if "</" in text:
        spaced = _END_OF_CELL_TAG.sub(" ", _END_OF_LINE_TAG.sub("\n", text))
        plain = html.unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", spaced))
        yield "", plain.replace("\xa0", " ").encode(errors="replace")
    for run in _HEX.findall(text):
        yield from _if_meaningful("hex", bytes.fromhex(run))
    for run in set(_SHORT_BASE64.findall(text[: 1 << 20])):
        with suppress(binascii.Error):
            if re.fullmatch(rb"[\n -~]+", decoded := base64.b64decode(run, validate=True)):
                yield "base64", decoded
    for run in _BASE64.findall(text):
        lines = re.split(r"""(?:\\n)?["']?\s*\n\s*(?:b["']|["'])?""", run.rstrip("="))
        # The last line may be a word that follows the encoded text, so it is cut to fit.
        for digits in {"".join(lines), *(line for line in lines if len(line) > 23)}:
            digits = digits[:-1] if len(digits) % 4 == 1 else digits
            with suppress(binascii.Error):
                decoded = base64.urlsafe_b64decode(digits + "==")
                yield from _if_meaningful("base64", decoded)


def _if_meaningful(encoding: str, decoded: bytes) -> Iterator[tuple[str, bytes]]:
    """Passes over the noise that comes of decoding a long word or a hash."""
    is_packed = decoded.startswith((b"PK", b"x", b"%PDF", *_COMPRESSED))
    if is_packed or re.search(rb"[\t\n\r -~]{16}", decoded[:4000].replace(b"\0", b"")):
        yield encoding, decoded


def _json_strings(value: object) -> Iterator[str]:
    """Yields each string that JSON has had to escape. A notebook splits one into lines."""
    if isinstance(value, dict):
        value = list(value.values())
    elif isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "".join(line if line.endswith("\n") else f"{line}\n" for line in value)
    if isinstance(value, list):
        for item in value:
            yield from _json_strings(item)
    elif isinstance(value, str) and json.dumps(value) != f'"{value}"':
        yield value


def _pdf_text(data: bytes) -> bytes:
    """Returns the strings that a PDF draws. Those in a font with its own codes stay unreadable."""
    pages = []
    for stream in _PDF_STREAM.findall(data):
        with suppress(zlib.error):
            stream = zlib.decompressobj().decompress(stream, 1 << 24)
        if b"BT" in stream and b"Tf" in stream:
            parts = (string if not gap else b" " for string, gap in _PDF_STRING.findall(stream))
            pages.append(b"".join(parts).decode("unicode_escape", errors="replace"))
    return "\n".join(pages).encode(errors="replace")
