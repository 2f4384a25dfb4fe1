"""A real scheduler and two worker processes on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from distributed import Client

from helpers import GRADER, results_in, run_grader, write, write_scheme

pytestmark = pytest.mark.slow

DASK = Path(sys.executable).with_name("dask")
REFERENCE = "def half(n: int): return n // 2"
CHECKS = """
- {id: any, marks: 2, compare: half, cases: 20}
- {id: tested, marks: 1, pytest: ../shared/checks.py}
"""
TESTS = "def test_half(submission, reference): assert submission.half(9) == reference.half(9)"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (answer := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return answer


@contextmanager
def running(*arguments, env=None):
    command = [DASK, *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    process = psutil.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | (env or {}))
    try:
        yield process
    finally:
        for each in process, *(process.children(recursive=True) if process.poll() is None else ()):
            each.terminate() if each.is_running() else None
        process.wait()


@pytest.fixture
def address(tmp_path):
    file = tmp_path / "scheduler.json"
    with running("scheduler", "--port", 0, "--scheduler-file", file):
        yield json.loads(wait_for(lambda: file.exists() and file.read_text()))["address"]


def worker(address, folder, *options, env=None):
    return running(
        "worker", address, "--nthreads=1", "--local-directory", folder, *options, env=env
    )


@pytest.fixture
def grade(tmp_path):
    files = {"../shared/checks.py": TESTS}
    (tmp_path / "staff").mkdir()
    scheme = write_scheme(tmp_path / "staff", REFERENCE, CHECKS, files=files)
    peeks = f"def half(n): return open({str(tmp_path / 'open.txt')!r}) and n // 2"
    slow = "import time\ntime.sleep(0.1)\ndef half(n): return n // 2 + (n > {})"
    work = {f"s{n}.py": slow.format(10 ** (n % 3 * 50)) for n in range(12)} | {"peeks.py": peeks}
    write(tmp_path, {"open.txt": ""})
    return ["grade", scheme, write(tmp_path / "class", work), "--out"]


def marks(out):
    return {name: (each["score"], each["checks"]) for name, each in results_in(out).items()}


def test_the_marks_are_the_local_ones_though_a_worker_is_killed(address, grade, tmp_path):
    assert run_grader(*grade, tmp_path / "local").returncode == 0
    with (
        worker(address, tmp_path / "a", "--no-nanny") as doomed,
        worker(address, tmp_path / "b"),
        Client(address) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        command = [*GRADER, *grade, tmp_path / "remote", "--dask", address]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as marking:
            wait_for(lambda: list((tmp_path / "a").rglob("shared/checks.py")))
            # Marking process, template and worker: it is in the middle of a submission.
            orphans = wait_for(lambda: len(kin := doomed.children(recursive=True)) >= 4 and kin)
            doomed.kill()
        assert marking.returncode == 0
        wait_for(lambda: not any(map(is_alive, orphans)))
    assert marks(tmp_path / "remote") == marks(tmp_path / "local")
    assert {score for score, _ in marks(tmp_path / "remote").values()} == {0, 3}
    said = results_in(tmp_path / "remote")["peeks"]["checks"][0]["message"]
    assert "PermissionError" in said or "FileNotFoundError" in said


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_worker_with_weaker_isolation_marks_nobody(address, grade, tmp_path):
    with worker(address, tmp_path / "a", "--no-nanny", env={"GRADER_ISOLATION": "portable"}):
        done = run_grader(*grade, tmp_path / "out", "--dask", address)
    assert (done.returncode, "its isolation is portable" in done.stdout) == (3, True)
    assert {each["score"] for each in results_in(tmp_path / "out").values()} == {None}


def test_a_scheduler_that_is_not_there_is_named(grade, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
        done = run_grader(*grade, tmp_path / "out", "--dask", address, env=impatient)
    assert (done.returncode, f"cannot reach a Dask scheduler at {address}" in done.stderr) == (
        2,
        True,
    )
