"""A check that has only `forbid` or `require`. All that it runs is a look for the function."""

from grader.checks.calls.explain import explain_error
from grader.checks.calls.runner import replay
from grader.checks.context import Context
from grader.checks.kind import Kind
from grader.checks.planned import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.verdict import Verdict
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Functions
from grader.languages.protocol.worker import Reply, lookup_request
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import RulesCheck
from grader.scheme.locations import Key


class RulesOnly(Kind[RulesCheck, PlannedCheck]):
    capability = Functions

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedCheck]:
        check = PlannedCheck(spec=self.spec, limits=limits)
        verdict = self.run(check, reference.context.reference, reference.context)
        reference.require_pass(verdict, (*key, self.spec.key))
        return Answered(check, verdict.cpu_seconds)

    def run(self, check: PlannedCheck, build: Build, context: Context) -> Verdict:
        function = str(self.spec.function)
        with require(build, Functions).start(check.limits, check.options) as worker:
            reply = next(replay(worker, lookup_request(function), 1))
        if isinstance(reply, Reply) and reply.returned:
            return Verdict(1, 1)
        return Verdict(0, 1, explain_error(function, 0, reply, build))
