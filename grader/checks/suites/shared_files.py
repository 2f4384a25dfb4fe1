"""Takes what only hidden tests use out of the files that visible tests share with them.

A conftest.py or a module of cases often serves both. The reference proves that the visible tests
still pass with what is left.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.project import for_file
from grader.checks.suites.frozen import FrozenSuite
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.pruning import Modules
from grader.checks.suites.running import Runner
from grader.checks.suites.statements import words_in
from grader.checks.suites.workspace import Workspace
from grader.core.values.decoding import read_python
from grader.languages.python.loading.project import as_source
from grader.scheme.answer_files import answer_files

_LOADED_UNASKED = ("conftest", "__init__")


def without_hidden_parts(check: PlannedSuite, context: Context) -> PlannedSuite:
    """Returns the check, with nothing in its visible tests' files that only hidden tests use."""
    suite = check.suite
    if check.spec.hidden:
        return check
    hidden = [other.suite for other in context.plan.checks_of(PlannedSuite) if other.spec.hidden]

    def parted(visible: FrozenSuite, secret: Sequence[FrozenSuite]) -> dict[str, bytes]:
        if any(visible.files.keys() & other.files.keys() for other in secret):
            files = cut_down(visible, used_by(secret), given_to_work(visible, context))
            if files != visible.files and still_passes(check, visible, files, context):
                return files
        return visible.files

    if not suite.parts:
        return replace(check, suite=replace(suite, files=parted(suite, hidden)))
    parts = [
        replace(part, files=parted(suite.narrowed_to(part), [suite, *hidden]))
        for part in suite.parts
    ]
    return replace(check, suite=replace(suite, parts=tuple(parts)))


def used_by(suites: Sequence[FrozenSuite]) -> set[str]:
    """Lists the names that the suites' tests lead to."""
    return set().union(*(Modules(modules_of(suite)).used_by(suite.found) for suite in suites))


def given_to_work(suite: FrozenSuite, context: Context) -> set[str]:
    """Lists the suite's files that belong to the task. Right work may use any part of one."""
    scheme, folder = context.plan.scheme, context.folder
    paths = [folder / name for name in (scheme.starter, scheme.handout) if name]
    paths += answer_files(context.reference_path, scheme, folder).values()
    task = b"\n".join(path.read_bytes() for path in paths).decode("latin-1")
    imports = words_in(" ".join(re.findall(r"\b(?:from|import) .*", task)))
    tests = {test.partition("::")[0] for test in suite.found}
    given = set()
    for name in suite.files.keys() - tests:
        path = PurePosixPath(name)
        module = path.parent.name if path.stem == "__init__" else path.stem
        is_imported = path.suffix == ".py" and module in imports
        is_named = path.stem not in _LOADED_UNASKED and path.name in task
        if is_imported or is_named or name in context.plan.provided:
            given.add(name)
    return given


def cut_down(
    suite: FrozenSuite,
    used_by_others: Collection[str],
    kept_whole: Collection[str],
    keep_unused: bool = True,
) -> dict[str, bytes]:
    """Returns the suite's files, with its modules cut down to what its own tests need."""
    modules = {name: text for name, text in modules_of(suite).items() if name not in kept_whole}
    # Settings, doctest files and the modules that stay whole may name fixtures and helpers.
    texts = {suite.settings, *(test.partition("::")[0] for test in suite.found)} - modules.keys()
    texts.update(name for name in kept_whole if name.endswith(".py"))
    words = words_in(" ".join(suite.files.get(name, b"").decode("latin-1") for name in texts))
    cut = Modules(modules).cut_down(suite.found, words, used_by_others, keep_unused)
    changed = {name: as_source(text) for name, text in cut.items() if text != modules[name]}
    files = suite.files | changed
    no_longer_imported = modules.keys() - modules_of(replace(suite, files=files)).keys()
    return {name: data for name, data in files.items() if name not in no_longer_imported}


def modules_of(suite: FrozenSuite) -> dict[str, str]:
    """Returns the Python files that the tests import. Any other is data to them."""
    sources = {n: read_python(data).text for n, data in suite.files.items() if n.endswith(".py")}
    tests = {test.partition("::")[0] for test in suite.found}
    found = [n for n in sources if n in tests or PurePosixPath(n).stem in _LOADED_UNASKED]
    for name in found:
        imported = Modules({name: sources[name]}).imported_names()
        found += [n for n in sources if n not in found and PurePosixPath(n).stem in imported]
    return {name: sources[name] for name in found}


def still_passes(
    check: PlannedSuite, suite: FrozenSuite, files: Mapping[str, bytes], context: Context
) -> bool:
    """Returns True if the reference passes every test of the suite with these files."""
    context = for_file(context, check.spec.file)
    workspace = Workspace(context.reference, context)
    workspace.may_repair = False
    passed = Runner(replace(suite, files=dict(files)), workspace, check.limits).run().passed
    return all(test.id in passed for test in suite.tests)
