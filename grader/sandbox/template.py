"""The clean process that every machine is forked from.

A fork can read all of its parent's memory, so nothing secret ever passes through here: a worker
talks to the trusted process on pipes of its own. When the control socket closes, for whatever
reason, the template waits for its machines to end, removes the scratch folders and exits.

Each module imported here is mapped into every worker at a cost, hence `_socket` for `socket`.
"""

import _socket
import _thread
import gc
import importlib
import marshal
import os
import resource
import struct
import sys
from contextlib import suppress
from typing import Any

from grader.sandbox import confine, libc, preload, scratch
from grader.sandbox.spawner import Spawner

# Stacks count against the memory limit, which the usual 8 MB would use up before the thread limit.
_THREAD_STACK = 2 << 20
_DESCRIPTORS = struct.Struct("3i")


class Template:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._preloaded: int | None = None

    def start_machine(self, control: int, pipes: int, settings_pipe: int) -> int:
        """Returns the address space that libraries take, which a worker is not charged for."""
        with open(settings_pipe, "rb") as file:
            settings: dict[str, Any] = marshal.load(file)
        main = importlib.import_module(settings["entry"]).main if settings["entry"] else None
        if settings["preload"] and self._preloaded is None:
            caches = os.path.join(self._folder, "libraries")
            self._preloaded = preload.preload(settings["preload"], caches)
        spawner = Spawner(settings, main)
        gc.freeze()  # A collection in a worker would otherwise copy every inherited page.
        if not libc.fork():
            spawner.become_keeper(control, pipes)
        os.close(control)
        os.close(pipes)
        return self._preloaded or 0


def main() -> None:
    control, (expected_entry, folder) = _socket.socket(fileno=0), sys.argv[-2:]
    del os.environ["LD_BIND_NOW"]
    ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, ceiling))  # For `handover.DESCRIPTOR`.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _thread.stack_size(_THREAD_STACK)
    confine.adopt_orphans()
    template = Template(folder)
    try:
        if expected_entry:
            importlib.import_module(expected_entry)
        while attached := control.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTORS.size))[1]:
            control.send(b"%d" % template.start_machine(*_DESCRIPTORS.unpack(attached[0][2])))
    except ConnectionError:
        pass
    finally:
        # A failure here is reported only once the machines have been closed.
        with suppress(OSError):
            control.shutdown(_socket.SHUT_RDWR)
        with suppress(ChildProcessError):
            while True:
                os.wait()
        scratch.remove(folder)
    os._exit(0)  # Its parent is waiting, and there is nothing for Python to tidy.
