"""Each limit is named in the result, and an accident costs only its own check."""

import pytest

from grader.sandbox import process
from sandbox.rig import assert_passed

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("tier", ["full", "portable"])]

STUBBORN = """
    for number in signal.SIGALRM, signal.SIGXCPU, signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    while True:
        try:
            input()
        except:
            pass
"""
THREADS = """
    for _ in range({}):
        threading.Thread(target=time.sleep, args=[30], daemon=True).start()
"""
# The worker's copy of the pipe that carries its answers.
REPLIES = 4
OVER = {
    "loop": ("while True: pass", "seconds: 0.1", "CPU time", "0.1 s"),
    "bare except": (STUBBORN, "seconds: 0.1", "CPU time", "0.1 s"),
    "one call": ("while True: pass", "seconds: 60, call_seconds: 0.1", "CPU time", "0.1 s"),
    "memory": ("x = b'x' * (100 << 20); time.sleep(2)", "memory_mb: 64", "memory", "64 MB"),
    "output": ("while True: print('x' * 999)", "output_mb: 0.1", "output", "0.1 MB"),
    "stderr": ("while True: os.write(2, bytes(999))", "output_mb: 0.1", "output", "0.1 MB"),
    "one file": ("open('f', 'wb').write(bytes(2 << 20))", "scratch_mb: 1", "scratch space", "1 MB"),
    "three files": (
        "for name in 'abc': open(name, 'wb').write(bytes(1 << 19))",
        *("scratch_mb: 1", "scratch space", "1 MB"),
    ),
    "deleted files": (
        """
        import tempfile
        files = [tempfile.TemporaryFile() for _ in range(3)]
        for file in files: file.write(bytes(1 << 19))
        time.sleep(2)
        """,
        *("scratch_mb: 1", "scratch space", "1 MB"),
    ),
    "file count": ("for n in range(1001): open(str(n), 'w')", "", "scratch space", "1000 files"),
    "threads": (THREADS.format(140), "", "thread", "128 threads"),
    "long result": ("return 'x' * (17 << 20)", "", "result size", "16 MB"),
    "many items": ("return [0] * 1_000_001", "", "result size", "1,000,000 items"),
    "deep result": (
        "x = []\nfor _ in range(5000): x = [x]\nreturn x",
        *("", "result size", "100 deep"),
    ),
    "contains itself": ("x = []\nx.append(x)\nreturn x", "", "result size", "contains itself"),
}


@pytest.mark.parametrize("name", OVER)
def test_a_limit_is_named(attempt, tier, name):
    body, limits, limit, figure = OVER[name]
    check = attempt(tier, body, limits)
    assert (check.status, check.failure and check.failure.limit) == ("failed", limit), check.message
    assert figure in check.message


def test_work_within_the_limits_passes(attempt, tier):
    body = THREADS.format(100) + (
        "    print('x' * 50_000)\n"
        "    open('f', 'wb').write(bytes(1 << 20))\n"
        "    x = b'x' * (100 << 20)\n"
        "    time.sleep(0.1)\n"
    )
    assert_passed(attempt(tier, body, "output_mb: 0.1, scratch_mb: 1"))


@pytest.mark.parametrize(
    "body",
    [
        "time.sleep(30)",
        "os.kill(os.getpid(), signal.SIGSTOP)",
        f"for _ in range(3000): os.write({REPLIES}, b' '); time.sleep(0.01)",
    ],
)
def test_the_wall_clock(attempt, monkeypatch, tier, body):
    monkeypatch.setattr(process, "WAITING_GRACE", 0.1)
    assert attempt(tier, body, "seconds: 0.1").failure.limit == "wall-clock time"


def test_sleep_is_not_cpu_time(attempt, tier):
    assert_passed(attempt(tier, "time.sleep(0.3)", "seconds: 0.1"))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (f"os.write({REPLIES}, b'\\xff nonsense\\n')", "wrote to the pipe"),
        (f"os.write({REPLIES}, b'{{\"raised\": 7}}\\n')", "wrote to the pipe"),
        (f"os.write({REPLIES}, b'{{\"value\":' + b'[' * 60000 + b'\\n')", "wrote to the pipe"),
        (f"os.write({REPLIES}, b'{{\"callback\": [0, [], {{}}]}}\\n')", "wrote to the pipe"),
        ("ctypes.string_at(0)", "crashed (SIGSEGV)"),
        ("os.abort()", "crashed (SIGABRT)"),
        ("os._exit(7)", "exit status 7"),
    ],
)
def test_garbage_and_crashes(attempt, tier, body, said):
    check = attempt(tier, body)
    assert check.status == "failed"
    assert said in check.message
