"""A class's output folder, which shows marks only while they are current.

Once its inputs are known to be good, a run withdraws the last run's output into the state folder,
works on it there, and puts it back as its last step. Moving needs no free space, so this holds on a
full disk too.
"""

import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import filelock
from msgspec import Raw, Struct

from grader import __version__
from grader.core.errors import GraderError, InputError
from grader.core.results.model import FORMAT, Results
from grader.core.results.storage import (
    FAILED_START,
    RESULTS,
    STATE,
    contents,
    read_versioned,
    refuse_if_open,
    write_atomically,
    write_results,
)
from grader.marking.hand_ins import HandIns
from grader.marking.regrade.cache import CACHE
from grader.records.assignment import OtherAssignment
from grader.records.record import RECORD, Record
from grader.reports.class_page import class_page
from grader.reports.marks_csv import marks_csv
from grader.reports.pages import Map, writing_pages
from grader.reports.rendering import render

SIMILARITY_LINK = "similarity.txt"
"""In the state folder: the path to the last similarity report that was made from these marks."""
PREVIOUS = Path(STATE, "previous.json")
"""The last results, while they are withdrawn."""
PAGE_FOLDERS = ("students", "staff")
_OUTPUT = (*PAGE_FOLDERS, "marks.csv", "index.html", RESULTS)
"""In the order in which they are put back."""
_OURS = b'<meta name="generator" content="grader'
_ANOTHER = "Choose another folder for --out."


class _AnyResults(Struct):
    """What results.json has in every format, and another program's file of that name has not."""

    grader: str
    submissions: list[Raw]


class OutputFolder:
    def __init__(self, out: Path) -> None:
        self.out, self.state = out, out / STATE
        self._pending, self._previous = self.state / "pending", out / PREVIOUS
        self.is_withdrawn = False

    def withdraw(self) -> None:
        self.is_withdrawn = True
        # `export` goes by results.json, so that is the first to leave and the last to return.
        with suppress(FileNotFoundError):
            (self.out / RESULTS).replace(self._previous)
        self._pending.mkdir(exist_ok=True)
        for name in reversed(_OUTPUT):
            _move(self.out / name, self._pending / name)
        for name in PAGE_FOLDERS:
            (self._pending / name).mkdir(exist_ok=True)
        for folder in self.out, self._pending:
            for unfinished in folder.glob(".*.partial"):
                unfinished.unlink()
        self.say_unfinished()

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Keeps the last marks from `export`, though not their pages, if a run cannot start."""
        try:
            yield
        except OtherAssignment:
            raise
        except BaseException:
            with suppress(OSError):
                (self.out / FAILED_START).touch()
            raise
        (self.out / FAILED_START).unlink(missing_ok=True)

    def say_unfinished(self, cause: str = "") -> None:
        with suppress(OSError):
            page = render("unfinished.html", version=__version__, cause=cause)
            write_atomically(self.out / "index.html", page.encode())

    def last_results(self) -> Results | None:
        """Returns the results of the last run that finished, even if they are withdrawn."""
        for path in self.out / RESULTS, self._previous:
            with suppress(InputError):
                return read_versioned(path, Results, FORMAT)
        return None

    def publish(self, results: Results, map_shares: Map) -> None:
        """Writes every page and summary that has changed, and puts them all in their places."""
        self._write(self._pending, results, map_shares)
        for name in _OUTPUT:
            _move(self._pending / name, self.out / name)
        self._previous.unlink(missing_ok=True)

    def refresh(self, results: Results) -> None:
        """Rewrites the output where it stands, for marks that no run has withdrawn."""
        refuse_if_open(self.out / "marks.csv")
        for name in PAGE_FOLDERS:
            (self.out / name).mkdir(exist_ok=True)
        self._write(self.out, results, map)

    def _write(self, folder: Path, results: Results, map_shares: Map) -> None:
        """Writes results.json last, so that what it says has reached every other file."""
        with writing_pages(folder, results, map_shares, HandIns(self.out)) as current:
            summaries = {
                "marks.csv": marks_csv(results),
                "index.html": class_page(results, similarity_link(self.out)).encode(),
            }
        for name in PAGE_FOLDERS:
            for path in set((folder / name).iterdir()) - current:
                is_page = path.suffix == ".html" and _OURS in contents(path)[:1000]
                if is_page or path.suffix == ".partial":
                    path.unlink()
        for name, data in summaries.items():
            if contents(folder / name) != data:
                write_atomically(folder / name, data)
        write_results(folder, results)


def similarity_link(out: Path) -> str:
    """Returns the path from the marks folder to its similarity report, if that is still there."""
    link = contents(out / STATE / SIMILARITY_LINK).decode()
    return link if link and (out / link).is_file() else ""


def is_marks_folder(out: Path) -> bool:
    """Returns True for a folder that `grade` has begun, with this grader or an earlier one."""
    if is_bundle(out):
        return False
    if any((out / STATE / name).is_file() for name in (CACHE, PREVIOUS.name, "lock")):
        return True
    for path, kind in (out / RECORD, Record), (out / RESULTS, _AnyResults):
        with suppress(InputError):
            return bool(read_versioned(path, kind, sys.maxsize))
    return False


def is_bundle(folder: Path) -> bool:
    return (folder / STATE / "bundle.json").exists()


def require_marks_folder(out: Path) -> None:
    if not is_marks_folder(out):
        cause = "it has no marks" if out.exists() else "there is no such folder"
        raise InputError(cause, "Give the folder that `grader grade` wrote.", out)


@contextmanager
def open_folder(out: Path) -> Iterator[OutputFolder]:
    """Locks the folder. If its marks are then withdrawn, only `publish` brings any back."""
    folder, is_new = OutputFolder(out), not is_marks_folder(out)
    made = [path for path in (out, *out.parents) if not path.exists()]
    if is_new:
        _refuse_other_files(out)
    try:
        folder.state.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be made: {error.strerror}", _ANOTHER, out) from error
    with _locked(folder) as lock, writing_lock(out) as writing:
        refuse_if_open(*(out / name for name in _OUTPUT))
        try:
            yield folder
        except (InputError, GraderError, OSError) as error:
            if folder.is_withdrawn:
                folder.say_unfinished(str(error))
            elif is_new:
                writing.release()
                lock.release()
                _leave_no_trace(folder, made)
            raise


def writing_lock(out: Path, seconds: float = -1) -> AbstractContextManager[filelock.BaseFileLock]:
    """Waits for the right to write the output.

    A run holds it throughout, and `review` and `export` only while they refresh. It is apart from
    the run's own lock, so that a run waits for those two and refuses only another run.
    """
    try:
        return filelock.FileLock(out / STATE / "writing").acquire(seconds)
    except filelock.Timeout as error:
        raise InputError("a run is marking into it", "Wait for that one.", out) from error


def _refuse_other_files(out: Path) -> None:
    if any(map(is_bundle, [out.resolve(), *out.resolve().parents])):
        raise InputError("it is in a bundle, which students are given", _ANOTHER, out)
    for name in *_OUTPUT, RECORD, STATE:
        path = out / name
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            raise InputError(f"it has a `{name}` that grader did not write", _ANOTHER, out)


def _leave_no_trace(folder: OutputFolder, made: list[Path]) -> None:
    """Removes what was made for a first run whose input turned out to be bad."""
    with suppress(OSError):
        shutil.rmtree(folder.state)
        for path in made:
            path.rmdir()


def _locked(folder: OutputFolder) -> AbstractContextManager[filelock.BaseFileLock]:
    """Takes the lock, which the system lets go when the process ends, even by `kill -9`."""
    try:
        return filelock.FileLock(folder.state / "lock").acquire(blocking=False)
    except filelock.Timeout as error:
        advice = "Wait for that one, or stop it."
        raise InputError("another run is marking into it", advice, folder.out) from error
    except OSError as error:
        advice = "Use a local disk for --out."
        raise InputError(f"cannot be locked: {error.strerror}", advice, folder.out) from error


def _move(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for child in source.iterdir():
            _move(child, target / child.name)
        source.rmdir()
    elif source.exists():
        source.replace(target)
