"""`runs`: the whole program, given arguments, input and files."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from grader.checks.calls.replay import run_one, start_worker
from grader.checks.kinds.base import FrozenCases
from grader.checks.plan import PlannedCheck
from grader.checks.programs.planning import (
    ONE_LINE,
    PROGRAM_OPTIONS,
    answer_runs,
    has_unread_escape,
)
from grader.checks.programs.runs import call_of
from grader.checks.reference import Answered, Reference
from grader.languages.protocol.worker import Reply
from grader.scheme.runs import FileFrom, is_plain_path
from grader.scheme.yaml_file import Key, Locations


class Runs(FrozenCases):
    key = "runs"
    options = PROGRAM_OPTIONS | {"raises"}

    def validate(self, at: Locations, key: Key) -> None:
        super().validate(at, key)
        folder = at.path.parent
        for index, run in enumerate(self.spec.runs):
            try:
                call_of(run, folder)
            except ValueError as error:
                raise at.error((*key, self.key, index), str(error), "Correct this run.") from None

    @property
    def paths(self) -> tuple[str, ...]:
        files = (file for run in self.spec.runs for file in run.files.values())
        return tuple(dict.fromkeys(file.path for file in files if isinstance(file, FileFrom)))

    def answer(self, check: PlannedCheck, reference: Reference, key: Key) -> Answered:
        folder = reference.source.folder
        warnings = tuple(self._doubts_about_files(folder))
        calls = [call_of(run, folder) for run in self.spec.runs]
        answered = answer_runs(
            replace(check, warnings=warnings), calls, reference, (*key, self.key)
        )
        self._refuse_outputs_as_inputs(answered.check, reference, key)
        return answered

    def _refuse_outputs_as_inputs(
        self, check: PlannedCheck, reference: Reference, key: Key
    ) -> None:
        """Refuses a run that is given, `from` the course's folder, the file that it is to write."""
        folder = reference.source.folder
        for index, (run, case) in enumerate(zip(self.spec.runs, check.cases, strict=True)):
            changed = case.transcript.files if case.transcript else {}
            for name, file in run.files.items():
                if not isinstance(file, FileFrom) or name in changed:
                    continue
                others = {other: given for other, given in run.files.items() if other != name}
                with start_worker(reference.context.reference, check) as worker:
                    outcome = run_one(
                        worker, self.spec, call_of(replace(run, files=others), folder)
                    )
                ended = outcome.transcript if isinstance(outcome, Reply) else None
                if ended and ended.files.get(name) == (folder / file.path).read_bytes():
                    cause = f"this run is given `{name}` just as the reference writes it"
                    advice = (
                        "Work that wrote nothing would pass. Remove it, or give other contents."
                    )
                    raise reference.error((*key, self.key, index), cause, advice)

    def _doubts_about_files(self, folder: Path) -> Iterator[str]:
        for name, text in (file for run in self.spec.runs for file in run.files.items()):
            if isinstance(text, FileFrom):
                continue
            if is_plain_path(text) and os.path.isfile(folder / text):
                advice = f"For that file, write `{{from: {text}}}`."
                yield f"`{name}` will hold the text `{text}`. {advice}"
            elif has_unread_escape(text):
                yield f"`{name}` will hold {ONE_LINE}"
