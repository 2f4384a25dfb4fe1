"""The marks as a spreadsheet. A mark that was not given is an empty cell, never a zero."""

import csv
import io

from grader.core.results.model import Results, total
from grader.core.values.text import as_text

_BEFORE, _AFTER = ("id", "status", "score", "max_score"), ("adjustments", "flags", "name")


def marks_csv(results: Results) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    ids = [*(check.id for check in results.checks), *(criterion.id for criterion in results.manual)]
    columns = [f"check {name}" if name in _BEFORE + _AFTER else name for name in ids]
    writer.writerow([*_BEFORE, *columns, *_AFTER])
    for result in results.submissions:
        scores = {
            check.id: check.score for check in result.checks if check.status != "grader_error"
        }
        scores |= {a.id: a.change for a in result.adjustments if a.kind == "manual"}
        others = [a.change for a in result.adjustments if a.kind != "manual"]
        status = "incomplete" if result.awaiting else result.status
        start = [as_text(result.id), status, result.score, results.max_score]
        end = [
            total(others) if others else None,
            *map(as_text, (" | ".join(result.flags), result.name)),
        ]
        writer.writerow([*start, *map(scores.get, ids), *end])
    for person in results.missing:
        start = [as_text(next(iter(person.ids.values()), "")), "missing", None, results.max_score]
        writer.writerow([*start, *[None] * (len(ids) + 2), as_text(person.name)])
    # Excel takes a file with no byte order mark for a legacy encoding.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")
