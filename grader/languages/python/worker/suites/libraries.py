"""What some libraries need, once imported, in order to work in a worker's folder."""

from collections.abc import Callable
from typing import Any

from grader.core.hypothesis_profile import load_repeatable_profile


def _find_submitted_files(files: Any, folder: str) -> None:
    """Points gradescope-utils at the work, since there is no /autograder/submission."""
    files.SUBMISSION_BASE = folder
    files.check_submitted_files.__defaults__ = (folder,)


ADAPTERS: dict[str, Callable[[Any, str], None]] = {
    "gradescope_utils.autograder_utils.files": _find_submitted_files,
    "hypothesis": lambda module, folder: load_repeatable_profile(),
}
