"""Whom a row of adjustments.csv is for, from its `id`, its `name` and its `version`.

A row may have been written when its id was somebody else's, or for another marks folder.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.core.errors import InputError, closest
from grader.core.results.origin import Origin, Person
from grader.lms.matching import same_name
from grader.lms.tables import ROUNDED_ID, loose_id, name_key
from grader.records.adjustments.owners import Owner, Register


@dataclass
class Addressees:
    """Where a row goes. With nothing set, it is for someone who has handed in nothing."""

    submissions: list[str] = field(default_factory=list)
    absent: Owner | None = None
    """The row's owner, who has no submission in this run."""
    held: dict[str, str] = field(default_factory=dict)
    """The submissions that the row may be for, each with the doubt that holds its total back."""


class RowOwners:
    def __init__(
        self, register: Register, origins: Mapping[str, Origin | None], missing: Sequence[Person]
    ) -> None:
        self._register, self._origins, self._missing = register, origins, _aliases(missing)
        self._by_loose_id: dict[str, list[str]] = defaultdict(list)
        self._by_alias: dict[str, list[str]] = defaultdict(list)
        self._team_of: dict[str, str] = {}
        people = [*missing, *(person for o in origins.values() if o for person in o.people)]
        self._names = {loose_id(person.name) for person in people if person.name}
        self._suspected = {key for owner in register.current.values() for key in owner.may_be}
        for name, origin in origins.items():
            self._by_loose_id[loose_id(name)].append(name)
            if origin and origin.group:
                self._by_alias[loose_id(origin.group)].append(name)
            if origin and len(origin.people) > 1:
                # A row for one member of a team must not change the marks of the others.
                self._team_of |= dict.fromkeys(_aliases(origin.people), name)
            elif origin:
                for alias in _aliases(origin.people):
                    self._by_alias[alias].append(name)

    @cached_property
    def _by_sole_id(self) -> dict[str, Owner]:
        return {owner.sole_id: owner for owner in self._register.owners}

    def is_id(self, text: str) -> bool:
        return text in self._origins

    def find(self, who: str, name: str, version: str, is_extension: bool) -> Addressees:
        """Raises `InputError`, with no place, if the row cannot be anybody's."""
        named = self._current_submission(who)
        holders = self._holders(who, named)
        if len(holders) > 1:
            holders = _narrowed(holders, name, version)
        reached = {tuple(self._register.submissions_of(owner)) for owner in holders}
        if len(reached) > 1:
            held = (found for owner in holders for found in self._may_be_for(owner))
            return Addressees(held={found: self._shared_id_doubt(found) for found in held})
        if submissions := next(iter(reached), ()):
            return self._checked(list(submissions), name, version)
        if is_extension and not named and loose_id(who) in self._missing:
            return Addressees()
        if holders and (named or holders[0].key in self._suspected):
            return Addressees(absent=holders[0])
        raise self._nobody(who)

    def _current_submission(self, who: str) -> str | None:
        if who in self._origins:
            return who
        found = self._by_loose_id.get(loose_id(who)) or self._by_alias.get(loose_id(who), [])
        if len(found) > 1:
            cause = f"`{who}` could be `{found[0]}` or `{found[1]}`"
            raise InputError(cause, "Give one of those ids.")
        return found[0] if found else None

    def _holders(self, who: str, named: str | None) -> list[Owner]:
        """Lists the owners whom `who` names now, or has ever named."""
        if "/" in who and who in self._by_sole_id:
            return [self._by_sole_id[who]]
        earlier = self._register.holders_of(who)
        earlier = [owner for owner in earlier if who in owner.ids] or earlier
        # Someone who was missing is known by their own ids, which do not stand for their team.
        if loose_id(who) in self._team_of:
            earlier = [owner for owner in earlier if owner.versions]
        now = [self._register.current[named]] if named else []
        return list({owner.key: owner for owner in (*now, *earlier)}.values())

    def _may_be_for(self, owner: Owner) -> list[str]:
        suspects = self._register.current.items()
        doubtful = [name for name, other in suspects if owner.key in other.may_be]
        return self._register.submissions_of(owner) or doubtful

    def _shared_id_doubt(self, submission_id: str) -> str:
        # A name cannot always mend it: a team keeps its name when its members change.
        sole_id = self._register.current[submission_id].sole_id
        return (
            f"its id has been more than one student's or team's. For this work, make its `id` "
            f"{sole_id}. For other work, give the `name`, or start its `id` with `#`."
        )

    def _checked(self, submissions: list[str], name: str, version: str) -> Addressees:
        """Holds a row back if its `name` or `version` is not that of the work that it reaches."""
        owner = self._register.current[submissions[0]]
        names = [
            known
            for key in (owner.key, *owner.same_as)
            for known in self._register.by_key[key].names
        ]
        is_known_version = version in self._register.versions_of(submissions[0])
        is_classmate = loose_id(name) in self._names and loose_id(name) not in map(loose_id, names)
        if names and is_classmate:  # As after sorting one column alone.
            cause = f"`{submissions[0]}` is the work of {' and '.join(names)}"
            raise InputError(
                f"{cause}, but this row names {name}", "Correct its `id` or its `name`."
            )
        if version and not is_known_version:
            doubt = (
                f"it was written for {version}, which this folder never marked for this student. "
                f"If it is for this work, set its `version` to {owner.versions[-1]}."
            )
            return Addressees(held=dict.fromkeys(submissions, doubt))
        if name and names and not is_known_version and not _shares_a_word(name, names):
            doubt = "it has another student's name. Correct its `id` or its `name`."
            return Addressees(held=dict.fromkeys(submissions, doubt))
        return Addressees(submissions)

    def _nobody(self, who: str) -> InputError:
        if not who:
            return InputError("this row has no `id`", "Say whom it is for.")
        if ROUNDED_ID.fullmatch(who):
            cause = f"a spreadsheet has rounded an id to `{who}`"
            return InputError(cause, "Type it again, in a column formatted as text.")
        if team := self._team_of.get(loose_id(who)):
            cause = f"`{who}` is one member of a team, whose work has the id `{team}`"
            return InputError(cause, "Give that id. It applies to the whole team.")
        advice = "To keep the row but leave it unused, start its id with `#`."
        if meant := closest(who, self._origins):
            advice = f"Did you mean `{meant}`? {advice}"
        return InputError(f"no submission has the id `{who}`", advice)


def _aliases(people: Iterable[Person]) -> set[str]:
    texts = (text for person in people for text in (person.name, *person.ids.values()))
    return {loose_id(text) for text in texts if text}


def _narrowed(holders: list[Owner], name: str, version: str) -> list[Owner]:
    """Keeps those of an id's holders who have the row's name and, of those, its version."""
    named = [owner for owner in holders if name and _is_called(owner, name)] or holders
    return [owner for owner in named if version in owner.versions] or named


def _is_called(owner: Owner, name: str) -> bool:
    members = " ".join(person.name for person in owner.people)
    return any(same_name(name, own) for own in (owner.group, members) if own)


def _shares_a_word(name: str, names: Iterable[str]) -> bool:
    """Allows for a first name alone, and for Canvas's `quillada`."""
    words = [word for part in re.split(r"[\s,]+", name) if len(word := name_key(part)) > 1]
    return any(word in name_key(own) for word in words for own in names)
