"""Reads a course's Python tests a statement at a time."""

import ast
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from grader.core.values.decoding import read_python
from grader.languages.python.analysis.literals import values_in_tables
from grader.languages.python.analysis.scopes import FUNCTIONS, is_docstring
from grader.languages.python.loading.project import as_source
from grader.languages.python.suites import layout
from grader.languages.python.suites.pruning import Modules
from grader.languages.python.suites.runner_scripts import runner_scripts
from grader.languages.python.suites.statements import words_in
from grader.languages.suites.files import SuiteFiles, Table
from grader.languages.suites.frozen import FrozenSuite
from grader.languages.suites.targets import Test, named_in
from grader.scheme.checks import Check


class PythonSuiteFiles(SuiteFiles):
    sees_cases = True

    def expanded(self, test: Test, folder: Path) -> list[Test]:
        return layout.expanded(test, folder)

    def loaded_files(self, spec: Check, folder: Path) -> list[str]:
        scripts = runner_scripts((test.file for test in named_in(spec)), folder)
        names = [script.relative_to(folder).as_posix() for script in scripts]
        return list(dict.fromkeys([*layout.loaded_files(spec, folder), *names]))

    def code(self, suite: FrozenSuite) -> dict[str, str]:
        sources = {
            n: read_python(data).text for n, data in suite.files.items() if n.endswith(".py")
        }
        tests = suite.test_files
        found = [n for n in sources if n in tests or PurePosixPath(n).name in layout.LOADED_UNASKED]
        for name in found:
            imported = Modules({name: sources[name]}).imported_names()
            found += [n for n in sources if n not in found and PurePosixPath(n).stem in imported]
        return {name: sources[name] for name in found}

    def tests_in(self, file: str, data: bytes) -> list[str]:
        try:
            statements = ast.parse(read_python(data).text).body if file.endswith(".py") else []
        except (SyntaxError, ValueError):
            return []
        tests, pending = [], [(file, statement) for statement in statements]
        for owner, node in pending:
            if isinstance(node, ast.ClassDef):
                pending += [(f"{owner}::{node.name}", member) for member in node.body]
            elif isinstance(node, FUNCTIONS) and node.name.startswith("test"):
                tests.append(f"{owner}::{node.name}")
        return tests

    def is_used_by(self, file: str, task: str) -> bool:
        imports = words_in(" ".join(re.findall(r"\b(?:from|import) .*", task)))
        path = PurePosixPath(file)
        module = path.parent.name if path.stem == "__init__" else path.stem
        is_imported = path.suffix == ".py" and module in imports
        return is_imported or (path.name not in layout.LOADED_UNASKED and path.name in task)

    def cut_down(
        self,
        suite: FrozenSuite,
        hidden: Sequence[FrozenSuite],
        kept_whole: Collection[str],
        keep_unused: bool = True,
    ) -> dict[str, bytes]:
        modules = {name: text for name, text in self.code(suite).items() if name not in kept_whole}
        # Settings, doctest files and the modules that stay whole may name fixtures and helpers.
        texts = {suite.settings, *suite.test_files} - modules.keys()
        texts.update(name for name in kept_whole if name.endswith(".py"))
        words = words_in(" ".join(suite.files.get(name, b"").decode("latin-1") for name in texts))
        cut = Modules(modules).cut_down(suite.found, words, self._used_by(hidden), keep_unused)
        changed = {name: as_source(text) for name, text in cut.items() if text != modules[name]}
        files = suite.files | changed
        no_longer_imported = modules.keys() - self.code(replace(suite, files=files)).keys()
        return {name: data for name, data in files.items() if name not in no_longer_imported}

    def tables(self, suite: FrozenSuite, hidden: Sequence[FrozenSuite]) -> Iterator[Table]:
        hidden_names = self._used_by(hidden)
        for statement in Modules(self.code(suite)).statements:
            node = statement.node
            if statement.is_test or statement.members or is_docstring(node):
                continue
            if any(isinstance(part, ast.Constant) for part in ast.walk(node)):
                values = values_in_tables([node] if statement.defines & hidden_names else [])
                name = min(statement.defines, default="")
                yield Table(statement.file, ast.unparse(node), name, frozenset(values))

    def _used_by(self, suites: Sequence[FrozenSuite]) -> set[str]:
        """Lists the names that the suites' tests lead to."""
        return set().union(*(Modules(self.code(suite)).used_by(suite.found) for suite in suites))
