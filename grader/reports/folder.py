"""A class's output folder, which shows marks only while they are current.

A run first withdraws the last run's output into the state folder, works on it there, and puts it
back as its last step. Moving needs no free space, so this holds on a full disk too.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from grader import __version__
from grader.errors import GraderError, InputError
from grader.marking.basis import code_digest
from grader.reports.class_page import class_page
from grader.reports.lock import locked
from grader.reports.marks_csv import marks_csv
from grader.reports.rendering import render
from grader.reports.student_page import staff_page_path, student_page
from grader.results.model import FORMAT, Results, SubmissionResult
from grader.results.storage import (
    RESULTS,
    STATE,
    read_versioned,
    to_json,
    write_atomically,
    write_results,
)

PAGE_FOLDERS = ("students", "staff")
_OUTPUT = (*PAGE_FOLDERS, "marks.csv", "index.html", RESULTS)
"""In the order in which they are put back."""
_OURS = b'<meta name="generator" content="grader'
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def page_paths(ids: Iterable[str]) -> dict[str, str]:
    """A page for each id, under a name that is safe and distinct on any file system."""
    stems = {each: re.sub(r"[^\w.-]+|^\.", "_", each)[:60] for each in ids}
    uses = Counter(stem.casefold() for stem in stems.values())
    for each, stem in stems.items():
        if stem != each or uses[stem.casefold()] > 1 or _RESERVED_ON_WINDOWS.fullmatch(stem):
            stems[each] = f"{stem.replace('.', '_')}~{sha256(each.encode()).hexdigest()[:8]}"
    return {each: f"students/{stem}.html" for each, stem in stems.items()}


class ReportFolder:
    def __init__(self, out: Path) -> None:
        self.out, self.state = out, out / STATE
        self._pending, self._previous = self.state / "pending", self.state / "previous.json"
        self._current: set[Path] = set()
        self._course: Results | None = None
        self._course_hash = sha256()

    def withdraw(self) -> None:
        # `export` goes by results.json, so that is the first to leave and the last to return.
        with suppress(FileNotFoundError):
            (self.out / RESULTS).replace(self._previous)
        self._pending.mkdir(exist_ok=True)
        for name in reversed(_OUTPUT):
            _move(self.out / name, self._pending / name)
        for name in PAGE_FOLDERS:
            (self._pending / name).mkdir(exist_ok=True)
        for folder in self.out, self._pending:
            for partial in folder.glob(".*.partial"):
                partial.unlink()
        self.say_unfinished()

    def say_unfinished(self, cause: str = "") -> None:
        with suppress(OSError):
            page = render("unfinished.html", version=__version__, cause=cause)
            write_atomically(self.out / "index.html", page.encode())

    def previous(self) -> Results | None:
        """Those of the last run that finished."""
        with suppress(InputError):
            return read_versioned(self._previous, Results, FORMAT)
        return None

    def write_pages(self, course: Results, submission: SubmissionResult) -> None:
        """Each page ends with a hash of all that went into it, and is left alone if that holds."""
        if course is not self._course:
            shown = course.title, course.max_score, course.manual, course.grader, course.isolation
            self._course = course
            self._course_hash = sha256(to_json((shown, code_digest("reports", "results"))))
        hashed = self._course_hash.copy()
        hashed.update(to_json(submission))
        stamp = f"\n<!-- {hashed.hexdigest()[:32]} -->\n".encode()
        for name, for_staff in (submission.report, False), (staff_page_path(submission), True):
            if name:
                path = self._pending / name
                self._current.add(path)
                if not _contents(path).endswith(stamp):
                    page = student_page(course, submission, for_staff)
                    write_atomically(path, page.encode() + stamp)

    def publish(self, results: Results) -> None:
        for name in PAGE_FOLDERS:
            for path in set((self._pending / name).iterdir()) - self._current:
                is_page = path.suffix == ".html" and _OURS in _contents(path)[:1000]
                if is_page or path.suffix == ".partial":
                    path.unlink()
        summaries = {"marks.csv": marks_csv(results), "index.html": class_page(results).encode()}
        for name, data in summaries.items():
            if _contents(self._pending / name) != data:
                write_atomically(self._pending / name, data)
        write_results(self._pending, results)
        for name in _OUTPUT:
            _move(self._pending / name, self.out / name)
        self._previous.unlink(missing_ok=True)


def has_results(out: Path) -> bool:
    return (out / STATE).is_dir() or (out / RESULTS).is_file()


@contextmanager
def open_folder(out: Path) -> Iterator[ReportFolder]:
    """Locks the folder and withdraws its marks. Only `publish` brings any back."""
    folder = ReportFolder(out)
    advice = "Choose another folder for --out."
    for name in () if has_results(out) else _OUTPUT:
        path = out / name
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise InputError(f"it has a `{name}` that grader did not write", advice, out)
    try:
        folder.state.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made: {error.strerror}", advice, out) from error
    with locked(folder.state / "lock", out):
        folder.withdraw()
        try:
            yield folder
        except (InputError, GraderError, OSError) as error:
            folder.say_unfinished(str(error))
            raise


def _move(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in source.iterdir():
            _move(child, target / child.name)
        source.rmdir()
    elif source.exists():
        source.replace(target)


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""
