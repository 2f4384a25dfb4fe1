"""A `pytest` check gives plain pytest's verdict, or else says while planning that it cannot."""

import pytest

from grader.core.errors import InputError

# Many of these tests ask only that the work does not do something.
CHECK = "- {id: a, marks: 1, pytest: checks.py, allow_hollow: true}"
HEAD = """import collections.abc, inspect, json, os, random, types
from unittest import mock
import pytest
def test_it(submission, capsys, monkeypatch):
    s = submission
    """
BAG = """class Bag:
    def __init__(self, items): self._items = list(items)
    def add(self, item): self._items.append(item)
    def items(self): return list(self._items)
"""
LEAKS, KEEPS = BAG.replace("list(self._items)", "self._items"), BAG.replace("list(items)", "items")
RAISES = "with pytest.raises({}) as caught: s.f()\n    assert {}"
OWN = "class A(Exception): pass\nclass B(KeyError): pass\nclass E(A, B): code = 7\n"

# The test's body, right work, and wrong work.
VERDICTS = {
    "prints": ("s.f(); assert not capsys.readouterr().out", "def f(): 1", "def f(): print(1)"),
    "prints-much": (
        "s.f(); assert capsys.readouterr() == ('a' * 5000 + '\\n', 'é\\n')",
        "import sys\ndef f(): print('a' * 5000); print('é', file=sys.stderr)",
        "def f(): print('a' * 5000)",
    ),
    "argument-unchanged": (
        "x = {'a': [{2}]}; s.f(x=x); assert x == {'a': [{2}]}",
        "def f(x): pass",
        "def f(x): x['a'][0].add(1)",
    ),
    "argument-changed-before-raising": (
        "x = [1]\n    with pytest.raises(ValueError): s.f(x)\n    assert x == [1, 0]",
        "def f(x): x.append(0); int('a')",
        "def f(x): x = x + [0]; int('a')",
    ),
    "new-list": ("x = [1]; assert s.f(x) is not x", "def f(x): return x[:]", "f = lambda x: x"),
    "deep-copy": (
        "x = [[1]]; s.f(x)[0][0] = 2; assert x == [[1]]",
        "from copy import deepcopy as f",
        "from copy import copy as f",
    ),
    "result-changed": ("b = s.Bag([1]); b.items().clear(); assert b.items() == [1]", BAG, LEAKS),
    "result-changes": ("b = s.Bag([]); x = b.items(); b.add(1); assert x == []", BAG, LEAKS),
    "argument-kept": ("x = []; s.Bag(x).add(1); assert x == []", BAG, KEEPS),
    "argument-changed-later": ("x = []; b = s.Bag(x); x += [1]; assert not b.items()", BAG, KEEPS),
    "same-object": (
        "n = s.N(); assert s.f(n) is n and s.f(len) is len and type(n) is s.N",
        "class N: pass\ndef f(x): return x",
        "class N: pass\nfrom copy import copy as f",
    ),
    "exception-type": (
        RAISES.format("ValueError", "type(caught.value) is ValueError"),
        "def f(): raise ValueError",
        "def f(): raise UnicodeError",
    ),
    "exception-args": (
        RAISES.format("KeyError", "caught.value.args == ('a', -1)"),
        "def f(): raise KeyError('a', -1)",
        "def f(): raise KeyError(str(('a', -1)))",
    ),
    "exception-of-the-library": (
        RAISES.format("json.JSONDecodeError", "caught.value.pos == 1"),
        "import json\ndef f(): json.loads('[')",
        "def f(): int('[')",
    ),
    "exception-of-their-own": (
        RAISES.format("s.B", "caught.value.code == 7 and not issubclass(s.A, s.B)"),
        OWN + "def f(): raise E",
        OWN + "def f(): raise A",
    ),
    "exit": (
        RAISES.format("SystemExit", "caught.value.code == 2"),
        "def f(): raise SystemExit(2)",
        "def f(): raise SystemExit(1)",
    ),
    "not-ctrl-c": ("s.f()", "def f(): pass", "def f(): raise KeyboardInterrupt"),
    "not-a-skip": ("s.f()", "def f(): pass", "import unittest\ndef f(): raise unittest.SkipTest"),
    "generator-is-lazy": (
        "g = s.f(); assert [next(g), next(g)] == [1, 1]",
        "def f():\n    yield from (1, 1)\n    while True: pass",
        "def f(): yield 1",
    ),
    "generator-is-no-list": ("assert s.f() == [1]", "f = lambda: [1]", "def f(): yield 1"),
    "generator-raises": (
        "assert list(s.f()) == []",
        "f = lambda: iter([])",
        "f = lambda: map(abs, 'a')",
    ),
    "generator-given": (
        "g = iter(range(9)); s.f(g); assert next(g) == 1",
        "def f(g): next(g)",
        "def f(g): list(g)[0]",
    ),
    "type": ("assert type(s.f()) == list", "f = lambda: [1]", "f = lambda: (1,)"),
    "not-type": ("assert type(s.f()) is not list", "f = lambda: (1,)", "f = lambda: [1]"),
    "is-generator": (
        "assert isinstance(s.f(), types.GeneratorType)",
        "def f(): yield",
        "f = lambda: iter([])",
    ),
    "is-sized": (
        "assert isinstance(s.C(), collections.abc.Sized)",
        "class C: __len__ = lambda _: 1",
        "class C: pass",
    ),
    "has-method": ("assert hasattr(s.C, '__len__')", "class C: __len__ = id", "class C: pass"),
    "docstring": ("assert inspect.getdoc(s.f) or s.f.__doc__", "def f(): 'Doc'", "def f(): 1"),
    "subclass": (
        "assert issubclass(s.B, s.A)",
        "class A: pass\nclass B(A): pass",
        "class A: pass\nclass B: pass",
    ),
    "not-subclass": ("assert not issubclass(s.A, list)", "class A: pass", "class A(list): pass"),
    "named-tuple": (
        "assert s.f().x == 1 and s.f() == [1, 2] and isinstance(s.f(), s.P)",
        "import collections\nP = collections.namedtuple('P', 'x y')\nf = lambda: P(1, 2)",
        "import collections\nP = collections.namedtuple('P', 'y x')\nf = lambda: P(1, 2)",
    ),
    "seed": (
        "random.seed(5); x = s.f(); random.seed(5); assert x == s.f() == random.random()",
        "from random import random as f",
        "import random\nf = random.Random().random",
    ),
    "odd-number": ("assert 1 / s.f()", "f = lambda: 1", "f = lambda: 0"),
    "odd-loop": ("for x in s.f(): pass\n    assert x", "f = lambda: [1]", "f = lambda: []"),
    "circular": ("assert s.f() != [1]", "f = lambda: []", "def f(): x = []; x += [x]; return x"),
    "vast": (
        "assert s.f() != [1]",
        "f = lambda: []",
        "def f():\n    x = [1] * 999\n    for _ in range(50): x = [x, x]\n    return x",
    ),
}


@pytest.mark.parametrize(("body", "right", "wrong"), VERDICTS.values(), ids=VERDICTS)
def test_right_work_passes_and_wrong_work_fails(course, caplog, body, right, wrong):
    lab = course(right, CHECK, files={"checks.py": HEAD + body})
    assert lab.check(wrong).status == "failed"
    assert not caplog.text


def test_a_changed_constant_does_not_spoil_later_tests(course):
    tests = """
        import pytest
        XS = [3, 1]
        @pytest.mark.parametrize("turn", range(3))
        def test_it(submission, turn):
            assert submission.f(XS) == 1
    """
    lab = course("f = min", CHECK, files={"checks.py": tests})
    assert lab.check("def f(xs): return xs.pop()").score == 1


def test_old_containers_are_let_go_and_can_be_sent_again(course):
    body = "x = list(range(3000))\n    for n in range(40): s.f([n] * 200); n % 9 or s.f(x)\n"
    tests = HEAD + body + "    assert len(x) == 3005"
    lab = course("def f(x): x.append(0)", CHECK, files={"checks.py": tests})
    assert lab.check("def f(x): pass").status == "failed"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("with mock.patch('builtins.print') as p: s.f(1); p.assert_not_called()", "builtins.print"),
        ("monkeypatch.setattr('time.sleep', abs); s.f(1)", "patches `time.sleep`"),
        ("monkeypatch.setattr('sys.stdin', None); s.f(1)", "patches `sys.stdin`"),
        ("with mock.patch.object(s, 'C'): s.f(1)", "replaces `submission.C`"),
        ("monkeypatch.setenv('MODE', 'a'); s.f(1)", "environment variable"),
        ("s.f([os.path.dirname(__file__) + '/out.txt'])", "passes the path"),
        ("s.f(collections.Counter('a'))", "passes a Counter"),
        ("assert s.C() != 3", "compares an object"),
        ("s.f(1)\ndef test_free(): pass", "`test_free` does not take"),
        ("s.f(1)\ntest_it.__weight__ = 3", "@weight"),
        ("import lab; s.f(lab.f(1))", "imports `lab`"),
    ],
)
def test_what_cannot_cross_is_warned_of(course, caplog, body, words):
    work = "def f(x): pass\nclass C: pass"
    course(work, CHECK, files={"checks.py": HEAD + body, "lab.py": work})
    assert words in caplog.text
    assert "scheme.yaml:7" in caplog.text
    assert "Use `suite`" in caplog.text


@pytest.mark.parametrize(
    ("tests", "files", "words"),
    [
        (HEAD + "with mock.patch('builtins.input', str): s.f()", {}, "patches `builtins.input`"),
        (HEAD + "s.f(__import__('pathlib').Path())", {}, "not plain data"),
        ("from lab import f\ndef test_it(): f", {}, "import `lab`"),
        ("def test_it(shelf): pass", {}, "fixture `shelf`.*no conftest.py"),
        (HEAD + "s.f\nimport lab\ndef test_b(): lab.f", {"lab.py": "f = 1"}, "import `lab`"),
    ],
)
def test_what_cannot_work_stops_planning(course, tests, files, words):
    with pytest.raises(InputError, match=f"(?s){words}.*Use `suite`"):
        course("def f(): input()", CHECK, files={"checks.py": tests, **files})


@pytest.mark.parametrize("tests", ["tests", "[tests/test_lab.py]", "tests/test_*.py"])
def test_a_folder_a_list_or_a_pattern_of_tests_is_led_to_suite(course, tests):
    check = f"- {{id: a, marks: 1, pytest: {tests}}}"
    with pytest.raises(InputError, match="Use `suite`"):
        course("def f(): pass", check, files={"tests/test_lab.py": "def test_it(): pass"})
