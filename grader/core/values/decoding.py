"""Bytes into text."""

import re
from importlib.util import decode_source
from typing import NamedTuple

_UNICODE_AND_WESTERN = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_NON_LATIN_WORD = re.compile(rb"[\x80-\xff]{4}")


def encoding_of(data: bytes) -> str:
    """Names the encoding of a file, as Python spells it.

    The library decides, with two limits that keep stored files readable: left to itself, it takes
    some valid UTF-8 for a code page, and a few scattered accents for Chinese or Cyrillic.
    """
    if b"\0" not in data and data.decode(errors="ignore").encode() == data:
        return "utf_8"
    from charset_normalizer import from_bytes

    candidates = None if _NON_LATIN_WORD.search(data) else _UNICODE_AND_WESTERN
    match = from_bytes(data, cp_isolation=candidates, threshold=1).best()
    return match.encoding if match else "latin_1"


def decode_text(data: bytes) -> str:
    """Returns a file's text, with `\\n` line ends and no byte order mark."""
    text = data.decode(encoding_of(data), errors="replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


class Source(NamedTuple):
    text: str
    encoding: str | None = None
    """Set if the language's own tools would not have read the file."""


def read_utf8(data: bytes) -> Source:
    """Reads source code that ought to be UTF-8."""
    encoding = encoding_of(data)
    return Source(decode_text(data), None if encoding == "utf_8" else encoding.replace("_", "-"))


def read_python(data: bytes) -> Source:
    """Reads source code as Python does, or else as a file that needs that repair."""
    try:
        return read_utf8(data) if b"\0" in data else Source(decode_source(data))
    except (SyntaxError, ValueError, LookupError):
        return read_utf8(data)
