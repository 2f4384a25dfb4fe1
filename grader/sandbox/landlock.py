"""Which files a worker may open. See landlock(7)."""

import os
import stat
import struct
from collections.abc import Callable, Iterable

from grader.sandbox.libc import O_PATH, prepared

# The same numbers on every architecture that Python supports.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << n for n in range(6))
_MAKE_DIR, _MAKE_FILE, _MAKE_SOCKET, _MAKE_PIPE = (1 << n for n in range(7, 11))
_MAKE_LINK, _REFER, _TRUNCATE = 1 << 12, 1 << 13, 1 << 14
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15, 4: 15}
_ON_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE

LIST = _READ_DIR
READ = _READ_FILE | _READ_DIR
RUN = READ | _EXECUTE
WRITE = RUN | _WRITE_FILE | _TRUNCATE | _REFER | _REMOVE_FILE | _REMOVE_DIR
WRITE |= _MAKE_FILE | _MAKE_DIR | _MAKE_SOCKET | _MAKE_PIPE | _MAKE_LINK


def abi() -> int:
    """Returns the kernel's Landlock version, or 0 if it has none."""
    try:
        return prepared("syscall", _CREATE_RULESET, 0, 0, 1)()
    except OSError:
        return 0


def build_ruleset(version: int, rules: Iterable[tuple[str, int]]) -> int:
    """Makes a ruleset that denies all but the given rights beneath each path."""
    handled = (1 << _RIGHTS_BY_ABI.get(version, 16)) - 1
    ruleset = prepared("syscall", _CREATE_RULESET, struct.pack("Q", handled), 8, 0)()
    for path, rights in rules:
        try:
            target = os.open(path, O_PATH)
        except OSError:
            continue
        if not stat.S_ISDIR(os.fstat(target).st_mode):
            rights &= _ON_FILES
        if rights:
            rule = struct.pack("=Qi", rights & handled, target)
            prepared("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)()
        os.close(target)
    return ruleset


def restricting(ruleset: int) -> Callable[[], int]:
    return prepared("syscall", _RESTRICT_SELF, ruleset, 0)
