"""Has the reference answer a check, and refuses a check that the reference itself would fail."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from msgspec.structs import replace

from grader.checks.calls.effects import doubt_about_effects, procedures_in, with_effects
from grader.checks.calls.explain import explain_error
from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import (
    Outcome,
    arguments_of,
    case_from,
    plain,
    replay,
    request_for,
    start_worker,
)
from grader.checks.calls.variables import about_variable
from grader.checks.context import Context
from grader.checks.no_screen import for_want_of_a_screen
from grader.checks.plan import Case, PlannedCheck
from grader.checks.stored_cases import StoredCases
from grader.checks.verdict import Verdict
from grader.core.errors import InputError, suggest
from grader.core.results.model import Failure
from grader.core.values import wire
from grader.core.values.compare import unlisted_in
from grader.core.values.digest import short_digest
from grader.core.values.show import show, show_call
from grader.languages.protocol.worker import Call, Reply
from grader.sandbox.process import Stopped
from grader.scheme.examples import UNSTATED, Example
from grader.scheme.file import SchemeFile
from grader.scheme.model import PROGRAM, Check
from grader.scheme.yaml_file import ONE_TEXT, Key


class Answered(NamedTuple):
    check: PlannedCheck
    seconds: float
    """The CPU time that the reference took."""


class Reference:
    """The reference while a scheme is planned. A `key` is where in the scheme an error goes."""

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

    def require_pass(self, verdict: Verdict, key: Key) -> None:
        if verdict.failure:
            advice = " ".join(verdict.flags) or "Mend the test or the reference."
            raise self._failed(key, verdict.failure, advice)

    def require_in_support(self, key: Key, name: str | None) -> None:
        if name and not hasattr(support := self.context.support, name):
            known = [each for each in vars(support) if not each.startswith("_")]
            cause = f"{self.source.scheme.support} does not define `{name}`"
            raise self.error(key, cause, suggest(name, known) or "Define it there.")

    def answer(
        self, check: PlannedCheck, calls: Sequence[Call], key: Key, examples: Sequence[Example] = ()
    ) -> Answered:
        """Freezes the calls with the reference's answers, which must agree with any `examples`."""
        spec, check_key = check.spec, key[:-1]
        with start_worker(self.context.reference, check) as worker:
            outcomes = list(replay(worker, request_for(spec, calls), len(calls)))
            seconds = worker.process.cpu_seconds()
        self.require_in_support((*check_key, "validator"), spec.validator)
        cases = []
        for index, (call, outcome) in enumerate(zip(calls, outcomes, strict=False)):
            stated = examples[index] if examples else None
            allowing = replace(spec, raises=(stated.raises,)) if stated and stated.raises else spec
            case = case_from(allowing, call, outcome)
            if case is None or not isinstance(outcome, Reply):
                raise self.gave_no_answer((*key, index), call, outcome)
            cases.append(self._confirmed((*key, index), spec, case, outcome, stated))
        frozen = self._comparing_effects(replace(check, cases=tuple(cases)), check_key)
        frozen = replace(frozen, cases_digest=short_digest(list(frozen.cases)))
        modules = wire.modules_behind([[call.args, *call.kwargs.values()] for call in calls])
        return Answered(replace(frozen, modules=tuple(sorted(modules))), seconds)

    def _comparing_effects(self, check: PlannedCheck, key: Key) -> PlannedCheck:
        """Has a function that returns nothing compared by what it prints or does to its arguments.

        It leaves alone a check that says what counts: an effect, or a validator.
        """
        spec, program = check.spec, self.context.reference
        if spec.validator or spec.prints == "compared" or spec.arguments == "changed":
            return check
        if not (procedures := procedures_in(check.cases, program)):
            return check
        stated = self.source.locations.lines
        watching = spec
        if (*key, "prints") not in stated:
            watching = replace(watching, prints="compared")
        if (*key, "arguments") not in stated and spec.arguments == "ignored":
            watching = replace(watching, arguments="changed")
        calls = [case.call for case in check.cases]
        with start_worker(program, check) as worker:
            outcomes = list(replay(worker, request_for(watching, calls), len(calls)))
        if isinstance(outcomes[-1], Stopped):
            index = len(outcomes) - 1
            raise self.gave_no_answer(key, calls[index], outcomes[index])
        pairs = zip(check.cases, outcomes, strict=True)
        watched = [case_from(watching, case.call, outcome) or case for case, outcome in pairs]
        cases = with_effects(check.cases, watched, procedures)
        if any(case.printed is not None for case in cases):
            spec = replace(spec, prints="compared")
        if any(case.arguments is not None for case in cases):
            spec = replace(spec, arguments=watching.arguments)
        if doubt := doubt_about_effects(spec, cases):
            raise self.error(key, *doubt)
        return replace(check, spec=spec, cases=tuple(cases))

    def gave_no_answer(self, key: Key, call: Call, outcome: Outcome) -> InputError:
        failure = explain_error(call.function, len(call.args), outcome, self.context.reference)
        if call.is_variable:
            failure = about_variable(failure, Case(call), outcome, None, self.context.reference)
        advice = {
            "missing": "Correct the name in the scheme or the reference.",
            "limit": "Raise `limits`, or use smaller inputs.",
        }.get(failure.cause, "Mend the reference, narrow the inputs, or list it under `raises`.")
        shown = show_call(call.function, *arguments_of(call))
        if call.function == PROGRAM:
            shown = f"the input {call.args[0][:200]!r}"
            if call.kwargs:
                shown = f"the arguments {call.kwargs['args']} and {shown}"
            if outcome.ran_out:
                advice = f"It reads more lines than that. {ONE_TEXT}"
        return self._failed(key, replace(failure, call=shown), advice)

    def _failed(self, key: Key, failure: Failure, advice: str) -> InputError:
        if screenless := for_want_of_a_screen(failure, self.context.reference):
            failure, advice = screenless, "Check what does not draw, and mark the rest by hand."
        at = f" on {failure.call}" if failure.call else ""
        details = " ".join(filter(None, [failure.summary, failure.raised]))
        return self.error(key, f"the reference fails{at}: {details}", advice)

    def _confirmed(
        self, key: Key, spec: Check, case: Case, reply: Reply, stated: Example | None
    ) -> Case:
        """Returns the case, once the reference's own answer is seen to earn the mark for it."""
        judge = Judge(spec, self.context)
        if stated and stated.raises:
            case = Case(case.call, raises=stated.raises)
        elif stated and stated.expected is not UNSTATED:
            case = replace(case, value=wire.encode(stated.expected, typed=True), raises=None)
            # An example may write out the items of the reference's generator as a list.
            if (
                not judge.comparison.strict_types
                and unlisted_in(plain(case.value), plain(reply.value)) is not None
                and Judge(spec, self.context, lenient=True).is_right(case, reply)
            ):
                case = replace(case, value=reply.value)
        ruling = judge.ruling(case, reply)
        if ruling.right and spec.validator and not case.raises:
            ruling = judge.validate(case, case.value)
        opaque = _holds_object(reply.value)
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
        raise self.error(key, f"for {call} the reference {gave}", advice)


def _holds_object(value: wire.Wire) -> bool:
    """Tells whether any part of the value stayed behind in the worker."""
    if isinstance(value, dict):
        return "object" in value or any(map(_holds_object, value.values()))
    return isinstance(value, list) and any(map(_holds_object, value))
