"""Whether this machine can give a worker all that its limits allow.

Work that fails for want of what it was promised has not been marked fairly.
"""

import os
import shutil
import signal
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from typing import Literal

from grader.sandbox.channel import MEGABYTE, ResolvedLimits
from grader.sandbox.isolation import Isolation
from grader.sandbox.scratch import MAX_ENTRIES

OPEN_FILES = 256
MAX_THREADS = 128
STACK = 100 * MEGABYTE

HostFault = Literal["signal", "overflow", "files", "threads"]
"""Trouble that may be the student's doing, or the machine's."""


@dataclass
class HostLog:
    """What workers have met that may be the host's doing, oldest first."""

    faults: list[tuple[HostFault, ResolvedLimits]] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    """What they reached for in vain, as keys of `isolation.LACKS`."""


def low_disk(limits: ResolvedLimits) -> str:
    """Says what the temporary folder lacks, or nothing."""
    return _full_disk(_likely_megabytes(limits))


def shortage_after_fault(fault: HostFault, limits: ResolvedLimits) -> str:
    """Looks harder for what would explain a host fault. It is too slow to ask every time."""
    if fault == "files":
        return _full_disk(limits.scratch_mb) or _write_refused(_likely_megabytes(limits))
    if fault == "threads":
        return _few_threads()
    return _small_stack() if fault == "overflow" else ""


def ended_by_ulimit(number: int) -> bool:
    """Tells whether a signal is the one that the command's own limit on CPU time sends."""
    if sys.platform == "win32":
        return False
    import resource

    limited = resource.getrlimit(resource.RLIMIT_CPU)[0] != resource.RLIM_INFINITY
    return limited and number == signal.SIGXCPU


def _likely_megabytes(limits: ResolvedLimits) -> float:
    # A scheme may allow far more than anyone writes.
    return min(limits.scratch_mb, ResolvedLimits.scratch_mb)


def low_ulimit(limits: ResolvedLimits, isolation: Isolation) -> str:
    """Names a limit of the command's own that is below the worker's, or nothing."""
    if sys.platform == "win32":
        return ""
    import resource

    memory, files = limits.memory_mb * MEGABYTE, limits.scratch_mb * MEGABYTE
    # A forked worker raises these to their hard limits. Any other inherits the soft ones.
    raised = 1 if isolation.forks else 0
    needs = (
        ("-v", resource.RLIMIT_AS, raised, memory, f"{limits.memory_mb} MB of memory"),
        ("-d", resource.RLIMIT_DATA, 0, memory, f"{limits.memory_mb} MB of memory"),
        ("-f", resource.RLIMIT_FSIZE, raised, files, f"{limits.scratch_mb:g} MB of files"),
        ("-n", resource.RLIMIT_NOFILE, raised, OPEN_FILES, f"{OPEN_FILES} open files"),
    )
    for option, which, side, needed, allowed in needs:
        limit = resource.getrlimit(which)[side]
        if limit != resource.RLIM_INFINITY and limit < needed:
            return f"`ulimit {option}` is too low here for the {allowed} that a check allows"
    return ""


def _full_disk(megabytes: float) -> str:
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free / MEGABYTE
    if free < megabytes:
        needed = f"a check may write {megabytes:g} MB"
        return f"the temporary folder {folder} has only {free:.1f} MB free, and {needed}"
    if sys.platform != "win32":
        status = os.statvfs(folder)
        # A file system with no fixed number of files reports none at all.
        if status.f_files and status.f_favail < MAX_ENTRIES:
            return f"the temporary folder {folder} has room for only {status.f_favail} more files"
    return ""


def _write_refused(megabytes: float) -> str:
    """Really writes, since a quota does not show in a disk's free space."""
    try:
        with tempfile.TemporaryFile() as file:
            file.write(os.urandom(int(megabytes * MEGABYTE)))
    except OSError as error:
        return f"the temporary folder {tempfile.gettempdir()} cannot be written: {error.strerror}"
    return ""


def _few_threads() -> str:
    """Really starts them, since `ulimit -u` and a container's limit count other processes too."""
    finished, usual_stack = threading.Event(), threading.stack_size(MEGABYTE // 4)
    try:
        for _ in range(MAX_THREADS):
            threading.Thread(target=finished.wait).start()
    except RuntimeError:
        return f"this machine will not start the {MAX_THREADS} threads that a check allows"
    finally:
        finished.set()
        threading.stack_size(usual_stack)
    return ""


def _small_stack() -> str:
    if sys.platform != "linux":
        return ""
    import resource

    limit = resource.getrlimit(resource.RLIMIT_STACK)[1]
    if limit != resource.RLIM_INFINITY and limit < STACK:
        return f"`ulimit -s` is too low here for the {STACK // MEGABYTE} MB of stack allowed"
    return ""
