"""Finds a Scala compiler's jars, and a Java to run them.

`scalac` itself is a shell script, which a confined process cannot run, so it only shows the way.
"""

import os
import re
import shutil
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from grader.core.errors import GraderError
from grader.languages.jvm.launching import find_jvm

VARIABLE = "GRADER_SCALAC"
_HOW = (
    "Install Scala 2.11 or later (`apt install scala`, or `micromamba install -c conda-forge "
    f"scala3=3.4.2`), and put `scalac` on the PATH or name it in {VARIABLE}."
)
# Under the folder above `bin`, as Debian, the official archives, Homebrew and conda lay them out.
_LAYOUTS = ("lib", "libexec/lib", "libexec/scala*/lib", "maven2/**", "libexec/maven2/**")
_COMPILER = re.compile(r"scala3?-compiler")
_LIBRARY = re.compile(r"scala3?-(library|parallel-collections|parser-combinators|xml)")
_TOOL = re.compile(r"scala3?-|tasty-core|(compiler|util)-interface|jline|java-diff-utils")
_HOW_JAVA = "Install Java 8 or later, and put it on the PATH or set JAVA_HOME."


@dataclass(frozen=True)
class Toolchain:
    version: str
    library: tuple[str, ...]
    """The jars that students' code is compiled against and runs with."""
    tools: tuple[str, ...]
    """The jars that the compiler runs with."""
    java: str
    java_version: str
    runnable: tuple[str, ...]
    """What that Java reads, apart from the jars."""

    @property
    def major(self) -> int:
        return int(self.version[0])


def find_toolchain() -> Toolchain:
    """Raises `GraderError`, with what to install, if there is none that can be used."""
    names = VARIABLE, "JAVA_HOME", "PATH"
    return _find(*(os.environ.get(name, "") for name in names))


@cache
def _find(configured: str, java_home: str, path: str) -> Toolchain:
    is_folder = os.path.isdir(configured)
    found = configured if is_folder else shutil.which(configured or "scalac", path=path)
    if not found:
        missing = f"{VARIABLE} names {configured}, which is not a program or a folder."
        raise GraderError(f"{missing if configured else 'There is no Scala compiler.'} {_HOW}")
    home = Path(found).resolve() if is_folder else Path(found).resolve().parents[1]
    jars = _jars(home)
    if not jars:
        advice = f"Set {VARIABLE} to the folder that holds them."
        raise GraderError(f"The Scala compiler's jars were not found from {found}. {advice}")
    version = _version(jars)
    folders = [home / "bin", Path(java_home, "bin")] if java_home else [home / "bin"]
    java, java_version, runnable = find_jvm(folders, path, "Scala", _HOW_JAVA)
    library, tools = (
        tuple(str(jar.resolve()) for jar in jars if kind.match(jar.name))
        for kind in (_LIBRARY, _TOOL)
    )
    return Toolchain(version, library, tools, java, java_version, runnable)


def _jars(home: Path) -> list[Path]:
    for pattern in ("*.jar", *(f"{layout}/*.jar" for layout in _LAYOUTS)):
        jars = sorted(jar for jar in home.glob(pattern) if jar.is_file())
        if any(_COMPILER.match(jar.name) for jar in jars):
            return jars
    return []


def _version(jars: list[Path]) -> str:
    compiler = max((jar for jar in jars if _COMPILER.match(jar.name)), key=lambda jar: jar.name)
    try:
        with zipfile.ZipFile(compiler) as archive:
            properties = archive.read("compiler.properties").decode("latin-1")
    except (OSError, KeyError, zipfile.BadZipFile):
        properties = ""
    found = re.search(r"^version\.number=((\d)\.(\d+)\.\d+)", properties, re.MULTILINE)
    if not found:
        raise GraderError(f"{compiler} is not a Scala compiler, or is damaged. {_HOW}")
    if (int(found[2]), int(found[3])) < (2, 11):
        raise GraderError(f"Scala {found[1]} is too old. {_HOW}")
    return found[1]
