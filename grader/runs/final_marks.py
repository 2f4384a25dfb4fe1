"""The last two steps of a run, adjust and publish, which need neither scheme nor download."""

from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from grader.adjustments.apply import Adjuster, Adjustments
from grader.adjustments.decisions import Decisions
from grader.adjustments.sheet import blank_adjustments
from grader.adjustments.store import STORE, Store
from grader.errors import InputError
from grader.regrade.changes import find_changes
from grader.reports.mistakes import group_by_mistake, worth_showing
from grader.reports.pages import Map
from grader.results.model import Results
from grader.results.storage import ADJUSTMENTS, adjustments_digest, read_results, write_atomically
from grader.runs.automatic_marks import AUTOMATIC, Automatic, read_automatic
from grader.runs.output_folder import OutputFolder, open_folder, writing_lock
from grader.scheme.policy import LateRule

_SECONDS_TO_WAIT = 120


def adjust(
    automatic: Automatic, sheet: Adjustments, decisions: Decisions, previous: Results | None
) -> Results:
    """Applies what staff have entered, and notes whose marks differ from the `previous` ones."""
    entered = automatic.merger(sheet, decisions).for_class()
    if previous and previous.review_revision and not decisions.revision:
        entered.notices.append(
            f"The last run used {STORE}, which is missing or empty now. "
            "To have the markers' decisions back, restore it and run again."
        )
    adjuster = Adjuster(automatic.results, automatic.late_rule, entered, versions_seen(previous))
    submissions = [adjuster.adjust(each) for each in automatic.results.submissions]
    final = replace(
        automatic.results,
        submissions=tuple(submissions),
        notices=tuple(adjuster.notices(submissions)),
        adjustments_digest=sheet.digest,
        review_revision=decisions.revision,
    )
    return replace(final, moves=find_changes(previous, final)) if previous else final


def versions_seen(published: Results | None) -> dict[str, str]:
    """Returns the version of each submission that staff were last shown, or judged."""
    seen = published.submissions if published else ()
    return {each.id: each.adjusted_version or each.version for each in seen}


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
    """Applies adjustments.csv and the markers' decisions again, from the marks folder alone."""
    automatic = read_automatic(out)
    with open_folder(out) as folder:
        final = adjust(automatic, automatic.read_sheet(out), Store(out).read(), folder.previous())
        return publish(final, folder, automatic.late_rule)


def refresh(out: Path, seconds: float = _SECONDS_TO_WAIT) -> Results:
    """Brings the output up to date with what staff have entered, without withdrawing it.

    If this is cut short, results.json still names an older revision, and the next call finishes.
    """
    with writing_lock(out, seconds):
        published, decisions = read_results(out, adjusted=False), Store(out).read()
        refuse_lost_store(published, decisions.revision, out)
        entered = decisions.revision, adjustments_digest(out / ADJUSTMENTS)
        if entered == (published.review_revision, published.adjustments_digest):
            return published
        automatic = read_automatic(out)
        refuse_other_run(automatic, published, out)
        final = adjust(automatic, automatic.read_sheet(out), decisions, published)
        final = replace(final, moves=published.moves)  # They are those of the last run of `grade`.
        OutputFolder(out).refresh(final)
        return final


def current_results(out: Path) -> Results:
    """Reads a marks folder, first publishing any decision that has not reached it."""
    published, revision = read_results(out), Store(out).revision()
    if revision in ("", published.review_revision):
        return published
    if not (out / AUTOMATIC).is_file():
        cause = f"{STORE} has changed since these marks were worked out"
        raise InputError(cause, "Run the same `grader grade` command again.", out)
    return refresh(out)


def refuse_other_run(automatic: Automatic, published: Results, out: Path) -> None:
    """Refuses automatic marks that an older grader, which does not keep them, has left behind."""

    def marks(results: Results) -> object:
        work = [(s.id, s.digest, [c.score for c in s.checks]) for s in results.submissions]
        return results.files, work

    if marks(automatic.results) != marks(published):
        advice = "Run the same `grader grade` command again, with this grader."
        raise InputError("its results were written by another grader", advice, out)


def refuse_lost_store(published: Results, revision: str, out: Path) -> None:
    if published.review_revision and not revision:
        advice = "Restore it. To go on without those decisions, run `grader grade` again."
        raise InputError("it is missing or empty, and the marks depend on it", advice, out / STORE)


def _start_sheet(sheet: Path, results: Results, late: bool) -> str:
    groups = [each for each in worth_showing(group_by_mistake(results)) if len(each.members) > 1]
    titles = {each.name: f"{each.clearest[1].id}: {each.title}" for each in groups}
    blank = blank_adjustments(results, late, titles)
    if not sheet.exists():  # Staff may have put their own there while marking went on.
        write_atomically(sheet, blank, sync=True)
    return sha256(blank).hexdigest()
