"""What a scheme may say about one run of a whole program, and about fixed dice."""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, field

from grader.core.values.text import printable
from grader.scheme.section import Section

ONE_TEXT = 'Write all that is typed in one run as one text, such as "3\\n4\\n".'
Ignorable = Literal[
    "case",
    "spacing",
    "line-breaks",
    "punctuation",
    "words",
    "output",
    "status",
    "files",
    "extra-files",
    "column-order",
    "row-numbers",
]
OF_TABLES = frozenset({"column-order", "row-numbers"})
"""What can be ignored in a table. All the rest is of a program's run."""
Contains = Annotated[
    tuple[str, ...], Meta(description="Texts that the output must hold; the rest of it is free")
]
Matches = Annotated[
    tuple[str, ...], Meta(description="Regular expressions that must be found in the output")
]
Rejects = Annotated[
    tuple[str, ...], Meta(description="Bad lines of input, after which the program must ask again")
]
_FOR_A_SHELL = frozenset({"<", ">", ">>", "|"})
_RANGE = re.compile(r"(?:(-?[0-9]{1,15}) *\.\. *)?(-?[0-9]{1,15})")


class Dice(Section, frozen=True, kw_only=True):
    rolls: Annotated[
        tuple[str, ...], Meta(min_length=1, description="What `random` gives, in order")
    ]
    of: Annotated[
        tuple[str, ...],
        Meta(description="What could come up: `1..6`, or a list. Without it, rolls are fractions"),
    ] = ()


class FileFrom(Section, frozen=True, kw_only=True):
    path: Annotated[str, Meta(description="A file, relative to the scheme")] = field(name="from")


class RunSpec(Section, frozen=True, kw_only=True):
    args: Annotated[
        str | tuple[str, ...], Meta(description="Command-line arguments: a list, or as in a shell")
    ] = ()
    stdin: Annotated[str, Meta(description="What is typed")] = ""
    files: Annotated[
        dict[str, str | FileFrom], Meta(description="Put in the program's folder first, by name")
    ] = {}
    contains: Contains = ()
    matches: Matches = ()
    rejects: Rejects = ()
    dice: tuple[Dice, ...] = ()

    @property
    def arguments(self) -> list[str]:
        """Splits `args` as a shell would. Raises `ValueError` at a quote that is left open."""
        return shlex.split(self.args) if isinstance(self.args, str) else list(self.args)


class Roll(NamedTuple):
    """One draw, as a worker is told of it."""

    position: float
    """Among the faces, from 0. With no faces, it is the fraction itself."""
    faces: int
    name: str
    is_named: bool = False
    """Whether the faces are names, or in no order that every student would share."""


def rolls_of(dice: tuple[Dice, ...]) -> list[Roll]:
    """Lists every draw in order. Raises `ValueError`, with a sentence for staff."""
    return [_roll(roll, group.of) for group in dice for roll in group.rolls]


def dice_text(rolls: Sequence[Roll]) -> str:
    return printable(", ".join(roll.name for roll in rolls), 300)


def _roll(roll: str, of: tuple[str, ...]) -> Roll:
    if not of:
        if not re.fullmatch(r"0|0?\.[0-9]+", roll):
            raise ValueError(f"the roll `{roll}` is no fraction below 1, so it needs `of`")
        return Roll(float(roll), 0, roll)
    if len(of) == 1:
        if not (ends := _RANGE.fullmatch(of[0])):
            raise ValueError(f"`of` cannot be `{of[0]}`")
        faces = range(int(ends[1] or 1), int(ends[2]) + 1)
        if not re.fullmatch(r"-?[0-9]{1,15}", roll) or int(roll) not in faces:
            raise ValueError(f"the roll `{roll}` is not one of {of[0]}")
        return Roll(faces.index(int(roll)), len(faces), roll)
    if roll not in of:
        raise ValueError(f"the roll `{roll}` is not one of {', '.join(of)}")
    if all(re.fullmatch(r"-?[0-9]{1,15}", face) for face in of):
        ordered = tuple(sorted(of, key=int))
        return Roll(ordered.index(roll), len(of), roll, is_named=ordered != of)
    return Roll(of.index(roll), len(of), roll, is_named=True)


def check_run(run: RunSpec) -> None:
    """Raises `ValueError`, with a sentence for staff, if the run cannot be made."""
    rolls_of(run.dice)
    if any("\0" in argument for argument in run.arguments):
        raise ValueError("an argument cannot hold a NUL character")
    if isinstance(run.args, str):
        unquoted = [word for word in run.arguments if word in run.args.split()]
        if signs := _FOR_A_SHELL.intersection(unquoted):
            raise ValueError(f"no shell runs `args`, so `{min(signs)}` must be in quotes")
        if run.args.startswith(("python ", "python3 ")):
            raise ValueError("`args` is only what comes after the program's name")
    for name in run.files:
        if not is_plain_path(name):
            raise ValueError(f"`{name}` is not a path inside the program's folder")
        if any(parent.as_posix() in run.files for parent in PurePosixPath(name).parents):
            raise ValueError(f"the folder of `{name}` is also given as a file")
    if not all(text.strip() for text in (*run.contains, *run.matches)):
        raise ValueError("every output holds an empty text")
    for pattern in run.matches:
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"`{pattern}` is not a regular expression: {error}") from None


def is_plain_path(name: str) -> bool:
    """Returns True for a relative path with `/`, which stays inside its folder."""
    parts = name.split("/")
    is_short = all(len(part.encode(errors="replace")) <= 255 for part in parts)
    return is_short and not {"", ".", ".."} & set(parts) and not re.search(r"[\\:\0]", name)
