"""Takes the examples out of the reference's docstrings, leaving its code and its prose behind."""

import ast
import doctest
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec

_OWNERS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_EXAMPLE = re.compile(r"""^([ \t]*(?:r?"{3}|r?'{3})?[ \t]*>>> )[^\s\\]""", re.MULTILINE)


def docstrings_in(tree: ast.Module, module: str) -> dict[str, str]:
    """Returns each docstring that has examples, by its owner: `f`, `Class::method` or `module`."""
    found = {}
    for name, node in (module, tree), *_owners(tree, ""):
        examples = doctest.DocTestParser().get_examples(ast.get_docstring(node, False) or "", name)
        if examples:
            found[name] = "\n".join(map(_written, examples))
    return found


def with_examples_spoilt(source: str) -> str:
    """Gives each `>>>` example a syntax error. Every line keeps its length, for tests of style."""
    return _EXAMPLE.sub(r"\1?", source)


def library_imports(tree: ast.Module) -> Iterator[str]:
    """Yields the top-level statements that import a library."""
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            source = node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
            top = (source or "__future__").partition(".")[0]
            if top != "__future__" and (top in sys.stdlib_module_names or find_spec(top)):
                yield ast.unparse(node)


def _owners(
    parent: ast.Module | ast.ClassDef, prefix: str
) -> Iterator[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]]:
    for node in parent.body:
        if isinstance(node, _OWNERS):
            yield prefix + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from _owners(node, f"{prefix}{node.name}::")


def _written(example: doctest.Example) -> str:
    source = example.source.removesuffix("\n").replace("\n", "\n... ")
    return f">>> {source}\n{example.want}"
