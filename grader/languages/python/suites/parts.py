"""Finds what some tests of a suite need of its files, with the other tests blanked out."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from posixpath import basename, dirname, normpath

from msgspec.structs import replace

from grader.core.values.decoding import read_python
from grader.languages.capabilities.testing import PartFiles
from grader.languages.python.build import PythonBuild
from grader.languages.python.loading.project import as_source
from grader.languages.python.suites.layout import LOADED_UNASKED
from grader.languages.python.suites.pruning import without_other_tests
from grader.languages.python.suites.running import SuiteRunner
from grader.languages.python.suites.statements import words_in
from grader.languages.python.suites.surveying import for_survey
from grader.languages.python.suites.workspace import Workspace
from grader.languages.suites.frozen import FrozenSuite, Part
from grader.sandbox.channel import ResolvedLimits


def files_for_tests(
    reference: PythonBuild, suite: FrozenSuite, chosen: Sequence[str], limits: ResolvedLimits
) -> PartFiles:
    secret = [test.id for test in suite.tests if test.id not in chosen]
    files = _FileSupply(suite, chosen)
    part = Part(tests=(), runs=tuple(chosen), files=files.held)
    # The runner is allowed to find the secret tests, which shows whether they are really gone.
    searching = suite.narrowed_to(replace(part, runs=(*chosen, *secret)))
    searching = replace(searching, targets=suite.narrowed_to(part).targets)
    survey = SuiteRunner(
        searching, Workspace(reference), for_survey(limits), fetch=files.fetch
    ).run()
    found = survey.collected.tests if survey.collected else []
    return PartFiles(files.held, next((test.id for test in found if test.id in secret), None))


class _FileSupply:
    """Hands a survey the suite's files as it asks for them, with only the chosen tests in them."""

    def __init__(self, suite: FrozenSuite, chosen: Sequence[str]) -> None:
        self._available = suite.files | _pruned_test_files(suite, chosen)
        needed = {test.partition("::")[0] for test in chosen}
        folders = {str(parent) for file in needed for parent in PurePosixPath(file).parents}
        self.held = {
            name: data
            for name, data in self._available.items()
            if name in (*needed, suite.settings)
            or (basename(name) in LOADED_UNASKED and _folder(name) in folders)
        }
        """Grows during the survey, so that a worker that replaces a lost one gets it all."""

    def fetch(self, name: str, how: str) -> dict[str, bytes]:
        name = normpath(name)
        if how in ("text", "run", "output", "change"):
            return {}
        found = {}
        for path, data in self._available.items():
            if path == name or (how == "listing" and _folder(path) == name):
                found[path] = data
            for folder in map(str, PurePosixPath(f"{path}_").parents[:-1]):
                if folder == name or (how == "listing" and _folder(folder) == name):
                    found[f"{folder}/"] = b""
        self.held.update(found)
        return found


def _folder(path: str) -> str:
    return dirname(path.rstrip("/")) or "."


def _pruned_test_files(suite: FrozenSuite, chosen: Sequence[str]) -> dict[str, bytes]:
    """Returns each file that has a test which is not chosen, without those tests."""
    sources = {n: read_python(data).text for n, data in suite.files.items() if n.endswith(".py")}
    names: dict[str, list[str]] = {}
    for test in suite.found:
        if test not in chosen:
            file = test.partition("::")[0]
            names[file] = [id_.partition("::")[2] for id_ in chosen if id_.startswith(f"{file}::")]
    bare = sources | {
        file: without_other_tests(sources[file], tests, ())
        for file, tests in names.items()
        if file in sources
    }
    pruned = {}
    for file, tests in names.items():
        if file in sources:
            # What remains of another module may still need a helper from this one.
            others = [words_in(text) for name, text in bare.items() if name != file]
            used = set().union(*(words for words in others if PurePosixPath(file).stem in words))
            pruned[file] = as_source(without_other_tests(sources[file], tests, used))
        elif not tests:
            pruned[file] = b""
    return pruned
