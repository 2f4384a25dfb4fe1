"""What in a program's source could make one run of it differ from another."""

import ast
import re
from collections.abc import Collection, Iterable, Mapping, Set

from grader.languages.api import Chance
from grader.languages.python.analysis.effects import bound_in
from grader.languages.python.analysis.main_guard import is_dead_on_import, is_main_guard
from grader.languages.python.analysis.scopes import (
    CALLABLES,
    FUNCTIONS,
    IMPORTS,
    ROUTINES,
    own_nodes,
    walk_scoped,
)
from grader.languages.python.loading.module import Module

_UNSEEDED = re.compile(
    r"\b((import|from)\b.*\bsecrets\b|SystemRandom|urandom|uuid[14]|getpid|(numpy|np)\.random"
    r"|numpy import .*\brandom|time import .*\b(time|perf_counter|monotonic|process_time)(_ns)? as"
    r"|(seed|Random|default_rng)\(\s*(None)?\s*\)"
    r"|((time|perf_counter|monotonic|process_time)(_ns)?|localtime|gmtime|today)\(\)|(utc)?now\()"
)
_SEEDS_NUMPY = re.compile(r"\b(numpy|np)\.random\.(seed|default_rng)\(\s*(seed\s*=\s*)?\d")
_MAY_KEEP_STATE = re.compile(r"\bglobal|setattr|random|__dict__|\bvars\(|\bopen\(|\.\w+\s*\S?=[^=]")
_GIVE_NONE = frozenset(
    "sort reverse append extend insert remove clear update add discard shuffle".split()
)
_SETS = re.compile(r"\b(set|frozenset|hash)\b|\.keys\(\)")
_PURE_LIBRARIES = frozenset("bisect collections copy heapq itertools math string typing".split())
_REACH_OUTSIDE = frozenset(
    "breakpoint compile delattr eval exec exit getattr globals help id input locals open quit "
    "setattr type vars".split()
)
_NOT_DATA = ("_", "gi_", "ag_", "cr_", "f_", "tb_", "abc", "sys", "register", "Formatter", "get_")
"""Attributes that lead from a value or a library to the interpreter's own state."""


def chance_in(modules: Iterable[Module], whole_program: bool) -> Chance:
    text = "\n".join(
        module.text if whole_program else _without_guards(module) for module in modules
    )
    if _SEEDS_NUMPY.search(text):
        text = re.sub(r"(numpy|np)\.random", "random", text)
    if _UNSEEDED.search(text):
        return "unseeded"
    return "seeded" if "random" in text else "none"


def is_stateless(module: Module) -> bool:
    """Returns True if plainly no call can leave anything behind for the next."""
    is_plain = all(map(_holds_nothing, module.tree.body))
    return (
        is_plain and not _MAY_KEEP_STATE.search(module.text) and not _UNSEEDED.search(module.text)
    )


def is_pure(module: Module) -> bool:
    """Returns True if no variable, class, file or library could keep anything between checks."""
    return all(map(_holds_nothing, module.tree.body)) and all(
        map(_is_pure_node, ast.walk(module.tree))
    )


def _is_pure_node(node: ast.AST) -> bool:
    match node:
        case ast.Global() | ast.ClassDef():
            return False
        case ast.Import(names=names):
            return all(alias.name in _PURE_LIBRARIES for alias in names)
        case ast.ImportFrom(module=library, names=names, level=level):
            are_data = not any(alias.name.startswith((*_NOT_DATA, "*")) for alias in names)
            return not level and library in _PURE_LIBRARIES and are_data
        case ast.Attribute(attr=name, ctx=context):
            return isinstance(context, ast.Load) and not name.startswith(_NOT_DATA)
        case ast.Name(id=name):
            return name not in _REACH_OUTSIDE and not name.startswith("__")
    return True


def loops_to_watch(modules: Collection[Module]) -> dict[str, list[tuple[int, int]]]:
    """Lists the `while` loops that could be proved endless, as first and last lines, by file."""
    if not any("while" in module.text for module in modules):
        return {}
    # A loop that prints is for the limit on output, and a notebook's lines are not the student's.
    if any("print" in module.text or module.spans or not is_pure(module) for module in modules):
        return {}
    return {
        module.file: [
            (node.lineno, node.body[-1].end_lineno or node.lineno)
            for node in ast.walk(module.tree)
            if isinstance(node, ast.While) and _has_own_line(node)
        ]
        for module in modules
    }


def _has_own_line(loop: ast.While) -> bool:
    """Returns True if coming to the loop's first line can only mean the start of a turn."""
    iterates = any(isinstance(node, ast.comprehension) for node in ast.walk(loop.test))
    is_alone = loop.test.end_lineno == loop.lineno < loop.body[0].lineno
    return is_alone and not iterates


def keeps_no_cache(modules: Iterable[Module]) -> bool:
    """Returns True if functions have nowhere to keep an answer, whatever the top level runs."""
    modules = list(modules)
    if any(_MAY_KEEP_STATE.search(module.text) for module in modules):
        return False
    statements = [statement for module in modules for statement in module.tree.body]
    read = set[str]().union(*map(_read_by_functions, statements))
    for statement in statements:
        if _holds_nothing(statement):
            continue
        defines = any(isinstance(node, (*CALLABLES, ast.ClassDef)) for node in ast.walk(statement))
        if defines or read.intersection(bound_in(statement)):
            return False
    return True


def calls_nothing_on_import(module: Module) -> bool:
    """Returns True if importing the module makes no call, other than of its decorators."""
    run = (statement for statement in module.tree.body if not is_dead_on_import(statement))
    return not any(map(_makes_a_call, run))


def _makes_a_call(node: ast.AST) -> bool:
    if not isinstance(node, ROUTINES):
        return any(isinstance(inner, ast.Call) for inner in ast.walk(node))
    parts = [part for decorator in node.decorator_list for part in ast.iter_child_nodes(decorator)]
    parts += node.body if isinstance(node, ast.ClassDef) else [node.args]
    return any(map(_makes_a_call, parts))


def _read_by_functions(statement: ast.stmt) -> set[str]:
    """Names what a function may read from the top level of its own module, or of another."""
    if not isinstance(statement, (*CALLABLES, *IMPORTS)):
        return set()
    names = {node.name for node in ast.walk(statement) if isinstance(node, ast.alias)}
    for node, local in walk_scoped(statement):
        if isinstance(node, ast.Name) and node.id not in local:
            names.add(node.id)
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
    return names


def puts_objects_in_sets(modules: Iterable[Module]) -> bool:
    """Returns True if the work's objects may be in sets, and can safely be given another hash."""
    modules = list(modules)
    if not any("class" in module.text for module in modules):
        return False
    nodes = [node for module in modules for node in ast.walk(module.tree)]
    # With two bases, a hash that was given to the first would hide the second's.
    if any(isinstance(node, ast.ClassDef) and len(node.bases) > 1 for node in nodes):
        return False
    has_literal = any(isinstance(node, ast.Set | ast.SetComp) for node in nodes)
    return has_literal or any(_SETS.search(module.text) for module in modules)


def _without_guards(module: Module) -> str:
    if "__name__" not in module.text:
        return module.text
    lines = module.text.split("\n")
    for guard in filter(is_main_guard, reversed(module.tree.body)):
        del lines[guard.lineno - 1 : guard.end_lineno]
    return "\n".join(lines)


def _holds_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(args=args, decorator_list=[]):
            return all(map(_is_constant, filter(None, [*args.defaults, *args.kw_defaults])))
        case ast.Assign(value=value) | ast.Expr(value=value):
            return _is_constant(value)
    return isinstance(statement, IMPORTS)


def _is_constant(value: ast.expr) -> bool:
    if isinstance(value, ast.Tuple):
        return all(map(_is_constant, value.elts))
    return isinstance(value, ast.Constant)


def only_calls(tree: ast.Module, function: str) -> bool:
    """Returns True if the top level does nothing but call it, as in `sys.exit(main(sys.argv))`."""
    acts = [node for node in tree.body if not isinstance(node, ROUTINES)]
    callees = (node.func for act in acts for node in ast.walk(act) if isinstance(node, ast.Call))
    return set(map(ast.unparse, callees)) - {"exit", "sys.exit", "SystemExit"} == {function}


def may_return_a_value(name: str, modules: Iterable[Module]) -> bool:
    statements = [node for module in modules for node in module.tree.body]
    functions = {node.name: node for node in statements if isinstance(node, FUNCTIONS)}
    return name in functions and not _returns_nothing(name, functions)


def _returns_nothing(
    name: str, functions: Mapping[str, ast.AST], seen: Set[str] = frozenset()
) -> bool:
    """Returns True if each `return` is bare, or is like `return print(x)`."""
    for node in own_nodes(functions[name]):
        match node.value if isinstance(node, ast.Return) else None:
            case None | ast.Constant(None) | ast.Call(func=ast.Name(id="print")):
                continue
            case ast.Call(func=ast.Attribute(attr=method)) if method in _GIVE_NONE:
                continue
            case ast.Call(func=ast.Name(id=callee)) if callee in functions:
                if callee in {name, *seen} or _returns_nothing(callee, functions, {name, *seen}):
                    continue
        return False
    return True
