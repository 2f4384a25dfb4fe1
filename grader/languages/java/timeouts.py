"""JUnit's own timeouts, which go by the wall clock and so may run out only because of load.

A test that timed out while it was kept waiting for a processor is run again with no timeouts, and
judged by the time that was its own: what it computed, and what it slept.
"""

import re
from typing import NamedTuple

from grader.core.errors import GraderError

DISABLING_OPTION = "-Djunit.jupiter.execution.timeout.mode=disabled"
"""Turns off JUnit 5's `@Timeout`."""
_SECONDS = {"nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "ms": 1e-3, "sec": 1, "min": 60}
_TIMED_OUT = re.compile(rf"(?:timed out after|exceeded timeout of) (\d+) ({'|'.join(_SECONDS)})")
_JUNIT_4_TIMEOUT = re.compile(
    r"@(?:org\.junit\.)?Test\s*\([^()]*?\btimeout\s*="
    r"|(?:\bnew\s+(?:org\.junit\.rules\.)?Timeout|\bTimeout\.(?:seconds|millis))\s*\("
    r"|\bTimeout\.builder\(\)[^;]*?\.withTimeout\s*\("
)
_ASSERT_TIMEOUT = re.compile(r"\bassertTimeout(?:Preemptively)?\s*\(")
_FAIR_SHARE = 0.8
"""With this much of the time that passed as its own, a test was not held up."""


class Timing(NamedTuple):
    """How long one test ran."""

    cpu_seconds: float
    slept_seconds: float
    wall_seconds: float
    timeout: float
    """The timeout that JUnit says has run out, in seconds. It is 0 if none has."""

    @property
    def own_seconds(self) -> float:
        return self.cpu_seconds + self.slept_seconds

    @property
    def was_starved(self) -> bool:
        """Returns True if the test timed out, and load may be why."""
        passed = max(self.wall_seconds, self.timeout)
        return bool(self.timeout) and self.own_seconds < _FAIR_SHARE * passed


def timeout_in(message: str) -> float:
    """Reads the timeout from JUnit's message, or returns 0 if that is not about one."""
    found = _TIMED_OUT.search(message)
    return float(found[1]) * _SECONDS[found[2]] if found else 0


def without_timeouts(source: str) -> str:
    """Puts `true ? none :` before each timeout, so that its end need not be found."""
    source = _JUNIT_4_TIMEOUT.sub(r"\g<0> true ? 0 : ", source)
    return _ASSERT_TIMEOUT.sub(r"\g<0> true ? java.time.Duration.ofDays(1) : ", source)


def too_busy() -> GraderError:
    # It names no test, since that may be hidden.
    return GraderError(
        "A test reached its JUnit timeout while the machine was busy, and might not have "
        "otherwise. Mark again with fewer `--jobs`."
    )
