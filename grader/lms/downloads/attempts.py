"""Which of a student's attempts is marked, where a download has them all. They are never mixed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from grader.lms.downloads.found import Found
from grader.lms.downloads.items import Item


@dataclass(eq=False)
class Attempt:
    time: datetime
    """With no zone, so a cut-off is compared by its clock time."""
    files: list[tuple[str, Item]] = field(default_factory=list)
    """Each under the name that the student gave it."""
    items: list[Item] = field(default_factory=list)
    """All that the download has of the attempt."""

    @property
    def has_files(self) -> bool:
        return bool(self.files)


Own = TypeVar("Own", bound=Attempt)


def choose_attempt(attempts: Sequence[Own], cut_off: datetime | None, found: Found) -> Own | None:
    """Chooses the last that is in time and has files, and sets the others aside."""
    in_time = _in_time(attempts, cut_off)
    with_files = [attempt for attempt in in_time if attempt.has_files]
    chosen = (with_files or in_time)[-1] if in_time else None
    for attempt in attempts:
        if attempt is chosen:
            continue
        why = "it came too late"
        if chosen and attempt in in_time:
            why = f"the attempt of {chosen.time} was marked instead"
        for item in attempt.items:
            found.set_aside(item, why)
    return chosen


def compared_with_others(
    chosen: Attempt, attempts: Sequence[Attempt], cut_off: datetime | None
) -> str:
    """Returns a flag if the student may have meant another attempt to count too."""
    in_time = _in_time(attempts, cut_off)
    if chosen is not in_time[-1]:
        return f"The last attempt has no files, so that of {chosen.time} was marked."
    if (
        left := {name for attempt in in_time for name, _ in attempt.files}
        - dict(chosen.files).keys()
    ):
        return f"An earlier attempt had {', '.join(sorted(left))}; the last has not."
    return ""


def _in_time(attempts: Sequence[Own], cut_off: datetime | None) -> list[Own]:
    last = cut_off.replace(tzinfo=None) if cut_off else datetime.max
    return sorted(
        (attempt for attempt in attempts if attempt.time <= last), key=lambda attempt: attempt.time
    )
