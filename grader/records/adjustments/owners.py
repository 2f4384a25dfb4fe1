"""The students and teams that a marks folder has known, and whose each decision is.

An id belongs to one download: Moodle's numbers can be dealt again, and a Canvas or Gradescope group
gets a new id when its members change. So review.sqlite keeps decisions under an owner's `key`,
which never changes, and a `Register` translates between keys and the ids of the current run.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from grader.core.results.origin import Person
from grader.core.values.digest import short_digest
from grader.lms.tables import loose_id
from grader.records.adjustments.decisions import CLASS, Decisions, ReviewChange, Slot
from grader.records.adjustments.extensions import owner_for


class Owner(Struct, frozen=True, omit_defaults=True):
    """A student or a team."""

    key: str
    ids: tuple[str, ...]
    """Every id that the owner has had, the latest last."""
    people: tuple[Person, ...] = ()
    group: str = ""
    versions: tuple[str, ...] = ()
    """Every version of the owner's work, the latest last. Someone who is missing has none."""
    is_current: bool = False
    """The last run marked the owner's work."""
    may_be: tuple[str, ...] = ()
    """The keys of earlier owners who may be the same people. Staff must settle that."""
    same_as: tuple[str, ...] = ()
    """The keys of earlier owners whose decisions staff have given to this one."""

    @property
    def names(self) -> list[str]:
        return [name for name in (self.group, *(person.name for person in self.people)) if name]

    @property
    def sole_id(self) -> str:
        """An id for adjustments.csv that no other owner can ever have."""
        return f"{self.key.partition('/')[0]}/k{short_digest(self.key)[:6]}"

    @property
    def label(self) -> str:
        names = ", ".join(person.name for person in self.people if person.name)
        if self.group:
            names = f"{self.group}: {names}"
        return f"{names} ({self.ids[-1]})" if names else self.ids[-1]


def with_strays(known: Sequence[Owner], stored: Decisions) -> list[Owner]:
    """Adds an owner for each key that the store has and the record lacks.

    The store may be another folder's, or have outlived its record. Nothing is then known of such
    an owner but an id that they once had, and the work that markers saw.
    """
    keys = {CLASS, *(owner.key for owner in known)}
    owners = list(known)
    for key, decided in stored.by_owner.items():
        if decided and key not in keys:
            versions, parts = sorted(stored.versions_judged(key)), key.split("/")
            is_person = len(parts) > 1 and not versions  # As in `moodle/7301`.
            owners.append(Owner(key, (parts[is_person],), versions=tuple(versions or ["unknown"])))
    return owners


class Register:
    """Every known owner, set beside one run's submissions."""

    def __init__(
        self,
        current: Mapping[str, Owner],
        others: Iterable[Owner],
        found_people: Mapping[str, tuple[Person, str]],
        renumbered: Mapping[str, str],
    ) -> None:
        """`found_people` traces those who were once missing: by key, the person as this run has
        them, and the id of their submission if there is one now.
        """
        self.current = current
        """The owner of each submission, by the submission's id."""
        self.renumbered = renumbered
        """For those whose id has changed since the last run, the new id by the old one."""
        self.by_key = {owner.key: owner for owner in (*current.values(), *others)}
        self._found_people = found_people
        self._heirs: dict[str, list[str]] = defaultdict(list)
        for submission_id, owner in current.items():
            for key in owner.key, *owner.same_as:
                self._heirs[key].append(submission_id)
        self._holders: dict[str, list[Owner]] = defaultdict(list)
        for owner in self.by_key.values():
            for held in set(map(loose_id, owner.ids)):
                self._holders[held].append(owner)
        self._slot_owners = self._name_slot_owners()
        self._keys = {owner.key: owner.key for owner in self.by_key.values()}
        self._keys |= {names[0]: key for key, names in self._slot_owners.items()}
        self._keys |= {submission_id: owner.key for submission_id, owner in current.items()}

    @property
    def owners(self) -> tuple[Owner, ...]:
        return tuple(self.by_key.values())

    def key_of(self, name: str) -> str:
        """Returns the key for a submission's id, or for a missing person's slot owner."""
        return self._keys.get(name, name)

    def holders_of(self, submission_id: str) -> list[Owner]:
        """Lists the owners who have ever had this id."""
        return self._holders.get(loose_id(submission_id), [])

    def submissions_of(self, owner: Owner) -> list[str]:
        """Lists the ids of the submissions that an owner's decisions now apply to."""
        _, submission_id = self._found_people.get(owner.key, (None, ""))
        return [submission_id] if submission_id else self._heirs.get(owner.key, [])

    def doubts_about(self, submission_id: str) -> list[Owner]:
        """Lists the earlier owners, not in this run, whose work the submission may be."""
        earlier = (self.by_key[key] for key in self.current[submission_id].may_be)
        return [o for o in earlier if not o.is_current and o.key not in self._found_people]

    def versions_of(self, submission_id: str) -> set[str]:
        """Returns every version of a submission that this folder has marked."""
        owner = self.current[submission_id]
        keys = owner.key, *owner.same_as
        return {version for key in keys for version in self.by_key[key].versions}

    def as_of_this_run(self, stored: Decisions) -> Decisions:
        """Returns the store's decisions, each under the id that its owner has now."""
        if all(self._slot_owners.get(key, [key]) == [key] for key in stored.by_owner):
            return stored
        decisions = Decisions()
        for change in stored.changes:
            entries = {
                slot._replace(owner=name): decision
                for slot, decision in change.entries.items()
                for name in self._slot_owners.get(slot.owner, [slot.owner])
            }
            decisions.apply(replace(change, entries=entries))
        return decisions

    def as_stored(self, change: ReviewChange) -> ReviewChange:
        """Returns a marker's change with keys in place of ids."""

        def stored(slot: Slot) -> Slot:
            return slot._replace(owner=self.key_of(slot.owner))

        return replace(change, entries={stored(s): made for s, made in change.entries.items()})

    def _name_slot_owners(self) -> dict[str, list[str]]:
        """Maps each key to the names under which this run looks for its decisions."""
        names = {}
        for key, owner in self.by_key.items():
            if key in self._found_people:
                names[key] = [owner_for(self._found_people[key][0])]
            else:
                names[key] = self._heirs.get(key) or [self.name_if_absent(owner)]
        return names

    def name_if_absent(self, owner: Owner) -> str:
        """Returns a name for an absent owner's decisions that nobody in this run looks under."""
        if owner.key in self.current or "/" in owner.key:
            return f"{owner.key}/earlier"
        return owner.key
