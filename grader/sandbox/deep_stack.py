"""Where a worker begins on Windows if it recurses deeply. A main thread there has only 2 MB."""

import importlib
import sys
import threading

from grader.sandbox.host import STACK


def main() -> None:
    """Runs the `main` of the module that is named last, and ends as that would have."""
    entry = importlib.import_module(sys.argv.pop())
    raised: list[BaseException] = []
    started = threading.Event()

    def run() -> None:
        started.wait()
        try:
            entry.main()
        except BaseException as error:
            raised.append(error)

    usual = threading.stack_size(STACK)
    thread = threading.Thread(target=run, name="MainThread")
    thread.start()
    threading.stack_size(usual)
    started.set()
    thread.join()
    if raised:
        raise raised[0]
