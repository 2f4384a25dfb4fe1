"""`forbid` and `require`, read from the syntax tree of the code that a function reaches."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from grader.languages.base import Violation
from grader.languages.graph import cycles
from grader.languages.patience import within_patience
from grader.languages.scala.mutation import Finding, mutations
from grader.languages.scala.outline import (
    CLASSES,
    FUNCTION,
    OBJECTS,
    VALUES,
    Member,
    as_written,
    defined_by,
    descendants,
    members_of,
    name_of,
)
from grader.languages.scala.reach import Reach, is_library
from grader.languages.scala.uses import uses_in
from grader.languages.violations import forbidden, lacking
from grader.scheme.model import NAMED_RULES

_KEYWORDS = ("var", "return", "while")


@within_patience()
def inspect(
    reach: Reach,
    roots: Sequence[Member],
    function: str,
    forbid: Sequence[str],
    require: Sequence[str],
    other_names: Mapping[str, Sequence[str]],
    provided: set[str],
) -> list[Violation]:
    """The course's own files, named in `provided`, break no rule."""
    members = [each for each in reach.reached(roots) if each.outline.file not in provided]
    violations = []
    for rule in map(_unprefixed, forbid):
        # It finds `return` and `.par` too, which a student would not call mutation.
        named = "" if rule == "mutation" else rule
        for member in members:
            helper = "" if member in roots else member.name or "an extension"
            for node, what in sorted(_findings(reach, member, rule), key=lambda f: f[0].start_byte):
                violations.append(forbidden(function, helper, what, member.place(node), named))
    for rule in map(_unprefixed, require):
        names = {rule, *other_names.get(rule, ())}
        if not any(_satisfies(reach, member, rule, names) for member in members):
            violations.append(lacking(function, roots[0].place(), rule))
    return violations


def _unprefixed(rule: str) -> str:
    """`scala.mutation` binds Scala alone, since to any other language it is an unknown name."""
    bare = rule.removeprefix("scala.")
    return bare if bare in (*NAMED_RULES, *_KEYWORDS) else rule


def _findings(reach: Reach, member: Member, rule: str) -> Iterator[Finding]:
    if member.node.type in OBJECTS:
        return
    if rule == "mutation":
        yield from _keywords(member, {"var", "return"})
        yield from mutations(reach, member)
    elif rule == "recursion":
        yield from _recursion(reach, member)
    elif rule == "loops":
        yield from ((node, "has a loop") for node in descendants(member.node) if _is_loop(node))
    elif rule == "comprehensions":
        found = filter(_is_comprehension, descendants(member.node))
        yield from ((node, "has a comprehension") for node in found)
    elif rule in _KEYWORDS:
        yield from _keywords(member, {rule})
    else:
        for use, own in reach.uses(member):
            if is_library(use, own, rule):
                yield use.node, f"uses `{rule}`"


def _satisfies(reach: Reach, member: Member, rule: str, names: set[str]) -> bool:
    if rule == "recursion" and _may_recur(reach, member):
        return True
    called = {each.name for use, own in reach.uses(member) if use.kind != "type" for each in own}
    if rule not in NAMED_RULES and called & names:
        return True
    local = (use for use, _ in reach.uses(member) if use.kind == "local")
    inner = {name for name, _ in _inner_functions(member)}
    return any(_findings(reach, member, rule)) or any(use.path[0] in names & inner for use in local)


def _keywords(member: Member, words: set[str]) -> Iterator[Finding]:
    for node in descendants(member.node):
        if not node.is_named and node.type in words:
            yield node, f"uses `{node.type}`"


def _is_comprehension(node: Node) -> bool:
    return node.type == "for_expression" and any(child.type == "yield" for child in node.children)


def _is_loop(node: Node) -> bool:
    kinds = "while_expression", "do_while_expression", "for_expression"
    return node.type in kinds and not _is_comprehension(node)


def _inner_functions(member: Member) -> list[tuple[str, Node]]:
    return [
        (name_of(node.child_by_field_name("name")), node)
        for node in descendants(member.node)
        if node.type == FUNCTION and node != member.node
    ]


def _recursion(reach: Reach, member: Member) -> Iterator[Finding]:
    """With several overloads a call may well be to another, so it does not count."""
    for use, own in reach.uses(member) if member.node.type in (FUNCTION, *VALUES) else ():
        if len(own) == 1 and use.kind == "value" and member in reach.reached(own):
            yield use.node, "calls itself"
    inner = _inner_functions(member)
    overloads = Counter((name, node.parent) for name, node in inner)
    inner = [(name, node) for name, node in inner if overloads[name, node.parent] == 1]
    calls: dict[str, list[tuple[str, Node]]] = {name: [] for name, _ in inner}
    for name, node in inner:
        values = (use for use in uses_in(node, ()) if use.kind == "value")
        calls[name] += [(use.path[0], use.node) for use in values if use.path[0] in calls]
    for name, node in cycles(calls):
        yield node, f"has a recursive `{as_written(name)}`"


def _may_recur(reach: Reach, member: Member) -> bool:
    """A call that only types could settle, such as to an overload, counts for the student."""
    if member.node.type == FUNCTION:
        overloaded = (own for use, own in reach.uses(member) if use.kind == "value" and own[1:])
        return any(member in reach.reached(own) for own in overloaded)
    methods = (node for node in members_of(member.node) if node.type == FUNCTION)
    return member.node.type in CLASSES and any(
        defined_by(method).intersection(use.path if use.kind == "member" else use.path[1:])
        for method in methods
        for use in uses_in(method, ())
    )
