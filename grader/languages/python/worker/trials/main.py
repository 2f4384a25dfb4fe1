"""Where a worker for trials begins. It is imported in the template.

It is told which versions to run on which exercises, and says what came of each. What is expected
stays in the trusted process.
"""

import os
import sys
import time
import warnings
from types import FrameType
from typing import Any

from grader.languages.python.worker import main as ordinary
from grader.languages.python.worker.trials.bench import Bench, Exercise, RawOutcome
from grader.languages.python.worker.trials.stepping import Stepper
from grader.languages.python.worker.trials.steps import renew_backstop

_LONGEST_OUTCOME = 40_000
_STEPPED_THROUGH = 5000
_RAN_AWAY: RawOutcome = {"limit": "result"}


def main() -> None:
    pipes, server = ordinary.start()
    request = pipes.receive()
    warnings.simplefilter("ignore")
    vars(time)["sleep"] = lambda seconds: None
    sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    trials = _Trials(Bench(request, server), request["exercises"])
    pipes.send({})
    while request := pipes.receive():
        if "step_through" in request:
            pipes.send(_step_through(trials.bench, trials.exercises[0]))
        else:
            pipes.send(trials.run(request))


def _step_through(bench: Bench, exercise: Exercise) -> dict[str, Any]:
    """Runs the program as it was written, and returns its outcome, its steps and its prints."""
    stepper = Stepper(bench.files.__getitem__, lambda: bench.output.getvalue())
    renew_backstop()
    bench.use({})
    bench.counter.on_event = stepper.on_event
    outcome = bench.run(exercise, _STEPPED_THROUGH)
    return stepper.report() | {"outcome": outcome}


class _Trials:
    def __init__(self, bench: Bench, exercises: list[Exercise]) -> None:
        self.bench, self.exercises = bench, exercises
        self._numbers: dict[str, int] = {}
        """Each outcome is sent once, and after that only its number."""
        self._new: list[RawOutcome] = []

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        """Runs the versions in order, until the request's steps are used up."""
        bench, rows, self._new = self.bench, [], []
        bench.steps = 0
        lines: list[list[tuple[int, int]]] = []
        steps: list[int] = []
        for version in request["versions"]:
            renew_backstop()
            row: list[int] = []
            for index, allowed in request["on"] if bench.use(version) else ():
                if bench.steps > request["steps"]:
                    break
                if request["watch"]:
                    outcome = self._watched(index, allowed, lines)
                    steps.append(bench.counter.used)
                else:
                    outcome = bench.run(self.exercises[index], allowed)
                row.append(self._number(outcome))
                if "limit" in outcome and not request["watch"]:
                    break  # It would most likely run away on the rest too.
            rows.append(row)
        return {"new": self._new, "rows": rows, "used": bench.steps, "lines": lines, "steps": steps}

    def _watched(self, index: int, allowed: int, lines: list[list[tuple[int, int]]]) -> RawOutcome:
        ran: set[tuple[int, int]] = set()

        def note(frame: FrameType, event: str, argument: object) -> None:
            ran.add((self.bench.files[frame.f_code.co_filename], frame.f_lineno or 0))

        self.bench.counter.on_event = note
        outcome = self.bench.run(self.exercises[index], allowed)
        self.bench.counter.on_event = None
        lines.append(sorted(ran))
        return outcome

    def _number(self, outcome: RawOutcome) -> int:
        try:
            key = repr(outcome)
        except RecursionError:
            return self._number(_RAN_AWAY)
        self.bench.steps += len(key) // 4  # A long answer takes time to make, send and judge.
        if len(key) > _LONGEST_OUTCOME:
            return self._number(_RAN_AWAY)
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers)
            self._new.append(outcome)
        return self._numbers[key]
