"""Names a version of a student's work, by all that a marker may have judged.

Earlier releases hashed only the files that are marked, and staff's decisions name those versions.
So work that has had such a digest keeps it, until any part of the work changes.
"""

from collections.abc import Iterable
from hashlib import sha256

from grader.core.results.model import Results
from grader.marking.intake.entry import Entry


class Digests:
    def __init__(self, wanted: str, previous: Results | None, kept: Iterable[str]) -> None:
        """`wanted` is the scheme's file name, and `kept` is what the last run's `kept` was."""
        self._wanted = wanted
        self._earlier = {result.id: result for result in previous.submissions} if previous else {}
        self.kept = set(kept)
        """The whole digests of such work, which may miss a run, or come back under another id."""

    def of(self, entry: Entry) -> str:
        """Hashes the files that are marked together with the rest, such as an LMS's text entry."""
        digest, unmarked = entry.digest(self._wanted), entry.unmarked_digest(self._wanted)
        if not unmarked:
            return digest
        whole = sha256(f"{digest} {unmarked}".encode()).hexdigest()
        earlier = self._earlier.get(entry.id)
        if earlier and earlier.digest == digest and earlier.unmarked_digest in (None, unmarked):
            self.kept.add(whole)
        return digest if whole in self.kept else whole
