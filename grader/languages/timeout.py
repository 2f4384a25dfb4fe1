"""A backstop for reading source, which happens outside the sandbox and its limits."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from grader.core.errors import GraderError

ANALYSIS_SECONDS = 10.0


def _give_up(*_: object) -> None:
    limit = f"the limit of {ANALYSIS_SECONDS:g} s of CPU time"
    raise GraderError(f"Reading the source took more than {limit}.")


@cache
def _listen() -> None:
    signal.signal(signal.SIGVTALRM, _give_up)


@contextmanager
def analysis_timeout() -> Iterator[None]:
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    _listen()
    # It repeats, in case the first lands where a GraderError is passed over.
    signal.setitimer(signal.ITIMER_VIRTUAL, ANALYSIS_SECONDS, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
