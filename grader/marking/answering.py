"""Has the reference answer a check, and refuses a check that the reference itself would fail."""

from msgspec.structs import replace

from grader.checks.context import Context, Verdict
from grader.checks.explain import mishap
from grader.checks.judge import Judge
from grader.checks.output import without_prompts
from grader.checks.plan import Case, PlannedCheck
from grader.checks.replay import arguments_of, case_from, plain, replay, request_for, start_worker
from grader.checks.run import run_code
from grader.errors import GraderError, InputError, suggest
from grader.languages.base import NothingToMark
from grader.languages.worker import Call, Reply
from grader.marking.rule_names import check_rules
from grader.marking.stored_cases import StoredCases
from grader.results.model import Failure
from grader.scheme.examples import UNSTATED, Example, parse_example
from grader.scheme.load import SchemeFile
from grader.scheme.model import PROGRAM, Check
from grader.scheme.staff_code import staff_error
from grader.scheme.yaml_file import Key
from grader.values import wire
from grader.values.show import show, show_call
from grader.values.text import short_hash


class Answerer:
    def __init__(self, source: SchemeFile, context: Context) -> None:
        self.source, self.context, self.error = source, context, source.locations.error
        self.stored = StoredCases(source.locations.path)

    def answer(self, index: int, check: PlannedCheck) -> tuple[PlannedCheck, float]:
        """The check with its cases, and the CPU seconds that the reference took."""
        spec, key = check.spec, ("checks", index)
        try:
            check_rules(spec, key, self.source, self.context)
            if spec.examples or spec.stdin or spec.compare:
                return self.with_cases(key, check)
            return check, self.reference_passes(key, check).cpu_seconds
        except (GraderError, NothingToMark) as error:
            advice = "This happened with the reference, so no student was marked."
            raise self.error((*key, "pytest"), str(error), advice) from error

    def reference_passes(self, key: Key, check: PlannedCheck) -> Verdict:
        verdict = run_code(check, self.context.reference, self.context)
        if verdict.failure:
            advice = " ".join(verdict.flags) or "Mend the test or the reference."
            raise self.reference_failed((*key, "pytest"), verdict.failure, advice)
        return verdict

    def reference_failed(self, key: Key, failure: Failure, advice: str) -> InputError:
        at = f" on {failure.call}" if failure.call else ""
        details = " ".join(filter(None, [failure.summary, failure.raised]))
        return self.error(key, f"the reference fails{at}: {details}", advice)

    def with_cases(self, key: Key, check: PlannedCheck) -> tuple[PlannedCheck, float]:
        spec = check.spec
        examples = [parse_example(text) for text in spec.examples]
        calls = self.calls(key, spec, examples)
        with start_worker(self.context.reference, check) as worker:
            outcomes = list(replay(worker, request_for(spec, calls), len(calls)))
            seconds = worker.process.cpu_seconds()
        self.in_support(key, "validator", spec.validator)
        cases = []
        for index, (call, outcome) in enumerate(zip(calls, outcomes, strict=False)):
            place = (*key, "examples", index) if examples else (*key, "compare")
            stated = examples[index] if examples else None
            allowing = replace(spec, raises=(stated.raises,)) if stated and stated.raises else spec
            case = case_from(allowing, call, outcome)
            if case is None or not isinstance(outcome, Reply):
                failure = mishap(call.function, len(call.args), outcome, self.context.reference)
                raise self.reference_failed(place, *_with_advice(failure, call))
            cases.append(self.confirmed(place, spec, case, outcome, stated))
        if all(
            case.call.function == PROGRAM
            and not case.raises
            and not without_prompts(case.value).strip()
            for case in cases
        ):
            cause = "the reference prints nothing for any of these inputs"
            raise self.error(key, cause, "It must be a whole program: call its main function.")
        digest = short_hash(cases)
        return replace(check, cases=tuple(cases), cases_digest=digest), seconds

    def calls(self, key: Key, spec: Check, examples: list[Example]) -> list[Call]:
        if spec.stdin:
            return [Call(PROGRAM, [text]) for text in spec.stdin]
        if examples:
            try:
                return [_call(example) for example in examples]
            except wire.WireError as error:
                cause = f"an example cannot be sent to a worker: {error}"
                raise self.error((*key, "examples"), cause, "Use a simpler value.") from None
        try:
            return self.stored.calls(spec, self.context)
        except InputError:
            raise
        except Exception as error:
            from grader.checks.generate import InputsError

            self.in_support(key, "inputs", spec.inputs)
            if spec.inputs and not isinstance(error, InputsError):
                path = self.source.folder / str(self.source.scheme.support)
                raise staff_error(error, path, f"generating `{spec.inputs}`") from error
            advice = "Set `inputs` to a strategy or an iterable of argument tuples in `support`."
            place = (*key, "inputs" if spec.inputs else "compare")
            raise self.error(place, str(error), advice) from error

    def in_support(self, key: Key, option: str, name: str | None) -> None:
        if name and not hasattr(support := self.context.support, name):
            known = [each for each in vars(support) if not each.startswith("_")]
            cause = f"{self.source.scheme.support} does not define `{name}`"
            raise self.error((*key, option), cause, suggest(name, known) or "Define it there.")

    def confirmed(
        self, key: Key, spec: Check, case: Case, reply: Reply, stated: Example | None
    ) -> Case:
        """The case, once the reference's own answer is seen to earn the mark for it."""
        judge = Judge(spec, self.context)
        if stated and stated.raises:
            case = Case(case.call, raises=stated.raises)
        elif stated and stated.expected is not UNSTATED:
            case = replace(case, value=wire.encode(stated.expected), raises=None)
        objection = judge.objection(case, reply)
        if objection is None and spec.validator and not case.raises:
            objection = judge.validate(case, plain(case.value))
        opaque = "{'object': [" in ascii(reply.value) and not judge.comparison.matches(
            plain(reply.value), plain(reply.value)
        )
        if objection is None and not opaque:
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
                [*judge.flags, objection or "A validator must return True to accept."]
            )
        else:
            gave += ", which contradicts this example"
            advice = "Correct the example or the reference, or remove the stated answer."
        raise self.error(key, f"for {call} the reference {gave}", advice)


def _call(example: Example) -> Call:
    kwargs = {name: wire.encode(value) for name, value in example.kwargs.items()}
    wire.encode(None if example.expected is UNSTATED else example.expected)
    return Call(example.function, wire.encode(example.args), kwargs)


def _with_advice(failure: Failure, call: Call) -> tuple[Failure, str]:
    advice = {
        "missing": "Correct the name in the scheme or the reference.",
        "limit": "Raise `limits`, or use smaller inputs.",
    }.get(failure.cause, "Mend the reference, narrow the inputs, or list it under `raises`.")
    return replace(failure, call=show_call(call.function, *arguments_of(call))), advice
