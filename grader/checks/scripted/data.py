"""Arrays, tables, dataclasses and enums on a test's side of the pipe.

The student's code gets a copy. If it changes that copy the test's own object is changed to match,
since an assertion that an argument is unchanged could otherwise never fail.
"""

import sys
from collections.abc import Callable, Set
from contextlib import suppress
from copy import deepcopy
from itertools import count
from traceback import walk_tb
from typing import Any

from grader.checks.scripted.plan import PlannedScript
from grader.core.values import wire
from grader.core.values.compare import Comparison
from grader.core.values.data import Data, Member
from grader.core.values.describe import is_array, is_instance, is_member, is_table
from grader.core.values.rebuild import fill_in, rebuild
from grader.core.values.table_view import Tables, tables_of
from grader.core.values.wire import Wire, WireError

_TABLES_REMEMBERED = 4
_AS_PANDAS_COMPARES = Comparison(absolute=1e-8, relative=1e-5)


class DataExchange:
    def __init__(self, check: PlannedScript, provided: Set[str]) -> None:
        """`provided` are the course's own modules, whose classes are the same on both sides."""
        self._check, self._provided = check, provided
        self.modules: set[str] = set()
        """The modules that define the types of what the test has passed."""
        self.got_array = False
        """Whether a result has come back as an array, or as an `IntEnum`'s member."""
        self._received: list[Any] = []
        self._classes: dict[str, type] = {}
        self._lent: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._serials = count()
        self._originals: dict[int, Any] = {}

    def request(self) -> dict[str, Any]:
        loaded = sorted(name for name in self._provided if name in sys.modules)
        return {"modules": loaded, "arrays": self._check.arrays, "own": self._check.own_arrays}

    def note_type_of(self, value: Any) -> None:
        """Notes the class and module of a value that is sent as data."""
        kind = type(value)
        if is_instance(value) or is_member(value):
            self._classes[kind.__name__] = kind
        top = kind.__module__.partition(".")[0]
        if top in ("numpy", "pandas", *self._provided):
            self.modules.add(kind.__module__ if top in self._provided else top)

    def lend(self, value: Any, encode: Callable[[Any], Wire]) -> Wire:
        """Encodes what may be changed in place, under a number. Returns None for anything else."""
        if not (is_array(value) or is_table(value) or is_instance(value)):
            return None
        number = self._numbers.setdefault(id(value), next(self._serials))
        self._lent[number] = value
        return {"lent": [number, encode(value)]}

    def lent(self, number: int) -> Any:
        return self._lent[number]

    def real(self, value: Data) -> Any:
        made = self._rebuilt(value)
        self.got_array |= is_array(made) or (isinstance(value, Member) and value.is_plain)
        if is_table(made):
            self._received = [*self._received[-_TABLES_REMEMBERED:], made]
        return made

    def _rebuilt(self, value: Data) -> Any:
        return rebuild(value, self._find_class)

    def tables_behind(self, error: BaseException) -> Tables | None:
        """Shows the difference, if it is pandas that has found the student's table to be wrong."""
        for frame, _ in walk_tb(error.__traceback__):
            if frame.f_code.co_name in ("assert_frame_equal", "assert_series_equal"):
                left, right = frame.f_locals.get("left"), frame.f_locals.get("right")
                for returned, expected in (left, right), (right, left):
                    if any(table is returned for table in self._received):
                        with suppress(WireError):
                            pair = (wire.decode(wire.encode(t)) for t in (expected, returned))
                            return tables_of(next(pair), next(pair), _AS_PANDAS_COMPARES)
                break
        return None

    def _find_class(self, module: str, name: str) -> type | None:
        top = module.partition(".")[0]
        if top in self._provided or top in sys.stdlib_module_names:
            found = getattr(sys.modules.get(module), "__dict__", {}).get(name)
            if isinstance(found, type):
                return found
        return self._classes.get(name)

    def apply(self, changes: list[tuple[int, Wire]]) -> None:
        for number, contents in changes:
            if number in self._lent:
                own = self._lent[number]
                if number not in self._originals:
                    self._originals[number] = deepcopy(own)
                _overwrite(own, wire.decode(contents, finish=self._rebuilt))

    def end_test(self) -> None:
        """Undoes the student's changes, since a test file's constants serve many tests."""
        for number, original in self._originals.items():
            _overwrite(self._lent[number], original)
        self._originals.clear()
        self._lent.clear()
        self._numbers.clear()


def _overwrite(own: Any, new: Any) -> None:
    if is_table(own) and is_table(new) and new.ndim == own.ndim:
        # pandas has no public way to replace a table's columns and rows in place, but this one.
        own.__init__(new)
    elif is_array(own) and is_array(new) and own.size == new.size and own.flags.writeable:
        try:
            own[...] = new.reshape(own.shape)
        except (TypeError, ValueError):
            raise WireError("it changed the type of an array that it was given") from None
    elif is_instance(own) and is_instance(new):
        fill_in(own, {name: getattr(new, name, None) for name in new.__dataclass_fields__})
    elif is_instance(own):
        pass  # The student's class of that name is not a dataclass.
    else:
        raise WireError("it changed an argument in a way that cannot be copied back")
