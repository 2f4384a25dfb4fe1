"""How a worker's Python is started, and what it may read."""

import mimetypes
import os
import site
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from grader.core.version import PACKAGE

_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin")
_SUPPORT = [
    f"{prefix}/{folder}"
    for prefix in ("/usr", "/usr/local")
    for folder in ("include", "libexec", "share")
]
_SETTINGS = "alternatives ld.so.cache localtime java* perl python3* R ssl/openssl.cnf".split()
"""What installed programs need from /etc. The rest of it is the host's business."""
DEVICES = ("/dev/null", "/dev/zero", "/dev/urandom", "/dev/random")
# The package is registered by hand: its parent folder may be a checkout, with the answers in it.
_BOOTSTRAP = """\
import importlib, sys
sys.modules["grader"] = package = type(sys)("grader")
package.__path__ = [sys.argv[1]]
sys.path += {site!r}
importlib.import_module(sys.argv[2]).main()
"""

# Options for `Popen`. Ctrl-C is for the command itself to act on.
OUT_OF_REACH_OF_CTRL_C: dict[str, Any]
if sys.platform == "win32":
    OUT_OF_REACH_OF_CTRL_C = {
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    }
else:
    OUT_OF_REACH_OF_CTRL_C = {"start_new_session": True}


def command(module: str) -> list[str]:
    """Runs `main` of one of our modules. `-I` is no use, as it ignores PYTHONHASHSEED."""
    # On Windows a virtual environment's python.exe is a launcher, whose CPU time is not the code's.
    python = getattr(sys, "_base_executable", "") if os.name == "nt" else ""
    bootstrap = _BOOTSTRAP.format(site=site_folders())
    return [python or sys.executable, "-s", "-S", "-P", "-B", "-c", bootstrap, str(PACKAGE), module]


def environment() -> dict[str, str]:
    needed = {name: os.environ.get(name) for name in ("LD_LIBRARY_PATH", "SYSTEMROOT")}
    return {name: value for name, value in needed.items() if value} | {
        "PATH": _search_path(),
        "PYTHONHASHSEED": "0",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        # For `getpass.getuser`, which would otherwise need /etc/passwd.
        "USER": "student",
        "PIP_NO_INDEX": "1",  # Or else a `pip install` would spend a check's time on trying.
        "MPLBACKEND": "Agg",
        # A worker cannot read them, and a plot must not depend on which ones a machine has.
        "MPL_IGNORE_SYSTEM_FONTS": "1",
        # Each thread's arena and buffers would count against the memory limit.
        "MALLOC_ARENA_MAX": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "NUMEXPR_NUM_THREADS": "1",
        # Arrow's own allocator, which pandas may use, would reserve a gigabyte.
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }


def _search_path() -> str:
    """Returns a PATH on which `python` is the one that marks."""
    if sys.platform == "win32":
        return os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    return os.pathsep.join(dict.fromkeys([os.path.dirname(sys.executable), *_PROGRAMS]))


def site_folders() -> list[str]:
    """Lists where libraries are installed. Students may import them."""
    return [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]


def python_path() -> str:
    """Returns what a new Python needs to find the worker's libraries, as after `pip --user`."""
    found_anyway = site.getsitepackages()
    return os.pathsep.join(folder for folder in site_folders() if folder not in found_anyway)


def import_folders() -> list[Path]:
    """Returns the `sys.path` of a worker."""
    standard = Path(os.__file__).parent
    return [standard, standard / "lib-dynload", *map(Path, site_folders())]


def installed_software() -> list[Path]:
    """Lists what work may read and run: Python, and the system's programs and libraries."""
    python = [f"{prefix}/bin" for prefix in (sys.prefix, sys.base_prefix)]
    python += [f"{sys.prefix}/pyvenv.cfg", *site_folders()]
    settings = [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
    # `mimetypes` opens whichever of its tables `stat` finds, and Landlock lets `stat` through.
    named = *_LIBRARIES, *_PROGRAMS, *_SUPPORT, *python, *mimetypes.knownfiles
    return [*_library_folders(), *map(Path, named), *settings, *_links_to(Path(sys.executable))]


def _links_to(program: Path) -> Iterator[Path]:
    """Yields the folder of each link on the way to the real program."""
    yield program.parent if program.parent.name == "bin" else program
    if program.is_symlink():
        yield from _links_to(Path(os.path.normpath(program.parent / program.readlink())))


def to_mount(roots: Iterable[Path]) -> list[str]:
    """Lists the roots that exist, both as they are named and as they really are."""
    present = [root for root in roots if root.exists() and not root.is_relative_to("/proc")]
    return sorted({str(path) for root in present for path in (root, root.resolve())})


def to_hide(mounted: Iterable[str], private: Iterable[Path]) -> list[str]:
    """Lists each place at which something private would show among the mounted roots."""
    hidden = {path.resolve() for path in (PACKAGE, *private)}
    within = {path: {path, *path.parents} for path in hidden}
    real = {Path(root): Path(root).resolve() for root in mounted}
    return sorted(
        str(root / path.relative_to(real[root]))
        for root in real
        for path in hidden
        if real[root] in within[path]
    )


def installed_copies() -> set[Path]:
    """Finds copies of grader, with their references, among the libraries that workers read."""
    patterns = "grader", "python*/*-packages/grader"
    return {
        copy for root in _library_folders() for pattern in patterns for copy in root.glob(pattern)
    }


def _library_folders() -> set[Path]:
    prefixes = {sys.base_prefix, sys.base_exec_prefix}
    folders = [f"{prefix}/{lib}" for prefix in prefixes for lib in {"lib", sys.platlibdir}]
    folders.append(f"{sys.base_prefix}/share/zoneinfo")  # Where conda's Python keeps them.
    return {Path(path).resolve() for path in (*_LIBRARIES, *folders, *site_folders())}


def without(roots: Iterable[Path], private: Iterable[Path]) -> list[str]:
    """Lists the roots less what is private. Landlock can only allow, so that is done piecemeal."""
    hidden = {path.resolve() for path in (PACKAGE, *private)}
    above = {parent for path in hidden for parent in path.parents}

    def allowed(path: Path) -> Iterator[str]:
        if path in above:
            for child in path.iterdir():
                if not child.is_symlink():
                    yield from allowed(child)
        elif path not in hidden:
            yield str(path)

    # /proc/self is left for the worker to resolve.
    real = {root if root.is_relative_to("/proc") else root.resolve() for root in roots}
    return sorted({path for root in real if root.exists() for path in allowed(root)})
