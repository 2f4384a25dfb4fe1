"""Starts pytest in an empty folder, and waits just before collection to be forked for each run.

So the parent has paid for pytest's start-up, and holds neither a test nor a version.
`python/student_tests/bench.py` describes the request and the reports.
"""

import gc
import os
import random
import sys
import unittest
from collections import Counter
from collections.abc import Generator
from contextlib import suppress
from importlib.metadata import entry_points
from typing import Any

import pytest

from grader.languages.python.worker.forks import fork_for_each_check
from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.student_tests import veil
from grader.languages.python.worker.student_tests.measuring import Measurement, rehearse
from grader.languages.python.worker.suites import plugins, pytest_main  # noqa: F401  Warms pytest.
from grader.languages.python.worker.suites.imports import module_name
from grader.languages.python.worker.suites.pytest_options import CheckedOptions, marking_options
from grader.languages.python.worker.suites.run_pytest import Coroutines, brief_failure

_PLUGINS = {plugin.module for plugin in entry_points(group="pytest11")}


def main() -> None:
    pipes = Pipes()
    pipes.open()
    os.environ["CI"] = "true"  # Hypothesis then tries the same cases on every version.
    options = [*marking_options(os.getcwd(), ""), "--assert=plain", "-pno:cacheprovider"]
    options.append("-pno:faulthandler")  # It keeps a copy of a pipe, which forks must not share.
    installed = plugins.PlannedPlugins(_PLUGINS)
    pytest.main(options, [installed, CheckedOptions(), Coroutines(), _Reporter(pipes)])
    os._exit(1)


class _Reporter:
    def __init__(self, pipes: Pipes) -> None:
        self._pipes = pipes
        self._ids: dict[pytest.Item, str] = {}
        self._ending = ""
        self._left_out: set[str] = set()
        self._measurement: Measurement | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        targets = self._prepare()
        # The folder was empty when pytest first looked there for a conftest.py.
        session.config.pluginmanager._dirpath2confmods.clear()
        with suppress(pytest.UsageError):  # A conftest.py has failed, and no test is found.
            session.perform_collect(targets)
        self._ids = _numbered(session.items)
        labels = [item.name for item in self._ids] if self._measurement else []
        self._pipes.send({"found": list(self._ids.values()), "labels": labels})
        session.items = [item for item, test in self._ids.items() if test not in self._left_out]
        return True

    def _prepare(self) -> list[str]:
        """Waits for the request, which no frame may hold once a test can run."""
        self._pipes.send("ready")
        request: dict[str, Any] = self._pipes.receive()
        if request.get("hold"):
            gc.freeze()
            fork_for_each_check(self._pipes)
            self._pipes.send("ready")
            request = self._pipes.receive()
        folder = os.getcwd()
        work = os.path.join(folder, request["file"])
        sys.path[:0] = dict.fromkeys([folder, module_name(work, folder)[0]])
        sys.path.append(os.path.dirname(work))
        sys.path += (os.path.dirname(os.path.abspath(file)) for file in request["targets"])
        for name in request["modules"]:  # The course's `statistics.py` hides the library's.
            if "/" not in name:
                sys.modules.pop(name.removesuffix(".py"), None)
        sys.path_importer_cache.pop(folder, None)
        self._left_out = set(request["left_out"])
        if request["code"]:
            given = (request[name] for name in ("code", "constants", "imported", "salt"))
            veil.install(self._pried, *given)
        else:
            self._measurement = Measurement(request["modules"])
        # A file that is meant for `python test_lab.py` may call either, with no guard.
        vars(unittest)["main"] = vars(pytest)["main"] = lambda *_args, **_kwargs: 0
        random.seed(request["seed"])
        return list(request["targets"])

    def _pried(self) -> None:
        self._ending = "pried"

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._pipes.send({"not_loaded": report.nodeid.partition("::")[0]})

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self) -> Generator[None, object, object]:
        try:
            return (yield)
        finally:
            self._pipes.exit_if_child()
            self._pipes.send({"done": self._measurement.finish() if self._measurement else {}})
            os._exit(0)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._ending = ""
        self._pipes.send({"start": self._ids[item]})
        result = yield
        self._pipes.exit_if_child()
        self._pipes.send({"end": self._ending or "skipped"})
        return result

    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and call.excinfo.typename not in ("Skipped", "SkipTest", "XFailed"):
            call.excinfo = brief_failure()  # pytest's own account is slow, and is never shown.

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._ending in ("pried", "failed"):
            return
        if report.failed:
            self._ending = "failed"
        elif report.when == "call" and report.passed and not hasattr(report, "context"):
            self._ending = "passed"


def _numbered(items: list[pytest.Item]) -> dict[pytest.Item, str]:
    """Numbers the cases of each test, since their own names may differ by version."""
    ids: dict[pytest.Item, str] = {}
    counts: Counter[str] = Counter()
    for item in items:
        function = item.nodeid.partition("[")[0]
        ids[item] = f"{function}[{counts[function]}]" if "[" in item.nodeid else function
        counts[function] += 1
    return ids


rehearse()
