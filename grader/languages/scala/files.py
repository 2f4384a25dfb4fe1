"""Which of a student's files are their own Scala. This needs no parser."""

import re
from pathlib import Path, PurePosixPath

import msgspec

from grader.core.values.decoding import decode_text
from grader.languages.api import Assignment, Submission
from grader.languages.scala.options import ScalaOptions
from grader.languages.sources import is_provided
from grader.scheme.model import Scheme

_CODE = re.compile(r"\.(scala|sc)(\.txt|\.scala)*$", re.IGNORECASE)
_COPY_SUFFIX = re.compile(r"(\s*\(\d+\)|[\s_-]+copy(\s*\d+)?)+$")


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))


def plain_name(path: str) -> str:
    """Reduces a path to its part's name: `src/Part_1 (2).scala` gives `part1`."""
    stem = PurePosixPath(path).name.partition(".")[0]
    return re.sub(r"[\W_]", "", _COPY_SUFFIX.sub("", stem.lower()))


def options_of(scheme: Scheme) -> ScalaOptions:
    return msgspec.convert(scheme.sections.get("scala", {}), ScalaOptions)


def scala_reference(assignment: Assignment) -> Path | None:
    """Returns the file or folder of the model answer in Scala, if the scheme has one."""
    scheme = assignment.scheme
    name = scheme.reference if is_code(scheme.file) else options_of(scheme).reference
    return assignment.folder / name if name else None


def expected_files(scheme: Scheme) -> list[str]:
    return [plain_name(name) for name in options_of(scheme).files or [scheme.file]]


def own_files(submission: Submission, assignment: Assignment) -> list[str]:
    """Lists the student's own Scala files, in the order of the scheme's parts."""
    expected = expected_files(assignment.scheme)

    def is_own(path: str) -> bool:
        """Tells their own work from a course's file. A template that they filled in is theirs."""
        if not is_provided(path, assignment):
            return True
        given = map(_words, assignment.provided.values())
        return plain_name(path) in expected and _words(submission.files[path]) not in given

    def position(path: str) -> tuple[int, int, str]:
        return [*expected, plain_name(path)].index(plain_name(path)), len(path), path

    return sorted(filter(is_own, filter(is_code, submission.files)), key=position)


def _words(data: bytes) -> list[str]:
    """Splits a file into words, which outlast a change of line ends or encoding."""
    return decode_text(data).split()
