"""What the top level has done to its variables, so that reading one can say why it is not set."""

from collections.abc import Iterable
from traceback import clear_frames
from typing import Any


class Variables:
    def __init__(self) -> None:
        self.displaced: dict[str, Any] = {}
        """Values whose names the loader has given back to functions, as with `sum = 6`."""
        self._errors: dict[str, BaseException] = {}
        self._first_in_cell: dict[int, BaseException] = {}

    def note_error(self, names: Iterable[str], error: BaseException, cell: int | None) -> None:
        """Notes that the error kept these names from being set, or else the one that led to it."""
        # Only its lines are wanted, and its frames may hold all the memory that there is.
        clear_frames(error.__traceback__)
        error.__context__ = error.__cause__ = None
        if isinstance(error, NameError):
            error = self._errors.get(error.name or "", error)
        if cell is not None:  # Jupyter would have shown only the cell's first error.
            error = self._first_in_cell.setdefault(cell, error)
        self._errors.update(dict.fromkeys(names, error))

    def is_knock_on(self, error: BaseException) -> bool:
        """Returns True if the error is only that a name is missing, because of an earlier one."""
        return isinstance(error, NameError) and error.name in self._errors

    def require(self, names: Iterable[str], namespace: dict[str, Any]) -> None:
        """Raises what kept any of an expression's variables from having a value."""
        for name in names:
            if name in namespace or name in self._errors:
                self.read(name, namespace)

    def read(self, name: str, namespace: dict[str, Any]) -> Any:
        """Returns the value. Raises what kept it from having one, or else `Unset`."""
        value = self.displaced.get(name, namespace.get(name, ...))
        if value is not ...:
            return value
        if name in self._errors:
            raise self._errors[name]
        # A starter leaves `total = ...` for the student to fill in.
        raise NotImplementedError if name in namespace else Unset


class Unset(Exception):
    """Nothing has tried to set the variable."""
