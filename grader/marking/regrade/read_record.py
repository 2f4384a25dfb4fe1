"""What staff code was seen to read, kept from run to run beside the marks that depend on it."""

from pathlib import Path

from msgspec import Struct

from grader.core.errors import GraderError
from grader.core.values.digest import short_digest
from grader.marking.regrade.cache import Cache
from grader.scheme.staff_reads import Reads, changed_since

_KEY = "staff reads"


class _Saved(Struct):
    reads: Reads = {}
    generation: str = ""


class ReadRecord:
    """`known` are the files that have keys of their own, since the scheme leads to them."""

    def __init__(self, cache: Cache, folder: Path, known: set[str]) -> None:
        self._cache, self._known = cache, known
        self._saved = saved = cache.get(_KEY, _Saved) or _Saved()
        if changed := changed_since(saved.reads, folder.resolve()):
            self._saved = _Saved({}, short_digest((saved.generation, changed)))
            cache.put(_KEY, self._saved)

    @property
    def generation(self) -> str:
        """Returns a key that is new whenever a recorded file has changed, and empty until then."""
        return self._saved.generation

    def add(self, reads: Reads) -> None:
        """Saves more of the record. It must be called before whatever depends on it is saved."""
        saved = self._saved.reads
        for name, digest in reads.items():
            # A folder may gain the run's own output. The next run still sees that it differs.
            if saved.get(name, digest) != digest and not name.endswith("/"):
                raise GraderError(f"{name} changed during marking. Run the same command again.")
        if new := {n: d for n, d in reads.items() if n not in saved and n not in self._known}:
            saved.update(new)
            self._cache.put(_KEY, self._saved)
