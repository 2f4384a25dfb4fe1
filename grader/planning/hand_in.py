"""Refuses a `hand_in` that contradicts the rest of its scheme."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from posixpath import basename, join, normpath

from grader.checks.kinds import kind_of
from grader.checks.planned import PlannedCheck
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.shared_files import suite_files
from grader.languages.answer_files import course_modules
from grader.languages.registry import language_of_file
from grader.scheme.checks import StudentTestsCheck
from grader.scheme.file import SchemeFile
from grader.scheme.hand_in import NEVER_LOADED, hand_in_line, is_handed_in, reference_files
from grader.scheme.locations import Locations
from grader.scheme.model import Scheme
from grader.scheme.project import file_of, home_of
from grader.scheme.runs import is_plain_path


def check_hand_in(scheme: Scheme, at: Locations) -> None:
    """Raises `InputError` if any file would be both the students' and the course's."""
    if not scheme.hand_in:
        return
    for index, pattern in enumerate(scheme.hand_in):
        key = "hand_in", index
        if not is_plain_path(normpath(pattern).replace("*", "x").replace("?", "x")):
            advice = "Write it from the top of a submission, as in `lab.py` or `shop/*.py`."
            raise at.error(key, f"`{pattern}` is not a path in a submission", advice)
        if NEVER_LOADED.fullmatch(basename(pattern)):
            cause = f"a student's {basename(pattern)} is never loaded, since it could forge a mark"
            raise at.error(key, cause, "Remove it from `hand_in`.")
    marked = [
        check.student_tests if isinstance(check, StudentTestsCheck) else file_of(check, scheme)
        for check in scheme.checks
    ]
    # Students may be asked for tests alone.
    if not all(check.reads_files for check in scheme.checks):
        marked.insert(0, scheme.file)
    elif any(isinstance(check, StudentTestsCheck) for check in scheme.checks):
        marked = [file for file in marked if file != scheme.file]
    if missing := [file for file in marked if not is_handed_in(file, scheme)]:
        advice = f"Write: {hand_in_line([*missing, *scheme.hand_in])}"
        raise at.error(("hand_in",), f"{missing[0]} is marked, but is not under `hand_in`", advice)
    for index, name in enumerate(scheme.provide):
        if is_handed_in(basename(normpath(name)), scheme):
            cause = f"{name} is under both `provide` and `hand_in`"
            advice = "Keep it under `hand_in` if students write it, or else under `provide`."
            raise at.error(("provide", index), cause, advice)
    for index, check in enumerate(scheme.checks):
        kind = kind_of(check)
        for name in map(normpath, kind.paths):
            if is_handed_in(name, scheme):
                cause = f"{name} is under `hand_in`, so it cannot hold the course's tests"
                advice = "Narrow `hand_in`, or give the course's tests another name."
                raise at.error(("checks", index, check.key), cause, advice)


def refuse_answers_left_to_the_course(source: SchemeFile, checks: Sequence[PlannedCheck]) -> None:
    """Raises `InputError` if a module that `hand_in` omits defines what students are to write."""
    scheme, folder = source.scheme, source.folder
    modules = course_modules(scheme, folder)
    if not modules:
        return
    own = _definitions(reference_files(scheme, folder).values())
    asked = _definitions([folder / scheme.starter] if scheme.starter else []) - own
    tested = []
    for check in checks:
        asked.update(check.spec.follow_through)
        if check.has_cases:
            asked.update(check.called)
        # Tests may well use a class of the course's, along with something of the student's.
        if own.isdisjoint(check.marked):
            asked.update(check.marked)
            if isinstance(check, PlannedSuite) and not check.marked:
                code = " ".join(suite_files(scheme).code(check.suite).values())
                tested.append(set(re.findall(r"\w+", code)))
    for name, path in modules.items():
        # A suite that never names the module can reach it only through the student's file.
        through_work = set().union(*(words for words in tested if path.stem not in words))
        if answers := sorted((asked | through_work) & _definitions([path])):
            cause = (
                f"{name} is not under `hand_in`, so students would be given it, but it defines "
                f"`{answers[0]}`, which they are to write"
            )
            line = hand_in_line([*scheme.hand_in, _in_submission(name, scheme)])
            advice = f"If it is meant for them, list it under `provide`. Otherwise write: {line}"
            raise source.locations.error(("hand_in",), cause, advice)


def _in_submission(module: str, scheme: Scheme) -> str:
    return join(home_of(scheme.file), module)


def _definitions(paths: Iterable[Path]) -> set[str]:
    """Names the top-level functions and classes that the files are known to define."""
    names: set[str] = set()
    for path in paths:
        if language := language_of_file(path.name):
            with suppress(SyntaxError, ValueError):
                code = language.reader.code_in(path.read_bytes())
                names |= language.reader.signatures(code).defined
    return names
