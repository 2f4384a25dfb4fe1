"""Which checks can go to students without giving anything away, and still give the same mark."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from grader.bundle.format import FORMAT, Bundle
from grader.bundle.public_code import Name, StaffCode
from grader.bundle.secrecy import Secrets, hidden_cases_in
from grader.bundle.suite_secrecy import shared_with_hidden, why_secret
from grader.bundle.trial import broken_on_their_own
from grader.checks.context import Context
from grader.checks.kinds import kind_of
from grader.checks.plan import KnownMistake, Plan, PlannedCheck
from grader.languages.python.program import PythonProgram
from grader.notebooks.cells import SUFFIX, without_outputs
from grader.planning.make_plan import make_plan
from grader.reports.checked import NotTried, by_people
from grader.results.model import total
from grader.sandbox.sandbox import Sandbox
from grader.scheme.file import SchemeFile
from grader.scheme.model import Check

_SHIPPED = (
    "id marks title hint partial needs limits examples compare stdin pytest function validator "
    "strict_types tolerance any_order raises arguments take prints prompts forbid require "
    "follow_through cell suite doctests runs exact ignore contains matches rejects dice file"
).split()
_USED_UP_IN_PLANNING = ("inputs", "cases", "allow_hollow")


@dataclass(frozen=True)
class Selection:
    bundle: Bundle
    code: dict[str, str]
    """The staff's files, cut down, by their paths in the bundle's folder of checks."""
    libraries: set[str]
    """What that code imports."""
    notes: list[str]
    """For staff: what was left out and why, and what they should look at."""


def select(source: SchemeFile, sandbox: Sandbox) -> Selection:
    public = [spec for spec in source.scheme.checks if not spec.hidden]
    staff = Context(make_plan(source, sandbox), source.folder, sandbox, explain_fully=False)
    selector = _Selector(source, staff)
    withheld = {spec.id: why for spec in public if (why := selector.why_withheld(spec))}
    while True:
        shipped: list[PlannedCheck] = []
        for check in staff.plan.checks:
            if missing := set(check.spec.needs) - {each.spec.id for each in shipped}:
                withheld.setdefault(check.spec.id, f"it needs `{min(missing)}`, which is left out")
            if not check.spec.hidden and check.spec.id not in withheld:
                shipped.append(check)
        selection = selector.selection(shipped, withheld)
        broken = dict(broken_on_their_own(selection.bundle, selection.code, staff))
        if not broken:
            return selection
        withheld |= broken


class _Selector:
    def __init__(self, source: SchemeFile, staff: Context) -> None:
        self.scheme, self.staff, self.code = source.scheme, staff, StaffCode(source)
        self.secrets = Secrets(source, self.code)

    def why_withheld(self, spec: Check) -> str | None:
        defaults = asdict(Check(id="", marks=spec.marks))
        for name, value in asdict(spec).items():
            if name not in (*_SHIPPED, *_USED_UP_IN_PLANNING) and value != defaults[name]:
                return f"a bundle cannot carry its `{name}`"
        plan = self.staff.plan
        if suite := next(check.suite for check in plan.checks if check.spec.id == spec.id):
            return why_secret(suite, plan, self.code.folder)
        reached = self.code.reach(self.code.roots(spec))
        if kind_of(spec).tests and "reference" in reached.undefined:
            return "its test uses the `reference` fixture, and the reference stays with staff"
        return self.secrets.given_away_by(reached)

    def selection(self, shipped: list[PlannedCheck], withheld: dict[str, str]) -> Selection:
        scheme, plan, code = self.scheme, self.staff.plan, self.code
        left_out = [spec for spec in scheme.checks if spec.id in withheld and not spec.hidden]
        notes = [f"`{spec.id}` is left out: {withheld[spec.id]}." for spec in left_out]
        notes += hidden_cases_in(shipped, plan)
        suites = [check.suite for check in shipped if check.suite]
        if common := sorted(set().union(*(shared_with_hidden(suite, plan) for suite in suites))):
            notes.append(f"Students can read {', '.join(common)}, which hidden checks also use.")
        roots: list[Name] = [root for check in shipped for root in code.roots(check.spec)]
        if why := self.secrets.given_away_by(code.reach(code.in_support("draw"))):
            notes.append(f"Pictures are left out, because of `draw`: {why}.")
        elif code.defining(code.in_support("draw")):
            roots += code.in_support("draw")
        reached = code.reach(roots)
        if shared := reached.all_pieces() & set(self.secrets.hidden_uses):
            names = ", ".join(sorted({f"`{min(piece.defines)}`" for piece in shared}))
            notes.append(
                f"Students can read {names}, which hidden checks also use. "
                "If hidden cases are in there, give those a name of their own."
            )
        top = Path(os.path.commonpath([code.folder, *(path.parent for path in reached.pieces)]))
        has_support = any(path in reached.pieces for path, _ in code.in_support("draw"))
        hidden_marks = total(spec.marks for spec in scheme.checks if spec.hidden)
        not_tried = [NotTried("hidden", hidden_marks)] if hidden_marks else []
        not_tried += [NotTried("staff", total([s.marks]), s.id, s.label) for s in left_out]
        bundle = Bundle(
            format=FORMAT,
            title=scheme.title,
            file=scheme.file,
            checks=tuple(map(self.for_students, shipped)),
            not_tried=(*not_tried, *by_people(scheme)),
            mistakes=tuple(_mistakes(plan, {check.spec.id for check in shipped})),
            strict_types=scheme.strict_types,
            repairs=scheme.repairs,
            locate=scheme.locate,
            functions=tuple(sorted(plan.functions)),
            load_seconds=self.staff.assignment.load_seconds,
            whole_program=self.staff.assignment.whole_program,
            provided=plan.provided,
            files=plan.files,
            starter=without_outputs(plan.starter),  # One made from the model may show its answers.
            support=self.relative(str(scheme.support)) if has_support else None,
            folder=code.folder.relative_to(top).as_posix(),
        )
        files = {p.relative_to(top).as_posix(): text for p, text in code.sources(reached).items()}
        libraries = reached.libraries.union(*(suite.libraries for suite in suites))
        libraries |= _libraries_for_the_work(self.staff)
        return Selection(bundle, files, libraries, notes)

    def for_students(self, check: PlannedCheck) -> PlannedCheck:
        spec = Check(**{name: getattr(check.spec, name) for name in _SHIPPED})
        suite = check.suite and replace(check.suite, consulted=())
        spec = kind_of(spec).with_files(self.relative)
        return replace(check, spec=spec, suite=suite, warnings=())

    def relative(self, name: str) -> str:
        folder = self.code.folder
        return Path(os.path.relpath((folder / name).resolve(), folder)).as_posix()


def _libraries_for_the_work(staff: Context) -> set[str]:
    """Lists the data libraries that the reference or the cases use, and IPython for a notebook."""
    assert isinstance(staff.reference, PythonProgram)
    names = {name.partition(".")[0] for name in staff.reference.libraries}
    return names | {"IPython"} if staff.plan.scheme.file.endswith(SUFFIX) else names


def _mistakes(plan: Plan, shipped: set[str]) -> Iterator[KnownMistake]:
    for mistake in plan.mistakes:
        fingerprints = {
            name: mark for name, mark in mistake.fingerprints.items() if name in shipped
        }
        if any(fingerprints.values()):
            yield KnownMistake("", mistake.hint, fingerprints)
