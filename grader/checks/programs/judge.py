"""Whether one run of a program is right for its case."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from grader.checks import migrations
from grader.checks.calls.values import arguments_of
from grader.checks.cases.judge import Judge, Ruling
from grader.checks.hooks import CallRecord
from grader.checks.programs.comparison import Fault, RunComparison, is_allowed, written_files
from grader.checks.programs.explain import explain_crash, explain_fault, with_run_shown
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.mistakes import every_mistake, one_mistake
from grader.checks.programs.pauses import record_pause
from grader.checks.programs.plan import PlannedRuns, RunCase
from grader.checks.programs.runner import ProgramRunner, RunOutcome
from grader.checks.programs.sanitizers import error_found, sanitized_run, with_cause
from grader.checks.programs.screen import without_prompts
from grader.core.results.model import Failure
from grader.core.values.digest import short_digest
from grader.languages.api import Build
from grader.languages.capabilities.running import Sanitizers
from grader.languages.protocol.runs import RunResult, Transcript
from grader.languages.protocol.worker import Raised
from grader.sandbox.process import Stopped
from grader.scheme.checks import PROGRAM
from grader.scheme.runs import rolls_of

_TOO_EARLY = (
    "is only in the work's banner or prompts, and did not count, since the reference says it "
    "after reading."
)
_ONLY_PROMPTS = (
    "the output is right but for lines that are printed just before a read. If those are prompts, "
    "mark it by hand."
)
_DEPENDS_ON_JUNK = (
    "Its output changes when memory starts with other contents. Look for a variable that is used "
    "before it is set."
)
_MOST_SANITIZED = 10
"""So many of a check's passing runs, the largest, are repeated under the sanitizers."""


class ProgramJudge(Judge[PlannedRuns, RunCase, RunResult]):
    most_shrinking_tries = 40  # Each starts two processes.

    def start(self, build: Build) -> ProgramRunner:
        return ProgramRunner(self.check, build)

    def case_from(self, given: RunInput, outcome: RunOutcome) -> RunCase | None:
        raises = self.check.spec.raises
        if isinstance(outcome, Stopped) or not is_allowed(outcome, raises):
            return None
        # Only whether there were any counts, and a warning could quote the reference to students.
        expected = replace(outcome.transcript, errors="yes" if outcome.transcript.errors else "")
        if outcome.raised and self.check.is_plain(given):
            return RunCase(given, expected, next(n for n in outcome.raised.types if n in raises))
        return RunCase(given, expected)

    def is_right(self, case: RunCase, outcome: RunOutcome) -> bool:
        return isinstance(outcome, RunResult) and not self.first_fault(case, outcome)[1]

    def first_fault(self, case: RunCase, result: RunResult) -> tuple[RunComparison, Fault | None]:
        run, faults = self._faults(case, result)
        fault = next(faults, None)
        if fault and fault.kind == "too early":
            self.flags.add(f"{self.check.spec.id}: `{fault.about}` {_TOO_EARLY}")
        return run, fault

    def _faults(self, case: RunCase, result: RunResult) -> tuple[RunComparison, Iterator[Fault]]:
        if self.context.plan.is_format_1:
            result = migrations.run_cut_like(case, result)
        run = RunComparison(self.check, case, result, self.context.plan.provided)

        def validate() -> str | None:
            ruling = self._validate(case, result.transcript)
            return None if ruling.right else ruling.failure_reason

        return run, run.faults(validate, self.lenient)

    def _validate(self, case: RunCase, transcript: Transcript) -> Ruling:
        outputs = without_prompts(transcript.screen), without_prompts(case.expected.screen)
        args, kwargs = arguments_of(case.run.as_arguments())
        record = CallRecord(PROGRAM, args, kwargs, *outputs, written=written_files(transcript))
        return self.ask_validator(str(self.check.spec.validator), record)

    def accepts_own_answer(self, case: RunCase) -> bool:
        is_asked = self.check.spec.validator and not case.raises
        return not is_asked or self._validate(case, case.expected).right

    def explain(self, case: RunCase, outcome: RunOutcome, build: Build) -> Failure:
        failure = None
        if isinstance(outcome, RunResult):
            run, fault = self.first_fault(case, outcome)
            assert fault, "only a wrong run is explained"
            failure = None if fault.kind == "crash" else explain_fault(run, fault)
        failure = failure or explain_crash(outcome, build)
        if failure.cause == "missing":
            return failure
        if self.context.explain_fully:
            failure = with_cause(failure, self.check, case, build)
        file, rolls = self.context.plan.scheme.file, rolls_of(self.check.spec.dice)
        return with_run_shown(failure, case.run, outcome, file, rolls)

    def luck_in(self, outcomes: list[RunOutcome], build: Build) -> str:
        if not isinstance(build, Sanitizers) or not build.flags_luck:
            return ""
        cases = zip(self.check.cases, outcomes, strict=False)
        passed = [case for case, outcome in cases if self.is_right(case, outcome)]
        for case in sorted(passed, key=lambda case: case.size)[-_MOST_SANITIZED:]:
            if not (result := sanitized_run(self.check, case, build)):
                return ""
            if error := error_found(result, build):
                # The sanitizers' own frames are larger, and may be what overflows the stack.
                return "" if "overflows the stack" in error.summary else error.summary
            if not self.like().is_right(case, result):
                return _DEPENDS_ON_JUNK
        return ""

    def record(self, case: RunCase, result: RunResult) -> CallRecord:
        args, kwargs = arguments_of(case.run.as_arguments())
        return CallRecord(PROGRAM, args, kwargs, result.transcript.output, case.expected.output)

    def is_worth_retrying(self, result: RunResult) -> bool:
        # Each run had a process to itself already, so only a smaller input could explain more.
        can_shrink = self.check.spec.is_generated
        return can_shrink and result.missing is None and not result.ran_out

    def settled(self, outcomes: list[RunOutcome], build: Build) -> list[RunOutcome]:
        """Records each pause as a repair or, where the scheme allows none, as an error."""
        settled = list(outcomes)
        for index, outcome in enumerate(outcomes):
            if isinstance(outcome, Stopped) or not outcome.pause:
                continue
            if not self.context.plan.scheme.repairs:
                raised = Raised(["EOFError"], "EOF when reading a line", [(*outcome.pause, "")])
                settled[index] = RunResult(raised=raised, ran_out=True)
            elif self.is_right(self.check.cases[index], outcome):
                record_pause(*outcome.pause, self.check.spec.hidden, build, self.context)
        return settled

    def doubt_about(self, case: RunCase, outcome: RunOutcome) -> str:
        """Says so if a wrong run may only have printed a prompt that is not known for one."""
        if self.check.spec.validator or isinstance(outcome, Stopped) or not outcome.returned:
            return ""
        run = RunComparison(self.check, case, outcome, {})
        return _ONLY_PROMPTS if run.differs_by_prompts() else ""

    def wrong_answers(self, wrong: Mapping[int, RunOutcome]) -> list[object]:
        cases = self.check.cases
        sought = sorted({*self.check.spec.contains, *(t for c in cases for t in c.run.contains)})
        return [
            outcome.limit
            if isinstance(outcome, Stopped)
            else every_mistake(index, *self._faults(cases[index], outcome), sought)
            for index, outcome in wrong.items()
        ]

    def former_fingerprint(self, wrong: Mapping[int, RunOutcome]) -> str:
        cases, lenient = self.check.cases, ProgramJudge(self.check, self.context, lenient=True)
        wrong = {i: got for i, got in wrong.items() if not lenient.is_right(cases[i], got)}
        if not wrong or self.check.is_plain(cases[0].run):
            replies = {index: migrations.as_reply(outcome) for index, outcome in wrong.items()}
            return migrations.former_fingerprint(replies, prints=False)
        return short_digest(
            [
                outcome.limit
                if isinstance(outcome, Stopped)
                else one_mistake(index, *lenient.first_fault(cases[index], outcome))
                for index, outcome in wrong.items()
            ]
        )
