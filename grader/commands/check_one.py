"""Marks one person's work against a bundle or a scheme."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from grader.authoring.bundle.format import CODE, MANIFEST, is_bundle, read_bundle
from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.checks.suites.plan import suites_of
from grader.commands.find_work import Finder, LocalSubmission, shown
from grader.core.errors import InputError, suggest
from grader.core.results.model import total
from grader.languages.api import Submission
from grader.languages.registry import language_of_scheme
from grader.languages.sources import is_untouched
from grader.marking.marker import class_results, mark
from grader.reports.checked import Checked, NotTried, by_people
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import Check


class Checker(Struct, frozen=True):
    context: Context
    finder: Finder
    not_tried: tuple[NotTried, ...]

    @property
    def marks(self) -> Decimal:
        return self.context.plan.max_score

    def check(self, work: LocalSubmission, pass_mark: Decimal | None = None) -> Checked:
        context = self.context
        submission = self._own_language(work) if self.finder.bundle else work.submission
        result = mark(submission, context)
        results = class_results(context.plan, context.sandbox.isolation, [result])
        paths = work.paths(result.sources)
        sources = result.sources.values()
        untouched = bool(sources) and all(
            is_untouched(source, context.assignment) for source in sources
        )
        return Checked(
            results, shown(work.path), self.marks, self.not_tried, paths, pass_mark, untouched
        )

    def _own_language(self, work: LocalSubmission) -> Submission:
        """Returns the work in the scheme's language alone, since another needs the reference."""
        if other := self.finder.other_language(work.submission):
            advice = f"Work in {other.name} is marked by staff after you hand it in."
            cause = f"a bundle checks {self.context.assignment.language.name} only"
            raise InputError(cause, advice, shown(work.path))
        files = {
            k: v for k, v in work.submission.files.items() if not self.finder.is_other_language(k)
        }
        return dataclasses.replace(work.submission, files=files)


@contextmanager
def open_checker(target: Path, only: Sequence[str] = ()) -> Iterator[Checker]:
    """Opens a bundle or a scheme. `only` names the checks to run, with all that they need."""
    if target.resolve().match(MANIFEST):
        target = target.resolve().parents[1]
    if target.is_dir() and not is_bundle(target):
        advice = "Give a scheme's YAML file, or a bundle with its hidden .grader folder."
        raise InputError("this folder is not a bundle", advice, target)
    opened = _open_bundle(target.resolve(), only) if target.is_dir() else _open_scheme(target, only)
    with opened as checker:
        yield checker


@contextmanager
def _open_bundle(folder: Path, only: Sequence[str]) -> Iterator[Checker]:
    bundle = read_bundle(folder)
    if not bundle.checks:
        # Passing none of none must not earn a green tick.
        advice = "Staff run every check after you hand in."
        raise InputError("this bundle has no public check", advice, folder)
    for untried in bundle.not_tried:
        if untried.id in only:
            raise InputError(f"only staff can run `{untried.id}`", "Leave it out of --only.")
    plan = bundle.plan()
    plan, left_out = _narrowed(plan, _chosen(plan.scheme.checks, only))
    code = folder / CODE / bundle.folder
    theirs = {bundle.file, *bundle.provided, *bundle.starters}
    ours = frozenset(folder / name for name in bundle.written if name not in theirs)
    with Sandbox([folder]) as sandbox:
        sandbox.warm_up(language_of_scheme(plan.scheme).worker_entry)
        context = Context(plan, code, sandbox)
        # Hidden checks have a say in how work is loaded, so that cannot be worked out here.
        context.assignment = dataclasses.replace(
            context.assignment, load_seconds=bundle.load_seconds, whole_program=bundle.whole_program
        )
        confined = sandbox.isolation.guards_files
        finder = Finder(
            context.assignment, confined, ours, folder, _tested(plan), _reads_files(plan)
        )
        yield Checker(context, finder, (*left_out, *bundle.not_tried))


@contextmanager
def _open_scheme(path: Path, only: Sequence[str]) -> Iterator[Checker]:
    from grader.marking.regrade.user_cache import kept_plan, plans_folder
    from grader.planning.load import load_scheme
    from grader.planning.staff_files import private_paths

    def planned() -> Plan:
        from grader.planning.make_plan import make_plan

        return make_plan(source, sandbox, chosen if only else None)

    source = load_scheme(path)
    chosen, private = _chosen(source.scheme.checks, only), private_paths(source)
    with Sandbox([*private, plans_folder()]) as sandbox:
        sandbox.warm_up(language_of_scheme(source.scheme).worker_entry)
        whole = kept_plan(source, sorted(chosen) if only else [], sandbox.isolation, planned)
        plan, left_out = _narrowed(whole, chosen)
        context = Context(plan, source.folder, sandbox)
        context.assignment = Context(whole, source.folder, sandbox).assignment
        provided = [(source.folder / name).resolve() for name in source.scheme.provide]
        ours = frozenset(path for path in private if not any(map(path.is_relative_to, provided)))
        confined = sandbox.isolation.guards_files
        finder = Finder(context.assignment, confined, ours, None, _tested(plan), _reads_files(plan))
        yield Checker(context, finder, (*left_out, *by_people(source.scheme)))


def _reads_files(plan: Plan) -> bool:
    return any(check.spec.reads_files for check in plan.checks)


def _tested(plan: Plan) -> frozenset[str]:
    suites = suites_of(plan.checks)
    imported = {Path(name).stem for suite in suites for name in suite.other_modules}
    for check in plan.checks_of(PlannedStudentTests):
        imported |= {"conftest", *Path(check.spec.student_tests).with_suffix("").parts}
    return frozenset(imported.union(*(Path(file).with_suffix("").parts for file in plan.files)))


def _chosen(checks: Sequence[Check], only: Sequence[str]) -> set[str]:
    ids = [check.id for check in checks]
    for name in only:
        if name not in ids:
            raise InputError(f"there is no check `{name}` to run", suggest(name, ids))
    chosen = set(only or ids)
    for check in reversed(checks):
        if check.id in chosen:
            chosen.update(check.needs)
    return chosen


def _narrowed(plan: Plan, chosen: set[str]) -> tuple[Plan, list[NotTried]]:
    checks = tuple(check for check in plan.checks if check.spec.id in chosen)
    specs = tuple(check.spec for check in checks)
    left_out = [
        NotTried(
            "hidden" if spec.hidden else "only",
            total([spec.marks]),
            spec.id,
            spec.label,
            spec.extra,
        )
        for spec in plan.scheme.checks
        if spec.id not in chosen
    ]
    scheme = replace(plan.scheme, checks=specs, manual=(), late=None)
    return replace(plan, scheme=scheme, checks=checks), left_out
