"""Says so when a failure may come of something that the work has at home, and not in marking."""

import re

from grader.core.results.model import Failure

# With no number, it is an error that the work raised itself.
_REFUSED = re.compile(r"PermissionError: \[Errno \d+\]")
_DOTFILE = re.compile(r"FileNotFoundError: \[Errno \d+\].*['/]\.\w")


def out_of_reach_note(failure: Failure) -> str:
    """Returns a sentence for the student and for staff, or nothing if it has another cause."""
    if _REFUSED.match(failure.raised):
        return (
            "Marking may have refused something that works elsewhere: code cannot use files "
            "outside its own folder, other processes, `multiprocessing` or the network."
        )
    if _DOTFILE.match(failure.raised):
        return "Files and folders whose names start with a dot are left out of marking."
    return ""
