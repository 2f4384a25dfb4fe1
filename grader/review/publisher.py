"""Rewrites the pages, marks.csv and results.json after each change, in a process of its own.

For a large class that takes seconds, during which a thread would slow every keystroke. The process
also outlives a killed server just long enough to publish the last decision.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from grader.core.errors import GraderError, InputError, in_sentences
from grader.records.final_marks import refresh
from grader.sandbox.interpreter import OUT_OF_REACH_OF_CTRL_C

_SECONDS_BETWEEN_LOOKS = 1
_BOOTSTRAP = """\
import sys
sys.path[:] = sys.argv[2:]
from grader.review.publisher import main
main(sys.argv[1])
"""


class Publisher:
    def __init__(self, out: Path, state: Callable[[], object]) -> None:
        """`state` gives a different value whenever there is something new to publish."""
        self.trouble = ""
        """Why the last attempt failed, if it did. It is tried again until it works."""
        self._out, self._state = out, state
        self._wanted, self._closing = threading.Event(), False
        self._process: subprocess.Popen[str] | None = None
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        """Waits until every change is published, or has failed to be."""
        self._closing = True
        self.wake()
        self._thread.join()
        if self._process:
            self._process.communicate()

    def _follow(self) -> None:
        published = None
        while True:
            self._wanted.clear()
            is_last, state, started = self._closing, self._state(), time.monotonic()
            if state != published or self.trouble:
                self.trouble, published = self._publish(), state
            if is_last:
                return
            if not self._closing:
                time.sleep(time.monotonic() - started)  # Leaves the machine half its time.
            self._wanted.wait(_SECONDS_BETWEEN_LOOKS)

    def _publish(self) -> str:
        try:
            if not self._process or self._process.poll() is not None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _BOOTSTRAP, self._out, *sys.path],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    **OUT_OF_REACH_OF_CTRL_C,
                )
            assert self._process.stdin and self._process.stdout
            print(file=self._process.stdin, flush=True)
            return str(json.loads(self._process.stdout.readline()))
        except (OSError, ValueError):
            return "The process that writes them has stopped."


def main(out: str) -> None:
    """Publishes once for each line of input, and answers with any error. At the end, once more."""
    with suppress(OSError):
        for _ in sys.stdin:
            os.write(sys.stdout.fileno(), f"{json.dumps(_attempt(Path(out)))}\n".encode())
    _attempt(Path(out))


def _attempt(out: Path) -> str:
    try:
        refresh(out, seconds=2)
    except (InputError, GraderError, OSError) as error:
        return in_sentences(error)
    return ""
