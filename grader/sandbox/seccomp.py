"""Which system calls a worker may make: an allow-list, compiled once by libseccomp.

It closes what Landlock leaves open: sockets, signals, new processes, `chmod` and `memfd`.
"""

import ctypes
import errno
import fcntl
import os
import resource
import struct
import termios
from functools import cache

from grader.sandbox.confine import OWN_PID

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
    eventfd2 recvfrom sendto shutdown getsockname getsockopt
    getpid getppid gettid getuid geteuid getgid getegid getgroups getresuid getresgid getpgrp
    getrlimit ugetrlimit getrusage getrandom uname sysinfo wait4 waitid execve exit exit_group
"""
# Anything else fails with ENOSYS, which makes libc fall back: from clone3 to clone, for one.
_REFUSED = """
    socket connect bind listen accept accept4 fork vfork setsid setpgid ptrace memfd_create
    truncate link linkat symlink symlinkat mknod mknodat chown fchown lchown fchownat
"""
# These report success and do nothing, so that `shutil.copy` works in the scratch folder.
_IGNORED = "chmod fchmod fchmodat utime utimes flock"
# Callers take this answer for a plain file system, and carry on.
_UNSUPPORTED = """
    listxattr llistxattr flistxattr getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr
    fallocate
"""

_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000
_OPTIMISE, _AS_A_TREE = 8, 2
_NOT_EQUAL, _EQUAL, _MASKED_EQUAL = 1, 4, 7
_CLONE_THREAD, _AF_UNIX, _SOCK_STREAM = 0x10000, 1, 1
# Every signal but SIGKILL (9) and SIGTERM (15), as (first, count). "Not equal" would not do: the
# filter sees 64 bits of an argument, and the kernel only 32.
_OWN_SIGNALS = (0, 8), (8, 1), (10, 2), (12, 2), (14, 1), (16, 16), (32, 32)
_PR_SET_NAME, _PR_GET_NAME = 15, 16
# Not every build of Python has names for these.
_F_DUPFD_CLOEXEC, _FICLONE = 1030, 0x40049409

Condition = tuple[int, int, int, int]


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


def _conditional_rules() -> list[tuple[str, int, list[Condition]]]:
    refuse = _ERRNO | errno.EPERM

    def equal(argument: int, value: int) -> Condition:
        return argument, _EQUAL, value, 0

    def masked(argument: int, mask: int, value: int) -> Condition:
        return argument, _MASKED_EQUAL, mask, value

    rules = [
        ("clone", _ALLOW, [masked(0, _CLONE_THREAD, _CLONE_THREAD)]),
        ("clone", refuse, [masked(0, _CLONE_THREAD, 0)]),
        ("socketpair", _ALLOW, [equal(0, _AF_UNIX), masked(1, 0xF, _SOCK_STREAM)]),
        ("prlimit64", _ALLOW, [equal(0, 0), equal(2, 0)]),
        # `Path.touch` creates a file only if setting its time to "now" fails.
        ("utimensat", refuse, [equal(2, 0)]),
        ("utimensat", _ERRNO, [(2, _NOT_EQUAL, 0, 0)]),
        ("prctl", _ALLOW, [equal(0, _PR_SET_NAME)]),
        ("prctl", _ALLOW, [equal(0, _PR_GET_NAME)]),
    ]
    # A worker cannot bring SIGKILL or SIGTERM on itself, which a CPU rlimit would also do. That is
    # how we know that the host sent them.
    for limit in "STACK AS DATA NOFILE CORE".split():
        which = getattr(resource, f"RLIMIT_{limit}")
        rules.append(("prlimit64", _ALLOW, [equal(0, 0), equal(1, which)]))
    for name, signal_argument in ("kill", 1), ("tgkill", 2):
        for first, count in _OWN_SIGNALS:
            among = masked(signal_argument, 2**64 - count, first)
            rules.append((name, _ALLOW, [equal(0, OWN_PID), among]))
        rules.append((name, refuse, [(0, _NOT_EQUAL, OWN_PID, 0)]))
    # Before Landlock 3, O_RDONLY | O_TRUNC empties a file that may only be read.
    for name, flags in ("open", 1), ("openat", 2):
        for mask, value in (os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR):
            rules.append((name, _ALLOW, [masked(flags, mask, value)]))
    # F_SETOWN and FIOSETOWN are absent: they have the kernel signal another process.
    for command in "DUPFD GETFD SETFD GETFL SETFL GETLK SETLK SETLKW".split():
        rules.append(("fcntl", _ALLOW, [equal(1, getattr(fcntl, f"F_{command}"))]))
    rules.append(("fcntl", _ALLOW, [equal(1, _F_DUPFD_CLOEXEC)]))
    # At this answer `Path.copy` gives up sharing a file's blocks, and copies them.
    rules.append(("ioctl", _ERRNO | errno.EOPNOTSUPP, [equal(1, _FICLONE)]))
    for request in "TCGETS TIOCGWINSZ FIONREAD FIONBIO FIOCLEX FIONCLEX".split():
        rules.append(("ioctl", _ALLOW, [equal(1, getattr(termios, request))]))
    return rules


@cache
def compile_filter() -> bytes:
    library = _library()
    context = ctypes.c_void_p(library.seccomp_init(_ERRNO | errno.ENOSYS))
    # As a tree the filter takes the kernel half as long to install. An old libseccomp says no.
    library.seccomp_attr_set(context, _OPTIMISE, _AS_A_TREE)
    groups = [(_ALLOWED, _ALLOW), (_REFUSED, _ERRNO | errno.EPERM), (_IGNORED, _ERRNO)]
    groups.append((_UNSUPPORTED, _ERRNO | errno.EOPNOTSUPP))
    rules = _conditional_rules()
    rules += [(name, action, []) for names, action in groups for name in names.split()]
    for name, action, conditions in rules:
        number = library.seccomp_syscall_resolve_name(name.encode())
        if number < 0:
            continue  # This architecture has no such call.
        packed = b"".join(struct.pack("IIQQ", *condition) for condition in conditions)
        if library.seccomp_rule_add_array(context, action, number, len(conditions), packed):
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
