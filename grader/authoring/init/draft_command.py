"""A check for a command: arguments and files that the model answer makes sense of."""

import ast
import random
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from grader.authoring.init.model_answer import ModelAnswer, Parts, new_check
from grader.authoring.init.named_paths import opened_files
from grader.authoring.init.source import literal, names_in
from grader.checks.programs.screen import without_prompts
from grader.checks.variations.runs import with_other_rows
from grader.core.values.decoding import decode_text
from grader.languages.protocol.runs import RunResult, Transcript
from grader.scheme.checks import RunsCheck
from grader.scheme.runs import RunSpec

_DATA = ".csv", ".tsv", ".txt", ".json", ".log", ".dat"
_WORDS = "apple Level banana apple noon Zebra banana".split()
_VARIANTS, _MOST_TRIES = 4, 400
_SAMPLE_LINES, _SAMPLE_BYTES = 12, 4000
# `i` is a file to read, `o` one to write, `n` a number and `w` a word. The likeliest come first.
_WITH_FILES = "io i in iw ion iow ino iwo ni wi nio wio ii iio".split()
_WITHOUT_FILES = "n w nn ww wn nw nwn nnn wnn nnw".split()


def takes_arguments(tree: ast.Module) -> bool:
    return bool({"argv", "ArgumentParser"} & words_in(tree))


def is_piped_a_table(tree: ast.Module) -> bool:
    words = words_in(tree)
    return "stdin" in words and not words.isdisjoint({"csv", "read_csv"})


def files_wanted(model: ModelAnswer) -> list[str]:
    """Lists the files that the model reads by name, does not write, and has not beside it."""
    written = opened_files(model.tree, for_writing=True)
    read = dict.fromkeys(opened_files(model.tree, for_writing=False))
    return [n for n in read if n not in written and not (model.path.parent / n).exists()]


def draft_command(model: ModelAnswer, parts: Parts) -> bool:
    """Adds the checks, and tells whether any run was found in which the model answer works."""
    best: list[RunSpec] = []
    for runs in islice(_attempts(model), _MOST_TRIES):
        found: dict[str, RunSpec] = {}
        for run in runs:
            ended = transcript_of(run, model)
            if not ended or ended.status or not (result := result_of(ended)):
                break
            found.setdefault(result, run)
        best = max(best, list(found.values()), key=len)
        if len(best) >= _VARIANTS - 1:
            break
    # What takes arguments and answers them all alike has only printed its usage.
    if len(best) < 2:
        return False
    best = _without_unread_arguments(best, model)
    best += list(_with_options(best, model))
    taken = any(check.id == "command" for check in parts.checks)
    name = f"{Path(model.file).stem.strip('_')}-command" if taken else "command"
    parts.checks.append(new_check(RunsCheck, name, title="The command", marks=2, runs=tuple(best)))
    mistakes = [RunSpec(), replace(best[0], files={})]
    refused = [run for run in mistakes if (ended := transcript_of(run, model)) and ended.status]
    if refused:
        title = "It exits with an error when it is used wrongly"
        parts.checks.append(
            new_check(
                RunsCheck,
                "errors",
                title=title,
                runs=tuple(refused),
                ignore=("output",),
                needs=(name,),
            )
        )
    return True


def _without_unread_arguments(runs: list[RunSpec], model: ModelAnswer) -> list[RunSpec]:
    """Drops last arguments that make no difference, since right work may refuse them."""
    while runs[0].args:
        shorter = [replace(run, args=run.args[:-1]) for run in runs]
        endings = [transcript_of(run, model) for run in shorter]
        if not all(endings) or endings != [transcript_of(run, model) for run in runs]:
            break
        runs = shorter
    return runs


def transcript_of(run: RunSpec, model: ModelAnswer) -> Transcript | None:
    """Runs the model answer. Returns None if it crashes."""
    outcome = model.run(run)
    return outcome.transcript if isinstance(outcome, RunResult) and outcome.returned else None


def result_of(ended: Transcript) -> str:
    """Returns all that a run did, as a text that is empty if it did nothing."""
    output = without_prompts(ended.screen).strip()
    return f"{output}{ended.files or ''}{ended.status or ''}"


def _attempts(model: ModelAnswer) -> Iterator[list[RunSpec]]:
    """Yields a few runs in each style of arguments, with each guess at the data."""
    tree = model.tree
    fixed = files_wanted(model)
    opens = {"open", "read_text", "read_csv", "FileType", "loadtxt"} & words_in(tree)
    styles = [*(_WITH_FILES if opens else ()), *_WITHOUT_FILES] if takes_arguments(tree) else []
    required = [flag for flag, call in _options(tree) if _keyword(call, "required") is True]
    tables = list(_tables(model))
    for style in [*styles, ""]:
        is_piped = "i" not in style and is_piped_a_table(tree)
        has_data = "i" in style or fixed or is_piped
        for suffix, texts in tables if has_data else [("", [""] * _VARIANTS)]:
            runs = (_run(style, required, n, suffix, texts, tree, fixed) for n in range(_VARIANTS))
            yield [replace(run, stdin=texts[n] if is_piped else "") for n, run in enumerate(runs)]


def _run(
    style: str,
    flags: Sequence[str],
    index: int,
    suffix: str,
    texts: Sequence[str],
    tree: ast.Module,
    fixed: Sequence[str],
) -> RunSpec:
    """Makes one run. The last arguments go to the `flags` that argparse requires."""
    words = _keywords(tree) or _WORDS
    args, files = [], dict.fromkeys(fixed, texts[index])
    for place, kind in enumerate(style):
        if kind == "i":
            args.append(f"{'more' if 'i' in style[:place] else 'in'}{suffix}")
            files[args[-1]] = texts[(index + place) % len(texts)]
        elif kind == "o":
            args.append(f"out{suffix}")
        elif kind == "n":
            args.append(str((2, 7, 3, 12, 5)[(index + place) % 5]))
        else:
            args.append(words[(index + place) % len(words)])
    for place, flag in zip(reversed(range(len(args))), reversed(flags), strict=False):
        args.insert(place, flag)
    return RunSpec(args=tuple(args), files=dict(files))


def _with_options(runs: Sequence[RunSpec], model: ModelAnswer) -> Iterator[RunSpec]:
    """Yields a run for each of argparse's options that makes a difference."""
    for flag, call in _options(model.tree):
        choices = _keyword(call, "choices")
        words = list(map(str, choices[::-1])) if isinstance(choices, list | tuple) else []
        guesses = "2", "20", "result.csv", *_keywords(model.tree)
        values = [*([word] for word in words), [], *([guess] for guess in guesses)]
        tries = ((run, value) for value in values[:8] for run in runs[:2] if flag not in run.args)
        for run, value in tries:
            longer = replace(run, args=(*run.args, flag, *value))
            before, after = transcript_of(run, model), transcript_of(longer, model)
            if before and after and not after.status and result_of(before) != result_of(after):
                yield longer
                break


def _options(tree: ast.Module) -> Iterator[tuple[str, ast.Call]]:
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(attr="add_argument"), args=[*_, ast.Constant(flag)]):
                if str(flag).startswith("-"):
                    yield str(flag), node


def _keyword(call: ast.Call, name: str) -> object:
    return next((literal(keyword.value) for keyword in call.keywords if keyword.arg == name), None)


def _keywords(tree: ast.Module) -> list[str]:
    """Lists the words that the program compares with, or offers as choices."""
    sides = [side for n in ast.walk(tree) if isinstance(n, ast.Compare) for side in n.comparators]
    sides += [n.value for n in ast.walk(tree) if isinstance(n, ast.keyword) and n.arg == "choices"]
    values = (literal(item) for side in sides for item in getattr(side, "elts", [side]))
    words = (value for value in values if isinstance(value, str) and re.fullmatch(r"\S+", value))
    return [word for word in dict.fromkeys(words) if word != "__main__"]


def words_in(tree: ast.AST) -> set[str]:
    return names_in(tree) | {n.attr for n in ast.walk(tree) if isinstance(n, ast.Attribute)}


def _tables(model: ModelAnswer) -> Iterator[tuple[str, list[str]]]:
    """Yields a suffix and a few texts for each data file beside it, and then for each guess."""
    chooser = random.Random(0)
    samples = []
    for path in sorted(model.path.parent.glob("*")):
        if path.suffix.lower() in _DATA and path.is_file():
            with path.open("rb") as file:
                lines = decode_text(file.read(_SAMPLE_BYTES)).splitlines(keepends=True)
            is_json = path.suffix.lower() == ".json"
            samples.append((path.suffix, "".join(lines if is_json else lines[:_SAMPLE_LINES])))
    for suffix, text in [*samples[:5], *_guesses(model, chooser)]:
        is_table = suffix != ".json" and text.count("\n") > 1
        others = [
            with_other_rows(text, chooser) if is_table else text for _ in range(_VARIANTS - 1)
        ]
        yield suffix, [text, *others]


def _guesses(model: ModelAnswer, chooser: random.Random) -> Iterator[tuple[str, str]]:
    def table(header: list[str], kinds: Sequence[str], separator: str = ",") -> str:
        rows = [
            [
                word if kind == "w" else str(chooser.choice([1, 1, 11]) * chooser.randint(1, 9))
                for kind in kinds
            ]
            for word in _WORDS[:6]
        ]
        return "".join(f"{separator.join(row)}\n" for row in ([header] if header else []) + rows)

    tree = model.tree
    wanted = files_wanted(model)
    suffix = PurePosixPath(wanted[0]).suffix if wanted else ".csv"
    if columns := _columns(tree):
        numeric = {
            name
            for node in ast.walk(tree)
            if isinstance(node, ast.Call) and names_in(node.func) & {"int", "float", "Decimal"}
            for name in _columns(node)
        }
        if numeric:
            yield suffix, table(columns, ["n" if name in numeric else "w" for name in columns])
        yield suffix, table(columns, "w" + "n" * (len(columns) - 1))
        yield suffix, table(columns, "n" * len(columns))
    constants = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    if "csv" in names_in(tree) or "," in constants:
        for kinds in "wn", "wnn", "wwn", "nn", "nnn", "wnnn":
            yield suffix, table([], kinds)
            yield suffix, table([f"column{n}" for n in range(1, len(kinds) + 1)], kinds)
    yield ".txt", "the cat sat on the mat\nThe dog barked\n\nand the cat ran\n"
    for kinds in "n", "wn":
        yield ".txt", table([], kinds, " ")


def _columns(tree: ast.AST) -> list[str]:
    """Lists the texts by which it looks things up, as in `row["price"]`."""
    subscripts = [node for node in ast.walk(tree) if isinstance(node, ast.Subscript)]
    subscripts.sort(key=lambda node: (node.lineno, node.col_offset))
    keys = (literal(node.slice) for node in subscripts if isinstance(node.ctx, ast.Load))
    return list(dict.fromkeys(key for key in keys if isinstance(key, str) and "," not in key))
