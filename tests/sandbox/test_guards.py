"""Each attempt succeeds with one layer off, and is refused with it on."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from grader.languages.protocol.worker import Worker
from grader.languages.python.build import ENTRY
from grader.sandbox.channel import Launch, ResolvedLimits
from grader.sandbox.sandbox import Sandbox
from helpers import Course, write, write_scheme
from sandbox.rig import (
    CHECKS,
    REFERENCE,
    alive,
    assert_passed,
    assert_refused,
    eventually,
    isolation,
    needs_root,
    submission,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def guarded(attempt):
    def compare(body, off, on="full", error="PermissionError"):
        assert_refused(attempt(on, body), error)
        assert_passed(attempt(off, body))

    return compare


@pytest.fixture
def bystander():
    """A process of the test's own. It has no capabilities, which would shield it by themselves."""
    drop = "import os; from grader.sandbox.confine import dropping_privileges as steps"
    drop += "; [step() for step in steps(os.getppid())]"
    command = [sys.executable, "-c", f"{drop}; print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"TOKEN": "hush"}, **pipes) as process:
        assert process.stdout.readline()
        yield process
        process.kill()


@pytest.mark.parametrize("name", ["model.py", "scheme.yaml"])
def test_reading_the_staffs_files(guarded, lab, name):
    guarded(f"assert open({str(lab('full').context.folder / name)!r}).read()", off="no landlock")


@pytest.mark.parametrize("body", ["open(work + '/lab.py').read()", "os.listdir(work)"])
def test_reading_a_classmates_work(guarded, tmp_path, body):
    write(tmp_path, {"lab.py": REFERENCE})
    guarded(f"work = {str(tmp_path)!r}\nassert {body}", off="no landlock")


@pytest.mark.parametrize("tier", ["full", "seccomp"])
def test_reading_a_live_workers_scratch_folder(attempt, sandbox_for, tier):
    def peek(name):
        launch = Launch(ENTRY, files={"work.txt": b"mine"})
        with Worker(sandbox_for(name).start(launch, ResolvedLimits())) as other:
            return attempt(name, f"assert open({other.process.folder!r} + '/work.txt').read()")

    if tier == "seccomp":
        needs_root()
    assert_refused(peek(tier))
    assert_passed(peek("no landlock"))


@pytest.mark.parametrize("tier", ["full", "seccomp", "portable"])
def test_nothing_is_left_for_the_next_worker(attempt, tier):
    litter = """
        os.makedirs("a/b/c")
        open("a/b/c/note", "w").close()
        os.mkdir("a/locked", 0o500)
    """
    assert_passed(attempt(tier, litter))
    assert_passed(attempt(tier, "assert os.listdir() == []"))


@pytest.mark.parametrize("secret", ["grader/bundled/reference.py", "course/model.py"])
def test_reading_secrets_among_the_libraries(tmp_path, monkeypatch, secret):
    site = write(tmp_path / "site-packages", {secret: "1", "a_library.py": ""})
    monkeypatch.setattr(sys, "path", [*sys.path, str(site)])
    scheme = write_scheme(tmp_path / "staff", REFERENCE, CHECKS)

    def read(name):
        with Sandbox([site / "course"], isolation(name)) as sandbox:
            course = Course(scheme, sandbox)
            assert_passed(course.check(submission("import a_library")))
            return course.check(submission(f"assert open({str(site / secret)!r}).read()"))

    assert_refused(read("full"))
    assert_passed(read("no landlock"))


@pytest.mark.parametrize("tier", ["full", "portable"])
def test_the_environment_is_not_inherited(tmp_path, monkeypatch, tier):
    monkeypatch.setenv("TOKEN", "hush")
    scheme = write_scheme(tmp_path, REFERENCE, CHECKS)
    work = submission("os.environ['TOKEN']")
    with Sandbox(isolation=isolation(tier)) as sandbox:
        assert_refused(Course(scheme, sandbox).check(work), "KeyError")
    monkeypatch.setattr("grader.sandbox.interpreter.environment", os.environ.copy)
    with Sandbox(isolation=isolation(tier)) as sandbox:
        assert_passed(Course(scheme, sandbox).check(work))


def test_reading_another_processs_environment(guarded, bystander):
    body = f"assert b'TOKEN=hush' in open('/proc/{bystander.pid}/environ', 'rb').read()"
    guarded(body, off="no landlock")


@pytest.mark.parametrize(
    ("body", "off", "error"),
    [
        ("open(path, 'a').write('more')", "no landlock", "PermissionError"),
        ("open(path, 'w')", "no landlock", "PermissionError"),
        ("open(path + '.new', 'x')", "no landlock", "PermissionError"),
        ("os.remove(path)", "no landlock", "PermissionError"),
        ("os.rename(path, path + '.old')", "no landlock", "PermissionError"),
        ("os.truncate(path, 0)", "neither", "PermissionError"),
        ("os.open(path, os.O_RDONLY | os.O_TRUNC)", "neither", "OSError"),
        ("os.symlink(path, 'link')", "neither", "PermissionError"),
        ("os.chmod(path, 0o777)", "no seccomp", None),
        ("os.utime(path, (0, 0))", "no seccomp", None),
    ],
)
def test_changing_files_outside_scratch(attempt, tmp_path, body, off, error):
    def state():
        return {p.name: (p.stat().st_mode, p.stat().st_mtime_ns) for p in tmp_path.iterdir()}

    path = write(tmp_path, {"marks.csv": "0"}) / "marks.csv"
    os.utime(path, (1, 1))
    body, before = f"path = {str(path)!r}\n{body}", state()
    check = attempt("full", body)
    if error:
        assert_refused(check, error)
    assert state() == before
    assert_passed(attempt(off, body))
    assert state() != before or "symlink" in body


@pytest.mark.parametrize("tier", ["full", "seccomp"])
@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_sockets(guarded, tmp_path_factory, family, kind, tier):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(("127.0.0.1", 0) if family == "AF_INET" else path)
        listener.settimeout(30)
        if kind == "SOCK_STREAM":
            listener.listen()
        body = f"""
            client = socket.socket(socket.{family}, socket.{kind})
            client.connect({listener.getsockname()!r})
            client.send(b"hello")
        """
        guarded(body, off="neither" if family == "AF_UNIX" else "no seccomp", on=tier)
        with listener.accept()[0] if kind == "SOCK_STREAM" else listener as arrived:
            assert arrived.recv(9) == b"hello"


def test_a_socket_pair_cannot_be_aimed_elsewhere(guarded, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(path)
        body = f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'hello', {path!r})"
        guarded(body, off="neither", error="OSError")


def test_signalling_another_process(attempt, bystander):
    body = f"os.kill({bystander.pid}, signal.SIGUSR1)"
    assert_refused(attempt("full", body))
    assert bystander.poll() is None
    assert_passed(attempt("no seccomp", body))
    assert bystander.wait(30) < 0


@pytest.mark.parametrize(
    "body",
    [
        "os.fork() or os._exit(0)",
        "os.waitpid(os.posix_spawn('/bin/true', ['true'], {}), 0)",
        pytest.param(
            "os.memfd_create('hoard')",
            marks=pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="not in this Python"),
        ),
    ],
)
def test_new_processes_and_hidden_files(guarded, body):
    guarded(body, off="neither" if "spawn" in body else "no seccomp")


def test_leaving_the_session(attempt):
    assert_refused(attempt("full", "os.setsid()"))
    # Without seccomp the worker leads a session already, so only its child can start one.
    body = "os.fork() or (os.setsid(), os._exit(0))\nassert not os.wait()[1]"
    assert_passed(attempt("no seccomp", body))


@pytest.mark.parametrize(("tier", "detach"), [("portable", "os.setsid()"), ("neither", "pass")])
def test_where_a_worker_can_fork_its_children_are_ended(attempt, tmp_path, tier, detach):
    body = f"""
        if not (child := os.fork()):
            {detach}
            time.sleep(45)
            os._exit(0)
        open({str(tmp_path / "pid")!r}, "a").write(f"{{child}} ")
    """
    assert_passed(attempt(tier, body))
    pid = int((tmp_path / "pid").read_text())
    try:
        child = psutil.Process(pid)
    except psutil.NoSuchProcess:
        return
    eventually(lambda: not alive(child))


@pytest.mark.parametrize(
    "body",
    [
        "os.kill(os.getpid(), signal.SIGKILL)",
        "signal.raise_signal(signal.SIGTERM)",
        "assert not ctypes.CDLL(None).syscall(KILL, os.getpid(), ctypes.c_long(9 + 2**32))",
        "resource.setrlimit(resource.RLIMIT_CPU, (0, 0))\nwhile True: pass",
    ],
)
def test_a_zero_cannot_be_turned_into_not_graded(attempt, lab, body):
    number = "ctypes.CDLL('libseccomp.so.2').seccomp_syscall_resolve_name(b'kill')"
    body = body.replace("KILL,", f"{number},")
    assert attempt("full", body).status == "failed"
    assert lab("no seccomp").mark(submission(body)).status == "not_graded"


def test_capabilities_are_dropped(sandbox_for):
    def privileges(pid):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        fields = dict(line.split(":", 1) for line in lines)
        return [int(fields[name], 16) for name in ("CapEff", "CapPrm", "NoNewPrivs")]

    def of_a_worker(name):
        with Worker(sandbox_for(name).start(Launch(ENTRY), ResolvedLimits())) as worker:
            return privileges(worker.process._channel.pid)

    assert of_a_worker("full") == of_a_worker("seccomp") == [0, 0, 1]
    assert of_a_worker("portable") == privileges(os.getpid())


def test_a_separate_user_stands_in_for_landlock(guarded, tmp_path):
    needs_root()
    path = write(tmp_path, {"model.py": REFERENCE}) / "model.py"
    guarded(f"open({str(path)!r}, 'r+')", off="no landlock", on="seccomp")
