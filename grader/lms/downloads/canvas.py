"""Canvas: `quillada_LATE_4101_90018_lab1.py`, which is name, user id, attachment id and file."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from grader.core.results.origin import Origin, Person
from grader.languages.api import Submission
from grader.lms.downloads.found import NOBODYS, ONLY_TEXT, Found, Request, mostly
from grader.lms.downloads.items import Item
from grader.lms.roster import UNSURE_CANVAS
from grader.marking.intake.entry import Entry

_REST = r"(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<name>)(?P<late>LATE_)?(?P<user>anon_[A-Za-z0-9]{{5}})_{_REST}")
_NAMED = rf"(?P<late>_LATE|_late)?_(?P<user>[1-9]\d*)_{_REST}"
_FIRST_SPLIT = re.compile(rf"(?P<name>[^A-Z\s.]*?){_NAMED}")
_SECOND_SPLIT = re.compile(rf"(?P<name>[^A-Z\s.]*?_\d+){_NAMED}")
_REPEAT = re.compile(r"-(?:\d+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(?:\.\w+)+$)")


@dataclass(frozen=True)
class _Upload:
    item: Item
    name: str
    user: str
    late: bool
    attachment: str | None
    file: str
    sure: bool


class _CanvasEntry(Entry):
    def read(self, wanted: str) -> Submission:
        submission = super().read(wanted)
        files = submission.files
        versions = [name for name in files if wanted in (name, _REPEAT.sub("", name))]
        if len({files[name] for name in versions}) > 1:
            problem = f"Cannot tell which to mark: {' and '.join(versions)}. Keep one."
            return replace(submission, files={}, problem=problem)
        return replace(submission, files=_original_names(files, wanted))


def _original_names(files: Mapping[str, bytes], wanted: str) -> dict[str, bytes]:
    """Canvas renames a second `lab.py` to `lab-1.py`, which would break an import of it."""

    def is_used(name: str) -> bool:
        word = re.escape(name.rpartition(".")[0].encode())
        return any(re.search(rb"\b%b\b" % word, data) for data in files.values())

    plain = {name: name if "/" in name else _REPEAT.sub("", name) for name in files}
    uses = Counter(plain.values())
    restored = {}
    for name, original in plain.items():
        renamed = name not in (original, wanted) and uses[original] == 1
        expected = renamed and (original == wanted or (is_used(original) and not is_used(name)))
        restored[original if expected else name] = files[name]
    return restored


def read_canvas(items: Sequence[Item], request: Request) -> Found | None:
    members = request.roster.members if request.roster else []
    listed = {member.person.ids.get("canvas", "") for member in members}
    parsed = {item: upload for item in items if (upload := _parse(item, listed))}
    if not mostly(items, parsed.get):
        return None
    if not _numbered_by_canvas(list(parsed.values()), listed, request.wanted):
        return None
    found = Found()
    by_student: dict[tuple[str, str], list[_Upload]] = {}
    for item in items:
        if upload := parsed.get(item):
            by_student.setdefault((upload.name, upload.user), []).append(upload)
        else:
            found.set_aside(item, NOBODYS)
    uses = Counter(user for _, user in by_student)
    for (name, user), uploads in by_student.items():
        late = any(upload.late for upload in uploads)
        for upload in uploads:
            if upload.late != late:
                found.set_aside(upload.item, "it is from an earlier attempt than the late one")
        kind = "canvas" if any(upload.sure for upload in uploads) else UNSURE_CANVAS
        people = () if user.startswith("anon") else (Person(name, {kind: user}),)
        current = [upload for upload in uploads if upload.late == late]
        entry = _CanvasEntry(
            user if uses[user] == 1 else f"{name}_{user}",
            Origin("Canvas", people, late=late),
            [(upload.file, upload.item) for upload in current],
        )
        if not any(upload.attachment for upload in current):
            entry.problem = ONLY_TEXT
        elif len({upload.file for upload in current}) < len(current):
            entry.problem = "Two downloads are mixed here. Keep one, and mark again."
        found.entries.append(entry)
    return found


def _parse(item: Item, listed: set[str]) -> _Upload | None:
    """Reads a file's name. In `team_3_41_90_a.py` the user may be 3 or 41."""
    match = _ANONYMOUS.fullmatch(item.name) or _FIRST_SPLIT.fullmatch(item.name)
    if item.is_folder or not match:
        return None
    sure = True
    other = _SECOND_SPLIT.fullmatch(item.name)
    if other and other["name"] == f"{match['name']}_{match['user']}" and not match["late"]:
        sure = (match["user"] in listed) != (other["user"] in listed)
        if other["user"] in listed if sure else len(match["user"]) < 3 <= len(other["user"]):
            match = other
    file = match["file"] or item.name.rpartition("_")[2]
    name, user, late, attachment = match.group("name", "user", "late", "attachment")
    return _Upload(item, name, user, bool(late), attachment, file, sure)


def _numbered_by_canvas(uploads: Sequence[_Upload], listed: set[str], wanted: str) -> bool:
    """Returns False for names that staff chose, such as `cs_101_4101_quill.py`."""
    if any(
        upload.late or not upload.attachment or upload.user.startswith("anon") for upload in uploads
    ):
        return True
    users, names = {upload.user for upload in uploads}, {upload.name for upload in uploads}
    students = {(upload.name, upload.user) for upload in uploads}
    attachments = {upload.attachment for upload in uploads}
    if 2 * len(users & listed) > len(users):
        return True
    if 2 * len(users) <= len(students) or len(attachments) == 1 < len(uploads):
        return False
    if len(names) == 1 and len({(upload.user, upload.file) for upload in uploads}) < len(uploads):
        return False
    if any(wanted.lower() in (u.file.lower(), _REPEAT.sub("", u.file.lower())) for u in uploads):
        return True
    if len(names) == 1:
        return len(uploads) == len(users) and all(len(user) > 2 for user in users)
    # Nobody used the scheme's name, so only the numbering is left to go by.
    sure = {(upload.user, upload.name) for upload in uploads if upload.sure}
    one_name_each = len(dict(sure)) == len(sure)
    return one_name_each and 2 * len(attachments) > len(uploads) and 2 * len(names) > len(users)
