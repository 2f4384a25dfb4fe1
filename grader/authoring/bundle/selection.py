"""Which checks can go to students without giving anything away, and still give the same mark."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from grader.authoring.bundle import handouts
from grader.authoring.bundle.format import FORMAT, Bundle
from grader.authoring.bundle.proof import Proof
from grader.authoring.bundle.public_code import StaffCode
from grader.authoring.bundle.requirements import imports_by_staff_code, libraries_of_suites
from grader.authoring.bundle.secrecy import (
    Secrets,
    hidden_cases_in,
    repeats_a_hidden_check,
    variables_given_away,
)
from grader.authoring.bundle.suite_files import CannotBeParted, parted_suite
from grader.authoring.bundle.suite_secrecy import shared_with_hidden, why_secret
from grader.authoring.bundle.trial import broken_on_their_own, needing_the_seed, public_sections
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.plan import KnownMistake, Plan
from grader.checks.planned import PlannedCheck
from grader.checks.questions.kind import public_part
from grader.checks.student_tests.plan import PlannedStudentTests
from grader.checks.style.plan import PlannedStyle
from grader.checks.suites.plan import PlannedSuite, suites_of
from grader.core.notebook_file import SUFFIX
from grader.core.results.model import total
from grader.core.values.decoding import decode_text
from grader.languages.capabilities.student_tests import Coverage
from grader.languages.pieces import Name, Reached
from grader.planning.make_plan import proven_plan
from grader.planning.observation import ObservingSandbox
from grader.planning.staff_files import staff_files
from grader.planning.survey import survey
from grader.reports.checked import NotTried, by_people
from grader.scheme.checks import given_keys
from grader.scheme.file import SchemeFile
from grader.scheme.model import Scheme

_SHIPPED = (
    "id marks title hint partial needs limits examples compare stdin pytest function validator "
    "strict_types tolerance any_order raises arguments take prints prompts forbid require "
    "extra student_tests coverage style cost cap rules noqa student_settings "
    "follow_through cell suite doctests runs exact ignore contains matches rejects dice file "
    "shape_only allow_hollow commands tests run_as question"
).split()
"""A key that is not listed here, or used up by its kind's `for_bundle`, stays with staff."""


@dataclass(frozen=True)
class Selection:
    bundle: Bundle
    code: dict[str, str]
    """The staff's files, cut down, by their paths in the bundle's folder of checks."""
    libraries: set[str]
    """The top-level modules that the checks load."""
    notes: list[str]
    """For staff: what was left out and why, and what they should look at."""


class Selector:
    """Plans a scheme, watches the reference run it, and works out what students may have."""

    def __init__(self, source: SchemeFile, sandbox: ObservingSandbox) -> None:
        with imports_by_staff_code() as imported:
            self.plan = plan = proven_plan(source, sandbox)
        self._source, self.scheme, self.code = source, source.scheme, StaffCode(source)
        # What staff code names is installed only if the part that names it is shipped.
        named = self.code.libraries_in(staff_files(source.scheme, source.folder))
        self._loaded_indirectly = imported - named
        self.staff = Context(plan, source.folder, sandbox, explain_fully=False)
        self.secrets = Secrets(source, self.code)
        self._public = [_public_part(check) for check in plan.checks if not check.spec.hidden]
        self._withheld = {c.spec.id: why for c in self._public if (why := self._names_a_secret(c))}
        self.survey = survey(self.staff, sandbox, self._withheld)
        self.starters = handouts.starters_of(source, plan)
        self.proof = Proof(source, plan, self.survey, self.secrets, self.starters)
        self._withheld_files = handouts.withheld_files(source, plan, self.survey)

    def select(self) -> Selection:
        withheld, parted = self._withheld, []
        for check in (check for check in self._public if check.spec.id not in withheld):
            try:
                parted.append(self._parted(check))
            except CannotBeParted as reason:
                withheld[check.spec.id] = str(reason)
        withheld.update(needing_the_seed(parted, self.staff))
        while True:
            shipped: list[PlannedCheck] = []
            for check in parted:
                if missing := set(check.spec.needs) - {other.spec.id for other in shipped}:
                    why = f"it needs `{min(missing)}`, which is left out"
                    withheld.setdefault(check.spec.id, why)
                if check.spec.id not in withheld:
                    shipped.append(check)
            selection = self._selection(shipped)
            broken = dict(broken_on_their_own(selection.bundle, selection.code, self.staff))
            if not broken:
                return selection
            withheld |= broken

    def _names_a_secret(self, check: PlannedCheck) -> str | None:
        """Says why a check is left out, where that can be seen without running it."""
        spec = check.spec
        if unknown := given_keys(kind_of(spec).for_bundle(str)).keys() - set(_SHIPPED):
            return f"a bundle cannot carry its `{min(unknown)}`"
        if isinstance(check, PlannedStudentTests):
            can_measure = issubclass(self.staff.assignment.language.build_type, Coverage)
            return None if can_measure else "its bugs stay with staff"
        hunts = {hunt.spec.id for hunt in self.plan.checks_of(PlannedStudentTests) if hunt.bugs}
        if needed := hunts.intersection(spec.needs):
            return f"it needs `{min(needed)}`, whose bugs stay with staff"
        if isinstance(check, PlannedSuite):
            return why_secret(check.suite, self.plan, self.code.folder)
        reached = self.code.pruner.reach(self.code.roots(spec))
        if kind_of(spec).tests and "reference" in reached.undefined:
            return "its test uses the `reference` fixture, and the reference stays with staff"
        return self.secrets.given_away_by(reached) or repeats_a_hidden_check(check, self.plan)

    def _parted(self, check: PlannedCheck) -> PlannedCheck:
        """Returns the check with no more than it needs. Raises `CannotBeParted`."""
        for name, why in self._withheld_files.items():
            if self.survey.public.seen[check.spec.id].opens(name):
                raise CannotBeParted(f"it reads {name}, and {why}")
        if isinstance(check, PlannedStudentTests):
            spec = kind_of(check.spec).for_bundle(str)
            return PlannedStudentTests(spec=spec, limits=check.limits)
        if isinstance(check, PlannedStyle) and (leak := self.proof.leak_in_check(check.settings)):
            raise CannotBeParted(leak)
        if isinstance(check, PlannedSuite):
            return replace(check, suite=parted_suite(check, self.survey, self.proof, self.staff))
        if leak := self._leak_in(self.code.pruner.reach(self.code.roots(check.spec))):
            raise CannotBeParted(leak)
        return check

    def _leak_in(self, reached: Reached) -> str | None:
        """Says what the code of a `pytest` check, a validator or `draw` would give away."""
        shared = reached.all_pieces() & self.secrets.hidden_uses.keys()
        for piece in sorted(shared, key=lambda piece: piece.text):
            values = self.code.pruner.values_in_tables(piece)
            if case := self.proof.cases.passed_only_by_hidden(values):
                return f"it needs `{min(piece.defines, default='')}`, which holds {case}"
        sources = self.code.sources(reached)
        return self.proof.leak_in_check({p.name: text.encode() for p, text in sources.items()})

    def _selection(self, shipped: list[PlannedCheck]) -> Selection:
        scheme, plan, code = self.scheme, self.plan, self.code
        left_out = [check.spec for check in self._public if check.spec.id in self._withheld]
        notes = [f"`{spec.id}` is left out: {self._withheld[spec.id]}." for spec in left_out]
        notes += [f"{name} is left out: {why}." for name, why in self._withheld_files.items()]
        notes += hidden_cases_in(shipped, plan)
        notes += variables_given_away(shipped)
        notes += handouts.modules_left_to_the_course(self._source)
        suites = suites_of(shipped)
        if common := sorted(set().union(*(shared_with_hidden(suite, plan) for suite in suites))):
            notes.append(f"Students can read {', '.join(common)}, which hidden checks also use.")
        roots: list[Name] = [root for check in shipped for root in code.roots(check.spec)]
        drawing = code.pruner.reach(code.in_support("draw"))
        if why := self.secrets.given_away_by(drawing) or self._leak_in(drawing):
            notes.append(f"Pictures are left out, because of `draw`: {why}.")
        elif code.pruner.defining(code.in_support("draw")):
            roots += code.in_support("draw")
        reached = code.pruner.reach(roots)
        if shared := reached.all_pieces() & set(self.secrets.hidden_uses):
            names = ", ".join(sorted({f"`{min(piece.defines)}`" for piece in shared}))
            notes.append(
                f"Students can read {names}, which hidden checks also use. "
                "If hidden cases are in there, give those a name of their own."
            )
        top = Path(os.path.commonpath([code.folder, *(path.parent for path in reached.pieces)]))
        has_support = any(path in reached.pieces for path, _ in code.in_support("draw"))
        not_tried = _not_tried(scheme, self._public, shipped)
        bundle = Bundle(
            format=FORMAT,
            title=scheme.title,
            file=scheme.file,
            checks=tuple(map(self._for_students, shipped)),
            not_tried=(*not_tried, *by_people(scheme)),
            mistakes=tuple(_mistakes(plan, {check.spec.id for check in shipped})),
            strict_types=scheme.strict_types,
            repairs=scheme.repairs,
            locate=scheme.locate,
            extra_cap=scheme.extra_cap,
            hand_in=scheme.hand_in,
            sections=public_sections(self.staff),
            functions=tuple(sorted(plan.functions)),
            load_seconds=self.staff.assignment.load_seconds,
            whole_program=self.staff.assignment.whole_program,
            provided={
                n: data for n, data in plan.provided.items() if n not in self._withheld_files
            },
            files={
                file: replace(own, starter=self._starter(file) if own.starter else "")
                for file, own in plan.files.items()
            },
            starter=self._starter(scheme.file) if scheme.starter else "",
            support=self._relative(str(scheme.support)) if has_support else None,
            folder=code.folder.relative_to(top).as_posix(),
        )
        files = {p.relative_to(top).as_posix(): text for p, text in code.sources(reached).items()}
        return Selection(bundle, files, reached.libraries | self._libraries(shipped), notes)

    def _starter(self, file: str) -> str:
        """Returns a starter as it is handed out, which is the only form that has been proved."""
        return decode_text(self.starters.get(file, b""))

    def _libraries(self, shipped: list[PlannedCheck]) -> set[str]:
        seen = [self.survey.public.seen[check.spec.id] for check in shipped]
        # A hidden suite's workers load its own tools, which are of no use to students.
        hidden = self.survey.hidden
        seen += [
            hidden.seen[check.spec.id]
            for check in hidden.checks
            if not isinstance(check, PlannedSuite)
        ]
        names = libraries_of_suites(shipped).union(*(one.libraries for one in seen))
        names |= self._loaded_indirectly
        return names | {"IPython", "nbformat"} if self.scheme.file.endswith(SUFFIX) else names

    def _for_students(self, check: PlannedCheck) -> PlannedCheck:
        return replace(check, spec=kind_of(check.spec).for_bundle(self._relative), warnings=())

    def _relative(self, name: str) -> str:
        folder = self.code.folder
        return Path(os.path.relpath((folder / name).resolve(), folder)).as_posix()


def _public_part(check: PlannedCheck) -> PlannedCheck:
    if isinstance(check, PlannedSuite) and check.suite.is_question:
        return public_part(check)
    return check


def _not_tried(
    scheme: Scheme, public: list[PlannedCheck], shipped: list[PlannedCheck]
) -> Iterator[NotTried]:
    """Yields the hidden marks, and then the public ones that only staff can try."""
    specs = [check.spec for check in public]
    for extra in False, True:
        whole, seen = (
            total(s.marks for s in part if s.extra == extra) for part in (scheme.checks, specs)
        )
        if marks := total([whole, -seen]):
            yield NotTried("hidden", marks, extra=extra)
    public_marks = {check.spec.id: check.spec.marks for check in shipped}
    for spec in specs:
        if spec.id not in public_marks:
            yield NotTried("staff", total([spec.marks]), spec.id, spec.label, spec.extra)
        elif rest := total([spec.marks, -public_marks[spec.id]]):
            title = f"{spec.label}, on the bugs"
            yield NotTried("staff", rest, f"{spec.id}:bugs", title, spec.extra)


def _mistakes(plan: Plan, shipped: set[str]) -> Iterator[KnownMistake]:
    for mistake in plan.mistakes:
        fingerprints = {
            name: mark for name, mark in mistake.fingerprints.items() if name in shipped
        }
        if any(fingerprints.values()):
            yield KnownMistake("", mistake.hint, fingerprints)
