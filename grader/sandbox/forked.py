"""Linux: the trusted side of a template, from which machines are forked."""

import marshal
import os
import socket
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.core.errors import GraderError
from grader.sandbox import interpreter, seccomp
from grader.sandbox.addresses import fixed_addresses
from grader.sandbox.channel import Launch
from grader.sandbox.isolation import Isolation
from grader.sandbox.machine import ForkingMachine, socket_pair

_REPLY_SECONDS, _CLOSING_SECONDS = 120, 10


class ForkingLauncher:
    def __init__(
        self, isolation: Isolation, private: Sequence[Path], scratch: str, expected_entry: str
    ) -> None:
        """The template imports `expected_entry` at once, before any machine is asked for."""
        self._isolation, self._private, self._scratch = isolation, private, scratch
        self._closing, self._last_words = threading.Lock(), ""
        self._machines: list[ForkingMachine] = []
        self._control, theirs = socket_pair()
        self._control.settimeout(_REPLY_SECONDS)
        with theirs, fixed_addresses():
            self._template = subprocess.Popen(
                [*interpreter.command("grader.sandbox.template"), expected_entry, scratch],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                # Or else each worker would look up the same C functions again.
                env=interpreter.environment() | {"LD_BIND_NOW": "1"},
                cwd="/",
                start_new_session=True,
            )

    def new_machine(self, launch: Launch) -> ForkingMachine:
        machine = ForkingMachine(self._isolation, self._scratch)
        self._machines.append(machine)
        settings = self._settings(launch) | {"home": machine.folder, "writable": machine.writable}
        reader, writer = os.pipe()
        try:
            with machine.keepers_sockets() as sockets, open(writer, "wb") as pipe:
                with open(reader, "rb"):
                    socket.send_fds(self._control, [b"."], [*sockets, reader])
                pipe.write(marshal.dumps(settings))
            preloaded = int(self._control.recv(64))
        except (OSError, ValueError) as error:
            self.close()
            cause = self._last_words.strip().rpartition("\n")[2] or "it was killed"
            raise GraderError(f"The sandbox's template process stopped: {cause}") from error
        machine.await_keeper(preloaded)
        return machine

    def _settings(self, launch: Launch) -> dict[str, Any]:
        isolation = self._isolation
        private = [*self._private, *interpreter.installed_copies(), Path(self._scratch)]
        roots = [*interpreter.installed_software(), *map(Path, launch.runnable)]
        is_python = bool(launch.entry)
        settings: dict[str, Any] = {
            "entry": launch.entry,
            "preload": launch.preload,
            "python_path": interpreter.python_path(),
            "landlock": isolation.landlock,
            "filters": seccomp.compile_filters(isolation, is_python) if isolation.seccomp else [],
            "separate_user": isolation.separate_user,
            "traces": isolation.traces,
            "namespaces": isolation.namespaces,
            "devices": interpreter.DEVICES,
        }
        if not isolation.namespaces:
            return settings | {"readable": interpreter.without(roots, private)}
        mounted = interpreter.to_mount([*roots, *map(Path, interpreter.DEVICES)])
        return settings | {"mounted": mounted, "hidden": interpreter.to_hide(mounted, private)}

    def close(self) -> None:
        with self._closing, self._control:
            for machine in self._machines:
                machine.close()
            if self._template.returncode is not None:
                return
            with suppress(OSError):
                self._control.shutdown(socket.SHUT_RDWR)
            try:
                said = self._template.communicate(timeout=_CLOSING_SECONDS)[1]
            except subprocess.TimeoutExpired:
                self._template.kill()
                said = self._template.communicate()[1]
            self._last_words = said.decode(errors="replace")
