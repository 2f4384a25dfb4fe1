"""More calls like some that are given."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from grader.checks.calls.values import arguments_of
from grader.checks.variations.arguments import Arguments, vary
from grader.core.values import wire
from grader.languages.protocol.worker import Call

AlsoValid = Callable[[Call, Sequence[Arguments]], Mapping[int, Sequence[Any]]]
"""Given one call and the arguments of all those like it, returns `also` for `vary`."""


def varied_calls(
    calls: Iterable[Call], count: int, also_valid: AlsoValid | None = None, cautious: bool = False
) -> list[Call]:
    """Makes up to `count` new calls. Each function and signature is varied by itself."""
    by_form: dict[object, list[Call]] = defaultdict(list)
    for call in calls:
        if not call.is_variable:
            by_form[call.function, len(call.args), tuple(call.kwargs)].append(call)
    groups = []
    for alike in by_form.values():
        examples = [(*args, *kwargs.values()) for args, kwargs in map(arguments_of, alike)]
        also = also_valid(alike[0], examples) if also_valid else {}
        varied = vary(examples, also, count // len(by_form), cautious)
        groups.append([_call_like(alike[0], arguments) for arguments in varied])
    return [call for row in zip_longest(*groups) for call in row if call]


def _call_like(call: Call, arguments: Arguments) -> Call:
    values, positional = wire.encode(list(arguments)), len(call.args)
    keywords = dict(zip(call.kwargs, values[positional:], strict=True))
    return Call(call.function, values[:positional], keywords)
