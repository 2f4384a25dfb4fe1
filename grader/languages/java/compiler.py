"""A confined javac that stays warm from one submission to the next. It runs no student's code."""

import io
import os
import shutil
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from msgspec import Struct

from grader.core.errors import GraderError
from grader.languages.api import Assignment
from grader.languages.java.language import options_of
from grader.languages.jvm.launching import OVERHEAD_MB, Jvm, find_jvm, java_command
from grader.languages.protocol.worker import Worker
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.process import Stopped
from grader.sandbox.sandbox import Sandbox

OUR_CODE = Path(__file__).with_name("runner")
_HOW = (
    "Install a JDK, 11 or later (`apt install default-jdk-headless`), and put it on the PATH or "
    "set JAVA_HOME."
)
_HEAP_MB = 512
_LIMITS = ResolvedLimits(seconds=60, memory_mb=_HEAP_MB + 2 * OVERHEAD_MB)
_MAX_REMEMBERED = 32
# The first leads to the rest of JUnit 5, by its manifest.
_DEBIAN_JARS = "junit-platform-console-standalone", "junit4", "assertj-core", "byte-buddy"


class Jars(NamedTuple):
    classpath: tuple[str, ...]
    """Each is absolute, or else one of `files`."""
    files: dict[str, bytes]

    @property
    def installed(self) -> tuple[str, ...]:
        return tuple(jar for jar in self.classpath if os.path.isabs(jar))


class CompileError(Struct, frozen=True):
    file: str
    line: int
    message: str


class Compiled(Struct, frozen=True):
    errors: list[CompileError]
    classes: dict[str, bytes] = {}
    """By their paths in a jar."""
    cuts: list[CompileError] = []
    """The errors that were got round, by cutting out the part of a test file that has them."""
    sources: dict[str, str] = {}
    """The hollow sources, if those were asked for."""


def find_jdk() -> Jvm:
    """Raises `GraderError`, with what to install, if there is none."""
    return _find_jdk(os.environ.get("JAVA_HOME", ""), os.environ.get("PATH", ""))


@cache
def _find_jdk(java_home: str, path: str) -> Jvm:
    jvm = find_jvm([Path(java_home, "bin")] if java_home else [], path, "Java", _HOW)
    if jvm.version.startswith("1.") or not shutil.which("javac", path=os.path.dirname(jvm.java)):
        raise GraderError(f"{jvm.java} is too old, or has no compiler. {_HOW}")
    return jvm


def jars_of(assignment: Assignment) -> Jars:
    named = options_of(assignment.scheme).classpath
    if not named:
        debian = (f"/usr/share/java/{name}.jar" for name in _DEBIAN_JARS)
        return Jars(tuple(filter(os.path.isfile, debian)), {})
    classpath = tuple(jar if os.path.isabs(jar) else basename(jar) for jar in named)
    for jar in classpath:
        if jar not in assignment.provided and not (os.path.isabs(jar) and os.path.isfile(jar)):
            raise GraderError(f"{jar} is under `java.classpath`, and is not on this machine.")
    return Jars(classpath, {n: data for n, data in assignment.provided.items() if n in classpath})


def jar_of(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, data in files.items():
            writer.writestr(zipfile.ZipInfo(name), data)
    return archive.getvalue()


class Compiler:
    """Keeps no reference to its sandbox, so that it can be dropped with it."""

    def __init__(self, jdk: Jvm, jars: Jars) -> None:
        self.jdk, self.jars = jdk, jars
        self._warm: Worker | None = None
        self._remembered: dict[object, Compiled] = {}

    @property
    def runnable(self) -> tuple[str, ...]:
        return *self.jdk.runnable, *self.jars.installed

    def compile(
        self, sources: Mapping[str, str], sandbox: Sandbox, may_cut: Collection[str] = ()
    ) -> Compiled:
        """In the files that it `may_cut`, a method that does not compile is made to fail."""
        key = frozenset(sources.items()), frozenset(may_cut)
        compiled = self._remembered.pop(key, None) or self._ask(
            "compile", sources, sandbox, may_cut
        )
        self._remembered[key] = compiled
        if len(self._remembered) > _MAX_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        return compiled

    def hollow(
        self, sources: Mapping[str, str], says_true: bool, sandbox: Sandbox
    ) -> dict[str, str]:
        """Empties every method. One that answers yes or no then gives `says_true`."""
        return self._ask(f"hollow {says_true}".lower(), sources, sandbox, ()).sources

    def close(self) -> None:
        if self._warm:
            self._warm.process.close()

    def _ask(
        self, task: str, sources: Mapping[str, str], sandbox: Sandbox, may_cut: Collection[str]
    ) -> Compiled:
        words = [task]
        for name, text in sources.items():
            words += [name, "cut" if name in may_cut else "keep", text]
        request = b" ".join(word.encode(errors="replace").hex().encode() for word in words)
        if self._warm and self._warm.process.running:
            # Its failure may be due to earlier work, so only a new one's counts.
            with suppress(Stopped, GraderError, OSError):
                return _exchange(self._warm, request)
        self._warm = Worker(sandbox.start(self._launch(), _LIMITS))
        try:
            return _exchange(self._warm, request)
        except Stopped as stopped:
            raise GraderError(f"javac {stopped.what_happened}.") from None

    def _launch(self) -> Launch:
        # Java can run a single file of source, so nothing of ours has to be built and kept.
        argv = *java_command(self.jdk.java, "."), f"-Xmx{_HEAP_MB}m", "-Xss8m", "Compiler.java"
        files = {**self.jars.files, "Compiler.java": (OUR_CODE / "Compiler.java").read_bytes()}
        return Launch(argv=(*argv, *self.jars.classpath), runnable=self.runnable, files=files)


def _exchange(worker: Worker, request: bytes) -> Compiled:
    worker.process.allow(_LIMITS.seconds)
    worker.process.send(request)
    return worker.receive(Compiled)
