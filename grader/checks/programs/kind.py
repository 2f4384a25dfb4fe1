"""`stdin`, `runs` and `compare: __main__`: the whole program, given input, arguments and files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from grader.checks.cases.kind import FrozenCases, generated_inputs
from grader.checks.needs import Need
from grader.checks.programs.answering import ONE_LINE, answer_runs, has_unread_escape
from grader.checks.programs.inputs import RunInput, frozen_run
from grader.checks.programs.judge import ProgramJudge
from grader.checks.programs.plan import PlannedRuns, ProgramSpec
from grader.checks.programs.runner import ProgramRunner
from grader.checks.reference import Answered, Reference
from grader.languages.capabilities.running import Command, FixedDice, Prompts
from grader.languages.protocol.runs import RunResult
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.checks import CompareProgramCheck, RunsCheck, StdinCheck
from grader.scheme.locations import Key, Locations
from grader.scheme.runs import FileFrom, RunSpec, check_run, is_plain_path

Spec = TypeVar("Spec", bound=ProgramSpec)
_OF_WHOLE_RUNS = {"output", "status", "files", "extra-files"}


class _Program(FrozenCases[Spec, PlannedRuns]):
    capability = Command
    judge_type = ProgramJudge
    ignores_in_tables = False

    def needs(self) -> Iterator[Need]:
        yield from super().needs()
        if self.spec.rejects:
            yield "rejects", Prompts

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        spec = self.spec
        try:
            check_run(RunSpec(contains=spec.contains, matches=spec.matches))
        except ValueError as error:
            raise at.error(key, str(error), "Correct `contains` or `matches`.") from None
        if spec.exact and (spec.tolerance is not None or set(spec.ignore) - _OF_WHOLE_RUNS):
            cause = (
                "`exact` cannot go with a `tolerance`, nor with an `ignore` of anything in the text"
            )
            raise at.error((*key, "exact"), cause, "Remove one of them.")

    def unanswered(self, limits: ResolvedLimits) -> PlannedRuns:
        return PlannedRuns(spec=self.spec, limits=limits)

    def why_hollow_passes(self, check: PlannedRuns) -> tuple[str, str]:
        if self.spec.validator:
            return super().why_hollow_passes(check)
        cause = f"the check `{self.spec.id}` passes a program that does nothing"
        return cause, "The reference must call its main function, and something it does must count."


class Stdin(_Program[StdinCheck]):
    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        if idle := _OF_WHOLE_RUNS.intersection(self.spec.ignore) - {"status"}:
            cause = f"`stdin` compares the output and no files, so it cannot ignore `{min(idle)}`"
            raise at.error((*key, "ignore"), cause, "Use `runs` to compare files.")

    def case_names(self) -> Sequence[str]:
        return [f"run {index + 1}" for index in range(len(self.spec.stdin))]

    def answer(self, check: PlannedRuns, reference: Reference, key: Key) -> Answered[PlannedRuns]:
        return answer_runs(check, [RunInput(text) for text in self.spec.stdin], reference, key)


class CompareProgram(_Program[CompareProgramCheck]):
    def answer(self, check: PlannedRuns, reference: Reference, key: Key) -> Answered[PlannedRuns]:
        runs: list[RunInput] = generated_inputs(self.spec, reference, key)
        # What generated runs need is known only now.
        reference.require_capabilities(key, _needs_of(runs, "inputs"))
        return answer_runs(check, runs, reference, key)


def _needs_of(runs: Sequence[RunSpec] | Sequence[RunInput], key: str) -> Iterator[Need]:
    if any(run.rejects for run in runs):
        yield key, Prompts
    if any(run.dice for run in runs):
        yield key, FixedDice


class Runs(_Program[RunsCheck]):
    def needs(self) -> Iterator[Need]:
        yield from super().needs()
        yield from _needs_of(self.spec.runs, "runs")

    def case_names(self) -> Sequence[str]:
        return [f"run {index + 1}" for index in range(len(self.spec.runs))]

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        folder = at.path.parent
        for index, run in enumerate(self.spec.runs):
            try:
                frozen_run(run, folder)
            except ValueError as error:
                raise at.error(
                    (*key, self.spec.key, index), str(error), "Correct this run."
                ) from None

    @property
    def paths(self) -> tuple[str, ...]:
        files = (file for run in self.spec.runs for file in run.files.values())
        return tuple(dict.fromkeys(file.path for file in files if isinstance(file, FileFrom)))

    def answer(self, check: PlannedRuns, reference: Reference, key: Key) -> Answered[PlannedRuns]:
        folder = reference.source.folder
        warnings = tuple(self._doubts_about_files(folder))
        runs = [frozen_run(run, folder) for run in self.spec.runs]
        answered = answer_runs(replace(check, warnings=warnings), runs, reference, key)
        self._refuse_outputs_as_inputs(answered.check, reference, key)
        return answered

    def _refuse_outputs_as_inputs(self, check: PlannedRuns, reference: Reference, key: Key) -> None:
        """Refuses a run that is given, `from` the course's folder, the file that it is to write."""
        folder = reference.source.folder
        for index, (run, case) in enumerate(zip(self.spec.runs, check.cases, strict=True)):
            for name, file in run.files.items():
                if not isinstance(file, FileFrom) or name in case.expected.files:
                    continue
                others = {other: given for other, given in run.files.items() if other != name}
                with ProgramRunner(check, reference.context.reference) as runner:
                    outcome = runner.run_one(frozen_run(replace(run, files=others), folder))
                ended = outcome.transcript if isinstance(outcome, RunResult) else None
                if ended and ended.files.get(name) == (folder / file.path).read_bytes():
                    cause = f"this run is given `{name}` just as the reference writes it"
                    advice = (
                        "Work that wrote nothing would pass. Remove it, or give other contents."
                    )
                    raise reference.error((*key, self.spec.key, index), cause, advice)

    def _doubts_about_files(self, folder: Path) -> Iterator[str]:
        for name, text in (file for run in self.spec.runs for file in run.files.items()):
            if isinstance(text, FileFrom):
                continue
            if is_plain_path(text) and os.path.isfile(folder / text):
                advice = f"For that file, write `{{from: {text}}}`."
                yield f"`{name}` will hold the text `{text}`. {advice}"
            elif has_unread_escape(text):
                yield f"`{name}` will hold {ONE_LINE}"
