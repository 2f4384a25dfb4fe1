"""Further uses of a class, to try mutants on: the calls that its tests made, in other orders."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from grader.authoring.audit.tested_calls import TestedCall
from grader.authoring.init.model_answer import new_check
from grader.checks.scripted.exceptions import failure_of
from grader.checks.scripted.plan import PlannedScript
from grader.checks.scripted.proxies import Remote, handle_of
from grader.checks.scripted.session import Interrupted, Session
from grader.checks.variations.arguments import vary
from grader.core.results.model import Failure
from grader.core.values import wire
from grader.core.values.compare import Comparison
from grader.core.values.show import show, show_call
from grader.languages.api import Build
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import ScriptedCheck

_WALKS, _LONGEST, _VARIED = 80, 6, 12
_CHECK = PlannedScript(
    spec=new_check(ScriptedCheck, "walk", take=20), limits=ResolvedLimits(seconds=2)
)
_COMPARISON = Comparison(any_order=True, absolute=1e-6, relative=1e-6)


@dataclass(frozen=True)
class Answer:
    value: Any = None
    """Plain data. Any object counts as None."""
    raises: str = ""

    def __str__(self) -> str:
        return f"raises {self.raises}" if self.raises else show(self.value)


Walk = list[tuple[TestedCall, Answer]]
"""A constructor's call and then calls on what it made, each with the reference's answer."""


def walks_for(
    name: str, calls: Sequence[TestedCall], errors: Sequence[str], reference: Build
) -> list[Walk]:
    """Makes walks, short ones first.

    Each ends before an answer that varies, or an exception that is not among `errors`.
    """
    known = [c for c in calls if c.owner == name and (c.arguments or c.is_attribute)]
    by_name = _with_variations([c for c in known if not _is_private(c.name)])
    starts, members = by_name.pop(name, []), list(by_name.values())
    if not starts or not members:
        return []
    chooser = random.Random(0)
    readings = [calls[0] for calls in members if calls[0].is_attribute]
    routes = []
    for number in range(_WALKS):
        length = 1 + number * _LONGEST // _WALKS
        steps = [chooser.choice(chooser.choice(members)) for _ in range(length)]
        routes.append([chooser.choice(starts), *steps, *readings])
    walks = []
    deliberate = ("", *errors)
    both = _answers(routes, reference), _answers(routes, reference)
    for route, first, second in zip(routes, *both, strict=False):
        walk: Walk = []
        for step, answer, again in zip(route, first, second, strict=False):
            if answer != again or answer.raises not in deliberate:
                break
            walk.append((step, answer))
        walks.append(walk)
    return list({repr(walk): walk for walk in walks if walk}.values())


def _is_private(name: str) -> bool:
    member = name.partition(".")[2]
    # A hash, and what compares two objects, may rightly differ from the reference's.
    comparable = "__len__", "__str__", "__contains__", "__getitem__", "__setitem__", "__iter__"
    return member.startswith("_") and member not in comparable


def _with_variations(calls: Sequence[TestedCall]) -> dict[str, list[TestedCall]]:
    by_name: dict[str, list[TestedCall]] = defaultdict(list)
    for call in calls:
        by_name[call.name].append(call)
    for name, own in by_name.items():
        examples = [c.arguments[0] for c in own if c.arguments and not c.arguments[1]]
        if examples := [args for args in examples if len(args) == len(examples[0])]:
            own += [TestedCall(name, (args, {})) for args in vary(examples, {}, _VARIED)]
    return by_name


def wrong_step(build: Build, walks: Sequence[Walk]) -> Failure | None:
    """Finds the first walk on which a program's answer is not the reference's."""
    routes = [[step for step, _ in walk] for walk in walks]
    for walk, answers in zip(walks, _answers(routes, build), strict=False):
        for index, ((_, expected), answer) in enumerate(zip(walk, answers, strict=False)):
            same = _COMPARISON.matches(expected.value, answer.value)
            if not same or expected.raises != answer.raises:
                steps = [step for step, _ in walk[:index] if not step.is_attribute]
                call = "; ".join(map(_text, [*steps, walk[index][0]]))
                return Failure("answer", "", call, expected=str(expected), returned=str(answer))
    return None


def _text(step: TestedCall) -> str:
    member = step.name.partition(".")[2]
    if not step.arguments:
        return f"it.{member}"
    return show_call(f"it.{member}" if member else f"it = {step.name}", *step.arguments)


def _answers(routes: Sequence[Sequence[TestedCall]], build: Build) -> Iterator[list[Answer]]:
    """Yields the answers on each route, until the worker hits a limit."""
    with closing(Session(_CHECK, build, strict_types=True)) as session:
        for route in routes:
            session.begin_test()
            session.in_test = False  # What it prints is not for the terminal.
            answers, made = [], None
            for step in route:
                try:
                    value = _take(step, made, session)
                    made = value if made is None else made
                    answers.append(Answer(_plain(value)))
                except Interrupted:
                    return
                except (Exception, SystemExit) as error:
                    if not failure_of(error):
                        raise
                    answers.append(Answer(raises=type(error).__name__))
                if not isinstance(made, Remote):
                    break
            yield answers


def _take(step: TestedCall, made: Any, session: Session) -> Any:
    member = step.name.partition(".")[2]
    found = session.attribute(made, member) if member else session.lookup(step.name)
    if not step.arguments or not isinstance(found, Remote):
        return found
    args, kwargs = wire.decode(wire.encode(step.arguments))
    value = found(*args, **kwargs)
    return (
        list(value) if isinstance(value, Remote) and "iterator" in handle_of(value).wire else value
    )


def _plain(value: Any) -> Any:
    """Copies a value, since a later step may change it."""
    return wire.decode(wire.encode(value, lambda _: None))
