"""Says so when a failure comes of code that needs a window, which marking cannot give it."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from grader.core.results.model import Failure
from grader.languages.python.worker.no_screen import WINDOW_LIBRARIES, NoScreen, no_screen

# Tk raises an error. These wait for events that never come, or end the process.
_SILENT = "|".join(sorted(WINDOW_LIBRARIES - {"turtle", "tkinter"}))
_IMPORT = re.compile(rf"^[ \t]*(?:import|from)[ \t]+({_SILENT})\b", re.MULTILINE)


def explain_missing_display(failure: Failure, sources: Mapping[str, str]) -> Failure | None:
    """Returns the failure with the missing screen as its reason, or None if that is not why."""
    if failure.error_type == NoScreen.__name__:
        sentence = failure.raised.partition(": ")[2]
        return replace(failure, summary=f"{sentence}.", raised="") if sentence else failure
    has_crashed = failure.cause == "exception" and failure.mistake.startswith("stopped")
    is_stopped = has_crashed or failure.limit in ("CPU time", "wall-clock time")
    if is_stopped and (found := _IMPORT.search("\n".join(sources.values()))):
        return replace(failure, summary=f"{failure.summary} {no_screen(found[1])}.")
    return None
