"""Brightspace: `52011-88402 - Ada Quill - Mar 9, 2026 904 PM/lab1.py`, with folders or without.

The numbers are the user's and the assignment's. Each upload has a folder, or a time, of its own.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from grader.core.errors import InputError
from grader.core.results.origin import Origin, Person
from grader.lms.downloads.attempts import Attempt, choose_attempt, compared_with_others
from grader.lms.downloads.found import NOBODYS, ONLY_TEXT, Found, Request, mostly
from grader.lms.downloads.items import Item
from grader.marking.intake.entry import Entry
from grader.marking.intake.reader import is_litter
from grader.scheme.times import parse_time

# A name may hold ` - `, so the date is found by its year and its clock. Some sites put no space
# between the name and the dash that follows it.
_NAME = re.compile(
    r"(?P<folder>(?P<user>\d+)-(?P<assignment>\d+) - (?P<who>.+?)) ?- "
    r"(?P<date>(?:(?!- ).)*?(?<!\d)20\d\d(?:(?!- ).)*?)\s(?P<hour>\d\d?)[:_.h]?(?P<minute>\d\d)"
    r"(?P<half>\s?[ap]\.?\s?m\.?)?(?: - (?P<file>.+))?",
    re.IGNORECASE,
)
_STUDENT_NUMBER = re.compile(r"^[a-z]{0,2}\d{4,}\b|\b[a-z]{0,2}\d{4,}$", re.IGNORECASE)

_Named = list[tuple[re.Match[str], Item]]


def read_brightspace(items: Sequence[Item], request: Request) -> Found | None:
    if not mostly(items, lambda item: _NAME.fullmatch(item.name)):
        return None
    found = Found()
    by_user: dict[str, _Named] = {}
    for item in items:
        if match := _NAME.fullmatch(item.name):
            by_user.setdefault(match["user"], []).append((match, item))
        elif item.name.lower() == "index.html":
            found.set_aside(item, "it holds the students' comments, and is nobody's work")
        else:
            found.set_aside(item, NOBODYS)
    if len({match["assignment"] for own in by_user.values() for match, _ in own}) > 1:
        cause = "the download holds files of more than one Brightspace assignment"
        raise InputError(cause, "Unpack each download into a folder of its own.")
    for user, own in by_user.items():
        _add_entry(user, own, request.cut_off(user), found)
    return found


def _add_entry(user: str, own: _Named, cut_off: datetime | None, found: Found) -> None:
    person, folder = _person(user, own[-1][0]["who"]), own[-1][0]["folder"]
    attempts: dict[datetime | str, Attempt] = {}
    for match, item in own:
        time = _time(match)
        written = " ".join(match.group("date", "hour", "minute")) + (match["half"] or "")
        attempt = attempts.setdefault(time or written, Attempt(time or datetime.min))
        attempt.items.append(item)
        if item.is_folder:
            attempt.files += [(c.name, c) for c in item.children() if not is_litter(c.name)]
        else:
            attempt.files.append((match["file"] or item.name, item))
    undated = [key for key in attempts if isinstance(key, str)]
    if undated and (len(attempts) > 1 or cut_off):
        cause = f"The date of an attempt, `{undated[0]}`, cannot be read"
        problem = f"{cause}. Keep only the one to mark, with a date such as `Mar 9, 2026 904 PM`."
        origin = Origin("Brightspace", (person,), folder=folder)
        found.entries.append(Entry(user, origin, problem=problem))
        return
    chosen = choose_attempt(list(attempts.values()), cut_off, found)
    if not chosen:
        found.too_late.append(person)
        return
    submitted = None if undated else chosen.time
    entry = Entry(user, Origin("Brightspace", (person,), submitted, folder=folder), [*chosen.files])
    if not chosen.files:
        entry.problem = ONLY_TEXT
    elif flag := compared_with_others(chosen, list(attempts.values()), cut_off):
        entry.flag(flag)
    found.entries.append(entry)


def _person(user: str, who: str) -> Person:
    ids = {"brightspace": user}
    if number := _STUDENT_NUMBER.search(who):
        ids["student_id"] = number[0]
    return Person(_STUDENT_NUMBER.sub("", who, count=1).strip(" -,"), ids)


def _time(match: re.Match[str]) -> datetime | None:
    half = re.sub(r"\W", "", match["half"] or "")
    with suppress(ValueError):
        return parse_time(f"{match['date']} {match['hour']}:{match['minute']} {half}", True)
    return None
