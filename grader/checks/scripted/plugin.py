"""The pytest plugin that gives tests the `submission` fixture and records how each one ends."""

import random
import re
from collections import deque
from collections.abc import Iterable, Iterator, MappingView
from contextlib import suppress
from itertools import permutations
from types import ModuleType
from typing import Any, cast

import pytest
from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.explain import places_of
from grader.checks.hooks import draw
from grader.checks.scripted.exceptions import failure_of
from grader.checks.scripted.introspection import teach_builtins
from grader.checks.scripted.plan import PlannedScript
from grader.checks.scripted.proxies import Remote, RemoteIterator, SubmissionModule, drawn_ahead
from grader.checks.scripted.proxy_warnings import USE_SUITE, ProxyWarnings, provided_modules
from grader.checks.scripted.session import Session
from grader.checks.verdict import MAX_RESTARTS, Verdict
from grader.core.errors import GraderError
from grader.core.results.model import Failure
from grader.core.values import wire
from grader.core.values.compare import Comparison
from grader.core.values.difference import difference_of
from grader.core.values.digest import short_digest
from grader.core.values.show import show
from grader.core.values.text import printable
from grader.languages.api import Build


class Recorder:
    def __init__(
        self,
        check: PlannedScript,
        build: Build,
        context: Context,
        disguised: str = "",
        watcher: ProxyWarnings | None = None,
    ) -> None:
        """See `Session` for `disguised`. With it, every test is run, whatever the others did."""
        self._check, self._build, self._context = check, build, context
        self._disguised = disguised
        strict, provided = context.plan.strict_types(check.spec), provided_modules(context)
        self.session = Session(check, build, strict, disguised, provided, watcher)
        self.said = ""
        """What pytest printed."""
        self.missing: dict[str, dict[str, Failure]] = {}
        """For each attribute that the work lacks, the tests that asked for it."""
        self._collected = 0
        self._passed: set[str] = set()
        self._not_passed: set[str] = set()
        self._failures: dict[str, Failure] = {}
        self._errors: list[str] = []
        self._flags: list[str] = []
        self._interrupted = False
        self._unequal: tuple[object, ...] = ()

    @pytest.fixture(scope="session")
    def submission(self) -> SubmissionModule:
        return SubmissionModule(self.session)

    @pytest.fixture(scope="session")
    def reference(self) -> Iterator[ModuleType]:
        yield self._context.reference_module()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            last_line = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E ").strip()
            self._errors.append(f"{report.nodeid} could not be loaded: {last_line}")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._collected = len(session.items)
        teach_builtins(session.items, self.session)

    def pytest_runtest_logstart(self) -> None:
        random.seed(0)
        self.session.seeded = False
        self.session.begin_test()
        self._unequal = ()

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._unequal = (left, right) if op == "==" else ()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._interrupted = excinfo.type is KeyboardInterrupt

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Records a failure. It runs after the hook that brings a `TestCase`'s failure to light."""
        self.session.in_test = False
        error = call.excinfo.value if call.excinfo else None
        failure = self.session.interruption or (self._failure(item.name, error) if error else None)
        if failure:
            self.fail(item.nodeid, self._with_last_call(failure))
        while self.session.missing:
            name, absence = self.session.missing.popitem()
            self.missing.setdefault(name, {})[item.nodeid] = self._with_last_call(absence)
        if error:
            # pytest's own account of a failure is slow to make, and is never shown.
            call.excinfo = pytest.ExceptionInfo.from_exception(_short_failure())
        is_decided = self._errors or (self._failures and not self._check.spec.partial)
        cannot_go_on = self.session.fatal or self.session.stops > MAX_RESTARTS
        if cannot_go_on or (is_decided and not self._disguised):
            item.session.shouldfail = "the mark is known"
        self.session.in_test = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "wasxfail"):
            name = _test_name(report.nodeid)
            self._errors.append(f"{name} is marked xfail, so it says nothing about the work.")
        if not report.passed:
            self._not_passed.add(report.nodeid)
        elif report.when == "call":
            self._passed.add(report.nodeid)

    @property
    def passed(self) -> set[str]:
        return self._passed - self._not_passed - self._failures.keys()

    def fail(self, test: str, failure: Failure) -> None:
        self._failures.setdefault(test, failure)

    def _failure(self, test: str, error: BaseException) -> Failure | None:
        if failure := failure_of(error):
            return failure
        message = str(error)
        if isinstance(error, pytest.skip.Exception | pytest.xfail.Exception):
            self._errors.append(f"{test} was skipped: {message}")
        elif isinstance(error, pytest.FixtureLookupError):
            cause = f"{test} asks for the fixture `{error.argname}`, which its file does not have."
            self._errors.append(f"{cause} A `pytest` check loads no conftest.py. {USE_SUITE}")
        elif isinstance(error, pytest.fail.Exception) and re.match(r"Timeout \(?>", message):
            self._errors.append(f"{test} ran out of time in its own code: {message}")
        elif isinstance(error, AssertionError | pytest.fail.Exception):
            summary = printable(_feedback(message), 1000) or f"{test} failed."
            # pytest's further lines vary with its version, and with whether it runs in CI.
            mistake = printable(message.partition("\n")[0], 1000)
            failure = Failure("test", summary, mistake=f"assertion {mistake}")
            if form := _right_items_in_wrong_form(self._unequal):
                return replace(failure, summary=f"{summary} {form}")
            if tables := self.session.data.tables_behind(error):
                return replace(failure, summary="The table is not the expected one.", tables=tables)
            # With a message of their own, staff have chosen what the student is to be told.
            return self._with_difference(failure) if message.startswith("assert ") else failure
        elif self.session.used and _may_be_the_results_doing(error):
            self._flags.append(f"{test} raised {type(error).__name__} on the result: {message}")
            summary = "The result does not have the form that the task asks for."
            return Failure("test", summary, mistake="wrong-shape")
        else:
            self._errors.append(f"{test} raised {type(error).__name__}: {message}")
        return None

    def _with_difference(self, failure: Failure) -> Failure:
        """Adds the two values of a failed `==`, if pytest has left out where they differ."""
        if not self._unequal or "..." not in failure.summary:
            return failure
        try:
            left, right = (wire.decode(wire.encode(side)) for side in self._unequal)
        except wire.WireError:
            return failure
        names = "the first", "the second"
        point = difference_of(left, right, Comparison(absolute=0), names=names)
        if not point:
            return failure
        return replace(failure, compared=(show(left), show(right)), difference=point)

    def _with_last_call(self, failure: Failure) -> Failure:
        session, record = self.session, self.session.record
        if record is None or failure.cause == "missing":
            return failure
        shown = session.answered and not isinstance(record.returned, Remote)
        notation = self._build.notation(record.function).of_result()
        shows_result = shown and failure.cause == "test" and not failure.compared
        return replace(
            failure,
            call="\n".join(session.steps),
            returned=show(record.returned, notation=notation) if shows_result else "",
            printed=printable(session.printed, 500),
            places=failure.places or places_of(record.function, self._build),
            picture=draw(record, self._context),
        )

    def raise_if_cut_short(self) -> None:
        if self._interrupted:
            raise KeyboardInterrupt
        if self.session.fatal:
            raise self.session.fatal

    def verdict(self) -> Verdict:
        if self._errors:
            raise GraderError(self._errors[0])
        if not self._collected:
            raise GraderError(f"No test was collected from {self._check.spec.pytest}.")
        passed = len(self.passed)
        if not self._failures and passed < self._collected:
            raise GraderError(f"pytest stopped early: {self.said.strip()[-300:]}")
        if not self.session.used:
            unused = f"{self._check.spec.pytest} never uses the `submission` fixture"
            raise GraderError(f"{unused}, so it says nothing about the student's work. {USE_SUITE}")
        failures = [(_test_name(test), failure) for test, failure in self._failures.items()]
        mistakes = [(test, failure.mistake) for test, failure in failures]
        worded = [(test, failure.summary) for test, failure in failures]
        # An assertion with a message of its own reads the same whatever the work returned.
        answers = [
            (test, failure.returned)
            for test, failure in failures
            if failure.returned not in failure.mistake
        ]
        return Verdict(
            passed,
            self._collected,
            next(iter(self._failures.values()), None),
            short_digest(mistakes + answers) if mistakes else "",
            tuple(self.session.functions),
            tuple(self._flags[:3]),
            self.session.cpu_seconds,
            short_digest(worded) if worded else "",
            former_fingerprint=short_digest(mistakes) if mistakes else "",
        )


def _right_items_in_wrong_form(unequal: tuple[Any, ...]) -> str:
    """Says so if a failed `==` set a list beside a generator, range, deque or view of its items."""
    for value, other in permutations(unequal, 2):
        if isinstance(value, RemoteIterator):
            name, items = wire.Generated.name, drawn_ahead(value)
        elif not isinstance(value, Remote) and isinstance(value, range | deque | MappingView):
            name, items = f"a `{type(value).__name__}`", list(cast(Iterable[Any], value))
        else:
            continue
        # Comparing proxies would call into the worker, and the test is over.
        with suppress(wire.WireError):
            if type(other) in (list, tuple) and wire.encode(items) == wire.encode(list(other)):
                return f"The items are right, but they are in {name} and not in a list."
    return ""


def _may_be_the_results_doing(error: BaseException) -> bool:
    """Tells an error that an odd result can cause from a slip in the test, or the machine's."""
    if isinstance(error, UnboundLocalError | FileNotFoundError):
        return True
    ours = NameError | ImportError | OSError | MemoryError
    return isinstance(error, Exception) and not isinstance(error, ours)


def _test_name(node_id: str) -> str:
    """Returns a test's own name, with its parameters but without its file or class."""
    path, bracket, parameters = node_id.partition("[")
    return path.rpartition("::")[2] + bracket + parameters


def _short_failure() -> BaseException:
    try:
        pytest.fail("recorded", pytrace=False)
    except BaseException as error:
        return error


def _feedback(message: str) -> str:
    """Returns the author's own message if there is one, or else pytest's first line."""
    if message.startswith("assert "):
        return f"This should be true, and is not: {message.splitlines()[0].removeprefix('assert ')}"
    if message.startswith("DID NOT RAISE"):
        names = re.findall(r"(\w+)(?:'>|$)", message)
        return f"This should have raised {' or '.join(names)}, but it did not."
    return re.sub(r"\n +", "\n", message.partition("\nassert ")[0])
