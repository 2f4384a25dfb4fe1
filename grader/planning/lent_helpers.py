"""Refuses a `follow_through` that could not be lent, or that would lend what is being marked."""

import ast
import logging
from collections.abc import Sequence

from msgspec.structs import replace

from grader.checks.plan import PlannedCheck
from grader.checks.reference import Reference
from grader.core.errors import suggest
from grader.languages.graph import reachable
from grader.languages.lending import CannotLend
from grader.languages.python.analysis.scopes import FUNCTIONS
from grader.languages.python.observable import ObservableProgram
from grader.scheme.yaml_file import Key


def check_helpers(check: PlannedCheck, reference: Reference, key: Key) -> None:
    from grader.languages.python.edits.lending import helpers_in, lend

    program, key = reference.context.reference, (*key, "follow_through")
    assert isinstance(program, ObservableProgram), "the reference is in Python"
    known = helpers_in(program)
    for name in check.spec.follow_through:
        if name in check.marked:
            cause = f"this check marks `{name}`, so it cannot also be lent"
            advice = f"Remove it, or move what calls `{name}` directly to a check of its own."
            raise reference.error(key, cause, advice)
        if check.spec.runs_program and _is_whole_program(name, program):
            cause = f"`{name}` is the whole of the program that this check marks"
            raise reference.error(key, cause, f"Name the helpers that `{name}` calls instead.")
        if name not in known:
            cause = f"the reference has no top-level function or class `{name}` to lend"
            raise reference.error(key, cause, suggest(name, sorted(known)) or "Correct the name.")
    try:
        lent, names = lend(program, program, check.spec.follow_through, check.marked)
        if names and not check.spec.runs_program:
            lent.start(check.bounds).process.close()
            known_errors = {each.error_type for each in program.repairs}
            for repair in lent.repairs:
                if repair.cause == "error" and repair.error_type not in known_errors:
                    raise CannotLend(f"on its own it raises {repair.error_type}")
    except CannotLend as error:
        advice = "A helper must be able to load without the rest of the reference."
        raise reference.error(key, f"it cannot be lent: {error}", advice) from None


def with_needs_warned_of(check: PlannedCheck, checks: Sequence[PlannedCheck]) -> PlannedCheck:
    """Warns if a slip in a helper would have the check skipped, and so never tried again."""
    by_id = {each.spec.id: each for each in checks}
    needed = set(reachable(check.spec.needs, lambda name: by_id[name].spec.needs))
    for helper in check.spec.follow_through:
        marking = [name for name, each in by_id.items() if helper in each.marked]
        if marking and needed.issuperset(marking):
            warning = (
                f"`{check.spec.id}` is skipped when `{marking[0]}` fails, so a slip in `{helper}` "
                "earns it no follow-through marks. To give them, take that out of `needs`."
            )
            logging.getLogger(__name__).warning("Warning: %s", warning)
            check = replace(check, warnings=(*check.warnings, warning))
    return check


def _is_whole_program(function: str, reference: ObservableProgram) -> bool:
    """Tells whether all that the top level does is to call it, as in `sys.exit(main(sys.argv))`."""
    body = next(iter(reference.own_modules.values())).tree.body
    acts = [each for each in body if not isinstance(each, (*FUNCTIONS, ast.ClassDef))]
    callees = (n.func for each in acts for n in ast.walk(each) if isinstance(n, ast.Call))
    called = {ast.unparse(each) for each in callees} - {"exit", "sys.exit", "SystemExit"}
    return called == {function}
