"""Valid inputs beyond the frozen cases, with the reference's answers, to try mutants on."""

import ast
import dataclasses
import random
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import hypothesis
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy
from msgspec.structs import replace

from grader.authoring.audit.run_variations import vary_runs
from grader.authoring.audit.tested_calls import TestedCall
from grader.authoring.audit.trial import Trial, allowed, timed_answers
from grader.authoring.audit.variations import likeness_to, vary, vary_typing
from grader.authoring.init.draft_functions import options_for
from grader.authoring.init.model_answer import drawn, new_check
from grader.authoring.init.shapes import combinations, is_hinted, shapes_for, strategies_for
from grader.authoring.init.source import (
    Function,
    boundaries,
    depends_on_chance,
    functions_in,
    parameters_of,
    raised_by,
    returns_named_constant,
)
from grader.checks.calls.plan import CallCase, CallsSpec, PlannedCalls
from grader.checks.calls.values import arguments_of, plain
from grader.checks.cases.generate import input_for, source_of
from grader.checks.cases.plan import Case, PlannedCases
from grader.checks.context import Context
from grader.checks.kinds import judge_of, kind_of
from grader.checks.planned import PlannedCheck
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.plan import PlannedRuns
from grader.core.values import wire
from grader.languages.protocol.worker import Call
from grader.languages.python.analysis.dependencies import statements_behind
from grader.scheme.checks import PROGRAM, AnyCheck, CallsCheck, CompareCheck, GeneratedCheck

PROBES = 1000
"""For each check that has inputs to draw on."""
TESTS_OWN = "the tests' calls"
_SECONDS_IN_ALL, _SECONDS_EACH = 3, 0.05
_PLENTY, _GUESSES, _ENOUGH_FOR_A_PATTERN = 200, 2, 3
_MAX_STOPS = 5
_FEW = 20
_RUNS = 50
"""Each starts a process, for every mutant that is still alive."""


@dataclass(frozen=True)
class Probe:
    trial: Trial
    origin: str
    is_guess: bool = False
    """Nothing says that its inputs are valid, so a different answer may not be a wrong one."""
    is_declared: bool = False
    """Its inputs are the scheme's own, so they are all that is asked for, however few."""


def probes_for(
    function: str, trials: Sequence[Trial], tree: ast.Module, context: Context
) -> list[Probe]:
    """Draws more of the scheme's own `inputs`, or, only without them, works from what it has."""
    own = [each for each in trials if function in each.functions and each.cases]
    found = []
    for trial in own:
        spec = trial.check.spec
        if isinstance(spec, GeneratedCheck) and (inputs := _more_inputs(spec, context)):
            origin = f"`{spec.inputs}`" if spec.inputs else "the type hints"
            found.append(Probe(_answered(trial, spec, inputs, context), origin, is_declared=True))
    if own and not found:
        found = (
            _from_runs(own, context)
            if function == PROGRAM
            else _from_examples(function, own, tree, context)
        )
    if function in functions_in(tree):
        made = [each for trial in trials for each in trial.calls if each.name == function]
        # A function that tests give a callback or an object cannot be called without one.
        if not own and (not made or any(each.arguments for each in made)):
            found = _from_tests(function, made, trials[0].check, tree, context)
    return [probe for probe in found if probe.trial.cases or probe.is_declared]


def _from_runs(trials: Sequence[Trial], context: Context) -> list[Probe]:
    """Varies the runs. Each check has its own strictness, so only the plain ones share theirs."""
    probes, plain_ones = [], []
    for trial in trials:
        check = trial.check
        assert isinstance(check, PlannedRuns)
        runs = [case.run for case in check.cases]
        if check.is_plain(runs[0]) and not check.spec.dice:
            plain_ones.append(trial)
        else:
            varied = vary_runs(runs, check.spec.rejects, _RUNS)
            probes.append(_answered(trial, check.spec, varied, context))
    if plain_ones:
        typed = [case.run.stdin for trial in plain_ones for case in trial.cases]
        trial = max(
            plain_ones, key=lambda each: "validator" in kind_of(each.check.spec).support_names
        )
        varied = [RunInput(text) for text in vary_typing(typed, PROBES // 4)]
        probes.insert(0, _answered(trial, trial.check.spec, varied, context))
    return [Probe(probe, "variations of the examples") for probe in probes]


def _from_examples(
    function: str, own: Sequence[Trial], tree: ast.Module, context: Context
) -> list[Probe]:
    cases = [case for each in own for case in each.cases if case.function == function]
    if any(isinstance(each.check.spec, CompareCheck) for each in own) and not _like_examples(cases):
        return []
    # An answer is wrong only if the most lenient of the function's checks would refuse it.
    trial = max(own, key=_leniency)
    assert isinstance(trial.check, PlannedCalls)
    raises = tuple({case.raises: None for case in cases if case.raises})
    spec = replace(trial.check.spec, raises=(*trial.check.spec.raises, *raises))
    return _beyond(function, cases, "the examples", trial, spec, tree, context)


def _from_tests(
    function: str,
    made: Sequence[TestedCall],
    like: PlannedCheck,
    tree: ast.Module,
    context: Context,
) -> list[Probe]:
    """Starts from the calls that tests made, judged as `init` would draft a check for them."""
    reached = ast.Module(statements_behind([function], tree), [])
    if depends_on_chance(reached, tree) or returns_named_constant(
        functions_in(tree)[function], tree
    ):
        return []
    # Everything is noted at first, to learn which of it is the function's way of answering.
    spec = new_check(CompareCheck, "probe", compare=function, raises=raised_by(reached), take=_FEW)
    noting = replace(spec, arguments="changed", prints="compared")
    blank = Trial(PlannedCalls(spec=spec, limits=like.limits), (function,), (_SECONDS_EACH,))
    calls = [_call(function, *each.arguments) for each in made if each.arguments]
    cases = _answered(blank, noting, calls, context).cases
    spec = replace(spec, **options_for(cases) if cases else {})
    same = _answered(blank, spec, calls, context)
    more = _beyond(function, same.cases, TESTS_OWN, blank, spec, tree, context)
    return [Probe(same, TESTS_OWN), *more]


def _call(function: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Call:
    return Call(function, wire.encode(list(args)), {k: wire.encode(v) for k, v in kwargs.items()})


def _beyond(
    function: str,
    cases: Sequence[CallCase],
    source: str,
    trial: Trial,
    spec: CallsSpec,
    tree: ast.Module,
    context: Context,
) -> list[Probe]:
    """Varies the cases. If they leave little to vary, it goes by the parameters' types too."""
    calls = list(_variations(function, cases, tree))
    found = [Probe(_answered(trial, spec, calls, context), f"variations of {source}")]
    definition = functions_in(tree).get(function)
    if definition and len(found[0].trial.cases) < _PLENTY:
        calls, hinted = _from_types(definition, cases, tree)
        origin = "the type hints" if hinted else "a guess at its parameters"
        found.append(Probe(_answered(trial, spec, calls, context), origin, not hinted))
    return found


def _from_types(
    function: Function, cases: Sequence[CallCase], tree: ast.Module
) -> tuple[list[Call], bool]:
    """Returns calls of the function, and whether type hints vouch for all of their arguments."""
    parameters = parameters_of(function)
    parameters = parameters[: len(parameters) - len(function.args.defaults)]
    given = [arguments_of(case.call)[0] for case in cases if not case.raises]
    examples = [args[: len(parameters)] for args in given if len(args) >= len(parameters)]
    options = []
    for index, parameter in enumerate(parameters):
        seen = [] if is_hinted(parameter, tree) else [args[index] for args in examples]
        # An empty example says what kind of thing it is, and nothing of its size or its items.
        shapes = shapes_for(parameter, function, [each for each in seen if each], tree)
        alike = [each for each in shapes if each.kind in {type(x).__name__ for x in seen}]
        options.append([dataclasses.replace(each, span=None) for each in alike or shapes])
    spec = new_check(CompareCheck, "probe", compare=function.name)
    calls = []
    for shapes in islice(combinations(options), _GUESSES):
        ladders = [strategies_for(shape) for shape in shapes]
        # Narrow ranges too, since only there do equal values turn up.
        for codes in zip(
            *((each[0], each[len(each) // 2], each[-3:][0]) for each in ladders), strict=True
        ):
            calls += drawn(f"st.tuples({', '.join(codes)})", spec)
    if len(examples) >= _ENOUGH_FOR_A_PATTERN:
        is_alike = likeness_to(examples)
        calls = [call for call in calls if is_alike(arguments_of(call)[0])]
    return calls, all(is_hinted(each, tree) for each in parameters)


def _leniency(trial: Trial) -> tuple[bool, ...]:
    spec = trial.check.spec
    assert isinstance(spec, CallsCheck)
    return bool(spec.validator), spec.any_order, bool(spec.tolerance), spec.arguments == "changed"


def _more_inputs(spec: GeneratedCheck, context: Context) -> list[Any]:
    source = source_of(spec, context)
    draws: list[Any] = []

    def keep(arguments: Any) -> bool:
        draws.append(arguments)
        return False

    if isinstance(source, SearchStrategy):
        settings = hypothesis.settings(max_examples=PROBES)
        with suppress(NoSuchExample), warnings.catch_warnings(action="ignore"):
            hypothesis.find(source, keep, settings=settings, random=random.Random(1))
        return [input_for(spec, each) for each in draws]
    rest = list(islice(source, spec.cases, spec.cases + 20 * PROBES)) if spec.cases else []
    return [input_for(spec, each) for each in random.Random(1).sample(rest, min(len(rest), PROBES))]


def _like_examples(cases: Sequence[CallCase]) -> bool:
    """Tells whether the inputs are few and flat. Variations would break nested data's rules."""

    def flat(value: Any) -> bool:
        nested = list, tuple, dict, set
        return not isinstance(value, nested) or not any(isinstance(x, nested) for x in value)

    return len(cases) <= _FEW and all(flat(x) for case in cases for x in plain(case.call.args))


def _variations(function: str, cases: Sequence[CallCase], tree: ast.Module) -> Iterator[Call]:
    by_form: dict[tuple[int, tuple[str, ...]], list[tuple[Any, ...]]] = defaultdict(list)
    for case in cases:
        args, kwargs = arguments_of(case.call)
        by_form[len(args), tuple(kwargs)].append((*args, *kwargs.values()))
    for (count, keywords), examples in by_form.items():
        also = _also_valid(function, count, keywords, examples, tree)
        for each in vary(examples, also, PROBES // len(by_form)):
            values = wire.encode(list(each))
            yield Call(function, values[:count], dict(zip(keywords, values[count:], strict=True)))


def _also_valid(
    name: str,
    count: int,
    keywords: Sequence[str],
    examples: Sequence[tuple[Any, ...]],
    tree: ast.Module,
) -> dict[int, list[Any]]:
    """Finds what the reference compares an argument with, and more of a lone number."""
    function = functions_in(tree).get(name)
    if function is None:
        return {}
    parameters = parameters_of(function)
    names = [*(each.arg for each in parameters[:count]), *keywords]
    hinted = {
        each.arg for each in parameters if getattr(each.annotation, "id", "") in ("int", "float")
    }
    # Beside a collection, a number is often an index or a size, and must fit it.
    alone = all(isinstance(value, int | float | str) for each in examples for value in each)
    also = {}
    for index, parameter in enumerate(names if len(parameters) >= count else ()):
        also[index] = boundaries(function, parameter, tree)
        seen = {each[index] for each in examples if type(each[index]) in (int, float)}
        if alone and seen and (parameter in hinted or len(seen) == 1):
            also[index] += [min(*seen, 1), max(seen) + 10]
    return also


def _answered(trial: Trial, spec: AnyCheck, inputs: Sequence[Any], context: Context) -> Trial:
    """Keeps the inputs that the reference answers promptly, acceptably and alike in any order."""
    frozen = {repr(case.given) for case in trial.cases}
    new = {repr(given): given for given in inputs if repr(given) not in frozen}
    fresh = sorted(new.values(), key=lambda given: given.size)
    assert isinstance(trial.check, PlannedCases)
    check = replace(trial.check, spec=spec, cases=())
    judge, limit = judge_of(check, context), allowed(max(trial.seconds))
    kept: list[tuple[Case, float]] = []
    spent = 0.0
    answers = timed_answers(judge, fresh, limit, _MAX_STOPS)
    for given, (outcome, seconds) in zip(fresh, answers, strict=False):
        if (case := judge.case_from(given, outcome)) and judge.accepts_own_answer(case):
            kept.append((case, seconds))
        if (spent := spent + seconds) > _SECONDS_IN_ALL:
            break
    backwards = [case.given for case, _ in reversed(kept)]
    again = timed_answers(judge, backwards, 2 * limit, _MAX_STOPS)
    kept = [
        (case, seconds)
        for (case, seconds), (outcome, _) in zip(reversed(kept), again, strict=False)
        if judge.is_right(case, outcome)
    ][::-1]
    check = replace(check, cases=tuple(case for case, _ in kept))
    return Trial(check, check.called, tuple(seconds for _, seconds in kept))
