"""Turns an LMS's download, a folder of clones or a plain folder into one attempt per student.

with open_class(Path("download.zip"), roster=Path("grades.csv")) as found:
    submissions = [entry.read("lab.py") for entry in found.entries]
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from grader.errors import InputError
from grader.exchange.downloads.attempt import Attempt, Found, Reader, Request, is_paperwork
from grader.exchange.downloads.blackboard import read_blackboard
from grader.exchange.downloads.canvas import read_canvas
from grader.exchange.downloads.clones import read_clones
from grader.exchange.downloads.gradescope import read_gradescope
from grader.exchange.downloads.items import DiskItem, Item
from grader.exchange.downloads.moodle import read_moodle
from grader.exchange.downloads.plain import read_plain
from grader.exchange.roster import read_roster
from grader.marking.files import is_litter
from grader.results.origin import Person

__all__ = ["Attempt", "Class", "open_class"]

_READERS: dict[str, Reader] = {
    "Gradescope": read_gradescope,
    "Moodle": read_moodle,
    "Blackboard": read_blackboard,
    "Canvas": read_canvas,
    "git": read_clones,
}
_HAVE_HISTORY = ("Blackboard", "git")
_MOST_WRAPPERS = 3
_SYSTEM_FILES = (".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini")
# Someone with one name is often enrolled with `.` as the other.
_NOT_HIDDEN = re.compile(r"\.(?:[ ,]|NET[ _])")


@dataclass(frozen=True)
class Class:
    source: str
    """The LMS, `git`, or nothing for a plain folder."""
    entries: tuple[Attempt, ...]
    missing: tuple[Person, ...]
    unassigned: tuple[str, ...]
    """Each file that belongs to nobody or was set aside, with why."""


@contextmanager
def open_class(
    path: Path, roster: Path | None = None, before: datetime | None = None, wanted: str = ""
) -> Iterator[Class]:
    """Entries can be read until the block ends. A `before` with no time zone is local time.

    `wanted`, the scheme's file name, helps to tell Canvas's names from ones that staff chose.
    """
    request = Request(read_roster(roster) if roster else None, before, wanted)
    with _open(path) as root:
        source, found = _recognise(root, request)
        if before and source not in _HAVE_HISTORY:
            cause = "--before needs earlier attempts, which only git clones and "
            cause += "Blackboard's downloads have"
            raise InputError(cause, "Leave it out, and give the scheme a late policy.", path)
        if not found.attempts:
            cause = "there are no submissions in it" + " from before that time" * bool(before)
            raise InputError(cause, "Check --before." if before else "Check the path.", path)
        found.attempts.sort(key=lambda attempt: attempt.id)
        missing = found.too_late
        if request.roster:
            from grader.exchange.downloads.roll_call import call_roll

            missing = call_roll(found, request.roster)
        yield Class(source, tuple(found.attempts), tuple(missing), tuple(found.unassigned))


def _open(path: Path) -> AbstractContextManager[Item]:
    if path.is_dir():
        return nullcontext(DiskItem(path, True))
    from grader.exchange.downloads.zipped import open_zip

    return open_zip(path)


def _recognise(root: Item, request: Request) -> tuple[str, Found]:
    """Looks inside the folders that zipping and unpacking wrap round a download."""
    levels = [root.children()]
    while True:
        items = _without_litter(levels[-1])
        for source, reader in _READERS.items():
            if found := reader(items, request):
                return source, _with_strays(found, levels)
        folders = [item for item in items if item.is_folder]
        others = [item for item in items if not item.is_folder and not is_paperwork(item)]
        if len(folders) != 1 or others or len(levels) > _MOST_WRAPPERS:
            break
        levels.append(folders[0].children())
    # On the disk a lone subfolder is one student's, but a zip of a folder always has one.
    levels = levels[: 1 if isinstance(root, DiskItem) else 2]
    return "", _with_strays(read_plain(_without_litter(levels[-1])), levels)


def _is_litter(item: Item) -> bool:
    return is_litter(item.name) and not _NOT_HIDDEN.match(item.name)


def _without_litter(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if not _is_litter(item)]


def _with_strays(found: Found, levels: Sequence[Sequence[Item]]) -> Found:
    for level in levels:
        for item in level:
            if item.name in _SYSTEM_FILES or item.name.startswith("._"):
                continue
            if _is_litter(item):
                found.set_aside(item, "it is hidden, or was left by an editor or a tool")
            elif level is not levels[-1] and not item.is_folder:
                found.set_aside(item, "it is outside the folder of submissions")
    return found
