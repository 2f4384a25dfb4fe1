"""The plan in the cache, so that a rerun need not run the reference."""

import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.plan import Plan
from grader.checks.suites.plan import PlannedSuite
from grader.core.values.digest import short_digest
from grader.marking.regrade.cache import Cache
from grader.marking.regrade.cache_keys import CacheKeys
from grader.scheme.file import SchemeFile
from grader.scheme.staff_reads import from_folder, recording


class _SavedPlan(Struct):
    key: str
    plan: Plan
    check_keys: dict[str, str]


class _NamedFile(Struct):
    file: str


class HandedOut(Struct):
    scheme: _NamedFile
    provided: dict[str, bytes]
    starter: str


class _AnySavedPlan(Struct):
    plan: HandedOut


def saved_plan(source: SchemeFile, cache: Cache, keys: CacheKeys) -> Plan | None:
    """Returns the last run's plan, if nothing that it depends on has changed."""
    saved = cache.get("plan", _SavedPlan)
    if saved and saved.key == _key(saved.plan, keys, source.folder):
        return replace(saved.plan, scheme=source.scheme)
    return None


def make_and_save_plan(
    source: SchemeFile, cache: Cache, keys: CacheKeys, make_plan: Callable[[], Plan]
) -> Plan:
    """Makes a plan, and saves it with a record of the files that staff code read meanwhile."""
    with recording() as reads:
        plan = make_plan()
    keys.refuse_edited_files()
    keys.reads.add(from_folder(reads, source.folder.resolve()))
    return _save(plan, cache, keys, source.folder)


def last_handed_out(cache: Cache) -> HandedOut | None:
    """Returns what the last run's plan gave to students, whichever release saved it."""
    saved = cache.get("plan", _AnySavedPlan)
    return saved.plan if saved else None


def _key(plan: Plan, keys: CacheKeys, folder: Path) -> str:
    consulted = [name for check in plan.checks_of(PlannedSuite) for name in check.suite.consulted]
    return short_digest((keys.of_plan(), [_state(name, folder) for name in consulted]))


def _state(name: str, folder: Path) -> object:
    """Describes a path that a suite has looked for, so that even its appearing is a change."""
    path = folder / name
    if path.is_file():
        return sha256(path.read_bytes()).hexdigest()
    return sorted(os.listdir(path)) if name.endswith("/") and path.is_dir() else path.is_dir()


def _save(plan: Plan, cache: Cache, keys: CacheKeys, folder: Path) -> Plan:
    """Saves a new plan, and returns it with the limits that its unchanged checks had before.

    Whoever is marked today thereby gets the same seconds as classmates whose marks are kept.
    """
    now = keys.of_checks(plan)
    if saved := cache.get("plan", _SavedPlan):
        before = {saved.check_keys[check.spec.id]: check.limits for check in saved.plan.checks}
        checks = [replace(c, limits=before.get(now[c.spec.id], c.limits)) for c in plan.checks]
        plan = replace(plan, checks=tuple(checks))
    # A plan with a lone surrogate in it cannot be JSON, and is made each time.
    with suppress(UnicodeError):
        cache.put("plan", _SavedPlan(_key(plan, keys, folder), plan, now))
    return plan
