"""A machine's own view: a root of read-only folders, and its own /tmp, /proc and loopback."""

import _socket
import fcntl
import os
import stat
import struct
from collections.abc import Iterable, Mapping
from contextlib import suppress

from grader.sandbox import libc

USER_ID = 1000
_NEW_MOUNTS, _NEW_USERS, _NEW_PROCESSES, _NEW_NETWORK = 1 << 17, 1 << 28, 1 << 29, 1 << 30
_NO_PRIVILEGES, _BIND, _RECURSIVE, _PRIVATE = 2 | 4 | 8, 1 << 12, 1 << 14, 1 << 18
_MOUNT_SETATTR, _AT_RECURSIVE, _READ_ONLY, _DETACH = 442, 0x8000, 1, 2
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/var/tmp": "/tmp",
}


def enter(wait: bool = False) -> None:
    """Unshares the namespaces. This returns in their process 1, and the caller exits.

    With `wait`, the caller first waits for that process, and takes its status.
    """
    user, group = os.geteuid(), os.getegid()
    libc.prepared("unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_PROCESSES | _NEW_NETWORK)()
    _write("/proc/self/setgroups", "deny")
    _write("/proc/self/uid_map", f"{USER_ID} {user} 1")
    _write("/proc/self/gid_map", f"{USER_ID} {group} 1")
    if first := libc.fork():
        os._exit(wait and os.waitpid(first, 0)[1] != 0)


def start_loopback() -> None:
    handle = _socket.socket()
    fcntl.ioctl(handle.fileno(), _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    handle.close()
    # A closed connection would otherwise hold its port against the next check, for a minute.
    _write("/proc/sys/net/ipv4/tcp_max_tw_buckets", "0")


def change_root(
    stage: str, readable: Iterable[str], hidden: Iterable[str], writable: Mapping[str, str]
) -> None:
    """Moves to a new root, which is put together over the folder `stage`.

    `writable` gives the real folder for each path inside. Only those can be changed.
    """
    _mount("", "/", "", _RECURSIVE | _PRIVATE)
    # Opened first, since the stage may cover them.
    sources = {path: os.open(real, libc.O_PATH) for path, real in writable.items()}
    _mount("tmpfs", stage, "tmpfs", 0, "mode=755")
    scaffolds = [stage]
    mounted: list[str] = []
    for path in sorted({*readable, *sources}):
        above = next((other for other in reversed(mounted) if _is_within(path, other)), "")
        if above in sources and (top := _first_step(above, path)) != path:
            # The folders on the way to it must not be the work's to rename or to write in.
            if stage + top not in scaffolds:
                scaffolds.append(stage + top)
                os.makedirs(stage + top, exist_ok=True)
                _mount("tmpfs", stage + top, "tmpfs", 0, "mode=755")
        elif above and above not in sources and path not in sources:
            continue
        if path in sources:
            _bind(f"/proc/self/fd/{sources[path]}", stage + path)
        else:
            _bind(path, stage + path)
            _make_read_only(stage + path, _AT_RECURSIVE)
        mounted.append(path)
    for descriptor in sources.values():
        os.close(descriptor)
    _add_own_files(stage, next(iter(writable)))
    for path in hidden:
        if any(_is_within(path, other) for other in mounted if other not in sources):
            _hide(stage + path)
    _mount_proc(f"{stage}/proc")
    for scaffold in scaffolds:
        _make_read_only(scaffold, 0)
    os.chdir(stage)
    libc.prepared("syscall", _PIVOT_ROOT[os.uname().machine], b".", b".")()
    libc.prepared("umount2", b".", _DETACH)()
    os.chdir("/")


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _first_step(folder: str, path: str) -> str:
    return f"{folder}/{path.removeprefix(folder).split('/')[1]}"


def _add_own_files(stage: str, home: str) -> None:
    os.makedirs(f"{stage}/etc", exist_ok=True)
    _write(f"{stage}/etc/hosts", f"127.0.0.1 localhost {os.uname().nodename}\n")
    _write(f"{stage}/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
    _write(f"{stage}/etc/passwd", f"student:x:{USER_ID}:{USER_ID}::{home}:/bin/sh\n")
    _write(f"{stage}/etc/group", f"student:x:{USER_ID}:\n")
    for path, target in _LINKS.items():
        os.makedirs(os.path.dirname(stage + path), exist_ok=True)
        with suppress(FileExistsError):
            os.symlink(target, stage + path)


def _mount_proc(target: str) -> None:
    os.mkdir(target)
    _mount("proc", target, "proc", _NO_PRIVILEGES)
    # Where root marks, the work is still the owner of the kernel's private files.
    for entry in os.scandir(target):
        if entry.name == "keys" or not entry.stat(follow_symlinks=False).st_mode & stat.S_IROTH:
            _hide(entry.path)
    _make_read_only(target, _AT_RECURSIVE)


def _hide(path: str) -> None:
    if os.path.isdir(path):
        _mount("tmpfs", path, "tmpfs", _READ_ONLY, "mode=0")
    elif os.path.exists(path):
        _mount(os.devnull, path, "", _BIND)
        _make_read_only(path, 0)


def _bind(source: str, target: str) -> None:
    if os.path.isdir(source):
        os.makedirs(target, exist_ok=True)
    else:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        _write(target, "")
    _mount(source, target, "", _BIND | _RECURSIVE)


def _mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    names = map(os.fsencode, (source, target, kind))
    libc.prepared("mount", *names, flags, options.encode())()


def _make_read_only(path: str, flags: int) -> None:
    change = struct.pack("4Q", _READ_ONLY, 0, 0, 0)
    libc.prepared("syscall", _MOUNT_SETATTR, -1, os.fsencode(path), flags, change, len(change))()


def _write(path: str, text: str) -> None:
    with open(path, "wb") as file:
        file.write(os.fsencode(text))
