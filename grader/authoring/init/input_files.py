"""Pairs a course's files of input with those of expected output, by their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from grader.core.values.text import plural
from grader.planning.staff_files import files_at
from grader.scheme.backups import is_backup

_OUTPUT_SUFFIXES = ".out", ".ans", ".expected"
_ROLE = re.compile(
    r"(?<![a-z])(?:(?P<input>(?:std)?in|inputs?)"
    r"|(?:expected[-_. ]?)?(?:(?:std)?out|outputs?)|ans|answers?|expected)(?![a-z])"
)
_MOST_NAMED = 10


def files_under(tests: Path) -> list[Path]:
    """Lists a folder's files, without hidden ones and backups, or else the one file."""
    if not tests.is_dir():
        return [tests]
    names = (path.relative_to(tests).as_posix() for path in files_at(tests))
    return [tests / name for name in names if not is_backup(name) and "/." not in f"/{name}"]


def paired_inputs(tests: Path) -> dict[Path, list[Path]]:
    """Returns each file of input, with the files that hold its output.

    An `.in` file is always input. Any other, such as `input2.txt` or `in/2.txt`, may be mere data,
    so it counts only if a path that differs in that word alone holds output.
    """
    paths = files_under(tests)
    inputs: dict[str, list[Path]] = defaultdict(list)
    outputs: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        name = path.relative_to(tests).as_posix().lower()
        if path.suffix != ".py" and (roles := list(_ROLE.finditer(name))):
            (inputs if roles[-1]["input"] else outputs)[_ROLE.sub("*", name)].append(path)
    pairs = {same[0]: outputs[key] for key, same in inputs.items() if len(same) == 1}
    pairs = {path: expected for path, expected in pairs.items() if expected}
    for path in paths:
        if path.suffix == ".in":
            beside = list(filter(Path.is_file, map(path.with_suffix, _OUTPUT_SUFFIXES)))
            pairs[path] = beside or pairs.get(path, [])
    return dict(sorted(pairs.items()))


def unused_text(paths: Sequence[Path], top: Path, why: str) -> str:
    names = ", ".join(path.relative_to(top).as_posix() for path in paths[:_MOST_NAMED])
    more = ", ..." if len(paths) > _MOST_NAMED else ""
    return f"No check was drafted from {plural(len(paths), 'file')}: {names}{more}. {why}"
