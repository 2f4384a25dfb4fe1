"""Takes what only hidden tests use out of the files that visible tests share with them.

A file of fixtures or of cases often serves both. The reference proves that the visible tests
still pass with what is left.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.project import for_file
from grader.checks.suites.plan import PlannedSuite
from grader.languages.answer_files import answer_files
from grader.languages.capabilities.base import require
from grader.languages.capabilities.testing import TestRunner
from grader.languages.registry import PYTHON, language_of_scheme
from grader.languages.suites.files import SuiteFiles
from grader.languages.suites.frozen import FrozenSuite
from grader.scheme.model import Scheme


def suite_files(scheme: Scheme) -> SuiteFiles:
    """Returns the reader of tests for the scheme's language."""
    language = language_of_scheme(scheme)
    build_type = (PYTHON if language.has_python_tests(scheme) else language).build_type
    return build_type.suite_files() if issubclass(build_type, TestRunner) else SuiteFiles()


def without_hidden_parts(check: PlannedSuite, context: Context) -> PlannedSuite:
    """Returns the check, with nothing in its visible tests' files that only hidden tests use."""
    suite = check.suite
    if check.spec.hidden:
        return check
    hidden = [other.suite for other in context.plan.checks_of(PlannedSuite) if other.spec.hidden]

    def parted(visible: FrozenSuite, secret: Sequence[FrozenSuite]) -> dict[str, bytes]:
        if any(visible.files.keys() & other.files.keys() for other in secret):
            given = given_to_work(visible, context)
            files = suite_files(context.plan.scheme).cut_down(visible, secret, given)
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


def given_to_work(suite: FrozenSuite, context: Context) -> set[str]:
    """Lists the suite's files that belong to the task. Right work may use any part of one."""
    scheme, folder = context.plan.scheme, context.folder
    paths = [folder / name for name in (scheme.starter, scheme.handout) if name]
    paths += answer_files(context.reference_path, scheme, folder).values()
    task = b"\n".join(path.read_bytes() for path in paths).decode("latin-1")
    files = suite_files(scheme)
    helpers = suite.files.keys() - suite.test_files
    return {
        name for name in helpers if name in context.plan.provided or files.is_used_by(name, task)
    }


def still_passes(
    check: PlannedSuite, suite: FrozenSuite, files: Mapping[str, bytes], context: Context
) -> bool:
    """Returns True if the reference passes every test of the suite with these files."""
    reference = require(for_file(context, check.spec.file).reference, TestRunner)
    passed = reference.passed_tests(replace(suite, files=dict(files)), check.limits)
    return all(test.id in passed for test in suite.tests)
