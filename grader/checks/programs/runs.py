"""One run of a whole program, as a `Call`.

Its one argument is what is typed. A run of `runs` also has keywords, and only then are its files
compared, and must it exit with an error wherever the reference does.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from grader.core.values import wire
from grader.languages.protocol.program_runner import files_of
from grader.languages.protocol.worker import Call
from grader.scheme.model import PROGRAM, Check
from grader.scheme.runs import FileFrom, Run, check_run, rolls_of

MAX_FILE_MB = 16


class Given(NamedTuple):
    """What a run is given and what is asked of it, by the run itself and by its check."""

    stdin: str
    args: list[str]
    files: dict[str, bytes]
    contains: list[str]
    matches: list[str]
    rejects: list[str]
    is_whole: bool
    """Whether its files count, and an exit with an error is required of it as of the reference."""


def call_of(run: Run, folder: Path) -> Call:
    """Freezes a run, with the files that it names. Raises `ValueError` if it cannot be made."""
    check_run(run)
    files = {name: _content(each, folder) for name, each in run.files.items()}
    asked = {"contains": run.contains, "matches": run.matches, "rejects": run.rejects}
    kwargs = {"args": run.arguments, "files": wire.encode(files)}
    kwargs |= {name: list(texts) for name, texts in asked.items() if texts}
    if run.dice:
        kwargs["dice"] = [list(roll) for roll in rolls_of(run.dice)]
    return Call(PROGRAM, [run.stdin], kwargs)


def _content(file: str | FileFrom, folder: Path) -> str | bytes:
    if isinstance(file, str):
        return file
    path = folder / file.path
    if not path.is_file() or path.stat().st_size > MAX_FILE_MB * 2**20:
        raise ValueError(f"`{file.path}` must be a file of at most {MAX_FILE_MB} MB")
    data = path.read_bytes()
    text = data.decode(errors="ignore")
    return text if text.encode() == data else data


def generated_call(keys: Mapping[str, Any]) -> Call:
    """Freezes a run that the support file has made. Raises `ValueError` if it is not one."""
    files = keys.get("files", {})
    if not isinstance(files, dict) or not all(isinstance(x, str | bytes) for x in files.values()):
        raise ValueError("`files` must give the text or the bytes of each file")
    written = {**keys, "files": dict.fromkeys(files, "")}
    for name in ("args", "contains", "matches", "rejects"):
        written[name] = _texts(keys.get(name, []))
    if isinstance(keys.get("args"), str):
        written["args"] = keys["args"]
    dice = keys.get("dice", [])
    written["dice"] = [
        {name: _texts(value) for name, value in dict(each).items()}
        for each in ([dice] if isinstance(dice, dict) else dice)
    ]
    try:
        call = call_of(msgspec.convert(written, Run), Path())
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    return Call(PROGRAM, call.args, call.kwargs | {"files": wire.encode(files)})


def _texts(values: object) -> list[str]:
    """Reads a list as a scheme would: one value is a list of one, and a number is its text."""
    return list(map(str, values if isinstance(values, list | tuple) else [values]))


def given_to(call: Call, spec: Check) -> Given:
    own = call.kwargs
    return Given(
        call.args[0] if call.args else "",
        own.get("args", []),
        files_of(own) if own else {},
        [*spec.contains, *own.get("contains", ())],
        [*spec.matches, *own.get("matches", ())],
        [*spec.rejects, *own.get("rejects", ())],
        bool(own),
    )


def has_transcript(call: Call, spec: Check) -> bool:
    """Tells whether it takes more than the plain comparison of output, which a `stdin` has."""
    if not spec.runs_program:
        return False
    options = spec.exact, spec.ignore, spec.contains, spec.matches, spec.rejects
    return bool(call.kwargs) or any(options) or spec.tolerance is not None
