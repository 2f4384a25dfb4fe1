"""A wrong outcome in a beginner's words."""

import re
from typing import Any

from msgspec.structs import replace

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import Outcome, arguments_of, plain
from grader.checks.calls.variables import explain_variable
from grader.checks.plan import Case
from grader.checks.programs.explain import dice_text, explain_run, with_run_shown
from grader.checks.programs.judging import is_allowed
from grader.checks.programs.output import difference, same_output
from grader.core.errors import closest
from grader.core.results.model import Cause, Failure, Place
from grader.core.values.compare import Comparison, kind_of
from grader.core.values.difference import difference_of
from grader.core.values.excerpt import Excerpt
from grader.core.values.form import wrong_form
from grader.core.values.show import Notation, show, show_call
from grader.core.values.table_view import preview, tables_of
from grader.core.values.text import plural, printable
from grader.languages.base import Program, notation_of
from grader.languages.cells import place_in
from grader.languages.protocol.worker import Call, Raised, Reply
from grader.languages.violations import subject_of
from grader.sandbox.process import Stopped
from grader.scheme.model import PROGRAM
from grader.scheme.runs import rolls_of

_MAX_FRAMES = 8
_WORD = re.compile(r"-?\d+(?:\.\d+)?|\w+")
_ONE_MISTAKE = ("NotImplementedError", "RecursionError", "SystemExit", "KeyError", "IndexError")
"""Errors whose message says nothing more of what went wrong."""
HANG_ADVICE = " Look for a loop that never ends, or work that is repeated."
_ADVICE = {"CPU time": HANG_ADVICE, "output": " Look for a `{print}` in a loop that never ends."}


def explain(case: Case, outcome: Outcome, judge: Judge, program: Program) -> Failure:
    failure = _explain_call(case, outcome, judge, program)
    if case.call.is_variable:
        return explain_variable(failure, case, outcome, judge, program)
    return failure


def _explain_call(case: Case, outcome: Outcome, judge: Judge, program: Program) -> Failure:
    call, notation = case.call, notation_of(case.call.function, program)
    excuses = judge.spec.raises if case.transcript else ()
    if call.function == PROGRAM and isinstance(outcome, Reply) and is_allowed(outcome, excuses):
        failure = explain_run(case, outcome, judge)
    elif isinstance(outcome, Reply) and outcome.returned:
        failure = _wrong_answer(case, outcome, judge, notation)
    else:
        failure = explain_error(call.function, len(call.args) + len(call.kwargs), outcome, program)
    if failure.cause == "missing":
        return failure
    failure = replace(failure, places=failure.places or places_of(call.function, program))
    if call.function == PROGRAM:
        if outcome.ran_out:
            failure = replace(failure, summary=_past_the_input(failure, call.args[0]))
        return with_run_shown(failure, case, outcome, judge)
    expected = failure.expected or (case.raises and f"raises {notation.word(case.raises)}")
    expected = expected or preview(plain(case.value))
    expected = expected or show(plain(case.value), notation=notation.of_result())
    return replace(
        failure,
        call=show_call(call.function, *arguments_of(call), notation),
        expected="" if failure.diff else expected,
        dice=dice_text(rolls_of(judge.spec.dice)),
    )


def _past_the_input(failure: Failure, typed: str) -> str:
    lines = plural(len(typed.splitlines()), "line")
    if failure.error_type != "EOFError":
        return (
            f"{failure.summary} By then it had read past the end of its input, which has {lines}."
        )
    where = f" (EOFError {failure.places[-1].where})" if failure.places else ""
    return (
        f"Your program asked for more input than there is{where}. This input has {lines}, and all "
        "of it had been read. Read only what the task describes."
    )


def places_of(function: str, program: Program) -> tuple[Place, ...]:
    place = program.locate(function) if function != PROGRAM else None
    return (place,) if place else ()


def explain_error(function: str, arguments: int, outcome: Outcome, program: Program) -> Failure:
    """Explains a call that did not return."""
    subject = subject_of(function)
    if isinstance(outcome, Stopped):
        print_ = notation_of(function, program).word("print")
        advice = _ADVICE.get(outcome.limit, "").format(print=print_)
        summary = f"{subject} {outcome.what_happened}.{advice}"
        cause: Cause = "limit" if outcome.limit else "exception"
        mistake = f"stopped {function} {outcome.limit}"
        return Failure(cause, printable(summary), limit=outcome.limit, mistake=mistake)
    if outcome.raised:
        failure = _exception(function, outcome.raised, program)
        mistake = f"raised {function} {failure.error_type}"
        return replace(failure, printed=printable(outcome.printed, 500), mistake=mistake)
    if outcome.signature is not None:
        summary = (
            f"{subject} is called with {plural(arguments, 'argument')}, which does not fit your "
            f"`{printable(outcome.signature, 200)}`. Its parameters must be those in the task."
        )
        return Failure("exception", summary, mistake=f"signature {function}")
    summary = f"There is no function called {subject}."
    # Only names that are in the source: one made up at run time could spell out a hidden input.
    similar = closest(function, [name[:80] for name in (outcome.missing or ())[:500]])
    mistake, variant = f"missing {function}", ""
    if similar and program.locate(similar):
        mistake, variant = f"{mistake} {printable(similar)}", "misnamed"
        summary += f" Did you mean to give that name to `{printable(similar)}`?"
    places = places_of(similar or function, program)
    return Failure("missing", summary, places=places, mistake=mistake, variant=variant)


def _exception(function: str, raised: Raised, program: Program) -> Failure:
    subject, notation = subject_of(function), notation_of(function, program)
    kind = printable(raised.types[0] if raised.types else "an exception", 80)
    lengths = {file: text.count("\n") + 1 for file, text in program.sources.items()}
    frames = [
        place_in(program, file, line, printable(name, 80))
        for file, line, name in raised.frames
        if 0 < line <= lengths.get(file, 0)
    ]
    places = short_traceback(frames)
    where = f" {places[-1].where}" if places else ""
    summary = {
        "NotImplementedError": f"{subject} has not been written yet.",
        "SyntaxError": f"{subject} cannot run, because of a syntax error{where}.",
        "CompileError": f"{subject} cannot run, because its file does not compile{where}.",
        "RecursionError": f"{subject} recursed too deeply{where}, and overflowed the stack.",
        "WrongDice": f"{subject} draws its random number from the wrong range{where}.",
        "SystemExit": f"{subject} exited the program{where}, instead of returning.",
    }.get(kind, f"{subject} raised {kind}{where}.")
    name, message = notation.word(kind), printable(raised.message, 1000)
    # Scala's `???` is no exception's name, and needs no message.
    text = f"{name}: {message}" if message not in ("", name) and name != "???" else name
    variant = error_variant(kind, message)
    return Failure(
        "exception", summary, raised=text, places=places, error_type=kind, variant=variant
    )


def short_traceback(frames: list[Place]) -> tuple[Place, ...]:
    """Keeps the innermost few places, each once: deep recursion repeats the same lines."""
    return tuple(dict.fromkeys(reversed(frames)))[:_MAX_FRAMES][::-1]


def error_variant(kind: str, message: str) -> str:
    """Reduces an error's message to what two students with the same slip would share."""
    if kind in _ONE_MISTAKE:
        return ""
    first_line = message.partition("\n")[0][:200]
    if kind not in ("NameError", "AttributeError", "ModuleNotFoundError", "TypeError"):
        first_line = re.sub(r"""'[^']*'|"[^"]*\"""", "", first_line)
    return re.sub(r"0x\w+|-?\b\d[\d.]*|(?<=\.) Did you mean.*", "", first_line)


def _wrong_answer(case: Case, reply: Reply, judge: Judge, notation: Notation) -> Failure:
    subject, returned = subject_of(case.call.function), plain(reply.value)
    reason = printable(judge.ruling(case, reply).failure_reason, 1000)
    if case.printed is not None and not same_output(case.printed, reply.printed, False):
        diff = printable(difference(case.printed, reply.printed, False))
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


def _wrong_arguments(case: Case, reply: Reply, judge: Judge, notation: Notation) -> Failure:
    def after(values: list[Any]) -> str:
        shown = (show(each, notation=notation.of_argument(i)) for i, each in enumerate(values))
        return f"afterwards {', '.join(shown)}"

    def among_the_others(point: Excerpt, values: list[Any], index: int) -> Excerpt:
        brief = [show(each, 40, notation.of_argument(i)) for i, each in enumerate(values)]
        before = "".join(f"{each}, " for each in brief[:index])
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
