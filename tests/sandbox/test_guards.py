"""Each attempt succeeds with one layer off, and is refused with it on, to children too."""

import os
import select
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from textwrap import dedent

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
    in_a_child,
    isolation,
    needs_root,
    release,
    submission,
    waiting_worker,
    waits_for_the_test,
)

pytestmark = pytest.mark.slow


CONFINED = "full", "landlock"


@pytest.fixture
def guarded(lab, attempt):
    """The body must fail in the worker and in a child of it, and must work once `off` is."""

    def compare(body, off, on=CONFINED, unchanged=lambda: None):
        before = unchanged()
        for tier in on:
            for version in body, in_a_child(body):
                check = lab(tier).check(submission(version))
                assert check.status in ("failed", "grader_error"), (tier, version)
                assert unchanged() == before
        assert_passed(attempt(off, in_a_child(body)))

    return compare


@pytest.fixture
def bystander():
    """A process of the test's own. It has no capabilities, which would shield it by themselves."""
    drop = "from grader.sandbox.confine import drop_privileges; drop_privileges()"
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


@pytest.mark.parametrize("tier", [*CONFINED, "seccomp"])
def test_reading_a_live_workers_scratch_folder(attempt, sandbox_for, tier):
    def peek(name):
        launch = Launch(ENTRY, files={"work.txt": b"mine"})
        with Worker(sandbox_for(name).start(launch, ResolvedLimits())) as other:
            return attempt(name, f"assert open({other.process.folder!r} + '/work.txt').read()")

    if tier == "seccomp":
        needs_root()
    assert_refused(peek(tier), ("PermissionError", "FileNotFoundError"))
    assert_passed(peek("no landlock"))


@pytest.mark.parametrize("tier", [*CONFINED, "seccomp", "portable"])
def test_nothing_is_left_for_the_next_worker(attempt, tier):
    litter = """
        os.makedirs("a/b/c")
        open("a/b/c/note", "w").close()
        os.mkdir("a/locked", 0o500)
        os.symlink("/", "link")
        os.mkfifo("pipe")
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

    for tier in CONFINED:
        assert read(tier).status == "failed"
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
    ("body", "off"),
    [
        ("open(path, 'a').write('more')", "no landlock"),
        ("open(path + '.new', 'x')", "no landlock"),
        ("os.remove(path)", "no landlock"),
        ("os.rename(path, path + '.old')", "no landlock"),
        ("os.truncate(path, 0)", "neither"),
        ("os.open(path, os.O_RDONLY | os.O_TRUNC)", "neither"),
        ("os.symlink(path, 'link'); open('link', 'a').write('more')", "no landlock"),
        ("os.symlink(path, 'link'); os.chmod('link', 0o777)", "no seccomp"),
        ("os.chmod(path, 0o777)", "no seccomp"),
        ("os.utime(path, (0, 0))", "no seccomp"),
    ],
)
def test_changing_files_outside_scratch(guarded, tmp_path, body, off):
    def state():
        return {p.name: (p.stat().st_mode, p.stat().st_mtime_ns) for p in tmp_path.iterdir()}

    path = write(tmp_path, {"marks.csv": "0"}) / "marks.csv"
    os.utime(path, (1, 1))
    before = state()
    guarded(f"path = {str(path)!r}\n{body}", off, (*CONFINED, "landlock 1"), state)
    assert state() != before


@pytest.mark.parametrize("change", ["open(p, 'a')", "os.chmod(p, 0o666)", "os.link(p, 'mine')"])
def test_changing_a_library(tmp_path, monkeypatch, change):
    site = write(tmp_path / "site-packages", {"a_library.py": ""})
    monkeypatch.setattr(sys, "path", [*sys.path, str(site)])
    scheme = write_scheme(tmp_path / "staff", REFERENCE, CHECKS)
    work = submission(f"from a_library import __file__ as p\n{change}")
    for tier in *CONFINED, "neither":
        with Sandbox(isolation=isolation(tier)) as sandbox:
            check = Course(scheme, sandbox).check(work)
            assert (check.status == "passed") == (tier == "neither"), check.message
            assert "ModuleNotFound" not in check.message


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX", "abstract"])
def test_the_hosts_sockets(lab, attempt, tmp_path_factory, family, kind):
    path = str(tmp_path_factory.mktemp("s") / "s")
    address = {"AF_INET": ("127.0.0.1", 0), "AF_UNIX": path, "abstract": f"\0{path}"}[family]
    family = family.replace("abstract", "AF_UNIX")
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as listener:
        listener.bind(address)
        if kind == "SOCK_STREAM":
            listener.listen()
        body = f"""
            client = socket.socket(socket.{family}, socket.{kind})
            client.connect({listener.getsockname()!r})
            client.send(b"hello")
        """
        for tier in *CONFINED, "seccomp", "untraced":
            for version in body, in_a_child(body):
                lab(tier).mark(submission(version))
        assert not select.select([listener], [], [], 0)[0]
        assert_passed(attempt("neither", in_a_child(body)))
        assert select.select([listener], [], [], 30)[0]


def test_connecting_by_sending(guarded):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"socket.socket().sendto(b'hello', socket.MSG_FASTOPEN, {listener.getsockname()})"
        guarded(body, off="neither")


def test_listening_where_the_host_could_connect(guarded):
    guarded("socket.socket().listen()", off="neither", on=["landlock", "seccomp"])


def test_a_socket_pair_cannot_be_aimed_elsewhere(guarded, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("s") / "s")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(path)
        body = f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'hello', {path!r})"
        guarded(body, off="neither")


def test_signalling_another_process(guarded, bystander):
    body = f"os.kill({bystander.pid}, signal.SIGUSR1)"
    guarded(body, "no seccomp", (*CONFINED, "untraced"), bystander.poll)
    assert bystander.wait(30) < 0


@pytest.mark.parametrize("tier", CONFINED)
@pytest.mark.parametrize("target", ["os.getppid()", "-1", "-os.getpgid(os.getppid()) or -2"])
def test_signalling_what_started_it(attempt, tier, target):
    # The signal is a harmless one, in case the guard should fail.
    check = attempt(tier, f"os.kill({target}, signal.SIGURG)")
    assert_refused(check, ("PermissionError", "ProcessLookupError"))


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="not in this Python")
def test_hidden_files(guarded):
    guarded("os.memfd_create('hoard')", off="no seccomp")


@pytest.mark.parametrize("tier", [*CONFINED, "seccomp", "portable", "nothing"])
def test_a_workers_children_are_ended(lab, tier):
    detach = "pass" if tier == "nothing" else "os.setsid(); os.chdir('/')"
    orphan = "" if tier in ("portable", "nothing") else "os.fork() and os._exit(0)"
    body = f"""
        reader, writer = os.pipe()
        if not os.fork():
            {orphan}
            {detach}
            ctypes.CDLL(None).prctl(15, b"left-{os.getpid()}")
            os.write(writer, b".")
            time.sleep(45)
            os._exit(0)
        os.read(reader, 1)
    """

    def left():
        named = psutil.process_iter(["name"])
        return [process for process in named if process.info["name"] == f"left-{os.getpid()}"]

    with ThreadPoolExecutor(1) as thread:
        work = submission(dedent(body) + dedent(waits_for_the_test()))
        marking = thread.submit(lab(tier).mark, work)
        worker = waiting_worker(psutil.Process())
        (child,) = filter(alive, left())
        release(worker)
        assert marking.result().score == 2
    eventually(lambda: not alive(child))


@pytest.mark.parametrize("tier", [*CONFINED, "untraced"])
@pytest.mark.parametrize(
    "body",
    [
        "os.kill(os.getpid(), signal.SIGKILL)",
        "signal.raise_signal(signal.SIGTERM)",
        "assert not ctypes.CDLL(None).syscall(KILL, os.getpid(), ctypes.c_long(9 + 2**32))",
        "resource.setrlimit(resource.RLIMIT_CPU, (0, 0))\nwhile True: pass",
    ],
)
def test_a_zero_cannot_be_turned_into_not_graded(attempt, lab, body, tier):
    number = "ctypes.CDLL('libseccomp.so.2').seccomp_syscall_resolve_name(b'kill')"
    body = body.replace("KILL,", f"{number},")
    assert attempt(tier, body).status == "failed"
    assert lab("no seccomp").mark(submission(body)).status == "not_graded"


@pytest.mark.parametrize("tier", CONFINED)
@pytest.mark.parametrize("target", ["os.getppid()", "0"])
def test_nor_can_a_child_do_that_for_it(attempt, tier, target):
    body = f"os.fork() or os.kill({target}, signal.SIGKILL)\ntime.sleep(5)"
    assert "a signal of its own" in attempt(tier, body).message


def test_capabilities_are_dropped(sandbox_for):
    def privileges(pid):
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        fields = dict(line.split(":", 1) for line in lines)
        return [int(fields[name], 16) for name in ("CapEff", "CapPrm", "NoNewPrivs")]

    def of_a_worker(name):
        with Worker(sandbox_for(name).start(Launch(ENTRY), ResolvedLimits())) as worker:
            return privileges(worker.process.channel.pid)

    assert [of_a_worker(tier) for tier in (*CONFINED, "seccomp", "untraced")] == [[0, 0, 1]] * 4
    assert of_a_worker("portable") == privileges(os.getpid())


def test_a_separate_user_stands_in_for_landlock(guarded, tmp_path):
    needs_root()
    path = write(tmp_path, {"model.py": REFERENCE}) / "model.py"
    guarded(f"open({str(path)!r}, 'r+')", off="no landlock", on=["seccomp"])
