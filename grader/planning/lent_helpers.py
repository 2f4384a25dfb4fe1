"""Refuses a `follow_through` that could not be lent, or that would lend what is being marked."""

from collections.abc import Sequence

from grader.checks.planned import PlannedCheck
from grader.checks.reference import Reference
from grader.core.errors import suggest
from grader.languages.capabilities.base import require
from grader.languages.capabilities.lending import CannotLend, Lender
from grader.languages.graph import reachable
from grader.planning.staff_warnings import with_warning
from grader.scheme.locations import Key


def check_helpers(check: PlannedCheck, reference: Reference, key: Key) -> None:
    lender, key = require(reference.context.reference, Lender), (*key, "follow_through")
    known = lender.helpers()
    for name in check.spec.follow_through:
        if name in check.marked:
            cause = f"this check marks `{name}`, so it cannot also be lent"
            advice = f"Remove it, or move what calls `{name}` directly to a check of its own."
            raise reference.error(key, cause, advice)
        if check.spec.runs_program and lender.is_whole_program(name):
            cause = f"`{name}` is the whole of the program that this check marks"
            raise reference.error(key, cause, f"Name the helpers that `{name}` calls instead.")
        if name not in known:
            cause = f"the reference has no top-level function or class `{name}` to lend"
            raise reference.error(key, cause, suggest(name, sorted(known)) or "Correct the name.")
    try:
        limits = None if check.spec.runs_program else check.limits
        lender.try_lending(check.spec.follow_through, check.marked, limits)
    except CannotLend as error:
        advice = "A helper must be able to load without the rest of the reference."
        raise reference.error(key, f"it cannot be lent: {error}", advice) from None


def with_needs_warned_of(check: PlannedCheck, checks: Sequence[PlannedCheck]) -> PlannedCheck:
    """Warns if a slip in a helper would have the check skipped, and so never tried again."""
    by_id = {other.spec.id: other for other in checks}
    needed = set(reachable(check.spec.needs, lambda name: by_id[name].spec.needs))
    for helper in check.spec.follow_through:
        marking = [name for name, other in by_id.items() if helper in other.marked]
        if marking and needed.issuperset(marking):
            warning = (
                f"`{check.spec.id}` is skipped when `{marking[0]}` fails, so a slip in `{helper}` "
                "earns it no follow-through marks. To give them, take that out of `needs`."
            )
            check = with_warning(check, warning)
    return check
