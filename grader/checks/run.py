"""One check of any kind, from a verdict to a mark."""

import re
from collections.abc import Iterable
from decimal import Decimal

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.files_kind import FilesKind, Work
from grader.checks.kinds import kind_of
from grader.checks.migrations import former_groups
from grader.checks.planned import PlannedCheck
from grader.checks.shares import share
from grader.checks.source_rules import apply_rules
from grader.checks.verdict import Verdict
from grader.core.results.groups import group_id_from_wording
from grader.core.results.model import CheckResult, CheckStatus, Failure, Finding, tidy
from grader.core.values.text import printable
from grader.languages.api import Build
from grader.scheme.checks import Check

_MOST_FINDINGS = 200
_NEEDS_SCREEN = (
    "the work seems to need a window, and marking has no screen. Consider marking it by hand."
)
# With no number, it is an error that the work raised itself.
_REFUSED = re.compile(
    r"PermissionError: \[Errno \d+\]|.*(Read-only file|Network is unreachable|name resolution)"
    r"|.*cross-device link"
)


def run_check(check: PlannedCheck, build: Build, context: Context) -> CheckResult:
    """Runs the check, applies its source rules, and gives its mark."""
    spec = check.spec
    verdict = run_code(check, build, context)
    score = partial_credit(spec, verdict)
    failure, fingerprint = verdict.failure, verdict.fingerprint
    functions = [spec.function] if spec.function else verdict.functions
    broken, doubts = apply_rules(check, functions, build, context)
    if failure and (screenless := build.explain_missing_display(failure)):
        failure, doubts = screenless, [*doubts, f"{spec.id}: {_NEEDS_SCREEN}"]
    if broken:
        if failure is None or score or verdict.tests:
            failure, fingerprint = replace(broken, variant=broken.mistake), fingerprint or "rule"
        elif not failure.never_ran:
            summary = f"{failure.summary} Also, {broken.summary}"
            variant = failure.variant + broken.mistake
            failure = replace(failure, summary=summary, self_evident=False, variant=variant)
        score = Decimal(0)
    if failure is None:
        result = outcome_of(spec, "passed", verdict.remark, spec.marks)
    else:
        notes = [_lost_cell_note(check.options.cell, build), _out_of_reach_note(failure)]
        result = failed(spec, failure, score, " ".join(filter(None, notes)))
        # One failure stands for a whole suite, and staff should hear of the others too.
        notes += [_out_of_reach_note(test.failure) for test in verdict.tests if test.failure]
        doubts = [*doubts, *(f"{spec.id}: {note}" for note in dict.fromkeys(notes) if note)]
    if verdict.fingerprint:
        result = replace(result, former_groups=former_groups(spec.id, verdict, failure))
    return replace(
        result,
        cases=verdict.total,
        cases_passed=verdict.passed,
        tests=verdict.tests,
        fingerprint=fingerprint,
        flags=tuple(printable(flag, 300) for flag in (*verdict.flags, *doubts)),
    )


def run_on_files(check: PlannedCheck, work: Work, context: Context) -> CheckResult:
    """Runs a check that reads the files as they were handed in, and gives its mark."""
    spec, kind = check.spec, kind_of(check.spec)
    assert isinstance(kind, FilesKind)
    verdict = kind.run_on(check, work, context)
    if verdict.failure:
        result = failed(spec, verdict.failure, partial_credit(spec, verdict))
        result = replace(result, hint="" if verdict.failure.cause == "missing" else spec.hint)
    else:
        result = outcome_of(spec, "passed", verdict.remark, spec.marks)
    findings = verdict.findings[:_MOST_FINDINGS]
    if more := len(verdict.findings) - len(findings):
        findings += (Finding(f"There are {more} more."),)
    return replace(result, findings=findings, flags=verdict.flags)


def run_code(check: PlannedCheck, build: Build, context: Context) -> Verdict:
    """Runs the check without its source rules."""
    kind, cell = kind_of(check.spec), check.options.cell
    verdict = kind.run(check, build, context)
    # The student may have finished the answer in cells of their own.
    if verdict.failure and cell and build.has_added_cells(cell):
        longer = replace(check, options=replace(check.options, added_cells=True))
        later = kind.run(longer, build, context)
        if later.passed > verdict.passed:
            flag = f"{check.spec.id}: marked after the cells that follow on from `{cell}`."
            return replace(later, flags=(*later.flags, flag))
    return verdict


def _lost_cell_note(cell: str | None, build: Build) -> str:
    """Says that the whole notebook was run, since a later cell may be what spoilt the answer."""
    if not cell or not build.lacks_cell(cell):
        return ""
    return f"The notebook has no cell called `{cell}`, so it was checked after its last cell."


def _out_of_reach_note(failure: Failure) -> str:
    """Says so if a failure may come of something that the work has at home, and not here."""
    if _REFUSED.match(failure.raised):
        return (
            "Marking may have refused something that works elsewhere: code cannot use files "
            "outside its own folder, or the network."
        )
    return ""


def partial_credit(spec: Check, verdict: Verdict) -> Decimal:
    """Returns what a check earns if it does not pass whole."""
    if verdict.points:
        return share(spec.marks, *verdict.points)
    return share(spec.marks, verdict.passed, verdict.total) if spec.partial else Decimal(0)


def outcome_of(
    spec: Check, status: CheckStatus, message: str, score: Decimal = Decimal(0)
) -> CheckResult:
    score, marks = tidy(score), tidy(spec.marks)
    return CheckResult(
        spec.id, status, score, marks, message, spec.label, spec.hidden, extra=spec.extra
    )


def skipped_for(spec: Check, earlier: Iterable[CheckResult]) -> CheckResult | None:
    """Returns the result of a check that is not tried, if one that it `needs` has not passed."""
    for other in earlier:
        if other.id in spec.needs and other.status != "passed":
            message = f"This was not tried, because `{other.title}` must pass first."
            return outcome_of(spec, "skipped", message)
    return None


def failed(
    spec: Check, failure: Failure, score: Decimal = Decimal(0), note: str = ""
) -> CheckResult:
    former = group_id_from_wording(spec.id, failure.summary)
    if note:
        failure = replace(failure, summary=f"{failure.summary} {note}", self_evident=False)
    details = {
        "command": failure.command,
        "input": failure.stdin,
        "expected": failure.expected,
        "returned": failure.returned,
        "raised": failure.raised,
        "test": failure.test_code,
        "compared": " with ".join(failure.compared),
    }
    if point := failure.difference:
        if failure.compared:
            details["compared"] = f"{point.first} with {point.second}"
        else:
            details |= {"expected": str(point.first), "returned": str(point.second)}
    if tables := failure.tables:
        details |= {
            "expected": str(tables.expected),
            "returned": f"{tables.returned}\n{tables.note}",
        }
    if failure.is_variable:
        details = {"yours" if k == "returned" else k: v for k, v in details.items()}
    lines = [failure.summary, failure.call, *(f"  {k}  {v}" for k, v in details.items() if v)]
    message = "\n".join(filter(None, [*lines, point.note if point else "", failure.diff]))
    result = outcome_of(spec, "partial" if score else "failed", message, score)
    # A hint is about getting the answer right, and would mislead where that was not the trouble.
    hint = "" if failure.cause in ("missing", "rule") else spec.hint
    return replace(result, failure=failure, hint=hint, former_groups=(former,))
