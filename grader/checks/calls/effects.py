"""Finds the functions whose whole effect is to print, or to change their arguments."""

import ast
from collections.abc import Collection, Mapping, Sequence, Set

from msgspec.structs import replace

from grader.checks.calls.replay import plain
from grader.checks.plan import Case
from grader.core.values.compare import Comparison
from grader.core.values.wire import tags_in
from grader.languages.base import Program
from grader.languages.python.analysis.scopes import FUNCTIONS, own_nodes
from grader.languages.python.observable import ObservableProgram
from grader.scheme.model import PROGRAM, Check

_GIVE_NONE = frozenset(
    "sort reverse append extend insert remove clear update add discard shuffle".split()
)


def procedures_in(cases: Sequence[Case], reference: Program) -> set[str]:
    """Names the functions that return None in every case, and never anything else."""
    calls = [case for case in cases if not case.call.is_variable]
    names = {case.call.function for case in calls if not case.raises} - {PROGRAM}
    names -= {case.call.function for case in calls if case.value is not None}
    if not names:
        return names
    assert isinstance(reference, ObservableProgram), "the reference is in Python"
    # A search that finds nothing in these cases is no procedure, whatever it prints meanwhile.
    statements = [node for module in reference.own_modules.values() for node in module.tree.body]
    functions = {node.name: node for node in statements if isinstance(node, FUNCTIONS)}
    return {name for name in names if name not in functions or _returns_nothing(name, functions)}


def _returns_nothing(
    name: str, functions: Mapping[str, ast.AST], seen: Set[str] = frozenset()
) -> bool:
    """Returns True if each `return` is bare, or is like `return print(x)`."""
    for node in own_nodes(functions[name]):
        match node.value if isinstance(node, ast.Return) else None:
            case None | ast.Constant(None) | ast.Call(func=ast.Name(id="print")):
                continue
            case ast.Call(func=ast.Attribute(attr=method)) if method in _GIVE_NONE:
                continue
            case ast.Call(func=ast.Name(id=callee)) if callee in functions:
                if callee in {name, *seen} or _returns_nothing(callee, functions, {name, *seen}):
                    continue
        return False
    return True


def with_effects(
    cases: Sequence[Case], watched: Sequence[Case], procedures: Collection[str]
) -> list[Case]:
    """Adds to each procedure's cases the effects that it has in any of them.

    `watched` are the same cases, with what each call printed and its arguments afterwards.
    """
    own = [case for case in watched if case.call.function in procedures]
    printers = {case.call.function for case in own if case.printed and case.printed.strip()}
    changers = {case.call.function for case in own if _changes_arguments(case)}
    # An object stays in the worker, so an argument that has been given one equals nothing.
    changers -= {case.call.function for case in own if "object" in tags_in(case.arguments)}
    result = []
    for case, seen in zip(cases, watched, strict=True):
        if case.call.function in printers:
            case = replace(case, printed=seen.printed)
        if case.call.function in changers:
            case = replace(case, arguments=seen.arguments)
        result.append(case)
    return result


def doubt_about_effects(spec: Check, cases: Sequence[Case]) -> tuple[str, str] | None:
    """Returns the cause and the mend, if the effects in `cases` may not be what staff ask for."""
    printers = {case.call.function for case in cases if case.printed is not None}
    changers = {case.call.function for case in cases if case.arguments is not None}
    if spec.arguments != "changed":
        changers = set()
    # One of the two may be an accident, such as a progress message or a list that is used up.
    if both := sorted(printers & changers):
        cause = f"in the reference, `{both[0]}` returns nothing, prints, and changes its arguments"
        mend = "Say what students must do: add `prints: compared`, `arguments: changed`, or both."
        return cause, mend
    if not (printers or changers) or any(case.value is not None for case in cases):
        return None
    mend = "Remove it to ask for just what the reference does, or else use a `pytest` check."
    if spec.any_order:
        return "`any_order` applies to what is returned, and the reference returns nothing", mend
    if spec.tolerance is not None and not changers:
        return "`tolerance` does not apply to what a function prints", mend
    return None


def _changes_arguments(case: Case) -> bool:
    before = [*case.call.args, *case.call.kwargs.values()]
    if case.arguments in (None, before):
        return False
    return not Comparison(strict_types=True).matches(plain(before), plain(case.arguments))
