"""Whether a `suite` or `doctests` check can go to students, who can read all of its tests."""

from pathlib import Path
from posixpath import normpath

from grader.checks.kinds import kind_of
from grader.checks.plan import Plan
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.shared_files import suite_files
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.targets import Test, tests_named_in


def why_secret(suite: FrozenSuite, plan: Plan, folder: Path) -> str | None:
    public = [Test.parse(target) for target in suite.targets]
    support = plan.scheme.support and normpath(plan.scheme.support)
    for check in (check for check in plan.checks if check.spec.hidden):
        spec = check.spec
        parts = [suite_files(plan.scheme).expanded(test, folder) for test in tests_named_in(spec)]
        if isinstance(check, PlannedSuite) and check.suite.docstrings:
            parts += [[Test.parse(target)] for target in check.suite.targets]
        for part in parts:
            if all(any(_includes(ours, theirs) for ours in public) for theirs in part):
                return f"it has {part[0]}, which belongs to the hidden check `{spec.id}`"
        if support in suite.files and kind_of(spec).support_names:
            return f"it imports {support}, which the hidden check `{spec.id}` uses"
    for test in suite.tests:
        if not test.is_open:
            return f"it has {test.id}, which is kept from students"
    return None


def shared_with_hidden(suite: FrozenSuite, plan: Plan) -> set[str]:
    """Names the helpers and data that a hidden suite also uses."""
    hidden = [check.suite for check in plan.checks_of(PlannedSuite) if check.spec.hidden]
    return {
        name
        for name, data in suite.files.items()
        if data
        and name != suite.settings
        and any(other.files.get(name) == data for other in hidden)
    }


def _includes(ours: Test, theirs: Test) -> bool:
    # The parameters of one test stand together in its source.
    outer, inner = (test.name.partition("[")[0] for test in (ours, theirs))
    return ours.file == theirs.file and (not outer or f"{inner}::".startswith(f"{outer}::"))
