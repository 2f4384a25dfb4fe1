"""A scheme with its cases frozen and the reference's answers filled in. Everyone gets the same."""

from decimal import Decimal

from msgspec import Struct

from grader.checks.suites.frozen import FrozenSuite
from grader.core.results.model import CheckInfo, total
from grader.core.values.data import Crossing
from grader.core.values.wire import Wire
from grader.languages.protocol.transcript import Transcript
from grader.languages.protocol.worker import Call
from grader.sandbox.channel import ResolvedLimits
from grader.scheme.model import Check, Scheme


class Case(Struct, frozen=True, omit_defaults=True):
    call: Call
    value: Wire = None
    raises: str | None = None
    arguments: list[Wire] | None = None
    """What they must be after the call."""
    printed: str | None = None
    """What the call must print, if that counts."""
    transcript: Transcript | None = None
    """The reference's run of a whole program, where more counts than its plain output."""
    exits_with_error: bool = False
    """Whether the reference's program does. It is set only where there is no `transcript`."""

    def __repr__(self) -> str:
        # Stored results hold a hash of this text, so a later field is in it only when it is set.
        names = ["call", "value", "raises", "arguments", "printed", "transcript"]
        names += ["exits_with_error"] if self.exits_with_error else []
        return f"Case({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"


class PlannedCheck(Struct, frozen=True):
    spec: Check
    bounds: ResolvedLimits
    cases: tuple[Case, ...] = ()
    cases_digest: str = ""
    absent: tuple[str, ...] = ()
    """Attributes that its tests ask for and that the reference does not have either."""
    lazy: bool = False
    """Whether a generator waits to be drawn from. Stored tests may need it run when it is made."""
    crossing: Crossing = "none"
    modules: tuple[str, ...] = ()
    """Those that the types of its arguments come from."""
    suite: FrozenSuite | None = None
    warnings: tuple[str, ...] = ()
    """For staff: what planning found that does not stop marking."""
    unwanted: tuple[str, ...] = ()
    """Files that its runs read or write, so that a student's own copies are left out."""
    draws: tuple[str, ...] = ()
    """The ways in which the reference draws the check's dice."""
    looked_up: tuple[str, ...] = ()
    """The names that a `pytest` check's tests took from the reference."""
    recursive: tuple[str, ...] = ()
    """Under `require: recursion`, the functions whose cases are seen to call for it."""
    variables: tuple[str, ...] = ()
    """Those of `looked_up` that are neither functions nor classes."""
    items_only: bool = True
    """Whether a generator, range, deque or view is taken for a list, and an exit status ignored.

    It is so in stored bundles, whose cases do not say which the reference gave, and in a `pytest`
    check whose tests compare the reference's own generator with a list.
    """

    @property
    def marked(self) -> frozenset[str]:
        """Names the functions and classes that the check itself calls."""
        called = {case.call.function for case in self.cases}
        called.update(self.suite.functions if self.suite else (), self.looked_up)
        return frozenset(filter(None, [*called, self.spec.function]))

    @property
    def info(self) -> CheckInfo:
        spec = self.spec
        return CheckInfo(spec.id, spec.label, total([spec.marks]), spec.hidden, self.cases_digest)


class KnownMistake(Struct, frozen=True):
    """A misconception, reduced to how it answers: its source is not needed again."""

    name: str
    hint: str
    fingerprints: dict[str, str]
    """By check id; empty where it is right on every case."""


class FilePlan(Struct, frozen=True):
    """How one file of a project is found and loaded. Hidden checks have had their say in it."""

    functions: tuple[str, ...]
    starter: str
    load_seconds: float
    whole_program: bool


class Plan(Struct, frozen=True):
    scheme: Scheme
    checks: tuple[PlannedCheck, ...]
    functions: frozenset[str]
    provided: dict[str, bytes]
    starter: str
    mistakes: tuple[KnownMistake, ...] = ()
    has_tests: bool = False
    files_read: tuple[str, ...] = ()
    """What staff code imported or opened while it was planned, by paths from the scheme."""
    files: dict[str, FilePlan] = {}
    """Each that has a check, if the checks are on more than the scheme's own file."""
    outputs: tuple[str, ...] = ()
    """The files under `provide` that the reference writes, and so are not in `provided`."""

    @property
    def load_seconds(self) -> float:
        """Returns what top-level code may take: as long as the slowest call that is allowed."""
        return max(check.bounds.call_seconds or check.bounds.seconds for check in self.checks)

    def strict_types(self, spec: Check) -> bool:
        return self.scheme.strict_types if spec.strict_types is None else spec.strict_types

    @property
    def max_score(self) -> Decimal:
        return total(check.spec.marks for check in self.checks)
