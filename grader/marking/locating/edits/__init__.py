"""The small edits that the search tries. Each undoes a slip that beginners make in any task."""

from grader.marking.locating.edits.borrowed import Lendings, borrowed_edits
from grader.marking.locating.edits.code import Code, Edit
from grader.marking.locating.edits.expressions import expression_edits
from grader.marking.locating.edits.statements import statement_edits

__all__ = ["Code", "Edit", "Lendings", "edits_of"]


def edits_of(code: Code, lendings: Lendings) -> list[Edit]:
    """Lists the edits of a piece of code, the likeliest first."""
    edits = [*expression_edits(code), *statement_edits(code), *borrowed_edits(code, lendings)]
    return sorted(edits, key=lambda edit: edit.cost)
