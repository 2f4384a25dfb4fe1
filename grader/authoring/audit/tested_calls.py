"""Finds out which calls a check's tests make, by running them on a reference that takes notes."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from grader.authoring.init.source import NOT_LITERAL, literal
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.core.values import wire
from grader.languages.capabilities.editing import Tracer
from grader.marking.locating.instrumented import logged_run


@dataclass(frozen=True)
class TestedCall:
    name: str
    """A function, a class, or `Class.member`."""
    arguments: tuple[tuple[Any, ...], dict[str, Any]] | None = None
    """None for an attribute, and where they were not plain data."""
    is_attribute: bool = False

    @property
    def owner(self) -> str:
        """Returns the top-level name that the test used."""
        return self.name.partition(".")[0]


def tested_calls(check: PlannedCheck, context: Context) -> list[TestedCall]:
    """Lists the calls that the tests themselves make, and not those that follow from them."""
    if not isinstance(context.reference, Tracer):
        return []
    # A test that notices the notes, and stops, costs only the calls that it had yet to make.
    every_test = replace(check, spec=replace(check.spec, partial=True))
    _, lines = logged_run(every_test, context.reference, context, "calls")
    return [_parsed(line) for line in dict.fromkeys(lines)]


def _parsed(line: str) -> TestedCall:
    name, _, text = line.partition(" ")
    arguments = literal(text)
    if arguments is None:
        return TestedCall(name, is_attribute=True)
    # A name that ends in a dot is a static or class method, which is not called on an object.
    if arguments is not NOT_LITERAL and not name.endswith("."):
        with suppress(wire.WireError):
            wire.encode(arguments)
            return TestedCall(name, arguments)
    return TestedCall(name)
