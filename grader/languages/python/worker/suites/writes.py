"""Tells a survey's outputs from the inputs that its tests change."""

from collections.abc import Callable
from contextlib import suppress


class Writes:
    """Reports each written file as an `output` of the work, or else as a `change`.

    An output is what the work creates, replaces unread, or leaves just as it was. A copy of one in
    the course's folder may be left from an old run, and then holds the answer.
    """

    def __init__(self, report: Callable[[str, str], None]) -> None:
        self._report = report
        self._read: set[str] = set()
        self._rewritten: dict[str, bytes | None] = {}
        """What each file held before the work replaced it, having read it in the same test."""
        self._databases: dict[str, bytes | None] = {}

    def reading(self, path: str) -> None:
        self._read.add(path)

    def connecting(self, path: str) -> None:
        """Notes a database, whose writes Python does not see."""
        if path not in self._databases:
            self._databases[path] = _content(path)

    def writing(self, path: str, replaces: bool, by_work: bool) -> None:
        self._report(path, "change")
        before = _content(path)
        if not by_work:
            self._settle(path)  # A test may be about to put the original back.
        elif before is None or (replaces and path not in self._read):
            self._report(path, "output")
        elif replaces:
            self._rewritten.setdefault(path, before)

    def end_test(self) -> None:
        for path in list(self._rewritten):
            self._settle(path)
        for path, before in self._databases.items():
            if _content(path) != before:
                self._report(path, "change")
        self._read.clear()

    def _settle(self, path: str) -> None:
        if path in self._rewritten and self._rewritten.pop(path) == _content(path):
            self._report(path, "output")


def _content(path: str) -> bytes | None:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        return file.read()
    return None
