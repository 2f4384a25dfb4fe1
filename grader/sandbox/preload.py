"""Imports libraries in a template, and leaves it as fit to fork as it was."""

import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

_THREAD_SECONDS = 5
_SEED = 1_000_003
"""Not one that a task would ask for, so that work which forgets to set that one still fails."""


def preload(libraries: Sequence[str], folder: str) -> int:
    """Returns how much address space they took. `folder` is for their caches."""
    before = _address_space()
    os.makedirs(folder, exist_ok=True)
    # Or else they would read the settings, and write in the home, of whoever is marking.
    os.environ["HOME"] = os.environ["TMPDIR"] = folder
    for name in libraries:
        # A library that is broken fails again in the worker, on the student's own line.
        with suppress(Exception):
            importlib.import_module(name)
    seed_numpy(0)
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None  # Each worker has a folder of its own.
    if threading := sys.modules.get("threading"):
        for thread in set(threading.enumerate()) - {threading.current_thread()}:
            thread.join(_THREAD_SECONDS)  # Such as matplotlib's timer, which it has cancelled.
    return _address_space() - before


def seed_numpy(seed: int) -> None:
    """Gives NumPy's global generator the same start for everyone, if NumPy is loaded."""
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(_SEED + seed)


def _address_space() -> int:
    with suppress(OSError), open("/proc/self/statm") as file:
        return int(file.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    return 0
