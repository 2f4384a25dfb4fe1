"""What one Scala file defines, and where, as tree-sitter reads it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import tree_sitter_scala
from tree_sitter import Language, Node, Parser

from grader.core.results.model import Place
from grader.languages.graph import reachable
from grader.languages.scala.layout import joined

EARLIER = "_earlier_"
"""In the name that a definition is given when a script defines the same name again."""
FUNCTION = "function_definition"
VALUES = ("val_definition", "var_definition")
OBJECTS = ("object_definition", "package_object")
CLASSES = ("class_definition", "trait_definition", "enum_definition")
COMMENTS = ("comment", "block_comment")
_NEEDS_NO_WRAPPER = (*OBJECTS, *CLASSES, *COMMENTS, "import_declaration", "package_clause")
_NOT_STATEMENTS = (*_NEEDS_NO_WRAPPER, "ERROR", "self_type", "end_marker")


@cache
def _grammar() -> Language:
    return Language(tree_sitter_scala.language())


def text_of(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def name_of(node: Node | None) -> str:
    return text_of(node).strip("`")


def as_written(text: str) -> str:
    return re.sub(rf"{EARLIER}\d+", "", text)


def descendants(node: Node) -> Iterator[Node]:
    """Yields a node and all below it, in source order. Code may nest too deeply to recurse."""
    pending = [node]
    while pending:
        yield (current := pending.pop())
        pending += reversed(current.children)


def code_in(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS]


def modifiers_of(node: Node) -> list[str]:
    return [w for c in node.children if c.type == "modifiers" for w in text_of(c).split()]


def bound_by_pattern(pattern: Node | None) -> set[str]:
    nodes = descendants(pattern) if pattern else ()
    return {text_of(node) for node in nodes if node.type == "identifier"}


def defined_by(node: Node) -> set[str]:
    if node.type in VALUES:
        return {name.strip("`") for name in bound_by_pattern(node.child_by_field_name("pattern"))}
    named = node.type.endswith(("_definition", "_declaration")) or node.type in OBJECTS
    return {name_of(node.child_by_field_name("name"))} - {""} if named else set()


def members_of(node: Node) -> list[Node]:
    members = []
    for body in node.children_by_field_name("body"):
        if body.type.endswith("_body"):
            members += code_in(body)
        elif body.is_named:
            members.append(body)
    return members


def parents_of(node: Node) -> list[Node]:
    clause = node.child_by_field_name("extend")
    return clause.children_by_field_name("type") if clause else []


@dataclass(frozen=True, eq=False)
class Member:
    """A definition or a statement, at the top level of a file or in one of its objects."""

    outline: "Outline"
    node: Node
    owners: tuple[str, ...]
    """The objects that the member is in, outermost first."""
    package: tuple[str, ...]
    imports: tuple[Node, ...]
    names: frozenset[str] = frozenset()
    inherited: bool = False

    @property
    def name(self) -> str:
        return as_written(min(self.names, default=""))

    @property
    def parents(self) -> list[str]:
        """Lists the names of what the member extends, without package or type arguments."""
        named = (parent for parent in parents_of(self.node) if parent.is_named)
        return [text_of(parent).partition("[")[0].rpartition(".")[2] for parent in named]

    @property
    def is_statement(self) -> bool:
        kind = self.node.type
        return not (kind in _NOT_STATEMENTS or kind.endswith(("_definition", "_declaration")))

    @property
    def body(self) -> Node | None:
        """Returns the body, without the braces around a single expression."""
        body = self.node.child_by_field_name("value" if self.node.type in VALUES else "body")
        while body and body.type.endswith("block") and len(inner := code_in(body)) == 1:
            body = inner[0]
        return body

    def place(self, node: Node | None = None) -> Place:
        node = node or self.node.child_by_field_name("name") or self.node
        return Place(self.outline.file, self.outline.line_of(node), self.name)


@dataclass(eq=False)
class Outline:
    file: str
    text: str
    indentation_counts: bool
    """As it does in Scala 3."""
    members: list[Member] = field(default_factory=list)
    package: tuple[str, ...] = ()
    """What the clauses at the top of the file say."""

    def __post_init__(self) -> None:
        self._source = self.text.encode()
        tidied = joined(self._source, self.indentation_counts)
        self.root = Parser(_grammar()).parse(tidied).root_node
        top = [self.root] if self.root.is_error else code_in(self.root)
        self.is_script = any(node.type not in _NEEDS_NO_WRAPPER for node in top)
        self.package_clauses = [
            node for node in top if node.type == "package_clause" and not members_of(node)
        ]
        self.package = tuple(part for clause in self.package_clauses for part in _package(clause))
        self._add(code_in(self.root), (), self.package, ())
        self.inherit([])

    def _add(
        self,
        nodes: list[Node],
        owners: tuple[str, ...],
        package: tuple[str, ...],
        imports: tuple[Node, ...],
    ) -> None:
        for node in nodes:
            if node.type == "import_declaration":
                imports = (*imports, node)
            elif node.type == "package_clause":
                self._add(members_of(node), owners, (*package, *_package(node)), imports)
            else:
                member = Member(self, node, owners, package, imports, frozenset(defined_by(node)))
                self.members.append(member)
                if node.type in OBJECTS:
                    self._add(members_of(node), (*owners, *member.names), package, imports)

    def inherit(self, others: Sequence["Outline"]) -> None:
        """Adds to each object what it gets from the traits of this file, or of `others`."""
        members = [member for outline in (self, *others) for member in outline.members]
        # Reversed, so that the first of a name is the one that stays.
        bases = {name: m for m in members[::-1] if m.node.type in CLASSES for name in m.names}
        for owner in [member for member in self.members if member.node.type in OBJECTS]:
            self._inherit(owner, bases)

    def _inherit(self, owner: Member, bases: Mapping[str, Member]) -> None:
        owners = (*owner.owners, *owner.names)
        taken = {
            name for member in self.members if member.owners == owners for name in member.names
        }
        for base in reachable([owner], lambda heir: filter(None, map(bases.get, heir.parents)))[1:]:
            added = [
                Member(base.outline, node, owners, owner.package, base.imports, names, True)
                for node in members_of(base.node)
                if node.type.endswith("_definition")
                and (names := frozenset(defined_by(node))) - taken
            ]
            self.members += added
            taken.update(*(new.names for new in added))

    def line_of(self, node: Node) -> int:
        return self._source.count(b"\n", 0, node.start_byte) + 1

    def callables(self, name: str) -> list[Member]:
        """Lists the members that a check could call, the least deeply nested first."""
        kinds = FUNCTION, *VALUES
        found = [
            member for member in self.members if name in member.names and member.node.type in kinds
        ]
        return sorted(found, key=lambda member: len(member.owners))


def _package(clause: Node) -> list[str]:
    return re.findall(r"\w+", text_of(clause.child_by_field_name("name")))
