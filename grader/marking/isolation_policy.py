"""Whether this machine's isolation is enough for other people's code."""

import stat
from collections.abc import Iterable
from pathlib import Path

from grader.core.errors import InputError
from grader.core.version import PACKAGE
from grader.sandbox.interpreter import import_folders, installed_copies
from grader.sandbox.isolation import Isolation


def require_isolation(isolation: Isolation, private: Iterable[Path]) -> None:
    if isolation.guards_files:
        return
    advice = "If you trust this code, or the machine is disposable, add --allow-weak-isolation."
    if isolation.seccomp and isolation.separate_user:
        bundled = (copy / "bundled" for copy in (PACKAGE, *sorted(installed_copies())))
        exposed = [path for path in (*private, *bundled) if _anyone_can_read(path)]
        if not exposed:
            return
        cause = f"this machine has no Landlock, so submissions could read {exposed[0]}"
        raise InputError(cause, f"Make it private with `chmod o-rwx`. {advice}")
    raise InputError(f"isolation here is {isolation}: submissions could read your files", advice)


def _anyone_can_read(path: Path) -> bool:
    if not path.exists() or not path.stat().st_mode & (stat.S_IROTH | stat.S_IXOTH):
        return False
    # A worker holds its import folders open, so it can start from inside a private home.
    starts = [Path(path.anchor), *filter(Path.is_dir, import_folders())]
    return any(_open_route(start.resolve(), path.resolve()) for start in starts)


def _open_route(start: Path, goal: Path) -> bool:
    """Tells whether anyone may pass through every folder between `start` and `goal`."""
    up, down = [start, *start.parents], goal.parents
    turn = next(folder for folder in up if folder in down)
    route = [folder for folder in (*up, *down) if folder.is_relative_to(turn)]
    return all(folder.stat().st_mode & stat.S_IXOTH for folder in route)
