"""What the reference is seen to do in each check, on the public side and on the hidden side."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from posixpath import basename

from msgspec.structs import replace

from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.calls.values import arguments_of, plain
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.programs.plan import PlannedRuns, RunCase
from grader.checks.suites.plan import PlannedSuite
from grader.languages.protocol.journal import values_in
from grader.planning.observation import Observation, ObservingSandbox, SeenCall
from grader.scheme.checks import PROGRAM


@dataclass
class Side:
    """Some checks, and what was seen of each, by id."""

    checks: list[PlannedCheck] = field(default_factory=list)
    seen: dict[str, Observation] = field(default_factory=dict)

    def opens(self, name: str) -> bool:
        return any(observation.opens(name) for observation in self.seen.values())

    def names(self, name: str) -> bool:
        """Returns True if the tests read the file, or a case tells the reference to."""
        if not self.opens(name):
            return False
        file = basename(name)
        if any(file in map(basename, seen.opened_by_tests) for seen in self.seen.values()):
            return True
        calls = (call for check in self.checks for call in self.calls_of(check))
        return any(file in str(value) for call in calls for value in call.given)

    def calls_of(self, check: PlannedCheck) -> Iterator[SeenCall]:
        """Yields a check's frozen cases, and the calls that its tests were seen to make."""
        if isinstance(check, PlannedRuns):
            yield from (seen for case in check.cases for seen in _seen_in_run(case))
        elif isinstance(check, PlannedCalls):
            yield from map(_seen_in_call, check.cases)
        yield from sorted(self.seen[check.spec.id].calls, key=repr)


def _seen_in_run(case: RunCase) -> Iterator[SeenCall]:
    answer = tuple(values_in(case.expected.output))
    yield SeenCall(PROGRAM, (*case.run.args, case.run.stdin), answer)
    for data in (case.run.files or {}).values():
        yield SeenCall(PROGRAM, (data.decode(errors="replace"),), ())


def _seen_in_call(case: CallCase) -> SeenCall:
    args, kwargs = arguments_of(case.call)
    given = () if case.call.is_variable else tuple(values_in([args, *kwargs.values()]))
    return SeenCall(case.call.function, given, tuple(values_in(plain(case.value))))


@dataclass(frozen=True)
class Survey:
    public: Side
    hidden: Side

    def is_task_data(self, name: str) -> bool:
        """Returns True if the reference itself opens a file of this name."""
        seen = *self.public.seen.values(), *self.hidden.seen.values()
        return any(basename(name) in map(basename, one.opened_by_work) for one in seen)


def survey(staff: Context, sandbox: ObservingSandbox, withheld: Collection[str]) -> Survey:
    """Runs every check. The cases of a `withheld` one are neither public nor hidden."""
    public, hidden = Side(), Side()
    for check in staff.plan.checks:
        if check.spec.hidden:
            hidden.checks.append(check)
        elif isinstance(check, PlannedSuite) and not all(t.is_open for t in check.suite.tests):
            hidden.checks.append(check)
            for part in map(check.suite.narrowed_to, check.suite.parts):
                if all(test.is_open for test in part.tests):
                    public.checks.append(replace(check, suite=part))
        elif check.spec.id not in withheld:
            public.checks.append(check)
    for side in public, hidden:
        for check in side.checks:
            # Frozen cases are known already, and only a secret makes the others worth finding.
            calls = check.has_tests and bool(hidden.checks)
            side.seen[check.spec.id] = sandbox.observe(check, staff, calls)
    return Survey(public, hidden)
