"""What a model answer's source says of the inputs that are valid, for `audit` to try more."""

import ast
import dataclasses
from collections.abc import Sequence
from itertools import islice
from typing import Any

from grader.authoring.init.model_answer import drawn, new_check
from grader.authoring.init.shapes import combinations, is_hinted, shapes_for, strategies_for
from grader.authoring.init.source import (
    boundaries,
    depends_on_chance,
    functions_in,
    is_asked_for,
    parameters_of,
    parse_file,
    raised_by,
    required_parameters,
    returns_named_constant,
)
from grader.checks.calls.plan import CallCase
from grader.checks.calls.values import arguments_of
from grader.checks.context import Context
from grader.checks.variations.arguments import Arguments, likeness_to
from grader.languages.protocol.worker import Call
from grader.languages.python.analysis.dependencies import statements_behind
from grader.languages.python.build import PythonBuild
from grader.scheme.checks import CompareCheck

_GUESSES, _ENOUGH_FOR_A_PATTERN = 2, 3


class InputHints:
    """Only Python is read. A reference in another language has no `functions`, and no hints."""

    def __init__(self, context: Context) -> None:
        is_python = isinstance(context.reference, PythonBuild)
        self._tree = parse_file(context.reference_path) if is_python else ast.Module([], [])
        self._functions = functions_in(self._tree)
        self.functions = self._functions.keys()

    def is_asked_for(self, function: str) -> bool:
        return function in self._functions and is_asked_for(self._functions[function])

    def deliberate_errors(self, name: str | None = None) -> tuple[str, ...]:
        """Lists the exceptions that the file, or what this name needs, raises on purpose."""
        return raised_by(self._reached(name) if name else self._tree)

    def has_one_right_answer(self, function: str) -> bool:
        """Returns False if chance, or a constant that is anyone's pick, decides what it returns."""
        return not (
            depends_on_chance(self._reached(function), self._tree)
            or returns_named_constant(self._functions[function], self._tree)
        )

    def _reached(self, name: str) -> ast.Module:
        return ast.Module(statements_behind([name], self._tree), [])

    def calls_from_types(self, name: str, cases: Sequence[CallCase]) -> tuple[list[Call], bool]:
        """Returns calls of the function, and whether type hints vouch for all their arguments."""
        function, tree = self._functions[name], self._tree
        parameters = required_parameters(function)
        given = [arguments_of(case.call)[0] for case in cases if not case.raises]
        examples = [args[: len(parameters)] for args in given if len(args) >= len(parameters)]
        options = []
        for index, parameter in enumerate(parameters):
            seen = [] if is_hinted(parameter, tree) else [args[index] for args in examples]
            # An empty example says what kind of thing it is, and nothing of its size or its items.
            shapes = shapes_for(parameter, function, [value for value in seen if value], tree)
            alike = [shape for shape in shapes if shape.kind in {type(x).__name__ for x in seen}]
            options.append([dataclasses.replace(shape, span=None) for shape in alike or shapes])
        spec = new_check(CompareCheck, "probe", compare=function.name)
        calls = []
        for shapes in islice(combinations(options), _GUESSES):
            ladders = [strategies_for(shape) for shape in shapes]
            # Narrow ranges too, since only there do equal values turn up.
            for codes in zip(
                *((ladder[0], ladder[len(ladder) // 2], ladder[-3:][0]) for ladder in ladders),
                strict=True,
            ):
                calls += drawn(f"st.tuples({', '.join(codes)})", spec)
        if len(examples) >= _ENOUGH_FOR_A_PATTERN:
            is_alike = likeness_to(examples)
            calls = [call for call in calls if is_alike(arguments_of(call)[0])]
        return calls, all(is_hinted(parameter, tree) for parameter in parameters)

    def also_valid(self, call: Call, examples: Sequence[Arguments]) -> dict[int, list[Any]]:
        """Finds what the reference compares an argument with, and more of a lone number."""
        function = self._functions.get(call.function)
        if function is None:
            return {}
        parameters, count = parameters_of(function), len(call.args)
        names = [*(parameter.arg for parameter in parameters[:count]), *call.kwargs]
        hinted = {
            parameter.arg
            for parameter in parameters
            if getattr(parameter.annotation, "id", "") in ("int", "float")
        }
        # Beside a collection, a number is often an index or a size, and must fit it.
        alone = all(
            isinstance(value, int | float | str) for example in examples for value in example
        )
        also = {}
        for index, parameter in enumerate(names if len(parameters) >= count else ()):
            also[index] = boundaries(function, parameter, self._tree)
            seen = {example[index] for example in examples if type(example[index]) in (int, float)}
            if alone and seen and (parameter in hinted or len(seen) == 1):
                also[index] += [min(*seen, 1), max(seen) + 10]
        return also
