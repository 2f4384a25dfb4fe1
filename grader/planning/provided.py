"""The files that the course gives to every submission."""

from collections.abc import Sequence

from grader.checks.plan import PlannedCheck
from grader.scheme.backups import is_backup_of_code
from grader.scheme.file import SchemeFile
from grader.scheme.hand_in import course_modules, is_handed_in


def provided_by(source: SchemeFile) -> dict[str, bytes]:
    """Reads what is under `provide`, and the reference's modules that `hand_in` leaves out."""
    paths = course_modules(source.scheme, source.folder)
    for name in source.scheme.provide:
        top = source.folder / name
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            given_as = path.relative_to(top.parent).as_posix()
            is_students = is_handed_in(given_as, source.scheme)
            if path.is_file() and not is_backup_of_code(given_as) and not is_students:
                paths[given_as] = path
    return {name: path.read_bytes() for name, path in paths.items()}


def refuse_outputs_as_inputs(source: SchemeFile, checks: Sequence[PlannedCheck]) -> None:
    """Raises `InputError` if one suite is given a file that the reference writes in another."""
    writers = {name: check for check in checks if check.suite for name in check.suite.outputs}
    for index, check in enumerate(checks):
        for name in sorted(writers.keys() & check.suite.files.keys()) if check.suite else ():
            writer = writers[name].spec.id
            cause = f"the reference writes {name} in `{writer}`, and this check gets an old copy"
            advice = "Delete that copy. If a test reads it, have it read one under another name."
            raise source.locations.error(("checks", index), cause, advice)
