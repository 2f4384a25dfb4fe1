"""Runs a whole program, in a fresh process and a fresh folder for each input.

After a `run` request the worker's reply pipe is the program's standard output, and it is read until
the process exits. The worker puts notes between those bytes, which the student could forge; the
most that one can win by that is the check's whole time for each input.
"""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from grader.core.values import wire
from grader.languages.protocol.transcript import Transcript
from grader.languages.protocol.worker import CallbackHandler, Raised, Reply, Worker
from grader.languages.python.worker.whole_program import (
    LINE_READ,
    NOTE,
    PRESS_ENTER,
    PROMPT_END,
    PROMPT_START,
)
from grader.sandbox import scratch
from grader.sandbox.process import Stopped
from grader.scheme.model import PROGRAM

_NOTES = re.compile(re.escape(NOTE) + rb"(.*)\n")
_READ = PROMPT_START + PROMPT_END
# The folder is also the home folder, where libraries keep their caches, and the temporary one.
_NOT_THE_PROGRAMS = re.compile(r"\.[^/]*/|(.*/)?__pycache__/|tmp[a-z0-9_]{8}($|[./])")
_KEPT_ERRORS = 4000


class Run(Struct, frozen=True):
    """All that one run of a program is given."""

    stdin: str = ""
    args: Sequence[str] = ()
    files: dict[str, bytes] | None = None
    """Added to its folder. With None, the files that it writes are not looked at either."""
    dice: Sequence[Any] = ()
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
    drew: str = ""


class Finished(Struct, frozen=True):
    """All that came of one run."""

    transcript: Transcript
    raised: Raised | None
    missing: list[str] | None
    ran_out: bool
    pauses: list[tuple[str, int, str]]
    """The file and line of each, and the output up to it."""
    drew: tuple[str, ...]


class ProgramRunner(Worker):
    """Answers calls of the whole program. `process` is the latest, and has the check's budget."""

    def __init__(self, start: Callable[[bool], Worker], unwanted: Collection[str] = ()) -> None:
        """`start` makes a worker, with the submission's functions loaded or not.

        `unwanted` files are taken out of the folder before each run, if the student handed them in.
        """
        self._start, self._unwanted = start, unwanted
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
            name, args, kwargs = call
            if name == PROGRAM:
                yield self._reply(_run_of(args, kwargs, batch.get("dice") or ()))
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
        return _as_reply(ended)

    def run(self, run: Run) -> Finished:
        """Runs the program to its exit, or raises `Stopped`. Its folder stays until the next."""
        if self._has_run:
            self._renew(load=False)
        self._has_run = True
        before = self._set_out(run.files)
        request = {"stdin": run.stdin, "args": run.args, "dice": run.dice}
        self.send({"run": request | {"press_enter": run.press_enter}})
        written, errors = bytearray(), bytearray()
        try:
            status = self.process.read_to_exit(written, errors)
        except Stopped as stopped:
            stopped.ran_out = NOTE + b'{"ran_out":true}' in written
            raise
        # The folder has another name each time, and a warning would show it.
        said = errors.decode(errors="replace").replace(self.process.folder + os.sep, "")
        files = {} if before is None else _changes(before, scratch.contents(self.process.folder))
        return self._finished(bytes(written), Transcript("", said[-_KEPT_ERRORS:], status, files))

    def _set_out(self, files: dict[str, bytes] | None) -> dict[str, bytes] | None:
        """Gives the process its files, and returns all that its folder then holds."""
        if files is None:
            return None
        self.process.give(files, self._unwanted)
        return scratch.contents(self.process.folder)

    def _renew(self, load: bool) -> None:
        budget = self.process.budget(self._free_seconds)
        self.process.close()
        self._worker, self._has_run, self._free_seconds = self._start(load), True, 0
        self.process = self._worker.process
        self.process.resume(budget)

    def _finished(self, written: bytes, ending: Transcript) -> Finished:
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
            return self.with_fixed_folder(b"".join(texts[:count]).decode(errors="replace"))

        paused = [(note.pause, index) for index, note in enumerate(notes) if note.pause][:2]
        return Finished(
            replace(ending, screen=output(len(texts))),
            next((note.raised for note in notes if note.raised), None),
            next((note.missing for note in notes if note.missing is not None), None),
            any(note.ran_out for note in notes),
            [(*place, output(index + 1)) for place, index in paused],
            tuple(note.drew for note in notes if note.drew),
        )


def _run_of(args: list[Any], kwargs: dict[str, Any], dice: Sequence[Any]) -> Run:
    """Reads a call of the whole program. Only one of `runs` has keywords."""
    stdin = args[0] if args else ""
    if not kwargs:
        return Run(stdin, dice=dice)
    return Run(stdin, kwargs["args"], files_of(kwargs), kwargs.get("dice") or dice)


def files_of(kwargs: dict[str, Any]) -> dict[str, bytes]:
    """Returns the files that a run is given, from the keywords of its call."""
    return {
        name: content.encode(errors="replace") if isinstance(content, str) else content
        for name, content in wire.decode(kwargs["files"]).items()
    }


def _changes(before: dict[str, bytes], after: dict[str, bytes]) -> dict[str, bytes | None]:
    return {
        name: after.get(name)
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name) and not _NOT_THE_PROGRAMS.match(name)
    }


def _as_reply(ended: Finished, pause: tuple[str, int] | None = None) -> Reply:
    # Stored cases and the names of groups are made from the output with no mark for a line read.
    output = ended.transcript.screen.replace(PROMPT_START + LINE_READ, PROMPT_START)
    is_unfinished = ended.raised or ended.missing is not None
    return Reply(
        output,
        raised=ended.raised,
        missing=ended.missing,
        ran_out=ended.ran_out and bool(is_unfinished),
        pause=pause,
        transcript=ended.transcript,
        drew=ended.drew,
    )


def _without_closing_pause(ended: Finished) -> Reply | None:
    """Returns the output up to a "Press Enter", if the program does nothing more after it."""
    if ended.raised or len(ended.pauses) != 1:
        return None
    file, line, before = ended.pauses[0]
    if ended.transcript.screen[len(before) :].strip():
        return None
    output, _, prompt = before.removesuffix(_READ).rpartition(PROMPT_START)
    if not any(map(str.isalpha, prompt)):
        # It may have been printed just before.
        rest, _, last = output.rstrip().rpartition("\n")
        if re.search(PRESS_ENTER, last):
            output = rest
    shortened = replace(ended, transcript=replace(ended.transcript, screen=output))
    return _as_reply(shortened, (file, line))
