"""Our own Scala code, built once for each compiler, and the confined JVMs that run it."""

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from grader.errors import GraderError
from grader.languages.scala.toolchain import Toolchain
from grader.results.storage import write_atomically
from grader.sandbox.channel import Launch

RUNTIME = "grader-runtime.jar"
OVERHEAD_MB = 256
"""What a JVM may hold beyond its heap: its own code, classes and stacks."""
_SOURCES = Path(__file__).with_name("worker")
_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    # The same collector and compiler on every machine, and little CPU time spent beside the code.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:ActiveProcessorCount=2",
    "-XX:-UseContainerSupport",
    "-XX:-UsePerfData",
    "-XX:+DisableAttachMechanism",
    # Otherwise an exception that is thrown often loses its message and its line.
    "-XX:-OmitStackTraceInFastThrow",
    # The JVM's own warnings must stay off the pipe that carries answers.
    "-XX:+DisplayVMOutputToStderr",
    "-Xlog:disable",
    "-Dfile.encoding=UTF-8",
    "-Duser.language=en",
    "-Djava.io.tmpdir=.",
)


def launch(
    toolchain: Toolchain,
    main: str,
    jars: Sequence[str],
    options: Sequence[str],
    files: Mapping[str, bytes],
) -> Launch:
    path = os.pathsep.join([*jars, RUNTIME])
    return Launch(
        argv=(toolchain.java, *_OPTIONS, *options, "-cp", path, main),
        runnable=(*toolchain.runnable, *jars),
        files={**files, RUNTIME: _runtime(toolchain)},
    )


@cache
def _runtime(toolchain: Toolchain) -> bytes:
    other = f"Scalac{5 - toolchain.major}.scala"
    sources = sorted(path for path in _SOURCES.glob("*.scala") if path.name != other)
    key = sha256(b"".join([repr(toolchain).encode(), *map(Path.read_bytes, sources)]))
    folder = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    stored = Path(folder, "grader", f"scala-{toolchain.version}-{key.hexdigest()[:16]}.jar")
    with suppress(OSError):
        # Its digest comes first, so that a damaged copy is built again.
        content = stored.read_bytes()
        if content[:32] == sha256(content[32:]).digest():
            return content[32:]
    jar = _build(toolchain, sources)
    with suppress(Exception):
        stored.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(stored, sha256(jar).digest() + jar)
    return jar


def _build(toolchain: Toolchain, sources: list[Path]) -> bytes:
    """Unconfined, since no student's code is involved."""
    main = "dotty.tools.dotc.Main" if toolchain.major == 3 else "scala.tools.nsc.Main"
    path = os.pathsep.join(toolchain.tools)
    with tempfile.TemporaryDirectory() as folder:
        command = [toolchain.java, *_OPTIONS, "-Xss8m", "-cp", path, main, "-classpath", path]
        command += ["-nowarn", "-d", RUNTIME, *map(str, sources)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            said = f"{done.stdout}{done.stderr}".strip()[:3000]
            versions = f"Scala {toolchain.version} on Java {toolchain.java_version}"
            raise GraderError(f"{versions} cannot compile the grader's worker: {said}")
        return Path(folder, RUNTIME).read_bytes()
