"""Blackboard: `Lab 1_aquill_attempt_2026-03-09-21-04-55_lab1.py`, and a receipt per attempt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from grader.core.errors import InputError
from grader.core.results.origin import Origin, Person
from grader.core.values.decoding import decode_text
from grader.core.values.text import printable
from grader.lms.downloads.attempts import Attempt, choose_attempt, compared_with_others
from grader.lms.downloads.found import NOBODYS, ONLY_TEXT, Found, Request, mostly
from grader.lms.downloads.items import Item
from grader.marking.intake.entry import Entry

# The word `attempt` may be translated, so the time is the anchor.
_NAME = re.compile(
    r"(?P<owner>.+?_.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_STUDENT = re.compile(r"[^:\n]+: *(.*) \((.+)\) *\n")
_LISTED_FILE = re.compile(r"^\t[^:\n]+: (.+)\n\t[^:\n]+: (.+_\d{4}(?:-\d\d){5}_.+)$", re.MULTILINE)
_BOILERPLATE = (
    "Submission Field:",
    "There is no student submission text data for this assignment.",
    "Comments:",
    "There are no student comments for this assignment.",
    "Files:",
)
_RECEIPT_BYTES = 1_000_000


@dataclass(eq=False)
class _Delivery(Attempt):
    owner: str = ""
    name: str = ""
    username: str = ""
    listed: dict[str, str] = field(default_factory=dict)
    """The student's name for each file, by its name in the download."""
    typed: str = ""

    @property
    def has_files(self) -> bool:
        return bool(self.files or self.listed)


def read_blackboard(items: Sequence[Item], request: Request) -> Found | None:
    names = {item: m for item in items if not item.is_folder and (m := _NAME.fullmatch(item.name))}
    if not mostly(items, names.get):
        return None
    if not any(match["word"] == "attempt" or not match["file"] for match in names.values()):
        return None
    found = Found()
    deliveries: dict[tuple[str, datetime], _Delivery] = {}
    for item in items:
        if not (match := names.get(item)) or not (time := _time(match["time"])):
            found.set_aside(item, NOBODYS)
            continue
        delivery = deliveries.setdefault(
            (match["owner"], time), _Delivery(time, owner=match["owner"])
        )
        delivery.items.append(item)
        if match["file"]:
            delivery.files.append((match["file"], item))
        else:
            _read_receipt(item, delivery)
    prefix = _assignment_prefix(list(deliveries.values()))
    by_user: dict[str, list[_Delivery]] = {}
    for _, delivery in sorted(deliveries.items()):
        by_user.setdefault(delivery.owner.removeprefix(prefix), []).append(delivery)
    for username, own in by_user.items():
        _add_entry(username, own, request, found)
    return found


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{text[:10]}T{text[11:].replace('-', ':')}")
    except ValueError:
        return None


def _read_receipt(item: Item, delivery: _Delivery) -> None:
    text = printable(decode_text(item.head(_RECEIPT_BYTES)))
    if (student := _STUDENT.match(text)) and delivery.owner.endswith(f"_{student[2]}"):
        delivery.name, delivery.username = student.groups()
    # The files come last, after the sections that the student wrote.
    delivery.listed = {entry: original for original, entry in _LISTED_FILE.findall(text)}
    # The first paragraph has the time and the current grade, which change while the work does not.
    lines = _LISTED_FILE.sub("", text).partition("\n\n")[2].split("\n")
    delivery.typed = "\n".join(line for line in lines if line.strip() not in ("", *_BOILERPLATE))


def _assignment_prefix(deliveries: Sequence[_Delivery]) -> str:
    """Finds the assignment's title. Usernames too may hold underscores, so receipts decide."""
    titles = {
        delivery.owner.removesuffix(delivery.username)
        for delivery in deliveries
        if delivery.username
    }
    owners = {delivery.owner for delivery in deliveries}
    first, last = min(owners), max(owners)
    starts = [first[: underscore.end()] for underscore in re.finditer("_", first)]
    prefix = min(titles) if titles else max(filter(last.startswith, starts), default="")
    if not prefix or len(titles) > 1 or not all(owner.startswith(prefix) for owner in owners):
        cause = "the download holds files of more than one Blackboard assignment"
        raise InputError(cause, "Unpack each download into a folder of its own.")
    return prefix


def _add_entry(username: str, own: list[_Delivery], request: Request, found: Found) -> None:
    person = Person(own[-1].name, {"username": username})
    chosen = choose_attempt(own, request.cut_off(username), found)
    if not chosen:
        found.too_late.append(person)
        return
    entry = Entry(username, Origin("Blackboard", (person,), chosen.time), typed=chosen.typed)
    for name, item in chosen.files:
        original = re.split(r"[/\\]", chosen.listed.get(item.name, name))[-1].strip(". ")
        entry.files.append((original or name, item))
    uploads = [item for _, item in chosen.files]
    entry.beside = [
        ("Blackboard receipt.txt", item) for item in chosen.items if item not in uploads
    ]
    if len(chosen.files) < len(chosen.listed):
        lost = chosen.listed.keys() - {item.name for _, item in chosen.files}
        entry.problem = f"The receipt lists {min(lost)}, which is not in the download."
    elif not chosen.files:
        entry.problem = ONLY_TEXT
    elif flag := compared_with_others(chosen, own, request.cut_off(username)):
        entry.flag(flag)
    found.entries.append(entry)
