"""Data in examples, cases and `pytest` checks: right work passes, and wrong work fails."""

import pytest

from grader.authoring.init.draft import write_draft
from grader.core.errors import InputError
from helpers import Course, write

pytestmark = pytest.mark.slow

SHAPES = """
    from dataclasses import dataclass
    from enum import Enum

    @dataclass
    class Point:
        x: float
        y: float

        def moved(self, step):
            return Point(self.x + step, self.y)

    class Way(Enum):
        UP = 1
        DOWN = 2

    def go(point, way):
        return point.moved(1 if way is Way.UP else -1), way
"""


def test_dataclasses_and_enums_arrive_as_the_students_own(course):
    lab = course(
        SHAPES,
        """
        - id: go
          marks: 1
          tolerance: 0.01
          examples:
            - go(Point(1, y=2), Way.UP) == (Point(2.001, 2), Way.UP)
        """,
    )
    assert lab.mark(SHAPES.replace("UP = 1", "UP = 'u'")).score == 1
    wrong = lab.check(SHAPES.replace("self.x + step", "self.x - step")).failure
    assert (wrong.call, wrong.returned) == (
        "go(Point(x=1, y=2), Way.UP)",
        "(Point(x=0, y=2), Way.UP)",
    )
    assert lab.mark(SHAPES.replace("-1), way", "-1), way.value")).score == 0
    assert lab.mark({"own.py": SHAPES, "lab.py": "from own import go"}).score == 1


def test_dates_decimals_and_fractions_are_examples_too(course):
    model = """
        from datetime import timedelta
        def f(day, price, share):
            return day + timedelta(1), price.quantize(1), share.denominator
    """
    example = "f(date(2024, 2, 28), Decimal('2.5'), Fraction(2, 6)) == (date(2024, 2, 29), 2, 3)"
    lab = course(model, f'- {{id: f, marks: 1, examples: ["{example}"]}}')
    assert [lab.mark(model.replace("(1), p", f"({n}), p")).score for n in (1, 2)] == [1, 0]


@pytest.mark.parametrize(
    ("argument", "said"), [("bob", "NameError: name 'bob'"), ("object()", "cannot be sent as data")]
)
def test_an_argument_that_the_reference_cannot_work_out_is_refused(course, argument, said):
    with pytest.raises(InputError, match=said):
        course("def f(x): return 1", f'- {{id: f, marks: 1, examples: ["f({argument})"]}}')


def test_a_provided_class_keeps_its_methods_though_the_work_never_imports_it(course):
    files = {"shapes.py": SHAPES}
    model = "from shapes import Point\ndef f(point): return point.moved(1)"
    check = '- {id: f, marks: 1, examples: ["f(Point(1, 2))"]}'
    lab = course(model, check, top="provide: [shapes.py]", files=files)
    assert lab.mark("def f(point): return point.moved(1)").score == 1


def test_stored_tables_give_the_same_cases_and_mistakes_are_grouped(course, tmp_path, sandbox):
    model = "def f(table): return table[table.n > 1]"
    support = "import pandas as pd\ntables = [(pd.DataFrame({'n': [1, 2, n]}),) for n in (0, 3)]"
    check = "- {id: f, marks: 1, compare: f, inputs: tables, arguments: unchanged}"
    first = course(model, check, files={"support.py": support})
    assert '"table"' in (tmp_path / "staff/scheme.cases.json").read_text()
    lab = Course(tmp_path / "staff/scheme.yaml", sandbox)
    assert lab.plan.checks == first.plan.checks
    works = [model.replace("> 1", condition) for condition in (">= 2", ">= 1", "> 0", "> 2")]
    groups = [lab.check(work).group for work in works]
    assert groups[0] == "" != groups[1] == groups[2] != groups[3]
    changes = lab.check("def f(t):\n    t.query('n > 1', inplace=True)\n    return t").failure
    assert "changed what it was given" in changes.summary
    assert changes.tables.returned.size == "1 row × 1 column"


@pytest.mark.parametrize(
    ("model", "test"),
    [("[[1, 2]]", "{} == [[1, 2]]"), ("np.array([[1, 2]])", "np.array_equal({}, [[1, 2]])")],
)
def test_a_list_still_equals_an_array(course, model, test):
    head = "import numpy as np\n"
    files = {
        "support.py": f"{head}def same(call):\n    return {test.format('call.returned')}",
        "t.py": f"{head}def test_it(submission):\n    assert {test.format('submission.f()')}",
    }
    checks = """
        - {id: plain, marks: 1, examples: [f()]}
        - {id: strict, marks: 1, examples: [f()], strict_types: true}
        - {id: validated, marks: 1, examples: [f()], validator: same, strict_types: true}
        - {id: tested, marks: 1, pytest: t.py}
    """
    work = "import numpy as np\ndef f(): return {}".format
    lab = course(work(model), checks, files=files)
    answers = "[[1, 2]]", "np.array([[1, 2]])", "[[1, 3]]", "np.array([[1, 3]])"
    results = [lab.mark(work(answer)) for answer in answers]
    assert [result.score for result in results] == [4, 4, 0, 0]
    assert results[2].checks[0].group == results[3].checks[0].group


@pytest.mark.parametrize(
    "check", ["compare: f, inputs: arrays", "pytest: t.py", "examples: [g()], validator: same"]
)
def test_staff_code_that_takes_an_array_for_a_list_stops_planning(course, check):
    files = {
        "support.py": "import numpy as np\narrays = [(np.arange(3),)]\n"
        "def same(call): return call.returned == [0, 1]",
        "t.py": "from numpy import ones\ndef test_f(submission): assert submission.f(ones(2)) == 1",
    }
    model = "import numpy\ndef f(items): return items.pop()\ndef g(): return numpy.arange(2)"
    with pytest.raises(InputError, match="array"):
        course(model, f"- {{id: f, marks: 1, {check}}}", files=files)


def test_a_validator_gets_real_tables_and_arrays(course):
    support = """
        def fits(call):
            table, array = call.returned
            return bool(table.a.sum() == 3 and array.shape == (2,))
    """
    work = (
        "import pandas as pd\ndef f(): return (t := pd.DataFrame({{'a': {}}})), t.a.values".format
    )
    check = "- {id: f, marks: 1, examples: [f()], validator: fits}"
    lab = course(work([1, 2]), check, files={"support.py": support})
    assert [lab.mark(work(items)).score for items in ([3, 0], [1, 1], [1, 1, 1])] == [1, 0, 0]


def test_a_check_may_ignore_the_order_of_columns_and_the_numbers_of_rows(course):
    work = """
        import pandas as pd
        t = pd.DataFrame({{'a': [3, 1, 2], 'b': [4, 5, 6]}})[lambda t: t.a > 1]
        answer = {}
    """.format
    checks = """
        - {id: columns, marks: 1, examples: [answer], ignore: column-order}
        - {id: rows, marks: 2, examples: [answer], ignore: row-numbers}
    """
    lab = course(work("t"), checks)
    marks = {
        "t[['b', 'a']]": 1,
        "t.reset_index(drop=True)": 2,
        "t.set_axis(['b', 'a'], axis=1)": 0,
        "t[['b', 'a', 'a']]": 0,
        "t[::-1].reset_index(drop=True)": 0,
        "t.set_index('a', drop=False)": 0,
    }
    assert {mark: lab.mark(work(mark)).score for mark in marks} == marks
    wrong = lab.check(work("t[['b', 'a']].replace(6, 7)"))
    assert wrong.failure.tables.note == "They first differ in row `2`, column `b`."


TESTED = """
    import datetime
    from dataclasses import dataclass
    import pandas as pd
    from shapes import Point, Way

    @dataclass
    class Box:
        size: int

    def scaled(values): return values * 2
    def fill(values): values[:] = 7
    def with_total(table): return table.assign(total=table.a + 1)
    def add_total(table): table["total"] = table.a + 1
    def tomorrow(day): return day + datetime.timedelta(1)
    def box(): return Box(3)
    def grow(box): box.size += 1
    def origin(): return Point(0, 0), Way.UP
"""
TESTS = """
    import dataclasses
    from datetime import date
    import numpy as np
    import pandas as pd
    from shapes import Point, Way

    TABLE = pd.DataFrame({"a": [1, 2]})

    @dataclasses.dataclass
    class Box:
        size: int

    def test_array(submission):
        result = submission.scaled(np.array([1, 2], "int8"))
        assert (result.dtype, result.tolist()) == ("int8", [2, 4])

    def test_array_in_place(submission):
        submission.fill(values := np.zeros(2))
        assert list(values) == [7, 7]

    def test_table_in_place(submission):
        submission.add_total(TABLE)
        assert TABLE.total.tolist() == [2, 3]

    def test_table(submission):
        result = submission.with_total(TABLE)
        assert list(TABLE) == ["a"], "It changed the table."
        pd.testing.assert_frame_equal(result, TABLE.assign(total=[2, 3]))

    def test_date(submission):
        assert submission.tomorrow(date(2024, 2, 28)) == date(2024, 2, 29)

    def test_dataclass(submission):
        assert submission.box() == Box(3)
        assert dataclasses.asdict(submission.box()) == {"size": 3}
        submission.grow(box := Box(1))
        assert box.size == 2

    def test_provided(submission):
        point, way = submission.origin()
        assert isinstance(point, Point) and way is Way.UP
"""


def test_a_pytest_check_sends_and_receives_the_real_things(course):
    files = {"shapes.py": SHAPES, "t.py": TESTS}
    check = "- {id: t, marks: 7, partial: true, pytest: t.py}"
    lab = course(TESTED, check, top="provide: [shapes.py]", files=files)
    assert (lab.mark(TESTED).score, lab.plan.checks[0].warnings) == (7, ())
    slips = {
        "values * 2": "values * 2.0",
        "values[:] = 7": "values = 7",
        "return table.assign(total=table.a + 1)": "add_total(table); return table",
        'table["total"] = table.a + 1': 'table["total"] = table.a + 1; table.dropna(inplace=True)',
        "timedelta(1)": "timedelta(2)",
        "Box(3)": "Box(4)",
        "Way.UP": "Way.DOWN",
    }
    wrong = TESTED
    for right, slip in slips.items():
        wrong = wrong.replace(right, slip)
    assert lab.mark(wrong).score == 1  # Only the change to `add_total` is harmless.
    tables = lab.check(TESTED.replace("total=table.a + 1", "total=table.a * 2")).failure.tables
    assert (tables.expected.rows[2], tables.returned.rows[2]) == (("1", "2", "3"), ("1", "2", "4"))


@pytest.mark.parametrize(
    "ending",
    [
        "assert result is not values and list(result) == [1, 2]",
        "result[0] = 9; assert values[0] == 1",
    ],
)
def test_a_test_can_tell_its_own_array_from_a_copy(course, ending):
    test = "import numpy as np\ndef test_f(submission):\n    values = np.array([1, 2])\n"
    test += f"    result = submission.f(values)\n    {ending}\n"
    model = "def f(values): return values.copy()"
    lab = course(model, "- {id: t, marks: 1, pytest: t.py}", files={"t.py": test})
    works = "values + 0", "list(values)", "values"
    assert [lab.mark(f"def f(values): return {work}").score for work in works] == [1, 1, 0]


def test_a_test_for_a_view_is_refused(course):
    test = "import numpy as np\ndef test_f(submission):\n"
    test += "    a = np.ones(2)\n    assert not np.shares_memory(a, submission.f(a))\n"
    with pytest.raises(InputError, match="uses `shares_memory`"):
        course("def f(a): return a + 0", "- {id: t, marks: 1, pytest: t.py}", files={"t.py": test})


def test_init_drafts_examples_from_calls_on_data_or_else_from_hints(tmp_path):
    model = """
        from datetime import date, timedelta
        from enum import Enum

        class Way(Enum):
            ON = 1
            BACK = -1

        def step(day: date, way: Way):
            return day + timedelta(way.value)

        def year(day):
            return day.year

        print(year(date(2024, 1, 1)))
    """
    write_draft(write(tmp_path, {"lab.py": model}) / "lab.py", tmp_path / "out")
    scheme = (tmp_path / "out/scheme.yaml").read_text()
    assert "- step(date(2024, " in scheme and "Way.BACK)" in scheme
    assert "- year(date(2024, 1, 1))" in scheme


def test_the_template_holds_the_library_and_leaves_the_whole_memory_limit(course):
    work = """
        import sys
        before = "pandas" in sys.modules
        import numpy, pandas, threading
        def f(megabytes):
            product = numpy.ones((200, 200)) @ numpy.ones(200)
            return before, len(bytes(megabytes << 20)) > product[0], threading.active_count()
        luck = numpy.random.random()
    """
    checks = """
        - {id: f, marks: 1, examples: ["f(50) == (True, True, 1)"], limits: {memory_mb: 128}}
        - {id: luck, marks: 1, examples: [luck]}
    """
    lab = course(work, checks)
    assert lab.mark(work).score == 2
    assert lab.check(work.replace("<< 20", "<< 23")).failure.limit == "memory"
