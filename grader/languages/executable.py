"""All that a language needs if it only builds and runs: real tools, on plain pipes."""

import dataclasses
import os
import shutil
import subprocess
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from posixpath import basename, dirname, join
from typing import ClassVar, NamedTuple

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
from grader.scheme.hand_in import is_handed_in
from grader.scheme.model import Scheme

_BUILD_LIMITS = ResolvedLimits(seconds=30, memory_mb=2048, scratch_mb=128)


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

    overhead_mb: ClassVar[int] = 0
    """What its runtime may hold beyond the memory that the work is allowed."""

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
        launch = self.launch(request.args, files, limits.memory_mb)
        limits = dataclasses.replace(limits, memory_mb=limits.memory_mb + self.overhead_mb)
        process = self._sandbox.start(launch, limits)
        process.type_in(request.stdin.encode(errors="replace"))
        return StartedRun(process, files)

    def launch(
        self, arguments: Sequence[str], files: Mapping[str, bytes], memory_mb: int
    ) -> Launch:
        """Describes the process for one run."""
        return tool_launch([*self._argv, *arguments], files)


def lay_out(
    submission: Submission,
    assignment: Assignment,
    language: Language,
    rest_of_project: Callable[[str, Mapping[str, bytes]], Mapping[str, str]] | None = None,
) -> Workspace:
    """Finds the file to mark, and puts the course's files beside it.

    Only that file's folder is taken, with any code from other folders that `rest_of_project` asks
    for. Given the file and all of the code, it returns the name that each such path is to have.
    """
    files = _without_added_txt(submission.files, assignment.scheme.file_name)
    code = {path: data for path, data in files.items() if language.is_code(path)}
    code = {path: data for path, data in code.items() if not is_provided(path, assignment)}
    if not code:
        _refuse_other_extension(files, assignment, language)
    main = _file_to_mark(code, assignment, language)
    # The scheme's `file` may be in a folder of the work's, as `src/lab.c` is.
    wanted = assignment.scheme.file
    is_in_place = f"/{main}".endswith(f"/{wanted}")
    top = main.removesuffix(wanted) if is_in_place else f"{dirname(main)}/".lstrip("/")
    handed_in = {**files, **replaced_copies(files, assignment)}
    own = {path.removeprefix(top): data for path, data in handed_in.items() if path.startswith(top)}
    rest = rest_of_project(main, code) if rest_of_project and top else {}
    main, scheme = main.removeprefix(top), assignment.scheme
    place = "" if is_in_place else dirname(wanted)

    def is_wanted(name: str) -> bool:
        return not scheme.hand_in or is_handed_in(join(place, name), scheme)

    own = {name: data for name, data in own.items() if name == main or is_wanted(name)}
    for path, name in rest.items():
        if not path.startswith(top) and (is_wanted(name) or is_wanted(basename(name))):
            own.setdefault(name, handed_in[path])
    sources = {}
    for name in dict.fromkeys([main, *own]):
        if language.is_code(name) and name not in assignment.provided:
            sources[name] = decode_text(own[name])
            refuse_if_large(name, sources[name])
    return Workspace(main, {**own, **assignment.provided}, sources)


def in_place(work: Workspace, scheme: Scheme) -> Workspace:
    """Gives the file to mark the very path that the scheme says, for commands that name it."""
    if work.main == scheme.file:
        return work
    moved = {name: join(dirname(scheme.file), name) for name in work.sources}
    moved[work.main] = scheme.file
    files = {moved.get(name, name): data for name, data in work.files.items()}
    return Workspace(scheme.file, files, {moved[n]: text for n, text in work.sources.items()})


def with_utf8_sources(work: Workspace) -> Workspace:
    """Saves the student's code as UTF-8 with plain line ends, whatever their editor chose."""
    sources = {name: text.encode(errors="replace") for name, text in work.sources.items()}
    return work._replace(files={**work.files, **sources})


def _without_added_txt(files: Mapping[str, bytes], wanted: str) -> Mapping[str, bytes]:
    """Turns `lab.c.txt`, as Notepad saves it, into `lab.c`, unless there is one already."""
    if any(basename(path).lower() == wanted.lower() for path in files):
        return files
    saved_as = f"{wanted}.txt".lower()
    return {
        join(dirname(path), wanted) if basename(path).lower() == saved_as else path: data
        for path, data in files.items()
    }


def _refuse_other_extension(
    files: Mapping[str, bytes], assignment: Assignment, language: Language
) -> None:
    """Leaves it to a marker if the program is there, but as `lab.cpp` or the like."""
    for path, data in files.items():
        if is_provided(path, assignment) or b"\0" in data or path.lower().endswith(".md"):
            continue
        if language.is_entry_point(decode_text(data)):
            wanted = assignment.scheme.file_name
            raise GraderError(
                f"There is no {wanted}, but {path} has a program. If that is the work, rename it "
                "and mark again."
            )


def _file_to_mark(code: Mapping[str, bytes], assignment: Assignment, language: Language) -> str:
    wanted = basename(assignment.scheme.file)
    found = [path for path in code if basename(path).lower() == wanted.lower()]
    found = found or [path for path in code if language.is_entry_point(decode_text(code[path]))]
    found = found or list(code)
    if not found:
        raise NothingToMark(f"There is no {wanted} in the submission.", "no file")
    if len({code[path] for path in found}) > 1:
        raise Ambiguous.between(found)
    return min(found, key=len)


def run_tool(argv: Sequence[str], workspace: Workspace, sandbox: Sandbox) -> Transcript:
    """Runs a compiler or the like in the sandbox. The transcript has the files that it made."""
    return run_launch(tool_launch(argv, workspace.files), sandbox, argv[0])


def run_launch(launch: Launch, sandbox: Sandbox, tool: str) -> Transcript:
    """Runs any launch as `run_tool` does. `tool` is the program's name in an error."""
    process = sandbox.start(launch, _BUILD_LIMITS)
    output, errors = bytearray(), bytearray()
    try:
        process.type_in(b"")
        status = process.read_to_exit(output, errors)
        after = scratch.contents(process.folder)
    except Stopped as stopped:
        raise GraderError(f"`{tool}` {stopped.what_happened}.") from None
    finally:
        process.close()
    made = {name: data for name, data in after.items() if launch.files.get(name) != data}
    return Transcript(decode_text(bytes(output)), decode_text(bytes(errors)), status, {**made})


@cache
def tool_version(name: str, *arguments: str) -> str:
    """Returns the first line that a tool prints. No student's code is involved."""
    command = [_path_of(name), *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        return command[0]  # It has no such option.
    return decode_text(done.stdout or done.stderr).strip().partition("\n")[0]


def tool_launch(argv: Sequence[str], files: Mapping[str, bytes]) -> Launch:
    """Describes a process that may run the machine's own tools, in a folder with these files."""
    if argv[0].startswith("./"):
        return Launch(argv=tuple(argv), files=files)
    tool = _path_of(argv[0])
    runnable = () if tool.startswith("/usr/") else (tool,)
    return Launch(argv=(tool, *argv[1:]), runnable=runnable, files=files)


def _path_of(tool: str) -> str:
    if path := shutil.which(tool):
        return os.path.realpath(path)
    raise GraderError(f"`{tool}` is not on the PATH. Install it, and mark again.")
