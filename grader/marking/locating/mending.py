"""Finds the edits that make one student's failed checks pass, and confirms them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from grader.checks.calls.plan import PlannedCalls
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_check, run_code
from grader.core.errors import GraderError
from grader.core.results.model import Fix
from grader.languages.api import NothingToMark
from grader.languages.capabilities.editing import Edit, Editor, StepLimit, Tracer, Unit
from grader.marking.locating.instrumented import logged_run
from grader.marking.locating.search import WORK, EditsOf, Search
from grader.marking.locating.task import Task, task_for
from grader.marking.locating.trials import Trials
from grader.marking.locating.versions import Version, fix_of, texts_of

_MOST_CONFIRMATIONS = 6
_LONGEST_UNIT = 200
_SURCHARGE_IF_TESTED = 1.5
_NEAREST_TESTED = 5
_STEPS_FOR_TESTS, _STEPS_TO_START_TESTS = 1_000_000, 130_000


class _Mended(NamedTuple):
    fix: Fix
    build: Editor
    names: frozenset[str]
    """What the edited statements define."""


class Mender:
    """Mends one program. A fix that it has found is tried on later checks before any search."""

    def __init__(self, build: Tracer, passed: Sequence[PlannedCheck], context: Context) -> None:
        """`passed` are the checks that the work passes, and must still pass when it is edited."""
        self._build, self._passed, self._context = build, passed, context
        self._found: list[_Mended] = []

    def fixes(self, failed: Sequence[PlannedCheck]) -> dict[str, Fix]:
        """Finds a fix for as many as it can of some checks that call the same functions."""
        units = self._build.units(failed[0].marked)
        if not units:
            return {}
        alike = [
            check for check in self._passed if check.has_cases and check.marked == failed[0].marked
        ]
        ids = {check.spec.id for check in (*failed, *alike)}
        task = task_for([c for c in self._context.plan.checks if c.spec.id in ids], self._context)
        reached = frozenset[str]().union(*(unit.names for unit in units))
        for earlier in self._found:
            if earlier.names & reached and all(self._passes(c, earlier, task) for c in failed):
                return {check.spec.id: earlier.fix for check in failed}
        return self._search(failed, task, units)

    def _search(
        self, failed: Sequence[PlannedCheck], task: Task, units: list[Unit]
    ) -> dict[str, Fix]:
        edits = self._edit_lister(units, task)
        if not task.allowances:
            return self._first_confirmed(
                self._try_edits_against_tests(failed, units, edits), failed, task, units
            )
        limits, exercises = failed[0].limits, task.exercises
        with Trials(self._build, units, exercises, limits, task.is_program) as trials:
            search = Search(trials, units, edits, task.allowances)
            # A check that fails on none of the exercises, such as for slowness, is another matter.
            wrong = {exercises[index].check for index in search.wrong}
            failed = [check for check in failed if check.spec.id in wrong]
            if not failed:
                return {}
            if fixes := self._first_confirmed(search.winners(), failed, task, units):
                return fixes
            if not failed[0].has_cases:
                # Tests may ask for less than that the work agrees with the reference in all things.
                nearest = iter(search.nearest()[:_NEAREST_TESTED])
                return self._first_confirmed(
                    self._passing_within_steps(nearest, failed, units), failed, task, units
                )
            # Different slips may each fail a check. What a strategy tests, its examples do too.
            if len(failed) > 1 and not any(check.spec.is_generated for check in failed):
                for check in failed:
                    others = wrong - {check.spec.id}
                    own = [
                        allowance
                        for allowance in task.allowances
                        if exercises[allowance[0]].check not in others
                    ]
                    winners = Search(trials, units, edits, own, WORK // 4).winners()
                    fixes |= self._first_confirmed(winners, [check], task, units)
            return fixes

    def _edit_lister(self, units: Sequence[Unit], task: Task) -> EditsOf:
        """Returns what lists the edits of each unit, as it was written or with an edit made."""
        edits_of = self._build.edits(task.hints_for(self._build))
        tested = {name for check in self._passed for name in check.marked} - task.functions

        @lru_cache(maxsize=len(units) + 4)
        def edits_of_unit(index: int, text: str) -> Sequence[Edit]:
            edits = edits_of(text) if text.count("\n") <= _LONGEST_UNIT else []
            # A helper that passes checks of its own is the less likely to hold the slip.
            if units[index].names & tested:
                return [edit._replace(cost=edit.cost + _SURCHARGE_IF_TESTED) for edit in edits]
            return edits

        return edits_of_unit

    def _try_edits_against_tests(
        self, failed: Sequence[PlannedCheck], units: list[Unit], edits: EditsOf
    ) -> Iterator[Version]:
        """Yields the likeliest edits that pass, where only the tests themselves can tell."""
        if isinstance(failed[0], PlannedCalls):
            return
        every = [(edit, i) for i, unit in enumerate(units) for edit in edits(i, unit.text)]
        likeliest = sorted(every, key=lambda pair: pair[0].cost)
        versions = ({index: edit.applied_to(units[index].text)} for edit, index in likeliest)
        yield from self._passing_within_steps(versions, failed, units)

    def _passing_within_steps(
        self, versions: Iterator[Version], failed: Sequence[PlannedCheck], units: list[Unit]
    ) -> Iterator[Version]:
        """Yields the versions that pass the first check within a count of steps."""
        steps = 0
        for version in versions:
            edited = self._build.rewritten(texts_of(version, units, self._build.sources))
            limit = StepLimit(_STEPS_FOR_TESTS, _STEPS_TO_START_TESTS)
            verdict, log = logged_run(failed[0], edited, self._context, limit)
            if verdict and not verdict.failure:
                yield version
            steps += (1 + len(log)) * _STEPS_TO_START_TESTS
            if verdict and verdict.failure and verdict.failure.limit:
                steps += _STEPS_FOR_TESTS
            if steps >= 2 * _STEPS_FOR_TESTS:
                return

    def _first_confirmed(
        self,
        versions: Iterator[Version],
        failed: Sequence[PlannedCheck],
        task: Task,
        units: list[Unit],
    ) -> dict[str, Fix]:
        """Returns, for each check, the first of a few versions that passes when it is marked."""
        confirmations = 0
        for version in versions:
            texts = texts_of(version, units, self._build.sources)
            if not (fix := fix_of(texts, self._build)):
                continue
            names = frozenset[str]().union(*(units[index].names for index in version))
            mended = _Mended(fix, self._build.rewritten(texts), names)
            at_risk = [c for c in self._passed if c.marked & names or c in task.checks]
            if all(self._passes(check, mended, task) for check in (*failed, *at_risk)):
                self._found.append(mended)
                return {check.spec.id: fix for check in failed}
            confirmations += 1
            if confirmations == _MOST_CONFIRMATIONS:
                break
        return {}

    def _passes(self, check: PlannedCheck, mended: _Mended, task: Task) -> bool:
        """Marks the edited work as any other, rules included, and then on fresh cases."""
        context = self._context.unexplained
        with suppress(GraderError, NothingToMark):
            if run_check(check, mended.build, context).status == "passed":
                fresh = check not in self._passed and task.fresh(check)
                return not fresh or not run_code(fresh, mended.build, context).failure
        return False
