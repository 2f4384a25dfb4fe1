"""More runs of a program, made from the scheme's own by changing what they are given."""

import random
import re
from collections.abc import Sequence

from grader.authoring.audit.variations import vary_typing
from grader.checks.programs.screen import lines_of
from grader.core.values import wire
from grader.languages.protocol.worker import Call
from grader.scheme.model import PROGRAM

_SEPARATOR = re.compile(r"([,;\t|])")


def vary_runs(calls: Sequence[Call], rejects: Sequence[str], count: int) -> list[Call]:
    """Changes one thing in each: a word that is typed, a number among the arguments, or a file."""
    chooser = random.Random(0)
    texts = [call.args[0] for call in calls]
    typed = vary_typing(texts, 4 * count)
    found = []
    for _ in range(count):
        call = chooser.choice(calls)
        bad = [*rejects, *call.kwargs.get("rejects", ())]
        alike = [text for text in typed if _outline(text, bad) == _outline(call.args[0], bad)]
        options = [Call(PROGRAM, [chooser.choice(alike)], call.kwargs)] if alike else []
        for keywords in _other_keywords(call, calls, chooser) if call.kwargs else ():
            options.append(Call(PROGRAM, call.args, call.kwargs | keywords))
        found += chooser.sample(options, min(len(options), 1))
    return found


def _outline(typed: str, bad: Sequence[str]) -> list[bool]:
    return [line in bad for line in lines_of(typed)]


def _other_keywords(
    call: Call, calls: Sequence[Call], chooser: random.Random
) -> list[dict[str, wire.Wire]]:
    changes: list[dict[str, wire.Wire]] = []
    args = call.kwargs["args"]
    for index, argument in enumerate(args):
        if re.fullmatch(r"-?[0-9.]+", argument):
            same_shape = [each for each in calls if len(each.kwargs["args"]) == len(args)]
            others = vary_typing([each.kwargs["args"][index] for each in same_shape], 5)
            for other in others[:1] and [chooser.choice(others)]:
                changes.append({"args": [*args[:index], other, *args[index + 1 :]]})
    files = wire.decode(call.kwargs["files"])
    for name, text in files.items():
        if isinstance(text, str) and text.count("\n") > 1:
            changes.append({"files": wire.encode(files | {name: with_other_rows(text, chooser)})})
    return changes


def with_other_rows(text: str, chooser: random.Random) -> str:
    """Keeps the first line, which may be a header, and draws other cells from their columns."""
    first, *rest = (line.removesuffix("\r") for line in lines_of(text)[:50])
    rows = [_SEPARATOR.split(line) for line in rest]
    lines = [first]
    for _ in range(chooser.randint(1, len(rows) + 2)):
        row = chooser.choice(rows)
        # A quoted cell may hold a separator, so its row is left whole.
        alike = [each for each in rows if each[1::2] == row[1::2] and '"' not in "".join(each)]
        cells = [_like(column, chooser) for column in zip(*alike, strict=True)]
        lines.append("".join(cells if row in alike else row))
    return "".join(f"{line}\n" for line in lines)


def _like(column: Sequence[str], chooser: random.Random) -> str:
    cell = chooser.choice(column)
    numbers = [int(each) for each in column if re.fullmatch(r"-?(0|[1-9][0-9]{0,8})", each)]
    if len(numbers) == len(column) and chooser.random() < 0.5:
        return str(chooser.randint(min(numbers), max(numbers)))
    return cell
