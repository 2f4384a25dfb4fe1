"""Arrays, tables, dataclasses and enums as they arrive in the worker and leave it."""

import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from grader.core.values import wire
from grader.core.values.data import Data, Instance
from grader.core.values.describe import is_array, is_instance, is_member, is_table
from grader.core.values.rebuild import MADE_HERE, fill_in, rebuild
from grader.core.values.wire import Wire

_WATCHED_REQUESTS = 6
"""For how long what a test passed is watched for changes. Each look encodes it again."""


class DataExchange:
    def __init__(self, namespace: Callable[[], dict[str, Any]]) -> None:
        self._namespace = namespace
        self.own_modules: Collection[str] = ()
        """The names of the submission's modules."""
        self._shared_modules: list[str] = []
        self._requests = 0
        self._sends_arrays = self._returns_own_arrays = True
        self._lent: dict[int, tuple[Any, Wire, int]] = {}
        """By the test's number: the object, what the test knows it to hold, and when it came."""

    def catch_up(self, shared: dict[str, Any]) -> None:
        self._shared_modules = shared["modules"]
        self._sends_arrays, self._returns_own_arrays = shared["arrays"], shared["own"]
        self._requests += 1
        oldest = self._requests - _WATCHED_REQUESTS
        self._lent = {number: loan for number, loan in self._lent.items() if loan[2] >= oldest}

    def real(self, value: Data) -> Any:
        """Makes the real thing, of the student's own class if they have one of that name."""
        kind = self._find_class(value.module, value.kind) if isinstance(value, Instance) else None
        if kind and isinstance(value, Instance):
            # Their class may work out more than these fields, or be a named tuple.
            with suppress(TypeError):
                declared = getattr(kind, "__dataclass_fields__", {})
                later = {name for name, field in declared.items() if not field.init}
                made = kind(**{k: v for k, v in value.fields.items() if k not in later})
                fill_in(made, value.fields)
                return made
        return rebuild(value, self._find_class)

    def _find_class(self, module: str, name: str) -> type | None:
        if isinstance(found := self._namespace().get(name), type):
            return found
        # The student may keep it in another file than the reference does.
        for candidate in module, *self.own_modules:
            if isinstance(found := getattr(sys.modules.get(candidate), name, None), type):
                return found
        return None

    def returns_as_data(self, value: Any) -> bool:
        """Returns True if a test gets the value as data. The student's own objects stay here."""
        if is_array(value) or (is_member(value) and isinstance(value, int | float | str)):
            return self._sends_arrays
        if is_member(value) or is_instance(value):
            module = type(value).__module__
            return module == MADE_HERE or module.partition(".")[0] in self._shared_modules
        # A subclass of a table has methods that a copy would lack.
        return not is_table(value) or type(value).__module__.partition(".")[0] == "pandas"

    def borrow(self, number: int, sent: Wire, decode: Callable[[Wire], Any]) -> Any:
        """Returns this side's copy of something that the test passed."""
        value, known, _ = self._lent.get(number, (None, None, 0))
        if known != sent:
            value = decode(sent)
            known = _as_data(value)
        self._lent[number] = value, known, self._requests
        return value

    def number_of(self, value: Any) -> int | None:
        """Returns the test's number for an object that it passed, if it may have it back."""
        if is_array(value) and not self._returns_own_arrays:
            return None
        return next((n for n, (lent, _, _) in self._lent.items() if lent is value), None)

    def changes(self) -> list[Wire]:
        """Lists what the student's code has changed in place, as each number and its contents."""
        changed = []
        for number, (value, known, since) in self._lent.items():
            if (now := _as_data(value)) != known:
                self._lent[number] = value, now, since
                changed.append([number, now])
        return changed


def _as_data(value: Any) -> Wire:
    return wire.encode(value, lambda other: {"object": [-1, f"<{type(other).__name__} object>"]})
