"""Compiles versions of the reference so that nothing but their behaviour differs."""

import ast
import marshal
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType

from grader.languages.capabilities.student_tests import Files
from grader.languages.python.analysis.scopes import bound_names, split_import
from grader.languages.python.notebooks.script import python_in
from grader.languages.python.student_tests.source import tree_of, without_docstrings

_VEIL = "grader.languages.python.worker.student_tests.veil"


def stub_for(file: str) -> bytes:
    """Returns what lies on the disk in place of a module, in every version."""
    return f"__import__('sys').modules[{_VEIL!r}].load({file!r}, globals())\n".encode()


def alias_for(file: str, alias: str) -> bytes:
    """Returns a module, to lie at the path `alias`, that runs `file` as its own code."""
    way = "../" * len(alias.split("/")) + file
    return (
        f"__file__ = __import__('os').path.abspath(__file__ + {'/' + way!r})\n"
        "exec(compile(__import__('pathlib').Path(__file__).read_bytes(), __file__, 'exec'))\n"
    ).encode()


def compiled(versions: Sequence[Files]) -> list[dict[str, str]]:
    """Returns each version's modules as marshalled code in hex, by path."""
    modules: list[dict[str, str]] = [{} for _ in versions]
    for file in (name for name in versions[0] if name.endswith(".py")):
        trees = [without_docstrings(tree_of(python_in(files[file]).encode())) for files in versions]
        donors = [statement for tree in trees for statement in tree.body if _is_inert(statement)]
        for tree, own in zip(trees, modules, strict=True):
            whole = ast.Module([*tree.body, *_missing_from(tree, donors)], [])
            for node in ast.walk(whole):
                if hasattr(node, "lineno"):
                    vars(node).update(lineno=1, end_lineno=1, col_offset=0, end_col_offset=0)
            own[file] = marshal.dumps(compile(whole, file, "exec", dont_inherit=True)).hex()
    return modules


def constants_in(versions: Sequence[Mapping[str, str]]) -> str:
    """Returns every number, string and name in some compiled versions, marshalled and in hex."""
    waiting = [marshal.loads(bytes.fromhex(code)) for own in versions for code in own.values()]
    constants: dict[object, None] = {}
    for value in waiting:
        if isinstance(value, CodeType):
            waiting += *value.co_consts, *value.co_names, *value.co_varnames
        elif isinstance(value, tuple | frozenset):
            waiting += value
        else:
            constants[value] = None
    return marshal.dumps([True, False, 0, 1, *constants]).hex()  # A dict takes True for 1.


def _is_inert(statement: ast.stmt) -> bool:
    """Returns True for a statement that only binds a name, and so can be added to any version."""
    match statement:
        case ast.ImportFrom(module="__future__") | ast.ImportFrom(names=[ast.alias(name="*")]):
            return False
        case ast.Import() | ast.ImportFrom() | ast.FunctionDef(decorator_list=[]):
            return True
        case ast.Assign(targets=[ast.Name()], value=value):
            return not any(isinstance(node, ast.Name) for node in ast.walk(value))
    return False


def _missing_from(tree: ast.Module, donors: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Yields statements that give the module the names that other versions have, for `dir`."""
    taken = {name for statement in tree.body for name in bound_names(statement)}
    taken |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    for donor in donors:
        for statement in split_import(donor):
            if taken.isdisjoint(names := list(bound_names(statement))):
                taken.update(names)
                # A default argument may need a name that this version lacks.
                handler = ast.ExceptHandler(None, None, [ast.Pass()])
                yield ast.fix_missing_locations(ast.Try([statement], [handler], [], []))
