"""Runs a whole program, in a fresh process and a fresh folder for each input.

After a `run` request the worker's reply pipe is the program's standard output, and it is read until
the process exits. The worker puts notes between those bytes, which the student could forge; the
most that one can win by that is the check's whole time for each input.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.languages.python.worker.whole_program import NOTE, PRESS_ENTER, PROMPT_END, PROMPT_START
from grader.languages.worker import CallbackHandler, Raised, Reply, Worker
from grader.sandbox.process import Stopped
from grader.scheme.model import PROGRAM

_NOTES = re.compile(re.escape(NOTE) + rb"(.*)\n")
_READ = PROMPT_START + PROMPT_END


class Run(Struct, frozen=True):
    """All that one run of a program is given."""

    stdin: str = ""
    press_enter: bool = False
    """One read past the end of the input is answered with Enter, if it only waits."""


class _Note(Struct, frozen=True):
    raised: Raised | None = None
    limit: Literal["memory", "scratch"] | None = None
    missing: list[str] | None = None
    ran_out: bool = False
    pause: tuple[str, int] | None = None
    """The file and line of a read past the end that only waits."""
    import_seconds: float = 0


class Finished(Struct, frozen=True):
    """All that came of one run."""

    output: str
    status: int
    raised: Raised | None
    missing: list[str] | None
    ran_out: bool
    pauses: list[tuple[str, int, str]]
    """The file and line of each, and the output up to it."""


class ProgramRunner(Worker):
    """Answers calls of the whole program. `process` is the latest, and has the check's budget."""

    def __init__(self, start: Callable[[bool], Worker]) -> None:
        """`start` makes a worker, with the submission's functions loaded or not."""
        self._start = start
        self._worker = start(False)
        self.process, self._functions = self._worker.process, frozenset[str]()
        self._has_run = False
        self._free_seconds = 0.0
        """What the latest run spent only because it had a process to itself."""

    def replies(
        self, request: bytes, count: int, on_callback: CallbackHandler | None = None
    ) -> Iterator[Reply]:
        batch = json.loads(request)
        for call in batch["calls"]:
            name, args, _ = call
            if name == PROGRAM:
                yield self._reply(Run(*args[:1]))
            else:
                # A check's examples may call functions as well as the program.
                self._renew(load=True)
                yield self._worker.ask(batch | {"calls": [call]})

    def _reply(self, run: Run) -> Reply:
        ended = self.run(run)
        if ended.raised and ended.pauses:
            self._free_seconds = self.process.own_cpu_seconds()
            if reply := _without_closing_pause(self.run(replace(run, press_enter=True))):
                return reply
        if ended.raised or ended.missing is not None:
            return Reply(raised=ended.raised, missing=ended.missing, ran_out=ended.ran_out)
        return Reply(ended.output)

    def run(self, run: Run) -> Finished:
        """Runs the program to its exit, or raises `Stopped`. Its folder stays until the next."""
        if self._has_run:
            self._renew(load=False)
        self._has_run = True
        self.send({"run": {"stdin": run.stdin, "press_enter": run.press_enter}})
        written = bytearray()
        try:
            status = self.process.read_to_exit(written)
        except Stopped as stopped:
            stopped.ran_out = NOTE + b'{"ran_out":true}' in written
            raise
        return self._finished(bytes(written), status)

    def _renew(self, load: bool) -> None:
        budget = self.process.budget(self._free_seconds)
        self.process.close()
        self._worker, self._has_run, self._free_seconds = self._start(load), True, 0
        self.process = self._worker.process
        self.process.resume(budget)

    def _finished(self, written: bytes, status: int) -> Finished:
        parts = _NOTES.split(written)
        texts, notes = parts[::2], [self._parse(line, _Note) for line in parts[1::2]]
        for note in notes:
            if note.limit:
                self._worker._unusual(Reply(limit=note.limit))
            if note.raised:
                self._suspect_machine(note.raised)
        imports = sum(note.import_seconds for note in notes)
        self._free_seconds = self._worker.START_AND_EXIT_SECONDS + max(0, imports)

        def output(count: int) -> str:
            return b"".join(texts[:count]).decode(errors="replace")

        paused = [(note.pause, index) for index, note in enumerate(notes) if note.pause][:2]
        return Finished(
            output(len(texts)),
            status,
            next((note.raised for note in notes if note.raised), None),
            next((note.missing for note in notes if note.missing is not None), None),
            any(note.ran_out for note in notes),
            [(*place, output(index + 1)) for place, index in paused],
        )


def _without_closing_pause(ended: Finished) -> Reply | None:
    """Returns the output up to a "Press Enter", if the program does nothing more after it."""
    if ended.raised or len(ended.pauses) != 1:
        return None
    file, line, before = ended.pauses[0]
    if ended.output[len(before) :].strip():
        return None
    output, _, prompt = before.removesuffix(_READ).rpartition(PROMPT_START)
    if not any(map(str.isalpha, prompt)):
        # It may have been printed just before.
        rest, _, last = output.rstrip().rpartition("\n")
        if re.search(PRESS_ENTER, last):
            output = rest
    return Reply(output, pause=(file, line))
