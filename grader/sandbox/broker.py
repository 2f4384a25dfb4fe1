"""Two harmless acts that the kernel cannot allow in the scratch folder alone.

seccomp cannot see a path, so it must stop every change to a file's times. Landlock 1 refuses every
rename between folders. A Python worker therefore asks the trusted process, which does either only
inside that worker's scratch folder. The guards themselves stay as they are.
"""

import _thread
import errno
import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from grader.sandbox.libc import O_PATH

DESCRIPTOR = 255
"""The worker's end of the socket: the last that it may have open, so that no other moves."""
LONGEST_REQUEST = 1 << 14
_asking = _thread.allocate_lock()


def install(renames: bool) -> None:
    """Replaces `os.utime`, and if need be `os.rename` and `os.replace`, in the template."""
    replacements = {"utime": _utime(os.utime)}
    if renames:
        replacements |= {"rename": _rename(os.rename), "replace": _rename(os.replace)}
    for name, replacement in replacements.items():
        for supported in os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks:
            if getattr(os, name) in supported:
                supported.add(replacement)
        setattr(os, name, replacement)


def _utime(real: Callable[..., None]) -> Callable[..., None]:
    @wraps(real)
    def utime(path: Any, times: Any = None, **options: Any) -> None:
        with suppress(PermissionError):
            real(path, times, **options)  # It does nothing, but it checks the arguments.
        nanoseconds = options.get("ns") or [_nanoseconds(each) for each in times or ()]
        where = _absolute(path, options.get("dir_fd"))
        _ask(path, b"utime", where, *(b"%d" % each for each in nanoseconds))

    return utime


def _nanoseconds(seconds: float) -> int:
    whole, part = divmod(seconds, 1)
    return int(whole) * 10**9 + int(part * 1e9)


def _rename(real: Callable[..., None]) -> Callable[..., None]:
    @wraps(real)
    def rename(src: Any, dst: Any, **folders: int | None) -> None:
        try:
            return real(src, dst, **folders)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        source = _absolute(src, folders.get("src_dir_fd"))
        return _ask(src, b"rename", source, _absolute(dst, folders.get("dst_dir_fd")))

    return rename


def _absolute(path: Any, folder: int | None) -> bytes:
    if isinstance(path, int):
        return os.readlink(b"/proc/self/fd/%d" % path)
    start = os.getcwdb() if folder is None else _absolute(folder, None)
    return os.path.join(start, os.fsencode(path))


def _ask(path: Any, *request: bytes) -> None:
    with _asking:
        os.write(DESCRIPTOR, b"\0".join(request))
        number = os.read(DESCRIPTOR, 1)[0]
    if number:
        raise OSError(number, os.strerror(number), path)


def answer(request: bytes, scratch: str, renames: bool) -> bytes:
    """Carries out a request, which the student may have written. Returns 0 or an `errno`."""
    try:
        match request.split(b"\0"):
            case [b"utime", path, *times]:
                _set_times(os.path.normpath(path), [int(each) for each in times], scratch)
            # Under Landlock no link can be put in the folder, so a path that is inside stays so.
            case [b"rename", source, target] if renames:
                source, target = os.path.normpath(source), os.path.normpath(target)
                _require_inside(os.path.dirname(source), scratch)
                _require_inside(os.path.dirname(target), scratch)
                os.rename(source, target)
            case _:
                return bytes([errno.EINVAL])
    except OSError as error:
        return bytes([error.errno or errno.EINVAL])
    except (ValueError, OverflowError):
        return bytes([errno.EINVAL])
    return bytes([0])


def _set_times(path: bytes, times: list[int], scratch: str) -> None:
    _require_inside(path, scratch)
    # Without Landlock the path may hold a link, so the open file is checked as well.
    descriptor = os.open(path, O_PATH)
    try:
        opened = b"/proc/self/fd/%d" % descriptor
        _require_inside(os.readlink(opened), scratch)
        if times:
            accessed, modified = times
            os.utime(opened, ns=(accessed, modified))
        else:
            os.utime(opened)
    finally:
        os.close(descriptor)


def _require_inside(path: bytes, scratch: str) -> None:
    if not (path + b"/").startswith(os.fsencode(scratch) + b"/"):
        raise PermissionError(errno.EPERM, "outside the scratch folder")
