"""Runs a question's tests in a fork of the loaded work, which has never seen them.

A doctest's expected output stays here: the worker gets the statements, and says what they printed.
"""

import doctest
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from grader.core.results.model import Failure
from grader.core.values.text import printable
from grader.languages.api import StartOptions
from grader.languages.protocol.worker import Raised, Reply, Worker
from grader.languages.python.build import TESTS_OF, PythonBuild
from grader.languages.python.suites.failures import Explainer
from grader.languages.python.suites.protocol import Problem
from grader.languages.python.suites.time_limits import may_be_timeout, points
from grader.languages.python.worker.suites.numpy_scalars import as_plain_values
from grader.languages.suites.frozen import QUESTION, STAGE_BREAK, FrozenSuite, PlannedTest
from grader.languages.suites.outcomes import SuiteOutcome, TestOutcome, stopped_failure
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Stopped

_MOST_HANGS = 3
_LEAST_SECONDS, _TIMES_SLOWER = 0.5, 20
"""After that many hangs, a test has only so long, or so many times what the reference took."""


def run_question(
    build: PythonBuild,
    suite: FrozenSuite,
    limits: ResolvedLimits,
    options: StartOptions,
    gives_up: bool,
) -> SuiteOutcome:
    options = replace(options, cell=f"{TESTS_OF}{suite.targets[0]}")
    outcome, elsewhere = _run_tests(build, suite, limits, options, gives_up)
    # The check cell still counts, since students who lack Otter remove the cell that starts it.
    if elsewhere and _passes(outcome) < len(suite.tests):
        second, _ = _run_tests(elsewhere, suite, limits, options, gives_up)
        return max(outcome, second, key=_passes)
    return outcome


def _passes(outcome: SuiteOutcome) -> int:
    return sum(not test.failure for test in outcome.tests.values())


def _run_tests(
    build: PythonBuild,
    suite: FrozenSuite,
    limits: ResolvedLimits,
    options: StartOptions,
    gives_up: bool,
    own_clock: bool = False,
) -> tuple[SuiteOutcome, PythonBuild | None]:
    """Returns the outcome, and the work as Otter would test it if that differs."""
    runner, waiting = _Runner(build, suite), list(suite.tests)
    outcomes: dict[str, TestOutcome] = {}
    hangs, elsewhere, load_may_matter = 0, None, False
    while waiting and not (gives_up and hangs):
        with build.start(limits, options) as worker:
            if not outcomes:
                elsewhere = build.as_otter_tests(suite.targets[0], worker)
            if own_clock:
                worker.ask({"do": "own clock", "file": worker.process.share_own_time()})
            while waiting:
                test, seconds = waiting.pop(0), limits.call_seconds or limits.seconds
                if hangs >= _MOST_HANGS:
                    seconds = min(seconds, max(_LEAST_SECONDS, _TIMES_SLOWER * test.seconds))
                worker.process.allow(seconds)
                try:
                    outcomes[test.id] = outcome = runner.outcome(test, worker)
                except Stopped as stopped:
                    outcomes[test.id] = TestOutcome(stopped_failure(stopped))
                    hangs += 1
                    break
                if (outcome.failure or outcome.score is not None) and worker.process.was_starved():
                    error = outcome.failure.raised if outcome.failure else ""
                    load_may_matter |= may_be_timeout(error, suite, build.sources.values())
                # A cell's hidden form repeats its public one, and must start from the same state.
                if runner.style == "cell":
                    break
    if load_may_matter and not own_clock:
        second, _ = _run_tests(build, suite, limits, options, gives_up, own_clock=True)
        for test_id, outcome in second.tests.items():
            outcomes[test_id] = max(outcome, outcomes.get(test_id, outcome), key=_points)
    return SuiteOutcome(outcomes), elsewhere


def _points(outcome: TestOutcome) -> float:
    return points(not outcome.failure, outcome.score)


class _Runner:
    def __init__(self, build: PythonBuild, suite: FrozenSuite) -> None:
        self.style, self._texts = suite.runner.removeprefix(QUESTION), suite.docstrings
        self._build = build

    def outcome(self, test: PlannedTest, worker: Worker) -> TestOutcome:
        score = None
        if self.style in ("doctest", "ok"):
            failure = next(self._failed_examples(test, worker), None)
        else:
            reply = self._ask(worker, self._texts[test.id], is_first=True)
            failure, score = self._judge_code(test, reply, worker)
        return TestOutcome(failure, worker.process.cpu_seconds(), score)

    def _ask(self, worker: Worker, source: str, is_first: bool) -> Reply:
        request = {"source": source, "run_as": self.style, "is_first": is_first, "prints": True}
        return worker.ask({"do": "test", **request})

    def _failed_examples(self, test: PlannedTest, worker: Worker) -> Iterator[Failure]:
        stages, is_first = self._texts[test.id].split(STAGE_BREAK), True
        for number, stage in enumerate(stages):
            for example in doctest.DocTestParser().get_examples(stage):
                if example.options.get(doctest.SKIP):
                    continue
                reply, is_first = self._ask(worker, example.source, is_first), False
                # ok does not look at what a set-up or a tear-down prints.
                is_compared = len(stages) == 1 or number == 1
                if not (self._agrees(example, reply) if is_compared else reply.returned):
                    yield self._explain_example(test, example, reply)

    def _agrees(self, example: doctest.Example, reply: Reply) -> bool:
        flags = sum(flag for flag, is_on in example.options.items() if is_on)
        want, got = example.want, reply.printed
        if reply.raised:
            kind = "".join(reply.raised.types[:1])
            if self.style == "ok" and want.strip() == kind:
                return True
            if example.exc_msg is None:
                return False
            name, colon, message = example.exc_msg.strip().partition(":")
            want, got = name.rpartition(".")[2], kind
            if not flags & doctest.IGNORE_EXCEPTION_DETAIL:
                want, got = f"{want}{colon}{message}".removesuffix(":"), _last_line(reply.raised)
        elif got and not got.endswith("\n"):
            got += "\n"
        if self.style == "ok":
            flags |= doctest.DONT_ACCEPT_TRUE_FOR_1
        checker = doctest.OutputChecker()
        return checker.check_output(as_plain_values(want), as_plain_values(got), flags)

    def _explain_example(
        self, test: PlannedTest, example: doctest.Example, reply: Reply
    ) -> Failure:
        want, got = example.exc_msg or example.want, as_plain_values(reply.printed)
        failure = self._explain(
            test, Problem(reply.raised, example=example.source, want=want, got=got)
        )
        return failure if reply.raised else replace(failure, summary="This gave something else.")

    def _judge_code(
        self, test: PlannedTest, reply: Reply, worker: Worker
    ) -> tuple[Failure | None, float | None]:
        found: Any = reply.value
        match reply.raised, found:
            case Raised(), [int(line)]:
                return self._explain(test, Problem(reply.raised, test_line=(test.id, line))), None
            case Raised(), _:
                return self._explain(test, Problem(reply.raised)), None
            case None, [str(warning), _] if warning:
                summary = "This test wrote to standard error, which fails it, as in nbgrader."
                return Failure("test", summary, printed=printable(warning), mistake="stderr"), None
            case None, [_, float(points)] if test.weight and 0 <= points < test.weight:
                return None, points
            case None, [_, _]:
                return None, None
        return worker.garbled()

    def _explain(self, test: PlannedTest, problem: Problem) -> Failure:
        code = {test.id: self._texts[test.id].encode()}
        files = {file: file for file in self._build.sources}
        return Explainer(code, files, self._build).failure(problem)


def _last_line(raised: Raised) -> str:
    return f"{''.join(raised.types[:1])}: {raised.message}".removesuffix(": ").strip()
