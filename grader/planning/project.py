"""Plans a scheme whose checks are on several files, one file at a time."""

import dataclasses

from msgspec.structs import replace

from grader.checks.plan import FilePlan, Plan
from grader.languages.programs.language import ToolLanguage
from grader.languages.registry import language_of_file, language_of_scheme
from grader.scheme.checks import SuiteCheck
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Locations
from grader.scheme.model import Scheme
from grader.scheme.project import counterpart, scheme_for
from grader.scheme.runs import is_plain_path


def check_files(scheme: Scheme, at: Locations) -> None:
    """Raises `InputError` for a check's `file` that the reference does not have."""
    language = language_of_scheme(scheme)
    for index, check in enumerate(scheme.checks):
        key = "checks", index, "file"
        if not check.file:
            continue
        if isinstance(check, SuiteCheck):
            raise at.error(
                key, "`file` has no effect on a suite", "Its tests import what they need."
            )
        if isinstance(language, ToolLanguage):
            cause = f"`file` has no effect on a check of work in {language.name}"
            raise at.error(key, cause, "Give each program a scheme of its own.")
        if not is_plain_path(check.file) or language_of_file(check.file) is not language:
            cause = f"`{check.file}` is not the path of a {language.name} file"
            raise at.error(key, cause, "Write it from the top of the project, as in `shop/tax.py`.")
        answer = counterpart(scheme.reference, scheme, check.file)
        if not (at.path.parent / answer).is_file():
            advice = (
                f"{scheme.reference} stands for {scheme.file}, and the other files lie round it."
            )
            raise at.error(key, f"the reference has no {answer}", advice)


def source_for(source: SchemeFile, file: str) -> SchemeFile:
    """Returns the scheme for one file, which need have no starter."""
    scheme = scheme_for(source.scheme, file)
    if scheme.starter and not (source.folder / scheme.starter).is_file():
        scheme = replace(scheme, starter=None)
    return dataclasses.replace(source, scheme=scheme)


def with_files(whole: Plan, parts: dict[str, Plan]) -> Plan:
    """Adds what planning has found for each file."""
    files = {
        file: FilePlan(
            tuple(sorted(part.functions)),
            part.starter,
            part.load_seconds,
            part.scheme.runs_program,
        )
        for file, part in parts.items()
    }
    main = parts.get(whole.scheme.file)
    return replace(whole, files=files, functions=main.functions if main else frozenset())
