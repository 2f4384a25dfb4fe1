"""A check for a whole program: things to type that the model answer makes sense of."""

import ast
import random
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.init.draft_command import (
    draft_command,
    files_wanted,
    is_piped_a_table,
    result_of,
    takes_arguments,
    transcript_of,
    words_in,
)
from grader.authoring.init.model_answer import ModelAnswer, Parts, new_check
from grader.authoring.init.named_paths import opened_files
from grader.authoring.init.source import depends_on_chance, is_asked_for, literal, names_in
from grader.checks.programs import screen
from grader.scheme.checks import AnyCheck, RunsCheck, StdinCheck
from grader.scheme.runs import Dice, RunSpec

_LINES, _WANTED = 12, 6
_WORDS = ("apple", "Level", "banana", "Zebra", "noon", "tree", "apple")
_BAD_LINES = "x", "-1", "999"
_DRAWS = {"randint", "randrange", "choice", "choices", "random"}
_OTHER_CHANCE = {"time", "now", "today", "secrets", "uuid", "shuffle", "sample", "gauss", "uniform"}


def is_program(tree: ast.Module) -> bool:
    reads = {"input", "stdin"} & words_in(tree)
    if reads or takes_arguments(tree) or opened_files(tree, for_writing=True):
        return True
    return not any(map(is_asked_for, tree.body))


def draft_program(model: ModelAnswer, parts: Parts) -> None:
    checks, notes = len(parts.checks), len(parts.notes)
    _add_checks(model, parts)
    # Given its own output from a trial run, it would seem to write nothing.
    if len(parts.checks) > checks and (outputs := _provided_outputs(parts.checks[checks], model)):
        del parts.checks[checks:], parts.notes[notes:]
        model.withhold(outputs)
        _add_checks(model, parts)


def _provided_outputs(check: AnyCheck, model: ModelAnswer) -> list[Path]:
    """Lists the files beside the model answer that it writes afresh, whatever they held."""
    assert isinstance(check, RunsCheck | StdinCheck)
    first = check.runs[0] if isinstance(check, RunsCheck) else RunSpec(stdin=check.stdin[0])
    run = replace(first, dice=check.dice)
    usual, outputs = transcript_of(run, model), []
    for path in (given for given in model.provided if given.is_file() and given.suffix != ".py"):
        emptied = transcript_of(replace(run, files=run.files | {path.name: ""}), model)
        written = emptied.files.get(path.name) if emptied else None
        if usual and written and written == usual.files.get(path.name, path.read_bytes()):
            outputs.append(path)
    return outputs


def _add_checks(model: ModelAnswer, parts: Parts) -> None:
    dice = _dice(model.tree)
    if depends_on_chance(model.tree, model.tree) and not dice:
        parts.notes.append(
            "The whole program is not checked, since its output may depend on chance or the clock. "
            "Give it a `stdin` check with `dice`, or with a `validator`."
        )
        return
    is_command = takes_arguments(model.tree) or files_wanted(model) or is_piped_a_table(model.tree)
    if is_command and not dice and draft_command(model, parts):
        return
    runs = _typed_runs(model, dice)
    if not runs or (takes_arguments(model.tree) and len(runs) == 1):
        parts.notes.append(
            "The whole program is not checked: it failed or printed nothing on each input tried. "
            f"List some under `{'runs' if is_command else 'stdin'}`."
        )
        return
    keys = {"title": "The whole program", "marks": 2, "dice": dice}
    endings = [transcript_of(run, model) for run in runs]
    if any(ended and (ended.files or ended.status) for ended in endings):
        whole = tuple(replace(run, dice=()) for run in runs)
        parts.checks.append(new_check(RunsCheck, "program", runs=whole, **keys))
    else:
        inputs = tuple(run.stdin for run in runs)
        parts.checks.append(new_check(StdinCheck, "program", stdin=inputs, **keys))
    if bad := _rejected_lines(runs[0], model):
        typed = _typed(bad) + runs[0].stdin
        title = "Bad input is asked for again"
        parts.checks.append(
            new_check(
                StdinCheck, "bad-input", title=title, stdin=(typed,), rejects=tuple(bad), dice=dice
            )
        )


def _typed_runs(model: ModelAnswer, dice: tuple[Dice, ...]) -> list[RunSpec]:
    def result(lines: list[str]) -> str:
        ended = transcript_of(RunSpec(stdin=_typed(lines), dice=dice), model)
        return result_of(ended) if ended else ""

    def shortest(lines: list[str], whole: str) -> str:
        """Returns the input without the lines that the program never reads."""
        starts = (lines[:count] for count in range(len(lines)))
        return _typed(next((start for start in starts if result(start) == whole), lines))

    found: dict[str, str] = {}
    for attempts in _attempts(model.tree, [group.rolls[0] for group in dice]):
        answers: dict[str, str] = {}
        for lines in attempts:
            if not (answer := result(lines)):
                break
            if answer not in answers:
                answers[answer] = shortest(lines, answer)
        found = max(found, answers, key=len)
        if len(found) >= _WANTED - 1 or list(found.values()) == [""]:
            break
    return [RunSpec(stdin=typed, dice=dice) for typed in found.values()]


def _typed(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _rejected_lines(run: RunSpec, model: ModelAnswer) -> list[str]:
    """Finds first lines that the program asks again after, and that change nothing else."""

    def outcome(bad: list[str]) -> tuple[str, int] | None:
        typed = _typed(bad) + run.stdin
        if not (ended := transcript_of(replace(run, stdin=typed), model)):
            return None
        pieces = screen.pieces_of(ended.screen, typed, bad)
        good_lines_read = screen.lines_read(pieces) - len(bad)
        return screen.text_of(pieces, screen.WITHOUT_QUESTIONS), good_lines_read

    usual = outcome([])
    if not usual or not usual[0].strip() or not usual[1]:
        return []
    # A guess that is merely wrong changes nothing either, but it is not bad input.
    lines = _BAD_LINES[:1] if run.dice else _BAD_LINES
    unused = [line for line in lines if line not in screen.lines_of(run.stdin)]
    return [line for line in unused if outcome([line]) == usual]


def _dice(tree: ast.Module) -> tuple[Dice, ...]:
    """Fixes the rolls, if every draw is from one range or one list that is in the source."""
    values = {
        ast.unparse(node.targets[0]): node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
    }
    faces: set[range | tuple[str, ...]] = set()
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        name = ast.unparse(node.func).rpartition(".")[2]
        match (
            name,
            [literal(values.get(ast.unparse(argument), argument)) for argument in node.args],
        ):
            case "randint", [int(low), int(high)]:
                faces.add(range(low, high + 1))
            case "randrange", [int(low), int(high)]:
                faces.add(range(low, high))
            case "choice", [list(items) | tuple(items)] if all(type(x) is str for x in items):
                faces.add(tuple(items))
            case _ if name in _OTHER_CHANCE or name in _DRAWS:
                return ()
    if len(faces) != 1 or len(only := faces.pop()) < 2:
        return ()
    rolls = tuple(map(str, dict.fromkeys([only[len(only) * 2 // 5], only[-1], only[0]])))
    of = (f"{only[0]}..{only[-1]}",) if isinstance(only, range) else only
    return (Dice(rolls=rolls, of=of),)


def _attempts(tree: ast.Module, secrets: list[str]) -> Iterator[list[list[str]]]:
    """Yields several inputs in each style: a first line, more lines of one kind, and a last."""
    chooser = random.Random(0)
    compared = [
        value
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare) and "__name__" not in names_in(node)
        for side in node.comparators
        for value in map(literal, getattr(side, "elts", [side]))
    ]
    keywords = list(dict.fromkeys(value for value in compared if isinstance(value, str)))

    def line(kind: str) -> str:
        if kind == "keyword":
            return chooser.choice(keywords)
        if kind == "number":
            return str(chooser.randint(1, 9) * chooser.choice([1, 1, 11]))
        if kind == "count":
            return str(chooser.randint(1, 6))
        if kind == "word":
            return chooser.choice(_WORDS)
        if kind == "record":
            return f"{line('word')} {line('number')}"
        count = {"pair": 2, "triple": 3}.get(kind) or chooser.randint(2, 6)
        return " ".join(line("word" if kind == "words" else "number") for _ in range(count))

    numeric = ["number", "count", "numbers", "pair", "triple"]
    kinds = numeric if {"int", "float"} & names_in(tree) else []
    kinds += ["words", "word", "record"]
    styles = [(kind,) * 3 for kind in kinds]
    styles += [(first, kind, kind) for first in ("count", "word") for kind in kinds]
    menus = [("number", "keyword", "number"), ("keyword", "number", "number")] if keywords else []
    endings = [[], *([last] for last in dict.fromkeys([*secrets, *keywords[-3:], "", "0", "-1"]))]
    for ending, style in [*product(endings, dict.fromkeys(styles)), *product(endings, menus)]:
        lengths = [chooser.randint(0, 3) if ending else _LINES for _ in range(_WANTED)]
        yield [[*map(line, style + style[-1:] * length), *ending] for length in lengths]
