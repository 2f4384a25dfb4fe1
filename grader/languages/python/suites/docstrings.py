"""Takes the examples out of the reference's docstrings, leaving its code and its prose behind."""

import ast
import doctest
import re
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import PurePosixPath

from grader.core.errors import suggest
from grader.languages.capabilities.testing import SuiteRequest
from grader.languages.python.analysis.scopes import ROUTINES
from grader.languages.python.build import PythonBuild
from grader.languages.suites.frozen import FrozenSuite
from grader.scheme.checks import DoctestsCheck

_EXAMPLE = re.compile(r"""^([ \t]*(?:r?"{3}|r?'{3})?[ \t]*>>> )[^\s\\]""", re.MULTILINE)


def doctest_suite(
    reference: PythonBuild, spec: DoctestsCheck, request: SuiteRequest
) -> FrozenSuite:
    """Returns a suite of the docstrings that a `doctests` check names."""
    try:
        tree = ast.parse(next(iter(reference.sources.values())))
        found = docstrings_in(tree, PurePosixPath(reference.assignment.scheme.file_name).stem)
    except ValueError as error:
        cause = f"a docstring of the reference's cannot be read: {error}"
        raise request.error(cause, "Mend it, as `python -m doctest` asks.") from None
    chosen: dict[str, str] = {}
    for name in [spec.doctests] if isinstance(spec.doctests, str) else spec.doctests:
        prefix = f"{name.replace('.', '::')}::"
        named = {owner: text for owner, text in found.items() if f"{owner}::".startswith(prefix)}
        if not named:
            advice = suggest(name, [owner.replace("::", ".") for owner in found])
            cause = f"the reference has no docstring with `>>>` examples for `{name}`"
            raise request.error(cause, advice or "Write some, or correct the name.")
        chosen |= named
    imports = tuple(_library_imports(tree))
    return FrozenSuite("doctest", tuple(chosen), docstrings=chosen, imports=imports)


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


def _library_imports(tree: ast.Module) -> Iterator[str]:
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
        if isinstance(node, ROUTINES):
            yield prefix + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from _owners(node, f"{prefix}{node.name}::")


def _written(example: doctest.Example) -> str:
    source = example.source.removesuffix("\n").replace("\n", "\n... ")
    return f">>> {source}\n{example.want}"
