"""Finds out which calls a check's tests make, by running them on a reference that takes notes."""

import ast
import inspect
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from grader.authoring.audit import recorder
from grader.authoring.audit.reference_text import like_reference
from grader.authoring.init.source import NOT_LITERAL, literal, name_of, parse_file
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_code
from grader.core.errors import GraderError
from grader.core.values import wire
from grader.languages.api import NothingToMark, Submission
from grader.languages.registry import PYTHON
from grader.sandbox.log_reader import LogReader

_LOG = ".calls"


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
    tree = parse_file(context.reference_path)
    names = list(filter(None, map(name_of, tree.body)))
    code = inspect.getsource(recorder._record_calls)
    source = f"{ast.unparse(tree)}\n{code}\n_record_calls(globals(), {names!r}, {_LOG!r})\n"
    files = dict(context.staff_submission(context.reference_path).files)
    files[context.plan.scheme.file] = like_reference(source, context.reference_path)
    sandbox = LogReader(context.sandbox, _LOG)
    listening = Context(context.plan, context.folder, sandbox, explain_fully=False)  # type: ignore[arg-type]
    # A test that notices the notes, and stops, costs only the calls that it had yet to make.
    with suppress(GraderError, NothingToMark):
        program = PYTHON.build(Submission("noting", files), context.assignment, listening.sandbox)
        run_code(replace(check, spec=replace(check.spec, partial=True)), program, listening)
    calls = map(_parsed, dict.fromkeys(sandbox.lines))
    return [call for call in calls if call.owner in names]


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
