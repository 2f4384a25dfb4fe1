"""Writing a file that the user named."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from grader.core.errors import InputError


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Makes the file's folder. A place that cannot be written is bad input, and not our fault."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", "Choose another.", path) from error
