"""Tells which of a run's submissions are by students whom the marks folder already knows.

A submission keeps an earlier owner only where that is certain. Otherwise it gets a new one, which
notes the earlier owners that it may be.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from grader.core.results.model import Results
from grader.core.results.origin import Origin, Person
from grader.core.values.digest import short_digest
from grader.lms.matching import name_spellings, origin_or_name, same_name
from grader.lms.roster import group_keys
from grader.lms.tables import loose_id, name_key
from grader.records.adjustments.extensions import owner_for
from grader.records.adjustments.owners import Owner, Register

_LIFELONG_IDS = ("email", "student_id", "username")
"""Two people who differ in one of these are two people. An LMS's number may be a group's."""


def recognise(
    known: Sequence[Owner],
    origins: Mapping[str, Origin | None],
    versions: Mapping[str, str],
    missing: Sequence[Person],
) -> Register:
    """Sets a run beside the `known` owners. `origins` and `versions` are by submission id."""
    seen = {name: _as_owner(name, origin, versions[name]) for name, origin in origins.items()}
    submitters = [owner for owner in known if owner.versions]
    moved_work = _moved_work(submitters, seen)
    matches = _certain_matches(submitters, seen, moved_work)
    matched = {owner.key for owner in matches.values()}
    others = [replace(owner, is_current=False) for owner in known if owner.key not in matched]
    taken = {owner.key for owner in known}
    found_people = _trace_missing(others, seen, matches, missing, taken)
    others = [
        _updated_missing(owner, found_people[owner.key][0]) if owner.key in found_people else owner
        for owner in others
    ]
    absent = _Index(owner for owner in others if owner.key not in found_people)
    current, renumbered = {}, {}
    for name, new in seen.items():
        old = matches.get(name)
        owner = _updated(old, new) if old else replace(new, key=_free_key(name, new, taken))
        if old and old.is_current:
            if old.ids[-1] != name:
                renumbered[old.ids[-1]] = name
        else:
            # Even another email proves nothing, since that changes with a student's name.
            alike = *absent.like(new), *absent.with_the_work_of(new)
            suspects = [suspect.key for suspect in alike]
            suspects += [moved_work[name].key] if name in moved_work else []
            doubts = {*owner.may_be, *suspects} - {owner.key, *owner.same_as}
            owner = replace(owner, may_be=tuple(sorted(doubts)))
        current[name] = owner
    return Register(current, others, found_people, renumbered)


def recognise_results(known: Sequence[Owner], results: Results) -> Register:
    origins = {result.id: result.origin for result in results.submissions}
    versions = {result.id: result.version for result in results.submissions}
    return recognise(known, origins, versions, results.missing)


def as_missing(person: Person, key: str = "") -> Owner:
    return Owner(key, (*person.ids.values(),) or (person.name,), (person,))


def _as_owner(submission_id: str, origin: Origin | None, version: str) -> Owner:
    origin = origin_or_name(origin, submission_id)
    return Owner("", (submission_id,), origin.people, origin.group, (version,), is_current=True)


def _free_key(wanted: str, owner: Owner, taken: set[str]) -> str:
    """Takes the id itself if it is free, which is how format 1 of review.sqlite began."""
    key = wanted
    while key in taken:  # No id has a slash in it.
        key = f"{wanted}/{short_digest((key, owner.people))[:6]}"
    taken.add(key)
    return key


def _moved_work(known: Sequence[Owner], seen: Mapping[str, Owner]) -> dict[str, Owner]:
    """Finds, by its new id, work that only one owner had and that now has another id."""
    last_run = [owner for owner in known if owner.is_current]
    before = Counter(owner.versions[-1] for owner in last_run)
    now = Counter(owner.versions[-1] for owner in seen.values())
    authors = {owner.versions[-1]: owner for owner in last_run}
    moved = {}
    for name, new in seen.items():
        version = new.versions[-1]
        if before[version] == now[version] == 1:
            author = authors[version]
            if author.ids[-1] != name and not _certainly_others(author, new):
                moved[name] = author
    return moved


def _certain_matches(
    known: Sequence[Owner], seen: Mapping[str, Owner], moved_work: Mapping[str, Owner]
) -> dict[str, Owner]:
    matches = {name: old for name, old in moved_work.items() if _same_names(old, seen[name])}
    taken = {owner.key for owner in matches.values()}
    # With no names to go by, an id proves nothing once work has changed hands.
    unsure = {owner.key for name, owner in moved_work.items() if not seen[name].names}
    is_renumbered = any(_has_only_a_number(seen[name]) for name in moved_work)
    nondescript = _nondescript(seen) if is_renumbered else set()
    index = _Index(known)
    claims: dict[str, list[str]] = defaultdict(list)
    for name, new in seen.items():
        if name in matches or (name in moved_work and not new.names):
            continue
        fitting = [
            old
            for old in index.with_an_id_of(new)
            if old.key not in taken and old.key not in unsure and _certainly_same(old, new)
        ]
        if name in nondescript:
            fitting = [old for old in fitting if new.versions[-1] in old.versions]
        if fitting:
            best = max(fitting, key=lambda old: (old.ids[-1] == name, old.is_current))
            claims[best.key].append(name)
    for old in known:
        claimants = claims.get(old.key, [])
        if old.ids[-1] in claimants:
            matches[old.ids[-1]] = old
        elif len(claimants) == 1:
            matches[claimants[0]] = old
    return matches


def _nondescript(seen: Mapping[str, Owner]) -> set[str]:
    """Finds the submissions that only a Moodle number tells apart: anonymous, or by namesakes."""
    names = {name: tuple(map(name_key, new.names)) for name, new in seen.items()}
    uses = Counter(names.values())
    unnamed = (name for name, key in names.items() if not key or uses[key] > 1)
    return {name for name in unnamed if _has_only_a_number(seen[name])}


def _has_only_a_number(owner: Owner) -> bool:
    """Returns True if the only id is a Moodle number, which can be dealt again."""
    return [list(person.ids) for person in owner.people] == [["moodle"]]


def _trace_missing(
    others: list[Owner],
    seen: Mapping[str, Owner],
    matches: Mapping[str, Owner],
    missing: Sequence[Person],
    taken: set[str],
) -> dict[str, tuple[Person, str]]:
    """Finds in this run those who were once missing, and adds the newly missing to `others`."""
    once_missing = _Index(owner for owner in others if not owner.versions)
    everyone = [(person, name) for name, owner in seen.items() for person in owner.people]

    def records_of(person: Person) -> list[Owner]:
        alike = once_missing.like(as_missing(person))
        return [old for old in alike if _is_missing_person(old, person)]

    found: dict[str, tuple[Person, str]] = {}
    for person, submission_id in [*everyone, *((person, "") for person in missing)]:
        new, same = as_missing(person), records_of(person)
        if not same and not submission_id:
            same = [replace(new, key=_free_key(owner_for(person), new, taken))]
            others += same
        found |= {old.key: (person, submission_id) for old in same}
    for name, earlier in matches.items():  # Their work may have led them to a new id.
        if earlier.ids[-1] != name and len(earlier.people) == len(seen[name].people) == 1:
            found |= {old.key: (seen[name].people[0], name) for old in records_of(*earlier.people)}
    return found


def _updated_missing(old: Owner, person: Person) -> Owner:
    known = old.people[0]
    person = Person(person.name or known.name, known.ids | person.ids)
    return replace(old, ids=_ending_with(old.ids, as_missing(person).ids), people=(person,))


def _is_missing_person(old: Owner, person: Person) -> bool:
    if old.people[0].ids:
        return _same_person(old.people[0], person)
    return same_name(old.people[0].name, person.name)  # The roster has nothing but names.


def _certainly_same(old: Owner, new: Owner) -> bool:
    same_id = old.ids[-1] == new.ids[-1]
    if same_id and (old.people, old.group) == (new.people, new.group):
        return True
    if new.people and not old.people:  # Only the store knows this owner.
        return same_id and new.versions[-1] in old.versions
    if same_id and not (old.names and new.names):
        return not _certainly_others(old, new)
    if bool(old.group) != bool(new.group):  # Only one of the runs had a roster with the teams.
        team, unlisted = (old, new) if old.group else (new, old)
        if same_id and group_keys(team.group) & set(map(name_key, unlisted.names)):
            return True
    if len(old.people) != len(new.people):
        return False
    if len(new.people) == 1:
        return _same_person(old.people[0], new.people[0], new.ids[-1] if same_id else "")
    return all(any(_same_person(one, other) for one in old.people) for other in new.people)


def _same_person(one: Person, other: Person, shared_id: str = "") -> bool:
    """Returns True if two ids agree, or one does and no name or lifelong id disagrees."""
    agreeing = {loose_id(shared_id)} - {""}
    for kind in one.ids.keys() & other.ids.keys():
        agreeing |= {loose_id(one.ids[kind])} & {loose_id(other.ids[kind])}
    if len(agreeing) != 1:
        return bool(agreeing)
    names_differ = one.name and other.name and not same_name(one.name, other.name)
    return not names_differ and not _ids_conflict(one, other)


def _ids_conflict(one: Person, other: Person) -> bool:
    kinds = [kind for kind in _LIFELONG_IDS if kind in one.ids and kind in other.ids]
    return any(loose_id(one.ids[kind]) != loose_id(other.ids[kind]) for kind in kinds)


def _certainly_others(old: Owner, new: Owner) -> bool:
    """Returns True if nobody is in both. A new email alone does not make a new student."""
    pairs = [(one, other) for one in old.people for other in new.people]
    return bool(pairs) and all(
        _ids_conflict(one, other)
        and not _same_person(one, other)
        and not (one.name and same_name(one.name, other.name))
        for one, other in pairs
    )


def _same_names(old: Owner, new: Owner) -> bool:
    if not new.names or len(old.names) != len(new.names):
        return False
    return all(any(same_name(one, other) for one in old.names) for other in new.names)


def _updated(old: Owner, new: Owner) -> Owner:
    """Adds this run's id and version, and keeps what a run without a roster does not say."""
    people, group = new.people, new.group
    if (old.group and not new.group) or (old.names and not new.names):
        people, group = old.people, old.group
    elif len(old.people) == len(new.people) == 1:
        people = (Person(new.people[0].name, old.people[0].ids | new.people[0].ids),)
    ids, versions = _ending_with(old.ids, new.ids), _ending_with(old.versions, new.versions)
    return replace(old, ids=ids, people=people, group=group, versions=versions, is_current=True)


def _ending_with(earlier: tuple[str, ...], latest: tuple[str, ...]) -> tuple[str, ...]:
    return (*(item for item in earlier if item not in latest), *latest)


class _Index:
    """Finds owners by an id or a name that they share, without comparing every pair."""

    def __init__(self, owners: Iterable[Owner]) -> None:
        self._owners = list(owners)
        self._by_id = self._by(_ids_of)
        self._by_work = self._by(lambda owner: () if owner.names else owner.versions)
        self._by_name: dict[str, list[Owner]] | None = None

    def with_an_id_of(self, owner: Owner) -> list[Owner]:
        found = (other for text in _ids_of(owner) for other in self._by_id.get(text, ()))
        return list({other.key: other for other in found}.values())

    def with_the_work_of(self, owner: Owner) -> list[Owner]:
        """Lists the nameless owners who have handed in the same files."""
        return self._by_work.get(owner.versions[-1], [])

    def like(self, owner: Owner) -> list[Owner]:
        """Lists the owners who share an id or a name with this one."""
        if not self._owners:
            return []
        if self._by_name is None:
            self._by_name = self._by(_names_of)
        named = (other for text in _names_of(owner) for other in self._by_name.get(text, ()))
        return list({other.key: other for other in (*self.with_an_id_of(owner), *named)}.values())

    def _by(self, texts_of: Callable[[Owner], Iterable[str]]) -> dict[str, list[Owner]]:
        index = defaultdict(list)
        for owner in self._owners:
            for text in set(texts_of(owner)):
                index[text].append(owner)
        return index


def _ids_of(owner: Owner) -> Iterator[str]:
    yield loose_id(owner.ids[-1])
    for person in owner.people:
        yield from map(loose_id, person.ids.values())


def _names_of(owner: Owner) -> set[str]:
    return {spelling for name in owner.names for spelling in name_spellings(name)}
