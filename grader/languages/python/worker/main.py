"""Where a Python worker begins.

This module is imported in the template, and each page of memory that a worker then touches has to
be copied. So all that can be done before the fork is done on import.
"""

import json
import marshal
import random
import site
import sys

from grader.languages.python.worker import whole_program
from grader.languages.python.worker.console import Console
from grader.languages.python.worker.cores import fix_core_count
from grader.languages.python.worker.pipes import Pipes
from grader.languages.python.worker.server import Server

_OWN_FRAMES = 20
_STAND_IN = "a rehearsal"


def start() -> tuple[Pipes, Server]:
    """Opens the pipes, and loads the work."""
    _PIPES.open()
    _SERVER.load()
    return _PIPES, _SERVER


def main() -> None:
    start()
    if request := _SERVER.serve().get("run"):
        whole_program.run(request, _SERVER.loader, _PIPES, _SERVER.raised)


def _rehearse() -> None:
    """Runs a small submission, to fill the caches that each worker would otherwise fill."""
    source = "def f(items): return sum(1 for _ in zip(items)), items.count(1)"
    code = marshal.dumps(([(compile(source, _STAND_IN, "exec"), True)], [], []))
    module = {"file": _STAND_IN, "code": code.hex(), "package": False, "skip": []}
    requests = [
        {"main": _STAND_IN, "modules": {_STAND_IN: module}, "load": True, "preload": []},
        {"do": "calls", "calls": [["f", [[1]], {}]] * 10, "untagged": True},
        {},
    ]
    lines = (f"{json.dumps(request)}\n".encode() for request in requests)
    server = Server(Pipes(lambda *_: next(lines), lambda _, data: len(data)), _CONSOLE)
    server.load()
    server.serve()
    sys.meta_path.remove(server.loader)
    del sys.modules[_STAND_IN]


_CONSOLE, _PIPES = Console(), Pipes()
_SERVER = Server(_PIPES, _CONSOLE)
site.setquit()
site.sethelper()
site.setcopyright()
sys.setrecursionlimit(sys.getrecursionlimit() + _OWN_FRAMES)
# From Python 3.14 `ctypes` imports it, and it would go on taking the template's id for a worker's.
sys.modules.pop("threading", None)
fix_core_count()
_rehearse()
random.seed(0)
