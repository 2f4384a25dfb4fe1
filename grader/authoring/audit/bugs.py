"""Whether students can earn all the marks of each `student_tests` check."""

from collections.abc import Iterator
from typing import NamedTuple

from grader.checks.context import Context
from grader.checks.files_kind import Work
from grader.checks.project import for_file
from grader.checks.student_tests.files import WrittenTests, gather_tests
from grader.checks.student_tests.hunt import Hunt
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.checks.student_tests.versions import bench_of, bench_type
from grader.languages.api import Submission
from grader.languages.capabilities.student_tests import TestFiles
from grader.planning.bugs import Prover


class AuditedBugs(NamedTuple):
    check: PlannedStudentTests
    has_model_tests: bool
    """Whether the reference comes with tests of its own, as a student's work would."""
    proofs: list[str]
    """What shows each bug to be wrong, or nothing."""

    @property
    def is_sound(self) -> bool:
        return all(self.proofs)


def audit_bugs(
    whole: Context, reference: Submission, samples: list[Submission]
) -> Iterator[AuditedBugs]:
    """Looks for a proof of each bug in the model's tests, the samples' and the other checks."""
    for check in whole.plan.checks_of(PlannedStudentTests):
        context = for_file(whole, check.spec.file)
        proofs = [bug.proof and f"wrong on {bug.proof}" for bug in check.bugs]
        hunts = [(reference, "the model's"), *((sample, "a sample's") for sample in samples)]
        for submission, whose in hunts:
            if not all(proofs):
                for version, test in _exposed(check, submission, context).items():
                    proof = f"exposed by {whose} {test.partition('::')[2]}"
                    proofs[version - 1] = proofs[version - 1] or proof
        if not all(proofs):
            prover = Prover(check, context.plan.checks, context)
            for index, bug in enumerate(check.bugs):
                if not proofs[index] and (wrong := prover.wrong_answers(bug.data)):
                    proofs[index] = f"wrong on {wrong[0]}"
        yield AuditedBugs(check, bool(_tests(check, reference, context).targets), proofs)


def _tests(check: PlannedStudentTests, submission: Submission, context: Context) -> TestFiles:
    wanted, assignment = check.spec.student_tests, context.assignment
    return gather_tests(Work(submission.files, None), wanted, bench_type(assignment), assignment)


def _exposed(
    check: PlannedStudentTests, submission: Submission, context: Context
) -> dict[int, str]:
    tests = _tests(check, submission, context)
    if not tests.targets:
        return {}
    written = WrittenTests(tests, bench_type(context.assignment), context.assignment)
    hunt = Hunt(bench_of(check, context), tests, check.limits, written.asserts)
    hunt.run()
    return hunt.exposed_by
