"""The frozen calls of an `examples` or `compare` check."""

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from grader.checks.cases.plan import PlannedCases
from grader.core.values.wire import Wire
from grader.languages.protocol.worker import Call, calls_request
from grader.scheme.checks import CompareCheck, ExamplesCheck
from grader.scheme.runs import Roll, rolls_of

CallsSpec = ExamplesCheck | CompareCheck


class CallCase(Struct, frozen=True, omit_defaults=True):
    call: Call
    value: Wire = None
    raises: str | None = None
    arguments: list[Wire] | None = None
    """What the arguments must be after the call."""
    printed: str | None = None
    """What the call must print, if that counts."""

    @property
    def given(self) -> Call:
        return self.call

    @property
    def function(self) -> str:
        return self.call.function

    @property
    def size(self) -> tuple[int, str]:
        return self.call.size


class PlannedCalls(PlannedCases, frozen=True, kw_only=True):
    spec: CallsSpec
    cases: tuple[CallCase, ...] = ()
    shape_only: bool = False
    """Each case holds its value's `Shape`, in place of the value."""
    recursive: tuple[str, ...] = ()
    """Under `require: recursion`, the functions whose cases are seen to call for it."""

    @property
    def rolls(self) -> list[Roll]:
        return rolls_of(self.spec.dice)

    @cached_property
    def request(self) -> bytes:
        """Returns the request for all of the cases, which is encoded once for the whole class."""
        return self.request_for([case.call for case in self.cases])

    def request_for(self, calls: Sequence[Call]) -> bytes:
        spec = self.spec
        arguments, prints = spec.arguments != "ignored", spec.prints != "ignored"
        dice = {"dice": self.rolls} if spec.dice else {}
        return calls_request(calls, arguments=arguments, prints=prints, take=spec.take, **dice)
