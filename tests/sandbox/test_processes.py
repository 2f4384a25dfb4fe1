"""Work may start processes. Its limits count them all, and what the host lacks costs no mark."""

import os
import shutil

import pytest

from grader.core.errors import InputError
from grader.sandbox.sandbox import Sandbox
from helpers import Course, unavailable, write_scheme
from sandbox.rig import CHECKS, REFERENCE, assert_passed, in_a_child, isolation, submission

pytestmark = pytest.mark.slow

with_and_without_namespaces = pytest.mark.parametrize("tier", ["full", "landlock"])
PROGRAMS = {
    "a shell and pipes": """
        import subprocess
        script = "for n in 1 2 3 4 5 6; do echo $n | cat | cat; done | sort -r | head -1"
        assert subprocess.check_output(script, shell=True) == b"6\\n"
    """,
    "signals among themselves": """
        import subprocess
        child = subprocess.Popen(["sleep", "30"], start_new_session=True)
        child.send_signal(signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])
        child.send_signal(signal.SIGCONT)
        os.killpg(child.pid, signal.SIGTERM)
        assert child.wait() == -signal.SIGTERM
    """,
    "a fork that exits as Python does": """
        if not os.fork():
            sys.exit(3)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
    """,
    "a fork that returns": "if not os.fork(): return False\nos.wait()",
    "each start method": """
        import multiprocessing
        for method in "fork", "spawn", "forkserver":
            with multiprocessing.get_context(method).Pool(2) as pool:
                assert pool.map(abs, [-1, -2]) == [1, 2]
    """,
    "a manager and shared memory": """
        import multiprocessing.shared_memory as shared
        with __import__("multiprocessing").get_context("fork").Manager() as manager:
            assert list(manager.list([1])) == [1]
        block = shared.SharedMemory(create=True, size=9)
        block.buf[0] = 7
        other = shared.SharedMemory(block.name)
        assert other.buf[0] == 7
        block.unlink()
    """,
    "a script of its own": """
        open("run", "w").write("#!/bin/sh\\nexit 4\\n")
        os.chmod("run", 0o755)
        assert os.waitstatus_to_exitcode(os.system("./run")) == 4
    """,
    "make": """
        open("Makefile", "w").write("all: ; touch made")
        assert os.system("make -s") == 0 and os.path.exists("made")
    """,
    "the size of a pipe": "import fcntl\nassert fcntl.fcntl(os.pipe()[0], fcntl.F_GETPIPE_SZ)",
    "the quota of cores, as joblib reads it": """
        for name in "cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us":
            if os.path.exists(path := f"/sys/fs/cgroup/{name}"):
                open(path).read()
    """,
    "a shell that is killed while it forks": """
        import subprocess
        for _ in range(30):
            script = "echo; for n in 1 2 3 4 5 6 7 8 9; do (:) & done; wait"
            shell = subprocess.Popen(script, shell=True, stdout=subprocess.PIPE)
            shell.stdout.read(1)
            os.kill(shell.pid, signal.SIGKILL)
            shell.communicate()
    """,
    "the Python that marks": """
        import subprocess
        command = ["python3", "-c", "import sys, pytest; print(sys.prefix)"]
        assert subprocess.check_output(command, text=True).strip()
    """,
}
NEEDS_NAMESPACES = {
    "/tmp": """
        assert not os.path.exists("/tmp/grader-test.log")
        open("/tmp/grader-test.log", "w").write("called")
    """,
    "/dev/shm": "open('/dev/shm/grader-test', 'x').close()",
    "a named pipe": "os.mkfifo('/tmp/grader-test.pipe')",
    "a link": "os.symlink('a', '/tmp/grader-test.link')",
    "a Unix socket": "socket.socket(socket.AF_UNIX).bind('/tmp/grader-test.socket')",
    "localhost": """
        server = socket.socket()
        server.bind(("localhost", 8000))
        server.listen()
        client = socket.create_connection(("localhost", 8000))
        server.accept()[0].close()
        assert client.recv(1) == b""
    """,
}
CHILDREN = "for _ in range({}):\n    os.fork() or ({}, os._exit(0))\ntime.sleep(3)"
BURN = "[0 for _ in iter(lambda: time.process_time() < 0.03, False)]"
OVER = {
    "processes": (CHILDREN.format(4, "time.sleep(9)"), "processes: 4", "process"),
    "unwaited-for processes": (CHILDREN.format(70, "0"), "", "process"),
    "CPU time": (
        f"signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n{CHILDREN.format(20, BURN)}",
        *("seconds: 0.3", "CPU time"),
    ),
    "memory": (CHILDREN.format(5, "b'x' * (30 << 20), time.sleep(9)"), "memory_mb: 100", "memory"),
    "output": ("os.system('head -c 200000 /dev/zero')", "output_mb: 0.1", "output"),
    "disk": (
        "os.system('for n in 1 2 3; do head -c 500000 /dev/zero > $n; done')",
        *("scratch_mb: 1", "scratch space"),
    ),
}


@with_and_without_namespaces
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_works(attempt, tier, name):
    assert_passed(attempt(tier, PROGRAMS[name]))


@with_and_without_namespaces
def test_it_runs_what_it_builds(attempt, tier):
    if not shutil.which("gcc", path="/usr/bin"):
        unavailable("gcc is not installed")
    body = """
        open("a.c", "w").write("int main(void) { return 5; }")
        assert os.waitstatus_to_exitcode(os.system("gcc a.c && ./a.out")) == 5
    """
    assert_passed(attempt(tier, body))


@with_and_without_namespaces
@pytest.mark.parametrize("name", OVER)
def test_a_limit_counts_every_process(attempt, tier, name):
    body, limits, limit = OVER[name]
    check = attempt(tier, body, limits)
    assert (check.status, check.failure and check.failure.limit) == ("failed", limit), check.message


def test_a_new_python_finds_libraries_that_were_installed_for_one_user(tmp_path, monkeypatch):
    (library := tmp_path / "site-packages").mkdir()
    (library / "for_one_user.py").write_text("")
    monkeypatch.syspath_prepend(library)
    (staff := tmp_path / "staff").mkdir()
    with Sandbox(isolation=isolation("full")) as sandbox:
        course = Course(write_scheme(staff, REFERENCE, CHECKS), sandbox)
        assert course.mark(submission(in_a_child("import for_one_user"))).score == 2


def test_files_in_tmp_count_too(attempt):
    body = "for name in '/tmp/a', '/dev/shm/b', 'c': open(name, 'wb').write(bytes(1 << 19))"
    assert attempt("namespaces", body, "scratch_mb: 1").failure.limit == "scratch space"


@with_and_without_namespaces
def test_forks_within_the_limits_pass(attempt, tier):
    body = "shared = b'x' * (60 << 20)\n" + CHILDREN.format(3, "time.sleep(9)")
    assert_passed(
        attempt(tier, body.replace("sleep(3)", "sleep(0.2)"), "memory_mb: 128, processes: 4")
    )


@with_and_without_namespaces
def test_a_crash_is_seen_though_a_child_holds_the_pipe(attempt, tier):
    check = attempt(tier, "os.fork() or (time.sleep(30), os._exit(0))\nos.abort()")
    assert "crashed (SIGABRT)" in check.message


@pytest.mark.parametrize("name", NEEDS_NAMESPACES)
def test_each_check_has_its_own(attempt, name):
    for _ in range(2):
        assert_passed(attempt("namespaces", NEEDS_NAMESPACES[name]))
    assert not os.path.exists("/tmp/grader-test.log")


@pytest.mark.parametrize("name", NEEDS_NAMESPACES)
def test_without_namespaces_the_work_is_not_graded(lab, name):
    body = NEEDS_NAMESPACES[name]
    tried = f"try: exec({body.replace(chr(10) + ' ' * 8, chr(10))!r}, vars())\nexcept OSError: "
    for version in body, in_a_child(body), tried + "return False":
        result = lab("landlock").mark(submission(version))
        assert (result.status, "user namespaces" in result.reason) == ("not_graded", True)
    assert lab("landlock").mark(submission(tried + "pass")).score == 2


def test_a_rename_into_tmp_is_flagged(attempt):
    check = attempt("namespaces", "open('a', 'w').close()\nos.rename('a', '/tmp/a')")
    assert "may have refused" in check.message


def test_a_folder_that_only_the_host_has_is_not_a_zero(lab, tmp_path):
    def mark(folder):
        return lab("namespaces").mark(submission(f"open({f'{folder}/log'!r}, 'w')"))

    if tmp_path.is_relative_to("/tmp"):
        assert mark(tmp_path).status == "not_graded"
    assert mark("/tmp/nobody/has/this").score == 1


def test_where_nothing_can_be_traced_a_process_is_not_a_zero(lab):
    result = lab("untraced").mark(submission("try: os.system('true')\nexcept OSError: pass"))
    assert (result.status, "ptrace" in result.reason) == ("not_graded", True)


def test_a_reference_that_goes_without_stops_planning(sandbox_for, tmp_path):
    reference = submission("try: socket.socket().listen()\nexcept OSError: return False")
    with pytest.raises(InputError, match="needs a network of its own"):
        Course(write_scheme(tmp_path, reference, CHECKS), sandbox_for("landlock"))


SPAWNS = """
import multiprocessing
def square(n):
    return n * n
def f(n):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(sum(pool.map(square, range(n))), flush=True)
        pool.apply(print, ["done"], {"flush": True})
if __name__ == "__main__":
    f(int(input()))
"""


@with_and_without_namespaces
def test_a_new_python_imports_the_work_and_prints_for_it(sandbox_for, tmp_path, tier):
    reference = "def f(n): print(sum(i * i for i in range(n)), 'done', sep='\\n')\n"
    reference += "if __name__ == '__main__': f(int(input()))"
    checks = "- {id: a, marks: 1, examples: [f(3)]}\n- {id: b, marks: 1, stdin: ['3']}"
    course = Course(write_scheme(tmp_path, reference, checks), sandbox_for(tier))
    assert course.mark({"My Lab (1).py": SPAWNS}).score == 2


@with_and_without_namespaces
@pytest.mark.parametrize(
    "act",
    [
        "socket.socket().close()",
        "os.makedirs(os.getcwd(), exist_ok=True)",
        "os.system('mkdir -p $PWD/out')",
        "open('../out.txt', 'w')",
    ],
)
def test_what_namespaces_would_not_change_is_no_excuse(lab, tier, act):
    assert lab(tier).mark(submission(f"{act}\nreturn False")).score == 1


def test_without_namespaces_proc_shows_only_the_works_own_processes(attempt):
    own = "assert f'Pid:\\t{os.getpid()}' in open('/proc/self/status').read()"
    for body in own, in_a_child(own), "open(f'/proc/{os.getpid()}/statm').read()":
        assert_passed(attempt("landlock", body))
    for stranger in os.getpid(), "{os.getppid()}":
        check = attempt("landlock", f"open(f'/proc/{stranger}/cmdline')")
        assert "PermissionError" in check.message
