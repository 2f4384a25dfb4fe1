"""Puts the reference's helpers in the place of a student's, for follow-through marks.

Each of the student's definitions of a helper keeps its signature, and its body becomes a call of
the reference's. What that needs of the reference is put in an object of its own.
If the scheme has no Scala reference, the call goes to the Python one: see relay.py.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.core.values.decoding import decode_text
from grader.languages.api import Assignment, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.lending import CannotLend, Lender, Loan
from grader.languages.scala.call_graph import CallGraph
from grader.languages.scala.files import is_code, options_of, scala_reference
from grader.languages.scala.outline import (
    CLASSES,
    FUNCTION,
    VALUES,
    Member,
    Outline,
    code_in,
    descendants,
    text_of,
)
from grader.languages.scala.reading import reference_for
from grader.languages.scala.relay import number_of
from grader.languages.scala.rewrite import Edit, as_it_is, edited, replacing
from grader.languages.scala.targets import list_sizes, parameter_groups, shape_of
from grader.languages.signatures import Hints
from grader.scheme.checks import PROGRAM

_CAST = "def cast[A](value: Any): A = value.asInstanceOf[A]"
_TYPES = (*CLASSES, "type_definition")


class Lent(NamedTuple):
    """One way to write the work with helpers lent."""

    submission: Submission
    provided: Mapping[str, bytes]
    """Files to compile with it."""


class Lending:
    """The ways of lending to one submission. Only the compiler can tell which of them fits."""

    def __init__(
        self, loan: Loan, work: Submission, outlines: Sequence[Outline], assignment: Assignment
    ) -> None:
        self._loan, self._work, self._outlines, self._assignment = loan, work, outlines, assignment
        self._options = options_of(assignment.scheme)
        self.reference_path = scala_reference(assignment)
        names = *loan.helpers, *loan.marked
        self._known_as = {name: [name, *self._options.names.get(name, ())] for name in names}
        members = [member for outline in self._outlines for member in outline.members]
        self.helpers = tuple(n for n in loan.helpers if _is_used(self._known_as[n], members))
        """The helpers that the work uses."""

    def attempts(self) -> Iterator[Lent]:
        """Yields the ways to try, the likeliest first. Raises `CannotLend`."""
        loan = self._loan
        if not self.reference_path:
            _require_relayable(loan)
            yield Lent(self._rewritten(self._relaying), {})
            return
        reference = _Reference(
            self.reference_path,
            {name: self._known_as[name] for name in self.helpers},
            {other for name in loan.marked for other in self._known_as[name]},
        )

        def forwarding(member: Member, name: str) -> Iterator[Edit]:
            return _forwarding(member, _lent_object(member.outline), reference.helpers[name])

        submission = self._rewritten(forwarding)
        changed = list(dict.fromkeys(member.outline for member, _ in self._definitions()))
        # In a file of its own, the reference's code meets none of the student's names.
        apart = {}
        for outline in changed:
            package = f"package {'.'.join(outline.package)}\n" if outline.package else ""
            text = f"{package}object {_lent_object(outline)} {{\n{reference.code()}\n}}\n"
            apart[f"{_lent_object(outline)}.scala"] = text.encode()
        yield Lent(submission, apart)
        # A helper that takes or returns a class must have the student's, and not the reference's.
        files = dict(submission.files)
        for outline in changed:
            code = reference.code(own_types=_types_in(outline, self._outlines))
            files[outline.file] += f"object {_lent_object(outline)} {{\n{code}\n}}\n".encode()
        yield Lent(Submission(submission.id, files), {})

    def without_helpers(self) -> Submission:
        """Returns the work with `???` for each helper's body, to see whether the rest compiles."""

        def unwritten(member: Member, name: str) -> Iterator[Edit]:
            if member.body and member.node.type in (FUNCTION, *VALUES):
                yield replacing(member.body, "???")

        return self._rewritten(unwritten)

    def _relaying(self, member: Member, name: str) -> Iterator[Edit]:
        """Yields the edit that makes a student's definition ask the Python reference."""
        body = member.node.child_by_field_name("body")
        if body is None or member.node.type != FUNCTION:
            return
        hints = reference_for(self._assignment).functions.get(name, Hints())
        shape = json.dumps(msgspec.json.encode(shape_of(member, hints, self._outlines)).decode())
        given = ", ".join(
            [str(number_of(name, self._loan.helpers)), shape, *_parameter_names(member)]
        )
        # With a declared type the student's body is not needed, and so need not even compile.
        own = (
            "???" if member.node.child_by_field_name("return_type") else f"{{\n{text_of(body)}\n}}"
        )
        yield replacing(body, f"_root_.grader.Relayed({given})({own})")

    def _definitions(self) -> Iterator[tuple[Member, str]]:
        for outline, name in product(self._outlines, self.helpers):
            for member in outline.members:
                if member.outline is outline and not member.names.isdisjoint(self._known_as[name]):
                    yield member, name

    def _rewritten(self, rewrite: Callable[[Member, str], Iterator[Edit]]) -> Submission:
        """Returns the work with each definition of a helper rewritten."""
        edits: dict[Outline, list[Edit]] = defaultdict(list)
        for member, name in self._definitions():
            edits[member.outline] += rewrite(member, name)
            # It no longer calls itself, which `@tailrec` would refuse.
            for child in member.node.children:
                if child.type == "annotation" and text_of(child).endswith("tailrec"):
                    edits[member.outline].append(replacing(child, ""))
        texts = {o.file: f"{edited(o.text, own)}\n".encode() for o, own in edits.items()}
        return Submission(self._work.id, {**self._work.files, **texts})


def _lent_object(outline: Outline) -> str:
    return f"Lent{as_it_is(outline).wrapper}"


def _types_in(own: Outline, outlines: Sequence[Outline]) -> dict[str, tuple[str, ...]]:
    """Maps each type that the student defines to the objects round it. The file `own` wins."""
    members = [member for outline in (*outlines, own) for member in outline.members]
    return {member.name: member.owners for member in members if member.node.type in _TYPES}


def _is_used(names: Sequence[str], members: Sequence[Member]) -> bool:
    """Tells whether the student has defined the helper, and names it anywhere else."""
    code = list(filter(_can_run, members))
    others = [member for member in code if member.names.isdisjoint(names)]
    nodes = (node for other in others for node in descendants(other.node))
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
        self._outlines, self._needed = outlines, set(needed)

    def code(self, own_types: Mapping[str, tuple[str, ...]] | None = None) -> str:
        """Returns the reference as one text, in which the student's `own_types` are used."""
        own_types = own_types or {}
        texts, shared = [], set()
        defined: set[tuple[str, str]] = set()
        for outline in self._outlines:
            edits = [replacing(clause, "") for clause in outline.package_clauses]
            for member in (own for own in outline.members if not own.inherited):
                is_unneeded = _can_run(member) and member not in self._needed
                is_replaced = member.node.type in _TYPES and member.name in own_types
                # Each of the reference's scripts may declare the same things again.
                key = member.name, "".join(text_of(member.node).split())
                is_repeated = not member.owners and key in defined
                if is_unneeded or is_replaced or is_repeated:
                    # An object that is written without braces may not be left empty.
                    edits.append(replacing(member.node, "()"))
                elif not member.owners:
                    defined.add(key)
                if is_replaced and own_types[member.name]:
                    shared.add(".".join([*own_types[member.name], member.name]))
            texts.append(edited(outline.text, edits))
        return "\n".join([*(f"import {path}" for path in sorted(shared)), _CAST, *texts])


def _read(top: Path) -> list[Outline]:
    paths = sorted(top.rglob("*")) if top.is_dir() else [top]
    sources = (path for path in paths if is_code(path.name))
    return [Outline(path.name, decode_text(path.read_bytes()), True) for path in sources]


def _definition(names: Sequence[str], outlines: Sequence[Outline]) -> Member:
    for member in (found for name in names for o in outlines for found in o.callables(name)):
        return member
    raise CannotLend(f"the Scala reference does not define `{names[0]}`")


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
    needed = require(loan.reference, Lender).needed_by(loan.helpers)
    if marked := sorted(needed & loan.marked):
        raise CannotLend(f"the reference's helper needs `{marked[0]}` itself")
    if PROGRAM in loan.marked:
        raise CannotLend("a whole program in Scala needs a Scala `reference` to lend from")


def _parameter_names(member: Member) -> list[str]:
    parameters = (parameter for group in parameter_groups(member) for parameter in code_in(group))
    return [text_of(parameter.child_by_field_name("name")) for parameter in parameters]
