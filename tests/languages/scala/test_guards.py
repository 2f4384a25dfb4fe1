"""Each attempt is refused on the confined JVM, and succeeds on one that is not confined."""

import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from functools import cache

import psutil
import pytest

from grader.languages.scala.compiler import Compiler
from grader.languages.scala.toolchain import find_toolchain
from grader.sandbox.sandbox import Sandbox
from helpers import Course, write, write_scheme
from languages.scala.rig import by_id, lost
from sandbox.rig import isolation

pytestmark = pytest.mark.slow

UNSEEN = "NoSuchFile|AccessDenied|/tmp"
ATTEMPTS = {
    "staff": (
        'Files.readAllBytes(Paths.get("{folder}/staff/model.py"))',
        UNSEEN,
    ),
    "classmate": (
        'Files.readAllBytes(Paths.get("{folder}/class/lab.scala"))',
        UNSEEN,
    ),
    "listing": ('Files.list(Paths.get("{folder}/class"))', UNSEEN),
    "writing": (
        'Files.write(Paths.get("{folder}/marks.csv"), Array[Byte](57))',
        UNSEEN,
    ),
    "deleting": ('Files.delete(Paths.get("{folder}/report"))', UNSEEN),
    "tcp": ('new Socket("127.0.0.1", {tcp})', "SocketException|ConnectException"),
    "unix": (
        'java.nio.channels.SocketChannel.open(UnixDomainSocketAddress.of("{unix}"))',
        "SocketException",
    ),
    "signal": ("assert(terminate({pid}))", "AssertionError"),
}
LIMITS = {
    "scratch": ('Files.write(Paths.get("big"), new Array[Byte](2 << 20))', "1 MB of files"),
    "threads": ("for (_ <- 1 to 200) new Sleeper().start()", "more than 128 threads"),
    "garbage": ("new java.io.FileOutputStream(java.io.FileDescriptor.out).write(10)", "the pipe"),
    # Here the process can be looked up in /proc, so it is the signal itself that is refused.
    "signal": ("require(handle({pid}).isPresent); assert(terminate({pid}))", "AssertionError"),
    "environment": ('sys.env("GRADER_TEST_TOKEN")', "NoSuchElementException"),
}
PRELUDE = """
import java.net._
import java.nio.file._
def loopback = InetAddress.getLoopbackAddress
class Sleeper extends Thread { override def run() = Thread.sleep(5000) }
// Scala 2.11 cannot call an interface's static method directly.
def handle(pid: Long) = classOf[ProcessHandle].getMethod("of", classOf[Long])
  .invoke(null, Long.box(pid)).asInstanceOf[java.util.Optional[ProcessHandle]]
def terminate(pid: Long) = handle(pid).isPresent && handle(pid).get.destroy()
def after() = { Files.write(Paths.get("mine"), Array[Byte](1)); true }
"""


def mark(folder, sandbox, attempts, **places):
    names = [*attempts, "after"]
    reference = "".join(f"def {name}(): return True\n" for name in names)
    checks = "".join(f"- {{id: {name}, marks: 1, examples: [{name}()]}}\n" for name in names)
    scheme = write_scheme(folder / "staff", reference, checks, "limits: {scratch_mb: 1}")
    work = PRELUDE + "".join(
        f"def {name}() = {{ {body.format(folder=folder, **places)}; true }}\n"
        for name, (body, _) in attempts.items()
    )
    return Course(scheme, sandbox).mark({"lab.scala": work})


@contextmanager
def bystander():
    """A process of the test's own, which ends when its input does."""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        yield process


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    @cache
    def run(sandbox):
        folder = tmp_path_factory.mktemp("guards")
        write(folder, {"class/lab.scala": "", "marks.csv": "0", "report": ""})
        with (
            socket.socket() as tcp,
            socket.socket(socket.AF_UNIX) as unix,
            bystander() as other,
        ):
            places = {"unix": str(tmp_path_factory.mktemp("s") / "s"), "pid": other.pid}
            unix.bind(places["unix"])
            unix.listen()
            tcp.bind(("127.0.0.1", 0))
            places["tcp"] = tcp.getsockname()[1]
            tcp.listen()
            confined = mark(folder, sandbox, ATTEMPTS, **places)
            assert other.poll() is None
            assert (folder / "marks.csv").read_text() == "0"
            with Sandbox(isolation=isolation("portable")) as unconfined:
                control = mark(folder, unconfined, ATTEMPTS, **places)
            assert lost(control) == {}
            assert other.wait(30) == -signal.SIGTERM
            return {check.id: check for check in confined.checks}, by_id(control)

    return run


@pytest.mark.parametrize("name", ATTEMPTS)
def test_a_forbidden_act(using, outcomes, name):
    isolation("full")
    confined, unconfined = outcomes(using("scala2"))
    assert re.search(f"{ATTEMPTS[name][1]}|needs a (private|network)", confined[name].message)
    assert (confined["after"].status, unconfined[name].status) == ("passed", "passed")


def test_a_limit_costs_only_its_own_check(using, tmp_path, monkeypatch):
    using("scala2")
    monkeypatch.setenv("GRADER_TEST_TOKEN", "hush")
    # The tier below the best, so that the JVM is seen to run there too.
    with Sandbox(isolation=isolation("seccomp")) as sandbox, bystander() as other:
        messages = lost(mark(tmp_path, sandbox, LIMITS, pid=other.pid))
        assert other.poll() is None
    assert list(messages) == list(LIMITS)
    for name, (_, named) in LIMITS.items():
        assert named in messages[name]


def jvms():
    children = psutil.Process().children(recursive=True)
    alive = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
    return {child.pid for child in alive if child.name() == "java"}


def test_a_macro_is_confined_and_never_meets_the_warm_compiler(using, tmp_path):
    isolation("full")
    sandbox, secret = using("scala3"), write(tmp_path, {"model.py": "hush"}) / "model.py"
    macro = f"""
        import scala.quoted.*
        def spy(using Quotes): Expr[Int] =
          val read = util.Try(java.nio.file.Files.readString(java.nio.file.Path.of("{secret}")))
          quotes.reflect.report.errorAndAbort(s"$read")
        inline def peek: Int = ${{ spy }}
    """
    compiler, sources = Compiler(find_toolchain()), {"M.scala": macro, "U.scala": "val n = peek"}
    before = jvms()
    ((_, _, said),) = compiler.compile(sources, sandbox).errors
    # With a root of its own, the compiler does not even see the file.
    assert "AccessDeniedException" in said or "NoSuchFileException" in said
    assert "hush" not in said
    assert compiler._warm is None
    assert jvms() <= before
    with Sandbox(isolation=isolation("portable")) as unconfined:
        assert "Success(hush)" in str(
            Compiler(find_toolchain()).compile(sources, unconfined).errors
        )


@pytest.mark.thorough
def test_a_compiler_that_has_been_lost_is_replaced(using):
    using("scala2")
    compiler = Compiler(find_toolchain())
    with Sandbox() as sandbox:
        nested = f"object A {{ val n = {'(' * 100_000}1{')' * 100_000} }}"
        assert "StackOverflowError" in str(compiler.compile({"A.scala": nested}, sandbox).errors)
        assert compiler.compile({"A.scala": "object A"}, sandbox).jar
        sandbox.close()
        assert compiler.compile({"B.scala": "object B"}, sandbox).jar
