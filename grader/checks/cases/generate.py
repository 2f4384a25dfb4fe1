"""Inputs for `compare`, from a strategy, an iterable or the reference's type hints."""

import inspect
import random
import typing
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any

import hypothesis
from hypothesis import configuration, strategies
from hypothesis.errors import NoSuchExample

from grader.checks.calls.values import encoded_call
from grader.checks.context import Context
from grader.checks.programs.inputs import generated_run
from grader.core.hypothesis_profile import load_repeatable_profile
from grader.core.values import wire
from grader.languages.registry import PYTHON, language_of_scheme
from grader.scheme.checks import CompareProgramCheck, GeneratedCheck

DEFAULT_CASES = 100
MAX_CASES = 100_000


class InputsError(ValueError):
    """The inputs that the scheme names cannot be used."""


@cache
def tame_hypothesis() -> None:
    """Makes Hypothesis repeatable, and keeps its files out of the current folder."""
    # Nothing can be made under a file, and Hypothesis does without the caches that it cannot write.
    configuration.set_hypothesis_home_dir(__file__)
    load_repeatable_profile(
        phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate, hypothesis.Phase.shrink],
        verbosity=hypothesis.Verbosity.quiet,
    )


def source_of(
    spec: GeneratedCheck, context: Context
) -> strategies.SearchStrategy[Any] | Iterable[Any]:
    tame_hypothesis()
    if not spec.inputs:
        return _from_hints(spec, context)
    random.seed(0)
    source = getattr(context.support, spec.inputs)
    if callable(source) and not isinstance(source, strategies.SearchStrategy):
        source = source()
    if not isinstance(source, strategies.SearchStrategy | Iterable):
        raise InputsError(f"`{spec.inputs}` is neither a Hypothesis strategy nor an iterable")
    return source


def touch_source(spec: GeneratedCheck, context: Context) -> None:
    """Runs the staff's code for the inputs, to see what it reads, without the cost of a search."""
    source = source_of(spec, context)
    if not isinstance(source, strategies.SearchStrategy):
        deque(islice(source, spec.cases or MAX_CASES), maxlen=0)


def _from_hints(spec: GeneratedCheck, context: Context) -> strategies.SearchStrategy[Any]:
    if language_of_scheme(context.plan.scheme) is not PYTHON:
        raise InputsError("only a reference in Python has type hints to make inputs from")
    function = getattr(context.reference_module(), str(spec.compare), None)
    if not callable(function):
        raise InputsError(f"the reference has no function `{spec.compare}` to take hints from")
    hints = typing.get_type_hints(function, include_extras=True)
    parameters = inspect.signature(function).parameters.values()
    needed = []
    for parameter in parameters:
        if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            break
        if parameter.name in hints:
            needed.append(strategies.from_type(hints[parameter.name]))
        elif parameter.default is parameter.empty:
            raise InputsError(f"`{parameter.name}` of `{spec.compare}` has no type hint")
        else:
            break
    return strategies.tuples(*needed)


def input_for(spec: GeneratedCheck, arguments: Any) -> Any:
    """Freezes one thing that staff's code has made, as a `RunInput` or a `Call`."""
    if isinstance(spec, CompareProgramCheck):
        try:
            return generated_run(arguments)
        except (ValueError, TypeError) as error:
            raise InputsError(f"`{spec.inputs}` gave a run that cannot be made: {error}") from None
    try:
        if isinstance(arguments, dict) and all(isinstance(name, str) for name in arguments):
            return encoded_call(str(spec.compare), (), arguments)
        if isinstance(arguments, tuple):
            return encoded_call(str(spec.compare), arguments, {})
    except wire.WireError as error:
        raise InputsError(f"an input cannot be sent to a worker: {error}") from None
    raise InputsError(f"each input must be a tuple of arguments, such as `({arguments!r:.40},)`")


def search(
    strategy: strategies.SearchStrategy[Any],
    spec: GeneratedCheck,
    fails: Callable[[Any], bool],
    seed: int = 0,
) -> None:
    """Offers `fails` the same inputs in the same order each time; shrinks the first failure."""
    settings = hypothesis.settings(max_examples=spec.cases or DEFAULT_CASES)
    with suppress(NoSuchExample), warnings.catch_warnings(action="ignore"):
        hypothesis.find(
            strategy,
            lambda arguments: fails(input_for(spec, arguments)),
            settings=settings,
            random=random.Random(seed),
        )


def sample_inputs(
    strategy: strategies.SearchStrategy[Any], spec: GeneratedCheck, seed: int = 0
) -> list[Any]:
    """Lists the inputs that `search` offers when none fails. Some may be repeated."""
    inputs: list[Any] = []

    def note(given: Any) -> bool:
        inputs.append(given)
        return False

    search(strategy, spec, note, seed)
    return inputs


def generate(spec: GeneratedCheck, context: Context) -> list[Any]:
    source = source_of(spec, context)
    if isinstance(source, strategies.SearchStrategy):
        inputs = sample_inputs(source, spec)
    else:
        inputs = [input_for(spec, made) for made in islice(source, spec.cases or MAX_CASES + 1)]
    if not 0 < len(inputs) <= MAX_CASES:
        raise InputsError(f"`{spec.inputs}` must give from 1 to {MAX_CASES:,} cases")
    return list({repr(given): given for given in inputs}.values())
