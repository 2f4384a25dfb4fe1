"""No LMS: each subfolder, archive or loose file is one submission."""

from collections.abc import Sequence

from grader.exchange.downloads.attempt import Attempt, Found, is_paperwork
from grader.exchange.downloads.items import Item
from grader.marking.files import FileReader
from grader.marking.intake import id_of_file, name_inside


class PlainAttempt(Attempt):
    def _add_files(self, reader: FileReader, wanted: str) -> None:
        for name, item in self.files:
            item.add_to(reader, name_inside(name, wanted))


def read_plain(items: Sequence[Item]) -> Found:
    """Items of one name, such as `quill.py` and `quill.pdf`, are one submission."""
    by_id: dict[str, list[Item]] = {}
    for item in items:
        by_id.setdefault(item.name if item.is_folder else id_of_file(item.name), []).append(item)
    found = Found()
    for name, own in by_id.items():
        if all(map(is_paperwork, own)):
            for item in own:
                found.set_aside(item, "it is not code, and no submission has its name")
        else:
            attempt = PlainAttempt(name, None)
            attempt.files += [("" if item.is_folder else item.name, item) for item in own]
            found.attempts.append(attempt)
    return found
