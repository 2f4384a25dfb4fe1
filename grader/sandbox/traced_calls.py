"""The system calls that the kernel cannot judge alone, and that stop for the keeper.

seccomp sees no path and does not know whose a process is. Landlock covers neither a file's mode and
times nor Unix sockets. A task can change its own memory once it has been read, so wherever a guard
depends on a path the keeper makes the call itself, on the file that it checked.
"""

import _socket
import ctypes
import errno
import os
import re
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Literal, Protocol

from grader.sandbox import libc, ptrace

Outcome = int | Literal["run", "redirected", "wait"]
"""A call's result, or else that the kernel is to make it, or that it is to be tried again."""

_CURRENT_FOLDER, _NO_FOLLOW = -100, 0x100
_PIDFD_OPEN, _PIDFD_GETFD = 434, 438
_LONGEST_PATH, _LONGEST_ADDRESS = 4096, 110
_RED_ZONE = 128
_SHARED_MEMORY = b"/dev/shm/"
_TEMPORARY = b"/tmp/", b"/var/tmp/", _SHARED_MEMORY
_JVM_COUNTERS = b"/tmp/hsperfdata_"
"""Every JVM tries to write these, and none needs them."""
_PROCESS_FACTS = re.compile(rb"/proc/(\d+)/(stat|statm|status|cmdline|io|limits|smaps_rollup)")
_FATAL = signal.SIGKILL, signal.SIGTERM


class Tree(Protocol):
    """What the calls need to know of a worker's processes."""

    def owns(self, pid: int) -> bool: ...

    def in_group(self, group: int) -> list[int]: ...

    def note_fatal_signal(self, pids: list[int]) -> None: ...

    def note_lack(self, what: str, folder: bytes = b"") -> None: ...


class Call:
    """A system call that a task is about to make."""

    def __init__(self, task: int) -> None:
        self.task, self.name = task, NAMES[ptrace.event_message(task)]
        self.registers = ptrace.Registers(task)
        self.arguments = self.registers.arguments
        self.replaced: dict[int, int] = {}
        """The arguments that were redirected, which must be put back when the call ends."""
        self.stand_in = b""
        """A file that was made for this call alone."""

    def integer(self, position: int) -> int:
        return ctypes.c_int(self.arguments[position]).value

    def read(self, position: int, size: int) -> bytes:
        with open(f"/proc/{self.task}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, self.arguments[position])

    def address(self) -> tuple[int, bytes]:
        """Returns the family and the rest of the address that `bind` or `connect` is given."""
        data = self.read(1, min(max(self.integer(2), 0), _LONGEST_ADDRESS))
        return int.from_bytes(data[:2], "little"), data[2:]

    def paths(self) -> Iterator[tuple[int, bytes]]:
        """Yields the position of each argument that is a path, and how the keeper can reach it."""
        is_relative = self.name.endswith(("at", "at2"))
        positions = [1 if is_relative else 0]
        if self.name.startswith(("link", "rename")):
            positions.append(3 if is_relative else 1)
        elif self.name.startswith("symlink"):
            positions = [2 if is_relative else 1]  # What the link says is only text.
        for position in positions:
            folder = self.integer(position - 1) if is_relative else _CURRENT_FOLDER
            text = self.read(position, _LONGEST_PATH) if self.arguments[position] else b""
            yield position, self.locate(text.partition(b"\0")[0], folder)

    def locate(self, path: bytes, folder: int = _CURRENT_FOLDER) -> bytes:
        own = b"/proc/%d/" % self.task
        if path.startswith(b"/proc/self/"):
            return own + path.removeprefix(b"/proc/self/")
        start = own + (b"cwd" if folder == _CURRENT_FOLDER else b"fd/%d" % folder)
        return os.path.join(start, path) if path else start

    def redirect(self, paths: dict[int, bytes]) -> None:
        """Gives the call other paths, which are written below the task's stack."""
        address, addresses = self.registers.stack - _RED_ZONE, {}
        with open(f"/proc/{self.task}/mem", "wb", buffering=0) as memory:
            for position, path in paths.items():
                addresses[position] = address = address - len(path) - 1
                os.pwrite(memory.fileno(), path + b"\0", address)
        self.registers.set_arguments(addresses)
        self.replaced = {position: self.arguments[position] for position in paths}

    def undo_redirection(self) -> None:
        if self.stand_in:
            with suppress(OSError):
                os.unlink(self.stand_in)
        ptrace.Registers(self.task).set_arguments(self.replaced)


class Supervisor:
    def __init__(self, tree: Tree, writable: dict[str, str], has_namespaces: bool) -> None:
        """`writable` gives the real folder for each of the machine's own paths, home first."""
        self._tree, self._has_namespaces = tree, has_namespaces
        own = writable.keys() if has_namespaces else writable.values()
        self._own = tuple(os.fsencode(f"{folder}/") for folder in own)
        self._shared_memory = os.fsencode(writable["/dev/shm"] + "/")

    def decide(self, call: Call) -> Outcome:
        try:
            return _HANDLERS[call.name](self, call)
        except OSError as error:
            return -(error.errno or errno.EINVAL)
        except (ValueError, OverflowError):
            return -errno.EFAULT

    def _signal(self, call: Call) -> Outcome:
        target, number = call.integer(0), call.integer(2 if "tg" in call.name else 1)
        if call.name == "kill" and target <= 0:
            group = -target or os.getpgid(call.task)
            members = self._tree.in_group(group)
            targets = [*members, -group] if members else []
        else:
            targets = [target] if self._tree.owns(target) else []
        if not targets:
            return _answer_for_stranger(abs(target))
        if number in _FATAL:
            self._tree.note_fatal_signal(targets)
        return "run"

    def _open_or_create(self, call: Call) -> Outcome:
        """Notes a reach for the host's temporary folders. The guard is Landlock, and not this."""
        with suppress(OSError, ValueError, OverflowError):
            position, path = next(call.paths())
            if not self._has_namespaces and _is_shared_memory_object(call, position, path):
                return self._use_own_shared_memory(call)
            if "open" not in call.name or call.integer(position + 1) & os.O_CREAT:
                self._note_new_file(path, is_folder="mkdir" in call.name)
            elif not self._has_namespaces and (wanted := _PROCESS_FACTS.fullmatch(path)):
                return self._copy_process_facts(call, position, path, int(wanted[1]))
        return "run"

    def _copy_process_facts(self, call: Call, position: int, path: bytes, pid: int) -> Outcome:
        """Opens a copy of a file in /proc, for psutil. Landlock could allow only everyone's."""
        if not self._tree.owns(pid):
            return "run"
        with open(path, "rb") as file:
            facts = file.read()
        call.stand_in = self._shared_memory + b"proc.%d" % call.task
        with open(call.stand_in, "xb") as copy:
            copy.write(facts)
        call.redirect({position: call.stand_in})
        return "redirected"

    def _note_new_file(self, path: bytes, is_folder: bool = False) -> None:
        folder = os.path.realpath(os.path.dirname(path.rstrip(b"/"))) + b"/"
        if not folder.startswith(_TEMPORARY) or path.startswith(_JVM_COUNTERS):
            return
        if is_folder and os.path.isdir(path):
            return  # `mkdir -p` tries each folder on the way.
        if folder not in _TEMPORARY and self._own[0].startswith(folder):
            return  # That is `..`, which no host lets the work write in.
        if self._has_namespaces:
            # Whoever makes a folder goes on to make its parents.
            is_at_home = folder.startswith(self._own[0])
            is_missing = not (is_folder or is_at_home or os.path.isdir(folder))
        else:
            is_missing = not folder.startswith(self._own)
        if is_missing:
            self._tree.note_lack("tmp", folder)

    def _link(self, call: Call) -> Outcome:
        outcome = "run" if "sym" in call.name else self._use_own_shared_memory(call)
        if outcome == "run":
            with suppress(OSError, ValueError, OverflowError):
                self._note_new_file([*call.paths()][-1][1])
        return outcome

    def _use_own_shared_memory(self, call: Call) -> Outcome:
        """Keeps semaphores, which `multiprocessing` needs, in the machine's own folder."""
        with suppress(OSError, ValueError, OverflowError):
            moved = {
                position: self._shared_memory + path.removeprefix(_SHARED_MEMORY)
                for position, path in call.paths()
                if path.startswith(_SHARED_MEMORY)
            }
            if moved:
                call.redirect(moved)
                return "redirected"
        return "run"

    def _change_mode(self, call: Call) -> Outcome:
        if call.name == "fchmod":
            position, path = 0, call.locate(b"", call.integer(0))
        else:
            position, path = next(call.paths())
        with self._own_file(path) as file:
            os.chmod(file, call.integer(position + 1) & 0o1777)
        return 0

    def _set_times(self, call: Call) -> Outcome:
        times = call.read(2, 32).ljust(32) if call.arguments[2] else None
        flags = os.O_NOFOLLOW if call.integer(3) & _NO_FOLLOW else 0
        with self._own_file(next(call.paths())[1], flags) as file:
            return libc.prepared("utimensat", _CURRENT_FOLDER, file, times, 0)()

    def _rename(self, call: Call) -> Outcome:
        """Makes a rename between folders, all of which Landlock 1 refuses."""
        if call.name == "renameat2" and call.integer(4):
            return -errno.EINVAL
        with ExitStack() as files:
            source, target = (
                os.path.join(files.enter_context(self._own_file(folder)), name)
                for folder, name in (os.path.split(path.rstrip(b"/")) for _, path in call.paths())
            )
            os.rename(source, target)
        return 0

    def _bind(self, call: Call) -> Outcome:
        """Only explains a refusal. The guard is in `_listen`."""
        family, address = call.address()
        if family == _socket.AF_UNIX:
            if path := address.partition(b"\0")[0]:
                self._note_new_file(call.locate(path))
            return "run"
        self._tree.note_lack("loopback")
        return -errno.EPERM

    def _connect(self, call: Call) -> Outcome:
        family, address = call.address()
        if family != _socket.AF_UNIX:
            if address[2:3] in (b"\x7f", b"\0"):
                self._tree.note_lack("loopback")
            return -errno.EPERM
        path = address.partition(b"\0")[0]
        if not path:
            return -errno.EPERM  # An abstract name could be anybody's.
        with self._own_file(call.locate(path)) as file, self._socket_of(call) as socket:
            if socket.family != _socket.AF_UNIX:
                return -errno.EAFNOSUPPORT
            blocks = os.get_blocking(socket.fileno())
            os.set_blocking(socket.fileno(), False)
            number = socket.connect_ex(file)
            os.set_blocking(socket.fileno(), blocks)
        return "wait" if number == errno.EAGAIN and blocks else -number

    def _listen(self, call: Call) -> Outcome:
        with self._socket_of(call) as socket:
            # Only a path is a string. The host's programs could reach a port or an abstract name.
            if not (name := socket.getsockname()) or not isinstance(name, str):
                self._tree.note_lack("loopback")
                return -errno.EPERM
            socket.listen(call.integer(1))
        return 0

    def _refuse_udp(self, call: Call) -> Outcome:
        # A name server is asked so. It is on the real network, which no host gives.
        if call.integer(1) != _socket.SOCK_DGRAM | _socket.SOCK_CLOEXEC | _socket.SOCK_NONBLOCK:
            self._tree.note_lack("loopback")
        return -errno.EPERM

    def _refuse_system_v(self, call: Call) -> Outcome:
        self._tree.note_lack("system v")
        return -errno.ENOSYS

    @contextmanager
    def _own_file(self, path: bytes, flags: int = 0) -> Iterator[bytes]:
        """Gives a path that cannot come to mean another file, if the file is the machine's own."""
        descriptor = os.open(path, libc.O_PATH | flags)
        try:
            opened = b"/proc/self/fd/%d" % descriptor
            if not (os.readlink(opened) + b"/").startswith(self._own):
                raise PermissionError(errno.EPERM, "outside the machine's folders")
            yield opened
        finally:
            os.close(descriptor)

    @contextmanager
    def _socket_of(self, call: Call) -> Iterator[_socket.socket]:
        with open(f"/proc/{call.task}/status", "rb") as status:
            pid = int(status.read().partition(b"\nTgid:")[2].split()[0])
        with ExitStack() as descriptors:
            try:
                process = libc.prepared("syscall", _PIDFD_OPEN, pid, 0)()
                descriptors.callback(os.close, process)
                copy = libc.prepared("syscall", _PIDFD_GETFD, process, call.integer(0), 0)()
            except OSError as error:
                if error.errno in (errno.EPERM, errno.ENOSYS):
                    self._tree.note_lack("unix sockets")
                raise
            descriptors.callback(os.close, copy)
            socket = _socket.socket(fileno=copy)
            descriptors.callback(socket.detach)
            yield socket


def _answer_for_stranger(pid: int) -> int:
    """Answers a signal that is not sent. One to a child that has just exited must seem to work."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as status:
            is_zombie = status.read().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return -errno.ESRCH
    return 0 if is_zombie else -errno.EPERM


def _is_shared_memory_object(call: Call, position: int, path: bytes) -> bool:
    """Returns True for what `sem_open` and `shm_open` do, and False for a plain file."""
    if not path.startswith(_SHARED_MEMORY) or "open" not in call.name:
        return False
    return path.startswith(b"/dev/shm/sem.") or bool(call.integer(position + 1) & os.O_NOFOLLOW)


_GROUPS: dict[str, Callable[[Supervisor, Call], Outcome]] = {
    "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo": Supervisor._signal,
    "open openat creat mkdir mkdirat mknod mknodat": Supervisor._open_or_create,
    "link linkat symlink symlinkat": Supervisor._link,
    "unlink unlinkat": Supervisor._use_own_shared_memory,
    "chmod fchmod fchmodat": Supervisor._change_mode,
    "utimensat": Supervisor._set_times,
    "rename renameat renameat2": Supervisor._rename,
    "bind": Supervisor._bind,
    "connect": Supervisor._connect,
    "listen": Supervisor._listen,
    "socket": Supervisor._refuse_udp,
    "shmget semget msgget mq_open": Supervisor._refuse_system_v,
}
_HANDLERS = {name: handler for names, handler in _GROUPS.items() for name in names.split()}
NAMES = tuple(_HANDLERS)
"""The filter tells the keeper which call it has stopped by its position here."""
