"""Guards `--out`: `bundle` and `gradescope` overwrite only their own earlier output."""

import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path

from grader.authoring.bundle.format import HOME, is_bundle, read_bundle
from grader.core.errors import InputError
from grader.planning.staff_files import named_files
from grader.scheme.file import SchemeFile

_NEW_FOLDER = "Choose a new or empty folder for --out. Nothing was written."
# Earlier releases put grader in a folder, where there is now an archive.
_IN_HOME = {"bundle.json", "requirements.txt", "grader.zip", "checks", "grader"}
_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
_IN_AUTOGRADER = {"setup.sh", "run_autograder", "scheme.txt", "runner/grader/__init__.py"}


def check_bundle_folder(source: SchemeFile, out: Path) -> None:
    """Raises `InputError` unless `out` is new, empty or an earlier bundle."""
    staff = [source.locations.path.name, *named_files(source.scheme).values()]
    for path in ((source.folder / name).resolve() for name in staff):
        # `suite: .` names the scheme's own folder, in which a bundle may well be made.
        is_inside = out.resolve().is_relative_to(path) and path != source.folder.resolve()
        if path.is_relative_to(out.resolve()) or is_inside:
            raise InputError(f"it overlaps the staff's own {path.name}", _NEW_FOLDER, out)
    if not out.exists():
        return
    if not out.is_dir():
        raise InputError("it is a file", _NEW_FOLDER, out)
    if not is_bundle(out):
        if set(os.listdir(out)) - {".git", *_FILE_MANAGERS}:
            raise InputError("it holds other files, which students would receive", _NEW_FOLDER, out)
        return
    try:
        read_bundle(out)
    except InputError as error:
        cause = f"its {HOME} folder is not one that this grader can replace: {error.cause}"
        raise InputError(cause, _NEW_FOLDER, out) from None
    if others := set(os.listdir(out / HOME)) - _IN_HOME - _FILE_MANAGERS:
        cause = f"it holds {HOME}/{min(others)}, which is no part of a bundle and may be marks"
        raise InputError(cause, _NEW_FOLDER, out)


def check_autograder_path(out: Path) -> None:
    """Raises `InputError` unless `out` is new or an earlier autograder, and is in no bundle."""
    if out.suffix.lower() != ".zip":
        raise InputError("Gradescope takes a zip", "End the name with .zip.", out)
    for folder in out.resolve().parents:
        if is_bundle(folder):
            cause = f"it would put the reference into the bundle {folder.name}, which students get"
            raise InputError(cause, "Choose a place outside that folder.", out)
    if out.is_file() and out.stat().st_size and not _is_autograder(out):
        cause = "it exists, and is not an autograder that this command wrote"
        raise InputError(cause, "Choose another name, or move that file away.", out)


def _is_autograder(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return set(archive.namelist()) >= _IN_AUTOGRADER
    except (OSError, zipfile.BadZipFile):
        return False


def digest(data: bytes) -> str:
    """Hashes a file, ignoring the line ends that git may have changed."""
    return sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _written_before(out: Path) -> dict[str, str]:
    """Returns the digest of each file that an earlier bundle put in `out`."""
    return read_bundle(out).written if is_bundle(out) else {}


def outdated_files(out: Path, files: Mapping[str, bytes]) -> list[Path]:
    """Lists what the last bundle in `out` wrote and the new one does not.

    Raises `InputError` if a file that must be replaced or removed is not as that bundle left it.
    """
    before = _written_before(out)
    advice = "Move it away, or choose another folder for --out. Nothing was written."
    outdated = []
    for name in sorted({*before, *files, HOME}):
        path = out / name
        if not path.resolve().is_relative_to(out.resolve()):
            raise InputError("it is a link that leads out of the bundle", advice, path)
        if not path.is_file():
            continue
        found = digest(path.read_bytes())
        if name in files and found == digest(files[name]):
            continue
        if name not in before:
            raise InputError("the bundle needs this name, and did not write it", advice, path)
        if found != before[name]:
            raise InputError("it has been edited since the bundle was made", advice, path)
        if name not in files:
            outdated.append(path)
    return outdated


def added_files(out: Path) -> Iterator[tuple[str, Path]]:
    """Yields the files that someone has put in an earlier bundle, which students would get too."""
    written = _written_before(out)
    for folder, subfolders, names in os.walk(out):
        subfolders[:] = sorted(set(subfolders) - {".git", HOME, "__pycache__"})
        if "pyvenv.cfg" in names:
            subfolders.clear()
            continue
        for path in (Path(folder, name) for name in sorted(set(names) - _FILE_MANAGERS)):
            name = path.relative_to(out).as_posix()
            if name not in written and path.is_file():
                yield name, path


def clear(out: Path, outdated: list[Path]) -> None:
    """Removes what is left of the last bundle. A check that was public then may be hidden now."""
    # A cache may hold the compiled answer with which staff tried the bundle.
    caches = {(out / name).parent / "__pycache__" for name in _written_before(out)}
    for folder in out / HOME / "checks", out / HOME / "grader", *caches:
        if folder.is_dir():
            shutil.rmtree(folder)
    for path in outdated:
        path.unlink()
        for folder in path.parents:
            if folder == out or any(folder.iterdir()):
                break
            folder.rmdir()
