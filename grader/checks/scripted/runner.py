"""Runs pytest in this process, apart from any settings or plugins that the machine has."""

import io
import os
import random
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pytest
import pytest_timeout  # type: ignore[import-untyped]

from grader.checks.context import Context
from grader.checks.scripted.plan import PlannedScript
from grader.checks.scripted.plugin import Recorder
from grader.checks.scripted.proxies import is_probe
from grader.checks.scripted.proxy_warnings import ProxyWarnings
from grader.checks.scripted.session import Session
from grader.checks.verdict import Verdict
from grader.languages.api import Build
from grader.languages.protocol.worker import Worker
from grader.languages.suites.targets import Test
from grader.scheme.staff_code import importing_from

_ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "PYTEST_PLUGINS": ""}
_UNUSED_PLUGINS = (
    *("cacheprovider", "stepwise", "doctest", "junitxml", "pastebin", "faulthandler", "logging"),
    *("legacypath", "setuponly", "setupplan", "unraisableexception", "threadexception"),
)


def run_tests(check: PlannedScript, build: Build, context: Context) -> Verdict:
    """Runs the tests, failing any that took a missing method for the exception that it wanted.

    A test may ask on purpose whether an attribute exists. It then handles `AttributeError` alone,
    and fails when run again with another exception in its place. `raises(Exception)` does not.
    """
    run = run_once(check, build, context)
    for name, askers in sorted(run.missing.items()):
        if name not in check.absent and run.passed & askers.keys():
            again = run_once(check, build, context, disguised=name)
            for fooled in sorted(run.passed & again.passed & askers.keys()):
                run.fail(fooled, askers[fooled])
    return run.verdict()


def run_once(
    check: PlannedScript,
    build: Build,
    context: Context,
    disguised: str = "",
    watcher: ProxyWarnings | None = None,
    worker: Worker | None = None,
) -> Recorder:
    """Runs the tests. If a `worker` is given, they start with it and leave it running."""
    if find_spec("hypothesis"):  # A bundle has it only if its tests need it.
        from grader.checks.cases.generate import tame_hypothesis

        tame_hypothesis()
    file, test = Test.parse(check.spec.pytest)
    path = (context.folder / file).resolve()
    recorder, said = Recorder(check, build, context, disguised, watcher), io.StringIO()
    recorder.session.start_with(worker)
    try:
        with (
            importing_from(path.parent, context.folder),
            _name_freed(path.stem),
            pytest.MonkeyPatch.context() as patch,
            redirect_stdout(said),
            redirect_stderr(said),
        ):
            for name, value in _ENVIRONMENT.items():
                patch.setenv(name, value)
            patch.setattr(random, "seed", _seeding_both_sides(recorder.session))
            # Given by name, it would have pytest search every installed package on each run.
            plugins: list[object] = [pytest_timeout, recorder, *([watcher] if watcher else [])]
            target = str(path)
            if "[" in target:
                # pytest would take it for the start of a parameter, so it starts beside the file.
                plugins.append(_ReturningTo(os.getcwd()))
                patch.chdir(path.parent)
                target = path.name
            if test:
                target += f"::{test}"
            pytest.main([target, *_options(path, check)], plugins=plugins)
    finally:
        recorder.session.close(unless=worker)
    recorder.said = said.getvalue()
    recorder.raise_if_cut_short()
    return recorder


class _ReturningTo:
    """A plugin that gives tests back the folder that the command was run in."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def pytest_sessionstart(self) -> None:
        os.chdir(self._folder)


def _seeding_both_sides(session: Session) -> Callable[..., None]:
    """Returns a `random.seed` that the student's code feels too."""
    seed_here = random.seed

    def seed(*args: Any, **kwargs: Any) -> None:
        seed_here(*args, **kwargs)
        if not is_probe():
            session.seeded = True

    return seed


@contextmanager
def _name_freed(name: str) -> Iterator[None]:
    """Hides any loaded module of this name, which pytest would take for the test file."""
    other = sys.modules.pop(name, None)
    try:
        yield
    finally:
        sys.modules.pop(name, None)
        if other:
            sys.modules[name] = other


def _options(path: Path, check: PlannedScript) -> list[str]:
    # Where there is no alarm signal, the clock cannot be stopped while the student's code runs.
    seconds = check.limits.seconds
    timeout = 10 + 2 * seconds if hasattr(signal, "SIGALRM") else 200 + 35 * seconds
    return [
        *("-c", os.devnull, f"--rootdir={path.parent}", f"--confcutdir={path.parent}"),
        *("--noconftest", "--import-mode=importlib", "--capture=sys", "--tb=no", "-qq"),
        f"--timeout={timeout}",
        *(f"-pno:{name}" for name in _UNUSED_PLUGINS),
    ]
