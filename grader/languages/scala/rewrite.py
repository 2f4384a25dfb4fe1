"""Turns a hand-in into what the compiler is given. Every line moves down by exactly one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

from tree_sitter import Node

from grader.core.results.model import Repair
from grader.languages.scala.outline import (
    OBJECTS,
    Member,
    Outline,
    descendants,
    parents_of,
    text_of,
)

Edit = tuple[int, int, bytes]
_EXIT = re.compile(r"(java\.lang\.)?System\.exit|(scala\.)?sys\.exit")


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Applies the edits. One that lies inside an earlier one is dropped."""
    source, parts, done = text.encode(), [], 0
    for start, end, new in sorted(set(edits), key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            parts += [source[done:start], new, b"\n" * source.count(b"\n", start, end)]
            done = end
    return b"".join([*parts, source[done:]]).decode()


def replacing(node: Node, new: str) -> Edit:
    return node.start_byte, node.end_byte, new.encode()


@dataclass(frozen=True)
class Rewritten:
    outline: Outline
    body: str
    repairs: Sequence[Repair] = ()

    @property
    def wrapper(self) -> str:
        """Names the file that is compiled, and the object around it if it is a script."""
        return f"Script{sha256(ascii(self.outline.file).encode()).hexdigest()[:8]}"

    def source(self, imports: Iterable[str]) -> str:
        header = [f"import {path}" for path in imports]
        if self.outline.package:
            header.insert(0, f"package {'.'.join(self.outline.package)}")
        ending = ""
        if self.outline.is_script:
            if "args" in self.body:  # A script is given them without asking.
                header.append("import _root_.grader.Arguments.args")
            header.append(f"object {self.wrapper} {{")
            ending = "}"
        return f"{'; '.join(header)}\n{self.body}\n{ending}\n"

    def class_of(self, package: Sequence[str], owners: Sequence[str]) -> str:
        """Returns the JVM's name for an object."""
        nesting = [self.wrapper, *owners] if self.outline.is_script else list(owners)
        in_package = any(
            member.node.type == "package_object" and member.names == set(owners[:1])
            for member in self.outline.members
        )
        if in_package:
            package, nesting = [*package, owners[0]], ["package", *owners[1:]]
        return ".".join([*package, "$".join(nesting) + "$"])


def as_it_is(outline: Outline) -> Rewritten:
    """Prepares a file so that all of its top-level code will run."""
    return Rewritten(outline, edited(outline.text, needed_edits(outline)))


def needed_edits(outline: Outline) -> Iterator[Edit]:
    """Yields the edits that let any hand-in run inside the worker. They are not repairs."""
    yield from (replacing(clause, "") for clause in outline.package_clauses)
    for node in descendants(outline.root):
        if node.type == "call_expression":
            callee = node.child_by_field_name("function")
            if callee and _EXIT.fullmatch(text_of(callee)):
                yield replacing(callee, "_root_.grader.Exit")
    for member in outline.members:
        yield from (replacing(parent, "_root_.grader.App") for parent in app_parents(member))


def app_parents(member: Member) -> list[Node]:
    parents = parents_of(member.node) if member.node.type in OBJECTS else []
    return [parent for parent in parents if text_of(parent) in ("App", "scala.App")]
