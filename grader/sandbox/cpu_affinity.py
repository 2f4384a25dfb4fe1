"""How this process and its workers share the processor. They never have work at the same time."""

import os
import sys
import time
from contextlib import suppress

_NAP = 0.0005
_on_one_core = False


def keep_to_one_core(number: int) -> None:
    """Pins this process. Its workers inherit the core, and each side runs until it waits."""
    global _on_one_core
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        with suppress(OSError):
            os.sched_setaffinity(0, [cores[number % len(cores)]])
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
            _on_one_core = True


def let_replies_gather() -> None:
    """Naps, since on a core of its own this process would be woken for every reply."""
    if not _on_one_core:
        time.sleep(_NAP)
