"""From a student's files to parsed Scala."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.errors import GraderError, suggest
from grader.languages.base import Assignment, Submission
from grader.languages.python.patience import within_patience
from grader.languages.scala.finding import expected_files, other_names, plain_name
from grader.languages.scala.outline import Outline
from grader.languages.scala.redefinitions import read_script
from grader.languages.scala.shapes import Reference, read_reference
from grader.results.model import Repair
from grader.scheme.model import Scheme
from grader.scheme.scala import ScalaOptions
from grader.values.text import decode_text

MAX_SOURCE_BYTES = 500_000
_DEFINES = re.compile(r"\b(?:def|val)[ \t]+(\w+)")


@dataclass(frozen=True)
class HandIn:
    outlines: Sequence[Outline]
    """The student's, in the order of the scheme's parts."""
    provided: Sequence[Outline]
    sources: Mapping[str, str]
    data: Mapping[str, bytes]
    repairs: Mapping[str, Sequence[Repair]]
    """What it took to read each file."""


def work_in(files: Iterable[bytes], assignment: Assignment) -> tuple[int, bool]:
    """How many of the functions these define, in either language, and whether any has content."""
    starter = assignment.starter.split()
    texts = [decode_text(data[:MAX_SOURCE_BYTES])[0] for data in files]
    texts = [text for text in texts if text.split() not in ([], starter)]
    defined = {name for text in texts for name in _DEFINES.findall(text)}
    others = other_names(assignment.scheme)
    found = [each for each in assignment.functions if defined & {each, *others.get(each, ())}]
    return len(found), bool(texts)


@within_patience()
def read_hand_in(
    submission: Submission, assignment: Assignment, is_code: Callable[[str], bool], indented: bool
) -> HandIn:
    expected = expected_files(assignment.scheme)

    def position(path: str) -> tuple[int, int, str]:
        return [*expected, plain_name(path)].index(plain_name(path)), len(path), path

    # The course's files replace a student's copies, which may have been edited.
    own = [path for path in submission.files if PurePosixPath(path).name not in assignment.provided]
    paths = sorted(filter(is_code, own), key=position)
    outlines, sources, repairs = [], {}, {}
    for path in paths:
        sources[path], encoding = _text(path, submission.files[path])
        outline, repairs[path] = _outline(path, sources[path], assignment.scheme, indented)
        outlines.append(outline)
        if not encoding.startswith("utf-8") and assignment.scheme.repairs:
            message = f"{path} is not saved as UTF-8, so it was read as {encoding}."
            repairs[path].append(Repair("encoding", message))
    folder = PurePosixPath(paths[0] if paths else "").parent
    beside = {
        str(other.relative_to(folder)): submission.files[name]
        for name in own
        if (other := PurePosixPath(name)).is_relative_to(folder)
    }
    files = beside | dict(assignment.provided)
    provided = [
        Outline(name, _text(name, data)[0], indented)
        for name, data in assignment.provided.items()
        if is_code(name)
    ]
    for outline in outlines:
        outline.inherit([*provided, *outlines])
    data = {name: content for name, content in files.items() if not is_code(name)}
    return HandIn(outlines, provided, sources, data, repairs)


def _text(path: str, data: bytes) -> tuple[str, str]:
    text, encoding = decode_text(data)
    if len(text) > MAX_SOURCE_BYTES:
        limit = f"the limit of {MAX_SOURCE_BYTES:,} characters"
        raise GraderError(f"{path} is larger than {limit} for a source file.")
    return text, encoding


def _outline(path: str, text: str, scheme: Scheme, indented: bool) -> tuple[Outline, list[Repair]]:
    return (
        read_script(path, text, indented) if scheme.repairs else (Outline(path, text, indented), [])
    )


def reference_for(assignment: Assignment) -> Reference:
    """A student's own copy of the scheme has no reference, and then their types are enough."""
    path = assignment.folder / assignment.scheme.reference
    try:
        reference = read_reference(decode_text(path.read_bytes())[0])
    except (OSError, SyntaxError):
        return read_reference("")
    section = assignment.scheme.scala or ScalaOptions()
    known = assignment.functions.union(reference.functions)
    for name in sorted(set(section.names).union(*section.files.values()) - known):
        cause = f"The scheme's `scala` section names `{name}`, which the reference does not define."
        raise GraderError(f"{cause} {suggest(name, sorted(known))}")
    if classes := sorted(reference.classes & assignment.functions):
        cause = f"The checks use the class `{classes[0]}`"
        raise GraderError(f"{cause}, and in Scala only functions can be marked.")
    return reference
