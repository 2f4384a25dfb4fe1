"""No LMS: each subfolder, archive or loose file is one submission."""

from collections.abc import Sequence

from grader.lms.downloads.found import Found, is_paperwork
from grader.lms.downloads.items import Item
from grader.marking.intake.disk import id_of_file, name_inside
from grader.marking.intake.entry import Entry
from grader.marking.intake.reader import FileReader


class _PlainEntry(Entry):
    def _add_files(self, reader: FileReader, wanted: str) -> None:
        for name, item in self.files:
            item.add_to(reader, name_inside(name, wanted))


def read_plain(items: Sequence[Item]) -> Found:
    """Makes one submission of the items of each name, such as `quill.py` and `quill.pdf`."""
    by_id: dict[str, list[Item]] = {}
    for item in items:
        by_id.setdefault(item.name if item.is_folder else id_of_file(item.name), []).append(item)
    found = Found()
    for name, own in by_id.items():
        if all(map(is_paperwork, own)):
            for item in own:
                found.set_aside(item, "it is not code, and no submission has its name")
        else:
            entry = _PlainEntry(name, None)
            entry.files += [("" if item.is_folder else item.name, item) for item in own]
            found.entries.append(entry)
    return found
