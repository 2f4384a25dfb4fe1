"""Where a worker for unittest or doctest begins. It is imported in the template."""

import builtins
import os
import random
import site
import sys
import unittest.mock  # noqa: F401  Many suites use it, and it takes longer to import than they run.
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from grader.languages.python.worker.console import Console
from grader.languages.python.worker.cores import fix_core_count
from grader.languages.python.worker.loader import Loader
from grader.languages.python.worker.own_clock import use_own_clock
from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.server import Server
from grader.languages.python.worker.stand_ins import StandIns
from grader.languages.python.worker.suites import run_doctests, run_unittest
from grader.languages.python.worker.suites.guards import runner_state
from grader.languages.python.worker.suites.numpy_scalars import accept_numpy_scalars
from grader.languages.python.worker.suites.session import Session

_OWN_FRAMES = 20
RUNNERS: dict[str, Callable[[Session], None]] = {
    "unittest": run_unittest.run,
    "doctest": run_doctests.run,
}


def main() -> None:
    pipes = Pipes()
    pipes.open()
    if os.environ.pop("GRADER_NOTEBOOK", ""):
        from grader.languages.python.worker.jupyter import Kernel

        Kernel({})
        sys.meta_path.insert(0, StandIns(os.getcwd(), ()))
    loader, untouched = None, None
    if os.environ.pop("GRADER_LOADS_FIRST", ""):
        untouched = runner_state()
        loader = _load_with_repairs(pipes)
    else:
        pipes.send("ready")
    request: dict[str, Any] = pipes.receive()
    if request["own_clock"]:
        use_own_clock(request["own_clock"])
    random.seed(0)
    session = Session(pipes, request, loader)
    if untouched:
        session.guards.restore_runner(untouched)
    if request["runs_work_first"]:
        # If it fails, the importer has said so, and the tests get a worker with it repaired.
        with suppress(BaseException):
            session.importer.student_module()
    RUNNERS[request["runner"]](session)
    session.finish()
    os._exit(0)


def _load_with_repairs(pipes: Pipes) -> Loader:
    """Loads the work as the worker for any other check would, then gives back the real streams."""
    streams = {name: vars(sys)[name] for name in ("stdin", "stdout", "__stdin__", "__stdout__")}
    real_input = builtins.input
    server = Server(pipes, Console())
    server.load()
    vars(sys).update(streams)
    builtins.input = real_input
    return server.loader


site.setquit()
fix_core_count()
accept_numpy_scalars()
sys.setrecursionlimit(sys.getrecursionlimit() + _OWN_FRAMES)
