"""The reference's answers, which `check` keeps in the user's cache since it has no marks folder.

That is only a shortcut, so a cache that is in use or cannot be written is passed over.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from grader.checks.plan import Plan
from grader.core.errors import GraderError
from grader.core.values.digest import short_digest
from grader.marking.regrade.cache import open_cache
from grader.marking.regrade.cache_keys import CacheKeys
from grader.marking.regrade.saved_plan import make_and_save_plan, saved_plan
from grader.sandbox.isolation import Isolation
from grader.scheme.file import SchemeFile

_MOST_SCHEMES = 50


def plans_folder() -> Path:
    return user_cache_path("grader").absolute() / "plans"


def kept_plan(
    source: SchemeFile, only: list[str], isolation: Isolation, make_plan: Callable[[], Plan]
) -> Plan:
    """Returns the last plan of these checks if it still holds, and else makes and keeps one."""
    name = short_digest((str(source.locations.path.resolve()), only))
    path, plan = plans_folder() / f"{name}.sqlite", None
    with suppress(GraderError, OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_cache(path, wait_seconds=0) as cache:
            keys = CacheKeys(source, isolation, cache)
            if plan := saved_plan(source, cache, keys):
                _repeat_warnings(plan)
            else:
                plan = make_and_save_plan(source, cache, keys, make_plan)
                _forget_oldest(path.parent)
    return plan or make_plan()


def _repeat_warnings(plan: Plan) -> None:
    for warning in (note for check in plan.checks for note in check.warnings):
        logging.getLogger(__name__).warning("Warning: %s", warning)


def _forget_oldest(folder: Path) -> None:
    newest_first = sorted(folder.glob("*.sqlite"), key=lambda path: -path.stat().st_mtime)
    for path in newest_first[_MOST_SCHEMES:]:
        path.unlink()
