"""Reads a scheme, and checks all that can be checked without running anything."""

import re
from decimal import Decimal
from functools import cache
from pathlib import Path
from posixpath import basename
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from grader.checks.kinds import kind_of
from grader.checks.needs import require_capabilities
from grader.core.errors import suggest
from grader.languages.programs.language import ToolLanguage
from grader.languages.registry import LANGUAGES, language_of_file, language_of_scheme
from grader.planning.hand_in import check_hand_in
from grader.planning.project import check_files
from grader.planning.staff_files import named_files
from grader.scheme.checks import (
    AnyCheck,
    Check,
    CheckError,
    Commands,
    SuiteCheck,
    given_keys,
    typed_check,
    written_check,
)
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Key, Locations
from grader.scheme.model import FORMAT, CommonKeys, Repairs, Scheme
from grader.scheme.policy import COLUMNS, Criterion, late_rule
from grader.scheme.section import Section
from grader.scheme.yaml_file import read_yaml

_FILE = re.compile(r"([^./\\:\0][^/\\:\0]*/)*[^/\\\0]*")


@cache
def written_form() -> type[CommonKeys]:
    """Returns the type that a scheme's file must fit: the common keys, and each language's."""
    fields: list[Any] = [("checks", Annotated[tuple[written_check(), ...], Meta(min_length=1)])]  # type: ignore[misc]
    sections = {language.section: language.options for language in LANGUAGES if language.options}
    fields += [(key, options | None, None) for key, options in sections.items()]
    about = Meta(description="Builds and runs work in any other language, or by a Makefile")
    fields.append(("commands", Annotated[Commands | None, about], None))
    return msgspec.defstruct("Scheme", fields, bases=(CommonKeys,), frozen=True, kw_only=True)  # type: ignore[return-value]


def load_scheme(path: Path) -> SchemeFile:
    written, at = read_yaml(path, written_form(), FORMAT)
    keys = msgspec.structs.asdict(written)
    common = {name: keys.pop(name) for name in CommonKeys.__struct_fields__}
    common["checks"] = tuple(_typed(check, at, i) for i, check in enumerate(common["checks"]))
    sections = {key: msgspec.to_builtins(section) for key, section in keys.items() if section}
    scheme = Scheme(**common, sections=sections)
    more = language_of_scheme(scheme).files_to_provide(scheme)
    scheme = msgspec.structs.replace(scheme, provide=(*scheme.provide, *more))
    for key, name in named_files(scheme).items():
        _check_exists(at, key, name)
    _check_language(at, scheme)
    if isinstance(scheme.repairs, Repairs):
        _check_marks(at, ("repairs", "cost"), scheme.repairs.cost)
    _check_extra_cap(at, scheme)
    check_files(scheme, at)
    check_hand_in(scheme, at)
    source = SchemeFile(scheme, at)
    earlier: list[str] = []
    for index, check in enumerate(scheme.checks):
        _check(at, ("checks", index), check, scheme, earlier)
        require_capabilities(source, ("checks", index), kind_of(check).needs())
        earlier.append(check.id)
    _check_manual(at, scheme)
    if scheme.late:
        late_rule(scheme.late, at)
    return source


def _typed(written: Section, at: Locations, index: int) -> AnyCheck:
    try:
        return typed_check(given_keys(written))
    except CheckError as error:
        raise at.error(("checks", index, error.key), str(error), error.advice) from None


def _check_language(at: Locations, scheme: Scheme) -> None:
    language = language_of_scheme(scheme)
    suites = {i: check for i, check in enumerate(scheme.checks) if isinstance(check, SuiteCheck)}
    advice = "Give a name such as `lab1.py`, `lab1.ipynb` or `src/lab1.py`, with no `..`."
    if not _FILE.fullmatch(scheme.file) or not basename(scheme.file).strip("."):
        raise at.error(("file",), f"`{scheme.file}` is not the name of a file to hand in", advice)
    if not (language_of_file(scheme.file) or "commands" in scheme.sections or suites):
        names = " or ".join(known.name for known in LANGUAGES)
        advice += " Any other file needs `commands` to run it, or a `suite` that reads it."
        raise at.error(("file",), f"`{scheme.file}` is not the name of a {names} file", advice)
    for index, check in suites.items():
        if check.commands and not isinstance(language, ToolLanguage):
            cause = f"a suite for work in {language.name} cannot have `commands`"
            raise at.error(("checks", index, "commands"), cause, "Remove them.")
    if language_of_file(scheme.reference) and not language.is_code(scheme.reference):
        cause = f"the reference must be in {language.name}, as {scheme.file} is"
        raise at.error(("reference",), cause, "Correct `reference` or `file`.")


def _check_exists(at: Locations, key: Key, name: str) -> None:
    path = at.path.parent / name
    try:
        may_be_folder = "provide" in key or "suite" in key or key[1:] == ("reference",)
        if path.is_file() or (may_be_folder and path.is_dir()):
            return
        if "pytest" in key and path.is_dir():
            advice = "Use `suite` in place of `pytest`: it runs a folder of the course's tests."
            raise at.error(key, f"`{name}` is a folder, and `pytest` takes one file", advice)
        if ("pytest" in key or "suite" in key) and re.search(r"[*?]", name):
            advice = "Use `suite`, and give it the tests' folder or a list of their files."
            raise at.error(key, f"`{name}` is a pattern, and not the name of a file", advice)
        beside = sorted(other.name for other in path.parent.glob("*") if other.is_file())[:20]
    except (OSError, ValueError):
        beside = []
    advice = f"Paths are relative to the scheme and use `/`. {suggest(path.name, beside)}"
    raise at.error(key, f"there is no file `{name}`", advice.strip())


def _check_marks(at: Locations, key: Key, marks: Decimal) -> None:
    if not 0 <= marks <= 10**6 or marks != round(marks, 4):
        advice = "Give a number from 0 to 1000000, with at most four decimal places."
        raise at.error(key, f"`{marks}` is not a usable number of marks", advice)


def _check_extra_cap(at: Locations, scheme: Scheme) -> None:
    if scheme.extra_cap is None:
        return
    _check_marks(at, ("extra_cap",), scheme.extra_cap)
    if not any(part.extra for parts in (scheme.checks, scheme.manual) for part in parts):
        advice = "Give a check or a manual criterion `extra: true`, or remove it."
        raise at.error(("extra_cap",), "there is no extra credit to cap", advice)


def _check_manual(at: Locations, scheme: Scheme) -> None:
    def heading(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    taken = {heading(name): "a column of adjustments.csv" for name in (*COLUMNS, "notes")}
    for check in scheme.checks:
        taken |= dict.fromkeys([heading(check.id), heading(f"override {check.id}")], "a check")
    for index, criterion in enumerate(scheme.manual):
        _check_marks(at, ("manual", index, "marks"), criterion.marks)
        if other := taken.get(heading(criterion.id)):
            cause = f"`{criterion.id}` is already the name of {other}"
            raise at.error(("manual", index, "id"), cause, "Rename this criterion.")
        taken[heading(criterion.id)] = "another criterion"
        _check_rubric(at, ("manual", index), criterion)


def _check_rubric(at: Locations, key: Key, criterion: Criterion) -> None:
    for index, item in enumerate(criterion.rubric):
        place = (*key, "rubric", index)
        if any(item.id == earlier.id for earlier in criterion.rubric[:index]):
            raise at.error((*place, "id"), f"duplicate item id `{item.id}`", "Rename one of them.")
        _check_marks(at, (*place, "marks"), abs(item.marks))
        if abs(item.marks) > criterion.marks:
            cause = f"`{item.id}` is worth {item.marks}, in a criterion of {criterion.marks}"
            raise at.error((*place, "marks"), cause, "Correct one of them.")
    marks = [item.marks for item in criterion.rubric]
    if marks and min(marks) < 0 < max(marks) and not criterion.start:
        cause = "some of its items add marks and others take them away"
        raise at.error((*key, "rubric"), cause, "Add `start: full` or `start: zero` beside it.")


def _check(at: Locations, key: Key, check: Check, scheme: Scheme, earlier: list[str]) -> None:
    if check.id in earlier:
        raise at.error((*key, "id"), f"duplicate check id `{check.id}`", "Rename one of them.")
    _check_marks(at, (*key, "marks"), check.marks)
    for needed in check.needs:
        if needed not in earlier:
            cause = f"`{needed}` is not an earlier check"
            raise at.error((*key, "needs"), cause, suggest(needed, earlier) or "Move it above.")
    kind = kind_of(check)
    if kind.support_names and not scheme.support:
        name = next(iter(kind.support_names))
        advice = "Add `support: FILE.py` at the top of the scheme, and define it there."
        raise at.error((*key, name), f"`{name}` needs a support file", advice)
    kind.validate(at, key)
