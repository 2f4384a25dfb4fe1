"""More inputs from where a `compare` check got its own."""

import random
from itertools import islice
from typing import Any

from hypothesis.strategies import SearchStrategy
from msgspec.structs import replace

from grader.checks.cases.generate import input_for, sample_inputs, source_of
from grader.checks.context import Context
from grader.scheme.checks import GeneratedCheck

_SEED = 1
"""Not the one that the check's cases were drawn with."""


def drawn_inputs(spec: GeneratedCheck, context: Context, count: int) -> list[Any]:
    """Draws afresh from a strategy, or from the part of an iterable that `cases` cut off."""
    source = source_of(spec, context)
    if isinstance(source, SearchStrategy):
        return sample_inputs(source, replace(spec, cases=count), _SEED)
    rest = list(islice(source, spec.cases, spec.cases + 20 * count)) if spec.cases else []
    chosen = random.Random(_SEED).sample(rest, min(len(rest), count))
    return [input_for(spec, arguments) for arguments in chosen]
