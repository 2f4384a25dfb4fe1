"""Which of the course's files a `suite` key leads to, as far as names alone can say."""

import configparser
import os
import shlex
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from posixpath import commonpath, dirname, normpath

from grader.languages.suites.targets import Test, named_in
from grader.scheme.checks import Check

# In pytest's order of preference, each with what shows that it has settings for pytest.
_SETTINGS = {
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}
LOADED_UNASKED = ("conftest.py", "__init__.py")
_TEST_NAMES = ("test*.py", "*_test.py")
_NOT_SEARCHED = (".*", "__pycache__", "venv", "node_modules", "build", "dist", "*.egg")


def is_test_file(name: str, patterns: Sequence[str] = _TEST_NAMES) -> bool:
    return any(PurePosixPath(name).match(pattern) for pattern in patterns)


def targets_of(spec: Check, folder: Path) -> list[Test]:
    """Lists what the check may run, with the test files of a folder in place of that folder."""
    return list(dict.fromkeys(file for test in named_in(spec) for file in expanded(test, folder)))


def expanded(test: Test, folder: Path) -> list[Test]:
    """Lists a folder's files that are named as tests. Planning asks pytest which of them run."""
    if not (folder / test.file).is_dir():
        return [test]
    patterns = (*_TEST_NAMES, *python_files(settings_of([test], folder), folder))
    names = (name for name in files_under(test.file, folder) if name.endswith(".py"))
    return [Test(name) for name in names if is_test_file(name, patterns)]


def python_files(settings: str, folder: Path) -> list[str]:
    """Returns the patterns that a file of pytest's settings gives for the names of tests."""
    found: object = ""
    # pytest itself says what is wrong with a file that cannot be read.
    with suppress(OSError, ValueError, configparser.Error):
        if settings.endswith(".toml"):
            document = tomllib.loads((folder / settings).read_text("utf-8"))
            table = document.get("pytest") or document.get("tool", {}).get("pytest", {})
            found = table.get("ini_options", table).get("python_files", "")
        elif settings:
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read(folder / settings, "utf-8")
            section = "tool:pytest" if settings.endswith(".cfg") else "pytest"
            found = parser.get(section, "python_files", fallback="")
        patterns = found if isinstance(found, list) else shlex.split(str(found))
        return [str(pattern) for pattern in patterns if pattern]
    return []


def files_under(name: str, folder: Path) -> Iterator[str]:
    """Yields the files in one of the course's folders, in the order that pytest visits them."""
    for entry in sorted(os.scandir(folder / name), key=lambda entry: entry.name):
        path = normpath(f"{name}/{entry.name}")
        if entry.is_file():
            yield path
        elif entry.is_dir(follow_symlinks=False) and not any(
            fnmatchcase(entry.name, pattern) for pattern in _NOT_SEARCHED
        ):
            yield from files_under(path, folder)


def loaded_files(spec: Check, folder: Path, targets: Sequence[Test] | None = None) -> list[str]:
    """Lists the files that a runner starts from. Planning finds those that they go on to use."""
    targets = targets_of(spec, folder) if targets is None else targets
    names = [*companions_of(targets, folder), settings_of(named_in(spec), folder)]
    return list(dict.fromkeys(filter(None, [*names, *(test.file for test in targets)])))


def companions_of(targets: Sequence[Test], folder: Path) -> list[str]:
    """Lists the files that a runner loads unasked: each conftest.py and __init__.py on the way."""
    parents = dict.fromkeys(p for test in targets for p in PurePosixPath(test.file).parents)
    names = [(parent / name).as_posix() for parent in parents for name in LOADED_UNASKED]
    # The worker's own folder is no package, whatever the scheme's may be.
    return [name for name in names if name != "__init__.py" and (folder / name).is_file()]


def settings_of(named: Sequence[Test], folder: Path) -> str:
    """Finds settings as pytest does: above what the paths share, or else above each one.

    The path is from the scheme's folder, and starts with `../` if the file lies above that.
    """
    starts = [test.file if (folder / test.file).is_dir() else dirname(test.file) for test in named]
    for start in [commonpath(starts), *starts] if starts else ():
        for parent in PurePosixPath(start, "any").parents:
            if name := settings_in(folder / parent):
                return (parent / name).as_posix()
    for levels, above in enumerate(folder.resolve().parents if named else (), 1):
        if name := settings_in(above):
            return "../" * levels + name
    return ""


def conftest_above(settings: str, folder: Path) -> str:
    """Finds a conftest.py above the scheme's folder that pytest would load with these settings."""
    names = ("../" * levels + "conftest.py" for levels in range(1, settings.count("../") + 1))
    return next((name for name in names if (folder / name).is_file()), "")


def settings_in(folder: Path) -> str:
    """Returns the name of the file in this very folder that has settings for pytest, if any."""
    for name, heading in _SETTINGS.items():
        with suppress(OSError):
            if heading in (folder / name).read_bytes():
                return name
    return ""
