"""How a worker's Python is started, and what it may read."""

import mimetypes
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from grader.core.version import PACKAGE

_SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share/zoneinfo")
_SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/localtime", "/dev/urandom", "/dev/random")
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
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        # For `getpass.getuser`, which would otherwise need /etc/passwd.
        "USER": "student",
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


def site_folders() -> list[str]:
    """Lists where libraries are installed. Students may import them."""
    return [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]


def import_folders() -> list[Path]:
    """Returns the `sys.path` of a worker."""
    standard = Path(os.__file__).parent
    return [standard, standard / "lib-dynload", *map(Path, site_folders())]


def readable_paths(private: Iterable[Path]) -> list[str]:
    """Lists Python and the system's libraries, without `private`."""
    # `mimetypes` opens whichever of its tables `stat` finds, and Landlock lets `stat` through.
    tables = map(Path, mimetypes.knownfiles)
    return [*without([*_library_folders(), *tables], private), *_SYSTEM_FILES]


def installed_copies() -> set[Path]:
    """Finds copies of grader, with their references, among the libraries that workers read."""
    patterns = "grader", "python*/*-packages/grader"
    return {copy for root in _library_folders() for each in patterns for copy in root.glob(each)}


def _library_folders() -> set[Path]:
    prefixes = {sys.base_prefix, sys.base_exec_prefix}
    folders = [f"{prefix}/{lib}" for prefix in prefixes for lib in {"lib", sys.platlibdir}]
    folders.append(f"{sys.base_prefix}/share/zoneinfo")  # Where conda's Python keeps them.
    return {Path(path).resolve() for path in (*_SYSTEM, *folders, *site_folders())}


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
