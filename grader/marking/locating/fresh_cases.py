"""Cases that the check does not have, so that an edit which only fits its own is not believed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from random import Random
from typing import Any

from msgspec.structs import replace

from grader.checks.cases.judge import AnyJudge
from grader.checks.cases.plan import Case, PlannedCases
from grader.checks.context import Context
from grader.checks.programs.plan import PlannedRuns
from grader.core.values.wire import Wire
from grader.languages.protocol.worker import Call
from grader.scheme.checks import GeneratedCheck

_DRAWN, _VARIED = 100, 120
_RUNS_OF_A_PROGRAM = 10
_LONGEST_VARIED = 2000
_SEED = 1


def drawn_inputs(check: PlannedCases, context: Context) -> list[Any]:
    """Draws more from the check's strategy, if it has one."""
    if not isinstance(check.spec, GeneratedCheck):
        return []
    from hypothesis.strategies import SearchStrategy

    from grader.checks.cases.generate import sample_inputs, source_of

    source = source_of(check.spec, context)
    if not isinstance(source, SearchStrategy):
        return []
    drawn = sample_inputs(source, replace(check.spec, cases=_DRAWN), _SEED)
    return _new(reversed(drawn), [case.given for case in check.cases])


def varied_calls(own: Sequence[Call]) -> list[Call]:
    """Varies a check's own calls, in ways that keep what a task may take for granted.

    Numbers and lengths stay within those seen. If every list was sorted, or had no repeats, so is
    each new one.
    """
    short = (call for call in own if len(repr(call)) < _LONGEST_VARIED)
    calls = [call for call in short if not call.is_variable]
    del calls[_VARIED:]
    variations = [_variations(call, calls) for call in calls]
    in_turn = (call for row in zip_longest(*variations) for call in row if call)
    return _new(islice(in_turn, 2 * _VARIED), own)[:_VARIED]


def _variations(call: Call, calls: Sequence[Call]) -> Iterator[Call]:
    alike = [c.args for c in calls if (c.function, len(c.args)) == (call.function, len(call.args))]
    columns, random = list(zip(*alike, strict=True)), Random(_SEED)
    sizes = [[len(_items(each) or ()) for each in column] for column in columns]
    # Lists that are always as long as each other are left that way.
    free = [at for at, own in enumerate(sizes) if sizes.count(own) == 1 or not any(own)]
    for _ in range(_VARIED if free else 0):
        args, at = list(call.args), random.choice(free)
        args[at] = _like(columns[at], random)
        yield Call(call.function, args, call.kwargs)


def _like(seen: Sequence[Wire], random: Random) -> Wire:
    """Makes up an argument that is like those that have been seen."""
    value = random.choice(seen)
    if all(type(each) is int for each in seen):
        return random.choice([value, random.randint(min(seen), max(seen))])
    lists = [items for items in map(_items, seen) if items is not None]
    if not (items := _items(value)):
        return value
    count = random.randint(min(map(len, lists)), len(items))
    kept = [items[at] for at in sorted(random.sample(range(len(items)), count))]
    every = [item for each in lists for item in each]
    if {*map(type, every)} in ({int}, {float}, {str}) and random.random() < 0.6:
        has_repeats = any(len(set(each)) < len(each) for each in lists)
        count = random.randint(min(map(len, lists)), max(map(len, lists)))
        kept = (
            random.choices(every, k=count)
            if has_repeats
            else random.sample(sorted({*every}), count)
        )
        for reverse in True, False:
            if all(each == sorted(each, reverse=reverse) for each in lists):
                kept.sort(reverse=reverse)
    return kept if isinstance(value, list) else {"tuple": kept}


def _items(value: Wire) -> list[Wire] | None:
    items = value.get("tuple") if isinstance(value, dict) else value
    return items if isinstance(items, list) else None


def _new(calls: Iterable[Call], own: Iterable[Call]) -> list[Call]:
    known = set(map(repr, own))
    return [call for key, call in {repr(c): c for c in calls}.items() if key not in known]


def answered(inputs: Sequence[Any], judge: AnyJudge) -> list[Case]:
    """Returns a case for each input that the reference answers."""
    if isinstance(judge.check, PlannedRuns):
        inputs = inputs[:_RUNS_OF_A_PROGRAM]
    if not inputs:
        return []
    with judge.start(judge.context.reference) as runner:
        cases = map(judge.case_from, inputs, runner.replay(inputs))
        return [case for case in cases if case]
