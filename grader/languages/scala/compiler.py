"""A confined compiler that stays warm from one submission to the next."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct

from grader.core.errors import GraderError
from grader.languages.jvm.launching import OVERHEAD_MB
from grader.languages.protocol.worker import Worker
from grader.languages.scala import jvm
from grader.languages.scala.toolchain import Toolchain
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox

_HEAP_MB = 768
LIMITS = ResolvedLimits(seconds=60, memory_mb=_HEAP_MB + 2 * OVERHEAD_MB, scratch_mb=64)
_MAX_REMEMBERED = 256
# The compiler runs a student's code only as a macro, and none can be defined without one of these
# words. Scala 2 lets an escape spell a keyword. A match in a comment costs only time.
_MAY_RUN_CODE = re.compile(r"macro|inline|\\u")
_SCALA_2_SYNTAX = ("-source", "3.0-migration")


class Compiled(Struct, frozen=True):
    errors: list[tuple[str, int, str]]
    """File, line and message. The file is empty if the compiler named none."""
    jar: bytes = b""


class Compiler:
    """Keeps no reference to its sandbox, so that it can be dropped with it."""

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._warm: Worker | None = None
        self._remembered: dict[frozenset[tuple[str, str]], Compiled] = {}

    def compile(self, sources: Mapping[str, str], sandbox: Sandbox) -> Compiled:
        key = frozenset(sources.items())
        compiled = self._remembered.pop(key, None) or self._compile(sources, sandbox)
        self._remembered[key] = compiled
        if len(self._remembered) > _MAX_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return compiled

    def _compile(self, sources: Mapping[str, str], sandbox: Sandbox) -> Compiled:
        try:
            if any(map(_MAY_RUN_CODE.search, sources.values())):
                with self._start(sandbox) as private:
                    return self._either_syntax(private, sources)
            if self._warm and self._warm.process.running:
                # Its failure may be due to earlier work, so only a new one's counts.
                with suppress(Stopped, GraderError):
                    return self._either_syntax(self._warm, sources)
            self._warm = self._start(sandbox)
            return self._either_syntax(self._warm, sources)
        except Stopped as stopped:
            crash = stopped.printed.strip().rpartition("\n")[2]
            what = f"crashed: {crash}" if crash and not stopped.limit else stopped.what_happened
            return Compiled([("", 0, f"the compiler {what}")])

    def _start(self, sandbox: Sandbox) -> Worker:
        worker = Worker(sandbox.start(jvm.compiler_launch(self.toolchain, _HEAP_MB), LIMITS))
        try:
            # If this fails, the fault is ours, and must not pass for a student's compile error.
            problem = str(self._ask(worker, {"Trial.scala": "object Trial"}).errors or "")
        except Stopped as stopped:
            problem = f"it {stopped.what_happened}. {stopped.printed}"
        if problem:
            worker.process.close()
            raise GraderError(f"The Scala compiler does not work: {problem}")
        return worker

    def _either_syntax(self, worker: Worker, sources: Mapping[str, str]) -> Compiled:
        compiled = self._ask(worker, sources)
        if compiled.errors and self.toolchain.major == 3:
            older = self._ask(worker, sources, *_SCALA_2_SYNTAX)
            if not older.errors or "-migration" in str(compiled.errors):
                return older
        return compiled

    def _ask(self, worker: Worker, sources: Mapping[str, str], *more: str) -> Compiled:
        path = os.pathsep.join([*self.toolchain.library, jvm.RUNTIME])
        options = ["-classpath", path, "-encoding", "UTF-8", "-nowarn", "-language:postfixOps"]
        if self.toolchain.major == 3:
            options.append("-color:never")
        worker.process.allow(LIMITS.seconds)
        worker.send({"sources": dict(sources), "options": [*options, *more]})
        return worker.receive(Compiled)
