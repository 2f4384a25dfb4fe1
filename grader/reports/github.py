"""GitHub Actions: annotations, the step summary, and a log that cannot give the runner orders."""

import os
import re

from grader.core.values.text import printable
from grader.reports.checked import Checked
from grader.reports.explanation import explanation, title_of

SUMMARY_BYTES = 1_048_576
"""GitHub drops a longer summary whole."""
_MAX_ANNOTATIONS = 10
_LONGEST_MESSAGE = 4000
_CUT = b"\n*The rest is in the log.*\n"


def defused(text: str) -> str:
    """Breaks up the two forms of workflow command. Indenting one would not be enough."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text).replace("##[", "## [")


def guarded_log(text: str) -> str:
    token = os.urandom(16).hex()
    # setup-python's matcher would turn anything like a traceback into an annotation.
    return (
        f"::remove-matcher owner=python::\n::stop-commands::{token}\n{defused(text)}\n::{token}::"
    )


def annotations(checked: Checked) -> list[str]:
    """Writes the annotations. What is ours, or costs no marks, is never an error."""
    result, errors = checked.result, []
    for check in result.checks:
        if check.status in ("failed", "partial"):
            where = {"title": f"{title_of(check)} ({check.score} / {check.max_score})"}
            if (place := check.place) and (path := checked.paths.get(place.file)):
                # A notebook's lines are not those of its file.
                line = {} if path.endswith(".ipynb") else {"line": str(place.line)}
                where = {"file": path, **line, **where}
            level = "notice" if check.extra else "error"
            errors.append(_command(level, where, explanation(check, result, checked.paths)))
    graded = result.score is not None
    title = f"{result.score} / {checked.tried} of the marks tried" if graded else "Not graded"
    last = _command(
        "notice" if graded else "warning", {"title": title}, " ".join(checked.summary())
    )
    return [*errors[:_MAX_ANNOTATIONS], last]


def _command(name: str, properties: dict[str, str], message: str) -> str:
    def escaped(text: str, special: str) -> str:
        text = printable(text.replace("##[", "## ["), _LONGEST_MESSAGE)
        return re.sub(f"[{special}]", lambda match: f"%{ord(match[0]):02X}", text)

    settings = ",".join(key + "=" + escaped(value, "%\n:,") for key, value in properties.items())
    return f"::{name} {settings}::" + escaped(message, "%\n")


def step_summary(checked: Checked, room: int) -> bytes:
    result = checked.with_not_tried()
    score = "not graded" if result.score is None else f"{result.score} / {checked.tried}"
    parts = [f"## {_plain(checked.results.title)}: {score}\n\n"]
    parts += [f"{_plain(line)}\n\n" for line in checked.summary()]
    parts.append("| Check | Result | Marks |\n|---|---|--:|\n")
    for number, check in enumerate(result.checks):
        # A check that is skipped because another failed has lost its marks.
        tried = number < len(checked.results.submissions[0].checks)
        unknown = "not graded" if check.status == "grader_error" else "" if tried else "not tried"
        marks = f"{'?' if unknown else check.score} / {check.max_score}"
        parts.append(f"| {_plain(title_of(check))} | {unknown or check.status} | {marks} |\n")
    parts += [f"\n{_plain(part.reason)}: {part.change:+}\n" for part in result.adjustments]
    parts += [f"\n{_plain(repair.message)}\n" for repair in result.repairs]
    for check in result.checks:
        if check.status in ("failed", "partial"):
            text = printable(explanation(check, result, checked.paths), 5 * _LONGEST_MESSAGE)
            fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
            parts.append(f"\n### {_plain(title_of(check))}\n\n{fence}text\n{text}\n{fence}\n")
    summary = bytearray()
    for data in (part.encode() for part in parts):
        if len(summary) + len(data) + len(_CUT) > room:
            return bytes(summary + _CUT) if summary else b""
        summary += data
    return bytes(summary)


def _plain(text: str) -> str:
    """Makes one line that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&~$@#:!])", r"\\\1", printable(" ".join(text.split())))
