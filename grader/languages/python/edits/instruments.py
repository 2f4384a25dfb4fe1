"""Adds to the work a last statement that logs what a check's tests do with it."""

import inspect
from collections.abc import Iterable
from functools import cache
from posixpath import basename
from types import ModuleType

from grader.languages.capabilities.editing import Instrument, StepLimit
from grader.languages.python.analysis.scopes import ROUTINES
from grader.languages.python.loading.module import Module
from grader.languages.python.worker.trials import call_log, recorder, stepping

_source_of = cache(inspect.getsource)


def instrumented_text(main: Module, files: Iterable[str], instrument: Instrument, log: str) -> str:
    """Returns the text of the file to mark, followed by code that leaves no name behind in it."""
    given = f"{[basename(file) for file in files]!r}, {log!r}"
    module: ModuleType
    match instrument:
        case StepLimit(most, unit):
            module, call = recorder, f"limit({given}, {most}, {unit})"
        case "scripts":
            module, call = recorder, f"record({given})"
        case "last call":
            module, call = stepping, f"note_last_call({given})"
        case "calls":
            names = [node.name for node in main.tree.body if isinstance(node, ROUTINES)]
            module, call = call_log, f"log_calls(work, {names!r}, {log!r})"
    code = f"{_source_of(module)}\n{call}"
    builtins = "__import__('builtins')"
    namespace = f"{{'__name__': 'added', 'work': {builtins}.globals()}}"
    return f"{main.text}\n{builtins}.exec({code!r}, {namespace})\n"
