"""A check that has only `forbid` or `require`. All that it runs is a look for the function."""

from grader.checks.calls.explain import explain_error
from grader.checks.calls.replay import replay
from grader.checks.context import Context
from grader.checks.kinds.base import Kind
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.checks.verdict import Verdict
from grader.languages.base import Program
from grader.languages.protocol.worker import Reply, lookup_request
from grader.scheme.yaml_file import Key


class RulesOnly(Kind):
    key = "function"

    def plan(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        verdict = self.run(check, reference.context.reference, reference.context)
        reference.require_pass(verdict, (*key, self.key))
        return Answered(check, verdict.cpu_seconds)

    def run(self, check: PlannedCheck, program: Program, context: Context) -> Verdict:
        function = str(self.spec.function)
        with program.start(check.bounds) as worker:
            reply = next(replay(worker, lookup_request(function), 1))
        if isinstance(reply, Reply) and reply.returned:
            return Verdict(1, 1)
        return Verdict(0, 1, explain_error(function, 0, reply, program))
