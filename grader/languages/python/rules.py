"""`forbid` and `require`, read from the syntax tree of the code that a function reaches."""

import ast
from collections.abc import Iterator, Sequence

from grader.languages.base import Violation
from grader.languages.python.call_graph import CallGraph, Unit, Use
from grader.languages.python.mutation import Finding, mutations
from grader.languages.python.recursion import recursive_calls
from grader.languages.python.scopes import COMPREHENSIONS
from grader.languages.violations import forbidden, lacking
from grader.results.model import Place
from grader.scheme.model import NAMED_RULES


def inspect(
    graph: CallGraph, function: str, forbid: Sequence[str], require: Sequence[str]
) -> list[Violation]:
    roots = graph.find(function)
    if not roots:
        return _not_their_own(graph, function, forbid, require)
    units = graph.reached(roots)

    def place(unit: Unit, line: int) -> Place:
        return Place(graph.modules[unit.module].file, line, unit.name)

    violations = [
        forbidden(function, "" if unit in roots else unit.name, what, place(unit, line), rule)
        for rule in forbid
        for unit, line, what in _findings(units, rule, certain=True)
    ]
    start = place(roots[0], getattr(roots[0].node, "lineno", 1))
    violations += [lacking(function, start, r) for r in require if not _satisfies(units, r)]
    return violations


def _not_their_own(
    graph: CallGraph, function: str, forbid: Sequence[str], require: Sequence[str]
) -> list[Violation]:
    """Applies the rules to a function that is just imported, and has no source to read."""
    origin = graph.library_name(function)
    if origin and (require or any(_names(origin, rule) for rule in forbid)):
        message = f"`{function}` is just `{origin}`. This task asks for your own."
        return [Violation(message, f"imported {function} {origin}")]
    return []


def _findings(units: list[Unit], rule: str, certain: bool) -> list[tuple[Unit, int, str]]:
    if rule == "recursion":
        return [(unit, line, "calls itself") for unit, line in recursive_calls(units, certain)]
    return [(unit, *found) for unit in units for found in sorted(set(_within(unit, rule)))]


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
        yield from ((use.node.lineno, f"uses `{rule}`") for use in unit.uses if _is(use, rule))


def _is(use: Use, name: str) -> bool:
    """Tells whether it is the library's function, method or module. The student's own never is."""
    if use.library:
        return _names(use.library, name)
    owner, _, method = name.rpartition(".")
    return not use.own and use.method == method and owner in ("", "list", "dict", "set", "str")


def _names(path: str, name: str) -> bool:
    return f".{name}." in f".{path}."


def _satisfies(units: list[Unit], rule: str) -> bool:
    if rule in NAMED_RULES:
        return bool(_findings(units, rule, certain=False))
    mentions = {node.value for unit in units for node in unit.nodes if isinstance(node, ast.Expr)}
    return any(
        _is(use, rule) or any(other.name == rule for other in use.own)
        for unit in units
        for use in unit.uses
        if use.node not in mentions
    )
