"""The files that go to students with a public suite: only what its own tests need."""

from collections.abc import Iterator

from msgspec.structs import replace

from grader.authoring.bundle.proof import Proof
from grader.checks.context import Context
from grader.checks.suites.plan import PlannedSuite, suites_of
from grader.checks.suites.shared_files import (
    given_to_work,
    still_passes,
    suite_files,
)
from grader.languages.suites.files import SuiteFiles
from grader.languages.suites.frozen import FrozenSuite
from grader.planning.survey import Survey
from grader.scheme.backups import is_backup


class CannotBeParted(Exception):
    """A public check needs something secret. The message says what."""


def parted_suite(check: PlannedSuite, survey: Survey, proof: Proof, staff: Context) -> FrozenSuite:
    """Returns the suite as students get it. Raises `CannotBeParted`."""
    suite = check.suite
    hidden = suites_of(survey.hidden.checks)
    given = given_to_work(suite, staff)
    shared = {name for other in hidden for name in other.files if name in suite.files} - given
    reader = suite_files(staff.plan.scheme)
    if shared and not reader.sees_cases:
        raise CannotBeParted(f"it needs {min(shared)}, which hidden tests use")
    tried: list[dict[str, bytes]] = []
    for files in _smaller_versions(check, survey, shared, given, hidden, reader):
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
    for table in reader.tables(suite, hidden):
        if table.file in shared and (case := proof.cases.passed_only_by_hidden(set(table.values))):
            raise CannotBeParted(f"it needs `{table.name}` of {table.file}, which holds {case}")
    if why := proof.leak_in_check(files, shared - reader.code(suite).keys()):
        raise CannotBeParted(why)
    docstrings = {f"the docstring of `{k}`": text.encode() for k, text in suite.docstrings.items()}
    if why := proof.leak_in_check(docstrings):
        raise CannotBeParted(why)
    return suite


def _smaller_versions(
    check: PlannedSuite,
    survey: Survey,
    shared: set[str],
    given: set[str],
    hidden: list[FrozenSuite],
    reader: SuiteFiles,
) -> Iterator[dict[str, bytes]]:
    """Yields the suite's files with less and less taken out."""
    suite = check.suite
    files = {name: data for name, data in suite.files.items() if not is_backup(name)}
    # Listing a folder brings all of its files, though the public tests may read only some.
    seen, modules = survey.public.seen[check.spec.id], reader.code(suite)
    needed = {*modules, suite.settings, *suite.test_files}
    unread = {name for name in shared - needed if files.get(name) and not seen.opens(name)}
    for kept in files.keys() - unread, files.keys():
        fewer = replace(suite, files={name: files[name] for name in files if name in kept})
        yield reader.cut_down(fewer, hidden, given, keep_unused=False)
        yield reader.cut_down(fewer, hidden, given)
    if not shared & modules.keys():
        yield files
