"""Turns an LMS's download, a folder of clones or a plain folder into one entry per student.

with open_class(Path("download.zip"), roster=Path("grades.csv")) as found:
    submissions = [entry.read("lab.py") for entry in found.entries]
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from grader.core.errors import InputError
from grader.core.results.origin import Person
from grader.lms.downloads.blackboard import read_blackboard
from grader.lms.downloads.brightspace import read_brightspace
from grader.lms.downloads.canvas import read_canvas
from grader.lms.downloads.clones import read_clones
from grader.lms.downloads.found import Found, Reader, Request, is_paperwork
from grader.lms.downloads.gradescope import read_gradescope
from grader.lms.downloads.items import DiskItem, Item
from grader.lms.downloads.moodle import read_moodle
from grader.lms.downloads.plain import read_plain
from grader.lms.roster import read_roster
from grader.marking.intake.entry import Entry
from grader.marking.intake.reader import is_ignored

__all__ = ["Download", "open_class"]

_READERS: dict[str, Reader] = {
    "Gradescope": read_gradescope,
    "Moodle": read_moodle,
    "Blackboard": read_blackboard,
    "Brightspace": read_brightspace,
    "Canvas": read_canvas,
    "git": read_clones,
}
_HAVE_HISTORY = ("Blackboard", "Brightspace", "git")
_MAX_WRAPPERS = 3
_SYSTEM_FILES = (".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini")
# Someone with one name is often enrolled with `.` as the other.
_NOT_HIDDEN = re.compile(r"\.(?:[ ,]|NET[ _])")


@dataclass(frozen=True)
class Download:
    source: str
    """The LMS, `git`, or nothing for a plain folder."""
    entries: tuple[Entry, ...]
    missing: tuple[Person, ...]
    unassigned: tuple[str, ...]
    """Each file that belongs to nobody or was set aside, with why."""
    notices: tuple[str, ...]


@contextmanager
def open_class(
    path: Path,
    roster: Path | None = None,
    before: datetime | None = None,
    wanted: str = "",
    encoding: str | None = None,
    extended: Mapping[str, datetime] | None = None,
) -> Iterator[Download]:
    """Opens a download until the block ends. A `before` with no time zone is local time.

    `wanted`, the scheme's file name, helps to tell Canvas's names from ones that staff chose.
    """
    request = Request(
        read_roster(roster, encoding) if roster else None, before, wanted, extended or {}
    )
    with _open(path) as root:
        source, found = _recognise(root, request)
        if before and source not in _HAVE_HISTORY:
            cause = "--before needs earlier attempts, which only git clones and "
            cause += "Blackboard's and Brightspace's downloads have"
            raise InputError(
                cause,
                "Leave it out, or add --forget before, and give the scheme a late policy.",
                path,
            )
        if before and not found.entries:
            cause = "there are no submissions in it from before that time"
            raise InputError(cause, "Check --before.", path)
        if not found.entries:
            raise InputError("there are no submissions in it", "Check the path.", path)
        found.entries.sort(key=lambda entry: entry.id)
        missing = found.too_late
        if request.roster:
            from grader.lms.downloads.match_roster import match_roster

            missing = match_roster(found, request.roster)
        notices = tuple(request.roster.notices) if request.roster else ()
        yield Download(
            source, tuple(found.entries), tuple(missing), tuple(found.unassigned), notices
        )


def _open(path: Path) -> AbstractContextManager[Item]:
    if path.is_dir():
        return nullcontext(DiskItem(path, True))
    from grader.lms.downloads.zipped import open_zip

    return open_zip(path)


def _recognise(root: Item, request: Request) -> tuple[str, Found]:
    """Looks inside the folders that zipping and unpacking wrap round a download."""
    levels = [root.children()]
    while True:
        items = _without_ignored(levels[-1])
        for source, reader in _READERS.items():
            if found := reader(items, request):
                return source, _with_strays(found, levels)
        folders = [item for item in items if item.is_folder]
        others = [item for item in items if not item.is_folder and not is_paperwork(item)]
        if len(folders) != 1 or others or len(levels) > _MAX_WRAPPERS:
            break
        levels.append(folders[0].children())
    # On the disk a lone subfolder is one student's, but a zip of a folder always has one.
    levels = levels[: 1 if isinstance(root, DiskItem) else 2]
    return "", _with_strays(read_plain(_without_ignored(levels[-1])), levels)


def _is_ignored(item: Item) -> bool:
    return is_ignored(item.name) and not _NOT_HIDDEN.match(item.name)


def _without_ignored(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if not _is_ignored(item)]


def _with_strays(found: Found, levels: Sequence[Sequence[Item]]) -> Found:
    for level in levels:
        for item in level:
            if item.name in _SYSTEM_FILES or item.name.startswith("._"):
                continue
            if _is_ignored(item):
                found.set_aside(item, "it is hidden, or was left by an editor or a tool")
            elif level is not levels[-1] and not item.is_folder:
                found.set_aside(item, "it is outside the folder of submissions")
    return found
