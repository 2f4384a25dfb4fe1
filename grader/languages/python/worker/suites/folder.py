"""The contents of a worker's folder as plain data, to pass between a test and its program."""

import os
from contextlib import suppress

Contents = dict[str, str]
"""Each file in hexadecimal, by its relative path. A path that ends in `/` is a folder."""


def read_folder(folder: str) -> Contents:
    contents = {}
    for parent, _, files in os.walk(folder):
        inner = os.path.relpath(parent, folder).replace(os.sep, "/")
        prefix = "" if inner == "." else f"{inner}/"
        if prefix:
            contents[prefix] = ""
        for name in files:
            with suppress(OSError), open(os.path.join(parent, name), "rb") as file:
                contents[prefix + name] = file.read().hex()
    return contents


def write_folder(folder: str, changes: dict[str, str | None]) -> None:
    """Writes some files and folders, and removes those whose content is None."""
    for name, content in sorted(changes.items(), reverse=True):
        path = os.path.join(folder, name)
        if content is None:
            with suppress(OSError):
                (os.rmdir if name.endswith("/") else os.remove)(path)
            continue
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if not name.endswith("/"):
            with open(path, "wb") as file:
                file.write(bytes.fromhex(content))
