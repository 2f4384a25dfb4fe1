"""A script may define a name twice, as the REPL allows and the compiler does not."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from grader.core.results.model import Place, Repair
from grader.languages.scala.outline import (
    CLASSES,
    EARLIER,
    Member,
    Outline,
    code_in,
    descendants,
    text_of,
)
from grader.languages.scala.rewrite import Edit, edited, replacing

_NOT_SCALA = re.compile(r"\A#!.*|^:(load|paste)\b.*", re.MULTILINE)
_LONGEST_TYPE = 2000


def read_script(file: str, text: str, indented: bool) -> tuple[Outline, list[Repair]]:
    """Reads a file as the REPL would: code above a second definition keeps the earlier one."""
    outline = Outline(file, _NOT_SCALA.sub("", text), indented)
    standing: dict[str, list[tuple[Member, set[str]]]] = {}
    aliases: dict[str, str] = {}
    pairs = []
    for member in outline.members:
        if member.owners or member.node.has_error:
            continue
        for name in sorted(member.names):
            # As written too, since an alias may itself have been defined again.
            keys = _signatures(member.node, aliases) | _signatures(member.node, {})
            others = standing.get(name, [])
            pairs += [(name, other, member) for other, theirs in others if keys & theirs]
            standing[name] = [*(entry for entry in others if not keys & entry[1]), (member, keys)]
            if member.node.type == "type_definition":
                aliases[name] = _spelt_out(member.node.child_by_field_name("type"), aliases)
    edits: dict[int, Edit] = {}
    repairs = []
    names = _unqualified_names(outline.root) if pairs else []
    for name, earlier, later in pairs:
        line = outline.line_of(later.node)
        for node in names:
            if node.start_byte < later.node.start_byte and text_of(node) == name:
                edits.setdefault(node.start_byte, replacing(node, f"{name}{EARLIER}{line}"))
        message = (
            f"`{name}` is defined on line {outline.line_of(earlier.node)} of {file}, and again on "
            f"line {line}. As in the REPL, the later one applies from there on."
        )
        repairs.append(Repair("top-level", message, Place(file, line)))
    if edits:
        outline = Outline(file, edited(outline.text, edits.values()), indented)
    return outline, repairs


def _signatures(node: Node, aliases: Mapping[str, str]) -> set[str]:
    """Lists keys that two definitions of one name cannot share and stand together."""
    if node.type in (*CLASSES, "type_definition"):
        return {"a type"}
    groups = [
        [_spelt_out(parameter.child_by_field_name("type"), aliases) for parameter in code_in(group)]
        for group in node.children
        if group.type == "parameters"
    ]
    # On the JVM, curried lists are one list, and types have no arguments.
    types = [kind for group in groups for kind in group]
    keys = {f"first {groups[0] if groups else []}", f"all {types}"}
    if result := node.child_by_field_name("return_type"):
        erased = [kind.partition("[")[0] for kind in (*types, _spelt_out(result, aliases))]
        keys.add(f"erased {erased}")
    return keys


def _spelt_out(kind: Node | None, aliases: Mapping[str, str]) -> str:
    """Expands a type's aliases, up to a length, since each alias of an alias could double it."""
    text = re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), text_of(kind))
    return "".join(text.split())[:_LONGEST_TYPE]


def _unqualified_names(root: Node) -> list[Node]:
    nodes = list(descendants(root))
    selected = {
        node.child_by_field_name(field) for node in nodes for field in ("field", "operator")
    }
    kinds = "identifier", "type_identifier"
    return [node for node in nodes if node.type in kinds and node not in selected]
