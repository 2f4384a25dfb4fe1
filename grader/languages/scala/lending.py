"""Puts the reference's helpers in the place of a student's, for follow-through marks.

Each of the student's definitions of a helper keeps its signature, and its body becomes a call of
the reference's. What that needs of the reference is added to the file, in an object of its own.
If the scheme has no Scala reference, the call goes to the Python one: see relay.py.
"""

import ast
import json
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import product
from pathlib import Path

import msgspec

from grader.languages.base import Submission
from grader.languages.lending import CannotLend, Loan
from grader.languages.python.needs import statements_for
from grader.languages.python.scopes import bound_names
from grader.languages.scala.call_graph import CallGraph
from grader.languages.scala.files import is_code, options_of
from grader.languages.scala.outline import (
    FUNCTION,
    VALUES,
    Member,
    Outline,
    code_in,
    descendants,
    text_of,
)
from grader.languages.scala.reading import parse_submission, reference_for
from grader.languages.scala.relay import number_of
from grader.languages.scala.rewrite import Edit, as_it_is, edited, replacing
from grader.languages.scala.shapes import Hints
from grader.languages.scala.targets import list_sizes, parameter_groups, shape_of
from grader.scheme.model import PROGRAM
from grader.values.decoding import decode_text

_CAST = "def cast[A](value: Any): A = value.asInstanceOf[A]"


def lend(loan: Loan, indented: bool) -> tuple[Submission, tuple[str, ...]]:
    """Returns the submission with those of the helpers that it uses lent, and their names."""
    submission, assignment = loan.submission, loan.assignment
    helpers, marked = loan.helpers, loan.marked
    outlines = parse_submission(submission, assignment, indented).outlines
    other_names = options_of(assignment.scheme).names
    known_as = {name: [name, *other_names.get(name, ())] for name in (*helpers, *marked)}
    members = [member for outline in outlines for member in outline.members]
    used = tuple(name for name in helpers if _is_used(known_as[name], members))
    if not used:
        return submission, ()
    reference = None
    if path := options_of(assignment.scheme).reference:
        kept_back = {other for name in marked for other in known_as[name]}
        reference = _Reference(assignment.folder / path, {n: known_as[n] for n in used}, kept_back)
    else:
        _require_relayable(loan)
    files = dict(submission.files)
    for outline in outlines:
        lent, edits = f"Lent{as_it_is(outline).wrapper}", list[Edit]()
        for name, member in product(used, outline.members):
            if member.outline is not outline or member.names.isdisjoint(known_as[name]):
                continue
            if reference:
                edits += _forwarding(member, lent, reference.helpers[name])
            else:
                edits += _relaying(member, name, loan, outlines)
            # It no longer calls itself, which `@tailrec` would refuse.
            annotations = (each for each in member.node.children if each.type == "annotation")
            edits += [replacing(a, "") for a in annotations if text_of(a).endswith("tailrec")]
        if edits:
            added = f"object {lent} {{\n{reference.code}\n}}\n" if reference else ""
            files[outline.file] = f"{edited(outline.text, edits)}\n{added}".encode()
    return Submission(submission.id, files), used


def _is_used(names: Sequence[str], members: Sequence[Member]) -> bool:
    """Tells whether the student has defined the helper, and names it anywhere else."""
    code = list(filter(_can_run, members))
    others = [each for each in code if each.names.isdisjoint(names)]
    nodes = (node for each in others for node in descendants(each.node))
    is_named = any(node.type == "identifier" and text_of(node) in names for node in nodes)
    return is_named and len(others) < len(code)


def _can_run(member: Member) -> bool:
    return member.is_statement or member.node.type in (FUNCTION, *VALUES)


class _Reference:
    """The scheme's Scala reference, cut down to what some helpers need."""

    def __init__(self, path: Path, helpers: Mapping[str, Sequence[str]], marked: Set[str]) -> None:
        outlines = _read(path)
        self.helpers = {name: _definition(names, outlines) for name, names in helpers.items()}
        needed = CallGraph(outlines).reached(self.helpers.values())
        for member in needed:
            if member.names & marked:
                raise CannotLend(f"the Scala reference's helper needs `{member.name}` itself")
        self.code = "\n".join([_CAST, *(_cut_down(each, set(needed)) for each in outlines)])


def _read(top: Path) -> list[Outline]:
    paths = sorted(top.rglob("*")) if top.is_dir() else [top]
    sources = (path for path in paths if is_code(path.name))
    return [Outline(path.name, decode_text(path.read_bytes()), True) for path in sources]


def _definition(names: Sequence[str], outlines: Sequence[Outline]) -> Member:
    for member in (each for name in names for o in outlines for each in o.callables(name)):
        return member
    raise CannotLend(f"the Scala reference does not define `{names[0]}`")


def _cut_down(outline: Outline, needed: Set[Member]) -> str:
    """Returns a file's text without its package, or any code but what is needed."""
    edits = [replacing(clause, "") for clause in outline.package_clauses]
    for member in outline.members:
        if _can_run(member) and member not in needed and not member.inherited:
            # An object that is written without braces may not be left empty.
            edits.append(replacing(member.node, "()"))
    return edited(outline.text, edits)


def _forwarding(member: Member, lent: str, helper: Member) -> Iterator[Edit]:
    """Yields the edits that make a student's definition call the reference's."""
    node = member.node
    body = node.child_by_field_name("body" if node.type == FUNCTION else "value")
    if body is None or node.type not in (FUNCTION, *VALUES):
        return
    given = _parameter_names(member)
    counts = list_sizes(helper)
    if given and len(given) != sum(counts):
        return  # It is another function of the same name.
    call = ".".join([lent, *helper.owners, f"`{helper.name}`"])
    # The reference's types may be narrower than those of a generic definition.
    is_generic = any(child.type == "type_parameters" for child in node.children)
    if is_generic:
        given = [f"{lent}.cast({name})" for name in given]
    if not given and any(counts):
        call += " _"
    else:
        for count in counts:
            call, given = f"{call}({', '.join(given[:count])})", given[count:]
    yield replacing(body, f"{lent}.cast({call})" if is_generic else call)


def _require_relayable(loan: Loan) -> None:
    tree = ast.parse(next(iter(loan.reference.sources.values())))
    needed = {name for each in statements_for(loan.helpers, tree) for name in bound_names(each)}
    if marked := sorted(needed & loan.marked):
        raise CannotLend(f"the reference's helper needs `{marked[0]}` itself")
    if PROGRAM in loan.marked:
        raise CannotLend("a whole program in Scala needs a Scala `reference` to lend from")


def _relaying(member: Member, name: str, loan: Loan, outlines: Sequence[Outline]) -> Iterator[Edit]:
    """Yields the edit that makes a student's definition ask the Python reference."""
    body = member.node.child_by_field_name("body")
    if body is None or member.node.type != FUNCTION:
        return
    hints = reference_for(loan.assignment).functions.get(name, Hints())
    shape = json.dumps(msgspec.json.encode(shape_of(member, hints, outlines)).decode())
    given = ", ".join([str(number_of(name, loan.helpers)), shape, *_parameter_names(member)])
    # With a declared type the student's body is not needed, and so need not even compile.
    own = "???" if member.node.child_by_field_name("return_type") else f"{{\n{text_of(body)}\n}}"
    yield replacing(body, f"_root_.grader.Relayed({given})({own})")


def _parameter_names(member: Member) -> list[str]:
    parameters = (each for group in parameter_groups(member) for each in code_in(group))
    return [text_of(each.child_by_field_name("name")) for each in parameters]
