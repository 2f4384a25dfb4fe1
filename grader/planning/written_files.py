"""Keeps the reference's own output, left over from a trial run, out of the provided files.

With such a file in its folder, work that writes nothing would seem to have written the answer.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from grader.checks.cases.plan import PlannedCases
from grader.checks.context import Context
from grader.checks.planned import PlannedCheck
from grader.checks.project import for_file
from grader.checks.run import run_code
from grader.checks.scripted.plan import PlannedScript
from grader.checks.suites.plan import PlannedSuite
from grader.core.errors import GraderError
from grader.languages.api import NothingToMark
from grader.sandbox.channel import Launch
from grader.sandbox.process import Process
from grader.sandbox.sandbox import Sandbox
from grader.scheme.file import SchemeFile

_LONG_AGO = 1_000_000_000
"""The time given to a watched file, so that writing even the same bytes again shows."""
_CODE = (".py", ".ipynb")
_COPES_WITH_ABSENCE = re.compile(
    rb"exists|is_?file|listdir|iterdir|glob\(|access\(|except|suppress"
)
_WRITES = re.compile(rb"write|dump|save|\.to_?[a-z]|connect|copy|shelve|file ?=")
"""Code that lacks either kind of word keeps no cache, and is spared the runs that look for one."""

Writes = dict[str, set[bytes]]
"""For each provided file that was written, what each worker left in it."""


class WriteWatcher:
    """Sees from outside the sandbox which of the provided files are written."""

    def __init__(self, provided: Collection[str], sandbox: Sandbox) -> None:
        self._provided, self._sandbox = set(provided), sandbox
        self._names: dict[str, str] = {}
        """The name of each provided file, by its path in a worker's folder."""

    @contextmanager
    def watching(self) -> Iterator[Writes]:
        writes: Writes = {}
        self._sandbox.on_start = partial(self._started, writes) if self._provided else None
        try:
            yield writes
        finally:
            self._sandbox.on_start = None

    def _started(self, writes: Writes, launch: Launch, process: Process) -> None:
        for path in launch.files:
            # In a project, provided files lie beside the module that is marked.
            parts = path.split("/")
            endings = ("/".join(parts[start:]) for start in range(len(parts)))
            if name := next((ending for ending in endings if ending in self._provided), None):
                self._names[path] = name
                if not process.is_fork:  # Or else what the loading wrote would be forgotten.
                    with suppress(OSError):
                        os.utime(Path(process.folder, path), (_LONG_AGO, _LONG_AGO))
        process.on_close = partial(self._ended, writes, Path(process.folder))

    def _ended(self, writes: Writes, folder: Path) -> None:
        for path, name in self._names.items():
            file = folder / path
            with suppress(OSError):
                if file.is_file() and not file.is_symlink() and file.stat().st_mtime != _LONG_AGO:
                    writes.setdefault(name, set()).add(file.read_bytes())


def outputs_among_provided(
    source: SchemeFile, whole: Context, watcher: WriteWatcher, writes: Mapping[str, Writes]
) -> list[str]:
    """Names the provided files that the reference makes for itself, and does not need.

    `writes` is what the reference wrote in each check that has been planned. A file that it only
    updates, such as a database, is an input. Raises `InputError` for one that is both.
    """
    checks = [check for check in whole.plan.checks if check.spec.id in writes]
    made_by_suites = {name for c in whole.plan.checks_of(PlannedSuite) for name in c.suite.outputs}
    outputs: list[str] = []
    for name in sorted({name for check in checks for name in writes[check.spec.id]}):
        without = _without([*outputs, name], whole)
        with watcher.watching() as afresh:
            readers = [check for check in checks if not _passes(check, whole, without)]
        before = set[bytes]().union(*(written.get(name, ()) for written in writes.values()))
        made, given = afresh.get(name, set()), whole.plan.provided[name]
        if given and not readers and (made == before or name in made_by_suites):
            outputs.append(name)
        elif given and readers and given in made:
            reader = readers[0].spec.id
            cause = f"{name} is the reference's own output, and the check `{reader}` reads it"
            advice = (
                "Work that wrote nothing would seem to have written it. Take it out of `provide`, "
                "and have that check read a copy under another name."
            )
            raise source.locations.error(("provide",), cause, advice)
    _refuse_caches(source, whole, watcher, writes)
    return outputs


def _refuse_caches(
    source: SchemeFile, whole: Context, watcher: WriteWatcher, writes: Mapping[str, Writes]
) -> None:
    """Refuses a provided file that the reference makes only when it is absent, as a cache is."""
    provided = whole.plan.provided
    code = {**whole.staff_submission(whole.reference_path).files, **provided}
    text = b"\n".join(data for name, data in code.items() if name.endswith(_CODE))
    if not (_COPES_WITH_ABSENCE.search(text) and _WRITES.search(text)):
        return
    written = {name for by_name in writes.values() for name in by_name}
    names = [n for n in provided if provided[n] and n not in written and not n.endswith(_CODE)]
    for check in whole.plan.checks:
        if check.spec.id not in writes or not isinstance(check, PlannedCases | PlannedScript):
            continue
        if name := _made_when_absent(names, check, whole, watcher):
            cause = f"{name} is the reference's own output, which it makes when the file is absent"
            advice = (
                "Work that only read it would seem to have worked it out. Take it out of "
                "`provide`. If students are meant to have it, stop the reference from making it."
            )
            raise source.locations.error(("provide",), cause, advice)


def _made_when_absent(
    names: list[str], check: PlannedCheck, whole: Context, watcher: WriteWatcher
) -> str | None:
    """Finds one of the files that the reference makes again, just as provided, if it is missing.

    The files are withheld together, and then by halves if the reference needs any of them.
    """
    if not names:
        return None
    provided = whole.plan.provided
    with watcher.watching() as afresh:
        passes = _passes(check, whole, _without(names, whole))
    if remade := [name for name in names if provided[name] in afresh.get(name, ())]:
        return remade[0]
    if passes or len(names) == 1:
        return None
    halves = names[: len(names) // 2], names[len(names) // 2 :]
    return next(filter(None, (_made_when_absent(h, check, whole, watcher) for h in halves)), None)


def _without(names: Collection[str], whole: Context) -> Context:
    rest = {name: data for name, data in whole.plan.provided.items() if name not in names}
    return Context(replace(whole.plan, provided=rest), whole.folder, whole.sandbox, False)


def _passes(check: PlannedCheck, whole: Context, without: Context) -> bool:
    """Runs the reference with fewer files, and judges it by the answers that it gave with all."""
    fewer = for_file(without, check.spec.file)
    judging = for_file(whole, check.spec.file) if check.has_cases else fewer
    try:
        return run_code(check, fewer.reference, judging).failure is None
    except (NothingToMark, GraderError):
        return False
