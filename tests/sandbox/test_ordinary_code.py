"""Confinement does not get in the way of honest work."""

import os

import pytest

from helpers import Course, write_scheme
from sandbox.rig import assert_passed

pytestmark = pytest.mark.slow

PROGRAMS = {
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(abs, range(-9, 0))) == 45
    """,
    "the main thread": """
        assert threading.current_thread() is threading.main_thread()
        assert threading.main_thread().native_id == os.getpid()
    """,
    "nothing left from the template": """
        import random
        assert random.random() == random.Random(0).random()
        assert not [name for name in sys.modules if "rehearsal" in name]
        assert [type(finder).__name__ for finder in sys.meta_path].count("Loader") == 1
        assert sys.argv == ["lab.py"] and __file__ == os.path.abspath("lab.py")
        assert "LD_BIND_NOW" not in os.environ and os.environ["HOME"] == os.getcwd()
    """,
    "asyncio": """
        import asyncio
        async def main():
            return await asyncio.gather(asyncio.sleep(0.001, 1), asyncio.to_thread(abs, -2))
        assert asyncio.run(main()) == [1, 2]
    """,
    "files": """
        import pathlib, shutil, tempfile
        with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile() as file:
            file.write(b"data")
            file.flush()
            shutil.copy(file.name, folder + "/a")
            shutil.copy2(file.name, folder + "/b")
            shutil.copytree(folder, "tree")
        shutil.move("tree/a", "a")
        pathlib.Path("empty").touch()
        assert open("a").read() == "data" and sorted(os.listdir()) == ["a", "empty", "tree"]
    """,
    "mimetypes": """
        import mimetypes
        assert mimetypes.guess_type("rain.csv")[0] == "text/csv"
    """,
    "getpass": """
        import getpass
        assert getpass.getuser() and os.path.expanduser("~") == os.getcwd()
    """,
    "Path.copy": """
        import errno, fcntl, pathlib
        pathlib.Path("a").write_text("data")
        if hasattr(pathlib.Path, "copy"):
            assert pathlib.Path("a").copy("b").read_text() == "data"
        try:
            fcntl.ioctl(os.open("c", os.O_CREAT | os.O_WRONLY), 0x40049409, os.open("a", 0))
        except OSError as error:
            assert error.errno == errno.EOPNOTSUPP
    """,
    "a file's times": """
        import pathlib, shutil
        pathlib.Path("a").touch()
        os.utime("a", (5, 7.25))
        shutil.copy2("a", "b")
        assert (os.stat("a").st_mtime, os.stat("b").st_mtime) == (7.25, 7.25)
        os.utime(pathlib.Path("a"))
        pathlib.Path("b").touch()
        assert min(os.stat("a").st_mtime, os.stat("b").st_mtime) > 1e9
        with open("a") as file:
            os.utime(file.fileno(), ns=(1, 2 * 10**9))
        os.utime("b", (3, 3), dir_fd=os.open(".", os.O_RDONLY))
        assert (os.stat("a").st_mtime, os.stat("b").st_mtime) == (2, 3)
        try:
            return os.utime("absent", (1, 1))
        except FileNotFoundError:
            pass
    """,
    "sqlite3": """
        import sqlite3
        with sqlite3.connect("lab.db") as db:
            db.execute("create table t (n)")
            db.execute("insert into t values (7)")
        assert sqlite3.connect("lab.db").execute("select n from t").fetchall() == [(7,)]
    """,
    "numpy": """
        import numpy
        assert numpy.linalg.solve(numpy.eye(2) * 2, [2, 4]).tolist() == [1, 2]
        assert numpy.random.default_rng().random() < 1
    """,
    "decimal and hashlib": """
        import decimal, hashlib, secrets, uuid
        assert str(decimal.Decimal("0.1") * 3) == "0.3"
        assert hashlib.sha256(b"").hexdigest().startswith("e3b0")
        assert secrets.token_hex() and uuid.uuid4()
    """,
    "dates": """
        import datetime, zoneinfo
        summer = datetime.datetime(2020, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/London"))
        assert summer.tzname() == "BST" and datetime.datetime.now() and time.process_time()
    """,
    "logging": """
        import logging
        logging.basicConfig(filename="lab.log")
        logging.warning("careful")
        assert "careful" in open("lab.log").read()
    """,
    "deep recursion": """
        sys.setrecursionlimit(10**6)
        resource.setrlimit(resource.RLIMIT_STACK, resource.getrlimit(resource.RLIMIT_STACK))
        def depth(n):
            return n and 1 + depth(n - 1)
        assert depth(50_000) == 50_000
    """,
    "own signals": """
        seen = []
        for number in signal.SIGINT, signal.SIGUSR1, signal.SIGALRM:
            signal.signal(number, lambda *_: seen.append(1))
            signal.raise_signal(number)
        assert len(seen) == 3
    """,
}


@pytest.mark.parametrize("tier", ["full", "landlock", "seccomp"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_works_when_confined(attempt, name, tier):
    assert_passed(attempt(tier, PROGRAMS[name]))


@pytest.mark.parametrize("tier", ["full", "seccomp", "portable"])
def test_the_number_of_cores_is_the_same_wherever_it_runs(attempt, tier):
    program = """
        import multiprocessing, os
        assert os.cpu_count() == multiprocessing.cpu_count() == 4
        assert getattr(os, "process_cpu_count", os.cpu_count)() == 4
        if sys.platform == "linux":
            assert len(os.sched_getaffinity(0)) == os.sysconf("SC_NPROCESSORS_ONLN") == 4
            assert os.sysconf("SC_PAGE_SIZE") >= 4096
    """
    assert_passed(attempt(tier, program))


@pytest.mark.parametrize("tier", ["full", "landlock 1", "namespaces and landlock 1"])
def test_a_rename_between_folders(attempt, tier):
    program = """
        import pathlib
        os.makedirs("a/b")
        pathlib.Path("note").write_text("data")
        os.rename("note", "a/note")
        pathlib.Path("a/note").replace("a/b/note")
        os.renames("a/b", "c/d")
        assert open("c/d/note").read() == "data" and os.listdir() == ["c"]
    """
    assert_passed(attempt(tier, program))


def test_a_bracket_in_the_courses_path(tmp_path, sandbox):
    source = "def f(): return 1"
    files = {
        "proxied.py": "def test_f(submission): assert submission.f() == 1",
        "beside.py": "import lab\ndef test_f(): assert lab.f() == 1",
    }
    checks = """
        - {id: a, marks: 1, pytest: "proxied.py::test_f"}
        - {id: b, marks: 1, suite: beside.py}
    """
    before = os.getcwd()
    course = Course(write_scheme(tmp_path / "cs101 [old]", source, checks, files=files), sandbox)
    assert [course.mark(work).score for work in (source, "def f(): return 2")] == [2, 0]
    assert os.getcwd() == before
