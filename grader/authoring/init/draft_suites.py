"""Checks round a course's own tests: one for each class of them, and generated cases beside."""

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from grader.authoring.audit.tested_calls import tested_calls
from grader.authoring.audit.trial import build_mutant
from grader.authoring.init.course_tests import CourseTests, students_files
from grader.authoring.init.draft_functions import draft_comparison
from grader.authoring.init.model_answer import ModelAnswer, Parts, new_check, with_unique_ids
from grader.authoring.init.redaction import secrets_at
from grader.authoring.init.source import functions_in, is_asked_for, names_in
from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.checks.run import run_code
from grader.checks.suites.plan import PlannedSuite, suites_of
from grader.core.errors import InputError
from grader.core.results.model import tidy, total
from grader.core.values.show import show_call
from grader.languages.python.analysis.dependencies import statements_behind
from grader.languages.python.analysis.tested_modules import may_be_set_work
from grader.languages.python.edits.saved_form import in_form_of
from grader.languages.python.suites.docstrings import docstrings_in
from grader.languages.python.suites.runner_scripts import default_visibility
from grader.languages.suites.frozen import FrozenSuite, PlannedTest
from grader.marking.locating.instrumented import without_tests
from grader.planning.make_plan import unproven_plan
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import PROGRAM, AnyCheck, DoctestsCheck, SuiteCheck
from grader.scheme.examples import Example
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Locations
from grader.scheme.model import FORMAT, Scheme


def draft_from_tests(
    tests: CourseTests, model: ModelAnswer, sandbox: Sandbox, add_checks: bool
) -> Parts:
    parts, planner = Parts(), _Planner(tests, model, sandbox)
    if [tests.root / name for name in tests.files] == [model.path]:
        parts.checks = with_unique_ids(_doctest_checks(model))
        plan = planner.plan(parts.checks)
    else:
        model.leave_to_students(students_files(tests, model.path, model.file))
        parts.checks, plan = _suite_checks(tests, planner)
        _keep_secrets(parts, plan, tests)
    for check in plan.checks_of(PlannedSuite):
        parts.notes += check.warnings
        for name in check.suite.files:
            if (tests.root / name).is_file():
                parts.course_files[name] = tests.root / name
            elif name == check.suite.settings:  # From a folder further up.
                parts.course_files[name] = _path_of(name, check.suite, tests)
    parts.notes += _notes_on_owners(plan, model, tests)
    context = Context(plan, tests.root, sandbox, explain_fully=False)
    _add_generated(model, parts, context, add_checks)
    return parts


def _notes_on_owners(plan: Plan, model: ModelAnswer, tests: CourseTests) -> Iterator[str]:
    """Asks staff to confirm whose the modules beside the model answer are."""
    if students := model.hand_in[1:]:
        yield (
            f"`hand_in` says that students write {', '.join(students)}. Take out any that the "
            "course gives them."
        )
    suites = suites_of(plan.checks)
    used = [_path_of(name, suite, tests) for suite in suites for name in suite.files]
    helpers = {
        path.name
        for path in (*used, *model.given)
        if path.suffix == ".py" and path.parent == model.path.parent and may_be_set_work(path)
    }
    if helpers:
        yield (
            f"Students are given your {', '.join(sorted(helpers))}. List under `hand_in`, and not "
            "under `provide`, any that they are to write."
        )


def _path_of(name: str, suite: FrozenSuite, tests: CourseTests) -> Path:
    return (tests.root / suite.beside_reference.get(name, name)).resolve()


def _keep_secrets(parts: Parts, plan: Plan, tests: CourseTests) -> None:
    """Gives the checks the runner's visibility, and hides those whose files mark a secret."""
    (suite,) = suites_of(plan.checks)
    visibility = default_visibility(tests.files, tests.root)
    modules = [name for name in suite.files if name.endswith(".py")]
    marked = [name for name in modules if secrets_at(_path_of(name, suite, tests))]
    for name in marked:
        parts.notes.append(
            f"{name} has a part that is marked as secret, so the checks that use it are hidden. "
            "Move what students may see into another file."
        )
    for index, check in enumerate(parts.checks):
        own = [test for test in suite.tests if _has_test(check, test)]
        files = {test.id.partition("::")[0] for test in own}
        # A secret in a helper, or in a test file that another imports, is in every check's files.
        is_hidden = any(
            name in files or name not in tests.files or _is_imported(name, files, suite)
            for name in marked
        )
        if not all(test.has_visibility for test in own):
            check = replace(check, visibility=visibility)
        parts.checks[index] = replace(check, hidden=is_hidden)


def _is_imported(module: str, files: set[str], suite: FrozenSuite) -> bool:
    return any(PurePosixPath(module).stem.encode() in suite.files[file] for file in files)


class _Planner:
    """Plans checks as if the scheme stood where the tests are run from. It writes nothing."""

    def __init__(self, tests: CourseTests, model: ModelAnswer, sandbox: Sandbox) -> None:
        self._tests, self._model, self._sandbox = tests, model, sandbox

    def plan(self, checks: Sequence[AnyCheck]) -> Plan:
        model, root = self._model, self._tests.root
        scheme = Scheme(
            format=FORMAT,
            title="",
            file=model.file,
            reference=os.fspath(model.path),
            hand_in=model.hand_in,
            provide=tuple(map(os.fspath, model.given)),
            checks=tuple(checks),
        )
        imagined = root / "draft of a scheme.yaml"
        try:
            return unproven_plan(SchemeFile(scheme, Locations(imagined)), self._sandbox)[0]
        except InputError as error:
            if error.file != imagined:
                raise
            advice = error.suggestion
            if "`file`" in advice:
                advice += (
                    f" The model answer was run as {model.file}; --file gives it another name."
                )
            place = root / self._tests.files[0] if len(self._tests.files) == 1 else root
            raise InputError(error.cause, advice, place) from error


def _doctest_checks(model: ModelAnswer) -> list[AnyCheck]:
    try:
        owners = docstrings_in(model.whole_tree, PurePosixPath(model.file).stem)
    except ValueError as error:
        raise InputError(f"a docstring cannot be read: {error}", "Mend it.", model.path) from None
    if not owners:
        advice = "After --tests, name the tests' file or folder, or a model answer with doctests."
        raise InputError("it has no docstring with `>>>` examples", advice, model.path)
    names = dict.fromkeys(owner.partition("::")[0] for owner in owners)
    public = docstrings_in(model.public_tree, PurePosixPath(model.file).stem)
    secret = {owner.partition("::")[0] for owner in owners if owners[owner] != public.get(owner)}
    return [
        new_check(
            DoctestsCheck,
            f"{_slug(name)}-docstring",
            doctests=name,
            partial=True,
            hidden=name in secret,
        )
        for name in names
    ]


def _suite_checks(tests: CourseTests, planner: _Planner) -> tuple[list[AnyCheck], Plan]:
    """Splits the tests as finely as can be done without any of them ceasing to pass."""
    plan = planner.plan([new_check(SuiteCheck, "tests", suite=tests.path, partial=True)])
    # The runner has said which of a folder's files are tests.
    files = [target for check in plan.checks_of(PlannedSuite) for target in check.suite.targets]
    whole = new_check(SuiteCheck, "tests", suite=tuple(files), partial=True)
    counted = _counted(plan)
    weighted = any(test.weight for test in counted)
    for by_file in False, True:
        groups: dict[tuple[str, str], list[PlannedTest]] = defaultdict(list)
        for test in counted:
            groups[test.id.partition("::")[0], "" if by_file else _group(test)].append(test)
        checks = with_unique_ids([_check(key, groups, weighted) for key in groups])
        try:
            if len(checks) == 1 or len(_counted(planner.plan(checks))) == len(counted):
                return checks, plan
        except InputError:
            continue  # One group needs what another leaves behind.
    return [replace(whole, marks=_marks(counted, weighted))], plan


def _counted(plan: Plan) -> list[PlannedTest]:
    return [test for check in plan.checks_of(PlannedSuite) for test in check.suite.tests]


def _group(test: PlannedTest) -> str:
    """Names a test's class, or else the first function that it calls."""
    file, *names = test.id.partition("[")[0].split("::")
    if not file.endswith(".py"):
        return ""
    called = [name for name in test.functions if name == PROGRAM or not name.startswith("_")]
    return names[0] if len(names) > 1 else next(iter(called), "")


def _check(
    key: tuple[str, str], groups: dict[tuple[str, str], list[PlannedTest]], weighted: bool
) -> AnyCheck:
    file, group = key
    tests = groups[key]
    targets = tuple(
        dict.fromkeys("::".join(test.id.partition("[")[0].split("::")[:2]) for test in tests)
    )
    if sum(other == file for other, _ in groups) == 1:
        targets = (file,)
    is_class = all(test.id.startswith(f"{file}::{group}::") for test in tests)
    name = group if is_class or targets != (file,) else ""
    return new_check(
        SuiteCheck,
        f"{_slug(name) or _slug(PurePosixPath(file).stem) or 'course'}-tests",
        marks=_marks(tests, weighted),
        suite=targets[0] if len(targets) == 1 else targets,
        partial=True,
    )


def _marks(tests: Sequence[PlannedTest], weighted: bool) -> Decimal:
    if not weighted:
        return Decimal(len(tests))
    return tidy(total(Decimal(repr(test.weight or 0)) for test in tests))


def _slug(name: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower())
    return "-".join(word for word in words if word not in ("test", "tests"))


def _add_generated(model: ModelAnswer, parts: Parts, context: Context, add_checks: bool) -> None:
    """Notes the functions that no test calls. With `add_checks`, compares those that one does."""
    calls = [call for check in context.plan.checks for call in tested_calls(check, context)]
    used = {call.owner for call in calls}
    reached = statements_behind(used, model.tree)
    # Drafted inputs quote the values that were seen, and they go to students.
    public = [_without_hidden_tests(check, parts) for check in context.plan.checks_of(PlannedSuite)]
    seen = calls
    if add_checks and public != list(context.plan.checks):
        seen = [call for check in public if check for call in tested_calls(check, context)]
    before = len(parts.checks)
    for name, function in functions_in(model.tree).items():
        examples = {
            show_call(name, *call.arguments): Example(
                name, list(call.arguments[0]), call.arguments[1]
            )
            for call in seen
            if call.name == name and call.arguments
        }
        if name not in used:
            if calls and is_asked_for(function) and function not in reached:
                parts.notes.append(f"No test calls `{name}`. If the task asks for it, add a check.")
        elif (
            add_checks
            and any(examples)
            and is_asked_for(function)
            and not _reads_input(name, model.tree)
        ):
            draft_comparison(
                function, examples, model, parts, partial(_ignores_order, model, context)
            )
    if len(parts.checks) > before:
        parts.notes.append(
            "The `compare` checks add marks that the course's tests did not give. See that their "
            "inputs are valid for the task and have only one right answer, or delete them."
        )


def _without_hidden_tests(check: PlannedSuite, parts: Parts) -> PlannedSuite | None:
    """Returns a planned check with only the tests that students may read, if it has any."""
    hidden = [drafted for drafted in parts.checks if drafted.hidden]
    if check.spec.id in {drafted.id for drafted in hidden}:
        return None
    closed = [
        test.id
        for test in check.suite.tests
        if not test.is_open or any(_has_test(drafted, test) for drafted in hidden)
    ]
    if len(closed) == len(check.suite.tests):
        return None
    return without_tests(check, closed) if closed else check


def _has_test(check: AnyCheck, test: PlannedTest) -> bool:
    name = f"{test.id.partition('[')[0]}::"
    return any(name.startswith(f"{target}::") for target in check.test_paths)


def _ignores_order(model: ModelAnswer, context: Context, name: str) -> bool:
    """Tells whether the tests still pass when the function gives its items backwards."""
    backwards = f"{name} = (lambda f: lambda *a, **k: list(f(*a, **k))[::-1])({name})"
    source = f"{ast.unparse(model.tree)}\n{backwards}\n"
    data = in_form_of(context.reference_path.read_bytes(), source)
    program = build_mutant(data, context.plan.load_seconds, context)
    return not any(run_code(check, program, context).failure for check in context.plan.checks)


def _reads_input(name: str, tree: ast.Module) -> bool:
    return any("input" in names_in(node) for node in statements_behind([name], tree))
