"""A check that fails only because of a helper earns its marks."""

import pytest

from grader.core.errors import InputError
from grader.core.results.storage import to_json
from grader.core.results.student_view import for_student
from grader.lms.feedback import feedback_cell
from grader.marking.marker import class_results
from grader.reports.explanation import explanation
from helpers import Course, run_grader, write, write_scheme

pytestmark = pytest.mark.slow

REFERENCE = """
    SECRET_FACTOR = 2

    def times(n):
        return n * SECRET_FACTOR

    def double(n):
        return times(n)

    def total(ns):
        return sum(double(n) for n in ns)
"""
CHECKS = """
    - {id: double, marks: 1, examples: [double(3)]}
    - {id: total, marks: 2, examples: ["total([1, 3])", "total([])"], follow_through: [double]}
"""
WRONG_DOUBLE = "def double(n):\n    return n + 5\n"
TOTAL = "def total(ns):\n    return sum([double(n) for n in ns])\n"


@pytest.fixture(scope="module")
def lab(sandbox, tmp_path_factory):
    return Course(write_scheme(tmp_path_factory.mktemp("lab"), REFERENCE, CHECKS), sandbox)


def marks(result):
    assert result.status == "graded", result.reason
    return [(check.score, check.followed_through) for check in result.checks]


@pytest.mark.parametrize(
    "work",
    [
        WRONG_DOUBLE + TOTAL,
        TOTAL,
        "def double(n):\n    raise NotImplementedError\n" + TOTAL,
        "def double(n):\n    return n +\n" + TOTAL,
        "double = lambda n: n + 5\n" + TOTAL,
        "import functools\n@functools.cache\n" + WRONG_DOUBLE + TOTAL,
        WRONG_DOUBLE + "def total(ns, f=double):\n    return sum(map(f, ns))\n",
        WRONG_DOUBLE + "TABLE = [double(n) for n in range(9)]\n"
        "def total(ns):\n    return sum(TABLE[n] for n in ns)\n",
        WRONG_DOUBLE + TOTAL + "SECRET_FACTOR = 7\ndef times(n):\n    return 0\n",
        "def total(ns):\n    def double(n):\n        return n\n    return sum(map(double, ns))\n",
        "def double(x):\n    return x\ndef total(ns):\n    return sum(double(x=n) for n in ns)\n",
        {"lab.py": "from parts import double\n" + TOTAL, "parts.py": WRONG_DOUBLE},
        {
            "lab.py": "import parts\ndef total(ns):\n    return sum(map(parts.double, ns))\n",
            "parts.py": WRONG_DOUBLE,
        },
    ],
)
def test_the_helper_is_lent_wherever_it_is_called(lab, work):
    assert marks(lab.mark(work)) == [(0, ()), (2, ("double",))]


@pytest.mark.parametrize(
    "work",
    [
        WRONG_DOUBLE,
        WRONG_DOUBLE + TOTAL.replace("sum(", "len("),
        WRONG_DOUBLE + "def total(ns):\n    return sum(n + 5 for n in ns)\n",
        WRONG_DOUBLE + "K = 1\nK = 3 +\n" + TOTAL.replace("sum(", "K * sum("),
        # Only what the helper needs is lent, and not the reference's own `total`.
        WRONG_DOUBLE + "def total(ns):\n    return double.__globals__['total'](ns)\n",
    ],
)
def test_work_that_is_wrong_in_itself_earns_nothing(lab, work):
    assert marks(lab.mark(work)) == [(0, ()), (0, ())]


def test_work_that_passes_keeps_its_mark(lab):
    compensating = "def double(n):\n    return n\n" + TOTAL.replace("sum(", "2 * sum(")
    assert marks(lab.mark(compensating)) == [(0, ()), (2, ())]


def test_nothing_of_the_second_run_is_kept(lab):
    prying = "def total(ns):\n    raise ValueError(double(3), *double.__globals__)\n"
    result = lab.mark(WRONG_DOUBLE + prying)
    assert "ValueError: (8," in result.checks[1].failure.raised
    assert b"SECRET" not in to_json(result)


def test_the_report_says_which_helper_to_mend(lab):
    shown = for_student(lab.mark(WRONG_DOUBLE + TOTAL))
    said = explanation(shown.checks[1], shown)
    assert "This part is right" in said and "depends on `double`" in said
    results = class_results(lab.plan, lab.context.sandbox.isolation, [shown])
    assert "depends on `double`" in feedback_cell(results, shown, "", as_html=False)


def test_a_helper_that_is_right_is_not_named(course):
    reference = "def a(n): return n + 1\ndef b(n): return 2 * n\ndef f(n): return a(b(n))\n"
    lab = course(reference, "- {id: f, marks: 1, examples: [f(3)], follow_through: [a, b]}")
    wrong_b = reference.replace("2 *", "5 *")
    assert lab.check(wrong_b).followed_through == ("b",)
    assert lab.check(wrong_b.replace("+ 1", "+ 9")).followed_through == ("a", "b")


def test_a_helper_shares_the_students_variables_but_not_their_constants(course):
    reference = """
        STEP, stock, count = 1, {}, 0
        seen = []

        def add(name):
            global count
            count += STEP
            seen.append(name)
            stock[name] = stock.get(name, 0) + STEP

        def tally(names):
            global stock, count
            stock, count = {}, 0
            for name in names:
                add(name)
            return stock, count
    """
    calls = """["tally('aab')", "tally('c')"]"""
    lab = course(reference, f"- {{id: t, marks: 1, examples: {calls}, follow_through: [add]}}")
    work = reference.replace("count = 1,", "count = 2,")
    assert lab.check(work).followed_through == ("add",)
    assert lab.check(work.replace("count = {}, 0", "count = {}, 1")).score == 0


def test_a_programs_helper_sees_what_was_read_in_and_main_is_not_lent(course):
    reference = "def cost(n):\n    return rate * n\nrate = int(input())\nprint(cost(3))\n"
    check = '- {id: a, marks: 1, stdin: ["4"], follow_through: [cost]}'
    assert course(reference, check).check(reference.replace("*", "+")).score == 1
    with pytest.raises(InputError, match="the whole of the program"):
        course("def cost():\n    print(input())\nif __name__ == '__main__':\n    cost()\n", check)


def test_partial_credit_is_raised_and_never_lowered(course):
    calls = '["total([])", "total([1])", "total([2])", "total([5, 5])"]'
    check = f"- {{id: t, marks: 4, partial: true, examples: {calls}, follow_through: [double]}}"
    lab = course(REFERENCE, check)
    first_only = "def total(ns):\n    return sum(map(double, ns[:1]))\n"
    better = lab.check(WRONG_DOUBLE + first_only)
    assert (better.status, better.score, better.followed_through) == ("partial", 3, ("double",))
    worse = lab.check("def double(n):\n    return n\n" + first_only.replace("sum(", "2 * sum("))
    assert (worse.score, worse.followed_through) == (3, ())


@pytest.mark.parametrize(
    ("work", "score"),
    [
        (WRONG_DOUBLE + "def total(ns):\n    return sum(map(double, ns))\n", 1),
        (WRONG_DOUBLE + "def total(ns):\n    for _ in [1]: return sum(map(double, ns))\n", 0),
        ("def double(n):\n    while 1: return n\ndef total(ns): return sum(map(double, ns))\n", 0),
    ],
)
def test_source_rules_hold_for_the_students_own_code(course, work, score):
    check = """
        - id: t
          marks: 1
          examples: ["total([1, 3])"]
          forbid: [loops]
          require: [double]
          follow_through: [double]
    """
    assert course(REFERENCE, check).check(work).score == score


def test_every_kind_of_check_follows_through(course):
    reference = f'''{REFERENCE}
    def documented():
        """
        >>> documented()
        8
        """
        return double(4)

    if __name__ == "__main__":
        print(double(int(input())))
    '''
    checks = """
        - {id: a, marks: 1, pytest: checks.py, follow_through: [double]}
        - {id: b, marks: 1, suite: test_lab.py, follow_through: [double]}
        - {id: c, marks: 1, doctests: documented, follow_through: [double]}
        - {id: d, marks: 1, stdin: ["4"], follow_through: [double]}
    """
    files = {
        "checks.py": "def test_it(submission):\n    assert submission.total([1, 3]) == 8\n",
        "test_lab.py": """
            import unittest
            from lab import total

            class T(unittest.TestCase):
                def test_it(self):
                    self.assertEqual(total([4]), 8)
        """,
    }
    rest = "def documented():\n    return double(4)\n"
    rest += "if __name__ == '__main__':\n    print(double(int(input())))\n"
    result = course(reference, checks, files=files).mark(WRONG_DOUBLE + TOTAL + rest)
    assert marks(result) == [(1, ("double",))] * 4
    assert not any(check.tests or check.failure for check in result.checks)


SUITE = "- {id: a, marks: 2, suite: test_lab.py, partial: true, follow_through: [double]}"


def suite_of(course, reference, *tests):
    methods = "".join(f"    def test_{i}(self): {each}\n" for i, each in enumerate(tests))
    head = "import inspect, runpy, unittest, lab\nclass T(unittest.TestCase):\n"
    return course(reference, SUITE, files={"test_lab.py": head + methods})


@pytest.mark.parametrize("text", ["open(lab.__file__).read()", "inspect.getsource(lab.total)"])
def test_tests_that_read_the_source_are_not_lent_to(course, text):
    with pytest.raises(InputError, match="read the work's source"):
        suite_of(course, REFERENCE, "assert lab.total([1]) == 2", f"assert '#' not in {text}")


def test_a_lent_helper_passes_no_test_just_by_being_there(course):
    reference = '"Sums."\ndef double(n):\n    "Doubles."\n    return 2 * n\n' + TOTAL
    lab = suite_of(
        course,
        f"{reference}ANSWER = total([3])\n",
        "assert lab.ANSWER == 6",
        "assert runpy.run_path('lab.py')['ANSWER'] == 6",
        "assert lab.__doc__",
        "assert lab.double.__doc__",
    )
    result = lab.mark(f'"Mine."\n{WRONG_DOUBLE}{TOTAL}ANSWER = total([3])\n')
    assert marks(result) == [(1.5, ("double",))]


def test_a_repair_that_only_the_second_run_needs_is_charged_for(course):
    program = "print(double(int(input())))\n"
    check = '- {id: a, marks: 3, stdin: ["4"], follow_through: [double]}'
    lab = course(f"def double(n): return 2 * n\n{program}", check, "repairs: {cost: 1}")
    result = lab.mark(f"{WRONG_DOUBLE}{program}input()\n")
    assert (result.score, marks(result)) == (2, [(3, ("double",))])
    assert "waits for Enter. " in result.repairs[0].message


def test_staff_are_warned_if_needs_would_skip_the_second_run(course):
    checks = """
        - {id: a, marks: 1, examples: [double(3)]}
        - {id: b, marks: 1, examples: [times(3)], needs: [a]}
        - {id: c, marks: 1, examples: ["total([1])"], needs: [b], follow_through: [double]}
        - {id: d, marks: 1, examples: ["total([1])"], needs: [a], follow_through: [times]}
    """
    *_, skipped, tried = course(REFERENCE, checks).plan.checks
    assert "`c` is skipped when `a` fails" in skipped.warnings[0] and not tried.warnings


def test_a_helper_raises_the_students_own_exception_and_calls_their_marked_function(course):
    reference = """
        from limits import LARGEST

        class TooBig(Exception): pass

        def is_odd(n):
            if n > LARGEST:
                raise TooBig
            return n > 0 and is_even(n - 1)

        def is_even(n):
            try:
                return n == 0 or is_odd(n - 1)
            except TooBig:
                return None
    """
    check = "- {id: e, marks: 1, examples: [is_even(4), is_even(50)], follow_through: [is_odd]}"
    lab = course(reference, check, files={"limits.py": "LARGEST = 9\n"})
    work = reference.replace("from limits import LARGEST", "LARGEST = 99")
    assert lab.check(work).followed_through == ("is_odd",)
    assert lab.check(work.replace("n == 0 or", "n != 0 and")).score == 0


def test_a_programs_helper_is_lent_without_the_program(course):
    reference = "def double(n):\n    return 2 * n\nn = int(input())\nprint(double(n))\n"
    lab = course(reference, '- {id: a, marks: 1, stdin: ["4"], follow_through: [double]}')
    assert lab.check(reference.replace("2 * n", "n")).followed_through == ("double",)


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ('examples: ["total([1])"], follow_through: [total]', "marks `total`"),
        ("pytest: checks.py, follow_through: [double]", "marks `double`"),
        ('examples: ["total([1])"], follow_through: [duble]', "Did you mean `double`"),
    ],
)
def test_a_helper_that_cannot_be_lent_is_refused(course, check, cause):
    test = "def test_it(submission):\n    assert submission.total([1]) == submission.double(1)\n"
    with pytest.raises(InputError, match=cause):
        course(REFERENCE, f"- {{id: t, marks: 1, {check}}}", files={"checks.py": test})


def test_a_bundle_lends_nothing_and_says_that_staff_may(tmp_path):
    scheme = write_scheme(tmp_path / "staff", REFERENCE, CHECKS)
    assert run_grader("bundle", scheme, "--out", tmp_path / "bundle").returncode == 0
    write(tmp_path / "bundle", {"lab.py": WRONG_DOUBLE + TOTAL})
    said = run_grader("check", tmp_path / "bundle", tmp_path / "bundle/lab.py").stdout
    assert "0 / 3" in said and "Staff's mark may be higher" in said


def test_audit_sees_that_a_lent_helper_needs_a_check_of_its_own(tmp_path):
    reference = (
        "def double(n: int):\n    return 2 * n\ndef more(n: int):\n    return double(n) + 1\n"
    )
    check = "- {id: more, marks: 1, compare: more, cases: 30, follow_through: [double]}"
    done = run_grader(
        "audit", write_scheme(tmp_path, reference, check, "locate: true"), "--jobs", 1
    )
    assert done.returncode == 1 and "2 * n" in done.stdout, done.stdout + done.stderr
