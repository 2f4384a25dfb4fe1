"""A check for a whole program: things to type that the model answer makes sense of."""

import ast
import random
from collections.abc import Iterator
from itertools import product

from grader.authoring.model_answer import ModelAnswer, Parts, new_check
from grader.authoring.source import depends_on_chance, is_asked_for, literal, names_in
from grader.checks.output import without_prompts
from grader.languages.worker import Call, Reply
from grader.scheme.model import PROGRAM

_LINES, _WANTED = 12, 6
_WORDS = ("apple", "Level", "banana", "Zebra", "noon", "tree", "apple")
_SPEC = new_check("program", stdin=("",))


def is_program(tree: ast.Module) -> bool:
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    reads = {"input", "stdin"} & (names_in(tree) | attributes)
    return bool(reads) or not any(map(is_asked_for, tree.body))


def draft_program(model: ModelAnswer, parts: Parts) -> None:
    if depends_on_chance(model.tree, model.tree):
        parts.notes.append(
            "The whole program is not checked, since its output may depend on chance or the clock. "
            "Give it a `stdin` check with a `validator`."
        )
        return
    found: dict[str, str] = {}
    for attempts in _attempts(model.tree):
        answers: dict[str, str] = {}
        for lines in attempts:
            if not (output := _output(lines, model)):
                break
            answers.setdefault(output, _shortest(lines, output, model))
        found = max(found, answers, key=len)
        if len(found) >= _WANTED - 1 or list(found.values()) == [""]:
            break
    if found:
        typed = tuple(found.values())
        parts.checks.append(new_check("program", title="The whole program", marks=2, stdin=typed))
    else:
        parts.notes.append(
            "The whole program is not checked: it failed or printed nothing on each input tried. "
            "List some under `stdin`."
        )


def _output(lines: list[str], model: ModelAnswer) -> str:
    outcome = model.outcomes(_SPEC, [Call(PROGRAM, [_typed(lines)])])[0]
    if isinstance(outcome, Reply) and outcome.returned:
        return without_prompts(outcome.value).strip()
    return ""


def _typed(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _shortest(lines: list[str], output: str, model: ModelAnswer) -> str:
    """Returns the input without the lines that the program never reads."""
    starts = (lines[:count] for count in range(len(lines)))
    return _typed(next((start for start in starts if _output(start, model) == output), lines))


def _attempts(tree: ast.Module) -> Iterator[list[list[str]]]:
    """Yields several inputs in each style: a first line, more lines of one kind, and a last."""
    chooser = random.Random(0)
    compared = [
        value
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare) and "__name__" not in names_in(node)
        for side in node.comparators
        for value in map(literal, getattr(side, "elts", [side]))
    ]
    keywords = list(dict.fromkeys(each for each in compared if isinstance(each, str)))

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
    endings = [[], *([each] for each in dict.fromkeys([*keywords[-3:], "", "0", "-1"]))]
    for ending, style in [*product(endings, dict.fromkeys(styles)), *product(endings, menus)]:
        lengths = [chooser.randint(0, 3) if ending else _LINES for _ in range(_WANTED)]
        yield [[*map(line, style + style[-1:] * length), *ending] for length in lengths]
