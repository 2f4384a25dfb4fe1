"""The folders of a feedback zip, by whose names an LMS decides who gets each page.

For a team's work, newer versions of Moodle read the number in a folder's name as the team's, and
older ones as a participant's. A number is used only if it reaches no outsider in either reading.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from grader.core.results.model import Results, SubmissionResult
from grader.core.results.origin import Origin, Person
from grader.lms.matching import for_submissions
from grader.lms.roster import Roster, RosterMember, group_keys
from grader.lms.tables import name_key

Marked = Sequence[tuple[Person, SubmissionResult]]


def feedback_folders(
    roster: Roster, results: Results, marked: Marked
) -> dict[str, SubmissionResult]:
    """Names the folders for these people's pages. A page that cannot go safely has none."""
    if roster.layout == "Brightspace":
        return {
            work.origin.folder: work for _, work in marked if work.origin and work.origin.folder
        }
    if not roster.layout.startswith("Moodle"):
        return {}
    origins = [work.origin for work in results.submissions if work.origin]
    numbers = _MoodleNumbers(for_submissions(roster, origins), results)
    return {path: work for person, work in marked for path in numbers.folders(person, work)}


class _MoodleNumbers:
    def __init__(self, roster: Roster, results: Results) -> None:
        groups: dict[str, list[RosterMember]] = defaultdict(list)
        for member in roster.members:
            for key in group_keys(member.group):
                groups[key].append(member)
        people = [*(member.person for member in roster.members), *results.missing]
        self._teams: dict[str, list[Person]] = {}
        """The members of each team in the download, by the team's number."""
        found: set[RosterMember] = set()
        for work in results.submissions:
            origin, listed = work.origin or Origin(), groups.get(name_key(work.name), [])
            if origin.source == "Moodle" and work.id.isdecimal() and (origin.group or listed):
                marked_with = origin.people if origin.group else ()
                self._teams[work.id] = [*marked_with, *(member.person for member in listed)]
                people += marked_with
                found.update(listed)
            else:
                people += origin.people
        self._participants = {person.ids.get("moodle") for person in people}
        # Only a team assignment's worksheet lists groups, and only a download has their numbers.
        self._has_teams = roster.layout == "Moodle" and bool(groups)
        in_teams = {member for member in roster.members if member.group}
        self._knows_every_team = self._has_teams and in_teams <= found

    def folders(self, person: Person, work: SubmissionResult) -> list[str]:
        origin = work.origin or Origin()
        if work.id in self._teams:
            return self._team_folders(work)
        if origin.source == "Moodle":  # A version that downloads by person also reads by person.
            return [_folder(work.name, work.id)] if work.id.isdecimal() else []
        number = person.ids.get("moodle")
        if not number or origin.group or self._has_teams:
            return []
        return [_folder(person.name, number)]

    def _team_folders(self, work: SubmissionResult) -> list[str]:
        people = self._teams[work.id]
        members = {person.ids["moodle"]: person for person in people if "moodle" in person.ids}
        team = _folder(work.name, work.id)
        if not members:  # No worksheet has said which numbers are participants'.
            return []
        if work.id in members or work.id not in self._participants:
            return [team]
        # Moodle takes the first folder of a path whose number it knows. An older version stops at
        # the member's, and a newer one passes on to the team's.
        if self._knows_every_team and self._teams.keys().isdisjoint(members):
            return [f"{_folder(member.name, number)}/{team}" for number, member in members.items()]
        return []


def _folder(name: str, number: str) -> str:
    words = re.findall(r"[^\W_]+", name)
    # Every version of Moodle takes the trailing underscore.
    return f"{' '.join(words) or 'Participant'}_{number}_assignsubmission_file_"
