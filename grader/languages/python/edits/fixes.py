"""The small edits that the search for a fix tries. Each undoes a slip that beginners make."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial

from grader.languages.capabilities.editing import Edit, EditHints
from grader.languages.python.analysis.scopes import FUNCTIONS, bound_names, definitions
from grader.languages.python.edits.borrowed import Lendings, borrowed_edits
from grader.languages.python.edits.code import NO_FIX, Code, Surroundings
from grader.languages.python.edits.expressions import expression_edits
from grader.languages.python.edits.statements import statement_edits
from grader.languages.python.loading.syntax import Unparsable

# A whole class borrows from the same few functions.
_lendings_of = lru_cache(maxsize=64)(Lendings)


def fix_lister(trees: Sequence[ast.Module], hints: EditHints) -> Callable[[str], list[Edit]]:
    """Returns a function that lists the edits of any piece of the work that has these modules."""
    names = {name for tree in trees for node in definitions(tree) for name in bound_names(node)}
    attributes = [*dict.fromkeys(name for tree in trees for name in _attributes_in(tree))]
    blanks = [repr(blank) for blank in hints.blanks]
    around = Surroundings(names, attributes, blanks, hints.has_text, hints.is_program)
    return partial(_fixes, around, _lendings_of(hints.reference, hints.is_program))


def _fixes(around: Surroundings, lendings: Lendings, text: str) -> list[Edit]:
    try:
        code = Code(text, around)
    except (SyntaxError, Unparsable):
        return []
    edits = [*expression_edits(code), *statement_edits(code), *borrowed_edits(code, lendings)]
    return sorted((edit for edit in edits if edit.cost != NO_FIX), key=lambda edit: edit.cost)


def _attributes_in(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                yield name
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            methods = (member.name for member in node.body if isinstance(member, FUNCTIONS))
            yield from (name for name in methods if not name.startswith("__"))
