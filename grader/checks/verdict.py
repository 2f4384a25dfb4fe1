"""What running a check found, before it is turned into a mark."""

from decimal import Decimal

from msgspec import Struct

from grader.core.results.model import Failure, Finding, TestResult

# Staff code that has passed the reference and then raises one of these has most likely been handed
# a value of the wrong shape. The student fails, and staff get a flag. Any other error is ours.
WRONG_SHAPE = (TypeError, ValueError, AttributeError, LookupError)
MAX_RESTARTS = 3
"""Under partial credit, how many stopped workers are replaced so that later cases still count."""


class Verdict(Struct, frozen=True):
    passed: int
    total: int
    failure: Failure | None = None
    fingerprint: str = ""
    functions: tuple[str, ...] = ()
    """The functions that were called."""
    flags: tuple[str, ...] = ()
    cpu_seconds: float = 0
    """Measured for tests, where the reference's time is not otherwise known."""
    worded_fingerprint: str = ""
    """Names the group as format 1 first did, from our sentences, so that old comments arrive."""
    former_fingerprint: str = ""
    """As earlier releases hashed the answers, for the same reason."""
    tests: tuple[TestResult, ...] = ()
    points: tuple[Decimal, Decimal] | None = None
    """What was earned and what could have been, where tests have weights of their own."""
    findings: tuple[Finding, ...] = ()
    remark: str = ""
    """What to say even if the check passes."""

    @property
    def earns_full_marks(self) -> bool:
        """Returns True even if a test fails, provided that it has no weight."""
        if self.points:
            earned, possible = self.points
            return earned >= possible
        return self.failure is None
