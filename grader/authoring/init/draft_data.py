"""Checks for the variables that a notebook works out, and for functions that are given data."""

import ast
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from grader.authoring.init.data_examples import guessed_calls
from grader.authoring.init.draft_functions import draft_function, options_for
from grader.authoring.init.extract_examples import doctests_in
from grader.authoring.init.model_answer import LIMITS, ModelAnswer, Parts, new_check
from grader.authoring.init.notebook_task import Step, holds_code
from grader.authoring.init.source import Function, depends_on_chance, name_of
from grader.checks.calls.expressions import worked_out
from grader.checks.calls.kind import call_of
from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.calls.runner import case_from, replay
from grader.core.notebook_file import find_cell, names_of
from grader.core.values import wire
from grader.core.values.data import KINDS
from grader.core.values.decoding import decode_text
from grader.languages.api import StartOptions
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Functions
from grader.languages.python.analysis.dependencies import changed_by, statements_behind
from grader.scheme.checks import ExamplesCheck
from grader.scheme.examples import Example, ExampleError, parse_example

_DATA = {"time", "decimal", "fraction", *(kind.tag for kind in KINDS)}
_MOST_EXAMPLES = 8
_DRAWS = ("random", "sample", "default_rng", "shuffle", "train_test_split")
_SEEDS = ("seed", "random_state")


def draft_variables(steps: list[Step], model: ModelAnswer, parts: Parts) -> None:
    """Drafts checks for each result of each cell. One that is no answer is taken off its step."""
    for place, step in enumerate(steps):
        later = [statement for after in steps[place + 1 :] for statement in after.statements]
        for name in list(step.results):
            is_reused = any(name in changed_by(statement) for statement in later)
            cell = _name_for(step, model) if is_reused else None
            spec = new_check(ExamplesCheck, name, title=f"`{name}`", examples=(name,), cell=cell)
            case = _answer(name, spec, model)
            if not case:
                step.results.remove(name)  # Such as a figure, or a fitted model.
            elif is_reused and not cell:
                advice = "Give that cell a tag, and add a check with `cell`"
                number = step.cell.number
                parts.notes.append(f"`{name}` is not checked as cell {number} leaves it. {advice}.")
            elif _is_left_to_chance(name, model.tree):
                parts.notes.append(f"`{name}` is not checked: it uses chance or the clock.")
            else:
                number = step.cell.number
                number -= sum(dropped < number for dropped in model.secrets.dropped_cells)
                title = f"`{name}` after cell {number}" if cell else spec.title
                # The value is the answer itself, so students can check only its type and shape.
                shape = replace(spec, id=f"{name}-shape", marks=Decimal(0), shape_only=True)
                parts.checks.append(replace(shape, title=f"The type and shape of {title}"))
                parts.checks.append(replace(spec, title=title, hidden=True, **options_for([case])))


def _name_for(step: Step, model: ModelAnswer) -> str | None:
    """Finds a name that means the step's cell, both in the model answer and in its starter."""
    public = model.secrets.public_cells(decode_text(model.path.read_bytes()))
    cell = public[step.cell.number - 1]
    for name in names_of(cell):
        is_found = find_cell(public, name) == cell
        is_found &= find_cell(model.secrets.cells, name) == step.cell
        if is_found and (name != cell.comment or not holds_code(name)):
            return name
    return None


def _is_left_to_chance(name: str, tree: ast.Module) -> bool:
    behind = ast.Module(statements_behind([name], tree), [])
    nodes = list(ast.walk(tree))
    words = {getattr(node, "attr", None) or getattr(node, "arg", None) for node in nodes}
    is_seeded = not words.isdisjoint(_SEEDS) or any(
        isinstance(node, ast.Call) and node.args and getattr(node.func, "attr", "") == "default_rng"
        for node in nodes
    )
    draws = any(getattr(node, "attr", None) in _DRAWS for node in ast.walk(behind))
    used = ast.Module([node for node in behind.body if not isinstance(node, ast.Import)], [])
    return not is_seeded if draws else depends_on_chance(used, tree)


def _answer(text: str, spec: ExamplesCheck, model: ModelAnswer) -> CallCase | None:
    """Returns the case that the example makes, if the model answer gives it data for an answer."""
    options = StartOptions(spec.cell)
    with require(model.build, Functions).start(LIMITS, options) as worker, suppress(ExampleError):
        call = call_of(worked_out(parse_example(text), worker))
        request = PlannedCalls(spec=spec, limits=LIMITS).request_for([call])
        case = case_from(spec, call, next(replay(worker, request, 1)))
        if case and case.value is not None and "object" not in wire.tags_in(case.value):
            return case
    return None


def draft_with_data(
    function: Function, stated: dict[str, Example], model: ModelAnswer, parts: Parts
) -> None:
    """Drafts a function's check from the file's calls on data, or as usual, or from a guess."""
    if _add_examples(function, _calls_of(function.name, model.public_tree), model, parts):
        return
    checks, notes = len(parts.checks), len(parts.notes)
    draft_function(function, stated, model, parts)
    if len(parts.checks) > checks or depends_on_chance(function, model.tree):
        return
    if _add_examples(function, guessed_calls(function, model.tree), model, parts):
        parts.notes[notes:] = [f"`{function.name}` has made-up examples: make them fit the task."]


def _add_examples(function: Function, calls: list[str], model: ModelAnswer, parts: Parts) -> bool:
    """Adds a check of the calls that the model answers. Returns False if none is given data."""
    spec = new_check(ExamplesCheck, function.name, title=f"`{function.name}`", marks=2)
    cases: dict[str, CallCase] = {}
    for text in calls[:_MOST_EXAMPLES]:
        if case := _answer(text, spec, model):
            cases[text] = case
    arguments: list[Any] = [[case.call.args, *case.call.kwargs.values()] for case in cases.values()]
    if _DATA.isdisjoint(wire.tags_in(arguments)):
        return False
    parts.checks.append(replace(spec, examples=tuple(cases), **options_for(list(cases.values()))))
    return True


def _calls_of(name: str, tree: ast.Module) -> list[str]:
    """Lists a function's top-level and doctest calls that have an argument which is no literal."""
    roots: list[ast.AST] = [statement for statement in tree.body if not name_of(statement)]
    for example in doctests_in(tree):
        with suppress(SyntaxError, ValueError):
            roots.append(ast.parse(example.source))
    calls = []
    for node in (node for root in roots for node in ast.walk(root)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == name:
            with suppress(ExampleError):
                if not parse_example(ast.unparse(node)).is_literal:
                    calls.append(ast.unparse(node))
    return list(dict.fromkeys(calls))
