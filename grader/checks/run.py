"""One check of any kind, from a verdict to a mark."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from msgspec.structs import replace

from grader.checks.cases import run_cases
from grader.checks.context import Context, Verdict
from grader.checks.explain import mishap
from grader.checks.plan import PlannedCheck
from grader.checks.replay import replay
from grader.languages.base import Program
from grader.languages.worker import Reply, lookup_request
from grader.results.model import CheckResult, CheckStatus, Failure, tidy
from grader.scheme.model import Check
from grader.values.text import printable

_HUNDREDTH = Decimal("0.01")
_MOST_VIOLATIONS = 10


def run_check(check: PlannedCheck, program: Program, context: Context) -> CheckResult:
    spec = check.spec
    verdict = run_code(check, program, context)
    score = share(spec.marks, verdict.passed, verdict.total) if spec.partial else Decimal(0)
    failure, fingerprint = verdict.failure, verdict.fingerprint
    functions = [spec.function] if spec.function else verdict.functions
    if broken := _broken_rules(spec, functions, program):
        if failure is None or score:
            failure, fingerprint = broken, fingerprint or "rule"
        elif not failure.raised.startswith(("NotImplemented", "SyntaxError", "CompileError")):
            failure = replace(failure, summary=f"{failure.summary} Also, {broken.summary}")
        score = Decimal(0)
    if failure is None:
        result = outcome_of(spec, "passed", "", spec.marks)
    else:
        result = failed(spec, failure, score)
    return replace(
        result,
        cases=verdict.total,
        cases_passed=verdict.passed,
        fingerprint=fingerprint,
        flags=tuple(printable(flag, 300) for flag in verdict.flags),
    )


def run_code(check: PlannedCheck, program: Program, context: Context) -> Verdict:
    """The check without its source rules."""
    if check.spec.pytest:
        from grader.checks.pytest_check import run_pytest

        return run_pytest(check, program, context)
    if check.cases:
        return run_cases(check, program, context)
    function = str(check.spec.function)
    with program.start(check.bounds) as worker:
        reply = next(replay(worker, lookup_request(function), 1))
    if isinstance(reply, Reply) and reply.returned:
        return Verdict(1, 1)
    return Verdict(0, 1, mishap(function, 0, reply, program))


def _broken_rules(spec: Check, functions: Sequence[str], program: Program) -> Failure | None:
    if not spec.forbid and not spec.require:
        return None
    found = [
        each for name in functions for each in program.inspect(name, spec.forbid, spec.require)
    ]
    if not found:
        return None
    places = tuple(dict.fromkeys(each.place for each in found if each.place))
    return Failure("rule", printable(found[0].message), places=places[:_MOST_VIOLATIONS])


def share(marks: Decimal, passed: int, total: int) -> Decimal:
    """Partial credit, to the nearest hundredth. It never rounds up to full marks."""
    nearest = (marks * passed / total).quantize(_HUNDREDTH, ROUND_HALF_UP)
    return marks if passed == total else max(min(nearest, marks - _HUNDREDTH), Decimal(0))


def outcome_of(
    spec: Check, status: CheckStatus, message: str, score: Decimal = Decimal(0)
) -> CheckResult:
    marks = tidy(spec.marks)
    return CheckResult(spec.id, status, tidy(score), marks, message, spec.label, spec.hidden)


def failed(spec: Check, failure: Failure, score: Decimal = Decimal(0)) -> CheckResult:
    details = {
        "input": failure.stdin,
        "expected": failure.expected,
        "returned": failure.returned,
        "raised": failure.raised,
    }
    lines = [failure.summary, failure.call, *(f"  {k}  {v}" for k, v in details.items() if v)]
    message = "\n".join(filter(None, [*lines, failure.diff]))
    result = outcome_of(spec, "partial" if score else "failed", message, score)
    # A hint is about getting the answer right, and would mislead where that was not the trouble.
    hint = "" if failure.cause in ("missing", "rule") else spec.hint
    return replace(result, failure=failure, hint=hint)
