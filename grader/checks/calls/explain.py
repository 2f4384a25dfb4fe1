"""A call's wrong outcome in a beginner's words."""

import re
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from grader.checks.calls.plan import CallCase
from grader.checks.calls.printed import difference, same_output
from grader.checks.calls.runner import Outcome
from grader.checks.calls.values import arguments_of, plain
from grader.checks.calls.variables import explain_variable
from grader.checks.explain import explain_exception, explain_missing, explain_stop, places_of
from grader.core.results.model import Failure
from grader.core.values.compare import Comparison, kind_of
from grader.core.values.difference import difference_of
from grader.core.values.excerpt import Excerpt
from grader.core.values.form import wrong_form
from grader.core.values.show import Notation, show, show_call
from grader.core.values.table_view import preview, tables_of
from grader.core.values.text import plural, printable
from grader.languages.api import Build
from grader.languages.protocol.worker import Call, Reply
from grader.languages.violations import subject_of
from grader.sandbox.process import Stopped
from grader.scheme.runs import dice_text

if TYPE_CHECKING:
    from grader.checks.calls.judge import CallJudge

_WORD = re.compile(r"-?\d+(?:\.\d+)?|\w+")


def explain(case: CallCase, outcome: Outcome, judge: "CallJudge", build: Build) -> Failure:
    failure = _explain_call(case, outcome, judge, build)
    if case.call.is_variable:
        return explain_variable(failure, case, outcome, judge, build)
    return failure


def _explain_call(case: CallCase, outcome: Outcome, judge: "CallJudge", build: Build) -> Failure:
    call, notation = case.call, build.notation(case.call.function)
    if isinstance(outcome, Reply) and outcome.returned:
        failure = _wrong_answer(case, outcome, judge, notation)
    else:
        failure = explain_error(call.function, len(call.args) + len(call.kwargs), outcome, build)
    if failure.cause == "missing":
        return failure
    failure = replace(failure, places=failure.places or places_of(call.function, build))
    expected = failure.expected or (case.raises and f"raises {notation.word(case.raises)}")
    expected = expected or preview(plain(case.value))
    expected = expected or show(plain(case.value), notation=notation.of_result())
    return replace(
        failure,
        call=show_call(call.function, *arguments_of(call), notation),
        expected="" if failure.diff else expected,
        dice=dice_text(judge.check.rolls),
    )


def explain_error(function: str, arguments: int, outcome: Outcome, build: Build) -> Failure:
    """Explains a call that did not return."""
    if isinstance(outcome, Stopped):
        return explain_stop(function, outcome, build)
    if outcome.raised:
        failure = explain_exception(function, outcome.raised, build)
        return replace(failure, printed=printable(outcome.printed, 500))
    if outcome.signature is not None:
        given, own = plural(arguments, "argument"), printable(outcome.signature, 200)
        summary = (
            f"{subject_of(function)} is called with {given}, which does not fit your `{own}`. "
            "Its parameters must be those in the task."
        )
        return Failure("exception", summary, mistake=f"signature {function}")
    return explain_missing(function, outcome.missing or (), build)


def _wrong_answer(case: CallCase, reply: Reply, judge: "CallJudge", notation: Notation) -> Failure:
    subject, returned = subject_of(case.call.function), plain(reply.value)
    reason = printable(judge.ruling(case, reply).failure_reason, 1000)
    if case.printed is not None and not same_output(case.printed, reply.printed):
        diff = printable(difference(case.printed, reply.printed))
        instead = not reply.printed and returned is not None and case.value is None
        what = (
            "returned its answer instead of printing it" if instead else "printed the wrong thing"
        )
        variant = "returned" if instead else ""
        return Failure("answer", f"{subject} {what}.", diff=diff, variant=variant)
    if not judge.arguments_agree(case, reply):
        return _wrong_arguments(case, reply, judge, notation)
    expected, notation = plain(case.value), notation.of_result()
    variant = ""
    if case.raises:
        summary = f"{subject} should raise {notation.word(case.raises)} here, but it returned."
    elif returned is None and not reason and not notation.none_is_an_answer:
        variant = _printed_instead(expected, reply.printed, notation)
        summary = _returned_nothing(subject, variant, notation)
    else:
        summary = reason or _describe(subject, expected, returned, judge.comparison, notation)
    one_of_many = bool(judge.spec.validator) and case.value is not None
    is_comparable = not case.raises and not judge.spec.validator
    tables = tables_of(expected, returned, judge.comparison) if is_comparable else None
    point = None
    if is_comparable and not tables:
        point = difference_of(expected, returned, judge.comparison, notation)
    return Failure(
        "answer",
        summary or f"{subject} returned the wrong answer.",
        expected=f"{show(expected, notation=notation)}  (for example)" if one_of_many else "",
        has_other_answers=one_of_many,
        returned=preview(returned) or show(returned, notation=notation),
        printed=printable(reply.printed, 500),
        self_evident=not summary,
        difference=point,
        tables=tables,
        variant=variant,
    )


def _wrong_arguments(
    case: CallCase, reply: Reply, judge: "CallJudge", notation: Notation
) -> Failure:
    def after(values: list[Any]) -> str:
        shown = (show(value, notation=notation.of_argument(i)) for i, value in enumerate(values))
        return f"afterwards {', '.join(shown)}"

    def among_the_others(point: Excerpt, values: list[Any], index: int) -> Excerpt:
        brief = [show(value, 40, notation.of_argument(i)) for i, value in enumerate(values)]
        before = "".join(f"{text}, " for text in brief[:index])
        return point.inside(f"afterwards {before}", ", ".join(["", *brief[index + 1 :]]))

    call: Call = case.call
    if judge.spec.arguments == "unchanged":
        summary = f"`{call.function}` changed what it was given. Work on a copy."
    else:
        summary = f"`{call.function}` must change what it is given, and did not do so correctly."
    wanted, left = plain(case.arguments), plain(reply.arguments)
    left = left if isinstance(left, list) else []
    failure = Failure("answer", summary, expected=after(wanted), returned=after(left))
    for index, pair in enumerate(zip(wanted, left, strict=False)):
        if judge.of_arguments.matches(*pair):
            continue
        if tables := tables_of(*pair, judge.of_arguments):
            return replace(failure, returned="", tables=tables)
        if point := difference_of(*pair, judge.of_arguments, notation.of_argument(index)):
            first = among_the_others(point.first, wanted, index)
            second = among_the_others(point.second, left, index)
            return replace(failure, difference=replace(point, first=first, second=second))
    return failure


def _printed_instead(expected: Any, printed: str, notation: Notation) -> str:
    """Says what was printed by a function that returned nothing."""
    if not printed.strip():
        return ""
    answer = expected if isinstance(expected, str) else show(expected, notation=notation)
    by_itself = rf"(?<![\w.-]){re.escape(answer)}(?!\w|\.\d)"
    is_there = answer and answer in printed and re.search(by_itself, printed)
    # The items may have been printed one by one.
    items = _WORD.findall(show(expected))
    return "the answer" if is_there or (items and items == _WORD.findall(printed)) else "something"


def _returned_nothing(subject: str, printed: str, notation: Notation) -> str:
    nothing = notation.word("None")
    if printed:
        advice = "It must return its answer, not print it."
        return f"{subject} printed {printed} and returned {nothing}. {advice}"
    return f"{subject} returned {nothing}. Does every path through it end by returning the answer?"


def _describe(
    subject: str, expected: Any, returned: Any, comparison: Comparison, notation: Notation
) -> str:
    """Says how the answer is wrong, if there is more to say than the two values do."""
    if form := wrong_form(expected, returned, comparison, notation):
        return f"{subject} returned {form}"
    sequences = isinstance(expected, list | tuple) and isinstance(returned, list | tuple)
    same_items = sequences and Comparison(any_order=True).matches(expected, returned)
    if same_items and not comparison.any_order and not Comparison().matches(expected, returned):
        how = "two values the wrong way round" if len(expected) == 2 else "items out of order"
        return f"{subject} returned the right {how}."
    numbers = isinstance(expected, int | float) and isinstance(returned, int | float)
    is_optional = notation.none_is_an_answer and (expected is None or returned is None)
    type_matters = comparison.strict_types or not (sequences or numbers)
    if type_matters and not is_optional and kind_of(expected) != kind_of(returned):
        kinds = notation.word(kind_of(returned)), notation.word(kind_of(expected))
        return f"{subject} returned {kinds[0]}, not {kinds[1]}."
    return ""
