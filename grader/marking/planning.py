"""Freezes a scheme's cases and has the reference answer them, before any student is marked.

Whatever is wrong with the scheme or the reference shows here, as an `InputError`.
"""

import dataclasses
import re
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from msgspec.structs import asdict, replace

from grader.checks.context import Context, Verdict
from grader.checks.explain import mishap
from grader.checks.judge import Judge
from grader.checks.plan import Case, KnownMistake, Plan, PlannedCheck
from grader.checks.replay import arguments_of, plain, replay, request_for, start_worker
from grader.checks.run import run_code
from grader.checks.shrink import case_from
from grader.errors import GraderError, InputError, suggest
from grader.languages.base import NothingToMark, Program
from grader.languages.worker import Call, Reply
from grader.marking.stored_cases import StoredCases
from grader.results.model import Failure
from grader.sandbox.channel import Bounds
from grader.sandbox.sandbox import Sandbox
from grader.scheme.examples import UNSTATED, Example, parse_example
from grader.scheme.load import SchemeFile
from grader.scheme.model import PROGRAM, Check, Scheme
from grader.scheme.staff_code import staff_error
from grader.scheme.yaml_file import Key
from grader.values import wire
from grader.values.show import show, show_call
from grader.values.text import decode_text

REFERENCE_SECONDS = 60
"""What the reference may take when the limit is a multiple of its own time."""
LEAST_SECONDS = 1


def make_plan(source: SchemeFile, sandbox: Sandbox, only: Collection[str] | None = None) -> Plan:
    """With `only`, the other checks stay in the plan unanswered, and must not be run."""
    scheme, folder = source.scheme, source.folder
    starter = decode_text((folder / scheme.starter).read_bytes())[0] if scheme.starter else ""
    unanswered = tuple(PlannedCheck(spec, _bounds(scheme, spec)) for spec in scheme.checks)
    plan = Plan(scheme, unanswered, _functions(source), _provided(source), starter)
    planner = _Planner(source, Context(plan, folder, sandbox, explain_fully=False))
    planner.check_reference()
    checks = [
        planner.plan(index, check) if only is None or check.spec.id in only else check
        for index, check in enumerate(unanswered)
    ]
    plan = replace(plan, checks=tuple(checks))
    planner.stored.save()
    context = Context(plan, folder, sandbox, explain_fully=False)
    return replace(plan, mistakes=_mistakes(source, context, all_checks=only is None))


def _limits(scheme: Scheme, spec: Check) -> dict[str, float | str]:
    given = [*asdict(scheme.limits).items(), *asdict(spec.limits).items()]
    return {name: value for name, value in given if value is not None}


def _bounds(scheme: Scheme, spec: Check) -> Bounds:
    limits = _limits(scheme, spec)
    if isinstance(limits.get("seconds"), str):
        limits["seconds"] = REFERENCE_SECONDS
    return Bounds(**limits)  # type: ignore[arg-type]


def _functions(source: SchemeFile) -> frozenset[str]:
    names: set[str | None] = set()
    for spec in source.scheme.checks:
        names |= {spec.compare, spec.function, *(parse_example(e).function for e in spec.examples)}
        if spec.pytest:
            tests = decode_text((source.folder / spec.pytest.partition("::")[0]).read_bytes())[0]
            names.update(re.findall(r"\bsubmission\.(\w+)", tests))
    return frozenset(name for name in names if name and name != PROGRAM)


def _provided(source: SchemeFile) -> dict[str, bytes]:
    files = {}
    for name in source.scheme.provide:
        top = source.folder / name
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            if path.is_file() and "__pycache__" not in path.parts:
                files[path.relative_to(top.parent).as_posix()] = path.read_bytes()
    return files


class _Planner:
    def __init__(self, source: SchemeFile, context: Context) -> None:
        self.source, self.context, self.error = source, context, source.locations.error
        self.stored = StoredCases(source.locations.path)

    def check_reference(self) -> None:
        _usable(self.source.folder / self.source.scheme.reference, self.context)

    def plan(self, index: int, check: PlannedCheck) -> PlannedCheck:
        spec, key = check.spec, ("checks", index)
        try:
            if spec.pytest or not (spec.examples or spec.stdin or spec.compare):
                seconds = self.reference_passes(key, check).cpu_seconds
            else:
                check, seconds = self.with_cases(key, check)
        except (GraderError, NothingToMark) as error:
            advice = "This happened with the reference, so no student was marked."
            raise self.error((*key, "pytest"), str(error), advice) from error
        multiple = _limits(self.source.scheme, spec).get("seconds")
        if not isinstance(multiple, str):
            return check
        allowed = max(round(float(multiple[:-1]) * seconds, 1), LEAST_SECONDS)
        return replace(check, bounds=dataclasses.replace(check.bounds, seconds=allowed))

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
        digest = sha256(ascii(cases).encode()).hexdigest()[:16]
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


def _usable(path: Path, context: Context) -> Program:
    """A staff implementation must load without the repairs that would hide a mistake in it."""
    try:
        is_reference = path.resolve() == context.reference_path.resolve()
        program = context.reference if is_reference else context.staff_program(path)
        if context.plan.functions:
            program.start(
                max((c.bounds for c in context.plan.checks), key=lambda b: b.memory_mb)
            ).process.close()
    except NothingToMark as error:
        raise InputError(str(error), "Mend this file.", path, 1) from None
    for repair in program.repairs:
        if repair.place and (repair.kind == "syntax" or " raised " in repair.message):
            advice = "Mend it. It runs in the sandbox, so list files that it needs under `provide`."
            file = path if repair.place.file == context.plan.scheme.file else repair.place.file
            cause = repair.message.rpartition(". ")[0].replace(context.plan.scheme.file, path.name)
            raise InputError(cause, advice, file, repair.place.line)
    return program


def _mistakes(source: SchemeFile, context: Context, all_checks: bool) -> tuple[KnownMistake, ...]:
    mistakes = []
    for index, known in enumerate(source.scheme.misconceptions):
        program = _usable(source.folder / known.file, context)
        fingerprints = {
            check.spec.id: run_code(check, program, context).fingerprint
            for check in context.plan.checks
            if check.cases
            and all(map(program.locate, {case.call.function for case in check.cases}))
        }
        if all_checks and not any(fingerprints.values()):
            cause = f"the misconception `{known.name}` fails none of the cases"
            advice = "Add an example or inputs that expose it, or remove it."
            raise source.locations.error(("misconceptions", index), cause, advice)
        mistakes.append(KnownMistake(known.name, known.hint, fingerprints))
    return tuple(mistakes)
