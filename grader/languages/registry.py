"""The languages that work may be in. Nothing else outside a language imports it, but `init`."""

from functools import cache

from grader.core.errors import GraderError
from grader.languages.api import Assignment, Language, Submission
from grader.languages.python.language import Python
from grader.languages.reader import Reader
from grader.languages.scala.language import Scala
from grader.languages.timeout import analysis_timeout
from grader.scheme.model import Scheme

PYTHON = Python()
LANGUAGES: tuple[Language, ...] = (
    PYTHON,
    Scala(),
)


def language_of_file(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.suffixes)), None)


def reader_for(path: str) -> Reader:
    """Returns the reader for one of staff's files. Their tests and hooks are always Python."""
    return (language_of_file(path) or PYTHON).reader


def language_of_scheme(scheme: Scheme) -> Language:
    """Returns the language of the scheme's `file`, which is also that of its reference."""
    return language_of_file(scheme.file) or PYTHON


def languages_accepted(scheme: Scheme) -> list[Language]:
    """Lists the languages that may be handed in, the scheme's own first."""
    own = language_of_scheme(scheme)
    return [own, *(other for other in LANGUAGES if own.name in other.accepted_for)]


def language_of(submission: Submission, assignment: Assignment) -> Language:
    """Chooses the accepted language that has most of the work. The scheme's own wins a tie."""
    accepted = languages_accepted(assignment.scheme)
    present = [language for language in accepted if language.has_work(submission, assignment)]
    if len(present) < 2:
        return (present or accepted)[0]

    def amount(language: Language) -> tuple[int, bool]:
        """Counts the functions that are written, and then whether anything at all is."""
        files = language.work(submission, assignment)
        return len(set[str]().union(*files)), bool(files)

    with analysis_timeout():
        return max(present, key=amount)


def language_named(name: str) -> Language:
    return next((language for language in LANGUAGES if language.name == name), PYTHON)


def is_available(language: Language) -> bool:
    try:
        language.version()
    except GraderError:
        return False
    return True


def describe(language: Language) -> str:
    """Returns the toolchain's version, or why this machine has none."""
    try:
        return language.version()
    except GraderError as error:
        return f"not available. {error}"


@cache
def language_version(name: str) -> str:
    return describe(language_named(name))
