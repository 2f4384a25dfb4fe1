"""`stdin`: the whole program, run on each of some inputs."""

from grader.checks.kinds.base import FrozenCases
from grader.checks.plan import PlannedCheck
from grader.checks.reference import Answered, Reference
from grader.languages.worker import Call
from grader.scheme.model import PROGRAM
from grader.scheme.yaml_file import Key


class Stdin(FrozenCases):
    key = "stdin"
    options = frozenset({"partial", "validator", "prompts"})

    def plan(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        calls = [Call(PROGRAM, [text]) for text in self.spec.stdin]
        return reference.answer(check, calls, (*key, self.key))
