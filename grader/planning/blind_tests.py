"""Finds the tests of a suite that earn a share of its marks whatever the work does."""

from typing import NamedTuple

from grader.checks.suites.plan import PlannedSuite
from grader.planning.hollow_copies import HollowCopies

_MOST_NAMED = 5


class BlindTests(NamedTuple):
    ids: list[str]
    share: float
    """The fraction of the check's marks that these tests carry."""

    def describe(self, check_id: str) -> str:
        names = ", ".join(self.ids[:_MOST_NAMED])
        if len(self.ids) > _MOST_NAMED:
            names += f" and {len(self.ids) - _MOST_NAMED} more"
        return f"Work that does nothing earns {self.share:.0%} of `{check_id}`, from {names}."


def blind_tests(check: PlannedSuite, copies: HollowCopies) -> BlindTests | None:
    """Returns the tests that call the work, and pass whether it answers None or True.

    The second answer clears a sound test of a false one, such as `assertFalse(is_leap(1900))`.
    """
    suite = check.suite
    # Under `needs`, work must pass another check before it earns anything here.
    if check.spec.needs or not (check.spec.partial or suite.is_weighted):
        return None
    hollow = copies.copies_for(check)[0]
    verdict = copies.verdict(check, hollow)
    ids = [test.id for test in verdict.tests if not test.failure] if verdict else []
    if ids:
        ids = copies.passed_among(check, ids, hollow._replace(says_true=True))
    if ids:
        unharmed = copies.passed_among(check, ids, hollow._replace(tripwire=True))
        ids = [test for test in ids if test not in unharmed]
    weights = {test.id: (test.weight or 0) if suite.is_weighted else 1 for test in suite.tests}
    ids = [test for test in ids if weights.get(test, 0) > 0]
    if not ids:
        return None
    possible = sum(weight for weight in weights.values() if weight > 0)
    return BlindTests(ids, sum(weights[test] for test in ids) / possible)
