"""`stdin`: the whole program, run on each of some inputs. Only its output is compared."""

from grader.checks.kinds.base import FrozenCases
from grader.checks.plan import PlannedCheck
from grader.checks.programs.planning import PROGRAM_OPTIONS, answer_runs
from grader.checks.reference import Answered, Reference
from grader.languages.protocol.worker import Call
from grader.scheme.model import PROGRAM
from grader.scheme.yaml_file import Key


class Stdin(FrozenCases):
    key = "stdin"
    options = PROGRAM_OPTIONS

    def answer(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        calls = [Call(PROGRAM, [text]) for text in self.spec.stdin]
        return answer_runs(check, calls, reference, (*key, self.key))
