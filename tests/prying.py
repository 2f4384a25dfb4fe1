"""Reads files as a curious student would. It shares no code with the search that `bundle` makes."""

import base64
import html
import io
import re
import zipfile
from contextlib import suppress

_BASE64 = re.compile(rb"[A-Za-z0-9+/]{8,}={0,2}")


def decoded(data):
    """The bytes as text, followed by all that archives, base64 and HTML hide in them."""
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return "\n".join(
                f"{name}\n{decoded(archive.read(name))}" for name in archive.namelist()
            )
    text = data.decode(errors="replace")
    texts = [text]
    if "</" in text:
        # Highlighting puts tags in the middle of a word.
        texts.append(html.unescape(re.sub(r"<[^>]*>", "", text)))
    for run in _BASE64.findall(data):
        with suppress(ValueError):
            inner = base64.b64decode(run, validate=True)
            if inner.startswith(b"PK") or inner.decode():
                texts.append(decoded(inner))
    return "\n".join(texts)


def decoded_text(folder, leaving_out=""):
    """The name and the decoded content of every file under a folder."""
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    paths = [path for path in paths if path.name != leaving_out]
    return "\n".join(f"{path.relative_to(folder)}\n{decoded(path.read_bytes())}" for path in paths)
