"""Turns a check's tests into exercises, by noting the calls that they make of the reference.

Running the tests themselves on each version would take a hundred times as long. A script only
picks out the versions that are worth that: the tests still decide.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from grader.checks.calls.values import plain
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.suites.plan import PlannedSuite
from grader.checks.variations.calls import varied_calls
from grader.core.values.compare import Comparison
from grader.core.values.wire import Wire
from grader.languages.capabilities.editing import Tracer
from grader.languages.protocol.worker import Call, Reply
from grader.marking.locating.exercises import RIGHT, Exercise
from grader.marking.locating.instrumented import logged_run, without_tests

_MOST_SCRIPTS, _LONGEST_SCRIPT = 100, 60
_SHORTENED, _VARIED = 60, 120

Script = list[list[Any]]
"""For each call: its object's number, its name, args, kwargs, and the number of its result."""


class ScriptExercise(Exercise):
    def __init__(self, check: str, script: Script) -> None:
        self.check, self.script = check, script
        self.expected: list[dict[str, Wire]] = []
        """What came of each call with the reference."""

    def described(self) -> dict[str, Any]:
        return {"script": self.script}

    def nearness(self, outcome: Reply) -> float:
        if not isinstance(outcome.value, list) or len(outcome.value) != len(self.expected):
            return 0
        right = sum(map(_agree, self.expected, outcome.value))
        return RIGHT if right == len(self.expected) else 0.8 * right / len(self.expected)

    @property
    def answers(self) -> list[Wire]:
        return [outcome["value"] for outcome in self.expected if "value" in outcome]


def _agree(expected: dict[str, Wire], seen: dict[str, Wire]) -> bool:
    if "raised" in expected or "raised" in seen:
        return bool(expected.get("raised") == seen.get("raised"))
    if expected["printed"] and expected["printed"].split() != seen["printed"].split():
        return False
    # An attribute of another name or type is the student's own way of keeping the same thing.
    ours, theirs = expected["state"], seen["state"]
    pairs = [(ours[k], theirs[k]) for k in ours if type(ours[k]) is type(theirs.get(k, ()))]
    if expected["value"] is not None:
        pairs.append((expected["value"], seen["value"]))
    return all(a == b or Comparison().matches(plain(a), plain(b)) for a, b in pairs)


def scripts_of(check: PlannedCheck, reference: Tracer, context: Context) -> list[Script]:
    """Lists the calls that the tests make, with those that share an object in one script."""
    if isinstance(check, PlannedSuite):
        closed = [test.id for test in check.suite.tests if test.visibility != "visible"]
        check = without_tests(check, closed)
    _, lines = logged_run(check, reference, context, "scripts")
    scripts: list[Script] = []
    holding: dict[int, Script] = {}  # For each object's number, the script that has used it.
    for call in map(json.loads, lines):
        if call is None:  # A new worker numbers its objects afresh.
            holding = {}
            continue
        owner, _, args, kwargs, result = call
        numbers = [n for n in (owner, result, *_objects_in([args, kwargs])) if n is not None]
        earlier = {id(holding[number]): holding[number] for number in numbers if number in holding}
        script = [*(step for joined in earlier.values() for step in joined), call]
        scripts = [*(other for other in scripts if id(other) not in earlier), script]
        moved = [number for number, other in holding.items() if id(other) in earlier]
        holding |= dict.fromkeys([*moved, *numbers], script)
        if len(scripts) > _MOST_SCRIPTS:
            break
    return list({repr(script): script[:_LONGEST_SCRIPT] for script in scripts}.values())


def shortened(scripts: Sequence[Script]) -> list[Script]:
    """Lists scripts that the tests do not have: each is one of theirs, less a call."""
    fewer = [
        [*script[:at], *script[at + 1 :]]
        for script in scripts
        for at, call in enumerate(script[:-1])
        if call[4] is None
    ]
    return fewer[:: max(len(fewer) // _SHORTENED, 1)]


def varied(scripts: Sequence[Script]) -> list[Script]:
    """Lists scripts that the tests do not have: each is a lone call, with other arguments."""
    lone = (script[0] for script in scripts if len(script) == 1)
    calls = [Call(name, args, kwargs) for _, name, args, kwargs, kept in lone if kept is None]
    fresh = varied_calls(calls, _VARIED, cautious=True)
    return [[[None, c.function, c.args, c.kwargs, None]] for c in fresh]


def _objects_in(value: Wire) -> Iterator[int]:
    if isinstance(value, dict) and isinstance(value.get("object"), list):
        yield value["object"][0]
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _objects_in(part)
