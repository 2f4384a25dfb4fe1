"""Code that makes a mutable collection, or changes one."""

from collections.abc import Iterator

from tree_sitter import Node

from grader.languages.scala.call_graph import CallGraph, is_library
from grader.languages.scala.outline import Member, descendants, name_of
from grader.languages.scala.uses import Use, imported

Finding = tuple[Node, str]
_ALWAYS_MUTABLE = frozenset(
    """
    Array ArrayBuffer ArrayBuilder ArrayDeque ArrayList ArrayStack Buffer LinkedHashMap
    LinkedHashSet LinkedList ListBuffer MutableList PriorityQueue StringBuffer StringBuilder TrieMap
    AtomicBoolean AtomicInteger AtomicLong AtomicReference
    """.split()
)
# These are mutable or not according to where they come from.
_COLLECTIONS = frozenset(
    """
    BitSet HashMap HashSet IndexedSeq ListMap Map Queue Seq Set SortedMap SortedSet Stack TreeMap
    TreeSet
    """.split()
)
_MAKES_MUTABLE = ("toArray", "toBuffer", "toCharArray", "toParArray", "newBuilder")


def mutations(graph: CallGraph, member: Member) -> Iterator[Finding]:
    for node in descendants(member.node):
        left = node.child_by_field_name("left") if node.type == "assignment_expression" else None
        if left and left.type == "call_expression":
            yield node, "assigns to an item"
    for use, own in graph.uses(member):
        if is_library(use, own, "par"):
            yield use.node, "uses `.par`"
        for method in _MAKES_MUTABLE:
            if is_library(use, own, method):
                yield use.node, f"makes a mutable collection with `{method}`"
        if use.kind in ("value", "new") or _is_converted_to(use.node):
            for made in _behind_aliases(graph, use, own):
                if kind := _mutable_collection(made):
                    yield use.node, f"uses a mutable `{kind}`"


def _is_converted_to(node: Node) -> bool:
    """Tells whether a type is the target of a conversion, as in `xs.to[Array]`."""
    call = node.parent and node.parent.type == "type_arguments" and node.parent.parent
    function = call.child_by_field_name("function") if call else None
    return bool(function and name_of(function.child_by_field_name("field")) == "to")


def _behind_aliases(graph: CallGraph, use: Use, own: list[Member]) -> list[Use]:
    """Finds the library's name behind any aliases. An alias's type arguments are not made."""
    seen = set()
    while own and own[0].node.type == "type_definition" and own[0] not in seen:
        seen.add(alias := own[0])
        meaning = alias.node.child_by_field_name("type")
        heads = (
            e for e in graph.uses(alias) if meaning and e[0].node.start_byte == meaning.start_byte
        )
        use, own = next(heads, (use, own))
    return [] if own else [use]


def _mutable_collection(use: Use) -> str:
    readings = list(imported(use.path, use.imports))
    by_name = [full for full, by_wildcard in readings if not by_wildcard]
    path = by_name[0] if by_name else use.path
    if path[0] in _COLLECTIONS or path[0] == "util":
        path = next((full for full, _ in readings if _is_mutable_package(full)), path)
    kinds = _ALWAYS_MUTABLE | _COLLECTIONS if _is_mutable_package(path) else _ALWAYS_MUTABLE
    after = path[path.index("mutable") + 1 :] if "mutable" in path else ()
    return next((part for part in path if part in kinds), "".join(after[:1]))


def _is_mutable_package(path: tuple[str, ...]) -> bool:
    return "mutable" in path or path[:2] == ("java", "util")
