"""Sets a download beside the roster: whose each entry is, and who handed in nothing."""

from msgspec.structs import replace

from grader.core.results.origin import Origin, Person
from grader.lms.downloads.found import Found
from grader.lms.downloads.time_column import times_in
from grader.lms.downloads.worksheet import Worksheet
from grader.lms.matching import (
    Match,
    canvas_group_doubt,
    for_submissions,
    match_all,
    nobody_matches,
    origin_or_name,
)
from grader.lms.roster import UNSURE_CANVAS, Roster
from grader.marking.intake.entry import Entry


def match_roster(found: Found, roster: Roster) -> list[Person]:
    """Completes each entry's origin from the roster, and returns those who are missing."""
    origins = {entry.id: origin_or_name(entry.origin, entry.id) for entry in found.entries}
    roster = for_submissions(roster, origins.values())
    matches = match_all(origins, roster)
    seen = {member for match in matches.values() for member in match.members + match.candidates}
    if not seen:
        raise nobody_matches(origins, matches, roster)
    times = times_in(roster)
    for entry in found.entries:
        _name_owners(entry, origins[entry.id], matches[entry.id])
        times.complete(entry, matches[entry.id].members)
    missing = [member for member in roster.members if member not in seen and not member.is_preview]
    for member in missing:
        if isinstance(times, Worksheet) and times.says_handed_in(member):
            why = "the worksheet says that they submitted, but the download has nothing of theirs"
            found.unassigned.append(f"{member.person.label}: {why}")
    # Adjustments name someone whose work came too late by the id that the download has.
    late = {str(n): Origin(people=(person,)) for n, person in enumerate(found.too_late)}
    own_ids = {
        member: late[key].people[0].ids
        for key, match in match_all(late, roster).items()
        for member in match.members
    }
    return [replace(m.person, ids=m.person.ids | own_ids.get(m, {})) for m in missing]


def _name_owners(entry: Entry, origin: Origin, match: Match) -> None:
    entry.origin = origin
    for why in match.doubts:
        entry.flag(f"Not matched to the roster: {why}.")
    listed = tuple(member.person for member in match.members)
    stays_anonymous = origin.source == "Moodle" and not origin.people[0].name
    if doubt := canvas_group_doubt(origin, match):
        entry.flag(doubt)
    if doubt or match.doubts or stays_anonymous:
        return
    if match.group:
        entry.origin = replace(origin, people=listed, group=match.group)
    elif len(listed) == len(origin.people):
        entry.origin = replace(origin, people=tuple(map(_merged, origin.people, listed)))


def _merged(own: Person, listed: Person) -> Person:
    ids = listed.ids | own.ids
    if UNSURE_CANVAS in ids:
        ids["canvas"] = ids.pop(UNSURE_CANVAS)
    return Person(listed.name or own.name, ids)
