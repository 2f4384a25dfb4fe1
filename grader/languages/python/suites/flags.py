"""What staff should look at before they trust a suite's result."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from posixpath import basename

from grader.core.values.decoding import read_python
from grader.languages.python.analysis.main_guard import is_dead_on_import
from grader.languages.python.suites.running import WorkerReports
from grader.languages.python.suites.workspace import Workspace
from grader.languages.suites.frozen import FrozenSuite

_RUNNERS_OWN = {"_pytest", "conftest", "grader", "pluggy"}


def forgery_flags(suite: FrozenSuite, run: WorkerReports, workspace: Workspace) -> list[str]:
    """Writes a flag for each way in which the work has reached for the tests or their runner."""
    found = [reach for reach in run.reaches if reach not in suite.own_reaches]
    tests = _import_names(target.partition("::")[0] for target in suite.targets)
    theirs = (tests | _RUNNERS_OWN) - set(workspace.project.modules.values())
    imported: set[str] = set()
    for text in workspace.build.sources.values():
        # Most work has none of these words, and is spared the parsing.
        if any(name.rpartition(".")[2] in text for name in theirs):
            with suppress(SyntaxError, ValueError, RecursionError):
                imported.update(_imports(ast.parse(text)))
    found += [f"imports {name}" for name in sorted(imported & theirs)]
    return [f"The work {reach}, so its test results may be forged." for reach in found]


def replaced_modules(suite: FrozenSuite, workspace: Workspace) -> Iterator[str]:
    """Yields each module of the student's that a different one of the course's hides."""
    tests = {target.partition("::")[0] for target in suite.targets}
    for name, data in (workspace.project.files | workspace.project.tests).items():
        is_helper = name in suite.files and name not in tests
        is_module = name.endswith(".py") and basename(name) != "__init__.py"
        if is_helper and is_module and _tokens(data) != _tokens(suite.files[name]):
            yield name


def _tokens(source: bytes) -> list[str]:
    return read_python(source).text.split()


def _import_names(files: Iterable[str]) -> set[str]:
    """Lists the names by which the files might be imported, from any folder above them."""
    paths = [file.removesuffix(".py").split("/") for file in files if file.endswith(".py")]
    return {".".join(path[start:]) for path in paths for start in range(len(path))}


def _imports(tree: ast.Module) -> Iterator[str]:
    """Yields what a module may import, unless it does so only when it is run as a program."""
    statements = [statement for statement in tree.body if not is_dead_on_import(statement)]
    for node in (inner for statement in statements for inner in ast.walk(statement)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for parts in (name.split(".") for name in names):
            yield from (".".join(parts[: end + 1]) for end in range(len(parts)))
