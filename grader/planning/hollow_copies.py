"""Copies of the reference that do nothing, and which tests of a check they pass."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.run import run_code
from grader.checks.suites.plan import PlannedSuite
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.languages.api import Build, NothingToMark, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.editing import Editor, FunctionName, Hollow
from grader.languages.capabilities.testing import TestRunner
from grader.languages.registry import PYTHON
from grader.scheme.checks import PROGRAM

Result = TypeVar("Result")


class HollowCopies:
    """Makes and runs hollow copies of the reference. In a project, `context` is one file's."""

    def __init__(self, context: Context, seconds: Mapping[str, float]) -> None:
        """`seconds` is how long each check took with the reference, on the wall clock.

        A loop that waits for a hollow function never ends, so a copy gets little more than that.
        """
        self.context = context
        self._seconds = {name: 1 + 2 * taken for name, taken in seconds.items()}
        reference = context.reference
        work = reference if isinstance(reference, Editor) else _stand_in(context)
        load_seconds = min(context.assignment.load_seconds, max(self._seconds.values()))
        self._hollower = work.hollower(load_seconds)
        self.functions: Sequence[FunctionName] = (
            self._hollower.functions if work is reference else ()
        )
        """Those of the reference that can be hollowed one at a time."""
        self._builds: dict[Hollow, Build] = {}
        self._for_suites: dict[bool, Build] = {}
        self._verdicts: dict[tuple[str, Hollow], Verdict | None] = {}

    def copies_for(self, check: PlannedCheck) -> list[Hollow]:
        """Lists the wholly hollow copies that the check must fail."""
        if check.has_cases:
            return [Hollow(top_level=True)]
        if not check.has_tests:
            return []  # Source rules alone call nothing.
        if self._needs_own_language(check):
            return [Hollow()]
        # Tests may use the reference's constants, and must not fail only for want of those.
        functions = {function.name.partition(".")[0] for function in self._hollower.functions}
        if isinstance(check, PlannedSuite):
            only_calls = check.marked and PROGRAM not in check.marked and not check.suite.is_script
        else:
            only_calls = check.marked <= functions
        # Nor must they fail only because a constant can no longer be worked out.
        if only_calls and not self._hollower.computes_variables:
            return [Hollow()]
        return [Hollow(), Hollow(top_level=True)]

    def calls_hollow_work_and_passes(self, check: PlannedCheck) -> bool:
        for hollow in self.copies_for(check):
            if not self.passes(check, hollow):
                continue
            # A test of style, of a constant or of a bare dataclass never reaches what is hollow.
            if check.spec.runs_program or not self.passes(check, hollow._replace(tripwire=True)):
                return True
        return False

    def passes(self, check: PlannedCheck, hollow: Hollow) -> bool:
        """Returns True if the copy earns the check's full marks, source rules aside."""
        verdict = self.verdict(check, hollow)
        return verdict is not None and verdict.earns_full_marks

    def verdict(self, check: PlannedCheck, hollow: Hollow) -> Verdict | None:
        """Runs the check on a copy, as far as the first hang or crash. A suite is run once."""
        key = check.spec.id, hollow
        if not isinstance(check, PlannedSuite) or key not in self._verdicts:
            self._verdicts[key] = self.run(check.pass_or_fail(), hollow, run_code)
        return self._verdicts[key]

    def passed_among(self, check: PlannedSuite, tests: list[str], hollow: Hollow) -> list[str]:
        """Runs only these of a suite's tests on a copy, and returns those that pass."""
        suite = check.suite
        kept = tuple(test for test in suite.tests if test.id in tests)
        others = [test.id for test in suite.tests if test.id not in tests]
        fewer = replace(suite, tests=kept, not_run=(*suite.not_run, *others), parts=())
        verdict = self.run(replace(check, suite=fewer), hollow, run_code)
        return [test.id for test in verdict.tests if not test.failure] if verdict else []

    def run(
        self,
        check: PlannedCheck,
        hollow: Hollow,
        runner: Callable[[PlannedCheck, Build, Context], Result],
    ) -> Result | None:
        """Has `runner` run the check on a copy. Returns None if the copy cannot be marked."""
        hurried = check.within(self._seconds[check.spec.id])
        try:
            return runner(hurried, self._build(check, hollow), self.context)
        except (NothingToMark, GraderError):
            return None

    def why_unproved(self, check: PlannedCheck) -> str | None:
        """Says why a suite could not even be tried on hollow work, which then proves nothing."""
        if not self._needs_own_language(check):
            return None
        try:
            self._build(check, Hollow())
        except (NothingToMark, GraderError) as error:
            return str(error)
        verdict = self.verdict(check, Hollow())
        failures = [test.failure for test in verdict.tests] if verdict else []
        if all(failure and failure.error_type == "CompileError" for failure in failures):
            return failures[0].summary if failures and failures[0] else "The tests did not run."
        return None

    def _needs_own_language(self, check: PlannedCheck) -> bool:
        """Returns True for a suite, since it cannot be run on a stand-in in Python."""
        return isinstance(check, PlannedSuite) and not isinstance(self.context.reference, Editor)

    def _build(self, check: PlannedCheck, hollow: Hollow) -> Build:
        if self._needs_own_language(check):
            if hollow.tripwire:
                raise GraderError("Only an editor can show that a function was reached.")
            if hollow.says_true not in self._for_suites:
                self._for_suites[hollow.says_true] = _hollow_work(self.context, hollow.says_true)
            return self._for_suites[hollow.says_true]
        if hollow not in self._builds:
            self._builds[hollow] = self._hollower.build(hollow)
        return self._builds[hollow]


def _hollow_work(context: Context, says_true: bool) -> Build:
    """Builds the reference with its functions emptied, or else the starter, or else empty files."""
    reference, scheme = require(context.reference, TestRunner), context.plan.scheme
    work = context.staff_submission(context.reference_path).files
    if sources := reference.hollow_sources(says_true):
        hollow = {name: text.encode(errors="replace") for name, text in sources.items()}
    elif scheme.starter:
        hollow = dict(context.staff_submission(context.folder / scheme.starter).files)
    else:
        hollow = {}
    emptied = {name: b"" if name in reference.sources else data for name, data in work.items()}
    # A suite needs no `main`, and hollow work may have none.
    assignment = dataclasses.replace(context.assignment, starter="", whole_program=False)
    submission = Submission("hollow", emptied | hollow)
    return assignment.language.build(submission, assignment, context.sandbox)


def _stand_in(context: Context) -> Editor:
    """Builds work in Python with the names that are marked, for a reference with no `Editor`."""
    names = sorted({name for check in context.plan.checks for name in check.marked})
    stub = "".join(f"def {name}(*args, **kwargs): return 1\n" for name in names)
    scheme = replace(context.plan.scheme, file="hollow.py", repairs=True)
    assignment = dataclasses.replace(context.assignment, scheme=scheme, starter="", language=PYTHON)
    submission = Submission("hollow", {scheme.file: stub.encode()})
    return require(PYTHON.build(submission, assignment, context.sandbox), Editor)
