"""Finds which of a student's tests are sound, and which bugs those expose.

Every test is run every time, as at home, since one may build on another. The bugs come in a
shuffled order, with further runs of the reference among them that differ in nothing but the code.
So a test that goes by chance, the clock or the order fails one of those, and is set aside.
"""

import dataclasses
import random
from collections import Counter
from collections.abc import Callable, Set
from typing import Literal

from grader.core.values.digest import short_digest
from grader.languages.capabilities.student_tests import Bench, RunSettings, TestFiles, Verdicts
from grader.sandbox.channel import ResolvedLimits

Reason = Literal["failed", "skipped", "stopped", "pried", "not reached", "flaky", "no assertion"]
REFERENCE = 0
_MOST_STOPS = 6
_MOST_ROUNDS = 5
_SEEDS = 0, 1, 0, 2, 3
"""For the reference's further runs. Bugs get 0, so that `random` gives them the same numbers."""
_TIMES_SLOWER, _SPARE_SECONDS = 10, 0.3
"""How much longer than on the reference the tests may take. On many bugs they never end."""


class Hunt:
    def __init__(
        self, bench: Bench, tests: TestFiles, limits: ResolvedLimits, asserts: Callable[[str], bool]
    ) -> None:
        self._bench, self._tests, self._asserts = bench, tests, asserts
        self._settings = RunSettings(limits)
        # The same work always gets the same order, and no student can work it out.
        self._chance = random.Random(short_digest((sorted(tests.files.items()), bench.versions)))
        self.sound: list[str] = []
        self.set_aside: dict[str, Reason] = {}
        self.not_loaded: set[str] = set()
        self.exposed_by: dict[int, str] = {}
        """A sound test for each version that one fails on."""
        self.is_settled = True
        """False if more and more tests turned out to be flaky."""

    def run(self) -> None:
        self._survey()
        waiting = list(range(1, len(self._bench.versions)))
        for round_number in range(_MOST_ROUNDS):
            before = len(self.sound)
            if before:
                self._round(waiting, has_seen_flakes=round_number > 0)
            if len(self.sound) == before:
                return
            waiting = [bug for bug, test in self.exposed_by.items() if test not in self.sound]
            for bug in waiting:
                del self.exposed_by[bug]
        self.is_settled = False

    def _survey(self) -> None:
        """Runs the tests on the reference, and leaves out those that end the process."""
        verdicts = self._run(REFERENCE, 0)
        self.not_loaded = set(verdicts.not_loaded)
        for test in verdicts.found:
            ending = verdicts.ended.get(test)
            if ending != "passed":
                self.set_aside[test] = ending or "not reached"
            elif self._asserts(test):
                self.sound.append(test)
            else:
                self.set_aside[test] = "no assertion"
        left_out = {t for t, why in self.set_aside.items() if why in ("stopped", "not reached")}
        limits = self._settings.limits
        seconds = _TIMES_SLOWER * (verdicts.seconds or limits.seconds) + _SPARE_SECONDS
        hurried = dataclasses.replace(limits, seconds=min(seconds, 2 * limits.seconds))
        self._settings = RunSettings(hurried, left_out)

    def _round(self, bugs: list[int], has_seen_flakes: bool) -> None:
        runs = [(bug, 0) for bug in bugs]
        runs += [(REFERENCE, seed) for seed in _SEEDS] * (3 if has_seen_flakes else 1)
        self._chance.shuffle(runs)
        for version, seed in runs:
            if version == REFERENCE:
                ended = self._run(version, seed).ended
                self._set_aside_as_flaky(
                    [test for test in self.sound if ended.get(test) != "passed"]
                )
            elif test := self._first_to_fail(version, self.sound):
                self.exposed_by[version] = test
        # A test must fail on its bug a second time. Without any sign of luck, one bug will do.
        confirmed = set()
        for bug, test in self.exposed_by.items():
            if test in self.sound and (has_seen_flakes or test not in confirmed):
                confirmed.add(test)
                if not self._first_to_fail(bug, [test]):
                    self._set_aside_as_flaky([test])

    def _set_aside_as_flaky(self, tests: list[str]) -> None:
        self.set_aside |= dict.fromkeys(tests, "flaky")
        self.sound = [test for test in self.sound if test not in self.set_aside]

    def _first_to_fail(self, bug: int, tests: list[str]) -> str | None:
        verdicts = self._run(bug, 0, set(tests))
        for test in tests:
            is_lost = test.partition("::")[0] in verdicts.not_loaded
            if is_lost or verdicts.ended.get(test) in ("failed", "stopped", "pried"):
                return test
        return None

    def _run(self, version: int, seed: int, deciding: Set[str] = frozenset()) -> Verdicts:
        """Runs until a `deciding` test fails. If another ends the process, starts again without."""
        stopped: set[str] = set()
        left_out = set(self._settings.left_out)
        for _ in range(_MOST_STOPS):
            salt = self._chance.getrandbits(64)
            settings = self._settings._replace(left_out=left_out, seed=seed, salt=salt)
            verdicts = self._bench.run(version, self._tests, settings, deciding.__contains__)
            new = {test for test, ending in verdicts.ended.items() if ending == "stopped"}
            if not new or new & deciding:
                break
            stopped |= new
            left_out |= stopped | cases_given_up(stopped, verdicts)
            if deciding and len(stopped) > 1:  # Tests that were set aside are in the way.
                left_out = (left_out | set(verdicts.found)) - deciding
        return verdicts._replace(ended={**verdicts.ended, **dict.fromkeys(stopped, "stopped")})


def cases_given_up(stopped: Set[str], verdicts: Verdicts) -> set[str]:
    """Lists the untried cases of each test that has stopped twice, so that others get a turn."""
    stops = Counter(test.partition("[")[0] for test in stopped)
    untried = set(verdicts.found) - verdicts.ended.keys() - stopped
    return {test for test in untried if stops[test.partition("[")[0]] > 1}
