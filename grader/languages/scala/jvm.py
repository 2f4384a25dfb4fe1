"""Our own Scala code, built once for each compiler, and the confined JVMs that run it."""

import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

from platformdirs import user_cache_path

from grader.core.errors import GraderError
from grader.core.results.storage import write_atomically
from grader.languages.jvm.launching import heap_options, java_command
from grader.languages.scala.toolchain import Toolchain
from grader.sandbox.channel import Launch

RUNTIME = "grader-runtime.jar"
_REHEARSAL = b"""\
{"jars":[],"files":{},"functions":{},"broken":{},"names":[]}
{"do":"calls","calls":[["f",[],{}]]}
"""
_SOURCES = Path(__file__).with_name("worker")


def compiler_launch(toolchain: Toolchain, heap_mb: int) -> Launch:
    options = f"-Xmx{heap_mb}m", "-Xms256m", "-Xss8m"
    return Launch(
        argv=(*_java(toolchain, *toolchain.tools, RUNTIME), *options, "grader.Compiler"),
        runnable=(*toolchain.runnable, *toolchain.tools),
        files={RUNTIME: _runtime(toolchain)},
    )


def worker_launch(toolchain: Toolchain, heap_mb: int, files: Mapping[str, bytes]) -> Launch:
    archive = _class_archive(toolchain)
    options = heap_options(heap_mb)
    for path in archive:
        options += ["-Xshare:auto", "-XX:+VerifySharedSpaces", f"-XX:SharedArchiveFile={path}"]
    return Launch(
        argv=(*_java(toolchain, *toolchain.library, RUNTIME), *options, "grader.Worker"),
        runnable=(*toolchain.runnable, *toolchain.library, *archive),
        files={**files, RUNTIME: _runtime(toolchain)},
    )


def _java(toolchain: Toolchain, *jars: str) -> list[str]:
    return java_command(toolchain.java, *jars)


def _sources(toolchain: Toolchain) -> list[Path]:
    other = "Scalac2.scala" if toolchain.major == 3 else "Scalac3.scala"
    return sorted(path for path in _SOURCES.glob("*.scala") if path.name != other)


def _stored(toolchain: Toolchain, suffix: str) -> Path:
    sources = map(Path.read_bytes, _sources(toolchain))
    key = sha256(b"".join([repr(toolchain).encode(), *sources])).hexdigest()[:16]
    return user_cache_path("grader").absolute() / f"scala-{toolchain.version}-{key}{suffix}"


@cache
def _runtime(toolchain: Toolchain) -> bytes:
    stored = _stored(toolchain, ".runtime")
    with suppress(OSError):
        # Its digest comes first, so that a damaged copy is built again.
        content = stored.read_bytes()
        if content[:32] == sha256(content[32:]).digest():
            return content[32:]
    jar = _build(toolchain)
    with suppress(OSError):
        stored.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(stored, sha256(jar).digest() + jar)
    return jar


def _build(toolchain: Toolchain) -> bytes:
    """Compiles our worker. It is unconfined, since no student's code is involved."""
    main = "dotty.tools.dotc.Main" if toolchain.major == 3 else "scala.tools.nsc.Main"
    command = [*_java(toolchain, *toolchain.tools), "-Xss8m", main, "-usejavacp", "-nowarn"]
    command += ["-d", RUNTIME, *map(str, _sources(toolchain))]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if done.returncode:
            said = f"{done.stdout}{done.stderr}".strip()[:3000]
            versions = f"Scala {toolchain.version} on Java {toolchain.java_version}"
            raise GraderError(f"{versions} cannot compile the grader's worker: {said}")
        return Path(folder, RUNTIME).read_bytes()


@cache
def _class_archive(toolchain: Toolchain) -> tuple[str, ...]:
    """Stores the library's classes ready parsed, if it can, which halves a worker's start-up."""
    stored = _stored(toolchain, ".jsa")
    trial = [*_java(toolchain, *toolchain.library, RUNTIME), "-Xshare:off"]
    trial += ["-XX:DumpLoadedClassList=classes", "grader.Worker"]
    dump = [*_java(toolchain, *toolchain.library), "-Xmx512m", "-Xshare:dump"]
    dump += ["-XX:SharedClassListFile=classes", "-XX:SharedArchiveFile=archive"]
    if not stored.is_file():
        with suppress(OSError), tempfile.TemporaryDirectory(dir=stored.parent) as folder:
            Path(folder, RUNTIME).write_bytes(_runtime(toolchain))
            subprocess.run(trial, cwd=folder, input=_REHEARSAL, capture_output=True)
            if not subprocess.run(dump, cwd=folder, capture_output=True).returncode:
                Path(folder, "archive").replace(stored)
    return (str(stored),) if stored.is_file() else ()
