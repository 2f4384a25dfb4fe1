"""What every language decides alike about a student's source files."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from posixpath import basename

from grader.core.errors import GraderError
from grader.core.notebook_file import NotANotebook, is_notebook
from grader.core.results.model import Repair
from grader.languages.api import Assignment, Language

MAX_CHARACTERS = 500_000
LAUNCHER_MARK = b"# grader: this file runs the checks"
"""How a bundle's own script starts, since students hand in the whole folder."""


class Ambiguous(GraderError):
    """Several files have an equal claim."""

    @classmethod
    def between(cls, paths: Iterable[str]) -> "Ambiguous":
        names = " and ".join(sorted(paths))
        return cls(f"Cannot tell which file to mark: {names}. Keep one, and mark again.")


def refuse_if_large(path: str, text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        limit = f"the limit of {MAX_CHARACTERS:,} characters"
        raise GraderError(f"{path} is larger than {limit} for a source file.")


def encoding_repair(path: str, encoding: str) -> Repair:
    problem = f"{path} is not saved as UTF-8"
    return Repair("encoding", f"{problem}, so it was read as {encoding}.", problem=problem)


def is_provided(path: str, assignment: Assignment) -> bool:
    """Tells whether it is a copy of one of the course's files, at any depth in the submission."""
    return any(f"/{path}".endswith(f"/{name}") for name in assignment.provided)


def is_course_file(path: str, assignment: Assignment) -> bool:
    """Returns True for a provided file, other than the one that students hand in."""
    return is_provided(path, assignment) and basename(path) != assignment.scheme.file_name


def is_untouched(text: str, assignment: Assignment) -> bool:
    return text.split() in ([], _words_of(assignment.starter, assignment.language))


@lru_cache(maxsize=4)
def _words_of(starter: str, language: Language) -> list[str]:
    data = starter.encode(errors="replace")
    with suppress(NotANotebook):
        return (language.reader.code_in(data) if is_notebook(data) else starter).split()
    return starter.split()
