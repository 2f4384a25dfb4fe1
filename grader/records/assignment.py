"""Which assignment a marks folder is for, and whether a scheme or a download is that one's."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from grader.core.errors import InputError
from grader.core.results.model import Results
from grader.core.results.storage import to_json
from grader.core.values.digest import short_digest
from grader.records.adjustments.owners import Owner
from grader.scheme.file import SchemeFile

_ADVICE = "Choose a new folder for --out. If it is the same assignment, add --same-assignment."
_DEFINED_NAME = re.compile(rb"\b(?:def|class) +(\w+)")
_SMALLEST_CLASS = 5
"""In a smaller class, everyone may well have handed in again."""
_SHARED_BY_CHANCE = 0.2
"""Some of any class hand in an empty file, or the last assignment's."""


class OtherAssignment(InputError):
    """A run was aimed at the wrong marks folder, whose own marks are as good as they were."""


class Assignment(Struct, frozen=True):
    """What is left of a scheme when it is mended, retitled or moved."""

    title: str
    checks: dict[str, str]
    """For each check's id, a hash of the reference's functions that it names."""
    reference: tuple[str, ...]
    """The reference's SHA-256. Results of format 1 do not say which file that is, so all count."""
    reference_lines: tuple[str, ...] = ()
    """A hash of each line."""


def assignment_of(source: SchemeFile) -> Assignment:
    reference = (source.folder / source.scheme.reference).read_bytes()
    defined = set(_DEFINED_NAME.findall(reference))
    checks = {}
    for check in source.scheme.checks:
        spec = to_json(check.subjects)
        checks[check.id] = short_digest(sorted(defined.intersection(re.findall(rb"\w+", spec))))
    lines = sorted({short_digest(line.split())[:8] for line in reference.splitlines() if line})
    return Assignment(source.scheme.title, checks, (sha256(reference).hexdigest(),), tuple(lines))


def assignment_in(results: Results) -> Assignment:
    """Migrates a folder that was written before record.json, as far as its results say."""
    checks = {check.id: "" for check in results.checks}
    return Assignment(results.title, checks, tuple(results.files.values()))


def refuse_other_scheme(old: Assignment, new: Assignment, is_same_file: bool, out: Path) -> None:
    if difference := _difference(old, new, is_same_file):
        cause = f"it holds the marks for `{old.title}`, and this may be another assignment"
        raise OtherAssignment(f"{cause}: {difference}", _ADVICE, out)


def _difference(old: Assignment, new: Assignment, is_same_file: bool) -> str:
    """Says why the two may not be one assignment, or returns nothing if they are."""
    old_numbers, new_numbers = (set(map(int, re.findall(r"\d+", a.title))) for a in (old, new))
    if old_numbers - new_numbers and new_numbers - old_numbers:
        return f"its title is `{new.title}`"
    same_title, same_reference = old.title == new.title, new.reference[0] in old.reference
    kept = sum(old.checks.get(name) in ("", subject) for name, subject in new.checks.items())
    if 2 * kept < min(len(old.checks), len(new.checks)):
        return "" if same_title and same_reference and is_same_file else "it has other checks"
    shared = set(old.reference_lines) & set(new.reference_lines)
    similar_reference = 2 * len(shared) > max(len(old.reference_lines), len(new.reference_lines))
    if same_reference or same_title + is_same_file + similar_reference >= 2:
        return ""
    return f"it has another reference, and another {'place' if same_title else 'title'}"


def refuse_other_download(
    known: Sequence[Owner], versions: Iterable[str], size: int, out: Path
) -> None:
    """Refuses a download, of `size` submissions, that has hardly any of the folder's work."""
    count = sum(owner.is_current for owner in known)
    if count < _SMALLEST_CLASS:
        return
    marked = {version for owner in known for version in owner.versions}
    found = 0
    for version in versions:
        found += version in marked
        if found > _SHARED_BY_CHANCE * min(count, size):
            return
    share = f"only {found}" if found else "none"
    cause = f"this download has {share} of the {count} submissions that it has marks for"
    raise OtherAssignment(f"{cause}, and may be another assignment's", _ADVICE, out)
