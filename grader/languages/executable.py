"""All that a language needs if it only builds and runs: real tools, on plain pipes."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from posixpath import basename, dirname
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.core.values.decoding import decode_text
from grader.languages.api import Assignment, Language, NothingToMark, StartOptions, Submission
from grader.languages.capabilities.running import Command
from grader.languages.protocol.runs import RunRequest, StartedRun, Transcript
from grader.languages.provided_copies import replaced_copies
from grader.languages.sources import Ambiguous, is_provided, refuse_if_large
from grader.sandbox import scratch
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox

_SYSTEM = (
    "/bin /lib /lib64 /usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/share".split()
)
"""What a tool may read and run, besides itself."""
_BUILD_LIMITS = ResolvedLimits(seconds=30, memory_mb=1024, scratch_mb=64)


class Workspace(NamedTuple):
    """The work, laid out as its tools will see it."""

    main: str
    """The file to mark."""
    files: Mapping[str, bytes]
    """The student's files and the course's."""
    sources: Mapping[str, str]
    """The text of the student's own code."""


class Executable(Command):
    """A build that is a command line."""

    def __init__(self, argv: Sequence[str], workspace: Workspace, sandbox: Sandbox) -> None:
        self._argv, self._workspace, self._sandbox = argv, workspace, sandbox

    @property
    def sources(self) -> Mapping[str, str]:
        return self._workspace.sources

    def start_run(
        self, request: RunRequest, limits: ResolvedLimits, options: StartOptions
    ) -> StartedRun:
        own = self._workspace
        unwanted = set(request.unwanted) - own.sources.keys()
        files = {name: data for name, data in own.files.items() if name not in unwanted}
        files |= request.files or {}
        process = self._sandbox.start(tool_launch([*self._argv, *request.args], files), limits)
        process.type_in(request.stdin.encode(errors="replace"))
        return StartedRun(process, files)


def lay_out(submission: Submission, assignment: Assignment, language: Language) -> Workspace:
    """Finds the file to mark, and puts the course's files beside it."""
    code = [path for path in submission.files if language.is_code(path)]
    main = _file_to_mark([path for path in code if not is_provided(path, assignment)], assignment)
    # The scheme's `file` may be in a folder of the work's, as `src/lab.c` is.
    wanted = assignment.scheme.file
    is_in_place = f"/{main}".endswith(f"/{wanted}")
    top = main.removesuffix(wanted) if is_in_place else f"{dirname(main)}/".lstrip("/")
    handed_in = {**submission.files, **replaced_copies(submission.files, assignment)}
    own = {path.removeprefix(top): data for path, data in handed_in.items() if path.startswith(top)}
    sources = {}
    for name, data in own.items():
        if language.is_code(name) and name not in assignment.provided:
            sources[name] = decode_text(data)
            refuse_if_large(name, sources[name])
    return Workspace(main.removeprefix(top), {**own, **assignment.provided}, sources)


def _file_to_mark(code: Sequence[str], assignment: Assignment) -> str:
    wanted = basename(assignment.scheme.file)
    found = [path for path in code if basename(path).lower() == wanted.lower()] or code
    if not found:
        raise NothingToMark(f"There is no {wanted} in the submission.", "no file")
    if len(found) > 1:
        raise Ambiguous.between(found)
    return found[0]


def run_tool(argv: Sequence[str], workspace: Workspace, sandbox: Sandbox) -> Transcript:
    """Runs a compiler or the like in the sandbox. The transcript has the files that it made."""
    process = sandbox.start(tool_launch(argv, workspace.files), _BUILD_LIMITS)
    output, errors = bytearray(), bytearray()
    try:
        process.type_in(b"")
        status = process.read_to_exit(output, errors)
        after = scratch.contents(process.folder)
    except Stopped as stopped:
        raise GraderError(f"`{argv[0]}` {stopped.what_happened}.") from None
    finally:
        process.close()
    made = {name: data for name, data in after.items() if workspace.files.get(name) != data}
    return Transcript(decode_text(bytes(output)), decode_text(bytes(errors)), status, {**made})


@cache
def tool_version(name: str, *arguments: str) -> str:
    """Returns the first line that a tool prints. No student's code is involved."""
    done = subprocess.run([_path_of(name), *arguments], capture_output=True, check=False)
    return decode_text(done.stdout or done.stderr).strip().partition("\n")[0]


def tool_launch(argv: Sequence[str], files: Mapping[str, bytes]) -> Launch:
    """Describes a process that may run the machine's own tools, in a folder with these files."""
    tool = _path_of(argv[0])
    return Launch(argv=(tool, *argv[1:]), runnable=(*_SYSTEM, tool), files=files)


def _path_of(tool: str) -> str:
    if path := shutil.which(tool):
        return os.path.realpath(path)
    raise GraderError(f"`{tool}` is not on the PATH. Install it, and mark again.")
