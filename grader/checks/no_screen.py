"""Says so when a failure comes of code that needs a window, which marking cannot give it."""

import re

from msgspec.structs import replace

from grader.core.results.model import Failure
from grader.languages.base import Program
from grader.languages.python.worker.no_screen import WINDOW_LIBRARIES, NoScreen, no_screen

FLAG = "the work seems to need a window, and marking has no screen. Consider marking it by hand."
# Tk raises an error. These wait for events that never come, or end the process.
_SILENT = "|".join(sorted(WINDOW_LIBRARIES - {"turtle", "tkinter"}))
_IMPORT = re.compile(rf"^[ \t]*(?:import|from)[ \t]+({_SILENT})\b", re.MULTILINE)


def for_want_of_a_screen(failure: Failure, program: Program) -> Failure | None:
    """Returns the failure with that as its reason, or None if it has another."""
    if failure.error_type == NoScreen.__name__:
        sentence = failure.raised.partition(": ")[2]
        return replace(failure, summary=f"{sentence}.", raised="") if sentence else failure
    has_crashed = failure.cause == "exception" and failure.mistake.startswith("stopped")
    is_stopped = has_crashed or failure.limit in ("CPU time", "wall-clock time")
    if is_stopped and (found := _IMPORT.search("\n".join(program.sources.values()))):
        return replace(failure, summary=f"{failure.summary} {no_screen(found[1])}.")
    return None
