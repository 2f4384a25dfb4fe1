"""The machine's `java`, what it reads, and the options that every confined JVM gets."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from grader.core.errors import GraderError

OVERHEAD_MB = 256
"""What a JVM may hold beyond its heap: its own code, classes and stacks."""
_NURSERY_MB = 32
_SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/proc/self")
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


class Jvm(NamedTuple):
    java: str
    version: str
    runnable: tuple[str, ...]
    """What it reads, apart from any jars."""


def java_command(java: str, *classpath: str) -> list[str]:
    return [java, *_OPTIONS, "-cp", os.pathsep.join(classpath)]


def heap_options(heap_mb: int) -> list[str]:
    return [f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m", f"-Xmn{min(_NURSERY_MB, heap_mb // 4)}m"]


def find_jvm(preferred: Iterable[Path], path: str, language: str, advice: str) -> Jvm:
    """Looks in the `preferred` folders, and then on `path`. Raises `GraderError`."""
    launcher = shutil.which("java", path=os.pathsep.join([*map(str, preferred), path]))
    if not launcher:
        raise GraderError(f"There is no `java` to run {language} with. {advice}")
    # It may be a version manager's script, so it is asked where the real one is.
    command = [launcher, "-Xmx32m", "-XshowSettings:properties", "-version"]
    try:
        said = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
    except OSError:
        said = ""
    settings = dict(re.findall(r"^ +(java\.home|java\.version) = (.*)$", said, re.MULTILINE))
    home = Path(settings.get("java.home", ""))
    java = shutil.which("java", path=home / "bin")
    if len(settings) < 2 or not java:
        raise GraderError(f"{launcher} does not run. {advice}")
    # Debian keeps a JDK's settings under /etc, and conda keeps its C libraries in the folder above.
    links = (entry for folder in ("conf", "lib") for entry in (home / folder).rglob("*"))
    outside = [link.resolve() for link in links if link.is_symlink()]
    if home.parent.name == "lib":
        outside.append(home.parent)
    runnable = (*_SYSTEM, str(home), *map(str, outside))
    return Jvm(os.path.realpath(java), settings["java.version"], runnable)
