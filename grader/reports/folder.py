"""Writes all that derives from a class's results into its folder."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from grader.reports.class_page import class_page
from grader.reports.marks_csv import marks_csv
from grader.reports.student_page import hides_something, student_page
from grader.results.model import Results
from grader.results.storage import write_atomically

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def page_paths(ids: Iterable[str]) -> dict[str, str]:
    """A page for each id, under a name that is safe and distinct on any file system."""
    stems = {each: re.sub(r"[^\w.-]+|^\.", "_", each)[:60] for each in ids}
    uses = Counter(stem.casefold() for stem in stems.values())
    for each, stem in stems.items():
        if stem != each or uses[stem.casefold()] > 1 or _RESERVED_ON_WINDOWS.fullmatch(stem):
            stems[each] = f"{stem.replace('.', '_')}~{sha256(each.encode()).hexdigest()[:8]}"
    return {each: f"students/{stem}.html" for each, stem in stems.items()}


def write_reports(results: Results, out: Path) -> None:
    written = set()
    for submission in results.submissions:
        page = out / str(submission.report)
        pages = {page: False}
        if hides_something(submission):
            pages[out / "staff" / page.name] = True
        for path, for_staff in pages.items():
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, student_page(results, submission, for_staff).encode())
            written.add(path)
    for folder in "students", "staff":
        for path in set((out / folder).glob("*.html")) - written:
            if b'<meta name="generator" content="grader' in path.read_bytes()[:1000]:
                path.unlink()
    write_atomically(out / "marks.csv", marks_csv(results))
    write_atomically(out / "index.html", class_page(results).encode())
