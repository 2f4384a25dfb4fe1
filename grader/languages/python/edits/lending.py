"""Puts the reference's helpers in the place of a student's, for follow-through marks.

Each of the student's definitions of a helper is replaced where it stands, so aliases, default
arguments and imports from other files all get the lent one. It runs in a module of its own, which
holds only what it needs of the reference, and never a function that is being marked.
"""

import ast
import copy
from collections.abc import Collection, Mapping, Sequence, Set

from grader.languages.capabilities.lending import CannotLend, Loan
from grader.languages.python.analysis.dependencies import (
    is_future_import,
    mentions_in,
    names_in,
    statements_for,
)
from grader.languages.python.analysis.scopes import (
    FUNCTIONS,
    IMPORTS,
    ROUTINES,
    bound_names,
    definitions,
    free_names,
    is_docstring,
)
from grader.languages.python.build import PythonBuild
from grader.languages.python.edits.shared_state import STUDENTS_GLOBALS, reaching_out, state_of
from grader.languages.python.loading.module import Module
from grader.sandbox.channel import ResolvedLimits


def borrow(build: PythonBuild, loan: Loan) -> tuple[PythonBuild, tuple[str, ...]]:
    reference = loan.reference
    assert isinstance(reference, PythonBuild), "Python is accepted only for a Python reference"
    if loan.broken:
        reference = _with_helpers_broken(reference, loan.helpers)
    return _lend(build, reference, loan.helpers, loan.marked)


def try_lending(
    reference: PythonBuild, helpers: Sequence[str], marked: Set[str], limits: ResolvedLimits | None
) -> None:
    """Lends the reference its own helpers, and raises `CannotLend` if they then fail to load."""
    lent, names = _lend(reference, reference, helpers, marked)
    if not names or not limits:
        return
    lent.start(limits).process.close()
    known_errors = {repair.error_type for repair in reference.repairs}
    for repair in lent.repairs:
        if repair.cause == "error" and repair.error_type not in known_errors:
            raise CannotLend(f"on its own it raises {repair.error_type}")


def _lend(
    build: PythonBuild,
    reference: PythonBuild,
    helpers: Sequence[str],
    marked: Set[str],
) -> tuple[PythonBuild, tuple[str, ...]]:
    """Returns the program with those of the helpers that it uses lent, and their names."""
    own = build.own_modules
    used = tuple(name for name in helpers if _is_used(name, own.values(), marked))
    if not used:
        return build, ()
    # A course's module that the student also imports is shared, so that its classes are the same.
    shared = build.modules.keys() - own.keys()
    lender = _Lender({n: m for n, m in reference.modules.items() if n not in shared}, marked)
    trees = {name: _with_syntax_errors(module, used) for name, module in own.items()}
    homes = helpers_in(reference)
    for home in dict.fromkeys(homes[name] for name in used):
        names = [name for name in used if homes[name] == home]
        for tree in trees.values():
            _replace(names, tree, home, lender, trees.values())
    texts = {own[name].file: own[name].unparsed(tree) for name, tree in trees.items()}
    return build.rewritten(texts), used


def helpers_in(reference: PythonBuild) -> dict[str, str]:
    """Returns each name that could be lent, with the module whose top level defines it."""
    modules = reversed(list(reference.own_modules.items()))
    return {helper: name for name, module in modules for helper in _defined_in(module.tree)}


def _with_helpers_broken(reference: PythonBuild, helpers: Sequence[str]) -> PythonBuild:
    """Returns the reference with helpers that look the same, and raise when they are called."""
    texts = {}
    for module in reference.own_modules.values():
        tree = copy.deepcopy(module.tree)
        named = [node for node in definitions(tree) if set(bound_names(node)) & set(helpers)]
        for node in (node for helper in named for node in ast.walk(helper)):
            if isinstance(node, FUNCTIONS):
                start = 1 if is_docstring(node.body[0]) else 0
                node.body[start:start] = ast.parse("raise NotImplementedError").body
        texts[module.file] = module.unparsed(tree)
    return reference.rewritten(texts)


def _with_syntax_errors(module: Module, helpers: Collection[str]) -> ast.Module:
    """Copies the tree, and puts back each broken assignment, which withdraws an earlier value."""
    tree = copy.deepcopy(module.tree)
    for broken in module.broken:
        if broken.assigns and broken.assigns not in helpers:
            # A name is written out as it stands.
            statement = ast.Expr(ast.Name(f"{broken.assigns} = ?", ast.Load()), lineno=broken.line)
            tree.body.insert(sum(earlier.lineno < broken.line for earlier in tree.body), statement)
    return tree


def _defined_in(tree: ast.Module) -> set[str]:
    found = (node for node in definitions(tree) if not isinstance(node, IMPORTS))
    return {name for node in found for name in bound_names(node)}


def _is_used(helper: str, modules: Collection[Module], marked: Set[str]) -> bool:
    """Returns True if the marked functions may call the helper. If not, lending is no use."""
    statements = [node for module in modules for node in module.tree.body]
    defined = {name for node in statements for name in bound_names(node)}
    if len(modules) == 1 and marked and marked <= defined:
        statements = statements_for(marked, next(iter(modules)).tree, {helper})
    others = (node for node in statements if bound_names(node) != [helper] or len(modules) > 1)
    return any(helper in mentions_in(node) for node in others)


class _Lender:
    """Writes expressions that build cut-down copies of the reference's modules."""

    def __init__(self, modules: Mapping[str, Module], marked: Set[str]) -> None:
        self._modules, self._marked = modules, marked
        self._importing: list[str] = []

    def module(self, name: str, wanted: Collection[str], shared: Set[str] = frozenset()) -> str:
        """Writes an expression for a copy of a module that has only what `wanted` needs.

        For the global variables in `shared`, the copy uses those of the module that builds it.
        """
        if name in self._importing:
            raise CannotLend(f"the reference's module `{name}` imports itself in a circle")
        self._importing.append(name)
        needed = reaching_out(self._needed(name, wanted, shared), shared)
        used = {*wanted, *(name for statement in needed for name in mentions_in(statement))}
        code = "\n".join(self._as_code(statement, name, used) for statement in needed)
        self._importing.pop()
        empty = "__import__('types').ModuleType(__name__)"
        given = f"m.__dict__.update({STUDENTS_GLOBALS}=__import__('builtins').globals())"
        run = f"__import__('builtins').exec({code!r}, m.__dict__)"
        return f"(lambda m: {given} or {run} or m)({empty})"

    def state_shared_with(self, student: ast.Module, name: str, helpers: list[str]) -> set[str]:
        """Names the variables through which the helpers and the student's own code may talk."""
        others = (node for node in student.body if set(bound_names(node)).isdisjoint(helpers))
        theirs = set[str]().union(*map(_variables_in, others))
        ours = state_of(self._modules[name].tree, self._needed(name, helpers))
        return (ours & theirs) - set(helpers)

    def parameters_of(self, name: str, helper: str) -> ast.arguments | None:
        body = reversed(self._modules[name].tree.body)
        last = next((node for node in body if helper in bound_names(node)), None)
        return last.args if isinstance(last, FUNCTIONS) else None

    def taken_from_student(self, name: str, wanted: Collection[str]) -> set[str]:
        """Names what the helpers use and must be the student's: classes, and what is marked.

        The student's `except Full:` would not catch the reference's `Full`.
        """
        needed = self._needed(name, wanted)
        classes = {node.name for node in needed if isinstance(node, ast.ClassDef)}
        return (classes - set(wanted)) | (self._marked & set().union(*map(names_in, needed)))

    def _needed(
        self, name: str, wanted: Collection[str], shared: Set[str] = frozenset()
    ) -> list[ast.stmt]:
        return statements_for(wanted, self._modules[name].tree, self._marked | shared)

    def _as_code(self, statement: ast.stmt, importer: str, used: Set[str]) -> str:
        """Writes a statement, with an import of the reference's own module built in its place."""
        if isinstance(statement, ast.Import) and statement.names[0].name in self._modules:
            alias = statement.names[0]
            return f"{alias.asname or alias.name} = {self.module(alias.name, used)}"
        if isinstance(statement, ast.ImportFrom):
            alias = statement.names[0]
            source = self._modules[importer].source_of(statement, importer)
            if (inner := f"{source}.{alias.name}") in self._modules:
                return f"{alias.asname or alias.name} = {self.module(inner, used)}"
            if source in self._modules and alias.name == "*":
                return f"globals().update({self.module(source, used)}.__dict__)"
            if source in self._modules:
                lent = self.module(source, [alias.name])
                return f"{alias.asname or alias.name} = {lent}.{alias.name}"
        return ast.unparse(statement)


def _variables_in(statement: ast.stmt) -> set[str]:
    """Finds the global variables that a statement uses, unless it only starts one off."""
    if isinstance(statement, ast.Assign | ast.AnnAssign) and not free_names(statement):
        return set()
    declared = (node.names for node in ast.walk(statement) if isinstance(node, ast.Global))
    inside = [] if isinstance(statement, ROUTINES) else [statement, *definitions(statement)]
    return free_names(statement).union(*declared, *map(bound_names, inside))


def _renamed_parameters(theirs: ast.stmt, ours: ast.arguments | None) -> dict[str, str]:
    """Pairs the student's names for a helper's parameters with the reference's, by position."""
    if not ours or not isinstance(theirs, FUNCTIONS):
        return {}
    pairs = zip(theirs.args.args, ours.args, strict=False)
    return {one.arg: other.arg for one, other in pairs if one.arg != other.arg}


def _replace(
    helpers: list[str], tree: ast.Module, home: str, lender: _Lender, trees: Collection[ast.Module]
) -> None:
    """Rewrites one of the student's modules, to use helpers from the reference's `home`."""
    anywhere = set[str]().union(*map(_defined_in, trees))
    absent = [name for name in helpers if name not in anywhere and name in names_in(tree)]
    if not absent and _defined_in(tree).isdisjoint(helpers):
        return
    lent = f"__lent_{home.replace('.', '_')}__"
    theirs = lender.taken_from_student(home, helpers)
    shared = lender.state_shared_with(tree, home, helpers)
    keywords = {n.arg for other in trees for n in ast.walk(other) if isinstance(n, ast.keyword)}

    def binding(name: str) -> list[ast.stmt]:
        return ast.parse(f"{name} = {lent}.{name}").body

    def rewritten(statement: ast.stmt, nested: bool) -> list[ast.stmt]:
        names = bound_names(statement)
        if isinstance(statement, ROUTINES) and statement.name in (absent if nested else helpers):
            renamed = _renamed_parameters(statement, lender.parameters_of(home, statement.name))
            if keywords.isdisjoint(renamed):
                return binding(statement.name)
            named = f"{{{renamed!r}.get(key, key): value for key, value in named.items()}}"
            call = f"{lent}.{statement.name}(*given, **{named})"
            return ast.parse(f"{statement.name} = lambda *given, **named: {call}").body
        if isinstance(statement, FUNCTIONS):
            rewrite_blocks(statement, nested=True)
        elif not isinstance(statement, ast.ClassDef):
            rewrite_blocks(statement, nested)
        after: list[ast.stmt] = []
        for name in () if nested else names:
            if name in theirs:
                after += ast.parse(f"{lent}.{name} = {name}").body
            # `score = cache(score)` wraps the lent one, and `score = lambda ...` would replace it.
            elif name in helpers and name not in names_in(statement):
                after += binding(name)
        return [statement, *after]

    def rewrite_blocks(node: ast.AST, nested: bool) -> None:
        for field in "body", "orelse", "finalbody":
            if isinstance(block := getattr(node, field, None), list):
                block[:] = [new for inner in block for new in rewritten(inner, nested)]
        for handler in getattr(node, "handlers", ()):
            rewrite_blocks(handler, nested)

    rewrite_blocks(tree, nested=False)
    opening = ast.parse(f"{lent} = {lender.module(home, helpers, shared)}").body
    opening += [assignment for name in absent for assignment in binding(name)]
    start = max((i + 1 for i, node in enumerate(tree.body) if is_future_import(node)), default=0)
    if not start and ast.get_docstring(tree) is not None:
        start = 1
    tree.body[start:start] = opening
