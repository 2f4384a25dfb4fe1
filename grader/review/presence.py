"""Who is looking at which submission, so that two markers are not sent to the same one."""

import time
from dataclasses import dataclass

from grader.core.values.text import printable

_LONGEST_NAME = 60
# A browser lets a tab in the background speak only once a minute.
_SECONDS_UNTIL_GONE = 90


@dataclass(frozen=True)
class Viewer:
    """The browser tab that a request comes from."""

    marker: str
    tab: str
    anonymous: bool


def marker_name(typed: str) -> str:
    return " ".join(printable(typed).split())[:_LONGEST_NAME]


class Presence:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[str, str, float]] = {}

    def note(self, viewer: Viewer, submission_id: str) -> None:
        """Notes where a tab is. With no id, it is on no submission."""
        self._seen[viewer.tab] = viewer.marker, submission_id, time.monotonic()

    def others(self, viewer: Viewer) -> dict[str, str]:
        """Returns the name of another marker for each submission that has one on it."""
        since = time.monotonic() - _SECONDS_UNTIL_GONE
        self._seen = {tab: seen for tab, seen in self._seen.items() if seen[2] > since}
        return {
            submission_id: marker
            for marker, submission_id, _ in self._seen.values()
            if submission_id and marker.casefold() != viewer.marker.casefold()
        }
