"""Gradescope: a folder for each submission, and `submission_metadata.yml` to say whose it is."""

import base64
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import yaml

from grader.core.errors import InputError
from grader.core.results.origin import Origin, Person
from grader.core.values.decoding import decode_text
from grader.core.values.text import printable
from grader.lms.downloads.found import Found, Request, mostly
from grader.lms.downloads.items import Item
from grader.marking.intake.entry import Entry

_METADATA = "submission_metadata.yml"
_METADATA_BYTES = 1_000_000_000
_DOCUMENT_MARK = re.compile(r"^(?:\.\.\.|---) *$", re.MULTILINE)
# An autograder's output is most of the file, and is not always valid YAML.
_BULK = re.compile(
    r"^  :(?:results|history):.*\n(?:(?:   |  - ).*\n|[ ]*\n|['\"]\n)*", re.MULTILINE
)
_NUMBERED = re.compile(r"submission_\d+")


class _TextLoader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Leaves every value as text, so that an id keeps its leading zeros."""


_TextLoader.add_constructor("!binary", lambda _, node: decode_text(base64.b64decode(node.value)))


def read_gradescope(items: Sequence[Item], request: Request) -> Found | None:
    metadata = next((item for item in items if item.name == _METADATA), None)
    if not metadata:
        return None
    records = _load(metadata)
    if not mostly(items, lambda item: item.name in records or _NUMBERED.fullmatch(item.name)):
        return None
    found = Found()
    present = {item.name: item for item in items if item is not metadata}
    for name, item in present.items():
        if name not in records:
            found.set_aside(item, f"{_METADATA} does not say whose it is")
    by_id: dict[str, list[Entry]] = defaultdict(list)
    for name, record in records.items():
        entry = _entry(name, record, present.get(name))
        by_id[entry.id].append(entry)
    for attempts in by_id.values():
        *earlier, last = sorted(attempts, key=_when)
        found.entries.append(last)
        for _, work in (file for entry in earlier for file in entry.files):
            found.set_aside(work, f"a later attempt by {last.id} was marked instead")
    return found


def _when(entry: Entry) -> float:
    submitted = entry.origin and entry.origin.submitted
    return submitted.timestamp() if submitted else 0


def _load(metadata: Item) -> dict[str, dict[str, Any]]:
    text = _DOCUMENT_MARK.sub("", decode_text(metadata.head(_METADATA_BYTES)))
    try:
        try:
            records = yaml.load(_BULK.sub("", text + "\n"), _TextLoader)
        except yaml.YAMLError:
            records = yaml.load(text, _TextLoader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"it is damaged: {error}", "Export it again.", _METADATA) from error
    if not isinstance(records, dict) or not all(isinstance(r, dict) for r in records.values()):
        raise InputError("it does not list submissions", "Export it again.", _METADATA)
    return {printable(name): _plain_keys(record) for name, record in records.items()}


def _plain_keys(record: dict[str, Any]) -> dict[str, Any]:
    """Removes the colon that Ruby writes in front of its symbols."""
    return {key.removeprefix(":"): value for key, value in record.items()}


def _entry(name: str, record: dict[str, Any], item: Item | None) -> Entry:
    submitters = (listed for listed in record.get("submitters", ()) if isinstance(listed, dict))
    people = tuple(_person(_plain_keys(listed)) for listed in submitters)
    # The submission's own number changes with each attempt.
    keys = sorted(next(iter(person.ids.values())).lower() for person in people if person.ids)
    origin = Origin("Gradescope", people, _time(str(record.get("created_at", ""))))
    entry = Entry("+".join(keys) if keys and len(keys) == len(people) else name, origin)
    if item:
        entry.files.append(("" if item.is_folder else item.name, item))
    else:
        entry.problem = f"{_METADATA} lists {name}, which is not in the download."
    return entry


def _person(submitter: dict[str, Any]) -> Person:
    def text(key: str) -> str:
        value = printable(str(submitter.get(key, ""))).strip()
        return "" if value in ("~", "null") else value

    ids = {"email": text("email"), "student_id": text("sid")}
    return Person(text("name"), {kind: value for kind, value in ids.items() if value})


def _time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(re.sub(r" (?=[Z+-])", "", text))
    except ValueError:
        return None
