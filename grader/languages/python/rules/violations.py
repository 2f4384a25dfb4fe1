"""`forbid` and `require`, read from the syntax tree of the code that a function reaches.

Where the source cannot say what is reached, what really runs decides. If that cannot be watched,
the finding is not `certain`.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import msgspec
from msgspec import Struct

from grader.core.results.model import Place
from grader.languages.capabilities.rules import Violation
from grader.languages.python.analysis.call_graph import MAKE_NEW_VALUES, CallGraph, Unit, Use
from grader.languages.python.analysis.effects import IN_PLACE_METHODS
from grader.languages.python.analysis.scopes import CALLABLES, COMPREHENSIONS
from grader.languages.python.rules.mutation import Finding, mutations
from grader.languages.python.rules.recursion import recursive_calls
from grader.languages.violations import forbidden, lacking
from grader.scheme.checks import NAMED_RULES

_BY_NAME = ("getattr", "eval", "exec", "globals", "locals", "vars", "__import__", "__builtins__")
_UNWATCHED = ("threading.", "concurrent.", "multiprocessing.")
"""What these run happens out of the watcher's sight."""
_Found = tuple[Unit, int, str]


class _Watched(Struct, array_like=True):
    """A worker's report. A function is its file and first line, and a call has its own line."""

    ran: set[tuple[str, int]]
    recursed: set[tuple[str, int]]
    called: set[tuple[str, int, str]]
    deepest: int
    """The most calls of one function that were under way at once."""


def recursion_depth(report: object) -> int | None:
    """Reads from a watched worker's report how deeply the work recursed. 1 is not at all."""
    try:
        watched = msgspec.convert(report, _Watched)
    except msgspec.ValidationError:
        return None
    is_threaded = any(name.startswith(_UNWATCHED) for _, _, name in watched.called)
    return None if is_threaded else watched.deepest


def inspect(
    graph: CallGraph,
    function: str,
    forbid: Sequence[str],
    require: Sequence[str],
    watch: Callable[[], object] = lambda: None,
) -> list[Violation]:
    """Lists the rules that are broken. `watch` is called at most once, and only in doubt."""
    roots = graph.find(function)
    if not roots:
        return _inspect_imported(graph, function, forbid, require)
    inspection = _Inspection(graph, function, roots, watch)
    violations = [violation for rule in forbid for violation in inspection.forbidden(rule)]
    return violations + [violation for rule in require for violation in inspection.lacking(rule)]


class _Inspection:
    def __init__(
        self, graph: CallGraph, function: str, roots: tuple[Unit, ...], watch: Callable[[], object]
    ) -> None:
        self._graph, self._function, self._roots, self._watch = graph, function, roots, watch
        units = graph.reached(roots)
        self._sure = graph.surely_reached(roots, units)
        self._looks_up_names = any(use.library in _BY_NAME for unit in units for use in unit.uses)
        self._others = graph.every_function() if self._looks_up_names else graph.escaped()

    def forbidden(self, rule: str) -> list[Violation]:
        units = self._graph.reached(self._roots)
        plain = [found for found in _findings(units, rule, certain=True) if found[0] in self._sure]
        if plain:
            return [self._violation(found, rule) for found in plain]
        if rule == "recursion":
            return self._recursion_in_doubt()
        units = self._possible()
        elsewhere, calls = _findings(units, rule, certain=True), self._possible_calls(units, rule)
        if not elsewhere and not calls:
            return []
        if not (watched := self._watched):
            return [
                replace(self._violation(found, rule), certain=False) for found in elsewhere + calls
            ]
        seen = [found for found in elsewhere if self._is_in(found[0], watched.ran)]
        lines = {(file, line) for file, line, called in watched.called if _breaks(called, rule)}
        seen += [found for found in calls if (self._file(found[0]), found[1]) in lines]
        return [self._violation(found, rule) for found in seen]

    def _recursion_in_doubt(self) -> list[Violation]:
        """Settles by watching whether a function that is passed on, or a method, calls itself."""
        possible = _recursion(self._possible(), certain=False, references=True)
        if possible and (watched := self._watched):
            seen = [found for found in possible if self._is_in(found[0], watched.recursed)]
            return [self._violation(found, "recursion") for found in seen]
        passed_on = _recursion(self._graph.reached(self._roots), certain=True, references=True)
        return [replace(self._violation(found, "recursion"), certain=False) for found in passed_on]

    def lacking(self, rule: str) -> list[Violation]:
        if _satisfies(self._graph.reached(self._roots), rule):
            return []
        root = self._roots[0]
        violation = lacking(
            self._function, self._place(root, getattr(root.node, "lineno", 1)), rule
        )
        units = self._possible()
        if not (watched := self._watched):
            may_satisfy = _satisfies(units, rule) or any(unit.name == rule for unit in units)
            if rule == "recursion":
                may_satisfy |= bool(_recursion(units, certain=False, references=True))
            return [replace(violation, certain=not may_satisfy)]
        if rule == "recursion":
            return [] if watched.recursed else [violation]
        ran = [unit for unit in units if self._is_in(unit, watched.ran)]
        is_called = any(unit.name == rule for unit in ran if unit not in self._roots)
        is_called |= rule not in NAMED_RULES and any(_path_has(c[2], rule) for c in watched.called)
        return [] if is_called or _satisfies(ran, rule) else [violation]

    def _possible(self) -> list[Unit]:
        return self._graph.reached((*self._roots, *self._others))

    @cached_property
    def _watched(self) -> _Watched | None:
        try:
            return msgspec.convert(self._watch(), _Watched)
        except msgspec.ValidationError:
            return None

    def _possible_calls(self, units: list[Unit], rule: str) -> list[_Found]:
        """Finds the calls that may be of the forbidden name, depending on what a value is."""
        names = IN_PLACE_METHODS if rule == "mutation" else [rule.rpartition(".")[2]]
        found = []
        for unit in units:
            for use in unit.uses:
                if use.method in names and (use.may_be_built_in or use.may_be_provided):
                    found.append((unit, use.node.lineno, f"uses `{use.method}`"))
            if self._looks_up_names and rule not in NAMED_RULES:
                texts = [node.value for node in unit.nodes if isinstance(node, ast.Constant)]
                if any(isinstance(text, str) and names[0] in text for text in texts):
                    calls = {node.lineno for node in unit.nodes if isinstance(node, ast.Call)}
                    found += [(unit, line, f"uses `{rule}`") for line in sorted(calls)]
        return found

    def _is_in(self, unit: Unit, functions: set[tuple[str, int]]) -> bool:
        """Returns True if one of the functions is the unit, or is written inside it."""
        inside = (node for node in unit.nodes if isinstance(node, CALLABLES))
        firsts = [[*getattr(node, "decorator_list", ()), node][0].lineno for node in inside]
        return any((self._file(unit), line) in functions for line in firsts)

    def _file(self, unit: Unit) -> str:
        return self._graph.modules[unit.module].file

    def _place(self, unit: Unit, line: int) -> Place:
        return self._graph.modules[unit.module].place(line, unit.name)

    def _violation(self, found: _Found, rule: str) -> Violation:
        unit, line, what = found
        helper = "" if unit in self._roots else unit.name
        return forbidden(self._function, helper, what, self._place(unit, line), rule)


def _inspect_imported(
    graph: CallGraph, function: str, forbid: Sequence[str], require: Sequence[str]
) -> list[Violation]:
    """Applies the rules to a function that is just imported, and has no source to read."""
    origin = graph.library_name(function)
    if origin and (require or any(_path_has(origin, rule) for rule in forbid)):
        message = f"`{function}` is just `{origin}`. This task asks for your own."
        return [Violation(message, f"imported {function} {origin}")]
    return []


def _findings(units: list[Unit], rule: str, certain: bool) -> list[_Found]:
    if rule == "recursion":
        return _recursion(units, certain, references=False)
    return [(unit, *found) for unit in units for found in sorted(set(_within(unit, rule)))]


def _recursion(units: list[Unit], certain: bool, references: bool) -> list[_Found]:
    return [(*call, "calls itself") for call in recursive_calls(units, certain, references)]


def _within(unit: Unit, rule: str) -> Iterator[Finding]:
    if rule == "mutation":
        yield from mutations(unit)
    elif rule == "loops":
        loops = (ast.For, ast.AsyncFor, ast.While)
        yield from ((node.lineno, "has a loop") for node in unit.nodes if isinstance(node, loops))
    elif rule == "comprehensions":
        found = (node for node in unit.nodes if isinstance(node, COMPREHENSIONS))
        yield from ((node.lineno, "has a comprehension") for node in found)
    else:
        yield from (
            (use.node.lineno, f"uses `{rule}`") for use in unit.uses if _is_use_of(use, rule)
        )


def _is_use_of(use: Use, name: str) -> bool:
    """Returns True for a use of the library's name. The student's own is never one."""
    if use.library:
        return _path_has(use.library, name)
    owner, _, method = name.rpartition(".")
    return not use.own and use.method == method and owner in ("", "list", "dict", "set", "str")


def _breaks(called: str, rule: str) -> bool:
    """Returns True if a call that was watched, such as `builtins.list.sort`, is forbidden."""
    if rule != "mutation":
        return _path_has(called, rule)
    # A method that is written in C does not say which module it comes from.
    is_decimal = called.startswith(("builtins.Decimal.", "builtins.Context."))
    harmless = MAKE_NEW_VALUES.get("decimal" if is_decimal else called.partition(".")[0], ())
    return any(_path_has(called, name) for name in IN_PLACE_METHODS if name not in harmless)


def _path_has(path: str, name: str) -> bool:
    return f".{name}." in f".{path}."


def _satisfies(units: list[Unit], rule: str) -> bool:
    if rule in NAMED_RULES:
        return bool(_findings(units, rule, certain=False))
    mentions = {node.value for unit in units for node in unit.nodes if isinstance(node, ast.Expr)}
    return any(
        _is_use_of(use, rule) or any(other.name == rule for other in use.own)
        for unit in units
        for use in unit.uses
        if use.node not in mentions
    )
