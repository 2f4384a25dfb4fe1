"""Finds hidden cases that visible checks' workers still hold once the hidden tests are cut out.

A table or a data file may serve both kinds of test. It cannot be cut safely, since the reference
passing with less does not show that every student's mark would stay the same.
"""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.checks.suites.hidden_tests import RUNS_WITH_HIDDEN
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.shared_files import given_to_work, suite_files
from grader.core.values.decoding import decode_text
from grader.core.values.digest import short_digest
from grader.core.values.text import printable
from grader.planning.hidden_cases import HiddenCases
from grader.planning.observation import ObservingSandbox
from grader.planning.staff_files import private_paths
from grader.planning.staff_warnings import with_warning
from grader.planning.survey import survey
from grader.scheme.file import SchemeFile


def with_shared_cases_withheld(source: SchemeFile, context: Context) -> Plan:
    """Returns the plan, with only verdicts from visible tests whose files hold a hidden case."""
    plan = context.plan
    shared = {c.spec.id: dict(_shared_texts(c, context)) for c in plan.checks_of(PlannedSuite)}
    if not any(shared.values()):
        return plan
    holds = _case_finder({file for texts in shared.values() for file in texts}, source, context)
    withheld = {}
    for check in plan.checks_of(PlannedSuite):
        for file, text in shared[check.spec.id].items():
            if case := holds(file, text):
                why = f"its visible tests need {file}, which holds {case}"
                withheld[check.spec.id] = _with_verdicts_only(check, why)
                break
    return replace(plan, checks=tuple(withheld.get(check.spec.id, check) for check in plan.checks))


def _case_finder(
    files: set[str], source: SchemeFile, context: Context
) -> Callable[[str, str], str | None]:
    """Returns a function that describes a hidden case in the text of one of these files."""
    plan = context.plan
    if not suite_files(plan.scheme).sees_cases:
        return lambda file, text: "what hidden tests use"
    sharing = (check for check in plan.checks_of(PlannedSuite) if files & check.suite.files.keys())
    suites = replace(plan, checks=tuple(sharing))
    with ObservingSandbox(private_paths(source), context.sandbox.isolation) as sandbox:
        seen = survey(Context(suites, source.folder, sandbox, explain_fully=False), sandbox, ())
    cases = HiddenCases(seen, next(iter(context.reference.sources.values())))
    return lambda file, text: cases.found_in(text, seen.is_task_data(file), is_shared=True)


def _shared_texts(check: PlannedSuite, context: Context) -> Iterator[tuple[str, str]]:
    """Yields each file that the check's visible tests share with hidden ones, less its tests."""
    suite = check.suite
    if check.spec.hidden or not any(test.is_open for test in suite.tests):
        return
    secret = [other.suite for other in context.plan.checks_of(PlannedSuite) if not other.is_open]
    visible = suite.narrowed_to(suite.parts[0]) if suite.parts else suite
    names = {name for other in secret for name in other.files if name in visible.files}
    names -= {*given_to_work(visible, context), visible.settings}
    reader = suite_files(context.plan.scheme)
    code, tables = reader.code(visible), list(reader.tables(visible, ())) if names else []
    for name in sorted(names):
        if name in code:
            text = "\n".join(table.text for table in tables if table.file == name)
        else:
            text = decode_text(visible.files[name])
        if text:
            yield name, text


def _with_verdicts_only(check: PlannedSuite, why: str) -> PlannedSuite:
    """Hides why each test fails. The tests keep their workers and files, so no mark changes."""
    suite = check.suite
    tests = tuple(
        replace(test, hide_errors=test.hide_errors or RUNS_WITH_HIDDEN) for test in suite.tests
    )
    warning = printable(
        f"In `{check.spec.id}`, students get only verdicts: {why}. Give the hidden cases a name "
        "or a file of their own."
    )
    return replace(
        with_warning(check, warning),
        suite=replace(suite, tests=tests),
        cases_digest=short_digest((check.cases_digest, RUNS_WITH_HIDDEN)),
    )
