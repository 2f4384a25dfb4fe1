"""Follow-through marks: a check that fails is tried again with the reference's helpers lent.

The second run has some of the reference in it, so nothing but its mark is kept.
"""

from contextlib import ExitStack, suppress
from decimal import Decimal

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.plan import PlannedCheck
from grader.checks.programs.pauses import carry_over_pause
from grader.checks.run import outcome_of, partial_credit, run_code
from grader.checks.source_rules import apply_rules
from grader.checks.verdict import Verdict
from grader.core.errors import GraderError
from grader.core.results.model import CheckResult, tidy
from grader.core.values.text import printable
from grader.languages.base import NothingToMark, Program, Submission
from grader.languages.lending import CannotLend, Lender, Loan
from grader.languages.python.observable import ObservableProgram
from grader.languages.registry import language_of
from grader.scheme.model import PROGRAM, Check


def with_follow_through(
    result: CheckResult,
    check: PlannedCheck,
    submission: Submission,
    program: Program,
    context: Context,
) -> CheckResult:
    """Returns the result, with a higher mark if the check earns one once its helpers are right."""
    spec, failure = check.spec, result.failure
    if not spec.follow_through or not failure or failure.cause == "rule":
        return result
    if not context.has_reference:
        is_missing = failure.cause == "missing"
        return result if is_missing else replace(result, may_follow_through=spec.follow_through)
    if _plainly_breaks_a_rule(check, program):
        return result
    try:
        best = _tried_with(spec.follow_through, result, check, submission, program, context)
    except CannotLend as error:
        # That is our failure, so the mark without them cannot stand.
        cause = f"follow-through marks may be due, and could not be tried: {error}"
        raise GraderError(f"{cause}. Without them it earns {result.score}.") from error
    # The report tells the student to mend what was lent, so it must name none that is right.
    for helper in best.followed_through:
        if others := tuple(each for each in best.followed_through if each != helper):
            with suppress(CannotLend):
                fewer = _tried_with(others, result, check, submission, program, context)
                best = fewer if fewer.score >= best.score else best
    return best


def _tried_with(
    helpers: tuple[str, ...],
    result: CheckResult,
    check: PlannedCheck,
    submission: Submission,
    program: Program,
    context: Context,
) -> CheckResult:
    """Runs the check with these helpers lent, and returns `result` unless that earns more."""
    spec, failure = check.spec, result.failure
    assert failure
    try:
        with ExitStack() as workers:
            second, lent = _lend(helpers, check, submission, program, context, workers)
            if not lent:
                return result
            verdict = run_code(check, second, context.unexplained)
            verdict = _without_unearned(verdict, lent, result, check, program, context)
    except NothingToMark:
        return result
    score = partial_credit(spec, verdict) if verdict.failure else spec.marks
    # A test may go another way than it did with the reference, and call a helper itself.
    if (verdict.failure and score <= result.score) or set(verdict.functions) & set(lent):
        return result
    # The rules are about the student's own source, helpers and all, if that can be read.
    inspected = second if failure.error_type == "CompileError" else program
    functions = [spec.function] if spec.function else verdict.functions
    broken, doubts = apply_rules(check, functions, inspected)
    if broken:
        return result
    carry_over_pause(second, program, context)
    flags = dict.fromkeys([*result.flags, *(printable(each, 300) for each in doubts)])
    return replace(_raised(result, spec, verdict, score), followed_through=lent, flags=tuple(flags))


def _without_unearned(
    verdict: Verdict,
    lent: tuple[str, ...],
    first: CheckResult,
    check: PlannedCheck,
    program: Program,
    context: Context,
) -> Verdict:
    """Fails again each test that a helper passes just by being there, as for its docstring.

    Such a test calls none of the work's functions, and passes even with a helper that raises.
    """
    if not check.suite:
        return verdict
    idle = {printable(test.id) for test in check.suite.tests if set(test.functions) <= {PROGRAM}}
    gained = {test.id for test in verdict.tests if test.id in idle and not test.failure}
    doubtful = [test for test in first.tests if test.id in gained and test.failure]
    if not doubtful:
        return verdict
    from grader.checks.suites.scoring import with_failures
    from grader.languages.python.edits.lending import lend, with_helpers_broken

    reference = context.reference
    assert isinstance(program, ObservableProgram) and isinstance(reference, ObservableProgram)
    broken, _ = lend(program, with_helpers_broken(reference, lent), lent, check.marked)
    tests = run_code(check, broken, context.unexplained).tests
    passed = {test.id for test in tests if not test.failure}
    unearned = [test for test in doubtful if test.id in passed]
    return with_failures(verdict, unearned) if unearned else verdict


def _plainly_breaks_a_rule(check: PlannedCheck, program: Program) -> bool:
    """Tells whether a second run can be spared, since it could earn nothing."""
    spec = check.spec
    if not (check.cases and (spec.forbid or spec.require)):
        return False
    functions = [spec.function] if spec.function else sorted(check.marked)
    found = (
        each for name in functions for each in program.inspect(name, spec.forbid, spec.require)
    )
    return any(each.certain for each in found)


def _lend(
    helpers: tuple[str, ...],
    check: PlannedCheck,
    submission: Submission,
    program: Program,
    context: Context,
    workers: ExitStack,
) -> tuple[Program, tuple[str, ...]]:
    language = language_of(submission, context.assignment)
    if not isinstance(language, Lender):
        raise CannotLend(f"no helper can be lent in {language.name}")
    loan = Loan(
        helpers=helpers,
        marked=check.marked,
        submission=submission,
        program=program,
        reference=context.reference,
        assignment=context.assignment,
        sandbox=context.sandbox,
        workers=workers,
    )
    return language.lend(loan)


def _raised(result: CheckResult, spec: Check, verdict: Verdict, score: Decimal) -> CheckResult:
    if verdict.failure:
        return replace(result, status="partial", score=tidy(score))
    passed = outcome_of(spec, "passed", "", score)
    # The fingerprint is the first run's, since a named mistake must match on every check.
    return replace(
        passed, cases=verdict.total, cases_passed=verdict.total, fingerprint=result.fingerprint
    )
