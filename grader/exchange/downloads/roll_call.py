"""Sets a download beside the roster: whose each attempt is, and who handed in nothing."""

from msgspec.structs import replace

from grader.errors import InputError
from grader.exchange.downloads.attempt import Attempt, Found
from grader.exchange.downloads.worksheet import Worksheet
from grader.exchange.matching import UNSURE_CANVAS, Match, match_all, origin_or_name, same_name
from grader.exchange.roster import Roster
from grader.results.origin import Origin, Person


def call_roll(found: Found, roster: Roster) -> list[Person]:
    """Completes each attempt's origin from the roster, and returns those who are missing."""
    origins = {each.id: origin_or_name(each.origin, each.id) for each in found.attempts}
    matches = match_all(origins, roster)
    seen = {member for match in matches.values() for member in match.members + match.candidates}
    if not seen:
        example, match = next(iter(matches.items()))
        cause = f"no submission belongs to anyone in it (for {example}, {match.doubts[0]})"
        advice = "Give this assignment's own gradebook or worksheet, or leave out --roster."
        raise InputError(cause, advice, roster.table.path)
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
    if match.doubts:
        attempt.flags += [f"Not matched to the roster: {doubt}." for doubt in match.doubts]
        return
    listed = [member.person for member in match.members]
    if match.group:
        origin = replace(origin, people=tuple(listed), group=match.group)
    elif origin.source != "Moodle" or origin.people[0].name:  # The anonymous stay so.
        if origin.source == "Canvas" and _is_another(origin.people[0], listed[0]):
            attempt.flags.append(
                f"Canvas filed this under `{origin.people[0].name}`, with the id of "
                f"{listed[0].label}. If it is a group's, add a Group column to the roster."
            )
        if len(listed) == len(origin.people):
            origin = replace(origin, people=tuple(map(_merged, origin.people, listed)))
    attempt.origin = origin


def _is_another(own: Person, listed: Person) -> bool:
    return bool(own.name and listed.name) and not same_name(own.name, listed.name)


def _merged(own: Person, listed: Person) -> Person:
    ids = listed.ids | own.ids
    if UNSURE_CANVAS in ids:
        ids["canvas"] = ids.pop(UNSURE_CANVAS)
    return Person(listed.name or own.name, ids)
