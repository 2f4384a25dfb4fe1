"""The files that the course gives to every submission."""

from collections.abc import Collection, Sequence
from posixpath import basename

from grader.checks.cases.plan import PlannedCases
from grader.checks.planned import PlannedCheck
from grader.checks.suites.plan import PlannedSuite
from grader.checks.suites.shared_files import suite_files
from grader.core.values.text import printable
from grader.languages.answer_files import course_modules
from grader.planning.staff_files import files_at
from grader.planning.staff_warnings import with_warning
from grader.scheme.backups import is_backup_of_code
from grader.scheme.file import SchemeFile
from grader.scheme.hand_in import is_handed_in
from grader.scheme.model import Scheme


def provided_by(source: SchemeFile) -> dict[str, bytes]:
    """Reads what is under `provide`, and the reference's modules that `hand_in` leaves out."""
    paths = course_modules(source.scheme, source.folder)
    for name in source.scheme.provide:
        top = source.folder / name
        for path in files_at(top):
            given_as = path.relative_to(top.parent).as_posix()
            is_students = is_handed_in(given_as, source.scheme)
            if not is_backup_of_code(given_as) and not is_students:
                paths[given_as] = path
    return {name: path.read_bytes() for name, path in paths.items()}


def refuse_outputs_as_inputs(source: SchemeFile, checks: Sequence[PlannedCheck]) -> None:
    """Raises `InputError` if one suite is given a file that the reference writes in another."""
    suites = {index: check for index, check in enumerate(checks) if isinstance(check, PlannedSuite)}
    writers = {name: check for check in suites.values() for name in check.suite.outputs}
    for index, check in suites.items():
        for name in sorted(writers.keys() & check.suite.files.keys()):
            writer = writers[name].spec.id
            cause = f"the reference writes {name} in `{writer}`, and this check gets an old copy"
            advice = "Delete that copy. If a test reads it, have it read one under another name."
            raise source.locations.error(("checks", index), cause, advice)


def with_hidden_data_warned_of(
    source: SchemeFile, provided: Collection[str], checks: Sequence[PlannedCheck]
) -> list[PlannedCheck]:
    """Warns of provided data that only a hidden check names, since every worker can read it."""
    data = [name for name in provided if not name.endswith(".py")]
    if not data or not any(check.spec.hidden for check in checks):
        return list(checks)
    scheme = source.scheme
    task = [name for name in (scheme.reference, scheme.starter, scheme.handout) if name]
    texts = [(source.folder / name).read_bytes().decode(errors="replace") for name in task]
    public = "\n".join(
        [*texts, *(_inputs_of(check, scheme) for check in checks if not check.spec.hidden)]
    )
    unnamed = [name for name in data if basename(name) not in public]
    warned = []
    for check in checks:
        inputs = _inputs_of(check, scheme) if check.spec.hidden and unnamed else ""
        if names := [name for name in unnamed if basename(name) in inputs]:
            warning = printable(
                f"The hidden check `{check.spec.id}` uses {names[0]}, but work can read "
                "all of `provide` in any check. To keep it secret, take it out of `provide`, and "
                "use it from a hidden `suite` or under a run's `files`."
            )
            check = with_warning(check, warning)
        warned.append(check)
    return warned


def _inputs_of(check: PlannedCheck, scheme: Scheme) -> str:
    if isinstance(check, PlannedSuite):
        return "\n".join(suite_files(scheme).code(check.suite).values())
    return repr([case.given for case in check.cases]) if isinstance(check, PlannedCases) else ""
