"""Tells which results in the cache still hold, and saves new ones."""

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.plan import Plan
from grader.core.results.model import SubmissionResult
from grader.languages.api import Submission
from grader.languages.registry import language_version
from grader.marking.figures import wants_figures
from grader.marking.intake.entry import Entry
from grader.marking.marker import PartlyMarked
from grader.marking.regrade.cache import Cache
from grader.marking.regrade.cache_keys import CacheKeys, loading_digest


class _SavedResult(Struct):
    result: SubmissionResult
    check_keys: dict[str, str]
    loading: str
    language: str
    has_drawn: bool = False


class Regrader:
    def __init__(self, plan: Plan, cache: Cache, keys: CacheKeys) -> None:
        self._wanted, self._cache, self._keys = plan.scheme.file_name, cache, keys
        self._plan = plan
        self._check_keys, self._loading = keys.of_checks(plan), loading_digest(plan)

    def unchanged(self, entry: Entry) -> SubmissionResult | None:
        """Returns the saved result, if all of it still holds."""
        saved = self._saved(entry.id)
        if not saved or (saved.check_keys, saved.loading) != (self._check_keys, self._loading):
            return None
        if wants_figures(saved.result, self._plan) and not saved.has_drawn:
            return None
        return saved.result if entry.digest(self._wanted) == saved.result.digest else None

    def to_mark(self, entry: Entry) -> Submission:
        """Reads the work, and adds whichever of its saved checks still hold."""
        work, saved = entry.read(self._wanted), self._saved(entry.id)
        if not saved or saved.result.digest != work.digest:
            return work
        checks = saved.result.checks
        kept = tuple(c for c in checks if saved.check_keys[c.id] == self._check_keys.get(c.id))
        earlier = replace(saved.result, checks=kept, figures=())
        return PartlyMarked(
            work.id, work.files, work.flags, work.problem, earlier, unread=work.unread
        )

    def save(self, result: SubmissionResult) -> SubmissionResult:
        """Saves a result, and returns it as a later run will read it, to the very same bytes."""
        # Checked before each save, so that an interrupt leaves no mark from an edited file.
        self._keys.refuse_edited_files(thorough=False)
        self._keys.reads.add(result.staff_reads)
        result = replace(result, staff_reads={})
        language = language_version(result.language)
        has_drawn = wants_figures(result, self._plan)
        saved = _SavedResult(result, self._check_keys, self._loading, language, has_drawn)
        self._cache.put(f"result {result.id}", saved)
        return (self._cache.get(f"result {result.id}", _SavedResult) or saved).result

    def _saved(self, submission_id: str) -> _SavedResult | None:
        saved = self._cache.get(f"result {submission_id}", _SavedResult)
        if saved is None or saved.result.status == "not_graded":
            return None
        return saved if saved.language == language_version(saved.result.language) else None
