"""The trusted end of a worker for trials. Outcomes come back, and are judged here."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

from msgspec import Struct

from grader.languages.capabilities.editing import Tracer, Unit
from grader.languages.protocol.runs import RunResult
from grader.languages.protocol.worker import Reply
from grader.marking.locating.exercises import Exercise
from grader.marking.locating.versions import Version
from grader.sandbox.channel import ResolvedLimits

_BACKSTOP_SECONDS = 30
"""A search ends long before this, at a count of steps. It is for code that no count can stop."""

Allowance = tuple[int, int]
"""An exercise's index, and the steps that it may take."""


TrialOutcome = TypeVar("TrialOutcome", Reply, RunResult)


class _Batch(Struct, Generic[TrialOutcome]):
    new: list[TrialOutcome]
    rows: list[list[int]]
    used: int
    lines: list[list[tuple[int, int]]]
    steps: list[int]


class Watched(NamedTuple):
    """One run of an exercise."""

    outcome: int
    lines: frozenset[tuple[int, int]]
    """Those that ran, each as its unit and its line in that."""
    steps: int


class Trials:
    """Runs versions of one program. Each distinct outcome has a number."""

    def __init__(
        self,
        build: Tracer,
        units: Sequence[Unit],
        exercises: Sequence[Exercise],
        limits: ResolvedLimits,
        is_program: bool,
    ) -> None:
        self._exercises = exercises
        self._batch_type: Any = _Batch[RunResult] if is_program else _Batch[Reply]
        self.outcomes: list[Any] = []
        self._nearness: dict[tuple[int, int], float] = {}
        self.steps = 0
        """All that the program has taken so far."""
        limits = dataclasses.replace(limits, seconds=_BACKSTOP_SECONDS, call_seconds=None)
        self.worker = build.start_trials(limits, is_program)
        try:
            self.worker.send(
                {
                    "units": [(unit.module, unit.text) for unit in units],
                    "exercises": [exercise.described() for exercise in exercises],
                    "is_program": is_program,
                    "keeps_state": not build.is_stateless,
                }
            )
            self.worker.receive(dict)
        except BaseException:
            self.worker.process.close()
            raise

    def run(
        self, versions: Sequence[Version], on: Sequence[Allowance], steps: int
    ) -> list[list[int]]:
        """Returns each version's outcomes. They end early if it runs away, or `steps` run out."""
        return self._ask(versions, on, steps, watch=False).rows

    def watch(self, version: Version, on: Sequence[Allowance], steps: int) -> list[Watched]:
        batch = self._ask([version], on, steps, watch=True)
        return list(map(Watched, batch.rows[0], map(frozenset, batch.lines), batch.steps))

    def nearness(self, exercise: int, outcome: int) -> float:
        key = exercise, outcome
        if key not in self._nearness:
            self._nearness[key] = self._exercises[exercise].nearness(self.outcomes[outcome])
        return self._nearness[key]

    def _ask(
        self, versions: Sequence[Version], on: Sequence[Allowance], steps: int, watch: bool
    ) -> _Batch[Any]:
        self.worker.process.begin_call()
        self.worker.send({"versions": versions, "on": on, "steps": steps, "watch": watch})
        batch: _Batch[Any] = self.worker.receive(self._batch_type)
        self.outcomes += batch.new
        self.steps += max(batch.used, 0)
        return batch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.worker.process.close()
