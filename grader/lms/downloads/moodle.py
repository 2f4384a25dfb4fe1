"""Moodle: `Ada Quill_7301_assignsubmission_file/lab1.py`, with folders or without.

The number is a participant's or a group's, and only the worksheet can tell which.
"""

import re
from collections.abc import Sequence

from grader.core.results.origin import Origin, Person
from grader.lms import moodle_words
from grader.lms.downloads.found import NOBODYS, ONLY_TEXT, Found, Request, mostly
from grader.lms.downloads.items import Item
from grader.marking.intake.entry import Entry

_NAME = re.compile(
    r"(?P<name>.*?)(?:_(?P<number>\d+))?_assignsubmission_(?P<plugin>[a-z0-9]+)(?:_(?P<file>.*))?"
)


def read_moodle(items: Sequence[Item], request: Request) -> Found | None:
    if not mostly(items, lambda item: _NAME.fullmatch(item.name)):
        return None
    found = Found()
    by_id: dict[str, list[tuple[re.Match[str], Item]]] = {}
    for item in items:
        if match := _NAME.fullmatch(item.name):
            by_id.setdefault(match["number"] or match["name"], []).append((match, item))
        else:
            found.set_aside(item, NOBODYS)
    # In any language, an anonymous download gives everyone the same name.
    names = {parts[0][0]["name"] for parts in by_id.values()}
    anonymous = len(names) == 1 and len(by_id) > 2
    found.entries = [_entry(key, parts, anonymous) for key, parts in by_id.items()]
    return found


def _entry(key: str, parts: list[tuple[re.Match[str], Item]], anonymous: bool) -> Entry:
    name, number = parts[0][0].group("name", "number")
    if anonymous or moodle_words.participant_number(name) is not None:
        name = ""
    person = Person(name, {"moodle": number} if number else {})
    entry = Entry(key, Origin("Moodle", (person,)))
    for match, item in parts:
        entry.files.append(("" if item.is_folder else match["file"] or item.name, item))
    uploads = [(match, item) for match, item in parts if match["plugin"] != "onlinetext"]
    places = {(m["plugin"], item.name if item.is_folder else m["name"]) for m, item in uploads}
    if not uploads:
        entry.problem = ONLY_TEXT
    elif len(places) > len({plugin for plugin, _ in places}):
        both = " and ".join(item.name for _, item in uploads)
        entry.problem = f"Two downloads are mixed here: {both}. Keep one, and mark again."
    return entry
