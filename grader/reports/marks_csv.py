"""The marks as a spreadsheet. A mark that was not given is an empty cell, never a zero."""

import csv
import io

from grader.results.model import Results, total

_BEFORE, _AFTER = ("id", "status", "score", "max_score"), ("adjustments", "flags")


def as_text(cell: str) -> str:
    """Stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def marks_csv(results: Results) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    ids = [check.id for check in results.checks]
    columns = [f"check {name}" if name in _BEFORE + _AFTER else name for name in ids]
    writer.writerow([*_BEFORE, *columns, *_AFTER])
    for each in results.submissions:
        scores = {check.id: check.score for check in each.checks if check.status != "grader_error"}
        adjusted = total(a.change for a in each.adjustments) if each.adjustments else None
        start = [as_text(each.id), each.status, each.score, results.max_score]
        writer.writerow([*start, *map(scores.get, ids), adjusted, as_text(" | ".join(each.flags))])
    # Excel takes a file with no byte order mark for a legacy encoding.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
