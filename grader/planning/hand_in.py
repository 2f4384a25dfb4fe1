"""Refuses a `hand_in` that contradicts the rest of its scheme."""

from posixpath import basename, normpath

from grader.checks.kinds import kind_of
from grader.languages.python.project import NEVER_LOADED
from grader.scheme.hand_in import hand_in_line, is_handed_in
from grader.scheme.model import Scheme
from grader.scheme.project import file_of
from grader.scheme.runs import is_plain_path
from grader.scheme.yaml_file import Locations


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
    marked = [scheme.file, *(file_of(check, scheme) for check in scheme.checks)]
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
                raise at.error(("checks", index, kind.key), cause, advice)
