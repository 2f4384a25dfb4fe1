"""The languages that work may be in. Nothing else outside a language imports it, but `init`."""

import re
from functools import cache

from grader.core.errors import GraderError
from grader.languages.api import Assignment, Language, Submission
from grader.languages.c.language import C, Cpp
from grader.languages.java.language import Java
from grader.languages.programs.plain_files import PlainFiles, kind_of_file
from grader.languages.python.language import Python
from grader.languages.reader import Reader
from grader.languages.scala.language import Scala
from grader.languages.timeout import analysis_timeout
from grader.scheme.model import Scheme

PYTHON = Python()
LANGUAGES: tuple[Language, ...] = (
    PYTHON,
    Scala(),
    C(PYTHON),
    Cpp(PYTHON),
    Java(PYTHON),
)


def language_of_file(path: str) -> Language | None:
    return next((language for language in LANGUAGES if path.endswith(language.suffixes)), None)


def reader_for(path: str) -> Reader:
    """Returns the reader for one of staff's files. Their tests and hooks are always Python."""
    return (language_of_file(path) or PYTHON).reader


def language_of_scheme(scheme: Scheme) -> Language:
    """Returns the language of the scheme's `file`, which is also that of its reference."""
    if "commands" in scheme.sections:
        from grader.languages.programs.commands import commands_of, tools_of

        return _language_for(kind_of_file(scheme.file), tools_of(commands_of(scheme)))
    return language_of_file(scheme.file) or _language_for(kind_of_file(scheme.file), None)


@cache
def _language_for(kind: str, tools: tuple[str, ...] | None) -> Language:
    """Makes the language of a scheme with `commands`, or with a file in no language of ours."""
    from grader.languages.programs.commands import ByCommands

    if tools is None:
        return PlainFiles(kind, PYTHON)
    return ByCommands(kind, tools, language_of_file(kind), PYTHON)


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
    if made := re.fullmatch(r"(.+) files(?: \(([\w.+, -]*)\))?", name):
        tools = None if made[2] is None else tuple(filter(None, made[2].split(", ")))
        return _language_for(made[1], tools)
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
