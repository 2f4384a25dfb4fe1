"""Cuts a suite's modules down to what some of its tests use. Every line keeps its number.

It starts from the tests to keep and follows the names in them. A statement that is reached only
from other tests, such as their table of cases, goes with those tests.
"""

import ast
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

from grader.languages.python.analysis.dependencies import Dependencies
from grader.languages.python.analysis.main_guard import is_dead_on_import
from grader.languages.python.analysis.scopes import is_docstring
from grader.languages.python.suites.statements import (
    Statement,
    blanked,
    statements_of,
    words_in,
)

_LOOKS_UP_NAMES = {"globals", "vars", "locals", "getattr", "eval", "exec", "getmembers", "dir"}


def without_other_tests(text: str, chosen: Collection[str], used_elsewhere: Collection[str]) -> str:
    """Keeps the `chosen` tests, such as `Class::test_a`, and whatever they or other files use."""
    module = Modules({"": text}, is_whole_suite=False)
    return module.cut_down([f"::{name}" for name in chosen], used_elsewhere).get("", text)


class Modules:
    """Some modules of a suite, by path. Those that Python cannot parse are passed over."""

    def __init__(self, sources: Mapping[str, str], is_whole_suite: bool = True) -> None:
        self._sources, self._is_whole_suite = sources, is_whole_suite
        self._files: dict[str, list[Statement]] = {}
        for file, text in sources.items():
            with suppress(SyntaxError, ValueError):
                self._files[file] = statements_of(ast.parse(text), file)
        self._names = {part for file in sources for part in PurePosixPath(file[:-3]).parts}
        self.statements = [statement for found in self._files.values() for statement in found]
        self._dependencies = Dependencies(
            self.statements, self._defined_by, self._names_in, lambda statement: statement.owner
        )
        self._defining = self._dependencies.defining
        self._implicit_members = [s for s in self.statements if s.owner and s.is_implicit]

    def used_by(self, tests: Iterable[str]) -> set[str]:
        """Lists the names that these tests lead to. Each is an id: `file::Class::name`."""
        return self._reach(self._tests(tests), set())[1]

    def imported_names(self) -> set[str]:
        """Lists each part of each name in the modules' imports and `pytest_plugins`."""
        nodes = {node for statement in self.statements for node in ast.walk(statement.node)}
        imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        plugins = [statement.node for statement in self._defining(["pytest_plugins"])]
        return words_in(" ".join(map(ast.unparse, [*imports, *plugins])))

    def cut_down(
        self,
        tests: Collection[str],
        used_elsewhere: Collection[str] = (),
        used_by_others: Collection[str] = (),
        keep_unused: bool = True,
    ) -> dict[str, str]:
        """Returns each module with what the `tests` need, and nothing that only others use.

        `keep_unused` keeps comments, and the definitions that no test is seen to use.
        """
        chosen = self._tests(tests)
        roots = chosen + [s for s in self.statements if s.is_implicit and not s.owner]
        words = {*used_elsewhere, *(name for test in tests for name in _path(test)[:1])}
        other_tests = [s for s in self.statements if s.is_test and s not in chosen]
        classes = [statement for statement in chosen if statement.members]
        theirs = {*used_by_others, *self._reach([*other_tests, *classes], set())[1]}
        theirs = {name for name in theirs if self._defining([name])}
        test_names = {name for test in other_tests for name in test.defines}
        kept, words = self._reach(roots, words)
        # A name that is worked out as the tests run cannot be followed.
        keeps_definitions = keep_unused or bool(words & _LOOKS_UP_NAMES)
        while True:
            theirs_only = (theirs | test_names) - words
            more = [
                statement
                for statement in self.statements
                if statement not in kept
                and (statement.owner is None or statement.owner in kept)
                and not statement.uses & (test_names - words)
                and self._stays(statement, theirs_only, chosen, keeps_definitions)
            ]
            if not more:
                break
            kept, words = self._reach([*kept, *more], words)
        return {
            file: blanked(self._sources[file], statements, kept, comments=keep_unused)
            for file, statements in self._files.items()
        }

    def _stays(
        self, statement: Statement, theirs: set[str], chosen: list[Statement], keep_unused: bool
    ) -> bool:
        """Decides on a statement that no chosen test names. Only other tests use `theirs`."""
        node, owner = statement.node, statement.owner
        if self._is_foreign_import(statement):
            return True
        if is_dead_on_import(node):
            return False
        if is_docstring(node):
            return keep_unused or ">>>" in ast.unparse(node)
        if owner and not self._may_lose(statement, owner, chosen):
            return True
        if statement.is_test or (statement.defines and statement.defines <= theirs):
            return False
        if owner:
            return True  # A library may use it, as unittest does `maxDiff`.
        if statement.only_defines:
            return keep_unused and not self._reach([statement], set())[1] & theirs
        return True

    def _may_lose(self, member: Statement, owner: Statement, chosen: list[Statement]) -> bool:
        """Returns False if code that cannot be seen from here may depend on a class's member."""
        assert isinstance(owner.node, ast.ClassDef)
        bases = words_in(" ".join(map(ast.unparse, owner.node.bases)))
        is_plain = bases <= {"unittest", "TestCase", "object"} and not owner.node.decorator_list
        if self._is_whole_suite:
            return owner.is_test or is_plain or member.is_test
        is_split = any(owner in self._with_bases(test) for test in chosen)
        return is_split and (is_plain or member.is_test)

    def _is_foreign_import(self, statement: Statement) -> bool:
        """Returns True for an import of the work or a library. Its failure may decide a mark."""
        node, alias = statement.node, statement.alias
        if alias is None:
            return False
        if isinstance(node, ast.ImportFrom) and node.module:
            # A package may be shared between the course and the work.
            return node.module.rpartition(".")[2] not in self._names or (
                alias.name not in self._names and not self._is_module(node.module)
            )
        return alias.name.rpartition(".")[2] not in self._names

    def _is_module(self, dotted: str) -> bool:
        ending = f"/{dotted.replace('.', '/')}.py"
        return any(f"/{file}".endswith(ending) for file in self._sources)

    def _tests(self, ids: Iterable[str]) -> list[Statement]:
        """Finds the functions, classes and methods that the ids name, inherited ones included."""
        found: list[Statement] = []
        for test in ids:
            in_file = self._files.get(test.partition("::")[0], [])
            candidates = [statement for statement in in_file if not statement.owner]
            matches: list[Statement] = []
            for name in _path(test):
                matches = [statement for statement in candidates if name in statement.defines]
                if any(match.alias for match in matches):
                    imported = {name for match in matches for name in match.uses}
                    matches += self._defining(imported)
                found += matches
                classes = [base for match in matches for base in self._with_bases(match)]
                candidates = [member for owner in classes for member in owner.members]
            # The id of a class stands for all of its tests.
            while matches and candidates:
                found += [member for member in candidates if member.is_test]
                candidates = [member for owner in candidates for member in owner.members]
        return list(dict.fromkeys(found))

    def _with_bases(self, statement: Statement) -> list[Statement]:
        classes = [statement]
        for found in classes:
            if isinstance(found.node, ast.ClassDef) or found.alias:
                names = words_in(" ".join(map(ast.unparse, getattr(found.node, "bases", ()))))
                for name in found.uses if found.alias else names:
                    classes += [s for s in self._defining([name]) if s not in classes]
        return classes

    def _reach(
        self, statements: Iterable[Statement], words: set[str]
    ) -> tuple[set[Statement], set[str]]:
        """Follows names from some statements and words. Returns all that is reached of both."""
        return self._dependencies.reach(words, [*statements, *self._implicit_members])

    def _defined_by(self, statement: Statement) -> set[str]:
        return set() if self._is_foreign_import(statement) else statement.defines

    def _names_in(self, statement: Statement) -> set[str]:
        if self._is_foreign_import(statement):
            return set()
        # A method's name says nothing about one of that name in another class.
        return statement.uses if statement.owner else statement.uses | statement.defines


def _path(test: str) -> list[str]:
    """Returns the names in a test's id, after its file and without its parameters."""
    return test.partition("::")[2].partition("[")[0].split("::")
