"""Whether lost marks can stand, when a file that was handed in was not read, or was misread."""

import re
from pathlib import PurePosixPath

from grader.core.results.model import SubmissionResult
from grader.core.values.decoding import is_garbled_source, read_python
from grader.languages.api import Assignment, Language, Submission
from grader.languages.sources import is_untouched


def unread_work(submission: Submission, result: SubmissionResult, assignment: Assignment) -> str:
    """Says why a file that could have changed the mark was not read, or nothing if none could."""
    if not submission.unread:
        return ""
    texts = [text for text in result.sources.values() if not is_untouched(text, assignment)]
    failures = [check.failure for check in result.checks if check.failure]
    errors = {failure.error_type for failure in failures}
    errors |= {repair.error_type for repair in result.repairs}
    lacks_something = (
        not texts
        or any(failure.cause == "missing" for failure in failures)
        or bool(errors & {"ModuleNotFoundError", "FileNotFoundError", "NotImplementedError"})
    )
    wanted = _first_word(assignment.scheme.file)
    for name, cause in submission.unread:
        if lacks_something or wanted == _first_word(name):
            return cause
        if any(PurePosixPath(name).name in text for text in texts):
            return cause
    return ""


def garbled_work(submission: Submission, result: SubmissionResult, language: Language) -> str:
    """Says which file's misread text may have cost marks, or nothing if none can have."""
    for name, data in submission.files.items():
        if language.is_code(name) and (is_garbled_source(data) or _has_other_letters(data, result)):
            return (
                f"{name} is neither Unicode nor Windows-1252, so its text may have been misread. "
                "Save it as UTF-8, and mark it again."
            )
    return ""


def _has_other_letters(data: bytes, result: SubmissionResult) -> bool:
    """Returns True if a failure sets what was read as Windows-1252 beside a letter the file lacks.

    Polish `Cześć` is read as `Czeœæ`, and nothing in the bytes alone shows that to be wrong.
    """
    text, encoding = read_python(data)
    if encoding not in ("cp1252", "latin-1"):
        return False
    for check in result.checks:
        shown = {character for character in check.message if not character.isascii()}
        if not shown.isdisjoint(text) and any(map(str.isalpha, shown.difference(text))):
            return True
    return False


def _first_word(path: str) -> str:
    """Returns what is left of a name however it was renamed: `Lab (1).tar.gz` gives `lab`."""
    return re.split(r"[.\s(-]", PurePosixPath(path).name.lower())[0]
