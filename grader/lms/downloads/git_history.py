"""A clone's commits and their files."""

import io
import os
import re
import stat
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from grader.core.values.text import printable
from grader.lms.downloads.git_objects import GitError, Objects
from grader.marking.intake.reader import MAX_FILE_BYTES, FileReader, is_litter

_HASH = re.compile(r"[0-9a-f]{40}")
_COMMIT = re.compile(
    rb"tree (\w{40})\n(?:parent (\w{40})\n)?(?:.+\n)*?committer .*> (\d{1,11}) [+-]\d+\n"
)
_TREE_ENTRY = re.compile(rb"([0-7]{5,6}) ([^\0]{1,4096})\0(.{20})", re.DOTALL)


@dataclass
class Commit:
    clone: Path
    name: str
    tree: str
    time: datetime
    is_folder = True

    def add_to(self, reader: FileReader, name: str) -> None:
        try:
            with Objects(self.clone) as objects:
                _add_tree(objects, self.tree, reader, name)
        except (GitError, OSError) as error:
            reader.refuse(f"Its history cannot be read: {error}.")


def last_commit(clone: Path, before: datetime | None) -> tuple[Commit | None, int]:
    """Returns the last commit before a time, and how many came after it.

    Only first parents count, so a later merge adds nothing.
    """
    name, later = _head(clone), 0
    with Objects(clone) as objects:
        while name:
            if not (match := _COMMIT.match(objects.read(name))):
                raise GitError(f"commit {name[:8]} is damaged")
            time = datetime.fromtimestamp(int(match[3]), UTC)
            if not before or time <= before:
                return Commit(clone, name, match[1].decode(), time), later
            name, later = (match[2] or b"").decode(), later + 1
    return None, later


def _head(clone: Path) -> str:
    """Finds the commit that is checked out, or nothing if there are no commits."""
    if (clone / ".git" / "reftable").exists():
        raise GitError("its branches are in the reftable format")
    head = _text(clone, "HEAD")
    if branch := re.fullmatch(r"ref: (refs/(?!.*\.\.)[^\\:]+)", head):
        # Even a damaged file stands before `packed-refs`, where the branch may be out of date.
        loose = clone / ".git" / branch[1]
        if os.path.islink(loose) or (os.path.exists(loose) and not os.path.isdir(loose)):
            head = _text(clone, *branch[1].split("/"))
        elif packed := re.search(
            rf"^(\w+) {re.escape(branch[1])}$", _text(clone, "packed-refs"), re.MULTILINE
        ):
            head = packed[1]
        elif _has_branches(clone):
            raise GitError("the branch that is checked out is missing")
        else:
            return ""
    if not _HASH.fullmatch(head):
        raise GitError("it has no HEAD of its own that names a SHA-1 commit")
    return head


def _has_branches(clone: Path) -> bool:
    loose = any(files for _, _, files in os.walk(clone / ".git" / "refs"))
    return loose or " refs/" in _text(clone, "packed-refs")


def _text(clone: Path, *parts: str) -> str:
    """Reads an ordinary file under `.git`. A link could lead to another student's work."""
    path = clone
    for part in ".git", *parts:
        path /= part
        if os.path.islink(path):
            return ""
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return file.read(MAX_FILE_BYTES).strip()


def _add_tree(objects: Objects, tree: str, reader: FileReader, folder: str) -> None:
    if not reader.enter_folder(folder):
        return
    for digits, raw_name, digest in _TREE_ENTRY.findall(objects.read(tree)):
        mode, file = int(digits, 8), printable(raw_name.decode(errors="replace"))
        name = f"{folder}/{file}".lstrip("/")
        if reader.refused or is_litter(file) or re.search(r"[/\\]", file):
            continue
        if stat.S_ISDIR(mode):
            _add_tree(objects, digest.hex(), reader, name)
        elif stat.S_ISREG(mode):
            reader.add_member(partial(io.BytesIO, objects.read(digest.hex())), name)
        else:
            reader.add_member(None, name)
