"""The work is loaded once, and each check is a fork that starts from it as it was loaded."""

import json
from textwrap import dedent

import pytest

from grader.languages.python.loading.checkpoints import Start
from helpers import Course, unavailable, write

pytestmark = pytest.mark.slow

REFERENCE = "def f(): return 1"
CHECKS = "\n".join(f"- {{id: c{n}, marks: 1, examples: [f()]}}" for n in range(3))
FORKED = {
    "a list": "seen = list()\ndef f(): seen.append(0); return len(seen)",
    "random": """
        import random
        random.seed(5); expected = random.random(); random.seed(5)
        def f(): return int(random.random() == expected)
    """,
    "a file that loading wrote": """
        import os
        os.mkdir("in"); open("in/n", "w").write("1"); open("gone", "w").close()
        def f():
            n = int(open("in/n").read()) * (sorted(os.listdir()) == ["gone", "in"])
            open("in/n", "w").write("2"); os.remove("gone"); os.makedirs("new/er")
            os.symlink("/", "link"); os.chmod("in", 0o500)
            return n
    """,
    "a place in a file": """
        open("n", "w").write("0\\n1\\n2\\n")
        file = open("n", "rb", buffering=0); file.readline()
        def f(): return int(file.readline())
    """,
    "a log": """
        log = open("log", "a")
        def f(): log.write("1"); log.flush(); return int(open("log").read())
    """,
    "a database": """
        import sqlite3
        db = sqlite3.connect("db"); db.execute("create table t (n)")
        def f():
            with db: db.execute("insert into t values (1)")
            return db.execute("select count(*) from t").fetchone()[0]
    """,
    "a fork": "import os\nx = int()\ndef f(): os.fork() or os.abort(); os.wait(); return 1",
}
LOADED_AGAIN = {
    "a thread": """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1); pool.submit(int).result()
        def f(): return pool.submit(int, "1").result(5)
    """,
    "shared memory": """
        import mmap
        shared = mmap.mmap(-1, 1)
        def f(): shared[0] += 1; return shared[0]
    """,
    "a pipe": """
        import os
        reader, writer = os.pipe(); os.write(writer, b"12")
        def f(): return int(os.read(reader, 1))
    """,
    "a deleted file": """
        import tempfile
        file = tempfile.TemporaryFile("w+")
        def f(): file.write("1"); file.seek(0); return int(file.read())
    """,
    "a child": """
        import subprocess
        child = subprocess.Popen(["sleep", "20"])
        def f(): child.kill(); return int(child.wait() == -9)
    """,
    "a transaction": """
        import sqlite3
        db = sqlite3.connect("db"); db.execute("create table t (n)")
        db.execute("insert into t values (1)")
        def f(): db.commit(); return db.execute("select count(*) from t").fetchone()[0]
    """,
    "its own id": "import os\npid = os.getpid()\ndef f(): return int(pid == os.getpid())",
}


@pytest.fixture
def loads(monkeypatch, sandbox):
    """Lists each worker that loads the work from the beginning."""
    if not sandbox.can_hold:
        unavailable("this machine allows no tracing")
    monkeypatch.setattr(f"{Start.__module__}.QUICKER_TO_LOAD_SECONDS", 0)
    started, fresh_worker = [], Start.fresh_worker
    monkeypatch.setattr(Start, "fresh_worker", lambda s: started.append(s) or fresh_worker(s))
    return started


@pytest.mark.parametrize("name", FORKED | LOADED_AGAIN)
def test_no_check_affects_another(course, loads, name):
    lab = course(REFERENCE, CHECKS)
    loads.clear()
    result = lab.mark(dedent((FORKED | LOADED_AGAIN)[name]))
    assert result.score == 3, [check.message for check in result.checks]
    assert (len(loads) == 1) == (name in FORKED)


@pytest.mark.parametrize(
    "keep", ["box = mmap.mmap(-1, 9)", "open('f', 'w').write('0' * 9); box = Place()"]
)
def test_a_parent_cannot_open_a_way_between_checks_after_it_was_looked_at(course, loads, keep):
    work = f"""
        import mmap, os
        from grader.sandbox import libc
        class Place:
            def __init__(self): self.file = os.open("f", os.O_RDONLY)
            def __getitem__(self, _): return os.lseek(self.file, 0, 1)
            def __setitem__(self, _, n): os.lseek(self.file, n, 0)
        box, real = [0], libc.fork
        def fork():
            global box
            if box == [0]: {keep}
            return real()
        libc.fork = fork
        def f(): box[0] += 1; return box[0]
    """
    assert course(REFERENCE, CHECKS).mark(dedent(work)).score == 3


def notebook(*sources):
    cells = [
        {"cell_type": "code", "metadata": {"tags": [f"q{n}"]}, "source": source, "outputs": []}
        for n, source in enumerate(sources)
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4})


def cell_checks(order):
    lines = (f"- {{id: c{n}, marks: 1, cell: q{q}, examples: [f()]}}" for n, q in enumerate(order))
    return "\n".join(lines)


CELLS = ["def f(): return int(open('n').read())\nopen('n', 'w').write('0')"]
CELLS += [f"open('n', 'w').write('{n}')" for n in range(1, 6)]


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [5, 1, 1, 4, 2, 3, 1, 5]])
def test_each_check_is_a_fork_from_the_end_of_its_cell(notebook_course, loads, order):
    lab = notebook_course(cell_checks(order))
    loads.clear()
    assert (lab.mark(notebook(*CELLS)).score, len(loads)) == (len(order), 1)


def test_a_cell_that_hangs_is_passed_over_without_loading_again(notebook_course, loads):
    lab = notebook_course(cell_checks([0, 2, 3]), "limits: {load_seconds: 0.2}")
    loads.clear()
    result = lab.mark(notebook(CELLS[0], "while True: pass", *CELLS[2:]))
    assert (result.score, len(result.repairs), len(loads)) == (3, 1, 1)


def test_a_notebook_may_take_longer_to_load_than_a_check_to_run(notebook_course):
    lab = notebook_course(cell_checks([1]), "limits: {seconds: 0.1}")
    slow = "from time import process_time as clock\nwhile clock() < 0.4: pass\nn = 1"
    result = lab.mark(notebook(slow, "def f(): return n"))
    assert (result.score, result.repairs) == (1, ())


@pytest.fixture
def notebook_course(tmp_path, sandbox):
    def make(checks, more=""):
        head = "format: 1\ntitle: T\nfile: lab.ipynb\nreference: model.ipynb"
        files = {
            "scheme.yaml": f"{head}\n{more}\nchecks:\n{checks}",
            "model.ipynb": notebook(*CELLS),
        }
        return Course(write(tmp_path, files) / "scheme.yaml", sandbox)

    return make


@pytest.mark.parametrize(
    ("work", "is_shared"),
    [
        ("import math\ndef f(): return math.floor(1.5)", True),
        ("def f(seen=[]): seen.append(0); return len(seen)", False),
        ("def f(): f.n = getattr(f, 'n', 0) + 1; return f.n", False),
        ("import sys\ndef f(): sys.path.append(''); return sys.path.count('')", False),
        ("def f(): g = (x for x in []).gi_frame.f_globals; g[len(g)] = 1; return 1", False),
    ],
)
def test_one_worker_serves_only_work_that_can_keep_nothing(course, loads, work, is_shared):
    lab = course(REFERENCE, CHECKS)
    loads.clear()
    assert (lab.mark(work).score, len(loads)) == (3, 1 if is_shared else 3)


def test_a_worker_that_has_seen_a_hidden_case_is_not_passed_on(course, loads):
    lab = course(REFERENCE, CHECKS.replace("id: c1,", "id: c1, hidden: true,"))
    loads.clear()
    assert (lab.mark(REFERENCE).score, len(loads)) == (3, 2)
