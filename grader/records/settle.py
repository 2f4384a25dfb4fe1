"""What only staff can say about a marks folder: that a loss is meant, or who is who."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from grader.core.errors import InputError, suggest
from grader.core.results.model import Results
from grader.records.adjustments.merge import Merger
from grader.records.adjustments.owners import Owner
from grader.records.adjustments.store import Store
from grader.records.automatic_marks import AUTOMATIC, keep_automatic, read_automatic
from grader.records.final_marks import adjust, publish
from grader.records.losses import load_record, open_record
from grader.records.output_folder import OutputFolder, open_folder, require_marks_folder
from grader.records.record import Record, save_record


def open_questions(out: Path) -> Iterator[str]:
    """Words each doubt about who is who, with the commands that would settle it."""
    require_marks_folder(out)
    merger = _merger(open_record(out, OutputFolder(out).last_results()), out)
    command = f"grader settle {shlex.quote(str(out))}"
    for name, owner in merger.register.current.items():
        same = f"{command} --same {shlex.quote(name)}"
        if earlier := merger.earlier_owners(name):
            yield f"{owner.label} is held back. Decisions were made for someone who has gone."
            for other in earlier:
                files = "the same" if owner.versions[-1] in other.versions else "other"
                whose = f"{other.label}, who had {files} files" if other.versions else other.label
                yield f"  To give it those of {whose}: {same} {shlex.quote(other.key)}"
            yield f"  To give it none of them: {command} --different {shlex.quote(name)}"
        if versions := ", ".join(sorted(merger.unknown_versions(name))):
            yield f"{owner.label} is held back. Its decisions are for unknown work: {versions}."
            yield f"  If that was their work on this assignment: {same} {shlex.quote(name)}"
            yield "  If not, take them back in `grader review`, or restore this folder's own store."


def settle(
    out: Path, accept_loss: bool, same: Sequence[tuple[str, str]], different: Sequence[str]
) -> Results | None:
    """Records what staff say. Returns the new marks, unless a run has yet to finish."""
    require_marks_folder(out)
    with open_folder(out) as folder:
        last = folder.last_results()
        record = _without_losses(last, out) if accept_loss else open_record(out, last)
        if same or different:
            record = _with_answers(record, _merger(record, out), same, different)
        save_record(record, out)
        if not (out / AUTOMATIC).is_file():
            return None
        automatic = read_automatic(out)
        entries = automatic.read_entries(record.owners, out)
        record = replace(record, owners=entries.register.owners)  # An older record lacks some.
        final = adjust(automatic, entries, last)
        folder.withdraw()
        keep_automatic(automatic, folder)  # An open review app then reads everything again.
        return publish(final, record, folder, automatic.late_rule)


def _without_losses(last: Results | None, out: Path) -> Record:
    record = load_record(out, last).with_decisions(Store(out).revision(), out)
    return replace(record, written_off=(last.review_revision, last.record_entry) if last else ())


def _merger(record: Record, out: Path) -> Merger:
    automatic = read_automatic(out)
    return automatic.merger(automatic.read_entries(record.owners, out))


def _with_answers(
    record: Record, merger: Merger, same: Sequence[tuple[str, str]], different: Sequence[str]
) -> Record:
    register, owners = merger.register, dict(merger.register.by_key)

    def owner_of(submission_id: str) -> Owner:
        if submission_id not in register.current:
            held = [name for name in register.current if merger.earlier_owners(name)]
            raise InputError(
                f"no submission has the id `{submission_id}`", suggest(submission_id, held)
            )
        return owners[register.current[submission_id].key]

    for name, key in same:
        owner = owner_of(name)
        if key in (other.key for other in register.doubts_about(name)):
            given = tuple(dict.fromkeys([*owner.same_as, key, *owners[key].same_as]))
            # An extension from when they were missing is a question of its own.
            left = (other for other in owner.may_be if other != key and not owners[other].versions)
            owners[owner.key] = replace(owner, same_as=given, may_be=tuple(left))
        elif key == name and (versions := merger.unknown_versions(name)):
            owners[owner.key] = replace(owner, versions=(*sorted(versions), *owner.versions))
        else:
            advice = "Run `grader settle` with only the folder, to list the choices."
            raise InputError(f"it is not in doubt whether `{name}` is `{key}`", advice)
    for owner in map(owner_of, different):
        owners[owner.key] = replace(owner, may_be=())
    return replace(record, owners=tuple(owners.values()))
