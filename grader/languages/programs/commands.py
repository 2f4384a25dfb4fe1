"""Any language at all, by the scheme's own commands to build and to run."""

import re
import shutil
from collections.abc import Mapping, Sequence

import msgspec

from grader.languages.api import Assignment, Build, Language, Submission
from grader.languages.executable import in_place, lay_out, tool_version
from grader.languages.programs.build import Program
from grader.languages.programs.plain_files import PlainFiles
from grader.languages.programs.shell import (
    NOT_FOUND,
    built,
    refuse_missing_tool,
    shell_launch,
    without_compiled_files,
)
from grader.languages.protocol.worker import Raised
from grader.languages.reader import Reader
from grader.sandbox.channel import Launch
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import Commands
from grader.scheme.model import Scheme

SECTION = "commands"


def commands_of(scheme: Scheme) -> Commands:
    return msgspec.convert(scheme.sections[SECTION], Commands)


def tools_of(commands: Commands) -> tuple[str, ...]:
    """Names the installed programs that the commands start with."""
    words = (line.split()[0] for line in (commands.build, commands.run) if line.strip())
    return tuple(dict.fromkeys(word for word in words if re.fullmatch(r"\w[\w.+-]*", word)))


class CommandsBuild(Program):
    def launch(
        self, arguments: Sequence[str], files: Mapping[str, bytes], memory_mb: int
    ) -> Launch:
        commands = commands_of(self._assignment.scheme)
        return shell_launch(commands.run, commands, files, arguments)

    def crash_in(self, errors: str, status: int) -> Raised | None:
        if status == NOT_FOUND:
            refuse_missing_tool(errors, commands_of(self._assignment.scheme).run)
        return None


class ByCommands(PlainFiles):
    section = SECTION

    def __init__(
        self, kind: str, tools: Sequence[str], known: Language | None, python: Language
    ) -> None:
        """`known` is the language of such files, if there is one. It reads their source."""
        super().__init__(kind, python)
        self._tools, self._known = tools, known
        self.packages = known.packages if known else ()
        # The name is stored with the marks, and is all that is needed to ask for versions again.
        self.name = f"{self.name} ({', '.join(tools)})"

    @property
    def build_type(self) -> type[Build]:
        return CommandsBuild

    @property
    def to_install(self) -> str:
        return " and ".join(self._tools)

    @property
    def reader(self) -> Reader:
        return self._known.reader if self._known else super().reader

    def version(self) -> str:
        tools = [tool for tool in self._tools if shutil.which(tool)]
        versions = (tool_version(tool, "--version") for tool in tools)
        return "; ".join(filter(None, versions)) or "run by the scheme's commands"

    def is_code(self, path: str) -> bool:
        return self._known.is_code(path) if self._known else super().is_code(path)

    def build(self, submission: Submission, assignment: Assignment, sandbox: Sandbox) -> Build:
        commands = commands_of(assignment.scheme)
        work = in_place(lay_out(submission, assignment, self), assignment.scheme)
        if commands.build:
            work = without_compiled_files(work, assignment.provided)
        if assignment.whole_program or self.has_python_tests(assignment.scheme):
            work = built(work, commands, sandbox)
        return CommandsBuild((), work, assignment, sandbox, self._python)
