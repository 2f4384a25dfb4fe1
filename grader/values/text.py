"""Bytes from anywhere into text, and text from anywhere into something safe to show."""

import codecs
import re
from hashlib import sha256

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Controls, marks that reorder text, lone surrogates, and what XML forbids.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def decode_text(data: bytes) -> tuple[str, str]:
    """The text with `\\n` line ends, and the name of the encoding that it was in."""
    encoding = detect_encoding(data)
    text = data.decode(encoding, errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n"), encoding


def detect_encoding(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    if data.count(0) * 4 > len(data):
        return "utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return _legacy_encoding(data)
    return "utf-8"


def _legacy_encoding(data: bytes) -> str:
    # Detection is a coin toss on a few scattered accents, and those are nearly always Western.
    if not re.search(rb"[\x80-\xff]{4}", data):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data).best()
    return best.encoding if best else "cp1252"


def printable(text: str, limit: int | None = None) -> str:
    """Text that cannot steer a terminal or break a file; newlines and tabs are kept."""
    if limit is not None and len(text) > limit:
        text = text[:limit] + " ..."
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def as_text(cell: str) -> str:
    """Stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def short_hash(value: object) -> str:
    """Stored in cases files, results and group ids, so it must never change."""
    return sha256(ascii(value).encode()).hexdigest()[:16]


def plural(count: object, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
