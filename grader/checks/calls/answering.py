"""Has the reference answer a check's calls, and refuses a check that it would itself fail."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.checks.calls.effects import (
    doubt_about_effects,
    file_writers,
    procedures_in,
    with_effects,
)
from grader.checks.calls.explain import explain_error
from grader.checks.calls.judge import CallJudge
from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.calls.runner import CallRunner, Outcome, case_from
from grader.checks.calls.values import arguments_of, plain
from grader.checks.calls.variables import about_variable
from grader.checks.migrations import digest_of_calls
from grader.checks.reference import Answered, Reference
from grader.core.errors import InputError
from grader.core.values import wire
from grader.core.values.compare import unlisted_in
from grader.core.values.show import show, show_call
from grader.languages.api import USUAL
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Functions
from grader.languages.protocol.worker import Call, Reply
from grader.sandbox.process import Stopped
from grader.scheme.examples import UNSTATED, Example
from grader.scheme.locations import Key


def answer_calls(
    check: PlannedCalls,
    calls: Sequence[Call],
    reference: Reference,
    key: Key,
    examples: Sequence[Example] = (),
) -> Answered[PlannedCalls]:
    """Freezes the calls with the reference's answers, which must agree with any `examples`."""
    spec = check.spec
    with CallRunner(check, reference.context.reference) as runner:
        outcomes = list(runner.replay(calls))
        seconds = runner.cpu_seconds()
    reference.require_in_support((*key, "validator"), spec.validator)
    cases = []
    for index, (call, outcome) in enumerate(zip(calls, outcomes, strict=False)):
        stated, place = examples[index] if examples else None, (*key, spec.key, index)
        allowing = replace(spec, raises=(stated.raises,)) if stated and stated.raises else spec
        case = case_from(allowing, call, outcome)
        if case is None or not isinstance(outcome, Reply):
            raise _no_answer(call, outcome, reference, place)
        cases.append(_confirmed(check, case, outcome, stated, reference, place))
    frozen = _comparing_effects(replace(check, cases=tuple(cases)), reference, key)
    modules = wire.modules_behind([[call.args, *call.kwargs.values()] for call in calls])
    digest = digest_of_calls(frozen.cases)
    return Answered(replace(frozen, cases_digest=digest, modules=tuple(sorted(modules))), seconds)


def _no_answer(call: Call, outcome: Outcome, reference: Reference, key: Key) -> InputError:
    build = reference.context.reference
    failure = explain_error(call.function, len(call.args), outcome, build)
    if call.is_variable:
        failure = about_variable(failure, call.function, outcome, USUAL, build)
    shown = show_call(call.function, *arguments_of(call))
    return reference.failed(key, replace(failure, call=shown))


def _comparing_effects(check: PlannedCalls, reference: Reference, key: Key) -> PlannedCalls:
    """Has a function that returns nothing compared by what it prints or does to its arguments.

    A check that says what counts, with an effect or a validator, is left alone.
    """
    spec, build = check.spec, require(reference.context.reference, Functions)
    if spec.validator or spec.prints == "compared" or spec.arguments == "changed":
        return check
    if not (procedures := procedures_in(check.cases, build)):
        return check
    stated = reference.source.locations.lines
    watching = spec
    if (*key, "prints") not in stated:
        watching = replace(watching, prints="compared")
    if (*key, "arguments") not in stated and spec.arguments == "ignored":
        watching = replace(watching, arguments="changed")
    calls = [case.call for case in check.cases]
    with CallRunner(replace(check, spec=watching), build) as runner:
        outcomes = list(runner.replay(calls))
    if isinstance(outcomes[-1], Stopped):
        index = len(outcomes) - 1
        raise _no_answer(calls[index], outcomes[index], reference, key)
    pairs = zip(check.cases, outcomes, strict=True)
    watched = [case_from(watching, case.call, outcome) or case for case, outcome in pairs]
    cases = with_effects(check.cases, watched, procedures)
    if any(case.printed is not None for case in cases):
        spec = replace(spec, prints="compared")
    if any(case.arguments is not None for case in cases):
        spec = replace(spec, arguments=watching.arguments)
    if doubt := doubt_about_effects(spec, cases):
        raise reference.error(key, *doubt)
    if spec != check.spec:
        _refuse_file_writers(check, procedures, reference, key)
    return replace(check, spec=spec, cases=tuple(cases))


def _refuse_file_writers(
    check: PlannedCalls, procedures: set[str], reference: Reference, key: Key
) -> None:
    """Refuses to let a message such as "Saved" stand for a file, which no call compares."""
    for function, file in file_writers(check, reference.context.reference).items():
        if function in procedures:
            cause = f"in the reference, `{function}` returns nothing, and changes the file {file}"
            advice = (
                "This check cannot compare files, so use `pytest` or `suite`. If the file does not "
                "count, say what does: add `prints: compared` or `arguments: changed`."
            )
            raise reference.error(key, cause, advice)


def _confirmed(
    check: PlannedCalls,
    case: CallCase,
    reply: Reply,
    stated: Example | None,
    reference: Reference,
    key: Key,
) -> CallCase:
    """Returns the case, once the reference's own answer is seen to earn the mark for it."""
    spec, judge = check.spec, CallJudge(check, reference.context)
    if stated and stated.raises:
        case = CallCase(case.call, raises=stated.raises)
    elif stated and stated.expected is not UNSTATED:
        case = replace(case, value=wire.encode(stated.expected, typed=True), raises=None)
        # An example may write out the items of the reference's generator as a list.
        if (
            not judge.comparison.strict_types
            and unlisted_in(plain(case.value), plain(reply.value)) is not None
            and CallJudge(check, reference.context, lenient=True).is_right(case, reply)
        ):
            case = replace(case, value=reply.value)
    ruling = judge.ruling(case, reply)
    if ruling.right and spec.validator and not case.raises:
        ruling = judge.validate(case, case.value)
    opaque = "object" in wire.tags_in(reply.value)
    if ruling.right and not opaque:
        return case
    call = show_call(case.call.function, *arguments_of(case.call))
    gave = (
        f"raises {reply.raised.types[0]}"
        if reply.raised
        else f"gives {show(plain(reply.value), 200)}"
    )
    if opaque:
        advice = "Only plain data can be compared. Check objects with a `pytest` check."
    elif not judge.arguments_agree(case, reply):
        gave, advice = "changes its arguments", "Mend it, or remove `arguments: unchanged`."
    elif spec.validator:
        gave += f", which `{spec.validator}` rejects"
        advice = " ".join(
            [*judge.flags, ruling.failure_reason or "A validator must return True to accept."]
        )
    else:
        gave += ", which contradicts this example"
        advice = "Correct the example or the reference, or remove the stated answer."
    raise reference.error(key, f"for {call} the reference {gave}", advice)
