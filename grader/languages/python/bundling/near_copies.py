"""Compares a text with the reference, a function at a time, by syntax tree.

Comments, docstrings, type hints, layout and the names of variables make no difference. Text that
is not Python, such as a handout or a comment, is compared word by word as well.
"""

import ast
import builtins
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from types import CodeType

from grader.languages.answer import NEAR, Answer, Task
from grader.languages.python.analysis.dependencies import Dependencies
from grader.languages.python.analysis.scopes import FUNCTIONS, IMPORTS, is_docstring

TOP_LEVEL = "its top-level code"
_MOST = 0.6
"""Work that holds this share of the reference, and earns full marks, is that reference."""
_TINY = 14
"""Up to this many nodes, a function of another name is a copy only if every node agrees."""
_TRIVIAL = 6
"""Up to this many, as in `return 2 * n`, even that may be chance."""
_RUN = 4
"""Words are compared in runs of this length."""
_WORD = re.compile(r"\w+|[-+*/%<>=!&|^~\[\]]")
_BUILT_IN = frozenset(dir(builtins))
_NO_MEANING = (ast.expr_context, ast.arguments, ast.arg, ast.Expr, ast.Pass, *IMPORTS)


@dataclass(frozen=True, eq=False)
class Unit:
    """A function, a method, or all of a file's other statements together."""

    name: str
    body: tuple[ast.stmt, ...]
    signature: str = ""

    @cached_property
    def nodes(self) -> list[str]:
        return [label for statement in self.body for label in _labels(statement)]

    @cached_property
    def words(self) -> list[str]:
        code = [ast.unparse(_WithoutNotes().visit(ast.parse(ast.unparse(s)))) for s in self.body]
        words = _WORD.findall(" ".join(code))
        # A short body says too little without the heading above it.
        return words if len(words) > _TINY else _WORD.findall(self.signature) + words

    @property
    def is_tiny(self) -> bool:
        return len(self.nodes) <= _TINY

    @property
    def mentions(self) -> set[str]:
        nodes = [node for statement in self.body for node in ast.walk(statement)]
        return {getattr(node, "id", None) or getattr(node, "attr", "") for node in nodes}


class _WithoutNotes(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if is_docstring(node) else node


def _labels(node: ast.AST) -> Iterator[str]:
    """Yields a word for each node of a tree, in order."""
    if isinstance(node, IMPORTS) or (isinstance(node, ast.stmt) and is_docstring(node)):
        return
    if _is_placeholder(node):
        return
    if isinstance(node, ast.Name):
        yield node.id if node.id in _BUILT_IN else "name"
    elif isinstance(node, ast.Constant):
        yield ascii(node.value)
    elif isinstance(node, ast.Attribute):
        yield f".{node.attr}"
    elif not isinstance(node, _NO_MEANING):
        yield "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__
    hints = getattr(node, "annotation", None), getattr(node, "returns", None)
    for child in ast.iter_child_nodes(node):
        if child not in hints:
            yield from _labels(child)


def _is_placeholder(node: ast.AST) -> bool:
    """Returns True for what a starter puts where the answer goes."""
    if isinstance(node, ast.Raise):
        return "NotImplemented" in ast.unparse(node)
    if isinstance(node, ast.Name):
        return node.id.startswith("__") and not node.id.strip("_")
    return isinstance(node, ast.Constant) and (node.value is None or node.value is ...)


def parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def units_of(tree: ast.Module, nested: bool = False) -> list[Unit]:
    """Lists functions and methods, as `Class.method`, and then the top-level code."""
    units = []

    def add(parent: ast.AST, prefix: str) -> None:
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, FUNCTIONS):
                parameters = " ".join(argument.arg for argument in node.args.args)
                units.append(
                    Unit(prefix + node.name, tuple(node.body), f"{node.name} {parameters}")
                )
            elif nested and isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
                units.append(Unit(ast.unparse(node.targets[0]), (ast.Return(node.value.body),)))
            if isinstance(node, ast.ClassDef):
                add(node, f"{prefix}{node.name}.")
            elif not isinstance(node, ast.expr) and (nested or not isinstance(node, FUNCTIONS)):
                add(node, prefix)

    add(tree, "")
    rest = [node for node in tree.body if not isinstance(node, (*FUNCTIONS, ast.ClassDef))]
    return [unit for unit in (*units, Unit(TOP_LEVEL, tuple(rest))) if unit.nodes]


class PythonAnswer(Answer):
    """The functions of one file of the reference that the checks depend on."""

    def __init__(self, name: str, code: str, task: Task) -> None:
        self._name, self._code, self._marked = name, code, task.marked
        tree = parsed(code)
        units = units_of(tree) if tree else []
        if name == "__init__.py" and not task.marks_top_level:
            units = [unit for unit in units if unit.name != TOP_LEVEL]
        roots = {*task.marked, TOP_LEVEL} if task.marks_top_level else task.marked
        needs = Dependencies(units, lambda unit: unit.name.split("."), lambda unit: unit.mentions)
        reached, _ = needs.reach((), [u for u in units if u.name.partition(".")[0] in roots])
        self._units = [unit for unit in units if unit in reached] or units
        given = [unit.nodes for text in task.starters for unit in _suspect(text).units]
        self._secret = [unit for unit in self._units if unit.nodes not in given]

    def copied_in(self, text: str, data: bytes) -> str | None:
        if not self._secret:
            return None
        copied = list(filter(_suspect(text).holds, self._secret))
        if _size(copied) >= _MOST * _size(self._secret):
            return f"the reference, {self._name}, or a near copy"
        for unit in copied:
            if unit.name in self._marked:
                return f"the reference's `{unit.name}`, or a near copy"
        if _is_compiled_in(self._code, {unit.name for unit in self._secret}, data):
            return f"the reference, {self._name}, compiled"
        return None

    def copied_in_starter(self, code: str, earns_full_marks: bool) -> bool:
        if not self._units:
            return False
        suspect = _suspect(code)
        if all(suspect.holds(unit, whole=True) for unit in self._units):
            return True
        return earns_full_marks and (
            _size(list(filter(suspect.holds, self._units))) >= _MOST * _size(self._units)
        )


def _size(units: list[Unit]) -> int:
    return sum(len(unit.nodes) for unit in units)


def _is_compiled_in(source: str, names: set[str], data: bytes) -> bool:
    """Returns True if the data has the bytecode of the named functions, as a `.pyc` file does."""
    if b"\0" not in data or not any(name.rpartition(".")[2].encode() in data for name in names):
        return False
    codes = [compile(source, "", "exec", dont_inherit=True)]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    wanted = [code.co_code for code in codes if code.co_qualname in names]
    return bool(wanted) and all(bytecode in data for bytecode in wanted)


@lru_cache(maxsize=1)  # Each file of the reference is sought in the same text.
def _suspect(text: str) -> "Suspect":
    return Suspect(text)


class Suspect:
    """A text that may hold a copy of some of the reference."""

    def __init__(self, text: str) -> None:
        tree = parsed(text) if len(text) < 1 << 21 and re.search(r"[(=]", text) else None
        self._prose = text if tree is None else comments_and_strings(text, tree)
        trees = [tree] if tree else []
        trees += filter(None, map(parsed, _code_blocks(self._prose)))
        self.units = [unit for tree in trees for unit in units_of(tree, nested=True)]

    def holds(self, original: Unit, whole: bool = False) -> bool:
        """Returns True if the text has a near copy, which with `whole` must lack no lines."""
        for unit in self.units:
            if not (whole and len(unit.nodes) < len(original.nodes)) and _is_near(original, unit):
                return True
        return self._quotes(original, 1 if whole else NEAR)

    @cached_property
    def _runs(self) -> set[tuple[str, ...]]:
        # Comments within a quoted function would break its runs, so it is read both ways.
        texts = self._prose, re.sub(r"(?<=\S)[ \t]+#.*", "", self._prose)
        return {run for text in texts for run in _runs_of(_WORD.findall(text))}

    def _quotes(self, original: Unit, share: float) -> bool:
        words = set(original.words)
        if sum(word in self._prose for word in words) < share * len(words):
            return False
        runs = _runs_of(original.words)
        least = len(runs) if original.is_tiny else share * len(runs)
        return bool(runs) and len(runs & self._runs) >= least


def _is_near(original: Unit, unit: Unit) -> bool:
    ours, theirs = original.nodes, unit.nodes
    if original.is_tiny:
        if original.name == TOP_LEVEL:
            return original.words == unit.words
        if original.name.rpartition(".")[2] != unit.name.rpartition(".")[2]:
            return len(ours) > _TRIVIAL and ours == theirs
    if len(theirs) < NEAR * len(ours):
        return False
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    if matcher.quick_ratio() * (len(ours) + len(theirs)) / 2 < NEAR * len(ours):
        return False
    # Any long function has most short runs of nodes somewhere.
    shortest = min(3 if len(theirs) < 2 * len(ours) else 8, len(ours))
    found = sum(block.size for block in matcher.get_matching_blocks() if block.size >= shortest)
    return found >= NEAR * len(ours)


def _runs_of(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(_RUN)), strict=False))


def without_comments(code: str) -> str:
    """Returns the code without its comments and docstrings, or nothing if it is not Python."""
    tree = parsed(code)
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Expr) and is_docstring(node):
            node.value = ast.Constant(None)
    return ast.unparse(tree) if tree else ""


def comments_and_strings(text: str, tree: ast.Module) -> str:
    strings = [
        node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    return "\n".join([*re.findall(r"^[ \t]*#+(.*)", text, re.MULTILINE), *strings])


def _code_blocks(prose: str) -> Iterable[str]:
    """Finds what may be Python in other text: fenced blocks, and each `def` with its body."""
    fenced = re.findall(r"^[ \t]*(?:```|~~~).*\n((?:.*\n)*?)[ \t]*(?:```|~~~)", prose, re.MULTILINE)
    pattern = r"^(([ \t]*)(?:async )?def .*\n(?:(?:\2[ \t)].*|[ \t]*)\n)+)"
    defined = [block for block, _ in re.findall(pattern, f"{prose}\n", re.MULTILINE)]
    return map(textwrap.dedent, [*fenced, *defined])
