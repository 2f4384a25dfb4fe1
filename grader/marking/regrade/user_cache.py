"""What `check` keeps between runs, in the user's cache folder since it has no marks folder.

That is the reference's answers, and the explanation of the last work that lost marks. It is
only a shortcut, so a cache that is in use or cannot be written is passed over.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from platformdirs import user_cache_path

from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.checks.shrink import Searches, searches_in
from grader.core.errors import GraderError
from grader.core.results.model import SubmissionResult
from grader.core.values.digest import short_digest
from grader.languages.base import Submission
from grader.marking.marker import mark
from grader.marking.regrade.cache import open_cache
from grader.marking.regrade.cache_keys import CacheKeys
from grader.marking.regrade.saved_plan import make_and_save_plan, saved_plan
from grader.sandbox.isolation import Isolation
from grader.scheme.file import SchemeFile

_MOST_SCHEMES, _MOST_SEARCHES = 50, 20


def plans_folder() -> Path:
    return user_cache_path("grader").absolute() / "plans"


class _Explanations(Struct):
    plan_key: str = ""
    searches: Searches = {}
    """For smaller failing calls. They hold the reference's answers too."""
    last: SubmissionResult | None = None


class KeptAnswers:
    """For one scheme, or `only` some of its checks."""

    def __init__(self, source: SchemeFile, only: list[str]) -> None:
        name = short_digest((str(source.locations.path.resolve()), only))
        self._source, self._path = source, plans_folder() / f"{name}.sqlite"
        self._kept = _Explanations()

    def plan(self, isolation: Isolation, make_plan: Callable[[], Plan]) -> Plan:
        """Returns the last plan if it still holds, and otherwise makes one and keeps it."""
        source, plan = self._source, None
        with suppress(GraderError, OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open_cache(self._path, wait_seconds=0) as cache:
                keys = CacheKeys(source, isolation, cache)
                if plan := saved_plan(source, cache, keys):
                    _repeat_warnings(plan)
                else:
                    plan = make_and_save_plan(source, cache, keys, make_plan)
                    _forget_oldest(self._path.parent)
                key, kept = keys.of_plan(), cache.get("explanations", _Explanations)
                self._kept = kept if kept and kept.plan_key == key else _Explanations(key)
        return plan or make_plan()

    def mark(self, submission: Submission, context: Context) -> SubmissionResult:
        """Marks the work afresh, but explains it anew only if it or its answers have changed."""
        kept = self._kept
        if kept.last and kept.last.digest == submission.digest:
            again = mark(submission, context.unexplained)
            if _outcome(again) == _outcome(kept.last):
                return kept.last
        searches = searches_in(context)
        searches.update(kept.searches)
        result = mark(submission, context)
        if kept.plan_key and any(check.failure for check in result.checks):
            kept.searches, kept.last = dict(list(searches.items())[-_MOST_SEARCHES:]), result
            with suppress(GraderError, UnicodeError), open_cache(self._path, 0) as cache:
                cache.put("explanations", kept)
        return result


def _outcome(result: SubmissionResult) -> object:
    checks = [(each.status, each.score, each.fingerprint) for each in result.checks]
    return result.id, result.score, result.flags, checks


def _repeat_warnings(plan: Plan) -> None:
    for warning in (each for check in plan.checks for each in check.warnings):
        logging.getLogger(__name__).warning("Warning: %s", warning)


def _forget_oldest(folder: Path) -> None:
    newest_first = sorted(folder.glob("*.sqlite"), key=lambda path: -path.stat().st_mtime)
    for path in newest_first[_MOST_SCHEMES:]:
        path.unlink()
