"""Follow-through marks: a check that fails is tried again with the reference's helpers lent.

The second run has some of the reference in it, so nothing but its mark is kept.
"""

from contextlib import ExitStack, suppress
from decimal import Decimal

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.programs.pauses import carry_over_pause
from grader.checks.run import outcome_of, partial_credit, run_code
from grader.checks.source_rules import apply_rules
from grader.checks.suites.plan import PlannedSuite
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.core.results.model import CheckResult, tidy
from grader.core.values.text import printable
from grader.languages.api import Build, NothingToMark
from grader.languages.capabilities.base import require
from grader.languages.capabilities.lending import CannotLend, Lender, Loan
from grader.languages.capabilities.rules import Rules
from grader.scheme.checks import PROGRAM, Check


def with_follow_through(
    result: CheckResult,
    check: PlannedCheck,
    build: Build,
    context: Context,
) -> CheckResult:
    """Returns the result, with a higher mark if the check earns one once its helpers are right."""
    spec, failure = check.spec, result.failure
    if not spec.follow_through or not failure or failure.cause == "rule":
        return result
    if not context.has_reference:
        is_missing = failure.cause == "missing"
        return result if is_missing else replace(result, may_follow_through=spec.follow_through)
    if _plainly_breaks_a_rule(check, build):
        return result
    try:
        best = _tried_with(spec.follow_through, result, check, build, context)
    except CannotLend as error:
        # That is our failure, so the mark without them cannot stand.
        cause = f"follow-through marks may be due, and could not be tried: {error}"
        raise GraderError(f"{cause}. Without them it earns {result.score}.") from error
    # The report tells the student to mend what was lent, so it must name none that is right.
    for helper in best.followed_through:
        if others := tuple(other for other in best.followed_through if other != helper):
            with suppress(CannotLend):
                fewer = _tried_with(others, result, check, build, context)
                best = fewer if fewer.score >= best.score else best
    return best


def _tried_with(
    helpers: tuple[str, ...],
    result: CheckResult,
    check: PlannedCheck,
    build: Build,
    context: Context,
) -> CheckResult:
    """Runs the check with these helpers lent, and returns `result` unless that earns more."""
    spec, failure = check.spec, result.failure
    assert failure
    try:
        with ExitStack() as workers:
            loan = Loan(context.reference, helpers, check.marked, workers)
            second, lent = require(build, Lender).borrow(loan)
            if not lent:
                return result
            verdict = run_code(check, second, context.unexplained)
            verdict = _without_unearned(verdict, lent, result, check, build, context)
    except NothingToMark:
        return result
    score = partial_credit(spec, verdict) if verdict.failure else spec.marks
    # A test may go another way than it did with the reference, and call a helper itself.
    if (verdict.failure and score <= result.score) or set(verdict.functions) & set(lent):
        return result
    # The rules are about the student's own source, helpers and all, if that can be read.
    inspected = second if failure.error_type == "CompileError" else build
    functions = [spec.function] if spec.function else verdict.functions
    broken, doubts = apply_rules(check, functions, inspected, context)
    if broken:
        return result
    carry_over_pause(second, build, context)
    flags = dict.fromkeys([*result.flags, *(printable(doubt, 300) for doubt in doubts)])
    return replace(_raised(result, spec, verdict, score), followed_through=lent, flags=tuple(flags))


def _without_unearned(
    verdict: Verdict,
    lent: tuple[str, ...],
    first: CheckResult,
    check: PlannedCheck,
    build: Build,
    context: Context,
) -> Verdict:
    """Fails again each test that a helper passes just by being there, as for its docstring.

    Such a test calls none of the work's functions, and passes even with a helper that raises.
    """
    if not isinstance(check, PlannedSuite):
        return verdict
    idle = {printable(test.id) for test in check.suite.tests if set(test.functions) <= {PROGRAM}}
    gained = {test.id for test in verdict.tests if test.id in idle and not test.failure}
    doubtful = [test for test in first.tests if test.id in gained and test.failure]
    if not doubtful:
        return verdict
    from grader.checks.suites.scoring import with_failures

    with ExitStack() as workers:
        loan = Loan(context.reference, lent, check.marked, workers, broken=True)
        tests = run_code(check, require(build, Lender).borrow(loan)[0], context.unexplained).tests
    passed = {test.id for test in tests if not test.failure}
    unearned = [test for test in doubtful if test.id in passed]
    return with_failures(verdict, unearned) if unearned else verdict


def _plainly_breaks_a_rule(check: PlannedCheck, build: Build) -> bool:
    """Tells whether a second run can be spared, since it could earn nothing."""
    spec = check.spec
    if not (check.has_cases and (spec.forbid or spec.require)):
        return False
    functions = [spec.function] if spec.function else sorted(check.marked)
    found = (
        violation
        for name in functions
        for violation in require(build, Rules).inspect(name, spec.forbid, spec.require)
    )
    return any(violation.certain for violation in found)


def _raised(result: CheckResult, spec: Check, verdict: Verdict, score: Decimal) -> CheckResult:
    if verdict.failure:
        return replace(result, status="partial", score=tidy(score))
    passed = outcome_of(spec, "passed", "", score)
    # The fingerprint is the first run's, since a named mistake must match on every check.
    return replace(
        passed, cases=verdict.total, cases_passed=verdict.total, fingerprint=result.fingerprint
    )
