"""Tests a scheme: known submissions must get their marks, and wrong mutants must lose some."""

import ast
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any

from msgspec.structs import replace

from grader.authoring.mutants import Mutant, mutants_of
from grader.authoring.probes import Probe, probes_for
from grader.authoring.source import parse_file, reached_from
from grader.authoring.trial import (
    Fate,
    Trial,
    fate_of,
    load_seconds,
    program_of,
    trial_of,
    wrong_answer,
)
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.plan import Plan, PlannedCheck
from grader.errors import GraderError, InputError, suggest
from grader.intake.disk import read_path
from grader.languages.base import Submission
from grader.languages.python.module import bound_names
from grader.marking.marker import mark
from grader.marking.pool import LocalPool
from grader.marking.pool_process import Job, current_context
from grader.planning.make_plan import make_plan
from grader.planning.staff_files import private_paths
from grader.results.model import Failure, SubmissionResult
from grader.sandbox.sandbox import Sandbox
from grader.scheme.file import SchemeFile
from grader.scheme.model import PROGRAM

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]
Marks = Decimal | dict[str, Decimal]
"""A total, or the marks for some checks."""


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
    probed: bool
    """Whether there were any to try."""
    reached: bool
    """Whether any check calls the code that was changed."""

    @property
    def wrong(self) -> bool:
        return self.failure is not None and self.failure.cause != "limit"


@dataclass
class Audit:
    plan: Plan
    faults: list[str]
    known: list[Known] = field(default_factory=list)
    mutants: int = 0
    too_slow: int = 0
    survivors: list[Survivor] = field(default_factory=list)
    probes: dict[str, list[Probe]] = field(default_factory=dict)
    """By function."""

    @property
    def passed(self) -> bool:
        wrong = any(each.wrong for each in self.survivors)
        return not self.faults and not wrong and all(each.as_wanted for each in self.known)


def audit_scheme(source: SchemeFile, jobs: int, progress: Progress) -> Audit:
    samples = list(_samples(source))
    private = private_paths(source)
    with Sandbox(private) as sandbox:
        audit = Audit(*_planned(source, sandbox))
        context = Context(audit.plan, source.folder, sandbox, explain_fully=False)
        scheme = source.scheme
        known = [("The reference", audit.plan.max_score, _staff(scheme.reference, context))]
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
                if audit.known[0].as_wanted:
                    _Mutation(audit, context, executor, progress).run()
        except BrokenExecutor as error:
            raise GraderError("A process that was running the audit died.") from error
    return audit


def _staff(name: str, context: Context) -> Submission:
    path = context.folder / name
    if path.suffix.lower() != ".py":
        return read_path(path, context.plan.scheme.file)
    return context.staff_submission(path)


def _planned(source: SchemeFile, sandbox: Sandbox) -> tuple[Plan, list[str]]:
    """Plans the scheme. A misconception that no case exposes is a finding here, not an error."""
    try:
        return make_plan(source, sandbox), []
    except InputError as error:
        if not source.scheme.misconceptions:
            raise
        without = dataclasses.replace(source, scheme=replace(source.scheme, misconceptions=()))
        return make_plan(without, sandbox), [str(error)]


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
        self.tree = parse_file(context.reference_path)
        self.loading = load_seconds(context)
        checks = audit.plan.checks
        needed = {name for check in checks for name in check.spec.needs}
        counted = [check for check in checks if check.spec.marks or check.spec.id in needed]
        self.trials = sorted(executor.map(_time, counted), key=_cost)

    def run(self) -> None:
        whole_program = any(PROGRAM in trial.functions for trial in self.trials)
        prints = any(trial.check.spec.prints == "compared" for trial in self.trials)
        mutants = mutants_of(self.tree, whole_program, prints)
        self.audit.mutants = len(mutants)
        # A mutant that fails for a reason of our own would otherwise pass for one that was caught.
        unchanged = ast.unparse(self.tree)
        control = self.executor.submit(_fate, self.loading, unchanged, self.trials[:1])
        first = [self.trials_for(mutant) or self.trials for mutant in mutants]
        sources = [mutant.source for mutant in mutants]
        running = self.executor.map(partial(_fate, self.loading), sources, first)
        fates = list(self.progress(running, len(mutants), "Marking mutants"))
        if control.result() != "full marks":
            raise GraderError("The reference did not pass a second time; does it vary by run?")
        self.audit.too_slow = fates.count("too slow")
        alive = [each for each, fate in zip(mutants, fates, strict=True) if fate == "full marks"]
        self.audit.survivors = self.survivors(alive)

    def survivors(self, alive: Sequence[Mutant]) -> list[Survivor]:
        probes = [self.probes_for(mutant) for mutant in alive]
        hunts = [
            self.executor.submit(_hunt, self.loading, mutant.source, own, self.skipped(mutant))
            for mutant, own in zip(alive, probes, strict=True)
        ]
        waiting = self.progress((each.result() for each in hunts), len(hunts), "Trying more inputs")
        return [
            Survivor(mutant, failure, bool(own), bool(self.trials_for(mutant)))
            for mutant, own, (survives, failure) in zip(alive, probes, waiting, strict=True)
            if survives
        ]

    def reaches(self, function: str, mutant: Mutant) -> bool:
        statement = self.tree.body[mutant.statement]
        if function == PROGRAM or not bound_names(statement):
            return True
        return statement in reached_from([function], self.tree)

    def trials_for(self, mutant: Mutant) -> list[Trial]:
        return [t for t in self.trials if any(self.reaches(name, mutant) for name in t.functions)]

    def skipped(self, mutant: Mutant) -> list[Trial]:
        tried = {each.check.spec.id for each in self.trials_for(mutant) or self.trials}
        return [each for each in self.trials if each.check.spec.id not in tried]

    def probes_for(self, mutant: Mutant) -> list[Trial]:
        found: list[Probe] = []
        for name in dict.fromkeys(name for trial in self.trials for name in trial.functions):
            if self.reaches(name, mutant):
                if name not in self.audit.probes:
                    self.audit.probes[name] = probes_for(name, self.trials, self.tree, self.context)
                found += self.audit.probes[name]
        return [probe.trial for probe in found]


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
    return trial_of(check, _context())


def _fate(loading: float, source: str, trials: Sequence[Trial]) -> Fate:
    return fate_of(program_of(source, loading, _context()), trials, _context())


def _hunt(
    loading: float, source: str, probes: Sequence[Trial], skipped: Sequence[Trial]
) -> tuple[bool, Failure | None]:
    """Looks for a wrong answer, and confirms that the checks which were skipped miss it too."""
    program = program_of(source, loading, _context())
    failure = wrong_answer(program, probes, _context())
    return failure is None or fate_of(program, skipped, _context()) == "full marks", failure
