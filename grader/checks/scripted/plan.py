"""What planning has learnt by running a `pytest` check's tests on the reference."""

from grader.checks.planned import PlannedCheck
from grader.scheme.checks import ScriptedCheck


class PlannedScript(PlannedCheck, frozen=True, kw_only=True):
    has_tests = True

    spec: ScriptedCheck
    looked_up: tuple[str, ...] = ()
    """The names that the tests took from the reference."""
    variables: tuple[str, ...] = ()
    """The names in `looked_up` that are neither functions nor classes."""
    absent: tuple[str, ...] = ()
    """The attributes that the tests ask for, and that the reference does not have either."""
    arrays: bool = True
    """Whether the reference gave the tests an array. If not, a student's reaches them as a list."""
    own_arrays: bool = True
    """Whether an array that a test passed comes back as that very array, for `is` to notice."""
    recursive: tuple[str, ...] = ()
    """Under `require: recursion`, a function whose tests are seen to call for it."""

    @property
    def called(self) -> tuple[str, ...]:
        return self.looked_up
