"""Tests a scheme: known submissions must get their marks, and wrong mutants must lose some."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from itertools import compress
from typing import Any

from msgspec.structs import replace

from grader.authoring.audit.bugs import AuditedBugs, audit_bugs
from grader.authoring.audit.probes import TESTS_OWN, Probe, probes_for
from grader.authoring.audit.trial import (
    Trial,
    TrialResult,
    build_mutant,
    in_any_order,
    load_seconds,
    run_trials,
    smallest_first,
    trial_of,
    wrong_answer,
)
from grader.authoring.audit.walks import Walk, walks_for, wrong_step
from grader.authoring.hollowing import Hollowing, hollowing_of
from grader.authoring.init.input_hints import InputHints
from grader.checks.calls.plan import PlannedCalls
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.plan import Plan
from grader.checks.planned import PlannedCheck
from grader.checks.project import for_file
from grader.checks.run import run_code
from grader.core.errors import GraderError, InputError, suggest
from grader.core.results.model import Failure, SubmissionResult
from grader.languages.api import Build, NothingToMark, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.editing import Editor, Mutant
from grader.marking.executors.pool import LocalPool
from grader.marking.executors.pool_process import Job, current_context
from grader.marking.intake.disk import read_path
from grader.marking.marker import mark
from grader.planning.make_plan import unproven_plan
from grader.planning.staff_files import private_paths
from grader.sandbox.sandbox import Sandbox
from grader.scheme.examples import names_read_by
from grader.scheme.file import SchemeFile

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
Marks = Decimal | dict[str, Decimal]
"""A total, or the marks for some checks."""

_ENOUGH_INPUTS = 20
_MOST_UNPROVEN = 0.25


@dataclass(frozen=True)
class Known:
    """A submission whose marks are known beforehand."""

    name: str
    wanted: Marks
    result: SubmissionResult

    @property
    def as_wanted(self) -> bool:
        if isinstance(self.wanted, Decimal):
            return self.result.score == self.wanted
        scores = {check.id: check.score for check in self.result.checks}
        return self.result.score is not None and self.wanted.items() <= scores.items()


@dataclass(frozen=True)
class Survivor:
    """A mutant that earns full marks."""

    mutant: Mutant
    failure: Failure | None
    """On one of the further inputs."""
    is_guess: bool
    """Whether that input may not be a valid one."""
    evidence: int
    """How many inputs it was tried on."""
    reached: bool
    """Whether any check calls the code that was changed."""

    @property
    def wrong(self) -> bool:
        return self.failure is not None and self.failure.cause != "limit" and not self.is_guess

    @property
    def unproven(self) -> bool:
        """Returns True if too little is known to call the mutant either wrong or harmless."""
        differs = self.is_guess and self.failure is not None and self.failure.cause != "limit"
        return self.reached and not self.wrong and (differs or self.evidence < _ENOUGH_INPUTS)


@dataclass(frozen=True)
class Missed:
    """A mutant that passes the course's own tests, and that another check catches."""

    mutant: Mutant
    caught_by: str
    failure: Failure


@dataclass
class Audit:
    plan: Plan
    faults: list[str]
    hollowing: Hollowing
    can_edit: bool
    """Whether the reference's language has an `Editor`. If not, there are no mutants."""
    known: list[Known] = field(default_factory=list)
    mutants: int = 0
    too_slow: int = 0
    survivors: list[Survivor] = field(default_factory=list)
    probes: dict[str, list[Probe]] = field(default_factory=dict)
    """By function."""
    walks: dict[str, list[Walk]] = field(default_factory=dict)
    """By class."""
    missed: list[Missed] = field(default_factory=list)
    bugs: list[AuditedBugs] = field(default_factory=list)

    @property
    def untried(self) -> list[str]:
        """Names the checks on tests that the reference lacks, and the checks that need those."""
        untried = [audited.check.spec.id for audited in self.bugs if not audited.has_model_tests]
        for spec in self.plan.scheme.checks:
            if spec.id not in untried and set(spec.needs).intersection(untried):
                untried.append(spec.id)
        return untried

    @property
    def failed(self) -> bool:
        wrong = any(survivor.wrong for survivor in self.survivors)
        is_hollow = self.hollowing.refused or any(f.is_marked for f in self.hollowing.unnoticed)
        return (
            bool(self.faults or is_hollow)
            or wrong
            or not all(audited.is_sound for audited in self.bugs)
            or not all(known.as_wanted for known in self.known)
        )

    @property
    def inconclusive(self) -> bool:
        """Tells whether too many mutants are unproven. A few always are, being harmless."""
        reached = self.mutants - sum(not survivor.reached for survivor in self.survivors)
        unproven = sum(survivor.unproven for survivor in self.survivors)
        return unproven > _MOST_UNPROVEN * reached

    @property
    def passed(self) -> bool:
        return not self.failed and not self.inconclusive


def audit_scheme(source: SchemeFile, jobs: int, progress: Progress) -> Audit:
    samples = list(_samples(source))
    private = private_paths(source)
    with Sandbox(private) as sandbox:
        plan, seconds, faults = _planned(source, sandbox)
        context = Context(plan, source.folder, sandbox, explain_fully=False)
        hollowing = hollowing_of(source, context, seconds)
        audit = Audit(plan, faults, hollowing, isinstance(context.reference, Editor))
        scheme = source.scheme
        reference = _staff(scheme.reference, context)
        audit.bugs = list(audit_bugs(context, reference, [sample for *_, sample in samples]))
        known = [("The reference", _due_to_the_reference(audit), reference)]
        if scheme.starter:
            known.append(("The starter", Decimal(0), _staff(scheme.starter, context)))
        wanted = [*known, *samples]
        job = Job(audit.plan, source.folder, private, sandbox.isolation)
        try:
            with LocalPool(jobs) as executor:
                executor.job = job
                results = executor.map(_mark, [submission for *_, submission in wanted])
                for (name, marks, _), result in zip(wanted, results, strict=True):
                    audit.known.append(Known(name, marks, result))
                # If the reference loses marks then so does every mutant, which shows nothing.
                if audit.can_edit and audit.known[0].as_wanted:
                    for file in audit.plan.files or [scheme.file]:
                        _Mutation(audit, for_file(context, file), executor, progress).run()
        except BrokenExecutor as error:
            raise GraderError("A process that was running the audit died.") from error
    return audit


def _due_to_the_reference(audit: Audit) -> Marks:
    """Returns every mark, apart from those for tests that the reference does not come with."""
    scheme, untried = audit.plan.scheme, audit.untried
    if not untried and scheme.extra_cap is None:
        return audit.plan.highest_score
    return {spec.id: spec.marks for spec in scheme.checks if spec.id not in untried}


def _staff(name: str, context: Context) -> Submission:
    path = context.folder / name
    if path.suffix.lower() not in context.assignment.language.suffixes:
        return read_path(path, context.plan.scheme.file)
    return context.staff_submission(path)


def _planned(source: SchemeFile, sandbox: Sandbox) -> tuple[Plan, dict[str, float], list[str]]:
    """Plans the scheme. A misconception that no case exposes is a finding here, not an error."""
    try:
        return *unproven_plan(source, sandbox), []
    except InputError as error:
        if not source.scheme.misconceptions:
            raise
        without = dataclasses.replace(source, scheme=replace(source.scheme, misconceptions=()))
        return *unproven_plan(without, sandbox), [str(error)]


def _samples(source: SchemeFile) -> Iterator[tuple[str, Marks, Submission]]:
    ids = [check.id for check in source.scheme.checks]
    error = source.locations.error
    for index, sample in enumerate(source.scheme.samples):
        path = source.folder / sample.path
        if not path.exists():
            advice = "Paths are relative to the scheme and use `/`."
            raise error(("samples", index, "path"), f"there is no `{sample.path}`", advice)
        if sample.marks == {}:
            advice = "Give the total, or the marks for at least one check."
            raise error(("samples", index, "marks"), "`marks` is empty", advice)
        by_check = sample.marks if isinstance(sample.marks, dict) else {}
        for name in by_check:
            if name not in ids:
                key = "samples", index, "marks", name
                raise error(key, f"there is no check `{name}`", suggest(name, ids))
        yield sample.path, sample.marks, read_path(path, source.scheme.file)


class _Mutation:
    def __init__(
        self, audit: Audit, context: Context, executor: Executor, progress: Progress
    ) -> None:
        self.audit, self.context, self.executor, self.progress = audit, context, executor, progress
        self.hints = InputHints(context)
        self.loading = load_seconds(context)
        self.file, checks = context.plan.scheme.file, context.plan.checks
        needed = {name for check in audit.plan.checks for name in check.spec.needs}
        counted = [check for check in checks if check.spec.marks or check.spec.id in needed]
        # A mutant's style, and the tests that come with it, say nothing of its answers.
        counted = [check for check in counted if not check.spec.reads_files]
        self.trials = sorted(executor.map(_time, counted), key=_cost)
        self.suites = [trial for trial in self.trials if trial.is_suite]
        calls = [case.call for c in counted if isinstance(c, PlannedCalls) for case in c.cases]
        self.variables = sorted({call.function for call in calls if call.is_variable})
        self.names = [*dict.fromkeys(name for trial in self.trials for name in trial.functions)]
        """The functions, classes and variables that the checks use."""

    def run(self) -> None:
        if not self.trials:
            return
        prints = any(
            isinstance(t.check, PlannedCalls) and t.check.spec.prints == "compared"
            for t in self.trials
        )
        functions = [name for name in self.names if name not in self.variables]
        variables = sorted({name for text in self.variables for name in names_read_by(text)})
        mutants = require(self.context.reference, Editor).mutants(functions, variables, prints)
        self.audit.mutants += len(mutants)
        # A mutant that fails for a reason of our own would otherwise pass for one that was caught.
        unchanged = self.context.reference_path.read_bytes()
        controls = [*self.trials[:1], *self.suites]
        control = self.executor.submit(_mark_mutant, self.file, self.loading, unchanged, controls)
        first = [self.trials_for(mutant) or self.trials for mutant in mutants]
        sources = [mutant.data for mutant in mutants]
        running = self.executor.map(partial(_mark_mutant, self.file, self.loading), sources, first)
        results = list(self.progress(running, len(mutants), "Marking mutants"))
        if control.result()[0] != "full marks":
            raise GraderError("The reference did not pass a second time; does it vary by run?")
        alive = []
        for mutant, (result, catch) in zip(mutants, results, strict=True):
            self.audit.too_slow += result == "too slow"
            if result == "full marks":
                alive.append(mutant)
            elif catch:
                self.audit.missed.append(Missed(mutant, *catch))
        if self.audit.plan.files:
            elsewhere = partial(_passes_elsewhere, self.file)
            alive = list(compress(alive, self.executor.map(elsewhere, [m.data for m in alive])))
        self.audit.survivors += self.survivors(alive)

    def survivors(self, alive: Sequence[Mutant]) -> list[Survivor]:
        names = [self.names_for(mutant) for mutant in alive]
        for name in dict.fromkeys(name for own in names for name in own):
            self.prepare_inputs(name)
        searches = []
        for mutant, own in zip(alive, names, strict=True):
            probes = [self.audit.probes[name] for name in own]
            walks = [walk for name in own for walk in self.audit.walks[name]]
            search = partial(
                _find_counterexample,
                self.file,
                self.loading,
                mutant.data,
                probes,
                walks,
                self.skipped(mutant),
            )
            searches.append(self.executor.submit(search))
        waiting = self.progress(
            (search.result() for search in searches), len(searches), "Trying more inputs"
        )
        return [
            Survivor(mutant, failure, is_guess, sum(map(self.evidence, own)), bool(own))
            for mutant, own, (survives, failure, is_guess) in zip(
                alive, names, waiting, strict=True
            )
            if survives
        ]

    def prepare_inputs(self, name: str) -> None:
        if name in self.variables:
            self.audit.probes[name], self.audit.walks[name] = [], []
            return
        self.audit.probes[name] = probes_for(name, self.trials, self.hints, self.context)
        calls = [call for trial in self.trials for call in trial.calls]
        errors = self.hints.deliberate_errors()
        self.audit.walks[name] = walks_for(name, calls, errors, self.context.reference)

    def evidence(self, name: str) -> int:
        """Counts the inputs on which a mutant's answers are compared with the reference's."""
        # A variable has one value, so a mutant that leaves it the same is right.
        if name in self.variables or any(probe.is_declared for probe in self.audit.probes[name]):
            return _ENOUGH_INPUTS
        # A wrong guess often runs, but gets one answer to everything.
        probes = [
            probe.trial
            for probe in self.audit.probes[name]
            if not probe.is_guess or len({repr(case.value) for case in probe.trial.cases}) > 1
        ]
        cases = [case for trial in (*self.trials, *probes) for case in trial.cases]
        walks = self.audit.walks[name]
        return sum(case.function == name for case in cases) + len(walks)

    def trials_for(self, mutant: Mutant) -> list[Trial]:
        # A suite can reach anything, such as a constant, without a call.
        return [
            trial
            for trial in self.trials
            if trial.is_suite or set(trial.functions).intersection(mutant.reached_by)
        ]

    def skipped(self, mutant: Mutant) -> list[Trial]:
        tried = {trial.check.spec.id for trial in self.trials_for(mutant) or self.trials}
        return [trial for trial in self.trials if trial.check.spec.id not in tried]

    def names_for(self, mutant: Mutant) -> list[str]:
        """Lists the functions and classes through which further inputs would reach the mutant."""
        # A public function that a course's tests never call is something that they miss.
        if self.suites and not mutant.reached_by and self.hints.is_asked_for(mutant.within):
            return [mutant.within]
        return [name for name in self.names if name in mutant.reached_by]


def _cost(trial: Trial) -> float:
    start_up = 0.1 if kind_of(trial.check.spec).tests else 0
    return sum(trial.seconds) + start_up


# What follows runs in the pool.


def _context() -> Context:
    context = current_context()
    context.explain_fully = False
    return context


def _mark(submission: Submission) -> SubmissionResult:
    return mark(submission, _context())


def _time(check: PlannedCheck) -> Trial:
    return trial_of(check, for_file(_context(), check.spec.file))


def _passes_elsewhere(file: str, data: bytes) -> bool:
    """Tells whether a project with this mutant in it passes the checks on its other files."""
    whole = _context()
    language = whole.assignment.language
    files = {**whole.staff_submission(whole.reference_path).files, file: data}
    for context in (for_file(whole, other) for other in whole.plan.files if other != file):
        build = language.build(Submission("mutant", files), context.assignment, context.sandbox)
        try:
            checks = (c for c in context.plan.checks if c.spec.marks and not c.spec.reads_files)
            if any(run_code(check, build, context).failure for check in checks):
                return False
        except NothingToMark:
            return False
    return True


def _mark_mutant(
    file: str, loading: float, data: bytes, trials: Sequence[Trial]
) -> tuple[TrialResult, tuple[str, Failure] | None]:
    """Marks a mutant. If it gets past the suites, also gives the check and case that catch it."""
    context = for_file(_context(), file)
    build = build_mutant(data, loading, context)
    suites = [trial for trial in trials if trial.is_suite]
    if suites and (result := run_trials(build, suites, context)) != "full marks":
        return result, None
    others = [trial for trial in trials if not trial.is_suite]
    result = run_trials(build, others, context)
    if suites and result == "loses marks":
        for trial in others:
            if failure := wrong_answer(build, [smallest_first(trial)], context):
                return result, (trial.check.spec.id, failure)
    return result, None


def _find_counterexample(
    file: str,
    loading: float,
    data: bytes,
    probes: Sequence[Sequence[Probe]],
    walks: Sequence[Walk],
    skipped: Sequence[Trial],
) -> tuple[bool, Failure | None, bool]:
    """Looks for a wrong answer, and confirms that the checks which were skipped miss it too.

    Returns whether the mutant survives, the failure, and whether its input is only a guess.
    """
    context = for_file(_context(), file)
    build = build_mutant(data, loading, context)
    every = [probe for own in probes for probe in _as_lenient_as_the_tests(own, build)]
    failure = wrong_answer(build, [probe.trial for probe in every if not probe.is_guess], context)
    if walks and not failure:
        failure = wrong_step(build, walks)
    guess = None
    if not failure:
        guess = wrong_answer(build, [probe.trial for probe in every if probe.is_guess], context)
    survives = not (failure or guess) or run_trials(build, skipped, context) == "full marks"
    return survives, failure or guess, guess is not None


def _as_lenient_as_the_tests(probes: Sequence[Probe], build: Build) -> Sequence[Probe]:
    """Ignores order, if the tests have let this mutant answer their own calls in another."""
    own = [probe.trial for probe in probes if probe.origin == TESTS_OWN]
    if not wrong_answer(build, own, _context()):
        return probes
    return [dataclasses.replace(probe, trial=in_any_order(probe.trial)) for probe in probes]
