"""Tells which failures may come of a time limit that the course's own tests set.

Such a limit goes by the wall clock. If the test was also starved, the tests are run again on the
worker's own clock. A false alarm here costs only that run.
"""

import math
import re
from collections.abc import Iterable

from grader.languages.suites.frozen import FrozenSuite

_TIMEOUT = re.compile(r"timed?[ _]?out|deadline|Flaky", re.IGNORECASE)
"""The last two are Hypothesis's words."""
_OWN_TIMING = re.compile(
    r"\b(alarm|setitimer|sleep|wait|now|utcnow|Thread|Timer|Process)\("
    r"|\btime(it)?\.\w|\b(from|import) time(it)?\b"
)
_CATCHES = re.compile(r"\bexcept\b\s*(:|.*(Exception|Time|Empty))")


def may_be_timeout(error: str | None, suite: FrozenSuite, work: Iterable[str]) -> bool:
    """`error` is what the test raised, or None if its worker ended. `work` is the sources."""
    if error and _TIMEOUT.search(error):
        return True
    code = [
        data.decode(errors="replace")
        for name, data in suite.files.items()
        if name.endswith(".py") or name == suite.settings or name in suite.test_files
    ]
    tests = "\n".join([*code, *suite.docstrings.values()])
    if _OWN_TIMING.search(tests):
        return True
    # A library's timeout names itself, unless it ends the process or something catches it.
    is_hidden = error is None or any(map(_CATCHES.search, [tests, *work]))
    return is_hidden and bool(_TIMEOUT.search(tests))


def points(passed: bool, score: float | None) -> float:
    """Ranks two runs of a test. `score` is what the test gave itself, if anything."""
    if score is not None:
        return score
    return math.inf if passed else 0
