"""Sets a download beside the roster: whose each attempt is, and who handed in nothing."""

from msgspec.structs import replace

from grader.exchange.downloads.attempt import Attempt, Found
from grader.exchange.downloads.worksheet import Worksheet
from grader.exchange.matching import (
    Match,
    canvas_group_doubt,
    match_all,
    nobody_matches,
    origin_or_name,
)
from grader.exchange.roster import UNSURE_CANVAS, Roster
from grader.results.origin import Origin, Person


def call_roll(found: Found, roster: Roster) -> list[Person]:
    """Completes each attempt's origin from the roster, and returns those who are missing."""
    origins = {each.id: origin_or_name(each.origin, each.id) for each in found.attempts}
    matches = match_all(origins, roster)
    seen = {member for match in matches.values() for member in match.members + match.candidates}
    if not seen:
        raise nobody_matches(origins, matches, roster)
    worksheet = Worksheet(roster.table) if roster.layout == "Moodle" else None
    for attempt in found.attempts:
        _name_owners(attempt, origins[attempt.id], matches[attempt.id])
        if worksheet:
            worksheet.complete(attempt, matches[attempt.id].members)
    missing = [member for member in roster.members if member not in seen]
    for member in missing:
        if worksheet and worksheet.says_handed_in(member):
            why = "the worksheet says that they submitted, but the download has nothing of theirs"
            found.unassigned.append(f"{member.person.label}: {why}")
    return [member.person for member in missing]


def _name_owners(attempt: Attempt, origin: Origin, match: Match) -> None:
    attempt.origin = origin
    for why in match.doubts:
        attempt.flag(f"Not matched to the roster: {why}.")
    listed = tuple(member.person for member in match.members)
    stays_anonymous = origin.source == "Moodle" and not origin.people[0].name
    if doubt := canvas_group_doubt(origin, match):
        attempt.flag(doubt)
    if doubt or match.doubts or stays_anonymous:
        return
    if match.group:
        attempt.origin = replace(origin, people=listed, group=match.group)
    elif len(listed) == len(origin.people):
        attempt.origin = replace(origin, people=tuple(map(_merged, origin.people, listed)))


def _merged(own: Person, listed: Person) -> Person:
    ids = listed.ids | own.ids
    if UNSURE_CANVAS in ids:
        ids["canvas"] = ids.pop(UNSURE_CANVAS)
    return Person(listed.name or own.name, ids)
