"""The reference while a scheme is planned, and the errors that staff get when it fails."""

from collections.abc import Iterable, Set
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from grader.checks.cases.stored import StoredCases
from grader.checks.context import Context
from grader.checks.needs import Need, require_capabilities
from grader.checks.planned import PlannedCheck
from grader.checks.verdict import Verdict
from grader.core.errors import InputError, suggest
from grader.core.results.model import Failure
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Key

Planned = TypeVar("Planned", bound=PlannedCheck, covariant=True)
_ADVICE = {
    "missing": "Correct the name in the scheme or the reference.",
    "limit": "Raise `limits`, or use smaller inputs.",
}


class Answered(NamedTuple, Generic[Planned]):
    check: Planned
    seconds: float
    """The CPU time that the reference took."""


class Reference:
    """The reference of a scheme that is being planned. A `key` is where an error goes."""

    def __init__(self, source: SchemeFile, context: Context, stored_cases: StoredCases) -> None:
        self.source, self.context, self.stored_cases = source, context, stored_cases
        self.error = source.locations.error

    def ask_for(self, names: Set[str]) -> bool:
        """Adds to the names that checks ask for. Returns whether any was new."""
        old = self.context
        if names <= old.plan.functions:
            return False
        plan = replace(old.plan, functions=old.plan.functions | names)
        self.context = Context(plan, old.folder, old.sandbox, explain_fully=False)
        return True

    def ask_for_main_file(self, names: Iterable[str]) -> None:
        """Asks for the names that the file to mark defines. Another module's would mislead."""
        build = self.context.reference
        main = next(iter(build.sources))
        self.ask_for({name for name in names if (at := build.locate(name)) and at.file == main})

    def require_pass(self, verdict: Verdict, key: Key) -> None:
        if verdict.failure:
            advice = " ".join(verdict.flags) or "Mend the test or the reference."
            raise self.failed(key, verdict.failure, advice)

    def require_in_support(self, key: Key, name: str | None) -> None:
        if name and not hasattr(support := self.context.support, name):
            known = [defined for defined in vars(support) if not defined.startswith("_")]
            cause = f"{self.source.scheme.support} does not define `{name}`"
            raise self.error(key, cause, suggest(name, known) or "Define it there.")

    def require_capabilities(self, key: Key, needs: Iterable[Need]) -> None:
        require_capabilities(self.source, key, needs)

    def require_cell(self, cell: str | None, key: Key) -> None:
        if cell and self.context.reference.lacks_cell(cell):
            advice = (
                "Name a code cell by a tag, by a comment on its first line, or by the heading "
                "above it."
            )
            raise self.error((*key, "cell"), f"the reference has no cell called `{cell}`", advice)

    def failed(self, key: Key, failure: Failure, advice: str = "") -> InputError:
        usual = "Mend the reference, narrow the inputs, or list it under `raises`."
        advice = advice or _ADVICE.get(failure.cause, usual)
        if screenless := self.context.reference.explain_missing_display(failure):
            failure, advice = screenless, "Check what does not draw, and mark the rest by hand."
        at = f" on {failure.call}" if failure.call else ""
        details = " ".join(filter(None, [failure.summary, failure.raised]))
        return self.error(key, f"the reference fails{at}: {details}", advice)
