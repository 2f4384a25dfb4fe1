"""All that the search knows about some checks before it meets any student's work."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from grader.checks.calls.plan import CallCase
from grader.checks.cases.plan import Case, PlannedCases
from grader.checks.context import Context
from grader.checks.kinds import judge_of
from grader.checks.planned import PlannedCheck
from grader.checks.programs.plan import RunCase
from grader.languages.capabilities.editing import EditHints, Tracer
from grader.marking.locating.exercises import (
    RIGHT,
    CaseExercise,
    Exercise,
    exercise_of,
    unanswered_exercise,
)
from grader.marking.locating.fresh_cases import answered, fresh_inputs
from grader.marking.locating.scripts import ScriptExercise, scripts_of, shortened, varied
from grader.marking.locating.trials import Allowance, Trials, Watched
from grader.scheme.checks import PROGRAM

_MOST_CASES, _LARGEST_CASE = 1000, 4000
_FEW_CASES = 50
_LEAST_STEPS, _MULTIPLE_OF_REFERENCE = 1500, 8
_SLOWEST, _STEPS_FOR_REFERENCE = 4000, 250_000
_BLANKS: tuple[object, ...] = (0, False, True, None, "", [], -1, 1)


def task_for(checks: Sequence[PlannedCheck], context: Context) -> "Task":
    """Returns the task of these checks, which each process works out once."""
    key = Task, *(check.spec.id for check in checks)
    if key not in context.prepared:
        context.prepared[key] = Task(checks, context)
    task: Task = context.prepared[key]
    return task


class Task:
    """Some checks of the same functions. It is worked out once, and is the same for everyone."""

    def __init__(self, checks: Sequence[PlannedCheck], context: Context) -> None:
        self.checks, self._context = checks, context
        self.functions = checks[0].marked
        self.is_program = PROGRAM in self.functions
        reference = context.reference if context.has_reference else None
        self._reference = reference if isinstance(reference, Tracer) else None
        self._fresh: dict[str, list[Case]] = {}
        self.exercises: list[Exercise] = [*self._from_cases(), *self._from_tests()]
        self.allowances = self._allowances()

    def fresh(self, check: PlannedCheck) -> PlannedCheck | None:
        """Returns the check with cases that it does not have, if there is a way to make any."""
        if not isinstance(check, PlannedCases):
            return None
        cases = self._fresh_cases(check)
        spec = replace(check.spec, partial=False)
        return replace(check, spec=spec, cases=tuple(cases)) if cases else None

    def hints_for(self, build: Tracer) -> EditHints:
        """Returns what a fix of this work could be made of."""
        can_borrow = self._reference and self._reference.language == build.language
        return self._hints if can_borrow else self._hints._replace(reference=())

    @cached_property
    def _hints(self) -> EditHints:
        units = self._reference.units(self.functions) if self._reference else []
        answers = [answer for exercise in self.exercises for answer in exercise.answers]
        found = {repr(answer) for answer in answers if type(answer) in map(type, _BLANKS)}
        blanks = [blank for blank in _BLANKS if repr(blank) in found][:3]
        described = (exercise.described() for exercise in self.exercises[:100])
        has_text = self.is_program or any(map(_has_text, described))
        return EditHints(tuple(unit.text for unit in units), blanks, has_text, self.is_program)

    def _fresh_cases(self, check: PlannedCases) -> list[Case]:
        name = check.spec.id
        if name not in self._fresh:
            self._fresh[name] = []
            if self._reference:
                inputs = fresh_inputs(check, self._context)
                judge = judge_of(check, self._context)
                _, runs = self._with_reference([unanswered_exercise(i, judge) for i in inputs])
                quick = (i for i, run in zip(inputs, runs, strict=False) if run.steps <= _SLOWEST)
                self._fresh[name] = answered(list(quick), judge)
        return self._fresh[name]

    def _from_cases(self) -> list[CaseExercise]:
        exercises = []
        checks = [check for check in self.checks if isinstance(check, PlannedCases)]
        for check in checks:
            cases = list(check.cases[:: max(len(check.cases) // _MOST_CASES, 1)])
            # So few cases would let many a wrong edit through. Half of the fresh ones stay unseen.
            if sum(len(other.cases) for other in checks) < _FEW_CASES:
                cases += self._fresh_cases(check)[::2]
            judge = judge_of(check, self._context)
            exercises += [exercise_of(case, judge) for case in cases if self._can_run(case)]
        return sorted(exercises, key=lambda exercise: exercise.case.size)

    def _can_run(self, case: Case) -> bool:
        if isinstance(case, CallCase) and case.call.is_variable:
            return False  # Any edit that happened on the one value would seem to mend it.
        return case.size[0] <= _LARGEST_CASE and isinstance(case, RunCase) == self.is_program

    def _from_tests(self) -> list[Exercise]:
        exercises: list[Exercise] = []
        for check in self.checks:
            if self._reference and not check.has_cases and not self.is_program:
                scripts = sorted(scripts_of(check, self._reference, self._context), key=len)
                exercises += [ScriptExercise(check.spec.id, script) for script in scripts]
                fresh = [*shortened(scripts), *varied(scripts)]
                exercises += [ScriptExercise("", script) for script in fresh]
        return exercises

    def _allowances(self) -> list[Allowance]:
        """Leaves out the exercises that are slow even with the reference, and sets the scripts'."""
        if not self._reference:
            return [(index, 2 * _LEAST_STEPS) for index in range(len(self.exercises))]
        outcomes, runs = self._with_reference(self.exercises)
        allowances = []
        for index, run in enumerate(runs):
            exercise, outcome = self.exercises[index], outcomes[run.outcome]
            if isinstance(exercise, ScriptExercise):
                if not isinstance(outcome.value, list):
                    continue
                # Where no test goes, an exception may be the reference's accident.
                if not exercise.check and any("raised" in step for step in outcome.value):
                    continue
                exercise.expected = outcome.value
            if exercise.nearness(outcome) == RIGHT:
                allowances.append((index, _LEAST_STEPS + _MULTIPLE_OF_REFERENCE * run.steps))
        return allowances

    def _with_reference(self, exercises: Sequence[Exercise]) -> tuple[list[Any], list[Watched]]:
        """Runs the reference on as many as a count of steps allows."""
        if not exercises or not self._reference:
            return [], []
        units, limits = self._reference.units(self.functions), self.checks[0].limits
        with Trials(self._reference, units, exercises, limits, self.is_program) as trials:
            on = [(index, _SLOWEST) for index in range(len(exercises))]
            return trials.outcomes, trials.watch({}, on, _STEPS_FOR_REFERENCE)


def _has_text(described: dict[str, object]) -> bool:
    """Tells whether an exercise has a string among its arguments."""
    call, script = described.get("call"), described.get("script")
    given = [call[1:]] if isinstance(call, list) else []
    given += [step[2:4] for step in script] if isinstance(script, list) else []
    return _holds_text(given)


def _holds_text(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_text, value.values()))
    if isinstance(value, list):
        return any(map(_holds_text, value))
    return isinstance(value, str)
