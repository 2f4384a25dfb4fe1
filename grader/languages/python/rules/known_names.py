"""The names that a source rule could find in Python work: built-ins, modules and their members."""

import ast
import sys
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import PurePosixPath
from pkgutil import iter_modules
from types import ModuleType

from grader.core.errors import closest
from grader.scheme.staff_reads import is_library

_COMMON_MODULES = """array bisect cmath collections copy csv dataclasses datetime decimal fractions
    functools heapq itertools json math operator os pathlib queue random re statistics string sys
    textwrap time""".split()
"""A rule may name a member of these alone, as in `deepcopy`, even if the reference imports none."""
_POPULAR_LIBRARIES = "matplotlib networkx numpy pandas scipy sklearn sympy torch".split()
"""A course may well forbid these without installing them."""
_TYPES = {kind.__name__: kind for kind in (list, tuple, dict, set, str, int, float)}
_NOT_TO_IMPORT = ("antigravity", "idlelib", "this")


class KnownNames:
    """What Python and a course's own modules define. Libraries are imported only if need be."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        """`sources` has the text of each of the course's modules, by its path."""
        self._own = {part for path in sources for part in PurePosixPath(path).with_suffix("").parts}
        self._aliases: dict[str, str] = {}
        self._imported: set[str] = set()
        for text in sources.values():
            with suppress(SyntaxError, ValueError):
                self._read(ast.parse(text))

    def _read(self, tree: ast.Module) -> None:
        for node in ast.walk(tree):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self._own.add(node.name)
                case ast.Attribute(attr=name) | ast.Name(id=name, ctx=ast.Store()):
                    self._own.add(name)
                case ast.Import(names=aliases):
                    self._imported.update(alias.name for alias in aliases)
                    self._aliases |= {alias.asname: alias.name for alias in aliases if alias.asname}
                case ast.ImportFrom(module=str(module), names=aliases):
                    self._imported.add(module)
                    self._own.update(alias.name for alias in aliases)

    def __contains__(self, rule: str) -> bool:
        first, *rest = parts = rule.split(".")
        if first in self._aliases and first != self._aliases[first] and not _is_module(first):
            return False  # Rules see through `import numpy as np`, and so never find `np`.
        if first in _TYPES and rest:
            return hasattr(_TYPES[first], rest[0])
        if _is_module(first) and not (rest and first in self._own):
            return _first_unknown(parts) is None
        # A rule matches any run of a full name's parts, such as `path.join`.
        groups = (self._own, _members("builtins"))
        return all(
            any(part in names for names in groups)
            or any(part in _members(module) for module in self._modules())
            for part in parts
        )

    def closest_to(self, rule: str, others: Iterable[str]) -> str | None:
        """Finds the known name, or the one of the `others`, that a rule was probably meant for."""
        first, *rest = parts = rule.split(".")
        if (
            first in self._aliases
            and (spelt_out := ".".join([self._aliases[first], *rest])) in self
        ):
            return spelt_out
        if first in _TYPES and rest:
            method = closest(rest[0], dir(_TYPES[first]))
            return method and f"{first}.{method}"
        if _is_module(first) and (index := _first_unknown(parts)) is not None:
            meant = closest(parts[index], _members(".".join(parts[:index])) or _members(first))
            return meant and ".".join([*parts[:index], meant, *parts[index + 1 :]])
        likeliest = {*others, *self._own, *_members("builtins"), *_COMMON_MODULES}
        known = likeliest | {*sys.stdlib_module_names, *_POPULAR_LIBRARIES}
        known = known.union(*map(_members, self._modules()))
        # Of two spellings that differ only in case, `closest` gives the later.
        public = sorted(name for name in known if not name.startswith("_"))
        mended = [part if part in known else closest(part, public) or part for part in parts]
        meant = ".".join(mended)
        return meant if meant != rule and (meant in self or meant in likeliest) else None

    def _modules(self) -> list[str]:
        return [*_COMMON_MODULES, *sorted(self._imported)]


def _is_module(name: str) -> bool:
    return name in _POPULAR_LIBRARIES or _is_installed(name)


def _is_installed(name: str) -> bool:
    """Returns True for a library, and False for any of the course's files that lies on the path."""
    if name in sys.stdlib_module_names:
        return True
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            places = [spec.origin or "", *(spec.submodule_search_locations or ())]
            return any(map(is_library, places))
    return False


def _first_unknown(parts: list[str]) -> int | None:
    """Returns the index of the first part of a module's dotted name that is known not to exist."""
    module = parts[0]
    for index, part in enumerate(parts[1:], 1):
        # A module that cannot be imported here may have anything in it.
        if (members := _members(module)) and part not in members:
            return index
        if _members(f"{module}.{part}"):
            module = f"{module}.{part}"
    return None


@cache
def _members(name: str) -> frozenset[str]:
    """Names what a library's module has, with the members of its classes and inner modules."""
    top = name.partition(".")[0]
    if top in _NOT_TO_IMPORT or "__main__" in name or not _is_installed(top):
        return frozenset()
    try:
        with warnings.catch_warnings(action="ignore"):
            module = import_module(name)
    except Exception:  # Such as tkinter, on a machine without Tk.
        return frozenset()
    names = {*dir(module), *(inner.name for inner in iter_modules(getattr(module, "__path__", [])))}
    for value in list(vars(module).values()):
        if isinstance(value, type | ModuleType):
            names.update(dir(value))
    return frozenset(names)
