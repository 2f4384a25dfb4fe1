"""Writes an imported course as a scheme, or brings an earlier import up to date.

The source decides the keys that are listed here. Every other key, check and comment is staff's.
"""

import io
import os
from decimal import Decimal
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from grader.authoring.init.courses.course import Course
from grader.authoring.init.draft import ELSEWHERE
from grader.authoring.init.draft_text import SCHEMA_FILE
from grader.core.errors import InputError
from grader.core.values.decoding import decode_text
from grader.scheme.checks import given_keys
from grader.scheme.model import FORMAT
from grader.scheme.section import Section

FILES = "files"
"""The folder, beside the scheme, with copies of the course's files."""
_FROM_THE_SOURCE = {
    "checks": ("marks", "partial", "question", "run_as", "tests"),
    "manual": ("marks",),
}
_NEW = f"""\
# yaml-language-server: $schema={SCHEMA_FILE}
# Edit questions, points and tests in the source, and run `grader init` again.
# It keeps your own keys and checks, such as `hint`, `forbid`, `rubric` and `late`.
format: {FORMAT}
"""


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def earlier_import(path: Path, course: Course) -> CommentedMap | None:
    """Reads the scheme that is there, if any is. It must be an import of the same source."""
    if not path.exists():
        return None
    try:
        scheme = _yaml().load(decode_text(path.read_bytes()))
    except (YAMLError, OSError) as error:
        raise InputError(f"cannot be updated: {error}", "Nothing was written.", path) from None
    match scheme:
        case {"imported": {"source": str(source)}} if Path(source).name == course.source.name:
            return scheme  # type: ignore[no-any-return]
    cause = f"this already exists, and is no import of {course.source.name}"
    raise InputError(cause, ELSEWHERE, path)


def own_files(course: Course) -> dict[str, str]:
    """Names the reference and the starter, by their keys."""
    return {
        "reference": f"reference{course.source.suffix.lower()}",
        "starter": f"starter{Path(course.file).suffix}",
    }


def scheme_text(course: Course, folder: Path, earlier: CommentedMap | None = None) -> str:
    scheme = earlier if earlier is not None else _yaml().load(_NEW)
    before = scheme.get("imported", {})
    source = Path(os.path.relpath(course.source, folder.resolve())).as_posix()
    defaults = {
        "title": Path(course.file).stem,
        "file": course.file,
        "hand_in": [course.file, *course.hand_in],
        **own_files(course),
        "imported": {},
        "limits": {"seconds": 30, "memory_mb": 2048},
    }
    if earlier is None and "cell_errors" in course.python:
        defaults["python"] = {"cell_errors": course.python["cell_errors"]}
    for key, value in defaults.items():
        scheme.setdefault(key, value)
    for key in "seed", "seed_variable":
        if key in course.python:
            scheme.setdefault("python", {})[key] = course.python[key]
        else:
            scheme.get("python", {}).pop(key, None)
    given = [name for name in course.files if name not in course.hand_in]
    tops = list(dict.fromkeys(f"{FILES}/{name.partition('/')[0]}" for name in given))
    _update_paths(scheme, "provide", tops)
    _update_paths(scheme, "withhold", [f"{FILES}/{n}" for n in course.withheld if n in given])
    imported = set(map(str, before.get("questions", ())))
    _update_questions(scheme, "checks", list(course.checks), imported)
    _update_questions(scheme, "manual", list(course.manual), imported)
    questions = [part.id for part in course.checks] + [part.id for part in course.manual]
    scheme["imported"] = {"source": source, "questions": _yaml().seq(questions)}
    scheme["imported"]["questions"].fa.set_flow_style()
    _yaml().dump(scheme, text := io.StringIO())
    return text.getvalue()


def _update_paths(scheme: CommentedMap, key: str, paths: list[str]) -> None:
    own = [path for path in scheme.get(key) or () if not str(path).startswith(f"{FILES}/")]
    if own or paths:
        scheme[key] = [*paths, *own]
    else:
        scheme.pop(key, None)


def _update_questions(
    scheme: CommentedMap, key: str, questions: list[Section], imported: set[str]
) -> None:
    entries = {str(entry.get("id")): entry for entry in scheme.get(key) or ()}
    updated = []
    for question in questions:
        new = _plain(question)
        if new["id"] in entries and new["id"] not in imported:
            cause = f"the source has a question `{new['id']}`, and the scheme has one of its own"
            raise InputError(cause, "Nothing was written. Rename one of them.")
        entry = entries.pop(new["id"], CommentedMap())
        for name in set(_FROM_THE_SOURCE[key]) - new.keys():
            entry.pop(name, None)
        for name, value in new.items():
            # Staff may choose other cells, but a numbered question's number may have changed.
            is_numbered = name == "cells" and "otter-written" in str(entry.get(name))
            if name in _FROM_THE_SOURCE[key] or name not in entry or is_numbered:
                entry[name] = value
        updated.append(entry)
    updated += [entry for name, entry in entries.items() if name not in imported]
    if not updated:
        scheme.pop(key, None)
    elif not scheme.get(key) or list(map(id, updated)) != list(map(id, scheme[key])):
        scheme[key] = updated


def _plain(value: Any) -> Any:
    if isinstance(value, Section):
        keys = given_keys(value)
        last = ("setup", "code", "teardown", "tests")
        order = sorted(keys, key=lambda key: (None, *last).index(key if key in last else None))
        return {key: _plain(keys[key]) for key in order}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    is_block = isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable()
    return LiteralScalarString(value) if is_block else value
