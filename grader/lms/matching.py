"""Joins submissions to a roster's members. Where there is any doubt, there is no match."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from grader.core.errors import InputError
from grader.core.results.origin import Origin, Person
from grader.lms.roster import FOLDER, UNSURE_CANVAS, Roster, RosterMember, group_keys, with_groups
from grader.lms.tables import loose_id, name_key

_LMS_NUMBERS = ("canvas", "moodle", "brightspace", UNSURE_CANVAS)
_ANY_KIND = ("id", "username", "email", "student_id", "github", "canvas", "moodle")
_COMPARABLE = {
    FOLDER: _ANY_KIND,
    UNSURE_CANVAS: ("canvas", "id"),
    "id": ("id", "username", "email", "student_id"),
    "github": ("github", "username", "id"),
    "username": ("username", "id", "email"),
    "email": ("email", "id", "username"),
}


@dataclass
class Match:
    members: list[RosterMember] = field(default_factory=list)
    """Whose work it is."""
    doubts: list[str] = field(default_factory=list)
    """Why someone who handed it in was not matched."""
    candidates: list[RosterMember] = field(default_factory=list)
    """Those whose work it may be, so they cannot be called missing."""
    group: str = ""
    by_name: bool = False


def origin_or_name(origin: Origin | None, submission_id: str) -> Origin:
    """Returns a submission's origin. Outside an LMS, only its name says whose it is."""
    return origin or Origin(people=(Person(ids={FOLDER: submission_id}),))


def for_submissions(roster: Roster, origins: Iterable[Origin]) -> Roster:
    """Returns the roster with any column of groups that only these submissions' names reveal."""
    names = [
        name for origin in origins for name in (origin.group, *(p.name for p in origin.people))
    ]
    return with_groups(roster, names)


def match_all(origins: Mapping[str, Origin], roster: Roster) -> dict[str, Match]:
    """Matches each submission to the roster. Nobody is matched to more than one."""
    index = _Index(roster.members, origins.values())
    matches = {name: index.match(origin) for name, origin in origins.items()}
    claims: dict[RosterMember, list[str]] = defaultdict(list)
    for name, match in matches.items():
        for member in match.members:
            claims[member].append(name)
    for member, names in claims.items():
        if len(names) == 1:
            continue
        for name in names:
            match = matches[name]
            match.members.remove(member)
            match.candidates.append(member)
            match.doubts.append(f"{member.person.label} fits each of {', '.join(names)}")
    return matches


def nobody_matches(
    origins: Mapping[str, Origin], matches: Mapping[str, Match], roster: Roster
) -> InputError:
    cause = "no submission belongs to anyone in it"
    advice = "Give this assignment's own gradebook, or a roster with the ids that submissions have."
    if all(origin.source == "Canvas" and not origin.people for origin in origins.values()):
        cause = "Canvas's anonymous download does not say whose the submissions are"
        advice = "Mark without a roster, and enter the marks from marks.csv in SpeedGrader."
    elif matches:
        cause += f"; for example, {next(iter(matches.values())).doubts[0]}"
        has_names = any(member.person.name for member in roster.members)
        if roster.layout == "Brightspace" and not has_names:
            advice = "Export it again with first and last names, which are all that its zip has."
        if not any(member.person.ids for member in roster.members):
            advice = "None of its columns is known to hold ids. Head one `ID` or `Email`."
    return InputError(cause, advice, roster.table.path)


def canvas_group_doubt(origin: Origin, match: Match) -> str:
    """Warns of work that may be a group's, which Canvas files under one member's id."""
    if (
        origin.source != "Canvas"
        or match.group
        or not len(origin.people) == len(match.members) == 1
    ):
        return ""
    own, listed = origin.people[0], match.members[0].person
    if not own.name or not listed.name or same_name(own.name, listed.name):
        return ""
    return (
        f"The work of `{own.name}` has the id of {listed.label}, who alone gets its mark. "
        "If it is a group's, grade with a roster that has a Group column."
    )


def same_name(one: str, other: str) -> bool:
    """Compares names, whatever the order of the words, and even if one has more of them."""
    if name_key(one) in name_spellings(other) or name_key(other) in name_spellings(one):
        return True
    shorter, longer = sorted((set(_words(one)), set(_words(other))), key=len)
    return len(shorter) > 1 and shorter <= longer


def _words(name: str) -> list[str]:
    return [word for part in re.split(r"[\s,_()-]+", name) if (word := name_key(part))]


def name_spellings(name: str) -> set[str]:
    """Returns the name run together, starting at each of its words: `adaquill` and `quillada`."""
    words = _words(name)
    return {"".join(words[cut:] + words[:cut]) for cut in range(len(words))}


class _Index:
    def __init__(self, members: Iterable[RosterMember], origins: Iterable[Origin]) -> None:
        self._exact: dict[tuple[str, str], list[RosterMember]] = defaultdict(list)
        self._loose: dict[tuple[str, str], list[RosterMember]] = defaultdict(list)
        self._names: dict[str, list[RosterMember]] = defaultdict(list)
        self._groups: dict[str, list[RosterMember]] = defaultdict(list)
        for member in members:
            for kind, value in member.person.ids.items():
                self._exact[kind, value].append(member)
                self._loose[kind, loose_id(value)].append(member)
                if kind == "email":
                    self._loose[kind, value.partition("@")[0].casefold()].append(member)
            for key in name_spellings(member.person.name):
                self._names[key].append(member)
            for key in group_keys(member.group):
                self._groups[key].append(member)
        self._kinds = {kind for kind, _ in self._exact}
        self._lms_kinds = self._kinds.intersection(_LMS_NUMBERS)
        self._folders_name = self._what_folders_name(origins) if self._groups else ""

    def _what_folders_name(self, origins: Iterable[Origin]) -> str:
        """Works out from the other folders whether one called `2` is student 2's or group 2's."""
        people = [person for origin in origins for person in origin.people if FOLDER in person.ids]
        fits = {(bool(self._by_ids(person)[0]), bool(self._group(person))) for person in people}
        students, groups = (True, False) in fits, (False, True) in fits
        return "" if students == groups else "students" if students else "groups"

    def match(self, origin: Origin) -> Match:
        match = Match()
        for person in origin.people:
            self._add(person, match, may_be_group=len(origin.people) == 1 and not origin.group)
        if not origin.people:
            match.doubts.append("the download does not say whose it is")
        match.members = list(dict.fromkeys(match.members))
        return match

    def _add(self, person: Person, match: Match, may_be_group: bool) -> None:
        found, refused = self._by_ids(person)
        is_named = any(same_name(person.name, member.person.name) for member in found)
        group = self._group(person) if may_be_group and not is_named else []
        if found and group and FOLDER in person.ids and set(found) != set(group):
            if not self._folders_name:
                match.candidates += found + group
                match.doubts.append(
                    f"{person.label} could be {found[0].person.label} or group {group[0].group}; "
                    "rename the roster's column of groups, or of ids, whichever does not apply"
                )
                return
            found, group = (found, []) if self._folders_name == "students" else ([], group)
        if group and (person.ids.keys() & {"moodle"} or set(found) <= set(group)):
            if len({member.group for member in group}) == 1:
                match.members += group
                match.group = group[0].group
                return
            found = group
        elif not found:
            found = self._by_name(person)
            match.by_name |= len(found) == 1
        if len(found) == 1:
            match.members += found
        elif found:
            match.candidates += found
            lines = " and ".join(str(member.rows[0].line) for member in found)
            match.doubts.append(f"{person.label} fits lines {lines}")
        elif refused:
            other = refused[0].person.label
            match.doubts.append(f"{person.label} has the number of {other}, but not the name")
        else:
            match.doubts.append(f"{person.label} is not listed")

    def _by_ids(self, person: Person) -> tuple[list[RosterMember], list[RosterMember]]:
        """Finds those whom the ids fit, and those whom a number fits although the name does not."""
        found: list[RosterMember] = []
        refused: list[RosterMember] = []
        # A worksheet that lacks the participant's number is another assignment's.
        decisive = [pair for pair in person.ids.items() if pair[0] in self._lms_kinds]
        for kind, value in decisive or person.ids.items():
            if kind == FOLDER and found:  # The roster has already said whose it is.
                continue
            kinds = _COMPARABLE.get(kind, (kind, "id"))
            if kind in self._kinds and kind != "id":
                kinds = (kind,)
            values = _clone_names(person) if kind == FOLDER else [value]
            for member in next(filter(None, (self._with_id(kinds, v) for v in values)), []):
                (found if _confirms(person, kind, member) else refused).append(member)
        return list(dict.fromkeys(found)), refused

    def _with_id(self, kinds: Iterable[str], value: str) -> list[RosterMember]:
        exact = [member for kind in kinds for member in self._exact.get((kind, value), ())]
        loose = loose_id(value)
        return exact or [member for kind in kinds for member in self._loose.get((kind, loose), ())]

    def _group(self, person: Person) -> list[RosterMember]:
        names = [person.name, *_clone_names(person)]
        return next(filter(None, (self._groups.get(name_key(name)) for name in names)), [])

    def _by_name(self, person: Person) -> list[RosterMember]:
        """Finds members by name. A namesake whose id is known to be another is someone else."""
        named = self._names.get(name_key(person.name or person.ids.get(FOLDER, "")), [])
        kinds = {kind.removesuffix("?") for kind in person.ids}
        rivals = [member for member in named if not kinds & member.person.ids.keys()]
        return named if rivals else []


def _confirms(person: Person, kind: str, member: RosterMember) -> bool:
    """Returns True if the name bears out a number, which may be a group's or match by chance."""
    listed = member.person
    if kind not in _LMS_NUMBERS or (kind == "canvas" and kind in listed.ids):
        return True
    anonymous = not person.name or not (listed.name or member.group)
    if kind == "moodle" and kind in listed.ids and anonymous:
        return True
    return same_name(person.name, listed.name)


def _clone_names(person: Person) -> list[str]:
    """Lists whose a clone may be: `cs1-lab-ada` gives itself, `lab-ada` and `ada`."""
    name = person.ids.get(FOLDER, "")
    prefix = name.removesuffix(person.ids.get("github", name))
    return [name, *(name[hyphen.end() :] for hyphen in re.finditer("-", prefix))]
