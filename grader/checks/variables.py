"""The words for a variable that is wrong, where a function would have "returned" something."""

from msgspec.structs import replace

from grader.checks.plan import Case
from grader.checks.replay import Outcome, plain
from grader.errors import closest
from grader.languages.base import Program
from grader.languages.cells import InCells, up_to_cell
from grader.languages.worker import Reply
from grader.results.model import Failure, Place
from grader.scheme.model import Check
from grader.values.compare import Comparison, kind_of
from grader.values.form import wrong_form
from grader.values.text import printable

_GIVES_NONE = "`print`, `sort` and anything with `inplace=True` give None."


def about_variable(
    failure: Failure, case: Case, outcome: Outcome, spec: Check | None, program: Program
) -> Failure:
    """Rewords the failure of a call as that of a variable, and points to the line that set it."""
    name, cell = case.call.function, spec and spec.cell
    program = up_to_cell(program, cell or None)
    failure = replace(failure, is_variable=True)
    if not isinstance(outcome, Reply):
        return failure
    if outcome.missing is not None:
        return _missing(name, outcome.missing, cell or None, program)
    places = failure.places if outcome.raised else ()
    places = places or _places(name, program)
    summary, is_evident = failure.summary, failure.self_evident
    if failure.error_type == "NotImplementedError":
        summary = f"`{name}` has not been worked out yet."
        failure = replace(failure, raised="")
    elif failure.error_type == "NoKeyboard":
        summary = f"`{name}` was never set, because its code waits for input."
        failure = replace(failure, raised="")
    elif outcome.signature is not None:
        summary = f"`{name}` must be a value, and not a function."
    elif outcome.raised:
        where = f" {places[-1].where}" if places else ""
        summary = f"`{name}` was never set, because of the {failure.error_type}{where}."
    elif spec and not spec.validator:
        what = _what_it_is(case, outcome)
        summary, is_evident = f"`{name}` {what or 'does not have the right value.'}", not what
    return replace(failure, summary=summary, places=places, self_evident=is_evident)


def _what_it_is(case: Case, reply: Reply) -> str:
    expected, value = plain(case.value), plain(reply.value)
    if value is None:
        return f"is None. {_GIVES_NONE}"
    if form := wrong_form(expected, value, Comparison()):
        return f"holds {form}"
    are_alike = any(
        isinstance(expected, kinds) and isinstance(value, kinds)
        for kinds in (int | float, list | tuple)
    )
    if are_alike or kind_of(expected) == kind_of(value):
        return ""
    return f"is {printable(kind_of(value), 80)}, not {kind_of(expected)}."


def _missing(name: str, others: list[str], cell: str | None, program: Program) -> Failure:
    has_cell = cell and isinstance(program, InCells) and not program.lacks_cell(cell)
    when = f" by the end of the cell `{cell}`" if has_cell else ""
    summary, mistake, variant = (
        f"There is no variable called `{name}`{when}.",
        f"missing {name}",
        "",
    )
    if places := _places(name, program):
        summary = f"`{name}` was never set: the code {places[0].where} did not get that far."
        return Failure("missing", summary, places=places, mistake=mistake, variant="unfinished")
    # Only names that are in the source: one made up at run time could say anything.
    similar = closest(name, [each[:80] for each in others[:500]])
    places = _places(similar, program) if similar else ()
    if similar and places:
        mistake, variant = f"{mistake} {printable(similar)}", "misnamed"
        summary += f" Did you mean to give that name to `{printable(similar)}`?"
    return Failure("missing", summary, places=places, mistake=mistake, variant=variant)


def _places(name: str, program: Program) -> tuple[Place, ...]:
    place = program.locate_variable(name) if isinstance(program, InCells) else program.locate(name)
    return (place,) if place else ()
