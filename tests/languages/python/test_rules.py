"""`forbid` and `require`, on the function `f` and whatever it reaches."""

from textwrap import dedent

import pytest

from grader.core.errors import InputError
from grader.languages.python.analysis.call_graph import CallGraph
from grader.languages.python.loading.module import compile_module
from grader.languages.python.rules.violations import inspect


def violations(source, forbid=(), require=(), **others):
    texts = {"lab": source, **others}
    modules = {n: compile_module(f"{n}.py", dedent(t), frozenset()) for n, t in texts.items()}
    assert not modules["lab"].broken
    return inspect(CallGraph(modules, "lab"), "f", forbid, require)


def body(text):
    return "def f(xs, n):\n    " + text.replace("\n", "\n    ")


@pytest.mark.parametrize(
    "text",
    [
        *("xs[0] = 1", "xs.a = 1", "a, xs[0] = 1, 2", "del xs[0]", "n += 1", "global g", "n = 2"),
        *("a = 1; a = 2", "xs.append(1)", "xs.sort()", "list.sort(xs)", "(n := 2)", "g = xs.pop"),
        "for n in xs: pass",
        "t = 0\n[t := t + x for x in xs]",
        "return [[n := x for x in row] for row in xs]",
        "return sum(x for x in xs if (n := n - 1))",
        "return [(t := t + x if i else x) for i, x in enumerate(xs)]",
        "return (lambda t: [t := x for x in xs])(0)",
        "return (a := 1), (a := 2)",
        "from operator import methodcaller; methodcaller('sort')(xs)",
        "import decimal; xs.add(n)",
        "return xs.add(n)",
        "import heapq as h; h.heappush(xs, 1)",
        "from random import shuffle; shuffle(xs)",
        "return (lambda: xs.clear())()",
        "best = 0\nfor x in xs: best = x",
        "if n: a = 1\na = 2",
        "def g():\n  nonlocal n\ng()",
        "for i, x in enumerate(xs):\n  if i: t = t + x\n  else: t = x",
    ],
)
def test_mutation_is_found(text):
    assert violations(body(text), ["mutation"])


@pytest.mark.parametrize(
    "text",
    [
        "ys = [x for x in xs]; return sorted(ys) + [n for n in xs]",
        "'xs.append(1)'  # n += 1",
        "if n: a = 1\nelif xs: a = 2\nelse: a = 3",
        "if n:\n  a = 1\n  return a\na = 2",
        "for x in xs: y = x\nfor x in xs: y = x",
        "while (a := n): pass",
        "return [y for x in xs if (y := n(x))] + [y for x in xs if (y := x)]",
        "return [(a := 1) if n else (a := 2)]",
        "return [(lambda: (n := 1))() for x in xs]",
        "return (m := [m for m in xs])",
        "try: a = n()\nexcept ValueError: a = 0",
        "match n:\n  case [a]: b = a\n  case a: b = a",
        "_, _, a = xs",
        "a: int\na = 1",
        "import operator; return operator.add(1, n)",
        "def unused(): xs.append(1)",
        "def g(n):\n  a = n\na = g(1)",
    ],
)
def test_this_is_not_mutation(text):
    assert violations(body(text), ["mutation"]) == []


@pytest.mark.parametrize(
    ("source", "rule", "found"),
    [
        ("def f(xs): return sorted(xs)", "sorted", True),
        ("def f(xs): xs.sort()", "sort", True),
        ("def f(xs): xs.sort()", "list.sort", True),
        ("s = sorted\ndef f(xs): return s(xs)", "sorted", True),
        ("import builtins\ndef f(xs): return builtins.sorted(xs)", "sorted", True),
        ("def f(xs, sorted=sorted): return sorted(xs)", "sorted", True),
        ("def sort(xs): pass\ndef f(xs): return sort(xs)", "sort", False),
        ("def f(xs):\n  def sorted(xs): pass\n  return sorted(xs)", "sorted", False),
        ("class A:\n  def sort(self): pass\ndef f(xs): A().sort()", "sort", False),
        ("def f(xs):\n  max = 0\n  return max", "max", False),
        ("def f(xs: list) -> list: pass", "list", False),
        ("from itertools import product as p\ndef f(): p()", "itertools", True),
        ("from itertools import *\ndef f(): product()", "itertools.product", True),
        ("from math import *\nfrom itertools import *\ndef f(): sqrt(2)", "itertools", False),
        ("from math import *\nfrom itertools import *\ndef f(): sqrt(2)", "math.sqrt", True),
        ("from math import *\nfrom cmath import *\ndef f(): sqrt(2)", "math", False),
        ("from numpy import *\nfrom math import *\ndef f(): zeros(2)", "numpy", True),
        ("from heapq import *\nfrom turtle import *\ndef f(xs): heappop(xs)", "mutation", True),
        ("import itertools\ndef g(): itertools.chain()\ndef f(): pass", "itertools", False),
        ("from math import factorial as f", "math", True),
        ("def g():\n  while 0: pass\ndef f(): return map(g, [])", "loops", True),
        ("def g():\n  while 0: pass\ndef f(g): return g()", "loops", False),
        ("def f():\n  while 0: pass\ndef f(): pass", "loops", False),
        ("class A:\n  def go(s):\n    while 0: pass\ndef f(): A().go()", "loops", True),
        ("class A:\n  def go(s):\n    while 0: pass\ndef f(): A()", "loops", False),
        ("class A:\n  def __len__(s):\n    while 0: pass\ndef f(): len(A())", "loops", True),
        ("class A:\n  def index(s):\n    while 0: pass\ndef f(xs): xs.index(1)", "loops", False),
        ("class A:\n  def sort(s): pass\ndef f(xs): xs.sort()", "sort", True),
        ("class R:\n  max: int\ndef f(r): return r.max", "max", False),
        ("P = namedtuple('P', 'add b')\ndef f(p): return p.add", "mutation", False),
        ("def f(xs): return sum(xs)\nif __name__ == '__main__':\n  sum = 0", "sum", True),
        ("def g():\n  while 0: pass\ndef f(): pass\nif 0:\n  f = g()", "loops", False),
        ("def f(n):\n  go = lambda k: go(k)\n  return go(n)", "recursion", True),
        ("def f():\n  def go(): map(go, [])\n  go()", "recursion", True),
        ("class f:\n  def __init__(self): f()", "recursion", True),
        ("def f(): f.calls += 1", "recursion", False),
        ("def f(): print(f)", "recursion", False),
        ("def f(): print(f())", "recursion", True),
        ("def f(): print(*map(f, []))", "recursion", True),
        ("def f(g): return f'{f}' if g == f else str(f)", "recursion", False),
        ("def print(g): g()\ndef f(): print(f)", "recursion", True),
        ("def f():\n  def go(): print(go)\n  go()", "recursion", False),
        ("def g():\n  while 0: pass\ndef f(): print(g)", "loops", False),
        ("T = [n for n in ()]\ndef f(): print(T)", "comprehensions", True),
        ("import operator as o\ndef f(xs): o.methodcaller('sort')(xs)", "sort", True),
        ("import operator as o\ndef f(xs): o.methodcaller('copy')(xs)", "sort", False),
        ("def f(): pass\nf = cache(f)", "recursion", False),
        ("T = []\nT = T + [1]\ndef f(): return T", "recursion", False),
        ("f = lambda xs: [x for x in xs]", "loops", False),
        ("f = lambda xs: [x for x in xs]", "comprehensions", True),
        ("def f(n): return f(n)", "recursion", True),
        ("def g(): h()\ndef h(): g()\ndef f(): g()", "recursion", True),
        ("def f():\n  def go(): go()\n  go()", "recursion", True),
        ("class f:\n  def go(self): self.go()", "recursion", True),
        ("class f:\n  def pop(self): return self.items.pop(), f()", "recursion", False),
        ("def g(): pass\ndef f(): g(), g()", "recursion", False),
        ("class f:\n  def height(self): return self.left.height()", "recursion", True),
        ("def f():\n  def go(): [go() for _ in ()]\n  go()", "recursion", True),
        ("def f():\n  def go(): [go() for go in ()]\n  go()", "recursion", False),
        ("def f():\n  def go(go): go()\n  go(f.x)", "recursion", False),
        ("def f():\n  def go(): go.calls += 1\n  go()", "recursion", False),
    ],
)
def test_names_and_named_rules(source, rule, found):
    assert bool(violations(source, [rule])) is found


@pytest.mark.parametrize(
    "start", ["from util import g", "from util import *", "import util as u\ng = u.g"]
)
def test_helpers_are_followed_into_other_files(start):
    [found] = violations(f"{start}\ndef f(): g()", ["mutation"], util="def g(xs):\n  xs.pop()")
    assert (found.place.file, found.place.line) == ("util.py", 2)
    assert "`f` reaches `g`, which changes a value in place with `pop`" in found.message


@pytest.mark.parametrize("middle", ["from work import *", "from work import f"])
def test_a_star_import_passes_on_what_its_module_imported(middle):
    work = "from lab import *\ndef f():\n  while 0: pass"
    [found] = violations("from middle import *", ["loops"], middle=middle, work=work)
    assert (found.place.file, found.place.line) == ("work.py", 3)


@pytest.mark.parametrize(
    ("text", "satisfied"),
    [
        ("return first(xs)", True),
        ("return helper()", True),
        ("return xs  # first(xs)", False),
        ("first\nreturn xs", False),
        ("first = len\nreturn first(xs)", False),
        ("def unused(): first(xs)", False),
    ],
)
def test_a_required_call(text, satisfied):
    source = "def first(xs): pass\ndef helper(): return first([])\n" + body(text)
    assert (violations(source, require=["first"]) == []) is satisfied


def test_a_call_on_another_object_gets_the_benefit_of_the_doubt():
    tree = "class f:\n  def insert(self, v): self.left.insert(v)"
    assert violations(tree, require=["recursion"]) == violations(tree, ["recursion"]) == []
    assert violations("K = 1\nK = K + 1\ndef f(): return K", require=["recursion"])


@pytest.mark.parametrize("index", range(8))
def test_inner_functions_of_one_name_are_all_read(index):
    bodies = ["go()" if number == index else "pass" for number in range(8)]
    source = body("".join(f"if n:\n  def go(): {text}\n" for text in bodies) + "go()")
    assert [found.place.line for found in violations(source, ["recursion"])] == [3 + 2 * index]


def test_inner_functions_of_one_name_in_two_scopes_are_kept_apart():
    source = body("def a():\n  def go(): b()\n  go()\ndef b():\n  def go(): pass\n  go()\na()")
    assert violations(source, ["recursion"]) == []
    assert violations(source, require=["recursion"])
    assert violations(source.replace("pass", "a()"), ["recursion"])


@pytest.mark.parametrize("method", ["is_empty", "popleft"])
def test_a_method_that_passes_the_work_to_another_class_is_not_recursive(method):
    stack = "class Stack:\n  def is_empty(self): pass\n"
    queue = "class f:\n  def __init__(self): self.s = Stack()\n  def M(self): self.s.M()"
    assert violations(stack + queue.replace("M", method), ["recursion"]) == []


def test_recursive_calls_are_given_once_each_and_in_order():
    source = body("def go():\n" + "  go(), go()\n" * 8 + "go()")
    assert [found.place.line for found in violations(source, ["recursion"])] == [*range(3, 11)]


def test_a_check_can_be_rules_alone(course):
    lab = course(
        "def f(n): return n and f(0)", "- {id: a, marks: 1, function: f, require: recursion}"
    )
    works = "def f(n): return f(n)", "def f(n): return n", "def g(n): return g(n)"
    assert [lab.check(work).score for work in works] == [1, 0, 0]


def test_source_that_is_slow_to_analyse_cannot_hold_up_the_class(course, monkeypatch):
    lab = course("def f(): pass", "- {id: a, marks: 1, function: f, forbid: recursion}")
    monkeypatch.setattr("grader.languages.timeout.ANALYSIS_SECONDS", 0.5)
    chain = "".join(f"def g{n}(): g{n + 1}()\n" for n in range(5000))
    result = lab.mark(f"{chain}def f(): g0()")
    assert (result.score, "Reading the source took more" in result.reason) == (None, True)


def test_a_broken_rule_gets_no_hint_about_the_answer(course):
    lab = course(
        "def f(): return 1", "- {id: a, marks: 1, examples: [f()], forbid: len, hint: One.}"
    )
    assert [lab.check(f"def f(): return {x}").hint for x in ("len('a')", "2")] == ["", "One."]


SORTS = "def g(xs): return sorted(xs)\n"
HONEST = "def h(xs): return [min(xs), max(xs)]\n"
WRAPPER = "class L:\n  def __init__(self, x): self.x = x\n  def sort(self):\n"


@pytest.mark.parametrize(
    ("work", "score"),
    [
        (SORTS + "T = {}\nT['a'] = g\ndef f(xs): return T['a'](xs)", 0),
        (SORTS + HONEST + "T = {}\nT['a'] = g\nT['b'] = h\ndef f(xs): return T['b'](xs)", 1),
        ("T = []\nT.append(lambda xs: sorted(xs))\ndef f(xs): return T[0](xs)", 0),
        ("T = []\n@T.append\n" + SORTS + "def f(xs): return T[0](xs)", 0),
        (SORTS + "def f(xs): return globals()['g'](xs)", 0),
        ("def f(xs):\n  getattr(xs, 'sort')()\n  return xs", 0),
        ("def f(xs): return eval('sorted(xs)')", 0),
        (WRAPPER + "    self.x.sort()\n    return self.x\ndef f(xs): return L(xs).sort()", 0),
        (WRAPPER + "    return self.x[::-1]\ndef f(xs): return L(xs).sort()", 1),
        (
            WRAPPER + "    return self.x[::-1]\n  def __repr__(self): return str(sorted(self.x))\n"
            "def f(xs): return L(xs).sort()",
            1,
        ),
        (SORTS + HONEST + "def f(xs): return g(xs)\nf = h", 1),
        (HONEST + "f = h\nif __name__ == '__main__':\n  f = sorted", 1),
        ({"lab.py": "def f(xs): pass\nfrom m import *", "m.py": SORTS + "f = g"}, 0),
        ({"lab.py": "def f(xs): sorted(xs)\nfrom m import h as f", "m.py": HONEST}, 1),
    ],
)
def test_what_runs_decides_where_the_source_cannot(course, work, score):
    checks = "- {id: a, marks: 1, examples: ['f([2, 1])'], forbid: [sort, sorted]}"
    result = course("def f(xs): return sorted(xs)", checks).mark(work)
    assert (result.score, result.checks[0].cases_passed, result.flags) == (score, 1, ())


@pytest.mark.parametrize(
    ("work", "score"),
    [
        ("class F:\n  def __call__(me, n): return n and 1 + me(n - 1)\nf = F()", 1),
        ("T = {}\ndef f(n): return n and 1 + T['f'](n - 1)\nT['f'] = f", 1),
        ("f = lambda n: (lambda go: go(n, go))(lambda k, go: k and 1 + go(k - 1, go))", 1),
        ("def d(g): return lambda *a: g(*a)\n@d\ndef g(n): return n\n@d\ndef f(n): return g(n)", 0),
        ("def g(n): return n and g(n - 1)\nT = {}\nT['g'] = g\ndef f(n): return n", 0),
    ],
)
def test_recursion_counts_however_it_is_reached(course, work, score):
    checks = "- {id: a, marks: 1, examples: [f(3)], require: recursion}"
    assert course("def f(n): return n", checks).mark(work).score == score


def test_a_doubt_that_cannot_be_watched_is_flagged_and_costs_nothing(course):
    lab = course("def f(xs): pass", "- {id: a, marks: 1, function: f, forbid: sorted}")
    result = lab.mark(SORTS + "T = {}\nT['a'] = g\ndef f(xs): return T['a'](xs)")
    assert (result.score, "may be broken" in result.flags[0]) == (1, True)


@pytest.mark.parametrize(
    ("text", "is_broken"),
    [
        ("return xs\nreturn sorted(xs)", False),
        ("if False: print(sorted(xs))", False),
        ("if n.sort and not n.sorted: pass", False),
        ("if n: return xs\nreturn sorted(xs)", True),
        ("if False: pass\nelse: xs.sort()", True),
        ("if not xs.sort(): pass", True),
    ],
)
def test_dead_code_and_options_break_no_rule(text, is_broken):
    assert bool(violations(body(text), ["sort", "sorted"])) is is_broken


def test_dead_code_meets_no_requirement():
    assert violations(body("return xs\nf(xs, n)"), require=["recursion"])


@pytest.mark.parametrize(
    "text",
    [
        *("f", "print(f)", "if f: pass", "def go(): go\ngo()", "g = f", "g = {1: [f]}"),
        *("f.n = getattr(f, 'n', 0)", "g = lambda: f(xs, n)", "n.debug('%s', f)"),
        "import logging; logging.log(1, '%s', f)",
    ],
)
def test_naming_a_function_is_plainly_not_recursion(text):
    assert [found.certain for found in violations(body(text), require=["recursion"])] == [True]
    assert violations(body(text), ["recursion"]) == []


@pytest.mark.parametrize(
    "source",
    [
        "def f(n):\n  g = f\n  return g(n)",
        "def f(n): return g(n)\ng = f",
        "def f(xs): return max(xs, key=f)",
        "def f(xs): return list(map(lambda x: f(x), xs))",
        "class f:\n  @property\n  def size(self): return self.size",
    ],
)
def test_a_call_by_another_route_is_plainly_recursion(source):
    assert [found.certain for found in violations(source, ["recursion"])][:1] == [True]
    assert violations(source, require=["recursion"]) == []


LOOP = "\n    return len(range(n))"
COUNT = "def f(n): return n and 1 + f(n - 1)"
DECOY = f"def f(n):\n    if n < 0: return f(-n){LOOP}\n"


@pytest.mark.parametrize(
    ("work", "recurses"),
    [
        (f"def keep(g): pass\ndef f(n):\n    keep(f){LOOP}", False),
        (f"def f(n):\n    table = [lambda: f(n)]\n    n = n * len(table){LOOP}", False),
        ("def call(g, n): return g(n)\ndef f(n): return n and 1 + call(f, n - 1)", True),
        ("def f(n): return n and 1 + [f][0](n - 1)", True),
    ],
)
def test_whether_a_stored_function_is_called_is_watched(course, work, recurses):
    checks = """
        - {id: a, marks: 1, examples: [f(2)], require: recursion}
        - {id: b, marks: 1, examples: [f(2)], forbid: recursion}
    """
    result = course(COUNT, checks).mark(work)
    assert ([c.score for c in result.checks], result.flags) == ([recurses, not recurses], ())


def test_a_required_call_must_happen_where_the_cases_call_for_it(course):
    checks = """
        - {id: deep, marks: 1, examples: [f(5)], require: recursion}
        - {id: shallow, marks: 1, examples: [f(1)], require: recursion}
    """
    lab = course(COUNT, checks)
    sooner = "def f(n): return n if n < 3 else 1 + f(n - 1)"
    cached = f"from functools import cache\n@cache\n{COUNT}\nf(9)"
    marks = [[check.score for check in lab.mark(work).checks] for work in (DECOY, sooner, cached)]
    assert marks == [[0, 1], [1, 1], [1, 1]]


def test_code_at_the_top_level_hides_no_dead_call_and_may_fill_a_cache(course):
    lab = course(COUNT, "- {id: a, marks: 1, examples: [f(5)], require: recursion}")
    endings = "print(f(3))", "tried = [f(1)]", "if __name__ == '__main__': n = input(); f(int(n))"
    assert [lab.check(DECOY + ending).score for ending in endings] == [0, 0, 0]
    memo = "memo = {0: 0}\ndef f(n):\n    if n not in memo: memo[n] = 1 + f(n - 1)\n"
    assert lab.check(memo + "    return memo[n]\nprint(f(9))").score == 1
    warmed = f"from functools import cache\n{COUNT}\nf = cache(f)\nfor n in range(9): f(n)"
    assert lab.check(warmed).score == 1


CACHE = "from functools import cache\n@cache\n"
MEMO = (
    "memo = {0: 0}\ndef f(n):\n    if n not in memo: memo[n] = f(n - 1) + 1\n    return memo[n]\n"
)
TRAMPOLINE = """
def step(n, total): return (lambda: step(n - 1, total + 1)) if n else total
def f(n):
    result = step(n, 0)
    while callable(result): result = result()
    return result
"""
FILLS_CACHE = """
from functools import cache
def f(n):
    @cache
    def count(k): return count(k - 1) + 1 if k else 0
    return [count(k) for k in range(n + 1)][-1]
"""


@pytest.mark.parametrize(
    ("work", "score", "flags"),
    [
        (f"class Unused: pass\n{DECOY}", 0, 0),
        (f"{CACHE}{DECOY}if __name__ == '__main__': print(f(3))", 0, 0),
        (f"def logged(g): return lambda n: g(n)\n@logged\n{DECOY}", 0, 0),
        (f"{CACHE}{COUNT}", 1, 0),
        (f"{CACHE}{DECOY}print(f(9))", 1, 1),
        (f"{MEMO}class Table: last = f(9)", 1, 1),
        (f"{MEMO}def show(last=f(9)): pass", 1, 1),
        (FILLS_CACHE, 1, 0),
        (TRAMPOLINE, 1, 0),
    ],
)
def test_a_class_or_a_decorator_hides_no_dead_call(course, work, score, flags):
    # In this order, each case finds the one before it in the cache.
    checks = "- {id: a, marks: 1, examples: [f(0), f(1), f(2), f(3), f(4)], require: recursion}"
    result = course(COUNT, checks).mark(work)
    assert (result.score, len(result.flags)) == (score, flags)


@pytest.mark.slow
def test_a_required_call_must_happen_where_staffs_tests_call_for_it(course):
    tests = """
        def test_deep(submission): assert submission.f(5) == 5
        def test_shallow(submission): assert submission.f(1) == 1
    """
    checks = """
        - {id: deep, marks: 1, pytest: "t.py::test_deep", require: recursion}
        - {id: shallow, marks: 1, pytest: "t.py::test_shallow", require: recursion}
    """
    lab = course(COUNT, checks, files={"t.py": tests})
    results = map(lab.mark, [DECOY, COUNT, f"{CACHE}{COUNT}\nf(4)", f"{MEMO}f(9)"])
    marks = [([check.score for check in result.checks], len(result.flags)) for result in results]
    assert marks == [([0, 1], 0), ([1, 1], 0), ([1, 1], 0), ([1, 1], 1)]


NUMPY_MODEL = "import numpy as np\ndef f(): return int(np.sum([1]))"


def test_a_rule_may_name_anything_that_could_be_found(course):
    names = """sorted, list.sort, deepcopy, most_common, os.path.join, path.join, datetime.now,
        xml.etree.ElementTree.parse, argsort, numpy.linalg.inv, sympy.solve, var, units.convert"""
    check = f"- {{id: a, marks: 1, examples: [f()], forbid: [{' '.join(names.split())}]}}"
    lab = course(NUMPY_MODEL, check, "provide: [units.py]", {"units.py": "def convert(): pass"})
    assert lab.check("def f(): return 1").score == 1


@pytest.mark.parametrize(
    ("rule", "advice"),
    [
        ("forbid: sortd", "`sorted`?"),
        ("forbid: Sorted", "`sorted`?"),
        ("forbid: list.srot", "`list.sort`?"),
        ("forbid: itertool.product", "`itertools.product`?"),
        ("require: itertools.prodcut", "`itertools.product`?"),
        ("forbid: np.sort", "`numpy.sort`?"),
        ("forbid: mutaton", "`mutation`?"),
        ("forbid: qqqzzz", "Name a built-in"),
    ],
)
def test_a_rule_that_names_nothing_known_is_refused(course, rule, advice):
    with pytest.raises(InputError) as refusal:
        course(NUMPY_MODEL, f"- {{id: a, marks: 1, examples: [f()], {rule}}}")
    assert advice in refusal.value.suggestion


@pytest.mark.parametrize(
    ("text", "score"),
    [
        ("int(Decimal(x).rotate(0))", 1),
        ("int(getcontext().subtract(getcontext().add(x, 1), 1))", 1),
        ("deque([x]).rotate(1) or x", 0),
        ("set().add(Decimal(x).rotate(0)) or x", 0),
    ],
)
def test_decimal_arithmetic_is_not_mutation(course, text, score):
    lab = course("def f(x): return x", "- {id: a, marks: 1, examples: [f(1)], forbid: mutation}")
    imports = "from collections import deque\nfrom decimal import *\n"
    result = lab.mark(f"{imports}def f(x): return {text}")
    assert (result.score, result.checks[0].cases_passed, result.flags) == (score, 1, ())


def test_a_provided_class_may_add_without_mutation(course):
    bag = """
        class Bag:
            def __init__(self, items=()): self.items = items
            def add(self, item): return Bag((*self.items, item))
    """
    checks = "- {id: a, marks: 1, examples: [f(1)], forbid: [mutation]}"
    lab = course("def f(x): return [x]", checks, "provide: [bag.py]", {"bag.py": bag})
    bodies = "Bag().add(x).items", "set().add(x) or [x]"
    results = [lab.mark(f"from bag import Bag\ndef f(x): return {text}") for text in bodies]
    assert [(result.score, result.flags) for result in results] == [(1, ()), (0, ())]
