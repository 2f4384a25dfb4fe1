"""What a run of `grade` was given, which its marks folder remembers for the next run."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from msgspec import Struct

from grader.core.errors import InputError
from grader.core.results.model import Results
from grader.core.results.origin import TIMED_BY_ROSTER
from grader.core.values.text import some_of
from grader.marking.intake.entry import Entry

OPTIONAL = ("roster", "before", "encoding")


@dataclass(frozen=True)
class Inputs:
    scheme: Path
    submissions: Path
    roster: Path | None = None
    before: datetime | None = None
    encoding: str | None = None


class LastRun(Struct, frozen=True, omit_defaults=True):
    """Paths are from the marks folder, so that a course can be moved as a whole."""

    scheme: str = ""
    submissions: str = ""
    roster: str = ""
    before: datetime | None = None
    zone: str = ""
    """The name of `before`'s time zone, of which JSON keeps only the offset."""
    encoding: str | None = None
    unknown: tuple[str, ...] = ()
    """The options that an earlier grader used, and did not record."""

    @classmethod
    def of(cls, inputs: Inputs, out: Path) -> "LastRun":
        scheme, submissions = _from(out, inputs.scheme), _from(out, inputs.submissions)
        roster = _from(out, inputs.roster) if inputs.roster else ""
        zone = getattr(inputs.before and inputs.before.tzinfo, "key", "")
        return cls(scheme, submissions, roster, inputs.before, zone, inputs.encoding)


@dataclass(frozen=True)
class Request:
    """What was typed. Whatever is left out is taken from the last run, unless it is `forgotten`."""

    scheme: Path | None = None
    submissions: Path | None = None
    roster: Path | None = None
    before: datetime | None = None
    encoding: str | None = None
    forgotten: Collection[str] = ()

    def scheme_for(self, last: LastRun, out: Path) -> Path:
        return self.scheme or _remembered(last.scheme, "scheme", out)

    def completed(self, last: LastRun, out: Path) -> Inputs:
        reused = {name for name in OPTIONAL if not getattr(self, name)} - set(self.forgotten)
        for name in reused.intersection(last.unknown):
            cause = f"its last run had --{name}, and an earlier grader did not record it"
            raise InputError(cause, f"Give --{name} again, or add --forget {name}.", out)
        roster, before, encoding = self.roster, self.before, self.encoding
        if "roster" in reused and last.roster:
            roster = _remembered(last.roster, "--roster", out)
        if "before" in reused and last.before:
            before = last.before.astimezone(ZoneInfo(last.zone)) if last.zone else last.before
        if "encoding" in reused:
            encoding = last.encoding
        submissions = self.submissions or _remembered(last.submissions, "download", out)
        return Inputs(self.scheme_for(last, out), submissions, roster, before, encoding)

    def taken_from_last_run(self, inputs: Inputs) -> list[str]:
        """Lists the inputs that were not typed, as they would be."""
        return [
            f"--{name} {value}" if name in OPTIONAL else str(value)
            for name, value in vars(inputs).items()
            if value and not getattr(self, name)
        ]


def is_same_path(remembered: str, path: Path, out: Path) -> bool:
    return remembered == _from(out, path)


def refuse_old_times(previous: Results, work: Iterable[tuple[Entry, str]], roster: Path) -> None:
    """Refuses a roster that gave the last run its times, and has no new time for new work.

    `work` is each entry with its version. An earlier attempt's time would spare it a late penalty.
    """
    times = {
        result.id: result.origin.submitted
        for result in previous.submissions
        if result.origin and result.origin.source in TIMED_BY_ROSTER
    }
    if not any(times.values()):
        return
    marked = {(result.id, result.version) for result in previous.submissions}
    untimed = [
        entry.id
        for entry, version in work
        if (entry.id, version) not in marked
        and entry.origin
        and entry.origin.submitted in (None, times.get(entry.id))
    ]
    if untimed:
        cause = f"it is the last run's roster, with no new time for new work: {some_of(untimed)}"
        advice = "Give a new copy as --roster. If its times are right, give this one."
        raise InputError(cause, advice, roster)


def _from(out: Path, path: Path) -> str:
    """Returns the way to a path. A link keeps its name, since a scheme's files are beside it."""
    place = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    with suppress(ValueError):  # On Windows it may be on another drive.
        place = Path(os.path.relpath(place, out.resolve()))
    return os.fsencode(place.as_posix()).decode(errors="replace")


def _remembered(name: str, what: str, out: Path) -> Path:
    if not name:
        advice = "Give both: grader grade SCHEME SUBMISSIONS --out DIR"
        raise InputError(f"it has no record of an earlier run's {what}", advice, out)
    path = Path(os.path.normpath(out.resolve() / name))
    if not path.exists():
        advice = "Give it again" + (", or add --forget roster." if what == "--roster" else ".")
        raise InputError(f"the last run's {what} is no longer at {path}", advice, out)
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
