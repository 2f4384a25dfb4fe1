"""The files that go to students with a public suite: only what its own tests need."""

import ast
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from grader.authoring.bundle.proof import Proof
from grader.checks.context import Context
from grader.checks.suites.frozen import FrozenSuite
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.pruning import Modules
from grader.checks.suites.shared_files import (
    cut_down,
    given_to_work,
    modules_of,
    still_passes,
    used_by,
)
from grader.planning.observation import Value
from grader.planning.survey import Survey
from grader.scheme.backups import is_backup


class CannotBeParted(Exception):
    """A public check needs something secret. The message says what."""


def parted_suite(check: PlannedSuite, survey: Survey, proof: Proof, staff: Context) -> FrozenSuite:
    """Returns the suite as students get it. Raises `CannotBeParted`."""
    suite = check.suite
    hidden = [other.suite for other in survey.hidden.checks if isinstance(other, PlannedSuite)]
    given = given_to_work(suite, staff)
    shared = {name for other in hidden for name in other.files if name in suite.files} - given
    hidden_names = used_by(hidden)
    tried: list[dict[str, bytes]] = []
    for files in _smaller_versions(check, survey, shared, given, hidden_names):
        if files not in tried:
            tried.append(files)
            if files == suite.files or still_passes(check, suite, files, staff):
                break
    else:
        lost = [name for name, data in suite.files.items() if tried[-1].get(name) != data]
        raise CannotBeParted(
            f"its tests fail once {', '.join(lost)} is cut down to what they are seen to use"
        )
    suite = replace(suite, files=files, consulted=(), beside_reference={})
    modules = modules_of(suite)
    for statement in Modules(modules).statements:
        is_shared = statement.file in shared and statement.defines & hidden_names
        if not is_shared or statement.members or statement.is_test:
            continue
        if case := proof.cases.passed_only_by_hidden(values_in_tables([statement.node])):
            name = min(statement.defines)
            raise CannotBeParted(f"it needs `{name}` of {statement.file}, which holds {case}")
    if why := proof.leak_in_check(files, shared - modules.keys()):
        raise CannotBeParted(why)
    docstrings = {f"the docstring of `{k}`": text.encode() for k, text in suite.docstrings.items()}
    if why := proof.leak_in_check(docstrings):
        raise CannotBeParted(why)
    return suite


def _smaller_versions(
    check: PlannedSuite, survey: Survey, shared: set[str], given: set[str], hidden_names: set[str]
) -> Iterator[dict[str, bytes]]:
    """Yields the suite's files with less and less taken out."""
    suite = check.suite
    files = {name: data for name, data in suite.files.items() if not is_backup(name)}
    # Listing a folder brings all of its files, though the public tests may read only some.
    seen, modules = survey.public.seen[check.spec.id], modules_of(suite)
    needed = {*modules, suite.settings, *(test.partition("::")[0] for test in suite.found)}
    unread = {name for name in shared - needed if files.get(name) and not seen.opens(name)}
    for kept in files.keys() - unread, files.keys():
        fewer = replace(suite, files={name: files[name] for name in files if name in kept})
        yield cut_down(fewer, hidden_names, given, keep_unused=False)
        yield cut_down(fewer, hidden_names, given)
    if not shared & modules.keys():
        yield files


def values_in_tables(nodes: Iterable[ast.AST]) -> set[Value]:
    """Lists the numbers and strings in the code's lists, tuples, sets and dictionaries."""
    values: set[Value] = set()
    pending = [(node, False) for node in nodes]
    while pending:
        node, in_table = pending.pop()
        match node:
            case ast.Compare() | ast.Subscript():
                continue  # `n in (1, 2)` is a rule, and not a table of cases.
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(n) | float(n))):
                node = ast.Constant(-n)
        if in_table and isinstance(node, ast.Constant) and type(node.value) in (str, int, float):
            values.add(node.value)  # type: ignore[arg-type]
        in_table |= isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict)
        pending += [(child, in_table) for child in ast.iter_child_nodes(node)]
    return values
