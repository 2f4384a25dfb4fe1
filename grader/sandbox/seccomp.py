"""Which system calls a worker may make: an allow-list, compiled once by libseccomp.

It closes what Landlock leaves open. A second filter stops some of the allowed calls for the keeper
to judge; see `traced_calls`.
"""

import ctypes
import errno
import fcntl
import os
import resource
import stat
import struct
import termios
from functools import cache

from grader.sandbox import traced_calls
from grader.sandbox.confine import OWN_PID
from grader.sandbox.isolation import Isolation

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev lseek _llseek close close_range
    dup dup2 dup3 pipe pipe2 sendfile copy_file_range fsync fdatasync ftruncate ftruncate64
    fadvise64 stat lstat fstat stat64 lstat64 fstat64 newfstatat fstatat64 statx statfs fstatfs
    access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask
    creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap mmap2 munmap mremap mprotect madvise msync mincore membarrier get_mempolicy
    futex futex_time64 set_robust_list set_tid_address rseq arch_prctl sched_yield getcpu
    sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max
    sched_get_priority_min
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack sigreturn restart_syscall pause alarm getitimer setitimer
    nanosleep clock_nanosleep clock_gettime clock_gettime64 clock_getres gettimeofday time times
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    eventfd2 recvfrom shutdown getsockname getsockopt
    getpid getppid gettid getuid geteuid getgid getegid getgroups getresuid getresgid getpgrp
    getrlimit ugetrlimit getrusage getrandom uname sysinfo wait4 waitid execve exit exit_group
    execveat getpgid getsid getpriority flock splice tee signalfd4 timerfd_create timerfd_settime
    timerfd_gettime recvmsg setsockopt getpeername
    landlock_create_ruleset landlock_add_rule landlock_restrict_self
"""
_ALLOWED_IF_TRACED = """
    fork vfork setsid setpgid kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo
    chmod fchmod fchmodat utimensat link linkat symlink symlinkat bind listen accept accept4 connect
    shmget semget msgget mq_open setuid setgid setreuid setregid setresuid setresgid capget
    timer_create timer_settime timer_gettime timer_getoverrun timer_delete mlock munlock
"""
# Anything else fails with ENOSYS, which makes libc fall back: from clone3 to clone, for one.
_REFUSED = "ptrace memfd_create chown fchown lchown fchownat"
_REFUSED_IF_UNTRACED = """
    socket connect bind listen accept accept4 setsid setpgid truncate link linkat symlink symlinkat
    mknod mknodat
"""
# These report success and do nothing. A worker keeps to the core that it was given.
_IGNORED = "sched_setaffinity"
_IGNORED_IF_UNTRACED = "chmod fchmod fchmodat utime utimes"
# Callers take this answer for a plain file system, and carry on.
_UNSUPPORTED = """
    listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr
    fallocate
"""

_ALLOW, _TRACE, _ERRNO, _KILL = 0x7FFF0000, 0x7FF00000, 0x00050000, 0x80000000
_REFUSE = _ERRNO | errno.EPERM
_OPTIMISE, _AS_A_TREE = 8, 2
_NOT_EQUAL, _EQUAL, _MASKED_EQUAL = 1, 4, 7
_CLONE_VM, _CLONE_VFORK, _CLONE_THREAD, _CLONE_UNTRACED = 0x100, 0x4000, 0x10000, 0x800000
# A new process may not share its files or its parent, leave its namespaces, or go untraced.
_CLONE_SHARING = 0x7E82AE00
_AF_UNIX, _AF_INET, _AF_INET6, _SOCK_STREAM, _SOCK_DGRAM, _SOCK_SEQPACKET = 1, 2, 10, 1, 2, 5
# Every signal but SIGKILL (9) and SIGTERM (15), as (first, count). "Not equal" would not do: the
# filter sees 64 bits of an argument, and the kernel only 32.
_OWN_SIGNALS = (0, 8), (8, 1), (10, 2), (12, 2), (14, 1), (16, 16), (32, 32)
_PR_SET_DUMPABLE, _PR_SET_NAME, _PR_GET_NAME = 4, 15, 16
# Not every build of Python has names for these.
_F_DUPFD_CLOEXEC, _F_GETPIPE_SZ, _FICLONE = 1030, 1032, 0x40049409

Condition = tuple[int, int, int, int]
Rule = tuple[str, int, list[Condition]]
_TCP, _MSG_FASTOPEN = 6, 0x20000000
_UDP: list[Condition] = [(0, _EQUAL, _AF_INET, 0), (1, _MASKED_EQUAL, 0xF, _SOCK_DGRAM)]


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    return library


def available() -> bool:
    try:
        # Level 2 means that libseccomp has found the seccomp system call in the kernel.
        return bool(_library().seccomp_api_get() >= 2)
    except (OSError, AttributeError):
        return False


@cache
def compile_filters(isolation: Isolation, is_python: bool) -> list[bytes]:
    """Returns the filters in the order to install them, since the last allows no more."""
    if not isolation.traces:
        return [_compile(_ERRNO | errno.ENOSYS, _common_rules() + _untraced_rules())]
    allowed = _common_rules() + _process_rules(isolation)
    stopping = _stopping_rules(isolation, is_python)
    return [_compile(_ALLOW, stopping), _compile(_ERRNO | errno.ENOSYS, allowed)]


def _equal(argument: int, value: int) -> Condition:
    return argument, _EQUAL, value, 0


def _masked(argument: int, mask: int, value: int) -> Condition:
    return argument, _MASKED_EQUAL, mask, value


def _always(names: str, action: int) -> list[Rule]:
    return [(name, action, []) for name in names.split()]


def _common_rules() -> list[Rule]:
    rules = _always(_ALLOWED, _ALLOW) + _always(_REFUSED, _REFUSE) + _always(_IGNORED, _ERRNO)
    rules += _always(_UNSUPPORTED, _ERRNO | errno.EOPNOTSUPP)
    rules += [
        ("clone", _ALLOW, [_masked(0, _CLONE_THREAD | _CLONE_UNTRACED, _CLONE_THREAD)]),
        ("socketpair", _ALLOW, [_equal(0, _AF_UNIX), _masked(1, 0xF, _SOCK_STREAM)]),
        # With this flag, sending would connect.
        ("sendto", _ALLOW, [_masked(3, _MSG_FASTOPEN, 0)]),
        ("sendmsg", _ALLOW, [_masked(2, _MSG_FASTOPEN, 0)]),
        ("prlimit64", _ALLOW, [_equal(0, 0), _equal(2, 0)]),
        ("prctl", _ALLOW, [_equal(0, _PR_SET_NAME)]),
        ("prctl", _ALLOW, [_equal(0, _PR_GET_NAME)]),
        ("prctl", _ALLOW, [_equal(0, _PR_SET_DUMPABLE), _equal(1, 1)]),
    ]
    # Not the limit on CPU time: its SIGKILL would seem to have come from the host.
    for limit in "STACK AS DATA NOFILE CORE FSIZE".split():
        which = getattr(resource, f"RLIMIT_{limit}")
        rules.append(("prlimit64", _ALLOW, [_equal(0, 0), _equal(1, which)]))
    # Before Landlock 3, O_RDONLY | O_TRUNC empties a file that may only be read.
    for name, flags in ("open", 1), ("openat", 2):
        for mask, value in (os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR):
            rules.append((name, _ALLOW, [_masked(flags, mask, value)]))
    # F_SETOWN and FIOSETOWN are absent: they have the kernel signal another process.
    for command in "DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW".split():
        rules.append(("fcntl", _ALLOW, [_equal(1, getattr(fcntl, f"F_{command}"))]))
    for number in _F_DUPFD_CLOEXEC, _F_GETPIPE_SZ:
        rules.append(("fcntl", _ALLOW, [_equal(1, number)]))
    # At this answer `Path.copy` gives up sharing a file's blocks, and copies them.
    rules.append(("ioctl", _ERRNO | errno.EOPNOTSUPP, [_equal(1, _FICLONE)]))
    for request in "TCGETS TIOCGWINSZ FIONREAD FIONBIO FIOCLEX FIONCLEX".split():
        rules.append(("ioctl", _ALLOW, [_equal(1, getattr(termios, request))]))
    return rules


def _process_rules(isolation: Isolation) -> list[Rule]:
    rules = _always(_ALLOWED_IF_TRACED, _ALLOW)
    looked_at = _CLONE_THREAD | _CLONE_SHARING | _CLONE_VM | _CLONE_VFORK
    for flags in 0, _CLONE_VFORK, _CLONE_VM | _CLONE_VFORK:
        rules.append(("clone", _ALLOW, [_masked(0, looked_at, flags)]))
    for name, mode in ("mknod", 1), ("mknodat", 2):
        rules.append((name, _ALLOW, [_masked(mode, 0o170000, stat.S_IFIFO)]))
    rules.append(("setpriority", _ALLOW, [_equal(0, os.PRIO_PROCESS), _equal(1, 0)]))
    can_truncate = isolation.namespaces or isolation.landlock >= 3 or isolation.separate_user
    rules += _always("truncate", _ALLOW if can_truncate else _REFUSE)
    if isolation.namespaces:
        families = _AF_UNIX, _AF_INET, _AF_INET6
        rules += [("socket", _ALLOW, [_equal(0, family)]) for family in families]
        rules.append(("socketpair", _ALLOW, [_equal(0, _AF_UNIX), _masked(1, 0xF, _SOCK_DGRAM)]))
        return rules
    # A datagram can be addressed to any of the host's sockets, with no `connect` to stop.
    for kind in _SOCK_STREAM, _SOCK_SEQPACKET:
        rules.append(("socket", _ALLOW, [_equal(0, _AF_UNIX), _masked(1, 0xF, kind)]))
    # Every JVM makes a TCP socket, to see whether it can. The keeper refuses every use of one.
    for protocol in 0, _TCP:
        tcp = [_equal(0, _AF_INET), _masked(1, 0xF, _SOCK_STREAM), _equal(2, protocol)]
        rules.append(("socket", _ALLOW, tcp))
    rules.append(("socket", _ALLOW, _UDP))  # For the keeper to refuse.
    rules.append(("socket", _ERRNO | errno.EAFNOSUPPORT, [_equal(0, _AF_INET6)]))
    return rules


def _stopping_rules(isolation: Isolation, is_python: bool) -> list[Rule]:
    stopped: dict[str, list[list[Condition]]] = {}
    always = "tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo kill creat mkdir mkdirat"
    always += " shmget semget msgget mq_open"
    flags = [os.O_CREAT]
    if isolation.landlock == 1:
        always += " rename renameat renameat2"
    if not isolation.namespaces:
        always += " chmod fchmod fchmodat utimensat bind connect listen link linkat unlink unlinkat"
        always += " mknod mknodat symlink symlinkat"
        flags.append(os.O_NOFOLLOW)
        stopped["socket"] = [_UDP]
    stopped |= {name: [[]] for name in always.split()}
    for name, position in ("open", 1), ("openat", 2):
        stopped[name] = [[_masked(position, flag, flag)] for flag in flags]
        if is_python and isolation.landlock and not isolation.namespaces:
            stopped[name].append([_masked(position, os.O_DIRECTORY, 0)])  # It may be in /proc.
    return [
        (name, _TRACE | traced_calls.NAMES.index(name), conditions)
        for name, alternatives in stopped.items()
        for conditions in alternatives
    ]


def _untraced_rules() -> list[Rule]:
    """With no keeper to follow them there can be no processes, and SIGSYS tells of the attempt."""
    rules = _always(_REFUSED_IF_UNTRACED, _REFUSE) + _always(_IGNORED_IF_UNTRACED, _ERRNO)
    rules += [*_always("fork vfork", _KILL), ("clone", _KILL, [_masked(0, _CLONE_THREAD, 0)])]
    # `Path.touch` creates a file only if setting its time to "now" fails.
    rules.append(("utimensat", _REFUSE, [_equal(2, 0)]))
    rules.append(("utimensat", _ERRNO, [(2, _NOT_EQUAL, 0, 0)]))
    # A worker cannot bring SIGKILL or SIGTERM on itself. That is how we know that the host did.
    for name, signal_argument in ("kill", 1), ("tgkill", 2):
        for first, count in _OWN_SIGNALS:
            among = _masked(signal_argument, 2**64 - count, first)
            rules.append((name, _ALLOW, [_equal(0, OWN_PID), among]))
        rules.append((name, _REFUSE, [(0, _NOT_EQUAL, OWN_PID, 0)]))
    return rules


def _compile(default: int, rules: list[Rule]) -> bytes:
    library = _library()
    context = ctypes.c_void_p(library.seccomp_init(default))
    # As a tree the filter takes the kernel half as long to install. An old libseccomp says no.
    library.seccomp_attr_set(context, _OPTIMISE, _AS_A_TREE)
    for name, action, conditions in rules:
        number = library.seccomp_syscall_resolve_name(name.encode())
        if number < 0:
            continue  # This architecture has no such call.
        packed = b"".join(struct.pack("IIQQ", *condition) for condition in conditions)
        if library.seccomp_rule_add_array(
            context, ctypes.c_uint32(action), number, len(conditions), packed
        ):
            raise OSError(f"libseccomp refused the rule for {name}")
    reader, writer = os.pipe()
    failed = library.seccomp_export_bpf(context, writer)
    os.close(writer)
    library.seccomp_release(context)
    with open(reader, "rb") as pipe:
        program = pipe.read()
    if failed:
        raise OSError("libseccomp could not compile the filter")
    return program
