"""The languages that submissions may be in."""

from functools import cache

from grader.core.errors import GraderError
from grader.languages.base import Assignment, Language, Submission
from grader.languages.python.language import Python
from grader.languages.scala.language import Scala
from grader.languages.timeout import analysis_timeout

PYTHON = Python()
LANGUAGES: tuple[Language, ...] = (PYTHON, Scala())


def language_of(submission: Submission, assignment: Assignment) -> Language:
    """Chooses the language that has most of the work. The earlier one wins a tie."""
    present = [each for each in LANGUAGES if each.has_work(submission, assignment)]
    if len(present) < 2:
        return present[0] if present else PYTHON

    def amount(language: Language) -> tuple[int, bool]:
        """Counts the functions that are written, and then whether anything at all is."""
        files = language.work(submission, assignment)
        return len(set[str]().union(*files)), bool(files)

    with analysis_timeout():
        return max(present, key=amount)


def language_named(name: str) -> Language:
    return next((each for each in LANGUAGES if each.name == name), PYTHON)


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
