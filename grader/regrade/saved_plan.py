"""The plan in the cache, so that a rerun need not run the reference."""

from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.plan import Plan
from grader.regrade.cache import Cache
from grader.regrade.cache_keys import CacheKeys


class _SavedPlan(Struct):
    key: str
    plan: Plan
    check_keys: dict[str, str]


def saved_plan(cache: Cache, keys: CacheKeys) -> Plan | None:
    """Returns the last run's plan, if nothing that it depends on has changed."""
    saved = cache.get("plan", _SavedPlan)
    return saved.plan if saved and saved.key == keys.of_plan() else None


def save_plan(plan: Plan, cache: Cache, keys: CacheKeys) -> Plan:
    """Saves a new plan, and returns it with the limits that its unchanged checks had before.

    Whoever is marked today thereby gets the same seconds as classmates whose marks are kept.
    """
    now = keys.of_checks(plan)
    if saved := cache.get("plan", _SavedPlan):
        before = {saved.check_keys[check.spec.id]: check.bounds for check in saved.plan.checks}
        checks = [replace(c, bounds=before.get(now[c.spec.id], c.bounds)) for c in plan.checks]
        plan = replace(plan, checks=tuple(checks))
    # A plan with a lone surrogate in it cannot be JSON, and is made each time.
    with suppress(UnicodeError):
        cache.put("plan", _SavedPlan(keys.of_plan(), plan, now))
    return plan
