"""`forbid` and `require`, read from the syntax tree of the code that a function reaches."""

import ast
from collections.abc import Container, Iterator, Sequence

from grader.languages.base import Violation
from grader.languages.python.module import FUNCTIONS
from grader.languages.python.mutation import Finding, mutations
from grader.languages.python.reach import Reach, Unit, Use
from grader.languages.python.scopes import COMPREHENSIONS
from grader.results.model import Place
from grader.scheme.model import PROGRAM

NAMED_RULES = ("mutation", "loops", "comprehensions", "recursion")


def inspect(
    reach: Reach, function: str, forbid: Sequence[str], require: Sequence[str]
) -> list[Violation]:
    roots = reach.find(function)
    if not roots:
        return _not_their_own(reach, function, forbid, require)
    units = reach.reached(roots)
    subject = "Your program" if function == PROGRAM else f"`{function}`"

    def place(unit: Unit, line: int) -> Place:
        return Place(reach.modules[unit.module].file, line, unit.name)

    violations = []
    for rule in forbid:
        for unit in units:
            who = subject if unit in roots else f"{subject} reaches `{unit.name}`, which"
            for line, what in sorted(set(_findings(unit, rule))):
                banned = rule if rule in NAMED_RULES else "that"
                message = f"{who} {what} on line {line}. This task does not allow {banned}."
                violations.append(Violation(message, place(unit, line)))
    for rule in require:
        if not any(_satisfies(unit, rule) for unit in units):
            wanted = f"use {rule}" if rule in NAMED_RULES else f"be built on `{rule}`"
            line = getattr(roots[0].node, "lineno", 1)
            message = f"{subject} must {wanted}, but neither it nor its helpers do."
            violations.append(Violation(message, place(roots[0], line)))
    return violations


def _not_their_own(
    reach: Reach, function: str, forbid: Sequence[str], require: Sequence[str]
) -> list[Violation]:
    """A function that is just imported from a library has no source to read."""
    origin = reach.library_name(function)
    if origin and (require or any(_names(origin, rule) for rule in forbid)):
        return [Violation(f"`{function}` is just `{origin}`. This task asks for your own.")]
    return []


def _findings(unit: Unit, rule: str) -> Iterator[Finding]:
    if rule == "mutation":
        yield from mutations(unit)
    elif rule == "loops":
        loops = (ast.For, ast.AsyncFor, ast.While)
        yield from ((node.lineno, "has a loop") for node in unit.nodes if isinstance(node, loops))
    elif rule == "comprehensions":
        found = (node for node in unit.nodes if isinstance(node, COMPREHENSIONS))
        yield from ((node.lineno, "has a comprehension") for node in found)
    elif rule == "recursion":
        yield from ((line, "calls itself") for line in _recursive_calls(unit))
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


def _satisfies(unit: Unit, rule: str) -> bool:
    if rule in NAMED_RULES:
        return any(_findings(unit, rule))
    mentions = {node.value for node in unit.nodes if isinstance(node, ast.Expr)}
    return any(
        _is(use, rule) or any(other.name == rule for other in use.own)
        for use in unit.uses
        if use.node not in mentions
    )


def _recursive_calls(unit: Unit) -> Iterator[int]:
    if not isinstance(unit.node, ast.ClassDef):
        for use in unit.uses:
            if _is_certain(use) and unit in _called_from(use.own):
                yield use.node.lineno
    inner = {n.name: n for n in unit.nodes if isinstance(n, FUNCTIONS) and n is not unit.node}
    calls = {name: _calls(node, inner, unit) for name, node in inner.items()}
    for name, made in calls.items():
        for callee, line in made:
            reached = [callee]
            for each in reached:
                reached += {other for other, _ in calls[each]}.difference(reached)
            if name in reached:
                yield line


def _is_certain(use: Use) -> bool:
    """`self.items.pop()` in a method called `pop` is most likely the list's, so it is not."""
    if not use.method:
        return True
    common = any(hasattr(kind, use.method) for kind in (list, dict, set, str))
    owner = ast.unparse(use.node).rpartition(".")[0]
    return owner == "self" or not (common or owner == "super()")


def _called_from(units: tuple[Unit, ...]) -> list[Unit]:
    called = list(units)
    for unit in called:
        if not isinstance(unit.node, ast.ClassDef):
            own = {other for use in unit.uses if _is_certain(use) for other in use.own}
            called += own.difference(called)
    return called


def _calls(function: ast.AST, names: Container[str], unit: Unit) -> list[tuple[str, int]]:
    """The calls from one inner function or method to others in the same unit."""
    found = []
    for node in ast.walk(function):
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func)
            if isinstance(unit.node, ast.ClassDef):
                name = name[5:] if name.startswith("self.") else ""
            if name in names:
                found.append((name, node.lineno))
    return found
