"""Compiles the work with gcc as the scheme says, and again if the sanitizers are wanted."""

import dataclasses
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from posixpath import basename, dirname

import msgspec

from grader.core.errors import GraderError
from grader.languages.api import Assignment, Language
from grader.languages.braces import without_prose
from grader.languages.c import sanitizers
from grader.languages.c.language import COptions
from grader.languages.c.source import (
    CPP_SUFFIXES,
    HEADER_FOLDERS,
    UNIT_SUFFIXES,
    includes,
    is_entry_point,
    needed_by,
    with_defined_status,
)
from grader.languages.capabilities.running import Command, Sanitizers
from grader.languages.executable import Workspace, run_tool, with_utf8_sources
from grader.languages.programs.build import Program
from grader.languages.programs.build_errors import build_error
from grader.languages.protocol.runs import Transcript
from grader.languages.protocol.worker import Raised
from grader.languages.sources import Ambiguous
from grader.sandbox.channel import Launch
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import CompareProgramCheck, RunsCheck

_PROGRAM = "a.out"
_BELOW = "grader-below"
"""A folder from which `../include/list.h` leads to `include/list.h`, where the layout puts it."""
_UNDEFINED = re.compile(r"undefined reference to `([^'(\n]*)")
_C89 = re.compile(r"-ansi|-std=(c|gnu)(89|90)|-std=iso9899:199[04].*")
_BROKEN_TOOLCHAIN = re.compile(
    r"cannot find (-l|\S*crt)\S+|cannot execute \S+|unrecognized command-line option \S+"
    r"|internal compiler error|No space left on device"
    r"|fatal error: (stdio\.h|iostream): No such file"
)


class _Compiler:
    """One student's sources, and the command that makes a program of them."""

    def __init__(
        self, work: Workspace, tool: str, assignment: Assignment, sandbox: Sandbox
    ) -> None:
        self.options = msgspec.convert(assignment.scheme.sections.get("c", {}), COptions)
        self._tool, self._assignment, self._sandbox = tool, assignment, sandbox
        files = {name: data for name, data in work.files.items() if name != _PROGRAM}
        self._work = work._replace(files=files)
        self._units = self._units_among(needed_by(work.main, work.sources.get))

    def compile(self) -> Workspace:
        """Returns the work with its program. Raises `NothingToMark`."""
        done = self._run()
        while done.status and (more := self._units_for(_UNDEFINED.findall(done.errors))):
            self._units += more
            done = self._run()
        if done.status:
            raise build_error(done.errors, self._work.sources)
        return self._with_defined_status() or self._with_program(done)

    def compile_with_sanitizers(self) -> Workspace:
        # The usual linker takes twice as long over the sanitizers' libraries.
        linker = ["-fuse-ld=gold"] if os.path.isfile("/usr/bin/ld.gold") else []
        done = self._run(*linker, *sanitizers.FLAGS)
        if "trivial-auto-var-init" in done.errors:  # It came with gcc 12.
            done = self._run(*linker, *sanitizers.FLAGS[:-1])
        if done.status:
            raise GraderError(f"The sanitizers do not work here: {done.errors[:300]}")
        return self._with_program(done)

    def _units_among(self, names: Sequence[str]) -> list[str]:
        """Picks the files to compile: none that another includes, and no second `main`."""
        work, included = self._work, self._included_by(names)
        own = [n for n in names if n == work.main or not is_entry_point(work.sources[n])]
        units = dict.fromkeys([*own, *self._assignment.provided])
        return [n for n in units if n.lower().endswith(UNIT_SUFFIXES) and n not in included]

    def _units_for(self, symbols: Sequence[str]) -> list[str]:
        """Picks the other files that may define what the linker lacks, and so no scratch file."""
        sources = self._work.sources
        taken = {*self._units, *self._included_by(list(sources))}
        others = [n for n in sources if n.lower().endswith(UNIT_SUFFIXES) and n not in taken]
        starts = [name for name in others if is_entry_point(sources[name])]
        if "main" in symbols:
            if len(starts) > 1:
                raise Ambiguous.between(starts)
            return starts
        lacking = set(re.findall(r"\w+", " ".join(symbols)))
        return [
            name
            for name in others
            if name not in starts
            and lacking & set(re.findall(r"\w+", without_prose(sources[name])))
        ]

    def _included_by(self, names: Sequence[str]) -> set[str]:
        texts = self._work.sources
        return {file.removeprefix("../") for name in names for file in includes(name, texts[name])}

    def _with_defined_status(self) -> Workspace | None:
        """Builds again if the exit status would be chance. The work as written has compiled."""
        work, is_c89 = self._work, any(map(_C89.fullmatch, self.options.flags))
        source, checks = work.sources[work.main], self._assignment.scheme.checks
        if not any(isinstance(check, RunsCheck | CompareProgramCheck) for check in checks):
            return None
        if self._tool != "gcc" or (mended := with_defined_status(source, is_c89)) == source:
            return None
        self._work = work._replace(files={**work.files, work.main: mended.encode()})
        done = self._run("-w")
        if done.status:
            self._work = work
        return None if done.status else self._with_program(done)

    def _run(self, *more_flags: str) -> Transcript:
        is_cpp = any(unit.endswith(CPP_SUFFIXES) for unit in self._units)
        tool = "g++" if is_cpp else self._tool
        # gcc would take SUM.C for C++.
        language = [] if tool == "g++" else ["-x", "c"]
        units = [f"./{unit}" for unit in self._units or [self._work.main]]
        own = (f for f in map(dirname, self._work.sources) if basename(f).lower() in HEADER_FOLDERS)
        folders = dict.fromkeys(["", *map(dirname, self._assignment.provided), *own, _BELOW])
        headers = [f"-iquote./{folder}" for folder in folders]
        # Libraries among the flags must come after the files that use them.
        argv = [tool, "-pipe", *headers, *language, *units, "-x", "none", "-o", _PROGRAM]
        argv += [*self.options.flags, *more_flags, "-lm"]
        work = self._work
        if any('"../' in source for source in work.sources.values()):
            work = work._replace(files={**work.files, f"{_BELOW}/empty": b""})
        done = run_tool(argv, work, self._sandbox)
        broken = done.status and _BROKEN_TOOLCHAIN.search(done.errors)
        if broken and "trivial-auto-var-init" not in broken[0]:
            raise GraderError(f"`{tool}` cannot build here: {broken[0]}.")
        return done

    def _with_program(self, done: Transcript) -> Workspace:
        if not (program := done.files.get(_PROGRAM)):
            raise GraderError(f"`{self._tool}` made no program. Take `-c` or `-o` out of `flags`.")
        return self._work._replace(files={**self._work.files, _PROGRAM: program})


class CBuild(Program, Sanitizers):
    language = "C"
    start_up_seconds = 0.01
    status_shows_failure = False

    def __init__(
        self,
        compiler: _Compiler,
        work: Workspace,
        assignment: Assignment,
        sandbox: Sandbox,
        python: Language,
    ) -> None:
        super().__init__([f"./{_PROGRAM}"], work, assignment, sandbox, python)
        self._compiler = compiler

    @property
    def flags_luck(self) -> bool:
        return self._compiler.options.memory_errors == "flag"

    @cached_property
    def sanitized(self) -> Command | None:
        try:
            work = self._compiler.compile_with_sanitizers()
        except GraderError:
            return None  # They only add to the feedback.
        return _SanitizedBuild(self._compiler, work, self._assignment, self._sandbox, self._python)


class _SanitizedBuild(CBuild):
    start_up_seconds = 0.05
    sanitized = None

    def launch(
        self, arguments: Sequence[str], files: Mapping[str, bytes], memory_mb: int
    ) -> Launch:
        launch = super().launch(arguments, files, memory_mb)
        return dataclasses.replace(launch, environment=sanitizers.ENVIRONMENT)

    def crash_in(self, errors: str, status: int) -> Raised | None:
        return sanitizers.first_error(errors, self.sources)


def build_program(
    work: Workspace, tool: str, assignment: Assignment, sandbox: Sandbox, python: Language
) -> CBuild:
    """Compiles the work if any check runs it whole. A suite builds what it needs for itself."""
    work = with_utf8_sources(work)
    compiler = _Compiler(work, tool, assignment, sandbox)
    if not assignment.whole_program:
        return CBuild(compiler, work, assignment, sandbox, python)
    work = compiler.compile()
    if compiler.options.memory_errors == "fail":
        work = compiler.compile_with_sanitizers()
        return _SanitizedBuild(compiler, work, assignment, sandbox, python)
    return CBuild(compiler, work, assignment, sandbox, python)
