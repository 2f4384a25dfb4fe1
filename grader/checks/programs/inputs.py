"""What one run of a whole program is given, from a scheme, a support file or a cases file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from grader.core.values import wire
from grader.languages.protocol.worker import Call
from grader.scheme.checks import PROGRAM
from grader.scheme.runs import FileFrom, Roll, RunSpec, check_run, rolls_of

MAX_FILE_MB = 16


class RunInput(Struct, frozen=True, omit_defaults=True):
    stdin: str = ""
    args: tuple[str, ...] = ()
    files: dict[str, bytes] | None = None
    """None under `stdin`, where files are not compared, and no exit with an error is required."""
    contains: tuple[str, ...] = ()
    matches: tuple[str, ...] = ()
    rejects: tuple[str, ...] = ()
    """These three are the run's own, and add to those of its check."""
    dice: tuple[Roll, ...] = ()

    @property
    def size(self) -> tuple[int, str]:
        """Orders runs from the simplest."""
        return self.as_arguments().size

    def as_arguments(self) -> Call:
        """Returns the run as a cases file stores it, and as a validator's `call` shows it."""
        if self.files is None:
            return Call(PROGRAM, [self.stdin])
        files = {name: _text_if_utf8(data) for name, data in self.files.items()}
        asked = {"contains": self.contains, "matches": self.matches, "rejects": self.rejects}
        kwargs = {"args": list(self.args), "files": wire.encode(files)}
        kwargs |= {name: list(texts) for name, texts in asked.items() if texts}
        if self.dice:
            kwargs["dice"] = [list(roll) for roll in self.dice]
        return Call(PROGRAM, [self.stdin], kwargs)

    @classmethod
    def from_arguments(cls, stored: Call) -> Self:
        stdin, keys = stored.args[0] if stored.args else "", stored.kwargs
        if not keys:
            return cls(stdin)
        asked = [tuple(keys.get(name, ())) for name in ("contains", "matches", "rejects")]
        dice = tuple(Roll(*roll) for roll in keys.get("dice", ()))
        files = _as_bytes(wire.decode(keys["files"]))
        return cls(stdin, tuple(keys["args"]), files, asked[0], asked[1], asked[2], dice)


def _text_if_utf8(data: bytes) -> str | bytes:
    text = data.decode(errors="ignore")
    return text if text.encode() == data else data


def _as_bytes(files: Mapping[str, str | bytes]) -> dict[str, bytes]:
    return {
        name: content.encode(errors="replace") if isinstance(content, str) else content
        for name, content in files.items()
    }


def frozen_run(run: RunSpec, folder: Path) -> RunInput:
    """Reads the files that a run names. Raises `ValueError` if the run cannot be made."""
    check_run(run)
    files = _as_bytes({name: _content(file, folder) for name, file in run.files.items()})
    asked = run.contains, run.matches, run.rejects
    return RunInput(run.stdin, tuple(run.arguments), files, *asked, tuple(rolls_of(run.dice)))


def _content(file: str | FileFrom, folder: Path) -> str | bytes:
    if isinstance(file, str):
        return file
    path = folder / file.path
    if not path.is_file() or path.stat().st_size > MAX_FILE_MB * 2**20:
        raise ValueError(f"`{file.path}` must be a file of at most {MAX_FILE_MB} MB")
    return path.read_bytes()


def generated_run(made: object) -> RunInput:
    """Freezes a run that the support file has made. Raises `ValueError` if it is not one."""
    match made:
        case str(text) | (str(text),):
            return RunInput(text)
        case ():
            return RunInput()
        case dict():
            return _run_from_keys(made)
    raise ValueError(f"it must be a text to type, or a dictionary, and is {made!r:.40}")


def _run_from_keys(keys: Mapping[str, Any]) -> RunInput:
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
        {name: _texts(value) for name, value in dict(entry).items()}
        for entry in ([dice] if isinstance(dice, dict) else dice)
    ]
    try:
        run = frozen_run(msgspec.convert(written, RunSpec), Path())
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    return replace(run, files=_as_bytes(files))


def _texts(values: object) -> list[str]:
    """Reads a list as a scheme would: one value is a list of one, and a number is its text."""
    return list(map(str, values if isinstance(values, list | tuple) else [values]))
