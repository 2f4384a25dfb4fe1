import json
import sys
from textwrap import dedent

import jsonschema
import pytest
import yaml

from grader.authoring.init.draft import write_draft
from grader.authoring.init.model_answer import ModelAnswer
from grader.checks.calls.values import plain
from grader.core.errors import InputError
from helpers import Course, run_grader, write

pytestmark = pytest.mark.slow


class Drafted(Course):
    """Every draft must work, whatever else a test asks of it."""

    def __init__(self, folder, model, sandbox, files):
        write(folder, {"lab.py": model, **files})
        self.model, self.out = (folder / "lab.py").read_bytes(), folder / "draft"
        self.notes = " ".join(write_draft(folder / "lab.py", self.out).notes)
        super().__init__(self.out / "scheme.yaml", sandbox)
        self.checks = {check.spec.id: check for check in self.plan.checks}
        self.starter = (self.out / "starter.py").read_text(encoding="utf-8")
        assert self.mark(self.model).score == self.plan.max_score > 0
        assert self.mark(self.starter).score == 0
        text = (self.out / "scheme.yaml").read_text(encoding="utf-8")
        schema = self.out / text.split("\n")[0].removeprefix("# yaml-language-server: $schema=")
        jsonschema.validate(yaml.safe_load(text), json.loads(schema.read_text()))

    def arguments(self, check):
        return [plain(case.call.args)[0] for case in self.checks[check].cases]

    def lost_by(self, right, wrong):
        assert right.encode() in self.model
        result = self.mark(self.model.replace(right.encode(), wrong.encode()))
        return {check.id for check in result.checks if check.status != "passed"}


@pytest.fixture
def drafted(tmp_path, sandbox):
    return lambda model, files=None: Drafted(tmp_path, model, sandbox, files or {})


def test_hints_are_narrowed_to_what_the_reference_copes_with(drafted):
    draft = drafted("""
        Numbers = list[float]
        def factorial(n: int) -> int:
            return 1 if n == 0 else n * factorial(n - 1)
        def fib(n: int) -> int:
            return n if n < 2 else fib(n - 1) + fib(n - 2)
        def mean(xs: Numbers) -> float:
            return sum(xs) / len(xs)
        def root(x: float) -> float:
            if x < 0:
                raise ValueError(x)
            return x ** 0.5
    """)
    assert min(draft.arguments("factorial")) == 0
    assert sorted(draft.arguments("fib")) == list(range(21))
    assert all(draft.arguments("mean"))
    assert draft.lost_by("raise ValueError(x)", "return 0") == {"root"}
    assert draft.lost_by("x ** 0.5", "round(x ** 0.5, 7)") == set()


@pytest.mark.thorough
def test_types_are_guessed_where_there_are_no_hints(drafted):
    draft = drafted("""
        def vowels(t):
            return sum(c in "aeiou" for c in t)
        def invert(d):
            return {v: k for k, v in d.items()}
        def double(xs):
            xs[:] = [2 * x for x in xs]
        def count_from(start):
            while True:
                yield start
                start += 1
        def calculate(a, op, b):
            return a + b if op == "+" else a / b if op == "/" else None
        def pad(text, *, width):
            return text.ljust(width)
        def greet(name):
            print("Hello", name)
        def total(*numbers):
            return sum(numbers)
    """)
    assert not draft.notes
    assert draft.lost_by("aeiou", "aeio") == {"vowels"}
    assert draft.lost_by("v: k", "k: v") == {"invert"}
    assert draft.lost_by("xs[:] =", "xs =") == {"double"}
    assert draft.lost_by("+= 1", "+= 2") == {"count_from"}
    assert draft.lost_by("Hello", "Hullo") == {"greet"}
    assert draft.lost_by("ljust", "rjust") == {"pad"}
    assert draft.lost_by("sum(numbers)", "max(numbers)") == {"total"}
    assert draft.lost_by("a / b", "a // b") == {"calculate"}


def test_numbers_too_large_to_draw_are_passed_over(drafted):
    draft = drafted("""
        def clip(x: float):
            return 0 if x > 1e308 or x == 1e999 else x + 1
        assert clip(1e307) == 1e307
    """)
    assert "clip" in draft.lost_by("x + 1", "x + 2")


@pytest.mark.skipif(sys.version_info < (3, 12), reason="`type` statements came in Python 3.12")
def test_a_type_statement_reaches_the_starter(drafted):
    draft = drafted("type Row = list[int]\ndef total(row: Row): return sum(row)")
    assert "type Row = list[int]" in draft.starter


def test_doctests_and_asserts_become_examples(drafted):
    draft = drafted('''
        def find(xs, x):
            """
            >>> find([1, 3, 5, 9], 5)
            2
            >>> find([2, 4], 7)
            Traceback (most recent call last):
            ValueError: 7 is not in list
            >>> find([1, 2], 1)
            1
            """
            return xs.index(x)
        def label(text):
            return {"text": text}
        assert label("é: #1") == {"text": "é: #1"}
        if __name__ == "__main__":
            print(label("x"))
    ''')
    stated = "find([1, 3, 5, 9], 5) == 2", "find([2, 4], 7) raises ValueError"
    assert draft.checks["find-examples"].spec.examples == stated
    assert draft.arguments("label-examples") == ["é: #1", "x"]
    assert "`find([1, 2], 1) == 1` was left out" in draft.notes


def test_a_doctests_string_keeps_its_quotes(drafted):
    draft = drafted('''
        def shout(text):
            """
            >>> shout("a")
            'A'
            """
            return text.upper()
    ''')
    assert draft.checks["shout-examples"].spec.examples == ("shout('a') == 'A'",)


def test_what_cannot_be_compared_is_left_to_the_author(drafted):
    draft = drafted("""
        from random import randint
        def roll(): return randint(1, 6)
        def nothing(n): pass
        def apply(f, x): return f(x)
        def thing(n): return object()
        def _secret(n): return n * 12345
        def scale(n): return _secret(n)
    """)
    assert set(draft.checks) == {"scale"}
    for name in "roll", "nothing", "apply", "thing":
        assert f"`{name}` is not checked" in draft.notes
    assert "_secret" not in draft.starter


def test_classes_get_tests(drafted):
    draft = drafted('''
        from dataclasses import dataclass
        class Overdrawn(Exception):
            pass
        class Account:
            """
            >>> account = Account(5)
            >>> account.withdraw(9)
            Traceback (most recent call last):
            Overdrawn
            """
            def __init__(self, balance):
                self.balance, self.history = balance, []
            def deposit(self, amount):
                self.balance += amount
            def withdraw(self, amount):
                if amount > self.balance:
                    raise Overdrawn
                self.balance -= amount
        class Stack:
            def __init__(self):
                self._items = []
            def push(self, item):
                self._items.append(item)
            def pop(self):
                return self._items.pop()
        @dataclass
        class Vector:
            x: float
            y: float
            def __add__(self, other):
                return Vector(self.x + other.x, self.y + other.y)
    ''')
    assert draft.lost_by("+= amount", "= amount") == {"account"}
    assert "account-examples" in draft.lost_by("raise Overdrawn", "return")
    assert draft.lost_by("other.y", "other.x") == {"vector"}
    assert draft.lost_by(".pop()", ".pop(0)") == {"stack"}
    assert draft.lost_by("history", "log") == set()


def test_floats_from_a_method_may_differ_by_rounding_at_any_depth(drafted):
    draft = drafted("""
        class Share:
            def __init__(self, n: int):
                self.third = (n + 1) / 3
            def summary(self):
                return 3, {"parts": [(self.third,)]}
    """)
    assert draft.lost_by("/ 3", "/ 3 + 1e-12") == set()
    assert draft.lost_by("/ 3", "/ 4") == {"share"}


def test_a_doctest_cannot_touch_the_authors_files(drafted, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, {"notes": "mine"}))
    draft = drafted('''
        class Log:
            """
            >>> open("notes", "w").close()
            >>> print("size", Log().size())
            >>> exit()
            >>> max(Log().size(), 1)
            2
            """
            def size(self):
                return 2
    ''')
    assert ((tmp_path / "notes").read_text(), capsys.readouterr().out) == ("mine", "")
    assert "log-examples" in draft.lost_by("return 2", "return 3")


@pytest.mark.parametrize(
    ("model", "right", "wrong"),
    [
        ('print("Hello")', "Hello", "Hullo"),
        ('name = input("Who? ")\nprint(name.upper())', "upper", "lower"),
        ("a, b = map(int, input().split())\nprint(a + b)", "+", "*"),
        ('t = 0\nwhile (x := input()) != "done":\n    t += int(x)\nprint(t)', "+=", "="),
        (
            "def mean(xs):\n    return sum(xs) / len(xs)\n"
            "n = int(input())\nxs = [int(input()) for _ in range(n)]\nprint(mean(xs))",
            "print(mean",
            "print(max",
        ),
    ],
)
def test_whole_programs_get_input(model, right, wrong, drafted):
    assert drafted(model).lost_by(right, wrong) == {"program"}


def test_helpers_and_data_are_provided_in_any_encoding(drafted):
    model = dedent("""
        from units import SCALE
        def price(n):
            "In £."
            return n * SCALE * int(open("data/rate.txt").read())
    """).replace("\n", "\r\n")
    files = {"units.py": "SCALE = 3", "data/rate.txt": "7", "unrelated.txt": ""}
    draft = drafted(model.encode("utf-16"), files)
    assert set(draft.plan.provided) == {"units.py", "data/rate.txt"}
    assert "In £." in draft.starter


@pytest.mark.parametrize(
    ("model", "provided"),
    [
        ("open(os.path.join('data', 'rate.txt'))", ["data"]),
        ("DATA = Path(__file__).parent / 'data'\n(DATA / 'rate.txt').read_text()", ["data"]),
        ("open(os.path.join('out', 'answer.txt'), 'w')", []),
        ("open('out/answer.txt', 'w')", []),
        ("OUT = Path('big.csv')\ntable.to_csv(OUT)", []),
        ("Path('./big.csv').open(mode='w')", []),
        ("path = path / 'big.csv'\nopen(path, 'a')", ["big.csv"]),
    ],
)
def test_a_path_is_provided_unless_it_is_written(model, provided, tmp_path, sandbox):
    write(tmp_path, {"data/rate.txt": "7", "out/answer.txt": "21", "big.csv": "", "m.py": model})
    assert [path.name for path in ModelAnswer(tmp_path / "m.py", sandbox).provided] == provided


def test_the_model_answer_may_be_a_link(tmp_path):
    write(tmp_path, {"answers/week1.py": "def f(n): return n"})
    (tmp_path / "lab.py").symlink_to("answers/week1.py")
    assert write_draft(tmp_path / "lab.py", tmp_path / "out").checks == 1


@pytest.mark.parametrize("name", ["scheme.yaml", "support.py"])
def test_nothing_is_overwritten(name, tmp_path):
    write(tmp_path, {"lab.py": "def f(n): return n", f"out/{name}": "mine"})
    done = run_grader("init", "lab.py", "--out", "out", cwd=tmp_path)
    assert done.returncode == 2
    assert f"{name}: this already exists" in done.stderr
    assert {path.name: path.read_text() for path in (tmp_path / "out").iterdir()} == {name: "mine"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "cannot be read"),
        ({"lab.py": "x = 1\ndef f(:"}, "lab.py:2: this is not valid Python"),
        ({"lab.py": ""}, "lab.py"),
        ({"lab.py": "N = open('n')\ndef f(): return N"}, "line 1 of lab.py raised FileNotFound"),
        ({"lab.py": "def apply(f): return f()"}, "no check could be drafted"),
        ({"lab.py": "import absent_module\ndef f(n): return n"}, "absent_module"),
        ({"lab.py": "def f(n): return n", "out": ""}, "not a folder"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(files, message, tmp_path):
    write(tmp_path, files)
    with pytest.raises(InputError, match=message):
        write_draft(tmp_path / "lab.py", tmp_path / "out")
    assert not (tmp_path / "out").is_dir()


@pytest.mark.thorough
def test_students_tests_are_marked_on_as_many_bugs_as_can_be_proved(tmp_path, sandbox):
    model = "def is_big(n: int):\n    return n > 5"
    tests = "from lab import is_big\ndef test_it():\n    assert {}"
    done = run_grader(
        *"init model.py --file lab.py --student-tests test_lab.py --out out".split(),
        cwd=write(tmp_path, {"model.py": model}),
    )
    assert "Put beside it a model test_lab.py" in done.stdout, done.stderr
    assert (tmp_path / "out/scheme.bugs.json").is_file()
    course = Course(tmp_path / "out/scheme.yaml", sandbox)
    bugs = len(course.plan.checks[1].bugs)
    assert bugs > 1 and f"the reference earns 2 / {2 + bugs}" in done.stdout
    thorough = "[is_big(n) for n in range(99)] == [False] * 6 + [True] * 93"
    works = [{"lab.py": model, "test_lab.py": tests.format(x)} for x in (thorough, "is_big")]
    assert [course.mark(work).checks[1].score for work in works] == [bugs, 0]


def test_a_function_that_writes_a_file_is_not_marked_on_what_it_prints(drafted):
    draft = drafted("""
        def save(n: int):
            with open("n.txt", "w") as file:
                file.write(str(n))
            print("Saved")
        def twice(n: int): return 2 * n
    """)
    assert set(draft.checks) == {"twice"}
    assert "`save` is not checked: it writes a file" in draft.notes
