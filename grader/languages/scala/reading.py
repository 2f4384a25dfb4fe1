"""From a student's files to parsed Scala."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.core.errors import GraderError, suggest
from grader.core.results.model import Repair
from grader.core.values.decoding import Source, decode_text, read_utf8
from grader.languages.api import Assignment, Submission
from grader.languages.provided_copies import replaced_copies
from grader.languages.scala.discovery import written_in
from grader.languages.scala.files import expected_files, is_code, options_of, own_files, plain_name
from grader.languages.scala.outline import Outline
from grader.languages.scala.redefinitions import read_script
from grader.languages.signatures import Signatures
from grader.languages.sources import MAX_CHARACTERS, encoding_repair, is_untouched, refuse_if_large
from grader.languages.timeout import analysis_timeout
from grader.scheme.model import Scheme


@dataclass(frozen=True)
class ParsedSubmission:
    outlines: Sequence[Outline]
    """The student's, in the order of the scheme's parts."""
    provided: Sequence[Outline]
    sources: Mapping[str, str]
    data: Mapping[str, bytes]
    repairs: Mapping[str, Sequence[Repair]]
    """What it took to read each file."""


def scala_work(submission: Submission, assignment: Assignment) -> list[set[str]]:
    """Lists, for each file that the student has worked on, the functions written in it."""
    paths = own_files(submission, assignment)
    texts = {path: decode_text(submission.files[path][:MAX_CHARACTERS]) for path in paths}
    outlines = [
        Outline(path, text, True)
        for path, text in texts.items()
        if not is_untouched(text, assignment)
    ]
    for outline in outlines:
        outline.inherit(outlines)
    return [written_in(outline, assignment.functions, assignment.scheme) for outline in outlines]


@analysis_timeout()
def parse_submission(
    submission: Submission, assignment: Assignment, indented: bool
) -> ParsedSubmission:
    paths = own_files(submission, assignment)
    outlines, sources, repairs = [], {}, {}
    for path in paths:
        sources[path], encoding = _text(path, submission.files[path])
        outline, repairs[path] = _outline(
            path, sources[path], encoding, assignment.scheme, indented
        )
        outlines.append(outline)
    filled_in = set(map(plain_name, paths)).intersection(expected_files(assignment.scheme))
    provided = [
        Outline(name, _text(name, data).text, indented)
        for name, data in assignment.provided.items()
        if is_code(name) and plain_name(name) not in filled_in
    ]
    for outline in outlines:
        outline.inherit([*provided, *outlines])
    folder = PurePosixPath(paths[0] if paths else "").parent
    copies = replaced_copies(submission.files, assignment)
    beside = {
        str(other.relative_to(folder)): content
        for name, content in {**submission.files, **copies}.items()
        if (other := PurePosixPath(name)).is_relative_to(folder)
    }
    files = beside | dict(assignment.provided)
    data = {name: content for name, content in files.items() if not is_code(name)}
    return ParsedSubmission(outlines, provided, sources, data, repairs)


def _text(path: str, data: bytes) -> Source:
    source = read_utf8(data)
    refuse_if_large(path, source.text)
    return source


def _outline(
    path: str, text: str, encoding: str | None, scheme: Scheme, indented: bool
) -> tuple[Outline, list[Repair]]:
    if not scheme.repairs:
        return Outline(path, text, indented), []
    outline, repairs = read_script(path, text, indented)
    if encoding:
        repairs.append(encoding_repair(path, encoding))
    return outline, repairs


def reference_for(assignment: Assignment) -> Signatures:
    """Reads the reference's hints. Without a Python one, the student's types are enough."""
    if is_code(assignment.scheme.file):
        return Signatures()
    path = assignment.folder / assignment.scheme.reference
    reader = assignment.language.reader
    try:
        reference = reader.signatures(reader.code_in(path.read_bytes()))
    except (OSError, SyntaxError):
        return Signatures()
    section = options_of(assignment.scheme)
    known = assignment.functions.union(reference.functions)
    for name in sorted(set(section.names).union(*section.files.values()) - known):
        cause = f"The scheme's `scala` section names `{name}`, which the reference does not define."
        raise GraderError(f"{cause} {suggest(name, sorted(known))}")
    if classes := sorted(reference.classes & assignment.functions):
        cause = f"The checks use the class `{classes[0]}`"
        raise GraderError(f"{cause}, and in Scala only functions can be marked.")
    return reference
