"""`forbid` and `require`, read from the syntax tree of the code that a function reaches."""

import ast
from collections.abc import Iterator, Sequence

from grader.languages.base import Violation
from grader.languages.python.mutation import Finding, mutations
from grader.languages.python.reach import Reach, Unit, Use
from grader.languages.python.recursion import recursive_calls
from grader.languages.python.scopes import COMPREHENSIONS
from grader.languages.violations import forbidden, lacking
from grader.results.model import Place
from grader.scheme.model import NAMED_RULES


def inspect(
    reach: Reach, function: str, forbid: Sequence[str], require: Sequence[str]
) -> list[Violation]:
    roots = reach.find(function)
    if not roots:
        return _not_their_own(reach, function, forbid, require)
    units = reach.reached(roots)

    def place(unit: Unit, line: int) -> Place:
        return Place(reach.modules[unit.module].file, line, unit.name)

    violations = [
        forbidden(function, "" if unit in roots else unit.name, what, place(unit, line), rule)
        for rule in forbid
        for unit, line, what in _findings(units, rule, certain=True)
    ]
    start = place(roots[0], getattr(roots[0].node, "lineno", 1))
    violations += [lacking(function, start, r) for r in require if not _satisfies(units, r)]
    return violations


def _not_their_own(
    reach: Reach, function: str, forbid: Sequence[str], require: Sequence[str]
) -> list[Violation]:
    """A function that is just imported from a library has no source to read."""
    origin = reach.library_name(function)
    if origin and (require or any(_names(origin, rule) for rule in forbid)):
        return [Violation(f"`{function}` is just `{origin}`. This task asks for your own.")]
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
    """Whether it is the library's function, method or module. The student's own never is."""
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
