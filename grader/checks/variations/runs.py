"""More runs of a program, made from the scheme's own by changing what they are given."""

import random
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from grader.checks.programs.comparison import is_text
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.screen import lines_of
from grader.checks.variations.arguments import number_between

_WORD = re.compile(r"\S+")
_SEPARATOR = re.compile(r"([,;\t|])")


def vary_runs(runs: Sequence[RunInput], rejects: Sequence[str], count: int) -> list[RunInput]:
    """Changes one thing in each: a word that is typed, a number among the arguments, or a file."""
    chooser = random.Random(0)
    typed = vary_typing([run.stdin for run in runs], 4 * count)
    found = []
    for _ in range(count):
        run = chooser.choice(runs)
        bad = [*rejects, *run.rejects]
        alike = [text for text in typed if _outline(text, bad) == _outline(run.stdin, bad)]
        options = [replace(run, stdin=chooser.choice(alike))] if alike else []
        options += _with_other_arguments_or_files(run, runs, chooser)
        found += chooser.sample(options, min(len(options), 1))
    return found


def vary_typing(texts: Sequence[str], count: int) -> list[str]:
    """Varies a program's input, changing a word or number to one like those seen in its place."""
    chooser = random.Random(0)
    rows = [[_token(word) for word in _WORD.findall(text)] for text in texts]
    found: dict[str, None] = {}
    for _ in range(count * 3):
        text = chooser.choice([*texts, *list(found)[-20:]])
        if words := list(_WORD.finditer(text)):
            index = chooser.randrange(len(words))
            word, kind = words[index], type(_token(words[index][0]))
            seen = [row[index] for row in rows if index < len(row) and type(row[index]) is kind]
            new = chooser.choice(seen) if kind is str else number_between(seen, chooser)
            found[f"{text[: word.start()]}{new}{text[word.end() :]}"] = None
    return [text for text in found if text not in texts][:count]


def _token(word: str) -> int | float | str:
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d+)?", word):
        return float(word) if "." in word else int(word)
    return word


def _outline(typed: str, bad: Sequence[str]) -> list[bool]:
    return [line in bad for line in lines_of(typed)]


def _with_other_arguments_or_files(
    run: RunInput, runs: Sequence[RunInput], chooser: random.Random
) -> Iterator[RunInput]:
    args, files = run.args, run.files or {}
    for index, argument in enumerate(args):
        if re.fullmatch(r"-?[0-9.]+", argument):
            seen = [other.args[index] for other in runs if len(other.args) == len(args)]
            if others := vary_typing(seen, 5):
                yield replace(run, args=(*args[:index], chooser.choice(others), *args[index + 1 :]))
    for name, data in files.items():
        if is_text(data) and data.count(b"\n") > 1:
            other_rows = with_other_rows(data.decode(), chooser).encode()
            yield replace(run, files=files | {name: other_rows})


def with_other_rows(text: str, chooser: random.Random) -> str:
    """Keeps the first line, which may be a header, and draws other cells from their columns."""
    first, *rest = (line.removesuffix("\r") for line in lines_of(text)[:50])
    rows = [_SEPARATOR.split(line) for line in rest]
    lines = [first]
    for _ in range(chooser.randint(1, len(rows) + 2)):
        row = chooser.choice(rows)
        # A quoted cell may hold a separator, so its row is left whole.
        alike = [other for other in rows if other[1::2] == row[1::2] and '"' not in "".join(other)]
        cells = [_like(column, chooser) for column in zip(*alike, strict=True)]
        lines.append("".join(cells if row in alike else row))
    return "".join(f"{line}\n" for line in lines)


def _like(column: Sequence[str], chooser: random.Random) -> str:
    cell = chooser.choice(column)
    numbers = [int(cell) for cell in column if re.fullmatch(r"-?(0|[1-9][0-9]{0,8})", cell)]
    if len(numbers) == len(column) and chooser.random() < 0.5:
        return str(chooser.randint(min(numbers), max(numbers)))
    return cell
