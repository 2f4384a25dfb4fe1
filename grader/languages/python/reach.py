"""The student's code that a function can reach, across all of their modules."""

import ast
import builtins
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from grader.languages.python.module import FUNCTIONS, Module, bound_names, definitions
from grader.languages.python.scopes import CALLABLES, own_nodes, walk_scoped
from grader.scheme.model import PROGRAM

_MOST_ALIASES = 20


@dataclass(eq=False)
class Unit:
    """A function, class, constant or whole module of the student's."""

    module: str
    name: str
    node: ast.AST
    uses: list["Use"] = field(default_factory=list)
    nodes: list[ast.AST] = field(default_factory=list)


@dataclass(frozen=True)
class Use:
    """A name or attribute that is read, and what it turned out to be."""

    node: ast.Name | ast.Attribute
    own: tuple[Unit, ...] = ()
    library: str | None = None
    """Such as `sorted` or `itertools.product`."""
    method: str | None = None
    """An attribute of a value whose type is not known."""


class Reach:
    def __init__(self, modules: Mapping[str, Module], main: str) -> None:
        self.modules, self.main = modules, main
        self._units: dict[ast.AST, Unit] = {}
        self._imports = {name: _imports(name, module) for name, module in modules.items()}
        self._definitions = {name: _by_name(module) for name, module in modules.items()}

    def find(self, function: str) -> tuple[Unit, ...]:
        if function == PROGRAM:
            return (self._unit(self.main, "your program", self.modules[self.main].tree),)
        found = self._resolve(f"{self.main}.{function}")
        return found if isinstance(found, tuple) else ()

    def library_name(self, function: str) -> str | None:
        found = self._resolve(f"{self.main}.{function}")
        return found if isinstance(found, str) and not found.startswith("builtins.") else None

    def reached(self, roots: tuple[Unit, ...]) -> list[Unit]:
        units = list(roots)
        seen = set(units)
        for unit in units:
            for use in self._read(unit):
                for other in use.own:
                    if other not in seen:
                        seen.add(other)
                        units.append(other)
        return units

    def _unit(self, module: str, name: str, node: ast.AST) -> Unit:
        return self._units.setdefault(node, Unit(module, name, node))

    @cached_property
    def _methods(self) -> dict[str, list[Unit]]:
        methods: dict[str, list[Unit]] = {}
        for name, module in self.modules.items():
            for owner in ast.walk(module.tree):
                for node in owner.body if isinstance(owner, ast.ClassDef) else ():
                    if isinstance(node, FUNCTIONS):
                        methods.setdefault(node.name, []).append(self._unit(name, node.name, node))
        return methods

    def _read(self, unit: Unit) -> list[Use]:
        if not unit.nodes:
            unused = _unused_inner_functions(unit.node)
            for node, local in walk_scoped(unit.node):
                if node in unused:
                    continue
                unit.nodes.append(node)
                if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                    unit.uses.append(self._use(unit.module, node, local))
        return unit.uses

    def _use(self, module: str, node: ast.Name | ast.Attribute, local: frozenset[str]) -> Use:
        path = _dotted(node)
        found = None
        if path and path.partition(".")[0] not in local:
            found = self._resolve(f"{module}.{path}")
        if isinstance(found, str):
            return Use(node, library=found.removeprefix("builtins."))
        if found is not None or isinstance(node, ast.Name):
            return Use(node, own=found or ())
        return Use(node, own=tuple(self._methods.get(node.attr, ())), method=node.attr)

    def _resolve(self, path: str) -> tuple[Unit, ...] | str | None:
        """The student's definitions of a dotted path, or its library name, or None if unknown."""
        for _ in range(_MOST_ALIASES):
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
        bodies = [node for unit in owners for node in getattr(unit.node, "body", ())]
        return tuple(unit for unit in self._methods.get(name, ()) if unit.node in bodies) or None

    def _imported(self, module: str, name: str) -> str:
        names, starred = self._imports[module]
        if name in names:
            return names[name]
        for source in starred:
            if name in self._definitions.get(source, ()):
                return f"{source}.{name}"
        libraries = [source for source in starred if source not in self.modules]
        return (
            f"{libraries[-1] if libraries and not hasattr(builtins, name) else 'builtins'}.{name}"
        )


def _dotted(node: ast.expr) -> str | None:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def _by_name(module: Module) -> dict[str, list[ast.stmt]]:
    found: dict[str, list[ast.stmt]] = {}
    top = set(module.tree.body)
    for statement in definitions(module.tree):
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            for name in bound_names(statement):
                # A later `def` replaces an earlier one, whose code then never runs.
                replaces = statement in top and isinstance(statement, FUNCTIONS)
                if replaces:
                    found.pop(name, None)
                found.setdefault(name, []).append(statement)
    return found


def _imports(name: str, module: Module) -> tuple[dict[str, str], list[str]]:
    names, starred = {}, []
    for bound, target in imported_names(name, module):
        if bound == "*":
            starred.append(target.removesuffix(".*"))
        else:
            names[bound] = target
    return names, starred


def imported_names(name: str, module: Module) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, anywhere in the module, and the dotted path that it means."""
    for node in ast.walk(module.tree) if "import" in module.text else ():
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (top, top)
        elif isinstance(node, ast.ImportFrom):
            package = name.split(".") + ["__init__"] * module.file.endswith("__init__.py")
            base = [*(package[: -node.level] if node.level else []), *filter(None, [node.module])]
            for alias in node.names:
                yield alias.asname or alias.name, ".".join([*base, alias.name])


def _unused_inner_functions(root: ast.AST) -> set[ast.AST]:
    """The nodes of functions that are defined inside `root` and never named by code that runs."""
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
