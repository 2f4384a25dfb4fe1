"""Which of the files that a suite names are the course's to put beside the work."""

from collections.abc import Callable
from pathlib import Path

from grader.languages.api import Assignment
from grader.languages.capabilities.testing import SuiteRequest
from grader.languages.suites.files import SuiteFiles
from grader.scheme.backups import is_backup
from grader.scheme.hand_in import is_handed_in, named_by_scheme, reference_files


def course_files(request: SuiteRequest, assignment: Assignment) -> dict[str, bytes]:
    """Reads the files and folders under `suite`, less any answer that lies among them."""
    is_answer = answer_test(request, assignment)
    names = (test.file for test in SuiteFiles().targets_of(request.spec, request.folder))
    return {
        name: (request.folder / name).read_bytes()
        for name in names
        if not is_answer(name) and not is_backup(name)
    }


def answer_test(request: SuiteRequest, assignment: Assignment) -> Callable[[str], bool]:
    """Returns a function that is True of a path that no worker may be given, such as the model."""
    scheme, folder = assignment.scheme, assignment.folder
    paths = [request.scheme_path, request.scheme_path.with_suffix(".cases.json")]
    paths += named_by_scheme(scheme, folder)
    paths += assignment.language.reader.with_local_imports(assignment.reference_path)
    paths += reference_files(scheme, folder).values()
    secret = set(map(Path.resolve, paths))

    def is_answer(name: str) -> bool:
        is_students = name == scheme.file or is_handed_in(name, scheme)
        return is_students or (folder / name).resolve() in secret

    return is_answer
