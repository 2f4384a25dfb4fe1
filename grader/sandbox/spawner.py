"""Sets a machine up, and forks its workers.

The spawner is confined once, and its forks inherit that. It does nothing but fork, so nothing that
one worker is given can be found in the memory of the next.
"""

import _socket
import marshal
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from grader.sandbox import confine, handover, landlock, libc, namespaces, private_home, ptrace
from grader.sandbox.keeper import Keeper

_RULESET = handover.DESCRIPTOR - 1
_ALL_PIPES = 0, 1, 2, handover.DESCRIPTOR
_PUBLIC_FACTS = "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/uptime", "/etc/hosts"
# joblib opens whichever of these `stat` finds, to count the cores.
_CPU_QUOTAS = "cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
_block_sigchld = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [signal.SIGCHLD])
_unblock_signals = libc.prepared("sigprocmask", signal.SIG_SETMASK, bytes(128), 0)


class Spawner:
    def __init__(self, settings: dict[str, Any], main: Callable[[], None] | None) -> None:
        """With no `main`, each worker becomes the program that its request names."""
        self._settings, self._main = settings, main
        self._writable: dict[str, str] = settings["writable"]
        self._restrict = landlock.restricting(_RULESET)
        # A rule for /proc/self names the process that makes it.
        self._shares_ruleset = bool(main or settings["namespaces"])

    def become_keeper(self, control: int, pipes: int) -> NoReturn:
        """Runs in a fork of the template, with the sockets for commands and for workers' pipes."""
        socket = _socket.socket(fileno=control)
        try:
            handover.move(pipes, handover.DESCRIPTOR)
            confine.close_other_descriptors({control, handover.DESCRIPTOR})
            self._isolate()
            traces, has_namespaces = self._settings["traces"], self._settings["namespaces"]
            spawner = self._start(socket) if traces else 0
            confine.close_memory()
            fork_untraced = None if traces else lambda: self._fork_untraced(socket)
            Keeper(socket, self._writable, has_namespaces, fork_untraced).serve(spawner)
        except BaseException as error:
            with suppress(OSError):
                socket.send(marshal.dumps(("failed", f"{type(error).__name__}: {error}")))
        finally:
            os._exit(0)

    def _isolate(self) -> None:
        settings, home = self._settings, self._settings["home"]
        os.dup2(1, 0)  # The template's socket is no business of a machine's, and 1 is /dev/null.
        os.dup2(1, 2)
        os.environ["HOME"] = os.environ["TMPDIR"] = home
        if settings["python_path"]:
            os.environ["PYTHONPATH"] = settings["python_path"]
        if settings["namespaces"]:
            namespaces.enter()
            namespaces.start_loopback()
            namespaces.change_root("/sys", settings["mounted"], settings["hidden"], self._writable)
        if settings["landlock"] and self._shares_ruleset:
            self._build_ruleset()
        # A keeper with namespaces keeps its privileges, which are worth nothing outside them.
        if not settings["namespaces"]:
            # joblib would try /dev/shm first, and so seem to need it.
            os.environ["JOBLIB_TEMP_FOLDER"] = self._writable["/dev/shm"]
            if self._main and (settings["separate_user"] or private_home.imports_need_privilege()):
                private_home.keep_imports(self._drop_privileges)
            else:
                self._drop_privileges()
        confine.adopt_orphans()
        confine.open_memory()
        os.chdir(home)

    def _drop_privileges(self) -> None:
        if self._settings["separate_user"]:
            confine.drop_to_unique_uid(self._writable.values())
        confine.drop_privileges()

    def _build_ruleset(self) -> None:
        settings = self._settings
        if settings["namespaces"]:
            rules = [(folder, landlock.WRITE) for folder in self._writable]
            rules.append(("/", landlock.RUN))  # The root holds nothing else.
        else:
            rules = [(folder, landlock.WRITE) for folder in self._writable.values()]
            rules += [(path, landlock.RUN) for path in settings["readable"]]
            rules += [(path, landlock.READ) for path in _PUBLIC_FACTS]
            rules += [(f"/sys/fs/cgroup/{name}", landlock.READ) for name in _CPU_QUOTAS]
            rules += [(path, landlock.LIST) for path in sys.path]
            if not self._main:
                rules.append(("/proc/self", landlock.READ))
        rules += [(device, landlock.WRITE) for device in settings["devices"]]
        handover.move(landlock.build_ruleset(settings["landlock"], rules), _RULESET)

    def _start(self, control: _socket.socket) -> int:
        """Starts the spawner, which waits to be traced and then stops at its first fork."""
        reader, writer = os.pipe()
        if pid := libc.fork():
            ptrace.seize(pid)
            os.write(writer, b".")
            os.close(reader)
            os.close(writer)
            return pid
        try:
            control.close()
            os.close(writer)
            if os.read(reader, 1):
                os.close(reader)
                _block_sigchld()  # Or else it would stop for the keeper at each worker's end.
                confine.close_memory()
                self._confine()
                while libc.fork():
                    os.waitpid(-1, os.WNOHANG)
                _unblock_signals()
                self._become_worker()
        finally:
            os._exit(1)

    def _fork_untraced(self, control: _socket.socket) -> int:
        keeper = os.getpid()
        if pid := libc.fork():
            return pid
        try:
            control.close()
            _unblock_signals()
            confine.die_with_parent(keeper)
            self._become_worker()
        finally:
            os._exit(1)

    def _confine(self) -> None:
        confine.drop_privileges()
        for compiled in self._settings["filters"]:
            confine.install_filter(compiled)

    def _become_worker(self) -> None:
        request, pipes = handover.receive()
        try:
            for pipe, number in zip(pipes, _ALL_PIPES, strict=False):
                handover.move(pipe, number, inheritable=number <= 2)
            argv, environment, limits = marshal.loads(request)
            os.setsid()
            confine.open_memory()
            if self._settings["landlock"]:
                if not self._shares_ruleset:
                    self._build_ruleset()
                self._restrict()
                # Whoever held it could widen the rules for the workers that follow.
                os.close(_RULESET)
            confine.set_limits(limits)
            if not self._settings["traces"]:
                self._confine()
            if environment:
                os.environ.update(environment)
            os.write(1, confine.DONE)
            if self._main:
                self._main()
            else:
                for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores these.
                    signal.signal(number, signal.SIG_DFL)
                os.execv(argv[0], argv)
        except BaseException as error:
            os.write(2, f"{type(error).__name__}: {error}".encode(errors="replace"))
