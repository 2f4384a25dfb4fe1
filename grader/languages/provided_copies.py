"""Finds a student's copies of the files that the course provides, wherever they lie."""

import re
from collections import defaultdict
from collections.abc import Mapping
from posixpath import basename

from grader.languages.api import Assignment
from grader.scheme.hand_in import is_handed_in
from grader.scheme.project import project_files

_DEFINITION = re.compile(rb"^(?:(?:async )?def |class )?(\w+) *[(:=]", re.MULTILINE)


def replaced_copies(files: Mapping[str, bytes], assignment: Assignment) -> dict[str, bytes]:
    """Returns the course's version of each copy in a submission, by the path of the copy."""
    by_name: dict[str, list[str]] = defaultdict(list)
    for name in assignment.provided:
        by_name[basename(name)].append(name)
    replaced = {}
    for path, data in files.items():
        names = by_name.get(basename(path), [])
        if len(names) > 1 or basename(path) == "__init__.py":
            names = [name for name in names if f"/{path}".endswith(f"/{name}")]
        if not names or names == ["__init__.py"] or _is_students_own(path, assignment):
            continue
        original = assignment.provided[max(names, key=len)]
        # A module that only shares its name with the course's, as `utils.py` may, is no copy.
        if not path.endswith(".py") or _defined_names(data) & _defined_names(original):
            replaced[path] = original
    return replaced


def _is_students_own(path: str, assignment: Assignment) -> bool:
    """Returns True if the scheme asks for the file, at whatever depth it was handed in."""
    scheme, parts = assignment.scheme, path.split("/")
    asked_for = scheme.file, *project_files(scheme)
    endings = ("/".join(parts[start:]) for start in range(len(parts)))
    return any(ending in asked_for or is_handed_in(ending, scheme) for ending in endings)


def _defined_names(source: bytes) -> set[bytes]:
    return set(_DEFINITION.findall(source)) - {b"try", b"else", b"finally", b"except", b"print"}
