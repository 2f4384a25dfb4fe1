"""The files that hold each submission's pages."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from grader.core.results.model import Results, SubmissionResult
from grader.core.results.storage import contents, to_json, write_atomically
from grader.core.version import code_digest
from grader.marking.hand_ins import HandIns
from grader.reports.order import by_name
from grader.reports.student_page import Link, Neighbours, both_pages, staff_page_path

Map = Callable[..., Iterable[Any]]

_SHARE = 25
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class _File(NamedTuple):
    path: Path
    ending: bytes

    @property
    def is_current(self) -> bool:
        return contents(self.path).endswith(self.ending)


class _Pages(NamedTuple):
    submission: SubmissionResult
    neighbours: Neighbours
    files: tuple[_File, _File]
    """The student's, and the staff's."""


def page_paths(ids: Iterable[str]) -> dict[str, str]:
    """Names a page for each id, in a way that is safe and distinct on any file system."""
    stems = {name: re.sub(r"[^\w.-]+|^\.", "_", name)[:60] for name in ids}
    uses = Counter(stem.casefold() for stem in stems.values())
    for name, stem in stems.items():
        if stem != name or uses[stem.casefold()] > 1 or _RESERVED_ON_WINDOWS.fullmatch(stem):
            stems[name] = f"{stem.replace('.', '_')}~{sha256(name.encode()).hexdigest()[:8]}"
    return {name: f"students/{stem}.html" for name, stem in stems.items()}


@contextmanager
def writing_pages(
    folder: Path, course: Results, map_shares: Map, hand_ins: HandIns
) -> Iterator[set[Path]]:
    """Gives the paths of the class's pages, which are all written by the end of the block.

    Each page ends with a digest of all that went into it, and is left alone if that holds. Many
    pages are written a share at a time by `map_shares`. With a pool's, the block runs meanwhile.
    """
    shown = course.title, course.max_score, course.manual, course.grader, course.isolation
    shared = to_json((shown, code_digest("reports", "core/results")))
    pages, neighbours = [], _neighbours(course.submissions)
    for submission in course.submissions:
        if submission.report:
            near = neighbours[submission.id]
            digest = sha256(shared + to_json(submission)).digest()
            own = _File(folder / submission.report, _ending(digest))
            staff = _File(folder / staff_page_path(submission), _ending(digest + to_json(near)))
            pages.append(_Pages(submission, near, (own, staff)))
    stale = [pair for pair in pages if not all(file.is_current for file in pair.files)]
    write = partial(_write, replace(course, submissions=(), moves=()), hand_ins)
    shares = [stale[i : i + _SHARE] for i in range(0, len(stale), _SHARE)]
    # A few take less time here than a pool takes to load the code for them.
    written = map_shares(write, shares) if len(shares) > 2 else map(write, shares)
    yield {file.path for pair in pages for file in pair.files}
    list(written)


def _ending(inputs: bytes) -> bytes:
    return f"\n<!-- {sha256(inputs).hexdigest()[:32]} -->\n".encode()


def _neighbours(submissions: Iterable[SubmissionResult]) -> dict[str, Neighbours]:
    """Finds the staff pages before and after each submission's."""
    ordered = by_name(submissions)
    links = [None, *(Link(staff_page_path(result), result.label) for result in ordered), None]
    return {result.id: (links[index], links[index + 2]) for index, result in enumerate(ordered)}


def _write(course: Results, hand_ins: HandIns, pages: list[_Pages]) -> None:
    for submission, neighbours, files in pages:
        both = both_pages(course, submission, neighbours, hand_ins)
        for file, html in zip(files, both, strict=True):
            write_atomically(file.path, html.encode() + file.ending)
