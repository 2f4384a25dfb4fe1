"""The course as it is for one file of a project."""

import dataclasses
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from grader.checks.context import Context
from grader.scheme.project import file_of, scheme_for

_parts: WeakKeyDictionary[Context, dict[str, Context]] = WeakKeyDictionary()


def for_file(whole: Context, file: str | None) -> Context:
    """Returns a context with only that file's checks. None is the scheme's own file."""
    if not whole.plan.files:
        return whole
    parts, file = _parts.setdefault(whole, {}), file or whole.plan.scheme.file
    if file not in parts:
        parts[file] = _part(whole, file)
    parts[file].explain_fully = whole.explain_fully
    return parts[file]


def _part(whole: Context, file: str) -> Context:
    scheme, own = whole.plan.scheme, whole.plan.files[file]
    # A bundle's scheme lacks the hidden checks, so their files are taken from the plan.
    every_file = tuple(dict.fromkeys([scheme.file, *whole.plan.files]))
    plan = replace(
        whole.plan,
        scheme=replace(scheme_for(scheme, file), project=every_file),
        checks=tuple(check for check in whole.plan.checks if file_of(check.spec, scheme) == file),
        functions=frozenset(own.functions),
        starter=own.starter,
        files={},
    )
    part = Context(plan, whole.folder, whole.sandbox)
    part.assignment = dataclasses.replace(
        part.assignment, load_seconds=own.load_seconds, whole_program=own.whole_program
    )
    return part
