"""The student's code that a function can reach, across all of their modules."""

import ast
import builtins
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from itertools import chain, dropwhile

from grader.languages.graph import reachable
from grader.languages.python.analysis.effects import may_be_function
from grader.languages.python.analysis.main_guard import is_main_guard
from grader.languages.python.analysis.scopes import (
    CALLABLES,
    FUNCTIONS,
    IMPORTS,
    LEAVES,
    ROUTINES,
    binds,
    bound_names,
    definitions,
    free_names,
    own_nodes,
    walk_scoped,
)
from grader.languages.python.loading.module import Module
from grader.scheme.checks import PROGRAM

_MAX_ALIASES = 20
_CONTAINERS = (list, dict, set, str, deque)
CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_ALWAYS_RUN = (*CONSTRUCTORS, "__call__")
# Only these are imported to see what they export, since importing a library can do anything.
_KNOWN = """bisect cmath collections copy dataclasses datetime decimal fractions functools heapq
    itertools math operator random re statistics string sys time typing""".split()
MAKE_NEW_VALUES = {"decimal": ("add", "subtract", "rotate"), "pandas": ("add", "subtract")}
"""Libraries' methods that change nothing, though a set's, a Counter's or a deque's would."""
_NEVER_CALL = """print str repr format type id callable isinstance help hasattr getattr setattr
    delattr vars dir hash bool logging inspect pprint warnings""".split()
"""Built-ins and modules that do not call a function that they are given."""
_LOGS_OR_FORMATS = ("debug", "info", "warning", "error", "format")

_Libraries = Mapping[ast.expr, str]
"""The library name that each name or attribute stands for."""


@dataclass(eq=False)
class Unit:
    """A function, method, class, constant or whole module of the student's."""

    module: str
    name: str
    node: ast.AST
    owner: "Unit | None" = None
    """The class of a method."""
    nodes: list[ast.AST] = field(default_factory=list)
    possible_uses: list["Use"] = field(default_factory=list)
    uses: list["Use"] = field(default_factory=list)
    """The same, without the methods of classes that the last `reached` did not reach."""
    mentions: set[ast.Name] = field(default_factory=set)
    """The names whose values cannot come to be called, as in `print(f)`."""


@dataclass(frozen=True)
class Use:
    """A name or attribute that is read, and what it turned out to be."""

    node: ast.Name | ast.Attribute
    own: tuple[Unit, ...] = ()
    library: str | None = None
    """Such as `sorted` or `itertools.product`."""
    method: str | None = None
    """An attribute of a value whose type is not known, unless it is one of their own fields."""
    may_be_provided: bool = False
    """A class of the course's or a library's has this method, and the call's result is used."""

    @property
    def is_certain(self) -> bool:
        """Returns True if the class of the call's receiver is known, or this is no method."""
        if not self.method or not self.own:
            return True
        owner = ast.unparse(self.node).rpartition(".")[0]
        shared = len(self.own) > 1 or any(hasattr(kind, self.method) for kind in _CONTAINERS)
        return owner == "self" or not (shared or owner == "super()")

    @property
    def may_be_built_in(self) -> bool:
        """Returns True if a method that a student's class has could yet be a list's, say."""
        is_shared = any(hasattr(kind, self.method or "") for kind in _CONTAINERS)
        classes = tuple(f"{unit.owner.name}(" for unit in self.own if unit.owner)
        return is_shared and not self.is_certain and not ast.unparse(self.node).startswith(classes)


class CallGraph:
    def __init__(
        self, modules: Mapping[str, Module], main: str, provided: Iterable[Module] = ()
    ) -> None:
        self.modules, self.main = modules, main
        self._provided_methods = set[str]().union(*map(_method_names, provided))
        self._units: dict[ast.AST, Unit] = {}
        self._imports = {name: _imports(name, module) for name, module in modules.items()}
        self._definitions = {name: _by_name(module) for name, module in modules.items()}
        for name in modules:
            self._drop_replaced_by_star(name)
            paths, starred = self._imports[name]
            for path in *paths.values(), *starred:
                self._provided_methods.update(MAKE_NEW_VALUES.get(path.partition(".")[0], ()))

    def _drop_replaced_by_star(self, module: str) -> None:
        """Forgets a stub that a later `from helper import *` replaces."""
        own = self._definitions[module]
        for statement in self.modules[module].tree.body:
            if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
                source = self.modules[module].source_of(statement, module)
                for name, theirs in self._definitions.get(source, {}).items():
                    if theirs and name in own and source != module and not name.startswith("_"):
                        own[name] = [node for node in own[name] if node.lineno > statement.lineno]

    def find(self, function: str) -> tuple[Unit, ...]:
        if function == PROGRAM:
            return (self._unit(self.main, "your program", self.modules[self.main].tree),)
        found = self._resolve(f"{self.main}.{function}")
        return found if isinstance(found, tuple) else ()

    def library_name(self, function: str) -> str | None:
        found = self._resolve(f"{self.main}.{function}")
        return found if isinstance(found, str) and not found.startswith("builtins.") else None

    def reached(self, roots: tuple[Unit, ...]) -> list[Unit]:
        """Lists what the roots can run. A root class counts whole; of others, only used methods."""
        units = dict.fromkeys(roots)
        pending, waiting = list(roots), set[Unit]()
        for unit in pending:
            waiting |= {other for use in self._read(unit) for other in use.own}
            methods = self._methods_of(unit)
            waiting |= {method for method in methods if unit in roots or method.name.endswith("__")}
            ready = [other for other in waiting if other.owner is None or other.owner in units]
            waiting.difference_update(ready)
            for found in sorted(ready, key=lambda u: (u.module, getattr(u.node, "lineno", 0))):
                if found not in units:
                    units[found] = None
                    pending.append(found)
        for unit in units:
            unit.uses = [
                replace(use, own=tuple(target for target in use.own if target in units))
                for use in unit.possible_uses
            ]
        return list(units)

    def surely_reached(self, roots: tuple[Unit, ...], units: list[Unit]) -> set[Unit]:
        """Keeps the units, just `reached`, to which no guess about a value's class leads."""

        def onward(unit: Unit) -> Iterator[Unit]:
            for use in unit.uses:
                if use.is_certain:
                    yield from use.own
            for method in self._methods_of(unit):
                if method in units and (unit in roots or method.name in _ALWAYS_RUN):
                    yield method

        return set(reachable(roots, onward))

    def escaped(self) -> tuple[Unit, ...]:
        """Lists the functions that importing hands to other code, which may then call them."""
        starts, found = [], []
        for name, module in self.modules.items():
            for statement in module.tree.body:
                if isinstance(statement, FUNCTIONS):
                    if statement.decorator_list:
                        found.append(self._unit(name, statement.name, statement))
                elif not (isinstance(statement, (*ROUTINES, *IMPORTS)) or is_main_guard(statement)):
                    starts.append(Unit(name, "the top level", statement))
        for unit in self.reached(tuple(starts)):
            called = {node.func for node in unit.nodes if isinstance(node, ast.Call)}
            handed = [target for use in unit.uses if use.node not in called for target in use.own]
            found += [target for target in handed if isinstance(target.node, ROUTINES)]
            if unit in starts:
                lambdas = (node for node in unit.nodes if isinstance(node, ast.Lambda))
                found += [self._unit(unit.module, "<lambda>", node) for node in lambdas]
        return tuple(dict.fromkeys(found))

    def every_function(self) -> tuple[Unit, ...]:
        return tuple(
            self._unit(name, statement.name, statement)
            for name, module in self.modules.items()
            for statement in module.tree.body
            if isinstance(statement, ROUTINES)
        )

    def _unit(self, module: str, name: str, node: ast.AST, owner: Unit | None = None) -> Unit:
        return self._units.setdefault(node, Unit(module, name, node, owner))

    def _methods_of(self, unit: Unit) -> list[Unit]:
        body = unit.node.body if isinstance(unit.node, ast.ClassDef) else []
        return [self._unit(unit.module, m.name, m, unit) for m in body if isinstance(m, FUNCTIONS)]

    @cached_property
    def _methods(self) -> dict[str, list[Unit]]:
        methods: dict[str, list[Unit]] = {}
        for name, module in self.modules.items():
            top = set(definitions(module.tree))
            for node in ast.walk(module.tree):
                if isinstance(node, ast.ClassDef):
                    for method in self._methods_of(self._unit(name, node.name, node)):
                        method.owner = method.owner if node in top else None
                        methods.setdefault(method.name, []).append(method)
        return methods

    @cached_property
    def _fields(self) -> set[str]:
        return {name for module in self.modules.values() for name in _field_names(module.tree)}

    def _read(self, unit: Unit) -> list[Use]:
        if not unit.nodes:
            apart = _unused_inner_functions(unit.node) | _never_run(unit.node)
            lambdas = (v for v in _unused_values(unit.node) if isinstance(v, ast.Lambda))
            apart |= {node for unused in lambdas for node in ast.walk(unused)}
            apart |= {node for method in self._methods_of(unit) for node in ast.walk(method.node)}
            scoped = [(node, local) for node, local in walk_scoped(unit.node) if node not in apart]
            unit.nodes = [node for node, _ in scoped]
            called = {node.func for node in unit.nodes if isinstance(node, ast.Call)}
            uses = [
                self._use(unit.module, node, local, node in called)
                for node, local in scoped
                if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)
            ]
            # `if options.sort:` reads a value, and cannot lead to a call of a list's method.
            tested = {
                value
                for node in unit.nodes
                for value in _tested_by(node)
                if isinstance(value, ast.Attribute) and _is_built_in(value.attr)
            }
            statements = (node.value for node in unit.nodes if isinstance(node, ast.Expr))
            for_result = called - {call.func for call in statements if isinstance(call, ast.Call)}
            libraries: _Libraries = {use.node: use.library for use in uses if use.library}
            unit.mentions = _mentions(unit.nodes, libraries)
            for use in *uses, *self._methods_by_name(unit.nodes, libraries):
                if use.node in unit.mentions:
                    values = (own for own in use.own if not isinstance(own.node, FUNCTIONS))
                    use = replace(use, own=tuple(values))
                elif use.node in tested and not use.own:
                    use = replace(use, method=None)
                elif use.node in for_result and use.method in self._provided_methods:
                    use = replace(use, may_be_provided=True)
                unit.possible_uses.append(use)
        return unit.possible_uses

    def _methods_by_name(self, nodes: list[ast.AST], libraries: _Libraries) -> Iterator[Use]:
        """Yields a use of `sort` for `methodcaller("sort")`, which watching cannot see."""
        for node in nodes:
            match node:
                case ast.Call(
                    func=ast.Name() | ast.Attribute() as function,
                    args=[ast.Constant(value=str(name)), *_],
                ) if libraries.get(function) == "operator.methodcaller":
                    yield Use(function, own=tuple(self._methods.get(name, ())), method=name)

    def _use(
        self, module: str, node: ast.Name | ast.Attribute, local: frozenset[str], called: bool
    ) -> Use:
        path = _dotted(node)
        found = None
        if path and path.partition(".")[0] not in local:
            found = self._resolve(f"{module}.{path}")
        if isinstance(found, str):
            return Use(node, library=found.removeprefix("builtins."))
        if isinstance(node, ast.Name):
            # Beside `sum = 0`, what gets called is still the built-in.
            hides = found and hasattr(builtins, node.id) and called
            if hides and not any(may_be_function(unit.node, node.id) for unit in found or ()):
                return Use(node, library=node.id)
        if found is not None or isinstance(node, ast.Name):
            return Use(node, own=found or ())
        method = node.attr if called or node.attr not in self._fields else None
        return Use(node, own=tuple(self._methods.get(node.attr, ())), method=method)

    def _resolve(self, path: str) -> tuple[Unit, ...] | str | None:
        """Finds the student's definitions of a dotted path, or else its library name, if known."""
        for _ in range(_MAX_ALIASES):
            owners = [name for name in self.modules if f"{path}.".startswith(f"{name}.")]
            if not owners:
                return path
            module = max(owners, key=len)
            name, dot, rest = path[len(module) + 1 :].partition(".")
            if not name:
                return ()
            if nodes := self._definitions[module].get(name):
                units = tuple(self._unit(module, name, node) for node in nodes)
                return self._member(units, rest) if rest else units
            path = self._imported(module, name) + dot + rest
        return None

    def _member(self, owners: tuple[Unit, ...], name: str) -> tuple[Unit, ...] | None:
        return tuple(m for unit in owners for m in self._methods_of(unit) if m.name == name) or None

    def _imported(self, module: str, name: str) -> str:
        """Finds the dotted path of a name that the module uses and does not define."""
        sources = reachable([module], self._starred)
        for source in filter(self.modules.__contains__, sources):
            if self._definitions[source].get(name):
                return f"{source}.{name}"
            if path := self._imports[source][0].get(name):
                return path
        libraries = [source for source in sources if source not in self.modules]
        return f"{_exporter(name, libraries)}.{name}"

    def _starred(self, module: str) -> list[str]:
        """Lists the sources of `import *`, the latest first, since its names win."""
        return self._imports[module][1][::-1] if module in self.modules else []


def _exporter(name: str, libraries: list[str]) -> str:
    """Finds which `import *` a name comes from. Of an unknown library, it is a guess."""
    if hasattr(builtins, name):
        return "builtins"
    known = (library for library in libraries if library in _KNOWN and _exports(library, name))
    unknown = (library for library in libraries if library not in _KNOWN)
    return next(chain(known, unknown), "builtins")


def _exports(library: str, name: str) -> bool:
    module = import_module(library)
    return name in getattr(module, "__all__", vars(module))


def _dotted(node: ast.expr) -> str | None:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def _by_name(module: Module) -> dict[str, list[ast.stmt]]:
    """Finds the definitions that each name may have once the module has been imported."""
    found: dict[str, list[ast.stmt]] = {}
    guarded: dict[str, list[ast.stmt]] = {}
    imported: set[str] = set()
    for top in module.tree.body:
        only_as_program = top.body if isinstance(top, ast.If) and is_main_guard(top) else []
        in_guard = set(definitions(ast.Module(only_as_program, [])))
        for statement in definitions(ast.Module([top], [])):
            for name in bound_names(statement):
                earlier = (guarded if statement in in_guard else found).setdefault(name, [])
                after_def = any(isinstance(node, FUNCTIONS) for node in earlier[:1])
                if after_def and not may_be_function(statement, name):
                    continue  # The function is put back.
                is_wrapped = not isinstance(statement, FUNCTIONS) and name in free_names(statement)
                if statement is top and not is_wrapped:
                    earlier.clear()  # The code that it replaces never runs.
                if not isinstance(statement, IMPORTS):
                    earlier.append(statement)
                elif statement is top:
                    imported.add(name)
            for name in _registers_with(statement):
                if found.get(name):
                    found[name].append(statement)
    return {name: nodes for name, nodes in guarded.items() if name not in imported} | found


def _registers_with(statement: ast.stmt) -> Iterator[str]:
    """Yields `f` for a function that is a part of it, by `@f.register`."""
    for decorator in getattr(statement, "decorator_list", ()):
        match decorator.func if isinstance(decorator, ast.Call) else decorator:
            case ast.Attribute(value=ast.Name(id=name), attr="register"):
                yield name


def _method_names(module: Module) -> Iterator[str]:
    for node in ast.walk(module.tree):
        if isinstance(node, ast.ClassDef):
            yield from (member.name for member in node.body if isinstance(member, FUNCTIONS))


def _field_names(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(attr=name, ctx=ast.Store()):
                yield name
            case ast.ClassDef(body=body):
                assignments = [s for s in body if isinstance(s, ast.Assign | ast.AnnAssign)]
                yield from filter(None, (binds(n) for s in assignments for n in ast.walk(s)))
            case ast.Call(args=[_, fields]) if "namedtuple" in (_dotted(node.func) or "").lower():
                yield from re.findall(r"\w+", ast.unparse(fields))


def _imports(name: str, module: Module) -> tuple[dict[str, str], list[str]]:
    """Finds the dotted path of each name that any import binds, and the sources of `import *`."""
    names, starred = {}, []
    for node in ast.walk(module.tree) if "import" in module.text else ():
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                names[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            base = module.source_of(node, name)
            for alias in node.names:
                if alias.name == "*":
                    starred.append(base)
                else:
                    names[alias.asname or alias.name] = f"{base}.{alias.name}".lstrip(".")
    return names, starred


def _is_built_in(name: str) -> bool:
    return any(hasattr(owner, name) for owner in (builtins, *_CONTAINERS))


def _tested_by(node: ast.AST) -> list[ast.expr]:
    """Lists the values that a node only compares, or takes for true or false."""
    match node:
        case ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test):
            return test.values if isinstance(test, ast.BoolOp) else [test]
        case ast.UnaryOp(operand=operand):
            return [operand]
        case ast.Compare():
            return [node.left, *node.comparators]
    return []


def _mentions(nodes: list[ast.AST], libraries: _Libraries) -> set[ast.Name]:
    """Finds the names that are only printed, compared, tested or kept, or that stand alone."""
    found: list[ast.expr] = []
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        match node:
            case ast.Expr(value=value) | ast.FormattedValue(value=value):
                found.append(value)
            case ast.Call() if _only_looks(node, libraries, called):
                found += node.args
            case _:
                found += _tested_by(node)
    found += _unused_values(nodes[0])
    for value in found:
        if isinstance(value, ast.Tuple | ast.List | ast.Set):
            found += value.elts
        elif isinstance(value, ast.Dict):
            found += filter(None, [*value.keys, *value.values])
    return {value for value in found if isinstance(value, ast.Name)}


def _only_looks(call: ast.Call, libraries: _Libraries, called: set[ast.expr]) -> bool:
    """Returns True for a call that neither calls its arguments nor hands them on to be called."""
    if library := libraries.get(call.func):
        return library.partition(".")[0] in _NEVER_CALL and call not in called
    return isinstance(call.func, ast.Attribute) and call.func.attr in _LOGS_OR_FORMATS


def _unused_values(root: ast.AST) -> list[ast.expr]:
    """Finds the values that a function gives to local variables which it never reads."""
    if not isinstance(root, FUNCTIONS):
        return []
    nodes = list(ast.walk(root))
    read = {n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Store)}
    read.update(name for n in nodes if isinstance(n, ast.Global) for name in n.names)
    if read & {"eval", "exec", "locals", "vars"}:
        return []
    unused = []
    for scope in (node for node in nodes if isinstance(node, FUNCTIONS)):
        for node in own_nodes(scope):
            match node:
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                ) if name not in read:
                    unused.append(value)
    return unused


def _never_run(root: ast.AST) -> set[ast.AST]:
    """Finds the nodes after a `return` or its kin in the same block, and under `if False`."""
    dead: list[ast.stmt] = []
    for node in ast.walk(root):
        match node:
            case ast.If(test=ast.Constant(value=value)):
                dead += node.orelse if value else node.body
        for block in (getattr(node, name, None) for name in ("body", "orelse", "finalbody")):
            if isinstance(block, list):
                dead += list(dropwhile(lambda node: not isinstance(node, LEAVES), block))[1:]
    return {node for statement in dead for node in ast.walk(statement)}


def _unused_inner_functions(root: ast.AST) -> set[ast.AST]:
    """Finds the nodes of functions inside `root` that no running code names."""
    if not isinstance(root, (*CALLABLES, ast.Module)):
        return set()
    inner = [n for n in own_nodes(root) if isinstance(n, FUNCTIONS) and not n.decorator_list]
    while inner:
        dormant = {node for function in inner for node in ast.walk(function)}
        named = {n.id for n in ast.walk(root) if isinstance(n, ast.Name) and n not in dormant}
        if not any(function.name in named for function in inner):
            return dormant
        inner = [function for function in inner if function.name not in named]
    return set()
