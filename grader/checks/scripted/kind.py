"""`pytest`: the staff's tests run on the trusted side, and call into the sandbox.

pytest is slow to import, so the runner is imported only when a test is run.
"""

import logging
from collections.abc import Callable

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.checks.reference import Answered, Reference
from grader.checks.scripted.plan import PlannedScript
from grader.checks.source_rules import with_recursion_seen_in_tests
from grader.checks.verdict import Verdict
from grader.core.errors import InputError
from grader.languages.api import Build, StartOptions
from grader.languages.capabilities.running import Functions
from grader.languages.registry import PYTHON
from grader.languages.suites.targets import Test
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import ScriptedCheck
from grader.scheme.locations import Key


class Scripted(Kind[ScriptedCheck, PlannedScript]):
    capability = Functions

    @property
    def libraries(self) -> tuple[str, ...]:
        return "pytest", "pytest-timeout"

    @property
    def tests(self) -> tuple[Test, ...]:
        return (Test.parse(self.spec.pytest),)

    def for_bundle(self, moved: Callable[[str], str]) -> ScriptedCheck:
        (test,) = self.tests
        return replace(self.spec, pytest=str(Test(moved(test.file), test.name)))

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedScript]:
        from grader.checks.scripted.proxy_warnings import USE_SUITE, ProxyWarnings
        from grader.checks.scripted.runner import run_once

        (test,), at = self.tests, (*key, self.spec.key)
        reference.require_cell(self.spec.cell, key)
        check = PlannedScript(spec=self.spec, limits=limits, options=StartOptions(self.spec.cell))
        while True:
            context = reference.context
            watcher = ProxyWarnings(context)
            run = run_once(check, context.reference, context, watcher=watcher)
            if refusal := watcher.refusal():
                raise reference.error(at, refusal, USE_SUITE)
            verdict = run.verdict()
            # The names that are asked for decide how work is loaded, and the reference is too.
            is_new = reference.ask_for(run.session.looked_up)
            if not (verdict.failure and is_new):
                break
        try:
            reference.require_pass(verdict, at)
        except InputError as error:
            advice = [*watcher.notes, USE_SUITE]
            if not watcher.notes:
                advice = [error.suggestion, "If it passes under plain pytest, use `suite`."]
            raise reference.error(at, error.cause, " ".join(advice)) from None
        identity = PYTHON.identity_checks(context.folder / test.file, test.name)
        if name := identity.memory_probe:
            cause = f"the test uses `{name}`, but a result always reaches it as a copy"
            raise reference.error(at, cause, USE_SUITE)
        warnings = tuple(str(reference.error(at, note, USE_SUITE)) for note in watcher.notes)
        for warning in warnings:
            logging.getLogger(__name__).warning("Warning: %s", warning)
        planned = replace(
            check,
            warnings=warnings,
            arrays=run.session.data.got_array,
            own_arrays=run.session.data.got_array or identity.uses_is,
            absent=tuple(sorted(run.missing)),
            looked_up=tuple(sorted(run.session.looked_up)),
            variables=tuple(sorted(run.session.variables)),
            modules=tuple(sorted(run.session.data.modules)),
        )
        planned = with_recursion_seen_in_tests(planned, verdict.functions, context)
        return Answered(planned, verdict.cpu_seconds)

    def run(self, check: PlannedScript, build: Build, context: Context) -> Verdict:
        from grader.checks.scripted.runner import run_tests

        return run_tests(check, build, context)

    def passed_parts(self, check: PlannedScript, build: Build, context: Context) -> list[str]:
        from grader.checks.scripted.runner import run_once

        (test,), every_test = self.tests, replace(check, spec=replace(check.spec, partial=True))
        run = run_once(every_test, build, context)
        return sorted(f"{test.file}::{node.partition('::')[2]}" for node in run.passed)
