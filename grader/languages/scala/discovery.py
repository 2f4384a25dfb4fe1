"""Which of a student's definitions answers to each function."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from grader.languages.scala.files import expected_files, options_of, plain_name
from grader.languages.scala.outline import FUNCTION, Member, Outline, code_in, text_of
from grader.languages.sources import Ambiguous
from grader.languages.timeout import analysis_timeout
from grader.scheme.model import Scheme


@dataclass(frozen=True)
class Candidate:
    outline: Outline
    name: str
    overloads: Sequence[Member]
    """Empty if the file seems to define the name, but cannot be parsed there."""

    @property
    def is_stub(self) -> bool:
        return bool(self.overloads) and all(text_of(m.body) == "???" for m in self.overloads)

    @property
    def is_function(self) -> bool:
        """Tells a function from a `val` of the same name, such as one that holds a result."""
        return any(map(_is_function, self.overloads))


def _is_function(member: Member) -> bool:
    declared = member.node.child_by_field_name("type")
    if member.node.type == FUNCTION or (declared and declared.type == "function_type"):
        return True
    return bool(member.body and _makes_a_function(member.body, member.outline))


def _makes_a_function(node: Node, outline: Outline) -> bool:
    """Recognises `x => x`, `{ case x => x }`, `f _`, `f(1, _)`, `f` and `memo(f)`."""
    pending = [node]
    for inner in pending:
        text = text_of(inner)
        if inner.type in ("lambda_expression", "case_block") or re.search(r"(^|\s)_$", text):
            return True
        if inner.type == "identifier":
            if any(
                other.node.child_by_field_name("parameters") for other in outline.callables(text)
            ):
                return True
        elif inner.type == "call_expression":
            callee, *given = code_in(inner)
            pending += given if callee.type in ("identifier", "generic_function") else ()
        elif inner.type in ("arguments", "parenthesized_expression"):
            pending += code_in(inner)
        elif inner.type.endswith("block"):
            pending += code_in(inner)[-1:]
    return False


def written_in(outline: Outline, functions: Iterable[str], scheme: Scheme) -> set[str]:
    """Finds which of the functions a file defines, apart from any that are still stubs."""
    return {
        name for name in functions if (own := _in_file(name, outline, scheme)) and not own.is_stub
    }


@analysis_timeout()
def candidates(function: str, outlines: Sequence[Outline], scheme: Scheme) -> list[Candidate]:
    """Finds the definition in the file where it belongs, or else all that other files offer."""
    found = [each for outline in outlines if (each := _in_file(function, outline, scheme))]
    found = [candidate for candidate in found if not candidate.is_stub] or found
    listed, expected = options_of(scheme).files, expected_files(scheme)
    homes = [plain_name(file) for file in listed if function in listed[file]]
    at_home = [candidate for candidate in found if plain_name(candidate.outline.file) in homes]
    in_a_part = [candidate for candidate in found if plain_name(candidate.outline.file) in expected]
    if homes and not any(plain_name(outline.file) in homes for outline in outlines):
        at_home = _under_another_name(function, found, scheme)
    found = at_home or in_a_part or found
    for candidate in found:
        _refuse_to_guess(candidate, found, expected)
        if not listed:  # Parts that are pasted into one file each bring their own copy.
            _refuse_twins(function, candidate.outline, scheme)
    return found


def _under_another_name(function: str, found: list[Candidate], scheme: Scheme) -> list[Candidate]:
    """Finds the file of the function's part, by a name like `k1234_part1` or by its contents."""
    listed, expected = options_of(scheme).files, expected_files(scheme)
    home = next(file for file in listed if function in listed[file])
    odd = [candidate for candidate in found if plain_name(candidate.outline.file) not in expected]
    if named := [
        candidate for candidate in odd if plain_name(home) in plain_name(candidate.outline.file)
    ]:
        return named
    functions, part = set[str]().union(*listed.values()), set(listed[home])

    def outdoes(one: Candidate, other: Candidate) -> bool:
        """Tells whether `one` has more of this part, and `other` is no earlier draft of it."""
        ours, theirs = (
            written_in(candidate.outline, functions, scheme) for candidate in (one, other)
        )
        return ours & part > theirs & part and bool(theirs - ours)

    return [one for one in odd if all(outdoes(one, other) for other in found if other is not one)]


def _in_file(function: str, outline: Outline, scheme: Scheme) -> Candidate | None:
    return next(iter(_ranked(function, outline, scheme)), None)


def _ranked(function: str, outline: Outline, scheme: Scheme) -> list[Candidate]:
    """Lists a candidate for each object that defines the function, the likeliest first."""
    names = [function, *options_of(scheme).names.get(function, ())]
    found = []
    for name in names:
        members = outline.callables(name)
        for owners in dict.fromkeys(member.owners for member in members):
            found.append(Candidate(outline, name, [m for m in members if m.owners == owners]))
    if not found and outline.root.has_error:
        for name in names:
            if re.search(rf"^[^/\n]*\bdef\s+{re.escape(name)}\b", outline.text, re.MULTILINE):
                found.append(Candidate(outline, name, []))
    return sorted(found, key=lambda candidate: (candidate.is_stub, not candidate.is_function))


def _refuse_twins(function: str, outline: Outline, scheme: Scheme) -> None:
    """Refuses objects side by side that each have their own version of the function."""
    best, *others = _ranked(function, outline, scheme)
    for other in others:
        if other.name == best.name and other.is_function and not other.is_stub:
            ours, theirs = best.overloads[0], other.overloads[0]
            if len(ours.owners) == len(theirs.owners) and _words(other) != _words(best):
                lines = f"lines {ours.place().line} and {theirs.place().line} of {outline.file}"
                cause = f"Cannot tell which `{best.name}` to mark: {lines}"
                raise Ambiguous(f"{cause}. Keep one, and mark again.")


def _refuse_to_guess(one: Candidate, found: list[Candidate], expected: list[str]) -> None:
    """Refuses two versions of one part. Two parts may each have a copy of a function."""
    name = plain_name(one.outline.file)
    for other in found:
        if plain_name(other.outline.file) == name:
            differs = other.outline.text.split() != one.outline.text.split()
        else:
            differs = name not in expected and _words(other) != _words(one)
        if differs:
            raise Ambiguous.between([one.outline.file, other.outline.file])


def _words(candidate: Candidate) -> list[str]:
    return [word for member in candidate.overloads for word in text_of(member.node).split()]
