"""Turns a hand-in into what the compiler is given. Every line moves down by exactly one."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from hashlib import sha256

from tree_sitter import Node

from grader.languages.scala.outline import (
    CLASSES,
    COMMENTS,
    EARLIER,
    FUNCTION,
    OBJECTS,
    VALUES,
    Member,
    Outline,
    code_in,
    descendants,
    modifiers_of,
    parents_of,
    text_of,
)
from grader.languages.scala.reach import Reach
from grader.languages.scala.uses import is_named_argument
from grader.results.model import Place, Repair

Edit = tuple[int, int, bytes]
_NOT_SCALA = re.compile(r"\A#!.*|^:(load|paste)\b.*", re.MULTILINE)
_EXIT = re.compile(r"(java\.lang\.)?System\.exit|(scala\.)?sys\.exit")
_CHANGES = frozenset(
    """
    add addAll addOne append appendAll clear enqueue getOrElseUpdate insert prepend push put remove
    setSeed update
    """.split()
)
_LONGEST_TYPE = 2000
_COMPARISONS = ("==", "!=", "<=", ">=")


def _edited(text: str, edits: Iterable[Edit]) -> str:
    """An edit that lies inside an earlier one is dropped."""
    source, parts, done = text.encode(), [], 0
    for start, end, new in sorted(set(edits), key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            parts += [source[done:start], new, b"\n" * source.count(b"\n", start, end)]
            done = end
    return b"".join([*parts, source[done:]]).decode()


def _replace(node: Node, new: str) -> Edit:
    return node.start_byte, node.end_byte, new.encode()


def read_script(file: str, text: str, indented: bool) -> tuple[Outline, list[Repair]]:
    """As the REPL would: where a name is defined again, the code above keeps the earlier one."""
    outline = Outline(file, _NOT_SCALA.sub("", text), indented)
    standing: dict[str, list[tuple[Member, set[str]]]] = {}
    aliases: dict[str, str] = {}
    pairs = []
    for member in outline.members:
        for name in member.names if not member.owners and not member.node.has_error else ():
            # As written too, since an alias may itself have been defined again.
            keys = _signatures(member.node, aliases) | _signatures(member.node, {})
            others = standing.get(name, [])
            pairs += [(name, other, member) for other, theirs in others if keys & theirs]
            standing[name] = [*(each for each in others if not keys & each[1]), (member, keys)]
            if member.node.type == "type_definition":
                aliases[name] = _spelt_out(member.node.child_by_field_name("type"), aliases)
    edits: dict[int, Edit] = {}
    repairs = []
    names = _unqualified_names(outline.root) if pairs else []
    for name, earlier, later in pairs:
        line = outline.line_of(later.node)
        for node in names:
            if node.start_byte < later.node.start_byte and text_of(node) == name:
                edits.setdefault(node.start_byte, _replace(node, f"{name}{EARLIER}{line}"))
        message = (
            f"`{name}` is defined on line {outline.line_of(earlier.node)} of {file}, and again on "
            f"line {line}. As in the REPL, the later one applies from there on."
        )
        repairs.append(Repair("top-level", message, Place(file, line)))
    if edits:
        outline = Outline(file, _edited(outline.text, edits.values()), indented)
    return outline, repairs


def _signatures(node: Node, aliases: Mapping[str, str]) -> set[str]:
    """Two definitions of one name cannot stand together if they share any of these."""
    if node.type in (*CLASSES, "type_definition"):
        return {"a type"}
    groups = [
        [_spelt_out(each.child_by_field_name("type"), aliases) for each in code_in(group)]
        for group in node.children
        if group.type == "parameters"
    ]
    # On the JVM, curried lists are one list, and types have no arguments.
    types = [each for group in groups for each in group]
    keys = {f"first {groups[0] if groups else []}", f"all {types}"}
    if result := node.child_by_field_name("return_type"):
        erased = [each.partition("[")[0] for each in (*types, _spelt_out(result, aliases))]
        keys.add(f"erased {erased}")
    return keys


def _spelt_out(kind: Node | None, aliases: Mapping[str, str]) -> str:
    """Cut short, since each alias of an alias could double its length."""
    text = re.sub(r"\w+", lambda word: aliases.get(word[0], word[0]), text_of(kind))
    return "".join(text.split())[:_LONGEST_TYPE]


def _unqualified_names(root: Node) -> list[Node]:
    nodes = list(descendants(root))
    selected = {
        node.child_by_field_name(field) for node in nodes for field in ("field", "operator")
    }
    kinds = "identifier", "type_identifier"
    return [node for node in nodes if node.type in kinds and node not in selected]


@dataclass(frozen=True)
class Rewritten:
    outline: Outline
    body: str
    repairs: Sequence[Repair] = ()

    @property
    def wrapper(self) -> str:
        """The name of the file that is compiled, and of the object around it if it is a script."""
        return f"Script{sha256(ascii(self.outline.file).encode()).hexdigest()[:8]}"

    def source(self, imports: Iterable[str]) -> str:
        package = [f"package {'.'.join(self.outline.package)}"] * bool(self.outline.package)
        opening = [f"object {self.wrapper} {{"] * self.outline.is_script
        header = "; ".join([*package, *(f"import {each}" for each in imports), *opening])
        return f"{header}\n{self.body}\n{'}' * self.outline.is_script}\n"

    def class_of(self, package: Sequence[str], owners: Sequence[str]) -> str:
        """The JVM's name for an object."""
        nesting = [*[self.wrapper] * self.outline.is_script, *owners]
        in_package = any(
            each.node.type == "package_object" and each.names == set(owners[:1])
            for each in self.outline.members
        )
        if in_package:
            package, nesting = [*package, owners[0]], ["package", *owners[1:]]
        return ".".join([*package, "$".join(nesting) + "$"])


def as_it_is(outline: Outline) -> Rewritten:
    """All of its top-level code will run."""
    return Rewritten(outline, _edited(outline.text, _always(outline)))


def _always(outline: Outline) -> Iterator[Edit]:
    yield from (_replace(clause, "") for clause in outline.package_clauses)
    for node in descendants(outline.root) if "exit" in outline.text else ():
        if node.type == "call_expression":
            callee = node.child_by_field_name("function")
            if callee and _EXIT.fullmatch(text_of(callee)):
                yield _replace(callee, "_root_.grader.Exit")
    for member in outline.members:
        yield from (_replace(each, "_root_.grader.App") for each in app_parents(member))


def app_parents(member: Member) -> list[Node]:
    parents = parents_of(member.node) if member.node.type in OBJECTS else []
    return [each for each in parents if text_of(each) in ("App", "scala.App")]


def without_top_level(outline: Outline, asked: Set[str]) -> Rewritten:
    """Only what the functions called `asked` need will run."""
    reach = Reach([outline])
    members = [each for each in outline.members if not each.inherited]
    marked = [each for each in outline.members if each.names & asked]
    needed = set(reach.reached(marked))
    state = {each for each in needed if each.node.type in VALUES}
    statements = [each for each in members if _may_be_skipped(each)]
    setup = [each for each in statements if _sets_up(each, state, marked, reach)]
    needed.update(reach.reached(setup))
    # An object that holds nothing for the checks is never set up, so nothing in it is passed over.
    in_use = {(), *(each.owners for each in needed)}
    edits, searches = list(_always(outline)), []
    for member in members:
        if member in statements and member not in setup:
            # Without the semicolon, a class on the line above would gain a parameter list.
            edits.append(_replace(member.node, ";()" if _follows_a_class(member) else "()"))
        elif member.node.type not in VALUES or (setup and member in needed):
            continue
        elif member.node.type == "val_definition":
            edits += _lazy(member)
        elif member not in needed and _calls_own(member, reach):
            edits += _unset(member)
        if member not in needed and member.owners in in_use and _calls_own(member, reach):
            searches.append(member)
    return Rewritten(outline, _edited(outline.text, edits), _passed_over(searches))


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


def _calls_own(member: Member, reach: Reach) -> bool:
    if "lazy" in modifiers_of(member.node) or (member.body and "lambda" in member.body.type):
        return False
    return any(each.node.type == FUNCTION for each in reach.reached([member]))


def _sets_up(statement: Member, state: set[Member], marked: list[Member], reach: Reach) -> bool:
    """Whether it fills in a table, say, that the marked functions read."""
    reached = reach.reached([statement]) if state else []
    is_trial = any(each in marked for each in reached)
    return any(
        state.intersection(own) and _is_changed(use.node)
        for member in (reached[:1] if is_trial else reached)
        for use, own in reach.uses(member)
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
    """So that a value which is slow, or which throws, costs only the functions that use it."""
    fixed = {"lazy", "override", "inline"}.intersection(modifiers_of(member.node))
    if fixed or not member.names or not member.body or member.body.type.endswith("literal"):
        return []
    return [_replace(each, "lazy val") for each in member.node.children if each.type == "val"]


def _unset(member: Member) -> list[Edit]:
    """A `var` cannot be lazy. Its value is kept for its type's sake, but never computed."""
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
    others = f" (and in {more} more place{'s' * (more > 1)})" * bool(more)
    message = (
        f"The top-level code on line {line} of {first.outline.file}{others} runs "
        "your functions. It was passed over, so that they could be marked."
    )
    return [Repair("top-level", message, Place(first.outline.file, line))]
