"""The examples that a model answer already holds: doctests, asserts and calls at the top level."""

import ast
import doctest
import re
from collections.abc import Iterator
from contextlib import suppress

from grader.authoring.init.source import NOT_LITERAL, functions_in, literal, name_of
from grader.languages.python.analysis.scopes import FUNCTIONS
from grader.scheme.examples import Example, ExampleError, parse_example


def doctests_in(root: ast.AST) -> Iterator[doctest.Example]:
    for node in ast.walk(root):
        if isinstance(node, (ast.Module, ast.ClassDef, *FUNCTIONS)):
            with suppress(ValueError):
                yield from doctest.DocTestParser().get_examples(ast.get_docstring(node) or "")


def _exception_name(example: doctest.Example) -> str:
    return re.split(r"[:\s]", example.exc_msg or "")[0].rpartition(".")[2]


def stated_examples(tree: ast.Module) -> dict[str, Example]:
    """Finds examples, by their text in a scheme. One with an answer displaces the bare call."""
    found: dict[str, tuple[str, Example]] = {}
    for call, answer in [*_from_doctests(tree), *_from_statements(tree)]:
        with suppress(ExampleError):
            example = parse_example(call + answer)
            is_plain_call = example.is_literal and not example.is_variable
            if (
                is_plain_call
                and example.function in functions_in(tree)
                and (answer or call not in found)
            ):
                found[call] = call + answer, example
    return dict(found.values())


def _from_doctests(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for example in doctests_in(tree):
        with suppress(SyntaxError, ValueError):
            call, want = ast.parse(example.source, mode="eval").body, literal(example.want.strip())
            if example.exc_msg:
                yield ast.unparse(call), f" raises {_exception_name(example)}"
            elif isinstance(call, ast.Compare) and want is True:
                yield from _from_claim(call)
            else:
                if want is not NOT_LITERAL and "..." not in example.want:
                    answer = ast.parse(example.want.strip(), mode="eval")
                    yield ast.unparse(call), f" == {ast.unparse(answer)}"
                yield from _calls_within(call)


def _from_statements(tree: ast.Module) -> Iterator[tuple[str, str]]:
    for statement in tree.body:
        name = name_of(statement) or "main"
        if not name.lstrip("_").startswith(("main", "test")):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Assert):
                yield from _from_claim(node.test)
            elif isinstance(node, ast.Expr):
                yield from _calls_within(node)


def _from_claim(claim: ast.expr) -> Iterator[tuple[str, str]]:
    match claim:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
            call, answer = (left, right) if isinstance(left, ast.Call) else (right, left)
            yield ast.unparse(call), f" == {ast.unparse(answer)}"
    yield from _calls_within(claim)


def _calls_within(root: ast.AST) -> Iterator[tuple[str, str]]:
    return ((ast.unparse(node), "") for node in ast.walk(root) if isinstance(node, ast.Call))
