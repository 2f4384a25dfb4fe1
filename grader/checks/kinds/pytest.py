"""`pytest`: the staff's tests run on the trusted side, and call into the sandbox.

pytest is slow to import, so `proxied` is imported only when a test is run.
"""

from collections.abc import Callable

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.kinds.base import Kind, Test
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError, InputError
from grader.languages.base import Program
from grader.scheme.model import Check
from grader.scheme.yaml_file import Key


class Pytest(Kind):
    key = "pytest"
    options = frozenset({"partial", "cell"})
    libraries = ("pytest", "pytest-timeout")

    @property
    def tests(self) -> tuple[Test, ...]:
        return (Test.parse(str(self.spec.pytest)),)

    def with_files(self, moved: Callable[[str], str]) -> Check:
        (test,) = self.tests
        return replace(self.spec, pytest=str(Test(moved(test.file), test.name)))

    def plan(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        """Settles on the first way of crossing the pipe under which the reference passes."""
        errors: dict[str, Exception] = {}
        # A stored test may expect a generator to raise without anything being drawn from it.
        for lazy in True, False:
            # One that passes with lists for arrays gets them, and so goes on accepting either.
            for crossing in "most", "all", "none":
                try:
                    found = self._plan(replace(check, lazy=lazy, crossing=crossing), reference, key)
                except (InputError, GraderError) as error:
                    errors.setdefault(crossing, error)
                else:
                    return self._with_identity(found, reference, key)
        raise errors["all"]

    def _with_identity(self, found: Answered, reference: Reference, key: Key) -> Answered:
        """Makes sure that a test of whether an array was copied can fail, or else refuses it."""
        from grader.checks.scripted.barriers import USE_SUITE
        from grader.checks.scripted.identity import asks_about_memory, compares_identities
        from grader.checks.scripted.runner import run_once

        check, context = found.check, reference.context
        (test,) = self.tests
        path = context.folder / test.file
        if name := asks_about_memory(path, test.name):
            cause = f"the test uses `{name}`, but a result always reaches it as a copy"
            raise reference.error((*key, self.key), cause, USE_SUITE)
        if check.crossing != "most" or "numpy" not in check.modules:
            return found
        if not compares_identities(path):
            # A test that is written for lists must not be handed an array, even its own.
            run = run_once(*test, replace(check, crossing="all"), context.reference, context)
            if run.verdict().failure or not run.session.data.got_array:
                return found
        own = replace(check, crossing="own")
        if run_once(*test, own, context.reference, context).verdict().failure:
            return found
        return found._replace(check=own)

    def _plan(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        import logging

        from grader.checks.scripted.barriers import USE_SUITE, Barriers
        from grader.checks.scripted.runner import run_once

        at = (*key, self.key)
        while True:
            context = reference.context
            barriers = Barriers(context)
            run = run_once(*self.tests[0], check, context.reference, context, barriers=barriers)
            if refusal := barriers.refusal():
                raise reference.error(at, refusal, USE_SUITE)
            verdict = run.verdict()
            # The names that are asked for decide how work is loaded, and the reference is too.
            is_new = reference.ask_for(run.session.looked_up)
            if verdict.failure and is_new:
                continue
            if not verdict.failure or check.items_only or not run.session.got_unlisted:
                break
            # Stored tests may take the reference's own generator for a list, and so allow any.
            check = replace(check, items_only=True)
        try:
            reference.require_pass(verdict, at)
        except InputError as error:
            advice = [*barriers.notes, USE_SUITE]
            if not barriers.notes:
                advice = [error.suggestion, "If it passes under plain pytest, use `suite`."]
            raise reference.error(at, error.cause, " ".join(advice)) from None
        warnings = tuple(str(reference.error(at, note, USE_SUITE)) for note in barriers.notes)
        for warning in warnings:
            logging.getLogger(__name__).warning("Warning: %s", warning)
        planned = replace(check, absent=tuple(sorted(run.missing)), warnings=warnings)
        planned = replace(planned, looked_up=tuple(sorted(run.session.looked_up)))
        planned = replace(planned, variables=tuple(sorted(run.session.variables)))
        planned = replace(planned, modules=tuple(sorted(run.session.data.modules)))
        return Answered(planned, verdict.cpu_seconds)

    def run(self, check: PlannedCheck, program: Program, context: Context) -> Verdict:
        from grader.checks.scripted.runner import run_tests

        return run_tests(*self.tests[0], check, program, context)
