"""The frozen runs of a `stdin`, `runs` or `compare: __main__` check."""

from msgspec import Struct

from grader.checks.cases.plan import PlannedCases
from grader.checks.programs.inputs import RunInput
from grader.languages.protocol.runs import Transcript
from grader.scheme.checks import PROGRAM, CompareProgramCheck, RunsCheck, StdinCheck
from grader.scheme.runs import Roll, rolls_of

ProgramSpec = StdinCheck | RunsCheck | CompareProgramCheck


class RunCase(Struct, frozen=True, omit_defaults=True):
    run: RunInput
    expected: Transcript = Transcript()
    raises: str | None = None
    """The exception that a plain run must end with, whatever it prints."""

    @property
    def given(self) -> RunInput:
        return self.run

    @property
    def function(self) -> str:
        return PROGRAM

    @property
    def size(self) -> tuple[int, str]:
        return self.run.size


class PlannedRuns(PlannedCases, frozen=True, kw_only=True):
    spec: ProgramSpec
    cases: tuple[RunCase, ...] = ()
    unwanted: tuple[str, ...] = ()
    """The files that the runs read or write, so that a student's own copies are left out."""

    @property
    def rolls(self) -> list[Roll]:
        return [*rolls_of(self.spec.dice), *(roll for case in self.cases for roll in case.run.dice)]

    def is_plain(self, run: RunInput) -> bool:
        """Returns True if the run is only typed input, and no option changes how it is judged."""
        spec = self.spec
        options = spec.exact, spec.ignore, spec.contains, spec.matches, spec.rejects
        return run.files is None and not any(options) and spec.tolerance is None
