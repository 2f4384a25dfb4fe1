"""What goes back to students through the LMS. It holds only what their own page shows."""

import html
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.core.errors import InputError
from grader.core.results.model import Results, SubmissionResult
from grader.core.results.student_view import for_student
from grader.core.values.text import printable

_LONGEST_MESSAGE = 200
_INDENT = re.compile(r"(?<=<br>)[ \t]+")
_OURS = re.compile(
    r"(?:<p>)?Breakdown of marks for .*Final mark: [\d.]+ / [\d.]+(?:</p>)?", re.DOTALL
)


def feedback_cell(results: Results, submission: SubmissionResult, old: str, as_html: bool) -> str:
    """Replaces what an earlier export wrote, and keeps whatever staff typed round it."""
    lines = [printable(line) for line in _lines(results, for_student(submission))]
    if as_html:
        # PHP's CSV reader takes a backslash for an escape.
        escaped = html.escape("\n".join(lines)).replace("\\", "&#92;").replace("\n", "<br>")
        # Code in a comment keeps its indentation.
        escaped = _INDENT.sub(lambda space: "&#160;" * len(space[0].expandtabs(4)), escaped)
        text = f"<p>{escaped}</p>".encode("ascii", "xmlcharrefreplace").decode()
    else:
        text = "\n".join(lines)
    if ours := _OURS.search(old):
        return old[: ours.start()] + text + old[ours.end() :]
    # The cell starts with staff's words or ours, never a student's, so it is no formula of theirs.
    return f"{old}\n{text}" if old else text


def _lines(results: Results, shown: SubmissionResult) -> Iterator[str]:
    yield f"Breakdown of marks for {results.title}"
    titles = {check.id: check.title or check.id for check in shown.checks}
    for check in shown.checks:
        score = "?" if check.status == "grader_error" else check.score
        why = "" if check.status == "passed" else " ".join(check.message.split())
        why = f"{check.follow_through_note} {why}".strip()
        line = f"{check.label}: {score} / {check.max_score}"
        yield f"{line}. {printable(why, _LONGEST_MESSAGE)}" if why else line
    for part in shown.adjustments_in_effect:
        if part.kind == "override":
            subject = titles.get(part.id, "The final mark")
            yield f"{subject} was set to {shown.mark_set_by(part)}: {part.reason}"
        else:
            yield f"{part.reason}: {part.change:+}"
        for item in shown.rubric_items:
            if part.kind == "manual" and item.criterion == part.id:
                yield f"- {item.title} ({item.marks:+})" if item.marks else f"- {item.title}"
    yield from shown.comments
    for comment in shown.placed_comments:
        where = titles[comment.check] if comment.check else f"An earlier version of {comment.file}"
        if comment.has_place:
            where = f"{comment.file}, {shown.where_is(comment)}"
        yield f"{where}: {comment.text}"
    yield f"Final mark: {shown.score} / {results.max_score}"


def feedback_zip(folder: Path, folders: Mapping[str, SubmissionResult]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, submission in folders.items():
            archive.writestr(f"{name}/feedback.html", _page(folder, submission))
    return data.getvalue()


def _page(folder: Path, submission: SubmissionResult) -> bytes:
    page = folder / str(submission.report)
    try:
        return page.read_bytes()
    except OSError as error:
        advice = "Run the same `grader grade` command again, which restores it."
        raise InputError(f"cannot be read: {error.strerror}", advice, page) from error
