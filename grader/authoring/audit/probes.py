"""Valid inputs beyond the frozen cases, with the reference's answers, to try mutants on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from grader.authoring.audit.tested_calls import TestedCall
from grader.authoring.audit.trial import Trial, allowed, timed_answers
from grader.authoring.init.draft_functions import options_for
from grader.authoring.init.input_hints import InputHints
from grader.authoring.init.model_answer import new_check
from grader.checks.calls.plan import CallCase, CallsSpec, PlannedCalls
from grader.checks.calls.values import encoded_call, plain
from grader.checks.cases.plan import Case, PlannedCases
from grader.checks.context import Context
from grader.checks.kinds import judge_of, kind_of
from grader.checks.planned import PlannedCheck
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.plan import PlannedRuns
from grader.checks.variations.calls import varied_calls
from grader.checks.variations.drawn import drawn_inputs
from grader.checks.variations.runs import vary_runs, vary_typing
from grader.scheme.checks import PROGRAM, AnyCheck, CallsCheck, CompareCheck, GeneratedCheck

PROBES = 1000
"""For each check that has inputs to draw on."""
TESTS_OWN = "the tests' calls"
_SECONDS_IN_ALL, _SECONDS_EACH = 3, 0.05
_PLENTY = 200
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
    function: str, trials: Sequence[Trial], hints: InputHints, context: Context
) -> list[Probe]:
    """Draws more of the scheme's own `inputs`, or, only without them, works from what it has."""
    own = [trial for trial in trials if function in trial.functions and trial.cases]
    found = []
    for trial in own:
        spec = trial.check.spec
        if isinstance(spec, GeneratedCheck) and (inputs := drawn_inputs(spec, context, PROBES)):
            origin = f"`{spec.inputs}`" if spec.inputs else "the type hints"
            found.append(Probe(_answered(trial, spec, inputs, context), origin, is_declared=True))
    if own and not found:
        found = (
            _from_runs(own, context)
            if function == PROGRAM
            else _from_examples(function, own, hints, context)
        )
    if function in hints.functions:
        made = [call for trial in trials for call in trial.calls if call.name == function]
        # A function that tests give a callback or an object cannot be called without one.
        if not own and (not made or any(call.arguments for call in made)):
            found = _from_tests(function, made, trials[0].check, hints, context)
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
            plain_ones, key=lambda trial: "validator" in kind_of(trial.check.spec).support_names
        )
        varied = [RunInput(text) for text in vary_typing(typed, PROBES // 4)]
        probes.insert(0, _answered(trial, trial.check.spec, varied, context))
    return [Probe(probe, "variations of the examples") for probe in probes]


def _from_examples(
    function: str, own: Sequence[Trial], hints: InputHints, context: Context
) -> list[Probe]:
    cases = [case for trial in own for case in trial.cases if case.function == function]
    if any(isinstance(trial.check.spec, CompareCheck) for trial in own) and not _are_few_and_flat(
        cases
    ):
        return []
    # An answer is wrong only if the most lenient of the function's checks would refuse it.
    trial = max(own, key=_leniency)
    assert isinstance(trial.check, PlannedCalls)
    raises = tuple({case.raises: None for case in cases if case.raises})
    spec = replace(trial.check.spec, raises=(*trial.check.spec.raises, *raises))
    return _generate_probes(function, cases, "the examples", trial, spec, hints, context)


def _from_tests(
    function: str,
    made: Sequence[TestedCall],
    like: PlannedCheck,
    hints: InputHints,
    context: Context,
) -> list[Probe]:
    """Starts from the calls that tests made, judged as `init` would draft a check for them."""
    if not hints.has_one_right_answer(function):
        return []
    # Everything is noted at first, to learn which of it is the function's way of answering.
    raises = hints.deliberate_errors(function)
    spec = new_check(CompareCheck, "probe", compare=function, raises=raises, take=_FEW)
    noting = replace(spec, arguments="changed", prints="compared")
    blank = Trial(PlannedCalls(spec=spec, limits=like.limits), (function,), (_SECONDS_EACH,))
    calls = [encoded_call(function, *call.arguments) for call in made if call.arguments]
    cases = _answered(blank, noting, calls, context).cases
    spec = replace(spec, **options_for(cases) if cases else {})
    same = _answered(blank, spec, calls, context)
    more = _generate_probes(function, same.cases, TESTS_OWN, blank, spec, hints, context)
    return [Probe(same, TESTS_OWN), *more]


def _generate_probes(
    function: str,
    cases: Sequence[CallCase],
    source: str,
    trial: Trial,
    spec: CallsSpec,
    hints: InputHints,
    context: Context,
) -> list[Probe]:
    """Varies the cases, and adds calls from the parameters' types if that gives too few."""
    calls = varied_calls((case.call for case in cases), PROBES, hints.also_valid)
    found = [Probe(_answered(trial, spec, calls, context), f"variations of {source}")]
    if function in hints.functions and len(found[0].trial.cases) < _PLENTY:
        calls, hinted = hints.calls_from_types(function, cases)
        origin = "the type hints" if hinted else "a guess at its parameters"
        found.append(Probe(_answered(trial, spec, calls, context), origin, not hinted))
    return found


def _leniency(trial: Trial) -> tuple[bool, ...]:
    spec = trial.check.spec
    assert isinstance(spec, CallsCheck)
    return bool(spec.validator), spec.any_order, bool(spec.tolerance), spec.arguments == "changed"


def _are_few_and_flat(cases: Sequence[CallCase]) -> bool:
    """Tells whether the inputs are few and flat. Variations would break nested data's rules."""

    def flat(value: Any) -> bool:
        nested = list, tuple, dict, set
        return not isinstance(value, nested) or not any(isinstance(x, nested) for x in value)

    return len(cases) <= _FEW and all(flat(x) for case in cases for x in plain(case.call.args))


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
