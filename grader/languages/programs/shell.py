"""Runs the command lines that a scheme gives, in the sandbox."""

import os
import re
from collections.abc import Mapping, Sequence

from grader.core.errors import GraderError
from grader.languages.executable import Workspace, run_launch
from grader.languages.programs.build_errors import build_error
from grader.sandbox.channel import Launch
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import Commands

NOT_FOUND = 127
"""The shell's exit status for a command that it cannot find."""
_MISSING_TOOL = re.compile(
    r"^(?:\S*sh: (?:line )?\d+(?:: exec)?|g?make(?:\[\d+\])?): ([\w+-][\w.+-]*): "
    r"(?:(?:command )?not found|No such file or directory)$",
    re.MULTILINE | re.IGNORECASE,
)
_ONE_COMMAND = re.compile(r"(?!exec )[\w./+-]+( [^;&|\n]*)?")
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe")


def shell_launch(
    line: str, commands: Commands, files: Mapping[str, bytes], arguments: Sequence[str] = ()
) -> Launch:
    """Describes a shell that runs the line, with the arguments added to its end."""
    folders = [os.path.join(folder, "bin") for folder in commands.toolchain]
    script = f'{line.strip()} "$@"' if arguments else line
    if _ONE_COMMAND.fullmatch(line.strip()):
        script = f"exec {script}"  # Then a crash is the program's, and not the shell's status.
    environment = {"TOOLCHAIN": os.pathsep.join(folders)} if folders else {}
    if folders:
        script = f'PATH="$TOOLCHAIN:$PATH"; {script}'
    argv = "/bin/sh", "-c", script, "sh", *arguments
    return Launch(argv=argv, environment=environment, runnable=commands.toolchain, files=files)


def built(work: Workspace, commands: Commands, sandbox: Sandbox) -> Workspace:
    """Returns the work with the files that `build` makes. Raises `NothingToMark` if that fails."""
    if not commands.build:
        return work
    done = run_launch(shell_launch(commands.build, commands, work.files), sandbox, commands.build)
    if done.status:
        refuse_missing_tool(done.errors)
        raise build_error(f"{done.errors}\n{done.screen}", work.sources)
    made = {name: data for name, data in done.files.items() if data is not None}
    return work._replace(files={**work.files, **made})


def without_compiled_files(work: Workspace, provided: Mapping[str, bytes]) -> Workspace:
    """Leaves out what was built at home, which `make` would take to be up to date."""
    files = work.files.items()
    fresh = {n: data for n, data in files if n in provided or not data.startswith(_COMPILED)}
    return work._replace(files=fresh)


def refuse_missing_tool(errors: str, line: str = "") -> None:
    """Raises `GraderError` if a shell or `make` has said that a program is not installed.

    Given a command `line`, only a program that it names counts. Any other is the work's own slip.
    """
    missing = _MISSING_TOOL.search(errors)
    if missing and (not line or missing[1] in line.split()):
        raise GraderError(
            f"`{missing[1][:40]}` is not installed, and the commands need it. Install it, or if it "
            "is outside /usr, name its folder under `toolchain` in `commands`."
        )
