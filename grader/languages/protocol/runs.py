"""One run of a whole program: what it is given, and what came of it."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from grader.languages.protocol.marks import LINE_READ, PROMPT_START
from grader.languages.protocol.worker import Raised, Worker
from grader.sandbox import scratch
from grader.sandbox.process import Process

# The folder is also the home folder, where libraries keep their caches, and the temporary one.
_NOT_THE_WORKS = re.compile(r"\.[^/]*/|(.*/)?__pycache__/|tmp[a-z0-9_]{8}($|[./])")


class RunRequest(Struct, frozen=True):
    stdin: str = ""
    args: Sequence[str] = ()
    files: Mapping[str, bytes] | None = None
    """Added to the program's folder. With None, the files that it writes are not looked at."""
    unwanted: Collection[str] = ()
    """Taken out of the folder first, if the student handed them in."""
    dice: Sequence[Any] = ()
    press_enter: bool = False
    """One read past the end of the input is answered with Enter, if it only waits."""


class StartedRun(NamedTuple):
    process: Process
    """Its reply pipe is the program's standard output."""
    files: Mapping[str, bytes]
    """All that its folder held at the start, if the request has files."""
    worker: Worker | None = None
    """The worker that runs the program, where one does."""


class Transcript(Struct, frozen=True, omit_defaults=True):
    """What a run left behind, on its screen and in its folder."""

    screen: str = ""
    """Its standard output, with a mark round each prompt and where each line was read."""
    errors: str = ""
    """The end of its standard error."""
    status: int = 0
    files: dict[str, bytes | None] = {}
    """The files that it made or changed, by their paths. None for one that it removed."""

    @property
    def output(self) -> str:
        """Returns the screen with only its prompts marked."""
        return self.screen.replace(PROMPT_START + LINE_READ, PROMPT_START)


class RunResult(Struct, frozen=True, omit_defaults=True):
    transcript: Transcript = Transcript()
    raised: Raised | None = None
    missing: list[str] | None = None
    """The work has no entry point; these are the names that it does have."""
    ran_out: bool = False
    """The program read past the end of its input before it raised."""
    pause: tuple[str, int] | None = None
    """The file and line of a closing "Press Enter", which we pressed."""
    drew: tuple[str, ...] = ()
    """The ways in which it drew on fixed dice."""
    limit: Literal["memory", "scratch", "result"] | None = None

    @property
    def returned(self) -> bool:
        """Returns True if the program ended by itself, with whatever status."""
        return self.raised is None and self.missing is None

    @property
    def has_failed(self) -> bool:
        """Returns True if the program exited with an error."""
        # `exit(input("Press Enter"))` is a closing pause, whose "message" is the line we typed.
        is_pause = self.pause and self.transcript.errors.isspace()
        return bool(self.transcript.status) and not is_pause


def changed_files(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    """Lists the files that the work made, changed or removed between two looks at its folder."""
    return [
        name
        for name in sorted(before.keys() | after.keys())
        if before.get(name) != after.get(name) and not _NOT_THE_WORKS.match(name)
    ]


def start_in_worker(worker: Worker, request: RunRequest) -> StartedRun:
    """Has a worker that has run none of the work yet become the program."""
    files: Mapping[str, bytes] = {}
    try:
        if request.files is not None:
            worker.process.give(request.files, request.unwanted)
            files = scratch.contents(worker.process.folder)
    except BaseException:
        worker.process.close()
        raise
    run = {"stdin": request.stdin, "args": request.args, "dice": request.dice}
    worker.send({"run": run | {"press_enter": request.press_enter}})
    return StartedRun(worker.process, files, worker)
