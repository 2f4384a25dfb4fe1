"""A test for a class: make one, use each method, and record what the model answer does."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from textwrap import indent
from typing import Any

from grader.authoring.init.draft_text import TESTS_FILE
from grader.authoring.init.extract_examples import doctests_in
from grader.authoring.init.model_answer import LIMITS, ModelAnswer, Parts, drawn, new_check
from grader.authoring.init.shapes import Shape, combinations, shapes_for, strategies_for
from grader.authoring.init.source import (
    Function,
    functions_in,
    name_of,
    names_in,
    parameters_of,
    raised_by,
)
from grader.checks.calls.values import plain
from grader.checks.scripted.exceptions import failure_of
from grader.checks.scripted.plan import PlannedScript
from grader.checks.scripted.proxies import Remote, RemoteIterator, SubmissionModule
from grader.checks.scripted.session import Interrupted, Session
from grader.core.values import wire
from grader.core.values.show import show
from grader.languages.python.analysis.scopes import bound_names
from grader.scheme.checks import CompareCheck, ScriptedCheck

_ROUNDS = 2
_MAX_TRIES = 30
_ROOMY, _SMALL = "1000", ("1", "0")
_ANOTHER = Shape("another")
_SCRIPT = PlannedScript(spec=new_check(ScriptedCheck, "draft"), limits=LIMITS)
# A doctest's lines run outside the sandbox, here and in the drafted test, so they get only these.
_HARMLESS = """abs all any bool dict enumerate filter float frozenset hasattr int isinstance iter
len list map max min next range repr reversed round set sorted str sum tuple zip""".split()
_OPERATORS = {
    "__add__": "+",
    "__sub__": "-",
    "__mul__": "*",
    "__truediv__": "/",
    "__eq__": "==",
    "__lt__": "<",
    "__le__": "<=",
    "__gt__": ">",
    "__ge__": ">=",
}
_FORMS = {
    "__str__": "str({0})",
    "__repr__": "repr({0})",
    "__len__": "len({0})",
    "__iter__": "list({0})",
    "__contains__": "({1} in {0})",
    "__getitem__": "{0}[{1}]",
    **{name: f"({{0}} {sign} {{1}})" for name, sign in _OPERATORS.items()},
}


def draft_class(node: ast.ClassDef, model: ModelAnswer, parts: Parts) -> None:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", node.name).lower()
    examples, (tour, refused) = _from_doctests(node, model), _best_tour(node, model)
    for method in refused:
        advice = f"add one to {TESTS_FILE}"
        parts.notes.append(f"No call of `{node.name}.{method}` that succeeds was found: {advice}.")
    if _asserts(examples):
        _add_test(parts, f"{name}-examples", f"`{node.name}` on the examples", 1, examples)
    if _asserts(tour):
        _add_test(parts, name, f"`{node.name}`", 2, tour)
    else:
        parts.notes.append(f"No way to use `{node.name}` was found: give it a `pytest` check.")


def _best_tour(node: ast.ClassDef, model: ModelAnswer) -> tuple[list[str], list[str]]:
    """Returns a test's lines, and the methods that never succeed in it, which are fewest."""
    tours = []
    for roomy in False, True:
        tour = _Tour(node, model, roomy)
        tours.append((tour.lines(), [name for name, done in tour.succeeded.items() if not done]))
        if not tours[-1][1]:
            break
    return min(tours, key=lambda found: (not found[0], len(found[1])))


def _asserts(lines: list[str]) -> bool:
    return any(line.startswith(("assert ", "with ")) for line in lines)


def _add_test(parts: Parts, check: str, title: str, marks: int, lines: list[str]) -> None:
    test = f"test_{check.replace('-', '_')}"
    parts.tests.append(f"def {test}(submission):\n" + indent("\n".join(lines), "    "))
    parts.checks.append(
        new_check(ScriptedCheck, check, title=title, marks=marks, pytest=f"{TESTS_FILE}::{test}")
    )


class _Script:
    """Lines of a test. One is kept only once the model answer has got through it."""

    def __init__(self, model: ModelAnswer) -> None:
        self.model = model
        self.steps: list[str] = []
        self.lines: list[str] = []

    def result_of(self, step: str) -> Any:
        """Runs a step after those so far, in a new worker. An exception is returned, not raised."""
        session = Session(_SCRIPT, self.model.build, True)
        harmless = {name: getattr(builtins, name) for name in _HARMLESS}
        names = {"submission": SubmissionModule(session), "__builtins__": harmless}
        session.in_test = False  # What the model answer prints is not for the terminal.
        try:
            for earlier in self.steps:
                with suppress(Exception):
                    exec(earlier, names)
            if isinstance(ast.parse(step).body[0], ast.Expr):
                return eval(step, names)
            return exec(step, names)
        except (Exception, SystemExit, Interrupted) as error:
            return error
        finally:
            session.close()

    def add(self, step: str, raises: tuple[str, ...] = ()) -> bool:
        result = self.result_of(step)
        if isinstance(result, BaseException):
            kind = type(result).__name__
            if not failure_of(result) or kind not in raises:
                return False
            own = any(kind in bound_names(node) for node in self.model.tree.body)
            name = f"submission.{kind}" if own else kind
            line = f"with pytest.raises({name}):\n    {step}"
        elif _is_plain(result) and result is not None and result == self.result_of(step):
            line = f"assert {step} {_expectation(result)}"
        else:
            line = step
        self.steps.append(step)
        self.lines.append(line)
        return True


def _is_plain(value: Any) -> bool:
    try:
        wire.encode(value)
    except wire.WireError:
        return False
    return len(show(value)) < 500 and not re.search(r" at 0x|Fraction\(|Decimal\(", show(value))


def _expectation(value: Any) -> str:
    if isinstance(value, bool):
        return f"is {value}"
    return f"== {_approximately(value)}"


def _approximately(value: Any) -> str:
    """Writes the value with each float wrapped, because `pytest.approx` refuses nested data."""
    if isinstance(value, dict):
        entries = (f"{show(key)}: {_approximately(item)}" for key, item in value.items())
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_approximately, value))}]"
    if isinstance(value, tuple):
        items = ", ".join(map(_approximately, value))
        return f"({items},)" if len(value) == 1 else f"({items})"
    return f"pytest.approx({show(value)})" if isinstance(value, float) else show(value)


def _from_doctests(node: ast.ClassDef, model: ModelAnswer) -> list[str]:
    own = set(map(name_of, model.tree.body))
    script = _Script(model)

    class Qualify(ast.NodeTransformer):
        def visit_Name(self, name: ast.Name) -> ast.expr:
            return ast.Attribute(ast.Name("submission"), name.id) if name.id in own else name

    for example in doctests_in(node):
        with suppress(SyntaxError):
            match ast.parse(example.source).body:
                case [ast.Expr(ast.Call(func=ast.Name(id="print"), args=[shown]))]:
                    script.add(f"str({ast.unparse(Qualify().visit(shown))})")
                case [ast.Expr() | ast.Assign() as statement]:
                    script.add(ast.unparse(Qualify().visit(statement)), raised_by(model.tree))
    return script.lines


def _changes_state(method: Function) -> bool:
    """Returns True if the method assigns to something, or calls a method for its effect."""
    return method.name != "__init__" and any(
        isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        or (isinstance(node, ast.Attribute) and hasattr(list, node.attr))
        for node in ast.walk(method)
    )


class _Tour:
    def __init__(self, node: ast.ClassDef, model: ModelAnswer, roomy: bool) -> None:
        """With `roomy`, the constructor's numbers are large, in case they are capacities."""
        self.roomy = roomy
        self.succeeded: dict[str, bool] = {}
        self.refusals: set[str] = set()
        self.used: dict[str, None] = {}
        """The values that calls have been given, which a later call may need to name."""
        self.node, self.tree, self.script = node, model.tree, _Script(model)
        self.methods: dict[str, Function] = {}
        classes = {
            other.name: other for other in model.tree.body if isinstance(other, ast.ClassDef)
        }
        lineage = [node]
        for ancestor in lineage:
            bases = [classes.get(ast.unparse(base)) for base in ancestor.bases]
            lineage += [base for base in bases if base and base not in lineage]
        for ancestor in reversed(lineage):
            self.methods |= functions_in(ancestor)
        self.fields = [
            ast.arg(line.target.id, line.annotation)
            for ancestor in reversed(lineage)
            for line in ancestor.body
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name)
        ]
        self.attributes = dict.fromkeys(field.arg for field in self.fields)
        self._find_attributes()
        self.turn = 0

    def _find_attributes(self) -> None:
        """Finds the attributes that hold the constructor's arguments. Others may be private."""
        constructor = self.methods.get("__init__")
        given = (
            {parameter.arg for parameter in parameters_of(constructor)} if constructor else set()
        )
        for method in self.methods.values():
            for node in ast.walk(method):
                if isinstance(node, ast.Attribute) and node.attr in given:
                    self.attributes[node.attr] = None
        for name, method in list(self.methods.items()):
            if any(re.search("property|setter", ast.unparse(d)) for d in method.decorator_list):
                self.attributes[name] = None
                del self.methods[name]

    def lines(self) -> list[str]:
        if not self.construct("first"):
            return []
        if any(
            _ANOTHER in guesses
            for method in self.methods.values()
            for guesses in self.shapes(method)
        ):
            self.construct("second")
        self.read("first")
        public = {name: method for name, method in self.methods.items() if not name.startswith("_")}
        # Filled a little first, so that a stack differs from a queue.
        for method in public.values():
            if _changes_state(method) and self.shapes(method):
                for _ in range(2):
                    self.use(method)
        for _ in range(_ROUNDS if any(map(_changes_state, self.methods.values())) else 1):
            for name, method in self.methods.items():
                if name in _FORMS or name in public:
                    self.use(method)
            self.read("first")
        return self.script.lines

    def construct(self, variable: str) -> bool:
        constructor = self.methods.get("__init__")
        if constructor is None:  # As a dataclass would write it.
            constructor = functions_in(ast.parse("def __init__(self): pass"))["__init__"]
            constructor.args.args += self.fields
        for values in self.arguments(constructor, with_defaults=True):
            if self.roomy:
                values = [_ROOMY if re.fullmatch(r"[\d.]+", text) else text for text in values]
            if self.script.add(f"{variable} = submission.{self.node.name}({', '.join(values)})"):
                self.used |= dict.fromkeys(values)
                return True
        return False

    def read(self, variable: str) -> None:
        for name in self.attributes:
            step = f"{variable}.{name}"
            result = self.script.result_of(step)
            if not name.startswith("_") and result is not None and _is_plain(result):
                self.script.add(step)

    def use(self, method: Function) -> None:
        form = _FORMS.get(method.name, f"{{0}}.{method.name}({{1}})")
        self.succeeded.setdefault(method.name, False)
        for values in self.attempts(method):
            step = form.format("first", ", ".join(values))
            result = self.script.result_of(step)
            if isinstance(result, BaseException):
                # One refusal is worth checking, but it says nothing of what the method does.
                if method.name not in self.refusals and self.script.add(step, raised_by(method)):
                    self.refusals.add(method.name)
                continue
            if isinstance(result, RemoteIterator):
                self.script.add(f"[item for _, item in zip(range(10), {step})]")
            elif isinstance(result, Remote):
                self.script.add(f"result = {step}")
                self.read("result")
            else:
                self.script.add(step)
            self.used |= dict.fromkeys(values)
            self.succeeded[method.name] = True
            return

    def attempts(self, method: Function) -> Iterator[Sequence[str]]:
        """Yields a first guess at the arguments, then values used before, then other guesses."""
        guesses = self.arguments(method)
        yield from islice(guesses, 2)
        if count := len(self.shapes(method)):
            pool = list(dict.fromkeys([*list(self.used)[::-1][:6], *_SMALL]))
            every = islice(product(pool, repeat=count), 1000)
            # A name that it knows and a small amount is what most often works.
            yield from sorted(every, key=lambda values: count > 1 and values[-1] != "1")[
                :_MAX_TRIES
            ]
        yield from guesses

    def shapes(self, method: Function, with_defaults: bool = False) -> list[list[Shape]]:
        static = any("staticmethod" in names_in(decorator) for decorator in method.decorator_list)
        parameters = parameters_of(method)[0 if static else 1 :]
        defaults = method.args.defaults
        if defaults and not (with_defaults and all(ast.unparse(d) != "None" for d in defaults)):
            parameters = parameters[: -len(defaults)]
        return [self.shapes_of(parameter, method) for parameter in parameters]

    def shapes_of(self, parameter: ast.arg, method: Function) -> list[Shape]:
        hint = ast.unparse(parameter.annotation) if parameter.annotation else ""
        reads = [
            node.attr
            for node in ast.walk(method)
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == parameter.arg
        ]
        like_it = self.node.name in hint or parameter.arg == "other"
        like_it |= any(name in self.attributes for name in reads)
        shapes = shapes_for(parameter, method, (), self.tree)
        return [_ANOTHER, *shapes] if like_it else shapes

    def arguments(self, method: Function, with_defaults: bool = False) -> Iterator[list[str]]:
        for shapes in combinations(self.shapes(method, with_defaults)):
            for narrow in False, True:
                yield [self.value(shape, narrow) for shape in shapes]

    def value(self, shape: Shape, narrow: bool) -> str:
        if shape is _ANOTHER:
            return "second"
        ladder = strategies_for(shape)
        code = ladder[-1] if narrow else ladder[len(ladder) // 2]
        calls = drawn(
            f"st.tuples({code})", new_check(CompareCheck, "draft", compare="draft", cases=12)
        )
        # A different draw each time, and never the first, which is always zero or empty.
        self.turn += 5
        return show(plain(calls[-1 - self.turn % max(len(calls) - 1, 1)].args[0]))
