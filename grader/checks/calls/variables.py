"""The words for a variable that is wrong, where a function would have "returned" something.

A variable's value is the answer itself, so a summary says how it differs and never what is right.
"""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from grader.checks.calls.plan import CallCase
from grader.checks.calls.runner import Outcome
from grader.checks.calls.values import plain
from grader.core.errors import closest
from grader.core.results.model import Failure, Place
from grader.core.results.student_view import without_the_answer
from grader.core.values.compare import Comparison, kind_of
from grader.core.values.data import Table
from grader.core.values.form import wrong_form
from grader.core.values.shape import Shape
from grader.core.values.show import show
from grader.core.values.tables import aligned
from grader.core.values.text import printable
from grader.languages.api import Build, StartOptions
from grader.languages.protocol.worker import Reply

if TYPE_CHECKING:
    from grader.checks.calls.judge import CallJudge

_GIVES_NONE = "`print`, `sort` and anything with `inplace=True` give None."
_TABLE_FAULTS = {
    "heading": "a wrong heading",
    "dtype": "the wrong dtype",
    "categories": "the wrong categories",
    "name": "the wrong name for itself or its index",
    "label": "a wrong label in its index",
    "row": "a wrong row",
}


def explain_variable(
    failure: Failure, case: CallCase, outcome: Outcome, judge: "CallJudge", build: Build
) -> Failure:
    """Explains a variable that a case has judged wrong."""
    failure = about_variable(failure, case.call.function, outcome, judge.check.options, build)
    if isinstance(outcome, Reply) and outcome.returned and not judge.spec.validator:
        what = _how_value_differs(case, outcome, judge)
        summary = printable(f"`{case.call.function}` {what or 'does not have the right value.'}")
        failure = replace(failure, summary=summary, self_evident=not what)
    # A check of the shape has no value to show, and a bundle has no staff to show it to.
    if judge.check.shape_only or not judge.context.has_reference:
        shown = without_the_answer(failure)
        return replace(shown, mistake=failure.mistake, variant=failure.variant)
    return failure


def about_variable(
    failure: Failure, name: str, outcome: Outcome, options: StartOptions, build: Build
) -> Failure:
    """Rewords the failure of a call as that of a variable, and points to the line that set it."""
    failure = replace(failure, is_variable=True)
    if not isinstance(outcome, Reply):
        return failure
    if outcome.missing is not None:
        return _missing(name, outcome.missing, options, build)
    places = failure.places if outcome.raised else ()
    places = places or _places(name, options, build)
    summary = failure.summary
    if failure.error_type == "NotImplementedError":
        summary = f"`{name}` has not been worked out yet."
        failure = replace(failure, raised="")
    elif failure.error_type == "NoKeyboard":
        what = "was never set" if name.isidentifier() else "could not be worked out"
        summary = f"`{name}` {what}, because its code waits for input."
        failure = replace(failure, raised="")
    elif outcome.signature is not None:
        summary = f"`{name}` must be a value, and not a function."
    elif outcome.raised:
        where = f" {places[-1].where}" if places else ""
        what = "was never set" if name.isidentifier() else "could not be worked out"
        summary = f"`{name}` {what}, because of the {failure.error_type}{where}."
    return replace(failure, summary=summary, places=places)


def _how_value_differs(case: CallCase, reply: Reply, judge: "CallJudge") -> str:
    expected, value, comparison = plain(case.value), plain(reply.value), judge.comparison
    if value is None:
        return f"is None. {_GIVES_NONE}"
    if not judge.check.shape_only and (form := wrong_form(expected, value, Comparison())):
        return f"holds {form}"
    shape = Shape(*expected) if judge.check.shape_only else Shape.of(expected)
    if not shape.fits(value, comparison):
        return f"is {printable(str(Shape.of(value)), 80)}, not {shape}."
    if replace(comparison, strict_types=False).matches(expected, value):
        same_kind = kind_of(expected) == kind_of(value)
        wanted = "holds the wrong types." if same_kind else f"is not {kind_of(expected)}."
        return f"has the right value, but {wanted}"
    if isinstance(expected, Table):
        return _how_table_differs(expected, value, comparison)
    return _how_items_differ(expected, value, comparison)


def _how_items_differ(expected: Any, value: Any, comparison: Comparison) -> str:
    """Says where a collection of the right size is wrong, in terms of the student's own."""
    if isinstance(expected, dict):
        for key, item in value.items():
            if key not in expected:
                return f"should not have the key {show(key, 80)}."
            if not replace(comparison, any_order=False).matches(expected[key], item):
                return f"has the wrong value for the key {show(key, 80)}."
    if isinstance(expected, list | tuple) and not comparison.any_order:
        if replace(comparison, any_order=True).matches(expected, value):
            return "has the right items, in another order."
        for index, pair in enumerate(zip(expected, value, strict=True)):
            if not comparison.matches(*pair):
                return f"is first wrong at index {index}."
    return ""


def _how_table_differs(expected: Table, table: Table, comparison: Comparison) -> str:
    expected, table = aligned(expected, table, comparison.ignore)
    at = comparison.difference(expected, table)
    if at is None:
        return ""
    if not comparison.any_order and replace(comparison, any_order=True).matches(expected, table):
        return "has the right rows, in another order."
    places = []
    if at.returned_row is not None:
        places.append(f"row {show(table.index[at.returned_row], 40)}")
    if at.column is not None and not table.is_series:
        places.append(f"column {show(table.headings[at.column], 40)}")
    where = f" at {', '.join(places)}" if places else ""
    return f"has {_TABLE_FAULTS.get(at.what, 'a wrong value')}{where}."


def _missing(name: str, others: list[str], options: StartOptions, build: Build) -> Failure:
    cell = options.cell
    has_cell = cell and not build.lacks_cell(cell)
    when = f" by the end of the cell `{cell}`" if has_cell else ""
    summary, mistake, variant = (
        f"There is no variable called `{name}`{when}.",
        f"missing {name}",
        "",
    )
    if places := _places(name, options, build):
        summary = f"`{name}` was never set: the code {places[0].where} did not get that far."
        return Failure("missing", summary, places=places, mistake=mistake, variant="unfinished")
    # Only names that are in the source: one made up at run time could say anything.
    similar = closest(name, [other[:80] for other in others[:500]])
    places = _places(similar, options, build) if similar else ()
    if similar and places:
        mistake, variant = f"{mistake} {printable(similar)}", "misnamed"
        summary += f" Did you mean to give that name to `{printable(similar)}`?"
    return Failure("missing", summary, places=places, mistake=mistake, variant=variant)


def _places(name: str, options: StartOptions, build: Build) -> tuple[Place, ...]:
    place = build.locate_variable(name, options)
    return (place,) if place else ()
