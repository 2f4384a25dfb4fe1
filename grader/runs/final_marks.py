"""The last two steps of a run, adjust and publish, which need neither scheme nor download."""

from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.adjustments.apply import Adjuster, Adjustments
from grader.adjustments.sheet import blank_adjustments, read_adjustments
from grader.errors import InputError
from grader.regrade.changes import find_changes
from grader.reports.mistakes import group_by_mistake, worth_showing
from grader.reports.pages import Map
from grader.results.model import Results
from grader.results.storage import ADJUSTMENTS, STATE, read_versioned, to_json, write_atomically
from grader.runs.output_folder import OutputFolder, open_folder
from grader.scheme.policy import LatePolicy, LateRule, late_rule
from grader.scheme.yaml_file import Locations

FORMAT = 1
AUTOMATIC = "automatic.json"


class _Automatic(Struct):
    """The marks before any adjustment. The file exists only while they are current."""

    format: int
    results: Results
    late: LatePolicy | None
    encoding: str | None = None


def adjust(
    automatic: Results, sheet: Adjustments, late: LateRule | None, previous: Results | None
) -> Results:
    """Applies what staff have entered, and notes whose marks differ from the `previous` ones."""
    seen = previous.submissions if previous else ()
    versions = {each.id: each.adjusted_version or each.version for each in seen}
    adjuster = Adjuster(automatic, late, sheet, versions)
    submissions = [adjuster.adjust(each) for each in automatic.submissions]
    final = replace(
        automatic,
        submissions=tuple(submissions),
        notices=tuple(adjuster.notices(submissions)),
        adjustments_digest=sheet.digest,
    )
    return replace(final, moves=find_changes(previous, final)) if previous else final


def publish(
    final: Results, folder: OutputFolder, late: LateRule | None, each: Map = map
) -> Results:
    """Writes the pages and summaries, and a blank adjustments.csv if there was none."""
    if not final.adjustments_digest:
        digest = _start_sheet(folder.out / ADJUSTMENTS, final, bool(late))
        final = replace(final, adjustments_digest=digest)
    folder.publish(final, each)
    return final


def readjust(out: Path) -> Results:
    """Applies adjustments.csv again, from the marks folder alone."""
    path = out / STATE / AUTOMATIC
    if not path.is_file():
        raise InputError("it has no current automatic marks", "Run `grader grade` first.", out)
    with open_folder(out) as folder:
        stored = read_versioned(path, _Automatic, FORMAT)
        late = late_rule(stored.late, Locations(path)) if stored.late else None
        origins = {each.id: each.origin for each in stored.results.submissions}
        sheet = read_adjustments(out / ADJUSTMENTS, stored.results, late, origins, stored.encoding)
        return publish(adjust(stored.results, sheet, late, folder.previous()), folder, late)


def keep_automatic(
    automatic: Results, folder: OutputFolder, late: LateRule | None, encoding: str | None
) -> None:
    stored = _Automatic(FORMAT, automatic, late.policy if late else None, encoding)
    write_atomically(folder.state / AUTOMATIC, to_json(stored))


def forget_automatic(folder: OutputFolder) -> None:
    (folder.state / AUTOMATIC).unlink(missing_ok=True)


def _start_sheet(sheet: Path, results: Results, late: bool) -> str:
    groups = [each for each in worth_showing(group_by_mistake(results)) if len(each.members) > 1]
    titles = {each.name: f"{each.clearest[1].id}: {each.title}" for each in groups}
    blank = blank_adjustments(results, late, titles)
    if not sheet.exists():  # Staff may have put their own there while marking went on.
        write_atomically(sheet, blank, sync=True)
    return sha256(blank).hexdigest()
