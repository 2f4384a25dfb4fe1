"""Runs the reference on a check, and records what it loads, what it opens and how it is called."""

import dataclasses
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from posixpath import basename
from typing import NamedTuple

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.project import for_file
from grader.checks.run import run_code
from grader.languages.protocol import journal
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Process
from grader.sandbox.sandbox import Sandbox

_SLOWDOWN = 10
"""Watching calls is slow, so the limits on time are this many times as long."""
_ENTRY = re.compile(re.escape(journal.START) + b"(.*?)" + re.escape(journal.END))

Value = str | int | float


class SeenCall(NamedTuple):
    """A call into the reference, with the numbers and strings that went in and came out."""

    function: str
    given: tuple[Value, ...]
    returned: tuple[Value, ...]


@dataclass
class Observation:
    libraries: set[str] = field(default_factory=set)
    """The installed top-level modules that its workers loaded."""
    opened_by_work: set[str] = field(default_factory=set)
    opened_by_tests: set[str] = field(default_factory=set)
    calls: set[SeenCall] = field(default_factory=set)

    def opens(self, name: str) -> bool:
        """Returns True if the file was opened, in whichever folder the worker had it."""
        opened = self.opened_by_work | self.opened_by_tests
        return any(f"/{path}".endswith(f"/{name}") for path in opened)


class ObservingSandbox(Sandbox):
    """A sandbox whose workers keep a journal while `observe` runs."""

    _observation: Observation | None = None
    _own_files: tuple[str, ...] = ()

    @property
    def can_hold(self) -> bool:
        """Returns False, since each check's journal must tell of the loading too."""
        return False

    def observe(self, check: PlannedCheck, staff: Context, calls: bool = False) -> Observation:
        """Runs the check. Without `calls` it is quicker, and credits every file to the work."""
        context = for_file(staff, check.spec.file)
        limits = check.limits
        roomy = dataclasses.replace(limits, seconds=_SLOWDOWN * limits.seconds, call_seconds=None)
        self._observation = observation = Observation()
        self._own_files = _names_in_workers(context) if calls else ()
        try:
            run_code(replace(check, limits=roomy), context.reference, context)
        finally:
            self._observation = None
        return observation

    def start(self, launch: Launch, limits: ResolvedLimits) -> Process:
        observation = self._observation
        if observation is None:
            return super().start(launch, limits)
        environment = {**launch.environment, journal.VARIABLE: json.dumps(self._own_files)}
        # Whatever the usual entry imports ahead of need would seem to be needed.
        entry = launch.lazy_entry or launch.entry
        launch = dataclasses.replace(launch, entry=entry, environment=environment)
        process = super().start(launch, limits)
        process.filter_printed = _JournalReader(observation).without_entries
        return process


def _names_in_workers(context: Context) -> tuple[str, ...]:
    files: Iterable[str] = (*context.reference.sources, context.plan.scheme.file)
    names = {basename(file) for file in files}
    return tuple(sorted(names | {name.replace(".ipynb", ".py") for name in names}))


class _JournalReader:
    """Takes the journal's entries out of what a worker prints."""

    def __init__(self, observation: Observation) -> None:
        self._observation, self._unfinished = observation, b""

    def without_entries(self, printed: bytes) -> bytes:
        printed = _ENTRY.sub(self._record, self._unfinished + printed)
        printed, start, rest = printed.partition(journal.START)
        self._unfinished = start + rest
        return printed

    def _record(self, entry: re.Match[bytes]) -> bytes:
        kind, detail = json.loads(entry[1])
        seen = self._observation
        if kind == "call":
            seen.calls.add(SeenCall(detail[0], tuple(detail[1]), tuple(detail[2])))
        elif kind == "library":
            seen.libraries.add(detail)
        else:
            (seen.opened_by_work if kind == "work opens" else seen.opened_by_tests).add(detail)
        return b""
