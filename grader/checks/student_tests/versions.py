"""The reference and its wrong versions, as planning freezes them and as a bench gets them."""

from collections.abc import Sequence

from msgspec.structs import replace

from grader.checks.context import Context
from grader.checks.reference import Reference
from grader.checks.student_tests.plan import PlannedBug, PlannedStudentTests
from grader.core.errors import InputError
from grader.core.notebook_file import SUFFIX
from grader.core.values.digest import short_digest
from grader.languages.answer_files import answer_files
from grader.languages.api import Assignment, NothingToMark
from grader.languages.capabilities.student_tests import Bench, StudentTests, Unreadable
from grader.scheme.checks import StudentTestsCheck
from grader.scheme.hand_in import glob_pattern
from grader.scheme.locations import Key


def bench_type(assignment: Assignment) -> type[Bench]:
    build_type = assignment.language.build_type
    assert issubclass(build_type, StudentTests)
    return build_type.bench_type()


def bench_of(check: PlannedStudentTests, context: Context) -> Bench:
    """Returns the check's bench, which serves the whole class."""
    key = Bench, check.spec.id, check.cases_digest
    if key not in context.prepared:
        file = context.plan.scheme.file
        versions = [check.reference, *({**check.reference, file: bug.data} for bug in check.bugs)]
        assignment = context.assignment
        context.prepared[key] = bench_type(assignment)(versions, assignment, context.sandbox)
    bench: Bench = context.prepared[key]
    return bench


def reference_without_tests(
    spec: StudentTestsCheck, reference: Reference, key: Key
) -> dict[str, bytes]:
    context, scheme = reference.context, reference.context.plan.scheme
    if scheme.file.endswith(SUFFIX):
        advice = "Have students hand in a module, such as `lab.py`."
        raise reference.error((*key, spec.key), "tests cannot import a notebook", advice)
    bugs = {(context.folder / bug.file).resolve() for bug in spec.listed_bugs}
    is_test = bench_type(context.assignment).looks_like_tests
    pattern = glob_pattern(spec.student_tests)
    return {
        name: path.read_bytes()
        for name, path in answer_files(context.reference_path, scheme, context.folder).items()
        if name == scheme.file
        or not (is_test(name) or pattern.fullmatch(name) or path.resolve() in bugs)
    }


def changed_functions(data: bytes, context: Context) -> tuple[str, ...]:
    """Names the reference's functions that a version of it does not have just as they are."""
    definitions = bench_type(context.assignment).definitions
    code_in = context.assignment.language.reader.code_in
    original, changed = (
        definitions(code_in(version).encode())
        for version in (context.reference_path.read_bytes(), data)
    )
    kept = {(function.name, function.meaning) for function in changed}
    return tuple(dict.fromkeys(f.name for f in original if (f.name, f.meaning) not in kept))


def staff_bugs(spec: StudentTestsCheck, reference: Reference, key: Key) -> list[PlannedBug]:
    context, bugs = reference.context, []
    seen = {context.reference_path.read_bytes(): "the reference"}
    for index, bug in enumerate(spec.listed_bugs):
        path = context.folder / bug.file
        if (data := path.read_bytes()) in seen:
            cause = f"{bug.file} is the same as {seen[data]}"
            raise reference.error((*key, "bugs", index), cause, "Put a bug of its own in it.")
        seen[data] = bug.file
        try:
            functions = changed_functions(data, context)
        except Unreadable as error:
            raise InputError(str(error), "Mend this file.", path, error.line) from None
        bugs.append(PlannedBug(bug.file, data, functions, bug.hint, bug.marks))
    return bugs


def with_bugs(
    check: PlannedStudentTests, bugs: Sequence[PlannedBug], reference: Reference, key: Key
) -> PlannedStudentTests:
    """Freezes the bugs. One that could not even be loaded would be exposed by any test."""
    digest = short_digest((check.reference, [bug.data for bug in bugs]))
    check = replace(check, bugs=tuple(bugs), cases_digest=digest)
    bench = bench_of(check, reference.context)
    for version, name in enumerate(["the reference", *(bug.name for bug in bugs)]):
        try:
            problem = "" if bench.can_load(version, check.limits) else "fails when it is imported"
        except NothingToMark as error:
            problem = f"does not build ({error})"
        if problem:
            advice = "Mend it. A program's own work belongs in its `main`."
            raise reference.error((*key, check.spec.key), f"{name} {problem}", advice)
    return check
