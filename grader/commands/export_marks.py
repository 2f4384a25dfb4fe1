"""One run of `export`: fill in the gradebook, and pack the students' pages."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from grader.commands.export_files import refuse_bad_target, write_export
from grader.core.results.model import Results, SubmissionResult
from grader.core.results.origin import Origin
from grader.lms.feedback import feedback_zip
from grader.lms.feedback_folders import feedback_folders
from grader.lms.gradebook import Filled, fill
from grader.lms.roster import Roster, read_roster
from grader.records.adjustments.apply import Adjuster, Adjustments
from grader.records.adjustments.merge import Merger
from grader.records.automatic_marks import AUTOMATIC, read_automatic
from grader.records.final_marks import current_marks
from grader.records.record import Record


@dataclass(frozen=True)
class Exported:
    results: Results
    roster: Roster
    filled: Filled
    feedback: Path | None
    """The zip of pages, if the LMS takes one."""


def export_marks(
    folder: Path,
    gradebook: Path,
    out: Path,
    column: str | None,
    scale: bool | None,
    encoding: str | None,
    cap: bool = False,
) -> Exported:
    refuse_bad_target(out, gradebook, folder)
    results, record = current_marks(folder)
    roster = read_roster(gradebook, encoding or record.last_run.encoding)
    retimer = _Retimer(results, record, folder)
    filled = fill(results, roster, column, scale, retimer.score, cap)
    why = "an extension may now let in work that --before set aside; run `grader grade` again"
    filled.withheld += [f"{name}: {why}" for name in retimer.newly_extended()]
    files, feedback = {out: roster.table.to_bytes()}, None
    folders = feedback_folders(roster, results, filled.written)
    if folders or roster.layout == "Moodle":
        feedback = out.with_name(f"{out.stem}-feedback.zip")
        files[feedback] = feedback_zip(folder, folders)
        left_out = {work.id for _, work in filled.written} - {work.id for work in folders.values()}
        why = (
            "the LMS has no number that is sure to reach only them, so hand back its page yourself"
        )
        filled.to_check += [f"{name} is not in {feedback.name}: {why}" for name in sorted(left_out)]
    write_export(files, folder)
    return Exported(results, roster, filled, feedback)


@dataclass(frozen=True)
class _Retimer:
    """Works out how the marks would differ with times that the run did not have."""

    results: Results
    record: Record
    folder: Path

    def score(self, published: SubmissionResult, origin: Origin) -> Decimal | None:
        if not (self.folder / AUTOMATIC).is_file():
            # The first release stored no late policy, and only this notice shows that it had one.
            lacked_times = any(line.startswith("No time of") for line in self.results.notices)
            return None if lacked_times else published.score
        merger, automatic = self._merger, replace(self._automatic[published.id], origin=origin)
        entered = Adjustments(by_id={published.id: merger.for_one(automatic)})
        return Adjuster(merger.course, merger.late, entered, {}).adjust(automatic).score

    def newly_extended(self) -> list[str]:
        has_cut_off = self.record.last_run.before and (self.folder / AUTOMATIC).is_file()
        return self._merger.newly_extended() if has_cut_off else []

    @cached_property
    def _merger(self) -> Merger:
        automatic = read_automatic(self.folder)
        return automatic.merger(automatic.read_entries(self.record.owners, self.folder))

    @cached_property
    def _automatic(self) -> dict[str, SubmissionResult]:
        return {result.id: result for result in self._merger.course.submissions}
