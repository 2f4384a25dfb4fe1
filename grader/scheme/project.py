"""A scheme with checks on several files. Each is marked as if it had a scheme of its own."""

from posixpath import basename, dirname, join, normpath, relpath

from msgspec.structs import replace

from grader.scheme.checks import Check
from grader.scheme.model import Scheme


def file_of(check: Check, scheme: Scheme) -> str:
    return check.file or scheme.file


def project_files(scheme: Scheme) -> tuple[str, ...]:
    """Lists the scheme's `file` and those that checks name, or nothing if there is only the one."""
    if scheme.project:
        return scheme.project
    files = dict.fromkeys([scheme.file, *(file_of(check, scheme) for check in scheme.checks)])
    return tuple(files) if len(files) > 1 else ()


def counterpart(answer: str, scheme: Scheme, file: str) -> str:
    """Finds staff's version of `file`, where `answer` is their version of the scheme's own file."""
    if file == scheme.file or not answer:
        return answer
    return normpath(join(dirname(answer), relpath(f"/{file}", f"/{dirname(scheme.file)}")))


def scheme_for(scheme: Scheme, file: str) -> Scheme:
    """Returns the scheme as it is for one of its files, with only the checks that are on it."""
    reference = counterpart(scheme.reference, scheme, file)
    starter = scheme.starter and counterpart(scheme.starter, scheme, file)
    # A starter that lies beside the reference has no other files of its own.
    if file != scheme.file and starter == reference:
        starter = None
    checks = tuple(check for check in scheme.checks if file_of(check, scheme) == file)
    part = replace(scheme, file=file, reference=reference, starter=starter, checks=checks)
    return replace(part, whole=scheme, project=project_files(scheme))


def home_of(main_file: str) -> str:
    """Returns the folder from which the file, or the package that it heads, is imported."""
    folder = dirname(main_file)
    return dirname(folder) if basename(main_file) == "__init__.py" else folder
