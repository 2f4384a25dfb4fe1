"""Passes over the top-level code that the marked functions do not need."""

from collections.abc import Set

from tree_sitter import Node

from grader.core.results.model import Place, Repair
from grader.core.values.text import plural
from grader.languages.scala.call_graph import CallGraph
from grader.languages.scala.mutation import mutations
from grader.languages.scala.outline import (
    CLASSES,
    COMMENTS,
    FUNCTION,
    VALUES,
    Member,
    Outline,
    modifiers_of,
    text_of,
)
from grader.languages.scala.rewrite import Edit, Rewritten, edited, needed_edits, replacing
from grader.languages.scala.uses import is_named_argument
from grader.languages.timeout import analysis_timeout

_CHANGES = frozenset(
    """
    add addAll addOne append appendAll clear enqueue getOrElseUpdate insert prepend push put remove
    setSeed update
    """.split()
)
_PRINTS = ("print", "printf", "println")
_COMPARISONS = ("==", "!=", "<=", ">=")


@analysis_timeout()
def without_top_level(outline: Outline, asked: Set[str]) -> Rewritten:
    """Prepares a file so that only what the functions in `asked` need will run."""
    graph = CallGraph([outline])
    members = [member for member in outline.members if not member.inherited]
    marked = [member for member in outline.members if member.names & asked]
    needed = set(graph.reached(marked))
    state = {member for member in needed if member.node.type in VALUES}
    statements = [member for member in members if _may_be_skipped(member)]
    unread = [member for member in members if member.node.type in VALUES and member not in needed]
    running = [*statements, *(member for member in unread if state and _calls_own(member, graph))]
    setup = [member for member in running if _sets_up(member, state, needed, marked, graph)]
    needed.update(graph.reached(setup))
    # An object that holds nothing for the checks is never set up, so nothing in it is passed over.
    in_use = {(), *(member.owners for member in needed)}
    edits, searches = list(needed_edits(outline)), []
    for member in members:
        if member in statements and member not in setup:
            # Without the semicolon, a class on the line above would gain a parameter list.
            edits.append(replacing(member.node, ";()" if _follows_a_class(member) else "()"))
        elif member.node.type not in VALUES or (setup and member in needed):
            continue
        elif member.node.type == "val_definition":
            edits += _lazy(member)
        elif member not in needed and _calls_own(member, graph):
            edits += _unset(member)
        if member not in needed and member.owners in in_use and _calls_own(member, graph):
            searches.append(member)
    return Rewritten(outline, edited(outline.text, edits), _passed_over(searches))


def _may_be_skipped(member: Member) -> bool:
    if not member.is_statement or member.node.has_error:
        return False
    # The parser takes a body whose brace opens the next line for a statement of its own.
    before = member.node.prev_named_sibling
    return not (member.node.type == "block" and before and before.type == "function_declaration")


def _follows_a_class(member: Member) -> bool:
    before = member.node.prev_named_sibling
    while before and before.type in COMMENTS:
        before = before.prev_named_sibling
    return bool(before and before.type in CLASSES)


def _calls_own(member: Member, graph: CallGraph) -> bool:
    if "lazy" in modifiers_of(member.node) or (member.body and "lambda" in member.body.type):
        return False
    return any(reached.node.type == FUNCTION for reached in graph.reached([member]))


def _sets_up(
    code: Member, state: set[Member], needed: set[Member], marked: list[Member], graph: CallGraph
) -> bool:
    """Tells whether `code` fills in a table, say, that the marked functions read."""
    reached = graph.reached([code]) if state else []
    is_trial = any(member in marked for member in reached)
    for member in reached[:1] if is_trial else reached:
        # A helper of the marked functions keeps its own table, whenever they call it.
        is_helper = member in needed
        for use, own in graph.uses(member):
            for value in state.intersection(own):
                if _is_changed(use.node) and (code.is_statement or not is_helper):
                    return True
                is_lent = not (is_trial or is_helper) and _is_lent(use.node, member, needed, graph)
                if is_lent and any(mutations(graph, value)):
                    return True
    return False


def _is_lent(node: Node, user: Member, needed: set[Member], graph: CallGraph) -> bool:
    """Tells whether a value is passed to a function that may be there to fill it in."""
    call = node.parent.parent if node.parent and node.parent.type == "arguments" else None
    return call is not None and not any(
        use.path[-1] in _PRINTS or any(callee.node.type == FUNCTION for callee in needed & {*own})
        for use, own in graph.uses(user)
        if use.node.start_byte == call.start_byte
    )


def _is_changed(node: Node) -> bool:
    while (parent := node.parent) and parent.type in ("call_expression", "field_expression"):
        if text_of(node.child_by_field_name("field")) in _CHANGES:
            return True
        node = parent
    if not parent or parent.child_by_field_name("left") != node:
        return False
    if parent.type == "assignment_expression":
        return not is_named_argument(parent)
    operator = text_of(parent.child_by_field_name("operator"))
    return operator in _CHANGES or (operator.endswith("=") and operator not in _COMPARISONS)


def _lazy(member: Member) -> list[Edit]:
    """Makes a value lazy, so that one which is slow or throws costs only those that use it."""
    fixed = {"lazy", "override", "inline"}.intersection(modifiers_of(member.node))
    if fixed or not member.names or not member.body or member.body.type.endswith("literal"):
        return []
    return [replacing(child, "lazy val") for child in member.node.children if child.type == "val"]


def _unset(member: Member) -> list[Edit]:
    """Leaves a `var` uncomputed, since it cannot be lazy. Its value stays for its type's sake."""
    value = member.node.child_by_field_name("value")
    if not value or len(member.names) != 1:
        return []
    return [
        (value.start_byte, value.start_byte, b"_root_.grader.Unset {"),
        (value.end_byte, value.end_byte, b"}"),
    ]


def _passed_over(searches: list[Member]) -> list[Repair]:
    if not searches:
        return []
    first, more = searches[0], len(searches) - 1
    line = first.outline.line_of(first.node)
    others = f" (and in {plural(more, 'more place')})" if more else ""
    message = (
        f"The top-level code on line {line} of {first.outline.file}{others} runs "
        "your functions. It was passed over, so that they could be marked."
    )
    return [Repair("top-level", message, Place(first.outline.file, line))]
