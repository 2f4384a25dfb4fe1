"""A wrong outcome in a beginner's words."""

from typing import Any

from msgspec.structs import replace

from grader.checks.judge import Judge
from grader.checks.output import difference, same_output
from grader.checks.plan import Case
from grader.checks.replay import Outcome, arguments_of, plain
from grader.errors import closest
from grader.languages.base import Program
from grader.languages.violations import subject_of
from grader.languages.worker import Call, Raised, Reply
from grader.results.model import Cause, Failure, Place
from grader.sandbox.process import Stopped
from grader.scheme.model import PROGRAM
from grader.values.compare import Comparison, kind_of
from grader.values.show import show, show_call
from grader.values.text import plural, printable

_MAX_FRAMES = 8
_ADVICE = {
    "CPU time": " Look for a loop that never ends, or work that is repeated.",
    "output": " Look for a `print` in a loop that never ends.",
}


def explain(case: Case, outcome: Outcome, judge: Judge, program: Program) -> Failure:
    call = case.call
    if isinstance(outcome, Reply) and outcome.returned:
        failure = _wrong_answer(case, outcome, judge)
    else:
        failure = explain_error(call.function, len(call.args) + len(call.kwargs), outcome, program)
    if failure.cause == "missing":
        return failure
    failure = replace(failure, places=failure.places or places_of(call.function, program))
    if call.function == PROGRAM:
        if outcome.ran_out:
            failure = replace(failure, summary=_past_the_input(failure, call.args[0]))
        return replace(failure, stdin=printable(call.args[0], 2000))
    expected = failure.expected or (f"raises {case.raises}" if case.raises else None)
    return replace(
        failure,
        call=show_call(call.function, *arguments_of(call)),
        expected="" if failure.diff else expected or show(plain(case.value)),
    )


def _past_the_input(failure: Failure, typed: str) -> str:
    lines = plural(len(typed.splitlines()), "line")
    if failure.error_type != "EOFError":
        return (
            f"{failure.summary} By then it had read past the end of its input, which has {lines}."
        )
    where = f" (EOFError on line {failure.places[-1].line})" if failure.places else ""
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
        summary = f"{subject} {outcome.what_happened}.{_ADVICE.get(outcome.limit, '')}"
        cause: Cause = "limit" if outcome.limit else "exception"
        mistake = f"stopped {function} {outcome.limit}"
        return Failure(cause, printable(summary), limit=outcome.limit, mistake=mistake)
    if outcome.raised:
        failure = _exception(subject, outcome.raised, program)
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
    mistake = f"missing {function}"
    if similar and program.locate(similar):
        mistake += f" {printable(similar)}"
        summary += f" Did you mean to give that name to `{printable(similar)}`?"
    places = places_of(similar or function, program)
    return Failure("missing", summary, places=places, mistake=mistake)


def _exception(subject: str, raised: Raised, program: Program) -> Failure:
    kind = printable(raised.types[0] if raised.types else "an exception", 80)
    lengths = {file: text.count("\n") + 1 for file, text in program.sources.items()}
    frames = [
        Place(file, line, printable(function, 80))
        for file, line, function in raised.frames
        if 0 < line <= lengths.get(file, 0)
    ]
    # Deep recursion repeats the same few lines.
    places = tuple(dict.fromkeys(reversed(frames)))[:_MAX_FRAMES][::-1]
    where = f" on line {places[-1].line}" if places else ""
    summary = {
        "NotImplementedError": f"{subject} has not been written yet.",
        "SyntaxError": f"{subject} cannot run, because of a syntax error{where}.",
        "CompileError": f"{subject} cannot run, because its file does not compile{where}.",
        "RecursionError": f"{subject} recursed too deeply{where}, and overflowed the stack.",
        "SystemExit": f"{subject} exited the program{where}, instead of returning.",
    }.get(kind, f"{subject} raised {kind}{where}.")
    text = f"{kind}: {printable(raised.message, 1000)}".removesuffix(": ")
    return Failure("exception", summary, raised=text, places=places, error_type=kind)


def _wrong_answer(case: Case, reply: Reply, judge: Judge) -> Failure:
    subject, returned = subject_of(case.call.function), plain(reply.value)
    reason = printable(judge.ruling(case, reply).failure_reason, 1000)
    if case.call.function == PROGRAM:
        diff = difference(case.value, str(returned), judge.spec.prompts == "ignored")
        summary = reason or "Your program did not print what was expected."
        if reply.pause:
            line = reply.pause[1]
            summary += f" It also asked for more input than there is (EOFError on line {line})."
        return Failure("answer", summary, diff=printable(diff))
    if case.printed is not None and not same_output(case.printed, reply.printed, False):
        diff = printable(difference(case.printed, reply.printed, False))
        instead = not reply.printed and returned is not None and case.value is None
        what = (
            "returned its answer instead of printing it" if instead else "printed the wrong thing"
        )
        return Failure("answer", f"{subject} {what}.", diff=diff)
    if not judge.arguments_agree(case, reply):
        return _wrong_arguments(case, reply, judge)
    if case.raises:
        summary = f"{subject} should raise {case.raises} here, but it returned."
    elif returned is None and not reason:
        summary = _returned_nothing(subject, plain(case.value), reply.printed)
    else:
        summary = reason or _describe(subject, plain(case.value), returned, judge.comparison)
    one_of_many = judge.spec.validator and case.value is not None
    expected = f"{show(plain(case.value))}  (for example)" if one_of_many else ""
    return Failure(
        "answer",
        summary or f"{subject} returned the wrong answer.",
        expected=expected,
        returned=show(returned),
        printed=printable(reply.printed, 500),
        self_evident=not summary,
    )


def _wrong_arguments(case: Case, reply: Reply, judge: Judge) -> Failure:
    def after(values: Any) -> str:
        return "afterwards " + ", ".join(map(show, values if isinstance(values, list) else []))

    call: Call = case.call
    if judge.spec.arguments == "unchanged":
        summary = f"`{call.function}` changed what it was given. Work on a copy."
    else:
        summary = f"`{call.function}` must change what it is given, and did not do so correctly."
    expected, returned = after(plain(case.arguments)), after(plain(reply.arguments))
    return Failure("answer", summary, expected=expected, returned=returned)


def _returned_nothing(subject: str, expected: Any, printed: str) -> str:
    def bare(text: str) -> str:
        return "".join(filter(str.isalnum, text))

    if printed.strip():
        what = "the answer" if bare(show(expected)) in bare(printed) else "something"
        return (
            f"{subject} printed {what} and returned None. It must return its answer, not print it."
        )
    return f"{subject} returned None. Does every path through it end by returning the answer?"


def _describe(subject: str, expected: Any, returned: Any, comparison: Comparison) -> str:
    """Says how the answer is wrong, if there is more to say than the two values do."""
    sequences = isinstance(expected, list | tuple) and isinstance(returned, list | tuple)
    same_items = sequences and Comparison(any_order=True).matches(expected, returned)
    if same_items and not Comparison().matches(expected, returned):
        how = "two values the wrong way round" if len(expected) == 2 else "items out of order"
        return f"{subject} returned the right {how}."
    numbers = isinstance(expected, int | float) and isinstance(returned, int | float)
    type_matters = comparison.strict_types or not (sequences or numbers)
    if type_matters and kind_of(expected) != kind_of(returned):
        return f"{subject} returned {kind_of(returned)}, not {kind_of(expected)}."
    return ""
