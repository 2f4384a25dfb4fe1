"""A course's data file that a notebook reads from its author's own machine, or from Colab."""

import builtins
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


def _name_of(path: object) -> str:
    text = os.fsdecode(path) if isinstance(path, str | bytes | os.PathLike) else ""
    return text.replace("\\", "/").rpartition("/")[2]


def provided_as(path: object, provided: Sequence[str]) -> str:
    """Returns the one provided file that has the same name as the path's, or else nothing."""
    found = [each for each in provided if _name_of(each) == _name_of(path)]
    return found[0] if len(found) == 1 else ""


@contextmanager
def reading_from(folder: str, provided: Sequence[str]) -> Iterator[None]:
    """Has `open` read the provided file in place of a missing one of the same name."""
    usual = builtins.open

    def open_here(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        own = provided_as(file, provided)
        if own and mode.startswith("r") and not os.path.exists(file):
            file = folder + own
        return usual(file, mode, *args, **kwargs)

    vars(builtins)["open"] = open_here
    try:
        yield
    finally:
        vars(builtins)["open"] = usual
