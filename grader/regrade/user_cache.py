"""Plans kept in the user's cache folder, for `check`, which has no marks folder to keep them in."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace
from platformdirs import user_cache_path

from grader.checks.plan import Plan
from grader.errors import GraderError
from grader.regrade.cache import open_cache
from grader.regrade.cache_keys import CacheKeys
from grader.regrade.saved_plan import save_plan, saved_plan
from grader.sandbox.isolation import Isolation
from grader.scheme.file import SchemeFile
from grader.scheme.staff_reads import from_folder, recording
from grader.values.digest import short_digest

_MOST_KEPT = 50


def plans_folder() -> Path:
    return user_cache_path("grader").absolute() / "plans"


def kept_plan(
    source: SchemeFile, only: list[str], isolation: Isolation, make_plan: Callable[[], Plan]
) -> Plan:
    """Returns the last plan of these checks if it still holds, and otherwise makes and keeps one.

    The cache is only a shortcut, so one that is in use or cannot be written is passed over.
    """
    path = plans_folder() / f"{short_digest((str(source.locations.path.resolve()), only))}.sqlite"
    plan = None
    with suppress(GraderError, OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_cache(path, wait_seconds=0) as cache:
            keys = CacheKeys(source, isolation, cache)
            if saved := saved_plan(cache, keys, source.folder):
                for warning in (each for check in saved.checks for each in check.warnings):
                    logging.getLogger(__name__).warning("Warning: %s", warning)
                return replace(saved, scheme=source.scheme)
            with recording() as reads:
                plan = make_plan()
            keys.refuse_edited_files()
            keys.reads.add(from_folder(reads, source.folder.resolve()))
            plan = save_plan(plan, cache, keys, source.folder)
        _forget_oldest(path.parent)
    return plan or make_plan()


def _forget_oldest(folder: Path) -> None:
    newest_first = sorted(folder.glob("*.sqlite"), key=lambda path: -path.stat().st_mtime)
    for path in newest_first[_MOST_KEPT:]:
        path.unlink()
