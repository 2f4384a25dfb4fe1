"""Runs a whole program, in a fresh process and a fresh folder for each input.

A worker may put notes between the bytes of the output, which the student could forge. The most
that one can win by that is the check's whole time for each input.
"""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.cases.judge import Runner
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.plan import PlannedRuns
from grader.languages.api import Build
from grader.languages.capabilities.base import require
from grader.languages.capabilities.running import Command
from grader.languages.protocol.marks import NOTE, PRESS_ENTER, PROMPT_END, PROMPT_START
from grader.languages.protocol.runs import RunRequest, RunResult, Transcript, changed_files
from grader.languages.protocol.worker import CRASH, Raised, Worker, with_fixed_folder
from grader.sandbox import scratch
from grader.sandbox.process import Budget, Process, Stopped
from grader.scheme.runs import rolls_of

RunOutcome = RunResult | Stopped
_NOTES = re.compile(re.escape(NOTE) + rb"(.*)\n")
_READ = PROMPT_START + PROMPT_END
_KEPT_ERRORS = 4000


class _Note(Struct, frozen=True):
    raised: Raised | None = None
    limit: Literal["memory", "scratch"] | None = None
    missing: list[str] | None = None
    ran_out: bool = False
    pause: tuple[str, int] | None = None
    """The file and line of a read past the end that only waits."""
    import_seconds: float = 0
    drew: str = ""


_Pause = tuple[tuple[str, int], str]
"""The file and line of a read that only waits, and the output up to it."""


class ProgramRunner(Runner[RunInput, RunResult]):
    """Each run has a process of its own, and they share the check's time."""

    def __init__(self, check: PlannedRuns, build: Build) -> None:
        self._check, self._command = check, require(build, Command)
        self._budget = Budget(check.limits.seconds, check.limits.call_seconds, 0, 0)
        self._seconds_used = 0.0
        self._running = True

    def replay(self, inputs: Sequence[RunInput] | None = None) -> Iterator[RunOutcome]:
        for run in [case.run for case in self._check.cases] if inputs is None else inputs:
            try:
                yield self._result_of(run)
            except Stopped as stopped:
                self._running = False
                yield stopped
                return

    @property
    def running(self) -> bool:
        return self._running

    def allow(self, seconds: float) -> None:
        self._budget, self._seconds_used = Budget(seconds, None, 0, 0), 0

    def cpu_seconds(self) -> float:
        return self._seconds_used

    def close(self) -> None:
        self._running = False

    def _result_of(self, run: RunInput) -> RunResult:
        dice = run.dice or rolls_of(self._check.spec.dice)
        request = RunRequest(run.stdin, run.args, run.files, self._check.unwanted, dice)
        before = self._budget
        result, pauses = self._run(request)
        if result.raised and pauses:
            self._budget = self._budget._replace(cpu_used=before.cpu_used)
            return _up_to_closing_pause(*self._run(replace(request, press_enter=True))) or result
        return result

    def _run(self, request: RunRequest) -> tuple[RunResult, list[_Pause]]:
        """Runs the program to its exit, or raises `Stopped`."""
        check = self._check
        process, before, worker = self._command.start_run(request, check.limits, check.options)
        written, errors = bytearray(), bytearray()
        try:
            process.resume(self._budget)
            status, crash = _run_to_exit(process, written, errors, is_plain=not worker)
            is_read_back = request.files is not None and not crash
            after = scratch.contents(process.folder) if is_read_back else before
            texts, notes = _split_at_notes(bytes(written), worker)
            imports = max(0, sum(note.import_seconds for note in notes))
            self._budget = process.budget(self._command.start_up_seconds + imports)
            self._seconds_used = process.cpu_seconds()
        except Stopped as stopped:
            stopped.ran_out = NOTE + b'{"ran_out":true}' in written
            raise
        finally:
            process.close()
        # The folder has another name each time, and a warning would show it.
        said = errors.decode(errors="replace").replace(process.folder + os.sep, "")
        screen = _screen(texts, process)
        if request.files is None and not self._command.status_shows_failure:
            status = 0
        changes = {name: after.get(name) for name in changed_files(before, after)}
        transcript = Transcript(screen, said[-_KEPT_ERRORS:], status, changes)
        paused = [(note.pause, index) for index, note in enumerate(notes) if note.pause][:2]
        pauses = [(place, _screen(texts[: index + 1], process)) for place, index in paused]
        if crash := self._command.crash_in(said, status) or crash:
            return RunResult(transcript, crash), []
        return _with_notes(transcript, notes), pauses


def _run_to_exit(
    process: Process, written: bytearray, errors: bytearray, is_plain: bool
) -> tuple[int, Raised | None]:
    """Returns the exit status, and a plain program's crash. That spoils none of its other runs."""
    try:
        return process.read_to_exit(written, errors), None
    except Stopped as stopped:
        if stopped.limit or not is_plain:
            raise
        return 1, Raised([CRASH], stopped.what_happened)


def _split_at_notes(written: bytes, worker: Worker | None) -> tuple[list[bytes], list[_Note]]:
    """Returns the output between the worker's notes, and the notes. Raises `Stopped` at a limit."""
    if not worker:
        # Nothing marks a plain program's prompts, so it must not seem to have any.
        return [written.replace(PROMPT_START.encode(), "\ufffd".encode())], []
    parts = _NOTES.split(written)
    notes = [worker.parse(line, _Note) for line in parts[1::2]]
    for note in notes:
        if note.limit:
            worker.reached_limit(note.limit)
        if note.raised:
            worker.suspect_host(note.raised)
    return parts[::2], notes


def _screen(texts: Sequence[bytes], process: Process) -> str:
    return with_fixed_folder(b"".join(texts).decode(errors="replace"), process)


def _with_notes(transcript: Transcript, notes: Sequence[_Note]) -> RunResult:
    raised = next((note.raised for note in notes if note.raised), None)
    missing = next((note.missing for note in notes if note.missing is not None), None)
    ran_out = any(note.ran_out for note in notes) and bool(raised or missing is not None)
    drew = tuple(note.drew for note in notes if note.drew)
    return RunResult(transcript, raised, missing, ran_out, drew=drew)


def _up_to_closing_pause(result: RunResult, pauses: Sequence[_Pause]) -> RunResult | None:
    """Returns the run up to a "Press Enter", if the program does nothing more after it."""
    if result.raised or len(pauses) != 1:
        return None
    place, before = pauses[0]
    if result.transcript.screen[len(before) :].strip():
        return None
    output, _, prompt = before.removesuffix(_READ).rpartition(PROMPT_START)
    if not any(map(str.isalpha, prompt)):
        # It may have been printed just before.
        rest, _, last = output.rstrip().rpartition("\n")
        if re.search(PRESS_ENTER, last):
            output = rest
    return replace(result, transcript=replace(result.transcript, screen=output), pause=place)
