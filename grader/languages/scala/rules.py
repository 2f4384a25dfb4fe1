"""`forbid` and `require`, read from the syntax tree of the code that a function reaches."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from grader.languages.capabilities.rules import Violation
from grader.languages.graph import cycles, reachable
from grader.languages.scala.call_graph import CallGraph, is_library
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
    text_of,
)
from grader.languages.scala.uses import uses_in
from grader.languages.timeout import analysis_timeout
from grader.languages.violations import forbidden, lacking
from grader.scheme.checks import NAMED_RULES

_KEYWORDS = ("var", "return", "while")
_ETA = re.compile(r"[\w.]+(\s+_|\(_(\s*,\s*_)*\))")
"""A method made into a function value: `f _` or `f(_)`."""


@analysis_timeout()
def inspect(
    graph: CallGraph,
    roots: Sequence[Member],
    function: str,
    forbid: Sequence[str],
    require: Sequence[str],
    other_names: Mapping[str, Sequence[str]],
    provided: set[str],
) -> list[Violation]:
    """Lists the rules that are broken. The course's own files, named in `provided`, break none."""
    members = [member for member in graph.reached(roots) if member.outline.file not in provided]
    violations = []
    for rule in map(_unprefixed, forbid):
        # It finds `return` and `.par` too, which a student would not call mutation.
        named = "" if rule == "mutation" else rule
        for member in members:
            helper = "" if member in roots else member.name or "an extension"
            for node, what in sorted(_findings(graph, member, rule), key=lambda f: f[0].start_byte):
                violations.append(forbidden(function, helper, what, member.place(node), named))
    for rule in map(_unprefixed, require):
        names = {rule, *other_names.get(rule, ())}
        if not any(_satisfies(graph, member, rule, names) for member in members):
            violations.append(lacking(function, roots[0].place(), rule))
    return violations


def _unprefixed(rule: str) -> str:
    """Reads a rule such as `scala.mutation`, which binds Scala alone."""
    bare = rule.removeprefix("scala.")
    return bare if bare in (*NAMED_RULES, *_KEYWORDS) else rule


def _findings(graph: CallGraph, member: Member, rule: str) -> Iterator[Finding]:
    if member.node.type in OBJECTS:
        return
    if rule == "mutation":
        yield from _keywords(member, {"var", "return"})
        yield from mutations(graph, member)
    elif rule == "recursion":
        yield from _recursion(graph, member)
    elif rule == "loops":
        yield from ((node, "has a loop") for node in descendants(member.node) if _is_loop(node))
    elif rule == "comprehensions":
        found = filter(_is_comprehension, descendants(member.node))
        yield from ((node, "has a comprehension") for node in found)
    elif rule in _KEYWORDS:
        yield from _keywords(member, {rule})
    else:
        for use, own in graph.uses(member):
            if is_library(use, own, rule):
                yield use.node, f"uses `{rule}`"


def _satisfies(graph: CallGraph, member: Member, rule: str, names: set[str]) -> bool:
    if rule == "recursion" and _may_recur(graph, member):
        return True
    called = {
        callee.name for use, own in graph.uses(member) if use.kind != "type" for callee in own
    }
    if rule not in NAMED_RULES and called & names:
        return True
    local = (use for use, _ in graph.uses(member) if use.kind == "local")
    inner = {name for name, _ in _inner_functions(member)}
    return any(_findings(graph, member, rule)) or any(use.path[0] in names & inner for use in local)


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


def _recursion(graph: CallGraph, member: Member) -> Iterator[Finding]:
    for callee, node in _certain_calls(graph, member):
        if _leads_back(graph, callee, member):
            yield node, "calls itself"
    for function, node in cycles(_inner_calls(member, certain=True)):
        name = name_of(function.child_by_field_name("name"))
        yield node, f"has a recursive `{as_written(name)}`"


def _certain_calls(graph: CallGraph, member: Member) -> Iterator[tuple[Member, Node]]:
    """Yields the calls that can only be to one definition, and so to no other overload."""
    if member.node.type not in (FUNCTION, *VALUES):
        return
    unused = _in_unused_functions(member)
    for use, own in graph.uses(member):
        if use.kind == "value" and len(own) == 1 and use.node not in unused:
            yield own[0], use.node


def _in_unused_functions(member: Member) -> set[Node]:
    """Finds the nodes of function values, as in `val g = f _`, that are kept and never used."""
    nodes = list(descendants(member.node))
    counts = Counter(text_of(node) for node in nodes if node.type == "identifier")
    unused: set[Node] = set()
    for node in nodes[1:] if member.node.type == FUNCTION else ():
        value, declared = node.child_by_field_name("value"), node.child_by_field_name("type")
        if node.type in VALUES and value and all(counts[name] == 1 for name in defined_by(node)):
            is_named = value.type == "identifier" and declared and declared.type == "function_type"
            if is_named or value.type == "lambda_expression" or _ETA.fullmatch(text_of(value)):
                unused.update(descendants(value))
    return unused


def _leads_back(graph: CallGraph, start: Member, member: Member) -> bool:
    if member.node.type == FUNCTION:
        return member in graph.reached([start])
    # `val origin = Point(0, 0)` runs none of the methods that mention `origin`.
    return member in reachable(
        [start], lambda caller: (to for to, _ in _certain_calls(graph, caller))
    )


def _inner_calls(member: Member, certain: bool) -> dict[Node, list[tuple[Node, Node]]]:
    """Finds whom each inner function calls, and where. A name means the nearest definition."""
    inner = _inner_functions(member)
    named: dict[str, list[Node]] = {}
    for name, function in inner:
        named.setdefault(name, []).append(function)
    calls: dict[Node, list[tuple[Node, Node]]] = {function: [] for _, function in inner}
    unused = _in_unused_functions(member) if inner else set()
    for function, made in calls.items():
        for use in uses_in(function, ()):
            if use.kind == "value" and use.node not in unused and (meant := named.get(use.path[0])):
                nearest = _nearest(meant, use.node)
                if len(nearest) == 1 or not certain:
                    made += [(callee, use.node) for callee in nearest or meant]
    return calls


def _nearest(functions: list[Node], node: Node) -> list[Node]:
    scope = node.parent
    is_called = bool(scope and scope.child_by_field_name("function") == node)
    while scope:
        if found := [function for function in functions if function.parent == scope]:
            bare = [
                function for function in found if not function.child_by_field_name("parameters")
            ]
            return found if is_called else bare or found
        scope = scope.parent
    return []


def _may_recur(graph: CallGraph, member: Member) -> bool:
    """Tells whether a member may recurse. A call that only types could settle counts as one."""
    if member.node.type not in OBJECTS and any(cycles(_inner_calls(member, certain=False))):
        return True
    if member.node.type == FUNCTION:
        overloaded = (own for use, own in graph.uses(member) if use.kind == "value" and own[1:])
        return any(member in graph.reached(own) for own in overloaded)
    methods = (node for node in members_of(member.node) if node.type == FUNCTION)
    return member.node.type in CLASSES and any(
        defined_by(method).intersection(use.path if use.kind == "member" else use.path[1:])
        for method in methods
        for use in uses_in(method, ())
    )
