"""The reference's answers, kept in the user's cache folder for `check`, which has no marks folder.

It is only a shortcut, so a cache that is in use or cannot be written is passed over.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from grader.checks.plan import Plan
from grader.checks.shrink import Searches
from grader.errors import GraderError
from grader.regrade.cache import open_cache
from grader.regrade.cache_keys import CacheKeys
from grader.regrade.saved_plan import make_and_save_plan, saved_plan
from grader.sandbox.isolation import Isolation
from grader.scheme.file import SchemeFile
from grader.values.digest import short_digest

_MOST_SCHEMES, _MOST_SEARCHES = 50, 20


def plans_folder() -> Path:
    return user_cache_path("grader").absolute() / "plans"


class KeptAnswers:
    """For one scheme, or `only` some of its checks."""

    def __init__(self, source: SchemeFile, only: list[str]) -> None:
        name = short_digest((str(source.locations.path.resolve()), only))
        self._source, self._path = source, plans_folder() / f"{name}.sqlite"
        self._plan_key = ""
        self.searches: Searches = {}
        """For smaller failing calls. They hold the reference's answers too."""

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
                self._plan_key = keys.of_plan()
                key, searches = cache.get("searches", tuple[str, Searches]) or ("", {})
                self.searches = searches if key == self._plan_key else {}
        return plan or make_plan()

    def keep_searches(self, searches: Searches) -> None:
        if searches and self._plan_key:
            latest = dict(list(searches.items())[-_MOST_SEARCHES:])
            with suppress(GraderError, UnicodeError), open_cache(self._path, 0) as cache:
                cache.put("searches", (self._plan_key, latest))


def _repeat_warnings(plan: Plan) -> None:
    for warning in (each for check in plan.checks for each in check.warnings):
        logging.getLogger(__name__).warning("Warning: %s", warning)


def _forget_oldest(folder: Path) -> None:
    newest_first = sorted(folder.glob("*.sqlite"), key=lambda path: -path.stat().st_mtime)
    for path in newest_first[_MOST_SCHEMES:]:
        path.unlink()
