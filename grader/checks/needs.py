"""Sets what a check needs beside what the scheme's languages offer."""

from collections.abc import Iterable, Iterator

from grader.languages.api import Language
from grader.languages.capabilities.base import Capability
from grader.languages.capabilities.running import Command
from grader.languages.registry import language_of_scheme, languages_accepted
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Key
from grader.scheme.model import Scheme

Need = tuple[str, type[Capability]]
"""A key of a check, and what a language must offer for it."""
_OTHER_KINDS = "examples", "compare", "pytest", "suite", "doctests", "function"


def require_capabilities(source: SchemeFile, key: Key, needs: Iterable[Need]) -> None:
    """Raises `InputError` if the scheme's own language lacks any of them."""
    language = language_of_scheme(source.scheme)
    for option, capability in _missing(needs, language):
        advice = "Remove it."
        if option in _OTHER_KINDS and issubclass(language.build_type, Command):
            advice = "Check the whole program, with `stdin` or `runs`."
        elif option in ("stdin", "runs") and not issubclass(language.build_type, Command):
            advice = "Say how to run it, with `commands: {run: ...}` at the top of the scheme."
        raise source.locations.error((*key, option), _cause(option, capability, language), advice)


def missing_from_other_languages(scheme: Scheme, needs: Iterable[Need]) -> Iterator[str]:
    """Yields a warning for each need that another language with a section of its own lacks."""
    needs = list(needs)
    for language in languages_accepted(scheme)[1:]:
        if language.section in scheme.sections:
            for option, capability in _missing(needs, language):
                cause = _cause(option, capability, language)
                yield f"{cause}, so work in {language.name} will not be graded."


def _missing(needs: Iterable[Need], language: Language) -> list[Need]:
    return [need for need in needs if not issubclass(language.build_type, need[1])]


def _cause(option: str, capability: type[Capability], language: Language) -> str:
    return f"`{option}` needs grader to {capability.does}, which it cannot do in {language.name}"
