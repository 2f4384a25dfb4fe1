"""A folder of git clones, as they are checked out or at their last commit before a time."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from grader.core.errors import InputError
from grader.core.results.origin import Origin, Person
from grader.core.values.text import plural
from grader.lms.downloads.found import Found, Request, mostly
from grader.lms.downloads.items import DiskItem, Item
from grader.lms.downloads.plain import read_plain
from grader.lms.roster import FOLDER
from grader.marking.intake.entry import Entry


def read_clones(items: Sequence[Item], request: Request) -> Found | None:
    clones = {item.name: item for item in items if _is_clone(item)}
    if not mostly(items, lambda item: item.name in clones):
        return None
    paths = {name: item.path for name, item in clones.items() if isinstance(item, DiskItem)}
    before = request.before
    if before and not paths:
        raise InputError("--before cannot read clones inside a zip", "Unpack it first.")
    found, prefix = read_plain(items), _shared_prefix(list(clones))
    for entry in list(found.entries):
        person = Person(ids={FOLDER: entry.id, "github": entry.id.removeprefix(prefix)})
        entry.origin = Origin("git", (person,))
        if clone := paths.get(entry.id):
            cut_off = request.cut_off(entry.id)
            _use_history(entry, person, clone, cut_off and cut_off.astimezone(), found)
        elif before:
            entry.problem = "Its history cannot be read: it is not a git clone."
    return found


def _is_clone(item: Item) -> bool:
    if isinstance(item, DiskItem):
        return os.path.lexists(f"{item.path}/.git") and not item.path.is_symlink()
    return any(child.name == ".git" for child in item.children())


def _use_history(
    entry: Entry, person: Person, clone: Path, before: datetime | None, found: Found
) -> None:
    from grader.lms.downloads.git_history import last_commit
    from grader.lms.downloads.git_objects import GitError

    try:
        commit, later = last_commit(clone, before)
    except (GitError, OSError) as error:
        if before:
            entry.problem = f"Its history cannot be read: {error}."
        else:
            entry.flag(f"Its history cannot be read, so it has no time: {error}.")
        return
    if not before:
        entry.origin = Origin("git", (person,), commit.time if commit else None)
        return
    for name, item in entry.files:
        if name:
            found.set_aside(item, "it is not part of the clone's history")
    if commit:
        entry.origin = Origin("git", (person,), commit.time, commit=commit.name)
        entry.files = [("", commit)]
        if later:
            found.unassigned.append(f"{entry.id}/: {plural(later, 'later commit')} set aside")
    else:
        found.entries.remove(entry)
        found.too_late.append(person)
        found.unassigned.append(f"{entry.id}/: it has no commit that is early enough")


def _shared_prefix(names: Sequence[str]) -> str:
    """Finds the `lab-1-` of `lab-1-ada` and `lab-1-ben-k`: logins may hold hyphens too."""
    starts = Counter(name[: i + 1] for name in names for i, c in enumerate(name) if c == "-")
    shared = [start for start, count in starts.items() if 2 * count > len(names)]
    return (max if len(names) > 1 else min)(shared, key=len, default="")
