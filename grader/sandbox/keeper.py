"""The trusted process of one machine. It knows every process there, and none outlives it.

A machine runs one worker at a time, with whatever that starts. Each worker is a fork of a parent
that the keeper holds still between forks: the spawner, or work that has been loaded.

| The marking process sends | The keeper reports |
|---|---|
| `("fork", parent, most processes)` | `("born", pid)`, first for the worker and then its children |
| `("hold",)`: the worker is now a parent | `("holding",)` |
| `("go",)`: a fork of loaded work may run | |
| `("end",)`, or `("drop", parent)` | `("exited", pid, code, CPU seconds, killed by its own)` |
| | `("too many", what)`, `("lacks", what, folder)`, `("no fork",)` |
"""

import _socket
import marshal
import os
import resource
import select
import signal
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from grader.sandbox import libc, namespaces, ptrace
from grader.sandbox.traced_calls import Call, Supervisor

MOST_TASKS = 1024
"""Stops a flood of threads between two looks at the limit, which is far lower."""
_KILL = int(signal.SIGKILL)
_SUSPENDING = signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU
_ANY_EVENT = os.WEXITED | os.WNOHANG | os.WNOWAIT | ptrace.ALL_TASKS
_RETRY_MILLISECONDS = 5
_MOST_LACKS = 20
_EVENTS_AT_ONCE = 16
"""Busy tasks must not keep a command waiting."""


class Keeper:
    def __init__(
        self,
        control: _socket.socket,
        writable: dict[str, str],
        has_namespaces: bool,
        fork_untraced: Callable[[], int] | None,
    ) -> None:
        """`fork_untraced` starts a worker on a host that allows no tracing."""
        self._control, self._has_namespaces = control, has_namespaces
        self._fork_untraced = fork_untraced
        self._supervisor = Supervisor(self, writable, has_namespaces)
        self._parents: set[int] = set()
        self._held: set[int] = set()
        self._next_workers: dict[int, int] = {}
        """By its parent, the first fork of each, if that came before it was asked for."""
        self._unclaimed: set[int] = set()
        """New tasks that wait at their first stop, until we know that they may run."""
        self._tasks: set[int] = set()
        self._processes: set[int] = set()
        self._zombies: set[int] = set()
        self._doomed: set[int] = set()
        """The processes, and negated the groups, to which the work has sent a fatal signal."""
        self._lacks: set[tuple[str, bytes]] = set()
        self._redirected: dict[int, Call] = {}
        self._waiting: dict[int, Call] = {}
        self._spawner = self._forking = self._worker = self._most_processes = 0
        self._is_ending = self._is_worker_paused = False
        self._can_run_python = os.access(sys.executable, os.X_OK)

    def serve(self, spawner: int) -> None:
        """Runs until the marking process has gone, and then ends everything."""
        wake_up = _signal_descriptor(signal.SIGCHLD)
        poll = select.poll()
        for descriptor in wake_up, self._control.fileno():
            poll.register(descriptor, select.POLLIN)
        self._spawner = spawner
        self._parents.add(spawner)
        try:
            self._report("ready", spawner, os.getpid(), about=os.getpid())
            is_behind = False
            while True:
                timeout = 0 if is_behind else _RETRY_MILLISECONDS if self._waiting else None
                for descriptor, _ in poll.poll(timeout):
                    if descriptor == wake_up:
                        os.read(wake_up, 128)
                    elif command := self._control.recv(256):
                        self._obey(*marshal.loads(command))
                    else:
                        return
                is_behind = all(self._handle_event() for _ in range(_EVENTS_AT_ONCE))
                for call in list(self._waiting.values()):
                    self._answer(call)
        finally:
            self._end_everything()

    # What the marking process asks

    def _obey(self, command: str, pid: int = 0, most_processes: int = 0) -> None:
        if command == "fork":
            self._fork(pid, most_processes)
        elif command == "hold":
            self._parents.add(self._worker)
            self._tasks.discard(self._worker)
            self._processes.discard(self._worker)
            self._report("holding")
        elif command == "go":
            self._is_worker_paused = False
            self._let_run(self._worker)
        elif command == "end":
            self._end_worker()
        elif pid in self._parents:
            _kill(pid)

    def _fork(self, parent: int, most_processes: int) -> None:
        self._most_processes, self._is_ending, self._worker = most_processes, False, 0
        for found in self._zombies, self._doomed, self._lacks:
            found.clear()
        self._is_worker_paused = parent != self._spawner
        for other in self._parents - self._held - {parent, 0}:
            _kill(other)  # No parent may run beside a worker.
        if self._fork_untraced:
            self._worker = self._fork_untraced()
            self._add(self._worker)
        elif parent not in self._parents:
            self._report("no fork")
        elif parent in self._next_workers:
            self._start_worker(parent)
        else:
            self._forking = parent
            if parent in self._held:
                self._held.remove(parent)
                _resume(parent)

    def _end_worker(self) -> None:
        self._is_ending = True
        for pid in self._processes | self._unclaimed:
            _kill(pid)
        if self._fork_untraced and self._worker in self._processes:
            _kill(-self._worker)

    def _end_everything(self) -> None:
        """Waits until nothing is left that could write in the folders, which go next."""
        self._end_worker()
        for pid in self._parents - {0}:
            _kill(pid)
        with suppress(ChildProcessError):
            while True:
                task, status = os.waitpid(-1, ptrace.ALL_TASKS)
                if os.WIFSTOPPED(status):
                    _kill(task)

    # What the tasks do

    def _handle_event(self) -> bool:
        try:
            event = os.waitid(os.P_ALL, 0, _ANY_EVENT)
        except ChildProcessError:
            return False
        if event is None:
            return False
        task = event.si_pid
        # A process's clock can be read only until it is waited for.
        seconds = _cpu_seconds(task) if task in self._processes else 0
        if task == self._worker and self._fork_untraced:
            _kill(-task)
        if self._doomed and task in self._processes and -os.getpgid(task) in self._doomed:
            self._doomed.add(task)  # It may have been born as the signal was on its way.
        # If it was killed just now, its exit is held back until we have waited for its threads.
        waited_for, status = os.waitpid(task, os.WNOHANG | ptrace.ALL_TASKS)
        if not waited_for:
            return True
        if os.WIFSTOPPED(status):
            # It may have been killed since it stopped.
            with suppress(ProcessLookupError):
                self._stopped(task, os.WSTOPSIG(status), status >> 16)
        else:
            self._exited(task, os.waitstatus_to_exitcode(status), seconds)
        self._end_unannounced()
        return True

    def _end_unannounced(self) -> None:
        """Ends each child whose parent was killed in mid-fork, as if that had come a moment sooner.

        Nothing would ever let such a child run, and it holds its parent's pipes open.
        """
        for task in self._unclaimed - self._tasks:
            if _is_process(task) and _parent_of(task) == os.getpid():
                _kill(task)

    def _stopped(self, task: int, number: int, event: int) -> None:
        if task in self._parents:
            self._parent_stopped(task, event)
        elif task not in self._tasks or self._is_worker_paused:
            self._unclaimed.add(task)
        elif event in (ptrace.FORKED, ptrace.VFORKED, ptrace.CLONED):
            self._add(ptrace.event_message(task))
            ptrace.resume(task)
        elif event == ptrace.FILTERED:
            self._answer(Call(task))
        elif event == ptrace.EXECUTED:
            self._executed(task)
        elif event == ptrace.STOPPED and number in _SUSPENDING:
            ptrace.leave_suspended(task)
        elif number == ptrace.CALL_ENDED:
            self._redirected.pop(task).undo_redirection()
            ptrace.resume(task)
        else:
            ptrace.resume(task, 0 if event else number)

    def _parent_stopped(self, parent: int, event: int) -> None:
        """A parent may only fork, once for each time that it is asked."""
        if event == ptrace.FORKED:
            self._held.add(parent)
            self._next_workers[parent] = ptrace.event_message(parent)
            if parent == self._forking:
                self._start_worker(parent)
        elif event in (0, ptrace.STOPPED):
            ptrace.resume(parent)  # The signal is dropped.
        else:
            _kill(parent)

    def _start_worker(self, parent: int) -> None:
        self._forking, self._worker = 0, self._next_workers.pop(parent)
        self._add(self._worker)

    def _add(self, task: int) -> None:
        self._tasks.add(task)
        if _is_process(task):
            self._processes.add(task)
            self._report("born", task, about=task)
            if task != self._worker and not self._can_run_python:
                self.note_lack("python")
        if len(self._processes) + len(self._zombies) > self._most_processes:
            self._zombies = set(filter(_is_process, self._zombies))
        if len(self._processes) + len(self._zombies) > self._most_processes:
            self._refuse_more("processes")
        elif len(self._tasks) > MOST_TASKS + self._most_processes:
            self._refuse_more("threads")
        if self._is_ending:
            _kill(task)
        elif not self._is_worker_paused:
            self._let_run(task)

    def _let_run(self, task: int) -> None:
        if task in self._unclaimed:
            self._unclaimed.remove(task)
            _resume(task)

    def _refuse_more(self, what: str) -> None:
        if not self._is_ending:
            self._report("too many", what)
            self._end_worker()

    def _executed(self, task: int) -> None:
        if (former := ptrace.event_message(task)) != task:
            self._tasks.discard(former)
        # A JVM or a sanitizer reserves far more than it uses. What it does use is watched.
        with suppress(PermissionError):
            ceiling = resource.prlimit(task, resource.RLIMIT_AS)[1]
            resource.prlimit(task, resource.RLIMIT_AS, (ceiling, ceiling))
        ptrace.resume(task)

    def _answer(self, call: Call) -> None:
        self._waiting.pop(call.task, None)
        outcome = self._supervisor.decide(call)
        with suppress(ProcessLookupError):
            if outcome == "wait":
                self._waiting[call.task] = call
            elif outcome == "redirected":
                self._redirected[call.task] = call
                ptrace.resume_until_call_ends(call.task)
            else:
                if outcome != "run":
                    call.registers.skip_call(outcome)
                ptrace.resume(call.task)

    def _exited(self, task: int, code: int, seconds: float) -> None:
        for tasks in self._tasks, self._unclaimed, self._parents, self._held:
            tasks.discard(task)
        self._waiting.pop(task, None)
        self._redirected.pop(task, None)
        self._next_workers.pop(task, None)
        if task == self._forking:
            self._forking = 0
            self._report("no fork")
        if task in self._processes:
            self._processes.remove(task)
            self._zombies.add(task)
            self._report("exited", task, code, seconds, self._is_ending or task in self._doomed)

    def _report(self, *message: str | bytes | float, about: int = 0) -> None:
        """The kernel turns the pid `about` into the one by which the host knows the process."""
        identity = []
        if about and self._has_namespaces:
            credentials = struct.pack("3i", about, namespaces.USER_ID, namespaces.USER_ID)
            identity = [(_socket.SOL_SOCKET, _socket.SCM_CREDENTIALS, credentials)]
        self._control.sendmsg([marshal.dumps(message)], identity)

    # What the supervisor asks

    def owns(self, pid: int) -> bool:
        return pid in self._tasks

    def in_group(self, group: int) -> list[int]:
        return [pid for pid in self._processes if os.getpgid(pid) == group]

    def note_fatal_signal(self, pids: list[int]) -> None:
        self._doomed.update(pids)

    def note_lack(self, what: str, folder: bytes = b"") -> None:
        if (what, folder) not in self._lacks and len(self._lacks) < _MOST_LACKS:
            self._lacks.add((what, folder))
            self._report("lacks", what, folder)


def _signal_descriptor(number: int) -> int:
    signal.pthread_sigmask(signal.SIG_BLOCK, [number])
    mask = struct.pack("Q120x", 1 << (number - 1))
    return libc.prepared("signalfd", -1, mask, 0)()


def _cpu_seconds(pid: int) -> float:
    return time.clock_gettime((~pid << 3) | 2)


def _is_process(task: int) -> bool:
    """Returns False for a thread, and for a process that has been waited for."""
    try:
        _cpu_seconds(task)
    except OSError:
        return False
    return True


def _parent_of(pid: int) -> int:
    with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as status:
        return int(status.read().rpartition(b") ")[2].split()[1])
    return 0


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, _KILL)


def _resume(task: int) -> None:
    with suppress(ProcessLookupError):
        ptrace.resume(task)
