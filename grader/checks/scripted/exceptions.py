"""Rebuilds the exceptions that come out of the student's code, for a test to catch."""

import sys
from collections.abc import Sequence, Set
from contextlib import suppress
from typing import Any

from grader.core.results.model import Failure

Lineage = Sequence[tuple[str, str, Sequence[int]]]
"""A class's ancestors and then itself, each as its module, its name and its bases' places."""

_MAX_ANCESTORS = 30
# A test runner takes these modules' exceptions for orders, such as to skip a test.
_NEVER_REAL = frozenset({"unittest", "bdb", "doctest"})
_FAILURE, _MESSAGE = "_grader_failure", "_grader_message"


def failure_of(error: BaseException) -> Failure | None:
    """Returns the explanation of an exception, if it came out of the student's code."""
    failure: Failure | None = vars(error).get(_FAILURE)
    return failure


def lineage_from_names(names: Sequence[str]) -> Lineage:
    """Makes a lineage from a class's name and its bases', which is all that some workers send."""
    line = reversed(names[:_MAX_ANCESTORS])
    return [("builtins", name, [index - 1] if index else []) for index, name in enumerate(line)]


class Exceptions:
    """Gives Python's own classes and the course's as they are, and one stand-in for each other."""

    def __init__(self, provided: Set[str]) -> None:
        self._trusted = (sys.stdlib_module_names - _NEVER_REAL) | provided
        self._stand_ins: dict[tuple[str, tuple[type, ...]], type[BaseException]] = {}

    def class_of(self, lineage: Lineage) -> type[BaseException]:
        line: list[type[BaseException]] = []
        for module, name, places in lineage[:_MAX_ANCESTORS]:
            bases = tuple(line[place] for place in places if 0 <= place < len(line))
            line.append(self._real(module, name) or self._stand_in(name, bases or (Exception,)))
        return line[-1] if line else Exception

    def rebuild(
        self,
        lineage: Lineage,
        message: str,
        args: tuple[Any, ...],
        attributes: dict[str, Any],
        failure: Failure,
    ) -> BaseException:
        kind = self.class_of(lineage)
        error = None
        # One that cannot be made from its arguments, or then says something else, gets a stand-in.
        for candidate in kind, self._stand_in(kind.__name__, (kind,)), self._stand_in("Error", ()):
            is_built_in = candidate.__module__ == "builtins"
            with suppress(Exception):
                if is_built_in:
                    error = candidate(*args)
                else:
                    error = candidate.__new__(candidate, *args)
                    error.args = args
                vars(error).update({k: v for k, v in attributes.items() if not k.startswith("_")})
                vars(error).update({_FAILURE: failure, _MESSAGE: message})
                if is_built_in or str(error) == message:
                    break
        assert error is not None
        return error

    def _real(self, module: str, name: str) -> type[BaseException] | None:
        # Looked up and never imported: a test can only name a class that is loaded already.
        if module.partition(".")[0] not in self._trusted or module not in sys.modules:
            return None
        kind = vars(sys.modules[module]).get(name)
        if not isinstance(kind, type) or not issubclass(kind, BaseException):
            return None
        is_at_home = kind.__module__.partition(".")[0] in self._trusted
        # It would be taken for Ctrl-C, and stop the marking of the whole class.
        return kind if is_at_home and not issubclass(kind, KeyboardInterrupt) else None

    def _stand_in(self, name: str, bases: tuple[type, ...]) -> type[BaseException]:
        name = name if name.isidentifier() else "Error"
        if (name, bases) not in self._stand_ins:
            body = {"__str__": _message, "__init__": _keep_arguments, "__module__": "submission"}
            try:
                kind = type(name, bases or (Exception,), body)
            except TypeError:  # No class can have these bases.
                kind = type(name, (Exception,), body)
            self._stand_ins[name, bases] = kind
        return self._stand_ins[name, bases]


def _message(error: BaseException) -> str:
    return str(vars(error).get(_MESSAGE, BaseException.__str__(error)))


def _keep_arguments(error: BaseException, *args: Any) -> None:
    error.args = args
