"""The marks before any adjustment, kept so that adjusting needs neither scheme nor download."""

from pathlib import Path

from msgspec import Struct

from grader.adjustments.apply import Adjustments
from grader.adjustments.decisions import Decisions
from grader.adjustments.merge import CutOff, Merger
from grader.adjustments.sheet import read_adjustments
from grader.errors import InputError
from grader.results.model import Results
from grader.results.storage import ADJUSTMENTS, STATE, read_versioned, to_json, write_atomically
from grader.runs.output_folder import OutputFolder
from grader.scheme.policy import Criterion, LatePolicy, LateRule, late_rule
from grader.scheme.yaml_file import Locations

FORMAT = 1
AUTOMATIC = Path(STATE, "automatic.json")
"""It exists only while the marks in it are current."""


class Automatic(Struct):
    format: int
    results: Results
    late: LatePolicy | None
    encoding: str | None = None
    criteria: tuple[Criterion, ...] = ()
    cut_off: CutOff | None = None

    @property
    def late_rule(self) -> LateRule | None:
        return late_rule(self.late, Locations(AUTOMATIC)) if self.late else None

    def read_sheet(self, out: Path) -> Adjustments:
        origins = {each.id: each.origin for each in self.results.submissions}
        before = self.cut_off.before if self.cut_off else None
        sheet = out / ADJUSTMENTS
        return read_adjustments(sheet, self.results, self.late_rule, origins, self.encoding, before)

    def merger(self, sheet: Adjustments, decisions: Decisions) -> Merger:
        return Merger(self.results, self.criteria, self.late_rule, sheet, decisions, self.cut_off)


def read_automatic(out: Path) -> Automatic:
    if not (out / AUTOMATIC).is_file():
        advice = (
            "Run the same `grader grade` command again, which keeps all that staff have entered. "
            "A folder that an earlier grader wrote needs that once."
        )
        raise InputError("it has no current automatic marks", advice, out)
    return read_versioned(out / AUTOMATIC, Automatic, FORMAT)


def keep_automatic(automatic: Automatic, folder: OutputFolder) -> None:
    write_atomically(folder.out / AUTOMATIC, to_json(automatic))


def forget_automatic(folder: OutputFolder) -> None:
    (folder.out / AUTOMATIC).unlink(missing_ok=True)
