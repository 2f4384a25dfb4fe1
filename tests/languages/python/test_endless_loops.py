"""A loop that provably never ends is stopped early, and one that will end never is."""

import sys
from textwrap import dedent, indent

import pytest

from grader.languages.python.worker.endless_loops import LoopWatcher

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no CPU timer")

MODEL = "def f(items): return 0"


def function(body):
    return f"def f(items):\n{indent(dedent(body).strip(), '    ')}\n"


def checks(seconds):
    return f'- {{id: a, marks: 1, examples: ["f([3, 1, 2])"], limits: {{seconds: {seconds}}}}}'


@pytest.mark.parametrize(
    ("work", "line"),
    [
        (function("i = 0\nwhile i < 3:\n    if items[i] == 3:\n        i += 1"), 3),
        (function("while True:\n    items.append(items.pop(0))"), 2),
        (function("for x in items:\n    while x:\n        x = -x"), 3),
        ("def g(x):\n    return x\n" + function("while g(items):\n    continue"), 4),
    ],
    ids=["no step", "a cycle", "inside a for", "through a helper"],
)
def test_an_endless_loop_is_named_without_waiting_for_its_limit(course, work, line):
    result = course(MODEL, checks(30)).check(work)
    assert (result.score, result.failure.limit, result.place.line) == (0, "CPU time", line)
    assert result.failure.summary == (
        f"`f` would never end: the loop at line {line} of lab.py keeps coming back to the same "
        "values."
    )


def test_a_proved_loop_is_grouped_with_one_that_ran_out_of_time(course):
    lab = course(MODEL, checks(0.4))
    proved = lab.check(function("while items:\n    pass"))
    counting = lab.check(function("n = 0\nwhile items:\n    n += 1"))
    assert "never end:" in proved.message and "0.4 s of CPU time" in counting.message
    assert proved.group == counting.group


@pytest.mark.parametrize(
    "work",
    [
        "seen = []\n" + function("while len(seen) < 10**9:\n    seen.append(0)"),
        "import os\n" + function("while not os.path.exists('stop'):\n    pass"),
        function("while items:\n    print(end='')"),
        function("while any(False for _ in range(10**5)) or items:\n    pass"),
    ],
    ids=["a global", "a file", "printing", "a comprehension in the test"],
)
def test_work_whose_state_cannot_be_seen_gets_its_whole_time(course, work):
    assert "0.25 s of CPU time" in course(MODEL, checks(0.25)).check(work).message


def endless_lines(source):
    """Runs `f` to its end under one look, and lists each loop that was said to be endless."""
    lines = source.split("\n")
    loops = [[number, number + 1] for number, line in enumerate(lines, 1) if "while" in line]
    found, namespace = [], {}
    watcher = LoopWatcher({"lab.py": loops}, lambda _, line: found.append(line))
    exec(compile(source, "lab.py", "exec"), namespace)
    earlier = sys.gettrace()
    watcher._look_ends = float("inf")
    sys.settrace(watcher._trace)
    try:
        namespace["f"]([3, 1, 2])
    finally:
        sys.settrace(earlier)
    return found


def test_the_watcher_reports_a_loop_whose_variables_repeat():
    hidden_counter = "ticks = [0] * 50\n" + function("while ticks:\n    ticks.pop()")
    assert set(endless_lines(hidden_counter)) == {3}


@pytest.mark.parametrize(
    "source",
    [
        function("left = iter(range(1, 50))\nwhile next(left, 0):\n    pass"),
        function("for _ in [0] * 50:\n    x = 1\n    while x:\n        x = 0"),
        function("rows = [[0] * 50]\nwhile rows[0]:\n    rows[0].pop()"),
        function("counts = {0: 50}\nwhile counts[0]:\n    counts[0] -= 1"),
        function("x = 1.0\nwhile x < 1 + 1e-14:\n    x += 2**-52"),
        function("s = set(range(50))\nwhile s.pop() != 49:\n    s |= set(range(50))"),
        function("take = ([0] + [1] * 50).pop\nwhile take():\n    pass"),
        "def g():\n    while True:\n        yield 1\n" + function("list(zip(range(50), g()))"),
        "def g(x):\n    while x:\n        x = 0\n" + function("[g(1) for _ in range(50)]"),
    ],
    ids=[
        "an iterator",
        "entered again",
        "a nested list",
        "a dictionary",
        "a float",
        "a set's next pop",
        "a bound method",
        "a generator",
        "called again",
    ],
)
def test_a_loop_that_ends_is_never_said_to_be_endless(source):
    assert endless_lines(source) == []


def test_a_look_keeps_nothing_alive_that_the_work_lets_go_of():
    work = """
        large = {0}
        watched = weakref.ref(large)
        while items:
            items.pop()
        del large
        assert watched() is None
    """
    assert endless_lines("import weakref\n" + function(work)) == []


@pytest.mark.slow
def test_looking_at_a_large_growing_value_costs_no_mark(course):
    work = function(
        """
        text = "x" * 20_000_000
        while True:
            text += "x"
            if len(text) > 24_000_000:
                return 0
        """
    )
    limits = checks(5).replace("{seconds", "{memory_mb: 128, seconds")
    assert course(MODEL, limits).check(work).score == 1
