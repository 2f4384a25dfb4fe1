"""Where a worker for unittest or doctest begins. It is imported in the template."""

import os
import random
import site
import sys
import unittest.mock  # noqa: F401  Many suites use it, and it takes longer to import than they run.
from collections.abc import Callable
from typing import Any

from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.suites import run_doctests, run_unittest
from grader.languages.python.worker.suites.session import Session

_OWN_FRAMES = 20
RUNNERS: dict[str, Callable[[Session], None]] = {
    "unittest": run_unittest.run,
    "doctest": run_doctests.run,
}


def main() -> None:
    pipes = Pipes()
    pipes.open()
    pipes.send("ready")
    request: dict[str, Any] = pipes.receive()
    session = Session(pipes, request)
    random.seed(0)
    RUNNERS[request["runner"]](session)
    session.finish()
    os._exit(0)


site.setquit()
sys.setrecursionlimit(sys.getrecursionlimit() + _OWN_FRAMES)
