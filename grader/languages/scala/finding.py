"""Which of a student's files are Scala, and which definition answers to each function."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.errors import GraderError
from grader.languages.python.patience import within_patience
from grader.languages.scala.outline import Member, Outline, text_of
from grader.scheme.model import Scheme

_COPY_SUFFIX = re.compile(r"(\s*\(\d+\)|[\s_-]+copy(\s*\d+)?)+$")


class Ambiguous(GraderError):
    """Two files have an equal claim."""


@dataclass(frozen=True)
class Candidate:
    outline: Outline
    name: str
    overloads: Sequence[Member]
    """Empty if the file seems to define it, but cannot be parsed there."""

    @property
    def is_stub(self) -> bool:
        return bool(self.overloads) and all(text_of(m.body) == "???" for m in self.overloads)


def plain_name(path: str) -> str:
    """`src/Part_1 (2).scala` gives `part1`."""
    stem = PurePosixPath(path).name.partition(".")[0]
    return re.sub(r"[\W_]", "", _COPY_SUFFIX.sub("", stem.lower()))


def expected_files(scheme: Scheme) -> list[str]:
    listed = scheme.scala.files if scheme.scala else {}
    return [plain_name(name) for name in listed or [scheme.file]]


def other_names(scheme: Scheme) -> Mapping[str, Sequence[str]]:
    return scheme.scala.names if scheme.scala else {}


@within_patience()
def candidates(function: str, outlines: Sequence[Outline], scheme: Scheme) -> list[Candidate]:
    """The one in the file where it belongs; failing that, all that the other files offer."""
    names = [function, *other_names(scheme).get(function, ())]
    found = [each for outline in outlines if (each := _in_file(names, outline))]
    found = [each for each in found if not each.is_stub] or found
    listed = scheme.scala.files if scheme.scala else {}
    expected = expected_files(scheme)
    homes = [plain_name(file) for file in listed if function in listed[file]]
    at_home = [each for each in found if plain_name(each.outline.file) in homes]
    in_a_part = [each for each in found if plain_name(each.outline.file) in expected]
    if not any(plain_name(each.file) in homes for each in outlines):
        at_home = _under_another_name(function, found, scheme)
    found = at_home or in_a_part or found
    for each in found:
        _refuse_to_guess(each, found, expected)
    return found


def _under_another_name(function: str, found: list[Candidate], scheme: Scheme) -> list[Candidate]:
    """The file of the function's part, told by a name like `k1234_part1` or by what is in it."""
    listed, expected = scheme.scala.files if scheme.scala else {}, expected_files(scheme)
    home = next((file for file in listed if function in listed[file]), "")
    odd = [each for each in found if home and plain_name(each.outline.file) not in expected]
    if named := [each for each in odd if plain_name(home) in plain_name(each.outline.file)]:
        return named

    def written(candidate: Candidate) -> set[str]:
        return {
            name
            for names in listed.values()
            for name in names
            if (it := _in_file([name, *other_names(scheme).get(name, ())], candidate.outline))
            and not it.is_stub
        }

    def outdoes(one: Candidate, other: Candidate) -> bool:
        """It has more of this part, and the other is a different part and not an earlier draft."""
        ours, theirs, part = written(one), written(other), set(listed[home])
        return ours & part > theirs & part and bool(theirs - ours)

    return [one for one in odd if all(outdoes(one, other) for other in found if other is not one)]


def _in_file(names: list[str], outline: Outline) -> Candidate | None:
    found = []
    for name in names:
        members = outline.callables(name)
        for owners in dict.fromkeys(each.owners for each in members):
            found.append(Candidate(outline, name, [m for m in members if m.owners == owners]))
    for name in names if not found and outline.root.has_error else ():
        if re.search(rf"^[^/\n]*\bdef\s+{re.escape(name)}\b", outline.text, re.MULTILINE):
            found.append(Candidate(outline, name, []))
    return min(found, key=lambda each: each.is_stub, default=None)


def _refuse_to_guess(one: Candidate, found: list[Candidate], expected: list[str]) -> None:
    """Two parts may each have a copy. Two versions of one part are for staff to choose between."""
    name = plain_name(one.outline.file)
    for other in found:
        if plain_name(other.outline.file) == name:
            differs = other.outline.text.split() != one.outline.text.split()
        else:
            differs = name not in expected and _words(other) != _words(one)
        if differs:
            files = " and ".join(sorted([one.outline.file, other.outline.file]))
            raise Ambiguous(f"Cannot tell which file to mark: {files}. Keep one, and mark again.")


def _words(candidate: Candidate) -> list[str]:
    return [word for member in candidate.overloads for word in text_of(member.node).split()]
