"""A check's `cell`: the reference must have it, and a student who has lost it is told so."""

from grader.checks.reference import Reference
from grader.languages.base import Program
from grader.languages.cells import InCells
from grader.scheme.model import Check
from grader.scheme.yaml_file import Key

_HOW_TO_NAME = (
    "Name a code cell by a tag, by a comment on its first line, or by the heading above it."
)


def require_cell(spec: Check, reference: Reference, key: Key) -> None:
    if _lacks_cell(spec, reference.context.reference):
        cause = f"the reference has no cell called `{spec.cell}`"
        raise reference.error((*key, "cell"), cause, _HOW_TO_NAME)


def lost_cell_note(spec: Check, program: Program) -> str:
    """Says that the whole notebook was run, since a later cell may be what spoilt the answer."""
    if not _lacks_cell(spec, program):
        return ""
    return f"The notebook has no cell called `{spec.cell}`, so it was checked after its last cell."


def _lacks_cell(spec: Check, program: Program) -> bool:
    return bool(spec.cell and isinstance(program, InCells) and program.lacks_cell(spec.cell))
