"""The clean process that every worker is forked from.

A fork can read all of its parent's memory, so nothing secret ever passes through here: a worker
talks to the trusted process on pipes of its own. When the control socket closes, for whatever
reason, the template kills its workers, removes the scratch folders and exits.

Each module imported here is mapped into every worker at a cost, hence `_socket` for `socket`.
"""

import _socket
import _thread
import gc
import importlib
import marshal
import os
import resource
import signal
import struct
import sys
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NoReturn

from grader.sandbox import broker, confine, landlock, libc, preload, private_home, scratch
from grader.sandbox.confine import Step

_RULESET = 3
# Stacks count against the memory limit, which the usual 8 MB would use up before the thread limit.
_THREAD_STACK = 2 << 20
_PIPES = struct.Struct("4i")
_LAST_DESCRIPTOR = 2**31 - 1
_LONGEST_REQUEST = 1 << 18
# `os.fork` goes on to mend the state of other threads, of which there are none here, and to reseed
# `random`, which every worker should find the same.
_fork = libc.prepared("fork")
_KILL = int(signal.SIGKILL)


class Template:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.workers: set[int] = set()
        self.rulesets: dict[str, int] = {}
        self.home = ""
        self.preloaded: int | None = None
        self.loses_imports = settings["separate_user"] or private_home.imports_need_privilege()
        self.prepare = lru_cache(maxsize=32)(self._prepare)
        _thread.stack_size(_THREAD_STACK)
        if settings["filter"]:
            broker.install(renames=settings["landlock"] == 1)

    def start(self, request: bytes, pipes: tuple[int, ...]) -> int:
        folder, steps = self.prepare(request)
        if folder != self.home:
            self.home = os.environ["HOME"] = os.environ["TMPDIR"] = folder
        pid = _fork()
        if pid == 0:
            _become_worker(pipes, steps)
        self.workers.add(pid)
        for descriptor in pipes:
            os.close(descriptor)
        return pid

    def _prepare(self, request: bytes) -> tuple[str, list[Step]]:
        launch = marshal.loads(request)
        if launch["entry"]:
            run = importlib.import_module(launch["entry"]).main
            if launch["preload"]:
                self.make_room_for(launch)
            gc.freeze()  # A collection in a worker would otherwise copy every inherited page.
        else:
            run = partial(os.execv, launch["argv"][0], launch["argv"])
        steps = self.confining(launch)
        steps += [partial(os.write, 1, confine.DONE), run]
        return launch["scratch"], steps

    def make_room_for(self, launch: dict[str, Any]) -> None:
        """Imports its libraries. The room that they take is not counted against its limit."""
        if self.preloaded is None:
            caches = os.path.join(self.settings["scratch"], "libraries")
            self.preloaded = preload.preload(launch["preload"], caches)
        launch["rlimits"]["AS"] += self.preloaded

    def confining(self, launch: dict[str, Any]) -> list[Step]:
        settings, folder = self.settings, launch["scratch"]
        steps = [self.taking_ruleset(folder, launch["runnable"])] if settings["landlock"] else []
        first_unwanted = _RULESET + len(steps)
        steps.append(confine.closing_descriptors(first_unwanted, broker.DESCRIPTOR - 1))
        steps.append(confine.closing_descriptors(broker.DESCRIPTOR + 1, _LAST_DESCRIPTOR))
        steps.append(partial(os.chdir, folder))
        if launch["environment"]:
            steps.append(partial(os.environ.update, launch["environment"]))
        if not settings["filter"]:
            steps.append(os.setsid)  # It can start processes, so they are ended as a group.
        steps += confine.setting_limits(launch["rlimits"])
        dropping = confine.dropping_privileges(os.getpid())
        if settings["separate_user"]:
            dropping.insert(0, partial(confine.drop_to_unique_uid, folder))
        if self.loses_imports and launch["entry"]:
            dropping = [partial(private_home.keep_imports, dropping)]
        steps += dropping
        if settings["landlock"]:
            # Closed, because whoever holds it could widen the rules for the workers that follow.
            steps += [landlock.restricting(_RULESET), partial(os.close, _RULESET)]
        if settings["filter"]:
            steps += confine.installing_filter(settings["filter"])
        return steps

    def taking_ruleset(self, folder: str, runnable: list[str]) -> Step:
        if runnable:
            # Built after the fork, so that /proc/self names the worker.
            return lambda: os.dup2(self.ruleset(folder, runnable), _RULESET)
        if folder not in self.rulesets:
            self.rulesets[folder] = self.ruleset(folder, [])
        return partial(os.dup2, self.rulesets[folder], _RULESET)

    def ruleset(self, folder: str, runnable: list[str]) -> int:
        rules = [(folder, landlock.WRITE), (os.devnull, landlock.WRITE)]
        rules += [(path, landlock.RUN) for path in runnable]
        rules += [(path, landlock.READ) for path in self.settings["readable"]]
        rules += [(path, landlock.LIST) for path in sys.path]
        return landlock.build_ruleset(self.settings["landlock"], rules)

    def end(self, pid: int) -> int:
        """Kills a worker if it still runs, and gives its exit code."""
        self.workers.remove(pid)
        os.kill(pid, _KILL)
        if not self.settings["filter"]:
            with suppress(OSError):
                os.killpg(pid, _KILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _become_worker(pipes: tuple[int, ...], steps: list[Step]) -> NoReturn:
    try:
        for pipe, number in zip(pipes, (0, 1, 2, broker.DESCRIPTOR), strict=True):
            os.dup2(pipe, number)
        for step in steps:
            step()
    except BaseException as error:
        os.write(2, f"{type(error).__name__}: {error}".encode(errors="replace"))
    finally:
        os._exit(1)


def main() -> None:
    control = _socket.socket(fileno=os.dup(0))
    with open(int(sys.argv[-1]), "rb") as pipe:
        settings = marshal.load(pipe)
    del os.environ["LD_BIND_NOW"]
    ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling, ceiling))  # For `broker.DESCRIPTOR`.
    template = Template(settings)
    buffer, room = memoryview(bytearray(_LONGEST_REQUEST)), _socket.CMSG_LEN(_PIPES.size)
    try:
        while True:
            length, attached, _, _ = control.recvmsg_into([buffer], room)
            if not length:
                break
            if attached:
                answer = template.start(bytes(buffer[:length]), _PIPES.unpack(attached[0][2]))
            else:
                answer = template.end(marshal.loads(buffer[:length]))
            control.send(marshal.dumps(answer))
    except ConnectionError:
        pass
    finally:
        for pid in list(template.workers):
            template.end(pid)
        scratch.remove(settings["scratch"])
