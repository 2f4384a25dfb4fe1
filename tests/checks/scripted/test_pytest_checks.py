"""Staff tests run on the trusted side, and reach the work through the `submission` fixture."""

import pytest

from grader.core.errors import InputError

APPLY = "def apply(f, x):\n    return f(x)\n"
CHECK = "- {id: a, marks: 3, pytest: checks.py%s}"


@pytest.fixture
def tested_by(course):
    def make(tests, reference=APPLY, options=""):
        return course(reference, CHECK % options, files={"checks.py": tests})

    return make


def test_a_spy_counts_calls_and_its_message_is_the_feedback(tested_by):
    lab = tested_by("""
        def test_once(submission):
            seen = []
            assert submission.apply(lambda x: seen.append(x) or (x, x), 2) == (2, 2)
            assert len(seen) == 1, f"f was called {len(seen)} times."
    """)
    assert lab.check("def apply(f, x): return list(f(x))").score == 3
    assert (
        lab.check("def apply(f, x): return f(x) and f(x)").failure.summary
        == "f was called 2 times."
    )
    assert (
        "This should be true, and is not: 7 == (2, 2)"
        in lab.check("def apply(f, x): return 7").message
    )


def test_an_assertion_in_a_callback_cannot_be_caught(tested_by):
    lab = tested_by("""
        def test_polite(submission):
            def f(x):
                assert x == 1, "Only 1 may be passed."
                return x
            assert submission.apply(f, 1) == 1
    """)
    work = "def apply(f, x):\n    try: f(2)\n    except BaseException: pass"
    assert lab.check(work).failure.summary == "Only 1 may be passed."


def test_a_callback_can_raise_and_can_call_back_in(tested_by):
    tests = """
        import pytest
        def test_nested(submission):
            assert submission.apply(lambda x: submission.apply(abs, x), -2) == 2
            with pytest.raises(ZeroDivisionError):
                submission.apply(lambda x: 1 / x, 0)
    """
    assert tested_by(tests).check(APPLY).score == 3


@pytest.mark.parametrize(
    "work",
    [
        "def apply(f, x):\n    while True: pass",
        "import os\ndef apply(f, x): os._exit(0)",
        "def apply(f, x):\n    return (",
        "def apply(): pass",
        "",
    ],
)
@pytest.mark.parametrize("catching", ["pytest.raises(Exception)", "suppress(BaseException)"])
def test_a_stopped_or_absent_function_cannot_pass_for_an_exception(tested_by, work, catching):
    tests = f"""
        from contextlib import suppress
        import pytest
        def test_raises(submission):
            with {catching}:
                submission.apply(None, 1)
    """
    options = ", limits: {seconds: 0.2}, allow_hollow: true"
    assert tested_by(tests, options=options).check(work).status == "failed"


def test_partial_credit_goes_on_after_a_crash(tested_by):
    tests = """
        import pytest
        @pytest.mark.parametrize("x", [1, 2, 3])
        def test_each(submission, x):
            assert submission.apply(str, x) == str(x)
    """
    lab = tested_by(tests, options=", partial: true")
    assert lab.check("import os\ndef apply(f, x): return f(x) if x > 1 else os._exit(0)").score == 2


def test_no_state_carries_from_one_submission_to_the_next(course):
    tests = """
        import tally
        own = []
        def test_fresh(submission):
            own.append(1), tally.runs.append(1)
            assert own == tally.runs == submission.apply(list, [1])
    """
    lab = course(APPLY, CHECK % "", files={"checks.py": tests, "tally.py": "runs = []"})
    assert [lab.check(APPLY).score for _ in range(2)] == [3, 3]


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ("pytest.skip('later')", "skipped"),
        ("undefined_name", "NameError"),
        ("time.sleep(30)", "ran out of time in its own code"),
        ("submission.apply(object(), 1)", "not plain data"),
    ],
)
def test_the_tests_own_failure_is_not_graded(tested_by, trouble, words):
    lab = tested_by(f"""
        import pytest, time
        @pytest.mark.timeout(1)
        def test_it(submission):
            if submission.apply(abs, 1) != 1:
                {trouble}
    """)
    result = lab.mark("def apply(f, x): return 0")
    assert (result.status, result.score) == ("not_graded", None)
    assert result.checks[0].status == "grader_error"
    assert words in result.reason


def test_the_students_time_is_not_on_the_tests_clock(tested_by):
    lab = tested_by("""
        import pytest
        @pytest.mark.timeout(1)
        def test_it(submission):
            assert submission.apply(abs, -1) == 1
    """)
    assert lab.check("import time\ndef apply(f, x): return time.sleep(1.5) or f(x)").score == 3


def test_a_result_of_the_wrong_shape_fails_and_is_flagged(tested_by):
    lab = tested_by("def test_it(submission):\n    a, b = submission.apply(list, 'ab')")
    result = lab.mark("def apply(f, x): pass")
    assert (result.score, result.checks[0].failure.returned) == (0, "None")
    assert "TypeError" in result.flags[0]


STACK = """
class Empty(IndexError):
    pass

class Stack(list):
    made = 0
    def __init__(self, *, name):
        self.name = name
    def push(self, item):
        self.append(item)
    def top(self):
        if not self:
            raise Empty("nothing here")
        return self[-1]
"""


def test_classes_are_built_called_and_read(tested_by):
    tests = """
        import pytest
        def test_stack(submission):
            stack = submission.Stack(name="a")
            with pytest.raises(submission.Empty, match="nothing"):
                stack.top()
            with pytest.raises(LookupError):
                stack.top()
            stack.push(1)
            stack.push(2)
            stack.name += "b"
            assert (len(stack), list(stack), 2 in stack, stack.name) == (2, [1, 2], True, "ab")
            assert isinstance(stack, submission.Stack) and submission.Stack.made == 0
            assert stack == [1, 2] and "Queue" not in submission
            assert stack.top() == 2, "top must give the newest item."
    """
    lab = tested_by(tests, STACK)
    assert lab.check(STACK).score == 3
    failure = lab.check(STACK.replace("[-1]", "[0]")).failure
    assert failure.summary == "top must give the newest item."
    assert failure.call.endswith("stack.push(1)\nstack.push(2)\nstack.top()")
    assert (
        "should have raised Empty" in lab.check(STACK.replace("raise Empty", "return str")).message
    )
    assert "AttributeError" in lab.check(STACK.replace("def push", "def add")).message


def test_a_missing_method_cannot_pass_for_an_exception(tested_by):
    tests = """
        import pytest
        def test_empty(submission):
            with pytest.raises(Exception):
                submission.Stack(name="a").top()
    """
    assert tested_by(tests, STACK).check(STACK.replace("def top", "def peek")).score == 0


def test_approx_works_on_results(tested_by):
    tests = """
        import pytest
        def test_near(submission):
            assert submission.apply(list, [0.1 + 0.2]) == pytest.approx([0.3])
    """
    assert tested_by(tests).check(APPLY).score == 3


def test_rules_apply_to_the_functions_that_the_test_called(tested_by):
    lab = tested_by(
        "def test_it(submission): assert submission.apply(abs, 1)", options=", forbid: loops"
    )
    assert lab.check(APPLY + "def other():\n    while False: pass").score == 3
    assert lab.check("def apply(f, x):\n    for _ in 'a': return f(x)").failure.cause == "rule"


def test_a_hypothesis_test_can_use_the_fixture(tested_by):
    lab = tested_by("""
        from hypothesis import given, strategies as st
        @given(n=st.integers(0, 1000))
        def test_any(submission, n):
            assert submission.apply(abs, n) == n, f"Wrong for {n}."
    """)
    assert lab.check(APPLY).score == 3
    assert lab.check("def apply(f, x): return min(x, 41)").failure.summary == "Wrong for 42."


TEST_CASE = """
    import unittest
    import pytest

    class Bound(unittest.TestCase):
        @pytest.fixture(autouse=True)
        def bind(self, submission):
            self.lab = submission

    class TestRight(Bound):
        def test_it(self):
            self.assertEqual(self.lab.apply(abs, 1), 1)

    class TestWrong(Bound):
        {}
"""


@pytest.mark.parametrize(
    "body",
    [
        "def test_it(self): self.assertEqual(self.lab.apply(abs, -1), 1)",
        "def test_it(self): assert self.lab.apply(abs, -1) == 1",
        "def test_it(self): self.assertRaises(TypeError, self.lab.apply, abs, 'a')",
        "def test_it(self): self.addCleanup(lambda: self.assertEqual(self.lab.apply(abs, -1), 1))",
        "def test_it(self): pass\n        def setUp(self): assert self.lab.apply(abs, -1) == 1",
        "def test_it(self): pass\n        def tearDown(self): assert self.lab.apply(abs, -1) == 1",
        """def test_it(self):
            for n in 1, -1, 1:
                with self.subTest(n=n):
                    self.assertEqual(self.lab.apply(abs, n), 1)""",
    ],
)
def test_a_failing_test_case_costs_its_marks(tested_by, body):
    lab = tested_by(TEST_CASE.format(body), options=", partial: true")
    assert lab.check(APPLY).score == 3
    assert lab.check("def apply(f, x): return x").score == 1.5


@pytest.mark.parametrize(
    "use",
    ["stack.top()  # no getattr needed here", "getattr(stack, 'top')()", "stack.push(stack.top())"],
)
def test_a_missing_method_earns_nothing_whatever_the_test_file_mentions(tested_by, use):
    tests = f"""
        import pytest
        def test_empty(submission):
            stack = submission.Stack(name="a")
            assert not hasattr(stack, "size")
            with pytest.raises(Exception):
                {use}
    """
    lab = tested_by(tests, STACK)
    assert lab.check(STACK).score == 3
    result = lab.check("class Stack:\n    def __init__(self, name): pass")
    assert (result.score, "AttributeError" in result.message) == (0, True)


def test_a_test_may_ask_whether_an_attribute_exists(tested_by):
    tests = """
        import pytest
        def test_either(submission):
            stack = submission.Stack(name="a")
            (stack.push if hasattr(stack, "push") else stack.add)(1)
            try:
                assert stack.top() == 1
            except AttributeError:
                assert stack.peek() == 1
            with pytest.raises(Exception):
                stack.secret
    """
    lab = tested_by(tests, STACK)
    assert lab.check(STACK.replace("def push", "def add").replace("top", "peek")).score == 3
    assert lab.check(STACK.replace("top", "last")).score == 0


@pytest.mark.parametrize(
    "use", ["submission.apply", "(lab := submission).apply", "getattr(submission, 'app' + 'ly')"]
)
def test_work_is_repaired_however_the_test_reaches_it(tested_by, use):
    buried = "if __name__ == '__main__':\n    def apply(f, x): return f(x)"
    for reference in APPLY, buried:
        lab = tested_by(f"def test_it(submission): assert {use}(abs, -1) == 1", reference)
        assert [lab.check(work).score for work in (buried, buried.replace("f(x)", "x"))] == [3, 0]


def test_a_generator_runs_only_when_it_is_drawn_from(tested_by):
    tests = """
        import pytest
        def test_negative(submission):
            with pytest.raises(ValueError):
                submission.upto(-1)
            assert list(submission.upto(2)) == [0, 1]
    """
    upto = "def upto(n):\n    if n < 0: raise ValueError\n    yield from range(n)"
    with pytest.raises(InputError, match="should have raised ValueError"):
        tested_by(tests, upto)
    lab = tested_by(tests.replace("submission.upto(-1)", "next(submission.upto(-1), 0)"), upto)
    assert [lab.check(work).score for work in (upto, upto.replace("n < 0", "False"))] == [3, 0]
