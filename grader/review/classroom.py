"""The class as it stands: automatic marks, adjustments.csv and the markers' decisions.

It is all held in memory, and follows the files: a regrade, or an edit to the sheet, is picked up by
the next request. Callers hold `lock`, so that requests take turns.
"""

import secrets
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from grader.core.errors import InputError, in_sentences
from grader.core.results.model import Results, SubmissionResult
from grader.core.results.storage import ADJUSTMENTS, read_results
from grader.marking.hand_ins import HandIns
from grader.records.adjustments.apply import (
    UNKNOWN_LATENESS,
    UNREAD_TIME,
    Adjuster,
    StudentAdjustments,
)
from grader.records.adjustments.decisions import (
    CLASS,
    Decisions,
    Entries,
    Item,
    ReviewChange,
    Shares,
    Start,
    Wording,
)
from grader.records.adjustments.extensions import owner_for, owners_in
from grader.records.adjustments.merge import Merger
from grader.records.adjustments.owners import Register
from grader.records.adjustments.store import Store
from grader.records.automatic_marks import AUTOMATIC, Automatic, StaffEntries, read_automatic
from grader.records.final_marks import versions_seen
from grader.records.losses import open_record, refuse_lost_revision
from grader.records.output_folder import OutputFolder
from grader.records.record import RECORD
from grader.reports.mistakes import Group, group_by_mistake
from grader.reports.order import by_name
from grader.review.anonymous import Anonymiser

Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class Standing:
    """Where one submission stands."""

    given: StudentAdjustments
    final: SubmissionResult
    unmarked: tuple[str, ...]
    """The criteria that have no mark yet."""

    @property
    def is_queued(self) -> bool:
        return self.final.score is None or bool(self.final.flags)

    @property
    def flags_to_settle(self) -> list[str]:
        """Lists the flags that need only a look. The others last until the mark is decided."""
        lasting = [*self.given.undecided.values(), UNKNOWN_LATENESS, UNREAD_TIME]
        is_graded = self.final.status == "graded"
        return [flag for flag in self.final.flags if is_graded and flag not in lasting]


def handle_of(key: str) -> str:
    """Names an owner in addresses, which must not say who they are."""
    return sha256(key.encode()).hexdigest()[:12]


class ClassIndex:
    """What one run of `grade` found, indexed."""

    def __init__(self, automatic: Automatic, register: Register, hand_ins: HandIns) -> None:
        self.automatic, self.course = automatic, automatic.results
        self.register, self.hand_ins = register, hand_ins
        self.by_handle = {self.handle(result.id): result for result in self.course.submissions}
        self.by_id = {result.id: result for result in self.course.submissions}
        self.by_owner = self.by_id | {
            owner: result
            for result in self.course.submissions
            for owner in owners_in(result.origin)
        }
        """Finds the submission that a slot's owner stands for."""
        self.missing = {self.handle(owner_for(person)): person for person in self.course.missing}
        """Those who handed in nothing, by handle."""
        self._by_name = [result.id for result in by_name(self.course.submissions)]
        self._by_alias = [self.by_handle[handle].id for handle in sorted(self.by_handle)]

    def handle(self, name: str) -> str:
        """Returns the handle for a submission's id, or for a missing person's slot owner.

        It comes from the key, so an open screen stays with its student if a regrade renumbers them.
        """
        return handle_of(self.key(name))

    def key(self, name: str) -> str:
        return self.register.key_of(name)

    def order(self, anonymous: bool) -> list[str]:
        """Lists the ids. Alphabetical order would give an anonymous student away."""
        return self._by_alias if anonymous else self._by_name

    @cached_property
    def anonymiser(self) -> Anonymiser:
        return Anonymiser(self.course, self.hand_ins)

    @cached_property
    def groups(self) -> dict[str, Group]:
        return {group.name: group for group in group_by_mistake(self.course)}

    @cached_property
    def group_of(self) -> dict[tuple[str, str], Group]:
        """Finds a group by the id of a member and of a check that they fail alike."""
        return {
            (member.id, check_id): group
            for group in self.groups.values()
            for check_id in group.check_ids
            for member in group.members
        }


class Classroom:
    decisions: Decisions
    _notices: list[str] | None

    def __init__(self, out: Path) -> None:
        self.out, self.lock, self._store = out, threading.Lock(), Store(out)
        self._stamps = self.stamps()
        self._read_run(published := read_results(out, adjusted=False))
        seen = versions_seen(published).items()
        self._versions_seen = {self.run.handle(name): version for name, version in seen}
        """By handle, which outlasts an id."""
        self.trouble = ""
        """Why the files could not be read again. What was last read is shown meanwhile."""
        self._tried: object = None
        self.readings = 0
        """How often the files have been read. A screen from an earlier reading is out of date."""
        self.standings: dict[str, Standing] = {}
        self._adjust_all()

    @property
    def is_regrading(self) -> bool:
        return self._stamps[0] is None

    def count_left(self, criterion: str = "", among: Iterable[str] | None = None) -> int:
        """Counts the submissions that need a criterion or, if none is named, are queued."""
        standings = map(self.standings.__getitem__, self.standings if among is None else among)
        if criterion:
            return sum(criterion in standing.unmarked for standing in standings)
        return sum(standing.is_queued for standing in standings)

    def marker_of(self, submission_id: str) -> str:
        """Returns the marker in whose share a submission is, if it is in anyone's."""
        return self._marker_by_id.get(submission_id, "")

    def share_of(self, marker: str, anonymous: bool) -> list[str]:
        """Lists in order a marker's submissions, and those that are nobody's.

        A marker who has no share has the whole class.
        """
        order, markers = self.run.order(anonymous), self._marker_by_id
        if marker not in markers.values():
            return order
        return [name for name in order if markers.get(name, marker) == marker]

    def spelling_of(self, marker: str) -> str:
        """Returns a marker's name as it is already known, since Finn and finn are one person."""
        key = marker.casefold()
        return self.decisions.markers.get(key) or self._sharers.get(key, marker)

    def _read_shares(self) -> None:
        shares = self.decisions.get(Shares, CLASS)
        by_key = shares.markers if shares else {}
        self._sharers = {marker.casefold(): marker for marker in by_key.values()}
        self._marker_by_id = {
            name: self.spelling_of(by_key[key])
            for name in self.run.by_id
            if (key := self.run.key(name)) in by_key
        }

    def stamps(self) -> tuple[Stamp, ...]:
        sheet = self.out / ADJUSTMENTS
        return tuple(map(_stamp, (self.out / AUTOMATIC, sheet, sheet.with_suffix(".xlsx"))))

    def follow_files(self) -> None:
        """Reads again whatever has changed on the disk."""
        before, self._stamps = self._stamps, self.stamps()
        revision = self._store.revision()
        is_replaced = revision != self.decisions.revision  # Staff have put a copy in its place.
        files = self._stamps, revision, _stamp(self.out / RECORD)
        is_news = files != self._tried if self.trouble else before != self._stamps or is_replaced
        if self.is_regrading or not is_news:
            return
        self._tried = files
        try:
            is_new_run = before[0] != self._stamps[0]
            if not is_new_run:  # The record knows only of changes that have been published.
                refuse_lost_revision(self.decisions.revision, self.out)
            if is_new_run or is_replaced or self.trouble:
                self._read_run(OutputFolder(self.out).last_results())
            else:
                self._sheet = self.run.automatic.read_sheet(self.run.register, self.out)
            self.trouble = ""
        except (InputError, OSError) as error:
            self.trouble = in_sentences(error)
        self._adjust_all()

    def _read_run(self, published: Results | None) -> None:
        """Reads everything or nothing, so that no decision is set beside another run's ids."""
        automatic = read_automatic(self.out)
        entries = automatic.read_entries(open_record(self.out, published).owners, self.out)
        self.run = ClassIndex(automatic, entries.register, entries.hand_ins)
        self._sheet, self.decisions = entries.sheet, entries.decisions

    def _new_merger(self) -> Merger:
        entries = StaffEntries(self.run.register, self._sheet, self.decisions, self.run.hand_ins)
        return self.run.automatic.merger(entries)

    def save(
        self,
        marker: str,
        summary: str,
        entries: Entries,
        undoes: int | None = None,
        is_chosen: bool = False,
    ) -> None:
        """Stores a change, and only then applies it."""
        number, now = len(self.decisions.changes) + 1, datetime.now(UTC).replace(microsecond=0)
        change = ReviewChange(
            number, secrets.token_hex(8), marker, now, summary, undoes, entries, is_chosen
        )
        self._store.append(self.run.register.as_stored(change), after=self.decisions.revision)
        self.decisions.apply(change)
        if any(slot.is_of(Item, Start) for slot in entries):
            self.merger = self._new_merger()
        if any(slot.is_of(Shares) for slot in entries):
            self._read_shares()
        for owner in self._affected_by(change):
            if result := self.run.by_owner.get(owner):
                self.standings[result.id] = self._standing(result)

    def _affected_by(self, change: ReviewChange) -> set[str]:
        """Returns the owners of a change's slots, or everyone if it alters what they may share."""
        owners = {slot.owner for slot in change.entries}
        for slot, new in change.entries.items():
            # Nobody else can have a wording or an item that is only now being made.
            is_new = isinstance(new, Wording) or (isinstance(new, Item) and not new.in_scheme)
            was_there = self.decisions.last_change(slot, before=change.number)
            if slot.is_of(Item, Start, Wording) and (was_there or not is_new):
                return set(self.decisions.by_owner)
        return owners

    def notices(self, afresh: bool) -> list[str]:
        """Lists what `grade` would say about the class as a whole.

        That goes through every decision, which is too slow for a screen that redraws itself.
        """
        if afresh or self._notices is None:
            adjuster = Adjuster(self.run.course, self.merger.late, self.merger.for_class(), {})
            finals = [standing.final for standing in self.standings.values()]
            self._notices = list(adjuster.notices(finals))
        return self._notices

    def _adjust_all(self) -> None:
        self.readings += 1
        self._notices = None
        self._read_shares()
        self.merger = self._new_merger()
        self.standings = {name: self._standing(result) for name, result in self.run.by_id.items()}
        for handle, result in self.run.by_handle.items():
            final = self.standings[result.id].final
            self._versions_seen[handle] = final.adjusted_version or final.version

    def _standing(self, result: SubmissionResult) -> Standing:
        given, course = self.merger.for_one(result), self.run.course
        entered = replace(self._sheet, by_id={result.id: given})
        seen = {result.id: self._versions_seen.get(self.run.handle(result.id), result.version)}
        final = Adjuster(course, self.merger.late, entered, seen).adjust(result)
        unmarked = tuple(
            criterion.id for criterion in course.manual if criterion.id not in given.manual
        )
        return Standing(given, final, () if given.override else unmarked)


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
