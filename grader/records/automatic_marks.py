"""The marks before any adjustment, kept so that adjusting needs neither scheme nor download."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from grader.core.errors import InputError
from grader.core.results.model import Results
from grader.core.results.storage import STATE, read_versioned, to_json, write_atomically
from grader.marking.hand_ins import HandIns
from grader.records.adjustments.apply import Adjustments
from grader.records.adjustments.decisions import Decisions
from grader.records.adjustments.merge import CutOff, Merger
from grader.records.adjustments.owners import Owner, Register, with_strays
from grader.records.adjustments.recognise import recognise_results
from grader.records.adjustments.row_owner import RowOwners
from grader.records.adjustments.sheet import read_adjustments
from grader.records.adjustments.store import Store
from grader.records.output_folder import OutputFolder
from grader.scheme.locations import Locations
from grader.scheme.policy import Criterion, LatePolicy, LateRule, late_rule

FORMAT = 1
AUTOMATIC = Path(STATE, "automatic.json")
"""The file exists only while its marks are current."""


class StaffEntries(NamedTuple):
    register: Register
    sheet: Adjustments
    decisions: Decisions
    hand_ins: HandIns
    """What the decisions were made about."""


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

    def read_entries(self, known: Sequence[Owner], out: Path) -> StaffEntries:
        """Reads what staff have decided, and works out whose each decision is in this run."""
        stored = Store(out).read()
        register = recognise_results(with_strays(known, stored), self.results)
        decisions = register.as_of_this_run(stored)
        return StaffEntries(register, self.read_sheet(register, out), decisions, HandIns(out))

    def read_sheet(self, register: Register, out: Path) -> Adjustments:
        origins = {result.id: result.origin for result in self.results.submissions}
        owners = RowOwners(register, origins, self.results.missing)
        before = self.cut_off.before if self.cut_off else None
        return read_adjustments(out, self.results, self.late_rule, owners, self.encoding, before)

    def merger(self, entries: StaffEntries) -> Merger:
        register, sheet, decisions, hand_ins = entries
        late = self.late_rule
        return Merger(
            self.results, self.criteria, late, sheet, decisions, register, hand_ins, self.cut_off
        )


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
