"""Tries the clock that time limits go by, on a loop that times itself."""

import subprocess
import sys
import time

_SECONDS = 0.25


def share_counted() -> float:
    """Returns how much of a process's CPU time can be seen from outside it. It should be 1."""
    from grader.sandbox import interpreter
    from grader.sandbox.usage import Usage

    command, pipe = interpreter.command(__name__), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as loop:
        assert loop.stdout
        used = float(loop.stdout.readline())
        return Usage(loop.pid).cpu_seconds() / used


def main() -> None:
    while time.process_time() < _SECONDS:
        pass
    print(time.process_time(), flush=True)
    sys.stdin.read()
