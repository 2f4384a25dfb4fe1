"""A folder of git clones, as they are checked out or at their last commit before a time."""

import io
import os
import shutil
import stat
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from grader.errors import InputError
from grader.exchange.downloads.attempt import Attempt, Found, Request, mostly
from grader.exchange.downloads.git_objects import (
    Commit,
    GitError,
    Objects,
    empty_repository,
    head_of,
    open_objects,
)
from grader.exchange.downloads.items import DiskItem, Item, ZipItem
from grader.exchange.downloads.plain import read_plain
from grader.exchange.matching import FOLDER
from grader.marking.files import FileReader, is_litter
from grader.results.origin import Origin, Person
from grader.values.text import plural, printable

_READERS = 4


@dataclass
class _History:
    commit: Commit | None = None
    later: int = 0
    """How many commits came after it."""
    error: str = ""


@dataclass
class _CommitItem:
    """A clone's files as they were at one commit."""

    name: str
    git: str
    clone: Path
    tree: str
    is_folder: bool = True

    def add_to(self, reader: FileReader, name: str) -> None:
        try:
            with empty_repository() as empty, open_objects(self.git, self.clone, empty) as objects:
                _add_tree(objects, self.tree, reader, name)
        except (GitError, OSError) as error:
            reader.refuse(f"Its history cannot be read: {error}.")


def _add_tree(objects: Objects, tree: str, reader: FileReader, folder: str) -> None:
    if not reader.enter_folder(folder):
        return
    for mode, file, digest in objects.tree(tree):
        name = f"{folder}/{printable(file)}".lstrip("/")
        if is_litter(file) or "/" in file or "\\" in file:
            continue
        if stat.S_ISDIR(mode):
            _add_tree(objects, digest, reader, name)
        elif not stat.S_ISREG(mode):
            reader.add_member(None, name)
        elif not reader.refused:
            reader.add_member(partial(io.BytesIO, objects.read(digest)), name)


def _clone_path(item: Item) -> Path | None:
    if isinstance(item, DiskItem) and item.is_folder and os.path.lexists(f"{item.path}/.git"):
        return None if item.path.is_symlink() else item.path
    return None


def _is_zipped_clone(item: Item) -> bool:
    return isinstance(item, ZipItem) and any(each.name == ".git" for each in item.children())


def read_clones(items: Sequence[Item], request: Request) -> Found | None:
    clones = {item.name: path for item in items if (path := _clone_path(item))}
    names = clones.keys() | {item.name for item in items if _is_zipped_clone(item)}
    if not mostly(items, lambda item: item.name in names):
        return None
    git, before = shutil.which("git"), request.before
    if before and not clones:
        raise InputError("--before cannot read clones inside a zip", "Unpack it first.")
    if before and not git:
        raise InputError("--before needs git, which is not on the PATH", "Install git.")
    histories = {}
    if git:
        with empty_repository() as empty, ThreadPoolExecutor(_READERS) as pool:
            read = partial(_history, git, empty, before and before.astimezone())
            histories = dict(zip(clones, pool.map(read, clones.values()), strict=True))
    found = read_plain(items)
    prefix = _shared_prefix(sorted(names))
    for attempt in list(found.attempts):
        history = histories.get(attempt.id, _History(error="it is not a git clone"))
        commit = history.commit
        person = Person(ids={FOLDER: attempt.id, "github": attempt.id.removeprefix(prefix)})
        marked = commit.hash if commit and before else ""
        attempt.origin = Origin("git", (person,), commit.time if commit else None, commit=marked)
        if git and before:
            _go_back(attempt, history, found, git, clones.get(attempt.id))
    return found


def _go_back(
    attempt: Attempt, history: _History, found: Found, git: str, clone: Path | None
) -> None:
    if history.error or not clone:
        attempt.problem = f"Its history cannot be read: {history.error}."
    elif history.commit:
        for name, item in attempt.files:
            if name:
                found.set_aside(item, "it is not part of the clone's history")
        attempt.files = [("", _CommitItem(attempt.id, git, clone, history.commit.tree))]
        if history.later:
            later = plural(history.later, "later commit")
            found.unassigned.append(f"{attempt.id}/: {later} set aside")
    else:
        found.attempts.remove(attempt)
        found.too_late += attempt.origin.people if attempt.origin else ()
        found.unassigned.append(f"{attempt.id}/: it has no commit that is early enough")


def _history(git: str, empty: Path, before: datetime | None, clone: Path) -> _History:
    """Follows first parents, so a branch that was merged later does not count."""
    try:
        name, later = head_of(clone), 0
        with open_objects(git, clone, empty) as objects:
            while name:
                commit = objects.commit(name)
                if not before or commit.time <= before:
                    return _History(commit, later)
                name, later = commit.parent, later + 1
    except (GitError, OSError) as error:
        return _History(error=str(error))
    return _History(None, later)


def _shared_prefix(names: Sequence[str]) -> str:
    """The `lab-1-` of `lab-1-ada` and `lab-1-ben-k`: logins may hold hyphens too."""
    starts = Counter(name[: i + 1] for name in names for i, c in enumerate(name) if c == "-")
    shared = [start for start, count in starts.items() if 2 * count > len(names)]
    return (max if len(names) > 1 else min)(shared, key=len, default="")
