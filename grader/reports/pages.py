"""The files that hold each submission's pages."""

import re
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from grader.reports.student_page import staff_page_path, student_page
from grader.results.model import Results, SubmissionResult
from grader.results.storage import contents, to_json, write_atomically
from grader.version import code_digest

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def page_paths(ids: Iterable[str]) -> dict[str, str]:
    """Names a page for each id, in a way that is safe and distinct on any file system."""
    stems = {each: re.sub(r"[^\w.-]+|^\.", "_", each)[:60] for each in ids}
    uses = Counter(stem.casefold() for stem in stems.values())
    for each, stem in stems.items():
        if stem != each or uses[stem.casefold()] > 1 or _RESERVED_ON_WINDOWS.fullmatch(stem):
            stems[each] = f"{stem.replace('.', '_')}~{sha256(each.encode()).hexdigest()[:8]}"
    return {each: f"students/{stem}.html" for each, stem in stems.items()}


def write_pages(
    folder: Path, course: Results, submissions: Iterable[SubmissionResult]
) -> set[Path]:
    """Writes the pages of one student or many, and returns their paths.

    Each page ends with a digest of all that went into it, and is left alone if that holds.
    """
    shown = course.title, course.max_score, course.manual, course.grader, course.isolation
    shared = to_json((shown, code_digest("reports", "results")))
    paths = set()
    for submission in submissions:
        ending = f"\n<!-- {sha256(shared + to_json(submission)).hexdigest()[:32]} -->\n".encode()
        for name, for_staff in (submission.report, False), (staff_page_path(submission), True):
            if name:
                paths.add(path := folder / name)
                if not contents(path).endswith(ending):
                    page = student_page(course, submission, for_staff)
                    write_atomically(path, page.encode() + ending)
    return paths
