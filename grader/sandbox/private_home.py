"""Keeps a Python under a private home importable by a worker that may no longer enter it."""

import os
import stat
import sys
from collections.abc import Callable

from grader.sandbox.libc import O_PATH


def imports_need_privilege() -> bool:
    """Tells whether root reaches Python only by its capabilities, as in a private home."""
    above = set()
    for path in map(os.path.realpath, filter(os.path.isdir, sys.path)):
        while path != "/":
            above.add(path := os.path.dirname(path))
    folders = map(os.stat, above)
    return os.geteuid() == 0 and any(f.st_uid and not f.st_mode & stat.S_IXOTH for f in folders)


def keep_imports(lose_them: Callable[[], None]) -> None:
    """Takes the step, and from then on imports through descriptors that were opened before."""
    opened = {entry: os.open(entry, O_PATH) for entry in sys.path if os.path.isdir(entry)}
    lose_them()
    packages = [vars(module).get("__path__") for module in sys.modules.values()]
    for entry in sorted(opened, key=len, reverse=True):
        if not os.path.isdir(entry):
            for paths in (
                sys.path,
                *(package_path for package_path in packages if isinstance(package_path, list)),
            ):
                paths[:] = [_rebased(path, entry, opened[entry]) for path in paths]
        else:
            os.close(opened[entry])


def _rebased(path: str, entry: str, descriptor: int) -> str:
    inside = path == entry or path.startswith(entry + "/")
    return f"/proc/self/fd/{descriptor}{path[len(entry) :]}" if inside else path
