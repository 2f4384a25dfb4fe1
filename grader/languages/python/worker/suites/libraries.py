"""What some libraries need, once imported, in order to work in a worker's folder."""

from collections.abc import Callable
from typing import Any


def _find_submitted_files(files: Any, folder: str) -> None:
    """Points gradescope-utils at the work, since there is no /autograder/submission."""
    files.SUBMISSION_BASE = folder
    files.check_submitted_files.__defaults__ = (folder,)


def _fix_examples(hypothesis: Any, folder: str) -> None:
    """Makes Hypothesis give everyone the same examples, however busy the machine is."""
    providers = hypothesis.internal.conjecture.providers
    # It would otherwise mix in constants from the student's own source.
    providers._get_local_constants = providers.Constants
    hypothesis.settings.register_profile(
        "grader",
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    hypothesis.settings.load_profile("grader")


ADAPTERS: dict[str, Callable[[Any, str], None]] = {
    "gradescope_utils.autograder_utils.files": _find_submitted_files,
    "hypothesis": _fix_examples,
}
