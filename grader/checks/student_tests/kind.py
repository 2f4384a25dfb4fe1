"""What planning, marking and bundling ask of a `student_tests` check."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.files_kind import FilesKind, Work
from grader.checks.needs import Need
from grader.checks.reference import Answered, Reference
from grader.checks.student_tests.files import WrittenTests, gather_tests, locate_tests
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.checks.student_tests.scoring import Scoring
from grader.checks.student_tests.versions import (
    bench_type,
    reference_without_tests,
    staff_bugs,
    with_bugs,
)
from grader.checks.verdict import Verdict
from grader.core.results.model import Failure, total
from grader.core.values.decoding import decode_text
from grader.languages.api import Assignment
from grader.languages.capabilities.editing import Editor
from grader.languages.capabilities.student_tests import Coverage, StudentTests, TestFiles
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import StudentTestsCheck
from grader.scheme.locations import Key, Locations
from grader.scheme.runs import is_plain_path


class StudentTestsKind(FilesKind[StudentTestsCheck, PlannedStudentTests]):
    capability = StudentTests

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("pytest", "coverage") if self.spec.student_tests.endswith(".py") else ()

    def needs(self) -> Iterator[Need]:
        yield from super().needs()
        if self.spec.coverage:
            yield "coverage", Coverage
        if isinstance(self.spec.bugs, int):
            yield "bugs", Editor

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        spec = self.spec
        if not is_plain_path(spec.student_tests.replace("*", "x").replace("?", "x")):
            cause = f"`{spec.student_tests}` is not a path in a submission"
            raise at.error((*key, spec.key), cause, "Write it as in `test_lab.py` or `tests/*.py`.")
        stated = [bug.marks for bug in spec.listed_bugs if bug.marks is not None]
        if any(marks < 0 for marks in (*stated, spec.marks_for_coverage, spec.marks_for_bugs)):
            advice = "The check's `marks` include those for `coverage` and for each bug."
            raise at.error((*key, "marks"), "a part of this check has negative marks", advice)
        left = spec.marks_for_bugs - total(stated)
        has_equal_shares = isinstance(spec.bugs, int) or len(stated) < len(spec.listed_bugs)
        if not spec.bugs and left:
            advice = "List wrong versions of the reference under `bugs`, or give a number to make."
            raise at.error((*key, spec.key), "there are no bugs for the tests to expose", advice)
        if (left <= 0 and stated) if has_equal_shares else left:
            cause = (
                f"the bugs' own marks come to {total(stated)}, of {spec.marks_for_bugs} for bugs"
            )
            advice = "Make them add up, or leave some for each bug that has no `marks`."
            raise at.error((*key, "bugs"), cause, advice)

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(bug.file for bug in self.spec.listed_bugs)

    def for_bundle(self, moved: Callable[[str], str]) -> StudentTestsCheck:
        return replace(self.spec, bugs=(), marks=self.spec.marks_for_coverage)

    def plan(
        self, limits: ResolvedLimits, reference: Reference, key: Key
    ) -> Answered[PlannedStudentTests]:
        files = reference_without_tests(self.spec, reference, key)
        check = PlannedStudentTests(spec=self.spec, limits=limits, reference=files)
        return Answered(with_bugs(check, staff_bugs(self.spec, reference, key), reference, key), 1)

    def not_to_build(self, files: Mapping[str, bytes], assignment: Assignment) -> set[str]:
        bench = bench_type(assignment)
        paths = locate_tests(files, self.spec.student_tests, bench, assignment)[1]
        return {
            path for path in paths if not f"/{path}".endswith(f"/{assignment.scheme.file_name}")
        }

    def sources(self, work: Work, assignment: Assignment) -> dict[str, str]:
        tests = self._tests(work, assignment)
        return {file: decode_text(tests.files[file]) for file in tests.targets}

    def _tests(self, work: Work, assignment: Assignment) -> TestFiles:
        return gather_tests(work, self.spec.student_tests, bench_type(assignment), assignment)

    def run_on(self, check: PlannedStudentTests, work: Work, context: Context) -> Verdict:
        spec, tests = self.spec, self._tests(work, context.assignment)
        if not tests.targets:
            summary = f"There is no {spec.student_tests} in what was handed in."
            return Verdict(0, 1, Failure("missing", summary, mistake="no tests"))
        written = WrittenTests(tests, bench_type(context.assignment), context.assignment)
        scoring = Scoring(check, tests, written, context)
        own = scoring.run_on_own_code(work)
        if check.bugs:
            scoring.hunt(own)
        else:
            scoring.report_own_run(own)
        scoring.credit_coverage(own)
        return scoring.verdict()
