"""What a whole program is given when it is run inside the worker: its input, and its files."""

import base64
import io
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from grader.languages.protocol.marks import LINE_READ, PROMPT_END, PROMPT_START


class Keyboard(io.StringIO):
    """Marks in the output where each line is read, as a real run does."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        sys.stdout.write(f"{PROMPT_START}{LINE_READ if line else ''}{PROMPT_END}")
        return line


@contextmanager
def files_set_out(given: Mapping[str, str]) -> Iterator[dict[str, str | None]]:
    """Writes a run's files, fills in what it changes, and then puts the folder back as it was.

    Contents are in base64, and None stands for a file that was removed.
    """
    changes: dict[str, str | None] = {}
    original = _contents()
    before = original | {name: base64.b64decode(data) for name, data in given.items()}
    _make(before, original)
    try:
        yield changes
    finally:
        after = _contents()
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                changes[name] = base64.b64encode(after[name]).decode() if name in after else None
        _make(original, after)


def _contents() -> dict[str, bytes]:
    found = {}
    for folder, _, names in os.walk("."):
        for name in names:
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                found[os.path.relpath(file.name).replace(os.sep, "/")] = file.read()
    return found


def _make(wanted: Mapping[str, bytes], present: Mapping[str, bytes]) -> None:
    for name in present.keys() - wanted.keys():
        os.unlink(name)
    for name, data in wanted.items():
        if present.get(name) != data:
            os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
            with open(name, "wb") as file:
                file.write(data)
