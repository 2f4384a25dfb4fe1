"""Small submissions, and ways to watch the processes that mark them."""

import os
import time
from contextlib import suppress
from textwrap import dedent, indent

import psutil
import pytest
from msgspec.structs import replace

from grader.sandbox.isolation import Isolation, probe
from helpers import unavailable

REFERENCE = "def attempt():\n    return True\n\ndef after():\n    return True\n"
CHECKS = """
    - {id: attempt, marks: 1, examples: [attempt()]}
    - {id: after, marks: 1, examples: [after()]}
"""
IMPORTS = "import ctypes, os, resource, signal, socket, sys, threading, time"


def submission(body):
    """Earns the first check if `body` runs to its end, and the second whatever `body` does."""
    attempt = indent(f"{IMPORTS}\n{dedent(body)}\nreturn True", "    ")
    return f"def attempt():\n{attempt}\n\ndef after():\n    return True\n"


def in_a_child(body):
    """The same body, run by a new Python that the work starts."""
    program = f"{IMPORTS}\n{dedent(body)}"
    return f"import subprocess\nsubprocess.run([sys.executable, '-Sc', {program!r}], check=True)"


def isolation(name):
    """A tier, or the full tier without one of its layers."""
    if name == "portable":
        return Isolation()
    best = probe()
    if not best.guards_files or not best.traces:
        unavailable("this machine lacks Landlock, seccomp or ptrace")
    if "namespaces" in name and not best.namespaces:
        unavailable("this machine denies user namespaces")
    return {
        "full": best,
        "namespaces": best,
        "namespaces and landlock 1": replace(best, landlock=1),
        "landlock": (best := replace(best, namespaces=False)),
        "untraced": replace(best, traces=False),
        "seccomp": replace(best, landlock=0, separate_user=os.geteuid() == 0),
        "landlock 1": replace(best, landlock=1),
        "no landlock": replace(best, landlock=0),
        "no seccomp": replace(best, seccomp=False),
        "neither": Isolation(forks=True, traces=True),
        "nothing": Isolation(forks=True),
    }[name]


def needs_root():
    if os.geteuid():
        pytest.skip("only root can change user")


def assert_passed(check):
    assert check.status == "passed", check.message


def assert_refused(check, error="PermissionError"):
    assert check.status == "failed", check.message
    assert check.failure.raised.startswith(error), check.message


def eventually(condition):
    """Waits for a true value. The deadline is only there so that a failure ends."""
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def waits_for_the_test():
    """A body that `waiting_worker` finds, and that ends when `release` is called."""
    return """
        open("waiting", "x").close()
        for _ in range(6000):
            if os.path.exists("released"):
                break
            time.sleep(0.01)
    """


def waiting_worker(ancestor):
    def look():
        for process in ancestor.children(recursive=True):
            with suppress(psutil.Error, OSError):
                is_worker = os.getsid(process.pid) == process.pid
                names = {*os.listdir(process.cwd())} & {"waiting", "released"}
                if is_worker and names == {"waiting"}:
                    return process
        return None

    return eventually(look)


def release(worker):
    with open(os.path.join(worker.cwd(), "released"), "x"):
        pass
