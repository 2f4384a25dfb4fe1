"""Which of the course's files a `suite` key leads to, as far as names alone can say."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from posixpath import normpath

from grader.checks.kinds.base import Test
from grader.scheme.model import Check

# In pytest's order of preference, each with what shows that it has settings for pytest.
SETTINGS = {
    "pytest.toml": b"",
    ".pytest.toml": b"",
    "pytest.ini": b"",
    ".pytest.ini": b"",
    "pyproject.toml": b"[tool.pytest",
    "tox.ini": b"[pytest]",
    "setup.cfg": b"[tool:pytest]",
}
_TEST_NAMES = ("test*.py", "*_test.py")
_NOT_SEARCHED = (".*", "__pycache__", "venv", "node_modules", "build", "dist", "*.egg")


def named_in(spec: Check) -> list[Test]:
    """Lists what the check's `suite` key names."""
    return [Test(normpath(test.file), test.name) for test in map(Test.parse, spec.suite_paths)]


def is_test_file(name: str) -> bool:
    return any(fnmatchcase(PurePosixPath(name).name, pattern) for pattern in _TEST_NAMES)


def targets_of(spec: Check, folder: Path) -> list[Test]:
    """Lists what the check runs, with the test files of a folder in place of that folder."""
    return list(dict.fromkeys(each for test in named_in(spec) for each in expanded(test, folder)))


def expanded(test: Test, folder: Path) -> list[Test]:
    if (folder / test.file).is_dir():
        return [Test(name) for name in files_under(test.file, folder) if is_test_file(name)]
    return [test]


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


def loaded_files(spec: Check, folder: Path) -> list[str]:
    """Lists the files that a runner starts from. Planning finds those that they go on to use."""
    targets = targets_of(spec, folder)
    names = [*_companions_of(targets, folder), settings_of(targets, folder)]
    return list(dict.fromkeys(filter(None, [*names, *(test.file for test in targets)])))


def _companions_of(targets: Sequence[Test], folder: Path) -> list[str]:
    """Lists the files that a runner loads unasked: each conftest.py and __init__.py on the way."""
    names = [
        (parent / name).as_posix()
        for parent in _parents(targets)
        for name in ("conftest.py", "__init__.py")
    ]
    # The worker's own folder is no package, whatever the scheme's may be.
    return [name for name in names if name != "__init__.py" and (folder / name).is_file()]


def settings_of(targets: Sequence[Test], folder: Path) -> str:
    """Finds the file with pytest's settings that is nearest to the first test, if there is one."""
    for parent in _parents(targets[:1]):
        for name, heading in SETTINGS.items():
            path = folder / parent / name
            if path.is_file() and heading in path.read_bytes():
                return (parent / name).as_posix()
    return ""


def _parents(targets: Sequence[Test]) -> list[PurePosixPath]:
    return list(dict.fromkeys(p for test in targets for p in PurePosixPath(test.file).parents))
