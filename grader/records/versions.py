"""Names a version of a student's work, by all that a marker may have judged."""

from hashlib import sha256

from grader.core.results.model import SubmissionResult
from grader.marking.intake.entry import Entry


def whole_digest(entry: Entry, wanted: str, earlier: SubmissionResult | None) -> str:
    """Hashes the files that are marked together with the rest, such as an LMS's text entry.

    Earlier releases hashed only the former, and staff's decisions name those versions. So work
    whose `earlier` result has such a digest keeps it, until any part of the work changes.
    """
    digest, unmarked = entry.digest(wanted), entry.unmarked_digest(wanted)
    is_as_before = (
        earlier and earlier.digest == digest and earlier.unmarked_digest in (None, unmarked)
    )
    if is_as_before or not unmarked:
        return digest
    return sha256(f"{digest} {unmarked}".encode()).hexdigest()
