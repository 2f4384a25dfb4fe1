"""The clean process that every worker is forked from.

A fork can read all of its parent's memory, so nothing secret ever passes through here: a worker
talks to the trusted process on pipes of its own. When the control socket closes, for whatever
reason, the template kills its workers, removes the scratch folders and exits.
"""

import _thread
import gc
import importlib
import marshal
import os
import signal
import socket
import sys
from contextlib import suppress
from typing import Any, NoReturn

from grader.sandbox import confine, landlock, scratch, seccomp

_RULESET = 3
# Stacks count against the memory limit, which the usual 8 MB would use up before the thread limit.
_THREAD_STACK = 2 << 20


class Template:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings
        self.pid = os.getpid()
        self.workers: set[int] = set()
        self.rulesets: dict[str, int] = {}
        self.filter = seccomp.compile_filter() if settings["seccomp"] else None
        self.loses_imports = settings["separate_user"] or confine.imports_need_privilege()
        _thread.stack_size(_THREAD_STACK)

    def start(self, launch: dict[str, Any], pipes: list[int]) -> int:
        if launch["entry"] and launch["entry"] not in sys.modules:
            importlib.import_module(launch["entry"])
            gc.freeze()  # A collection in a worker would otherwise copy every inherited page.
        folder = launch["scratch"]
        if self.settings["landlock"] and folder not in self.rulesets:
            self.rulesets[folder] = self.ruleset(folder, [])
        pid = os.fork()
        if pid == 0:
            self.become_worker(launch, pipes)
        self.workers.add(pid)
        return pid

    def ruleset(self, folder: str, runnable: list[str]) -> int:
        rules = [(folder, landlock.WRITE), (os.devnull, landlock.WRITE)]
        rules += [(path, landlock.RUN) for path in runnable]
        rules += [(path, landlock.READ) for path in self.settings["readable"]]
        rules += [(path, landlock.LIST) for path in sys.path]
        return landlock.build_ruleset(self.settings["landlock"], rules)

    def become_worker(self, launch: dict[str, Any], pipes: list[int]) -> NoReturn:
        try:
            for number, pipe in enumerate(pipes):
                os.dup2(pipe, number)
            self.confine(launch)
            os.write(1, confine.DONE)
            if launch["entry"]:
                sys.modules[launch["entry"]].main()
            else:
                os.execv(launch["argv"][0], launch["argv"])
        except BaseException as error:
            os.write(2, f"{type(error).__name__}: {error}".encode(errors="replace"))
        finally:
            os._exit(1)

    def confine(self, launch: dict[str, Any]) -> None:
        folder = launch["scratch"]
        ruleset = self.rulesets.get(folder)
        if ruleset is not None:
            if launch["runnable"]:
                # Built after the fork, so that /proc/self names the worker.
                ruleset = self.ruleset(folder, launch["runnable"])
            ruleset = os.dup2(ruleset, _RULESET)
        os.closerange(_RULESET if ruleset is None else _RULESET + 1, os.sysconf("SC_OPEN_MAX"))
        os.chdir(folder)
        os.environ["HOME"] = os.environ["TMPDIR"] = folder
        os.environ.update(launch["environment"])
        if not self.filter:
            os.setsid()  # It can start processes, so they are ended as a group.
        confine.set_limits(launch["rlimits"])
        opened = confine.open_import_folders() if self.loses_imports and launch["entry"] else {}
        if self.settings["separate_user"]:
            confine.become_stranger(folder)
        confine.drop_privileges(self.pid)
        if opened:
            confine.import_through(opened)
        confine.lock(ruleset, self.filter)

    def end(self, pid: int) -> int:
        """Kills a worker if it still runs, and gives its exit code."""
        self.workers.remove(pid)
        os.kill(pid, signal.SIGKILL)
        if not self.filter:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def main() -> None:
    control = socket.socket(fileno=os.dup(0))
    with open(int(sys.argv[-1]), "rb") as pipe:
        settings = marshal.load(pipe)
    template = Template(settings)
    try:
        while True:
            message, pipes, _, _ = socket.recv_fds(control, 1 << 18, 3)
            if not message:
                break
            request = marshal.loads(message)
            answer = template.start(request, pipes) if pipes else template.end(request)
            for descriptor in pipes:
                os.close(descriptor)
            control.send(marshal.dumps(answer))
    except ConnectionError:
        pass
    finally:
        for pid in list(template.workers):
            template.end(pid)
        scratch.remove(settings["scratch"])
