"""Bytes into text: Unicode, or else Windows-1252. No other code page is guessed at."""

import re
from contextlib import suppress
from importlib.util import decode_source
from json import detect_encoding
from typing import NamedTuple

# Western words have few accents in a row. Runs of no-break spaces, or of one dash, are layout.
_NON_LATIN_WORD = re.compile(rb"([\x80-\x9f\xa1-\xff])(?!\1{3})[\x80-\x9f\xa1-\xff]{3}")


def encoding_of(data: bytes) -> str:
    """Names the encoding of a file, as Python spells it."""
    # `detect_encoding` tells UTF-8, UTF-16 and UTF-32 apart, with or without a byte order mark.
    for encoding in detect_encoding(data), "cp1252":
        with suppress(UnicodeDecodeError):
            data.decode(encoding)
            return encoding
    return "latin-1"


def decode_text(data: bytes) -> str:
    """Returns a file's text, with `\\n` line ends and no byte order mark."""
    text = data.decode(encoding_of(data)).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_in_other_code_page(data: bytes) -> bool:
    """Returns True for text, such as Cyrillic or Shift-JIS, that `decode_text` would garble."""
    return bool(_NON_LATIN_WORD.search(data)) and not encoding_of(data).startswith("utf")


class Source(NamedTuple):
    text: str
    encoding: str | None = None
    """Set if the language's own tools would not have read the file."""


def read_utf8(data: bytes) -> Source:
    """Reads source code that ought to be UTF-8."""
    encoding = encoding_of(data)
    return Source(decode_text(data), None if encoding.startswith("utf-8") else encoding)


def read_python(data: bytes) -> Source:
    """Reads source code as Python does, or else as a file that needs that repair."""
    try:
        return read_utf8(data) if b"\0" in data else Source(decode_source(data))
    except (SyntaxError, ValueError, LookupError):
        return read_utf8(data)


def is_garbled_source(data: bytes) -> bool:
    """Returns True for code in an undeclared code page, or in UTF-8 with a stray byte."""
    if read_python(data).encoding not in ("cp1252", "latin-1"):
        return False
    has_some_utf8 = not data.decode(errors="ignore").isascii()
    return has_some_utf8 or is_in_other_code_page(data)
