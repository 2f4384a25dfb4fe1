"""Which checks can go to students without giving anything away, and still give the same mark."""

import ast
import os
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from grader.bundle.format import FORMAT, Bundle, dumps
from grader.bundle.pruning import Piece
from grader.bundle.public_code import Name, Reached, StaffCode
from grader.checks.context import Context
from grader.checks.judge import Judge
from grader.checks.plan import KnownMistake, Plan, PlannedCheck
from grader.checks.replay import plain
from grader.checks.run import run_code
from grader.errors import GraderError, InputError
from grader.marking.planning import make_plan
from grader.reports.checked import NotTried, by_people
from grader.results.model import total
from grader.sandbox.sandbox import Sandbox
from grader.scheme.load import SchemeFile
from grader.scheme.model import Check
from grader.scheme.staff_code import with_local_imports
from grader.values.text import plural

_SHIPPED = (
    "id marks title hint partial needs limits examples compare stdin pytest function validator "
    "strict_types tolerance any_order raises arguments take prints prompts forbid require"
).split()
_USED_UP_IN_PLANNING = ("inputs", "cases")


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
    withheld = {spec.id: why for spec in public if (why := selector.objection(spec))}
    while True:
        shipped: list[PlannedCheck] = []
        for check in staff.plan.checks:
            if missing := set(check.spec.needs) - {each.spec.id for each in shipped}:
                withheld.setdefault(check.spec.id, f"it needs `{min(missing)}`, which is left out")
            if check.spec in public and check.spec.id not in withheld:
                shipped.append(check)
        selection = selector.selection(shipped, withheld)
        broken = dict(_broken_on_their_own(selection, staff))
        if not broken:
            return selection
        withheld |= broken


def secret_files(source: SchemeFile) -> dict[Path, str]:
    """The answers, right and wrong, and what each is called."""
    scheme, folder = source.scheme, source.folder
    provided = [(folder / name).resolve() for name in scheme.provide]
    # In a debugging exercise, the starter file may itself be listed as a known mistake.
    wrong = [each.file for each in scheme.misconceptions if each.file != scheme.starter]
    named = dict.fromkeys(wrong, "a misconception")
    secrets: dict[Path, str] = {}
    for name, what in (named | {scheme.reference: "the reference"}).items():
        main, *helpers = (path.resolve() for path in with_local_imports(folder / name))
        secrets |= {path: what for path in helpers if not any(map(path.is_relative_to, provided))}
        secrets[main] = what
    return secrets


class _Selector:
    def __init__(self, source: SchemeFile, staff: Context) -> None:
        self.scheme, self.staff, self.code = source.scheme, staff, StaffCode(source)
        self.secrets = secret_files(source)
        code, checks = self.code, source.scheme.checks
        named_in_public = {
            name for spec in checks if not spec.hidden for name in (spec.inputs, spec.validator)
        }
        self.hidden_code: dict[Piece, str] = {}
        self.hidden_uses: dict[Piece, str] = {}
        for spec in (spec for spec in checks if spec.hidden):
            own = [*code.tests(spec)]
            own += code.in_support(*{spec.inputs, spec.validator} - named_in_public)
            # This hook holds the cases of all the tests in its file.
            own += [(path, "pytest_generate_tests") for path, _ in code.tests(spec)]
            for piece in code.defining(own):
                # A class is only the frame around its tests, which are pieces of their own.
                if not (isinstance(piece.node, ast.ClassDef) and spec.pytest):
                    self.hidden_code[piece] = spec.id
            for piece in code.reach(
                [*code.roots(spec), *code.in_support(spec.inputs)]
            ).all_pieces():
                if not isinstance(piece.node, ast.Import | ast.ImportFrom):
                    self.hidden_uses[piece] = spec.id

    def objection(self, spec: Check) -> str | None:
        defaults = asdict(Check(id="", marks=spec.marks))
        for name, value in asdict(spec).items():
            if name not in (*_SHIPPED, *_USED_UP_IN_PLANNING) and value != defaults[name]:
                return f"a bundle cannot carry its `{name}`"
        reached = self.code.reach(self.code.roots(spec))
        if spec.pytest and "reference" in reached.undefined:
            return "its test uses the `reference` fixture, and the reference stays with staff"
        return self.gives_away(reached)

    def gives_away(self, reached: Reached) -> str | None:
        for path, what in self.secrets.items():
            if path in reached.pieces:
                return f"it uses {path.name}, which is {what} or a part of it"
        pieces = sorted(reached.all_pieces(), key=lambda piece: piece.text)
        for piece in pieces:
            name = min(piece.defines, default="")
            if hidden := self.hidden_code.get(piece):
                return f"it uses `{name}`, which belongs to the hidden check `{hidden}`"
            if (hidden := self.hidden_uses.get(piece)) and _only_in_part(piece, reached):
                return f"it uses a part of `{name}`, which the hidden check `{hidden}` also uses"
        return None

    def selection(self, shipped: list[PlannedCheck], withheld: dict[str, str]) -> Selection:
        scheme, plan, code = self.scheme, self.staff.plan, self.code
        left_out = [spec for spec in scheme.checks if spec.id in withheld and not spec.hidden]
        notes = [f"`{spec.id}` is left out: {withheld[spec.id]}." for spec in left_out]
        notes += _hidden_cases_in(shipped, plan)
        roots: list[Name] = [root for check in shipped for root in code.roots(check.spec)]
        if why := self.gives_away(code.reach(code.in_support("draw"))):
            notes.append(f"Pictures are left out, because of `draw`: {why}.")
        elif code.defining(code.in_support("draw")):
            roots += code.in_support("draw")
        reached = code.reach(roots)
        if shared := reached.all_pieces() & set(self.hidden_uses):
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
            functions=tuple(sorted(plan.functions)),
            load_seconds=self.staff.assignment.load_seconds,
            whole_program=self.staff.assignment.whole_program,
            provided=plan.provided,
            starter=plan.starter,
            support=self.relative(str(scheme.support)) if has_support else None,
            folder=code.folder.relative_to(top).as_posix(),
        )
        files = {p.relative_to(top).as_posix(): text for p, text in code.sources(reached).items()}
        return Selection(bundle, files, reached.libraries, notes)

    def for_students(self, check: PlannedCheck) -> PlannedCheck:
        spec = Check(**{name: getattr(check.spec, name) for name in _SHIPPED})
        if spec.pytest:
            file, separator, test = spec.pytest.partition("::")
            spec = replace(spec, pytest=f"{self.relative(file)}{separator}{test}")
        return PlannedCheck(spec, check.bounds, check.cases, check.cases_digest)

    def relative(self, name: str) -> str:
        folder = self.code.folder
        return Path(os.path.relpath((folder / name).resolve(), folder)).as_posix()


def _hidden_cases_in(shipped: list[PlannedCheck], plan: Plan) -> Iterator[str]:
    """The same `inputs` give a hidden check the very cases that a public one hands out."""
    public = {check.spec.id: {dumps(case.call) for case in check.cases} for check in shipped}
    for check in (check for check in plan.checks if check.spec.hidden):
        calls = {dumps(case.call) for case in check.cases}
        if sharing := [name for name, shown in public.items() if shown & calls]:
            known = calls & set().union(*public.values())
            yield (
                f"Students can read {len(known)} of the {plural(len(calls), 'case')} of the hidden "
                f"check `{check.spec.id}`, in {', '.join(f'`{name}`' for name in sharing)}. "
                "To keep them hidden, give it other inputs."
            )


def _only_in_part(data: Piece, reached: Reached) -> bool:
    """Whether it is one of several values of a name, or every use is like `CASES[:3]`."""
    name = min(data.defines, default="")
    beside = next(pieces for pieces in reached.pieces.values() if data in pieces)
    values = [
        piece
        for piece in beside
        if isinstance(piece.node, ast.Assign | ast.AnnAssign) and name in piece.defines - piece.uses
    ]
    if len(values) > 1:
        return True
    nodes = [node for piece in reached.all_pieces() for node in ast.walk(piece.node)]
    uses = [n for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    parts = [
        node.value
        for node in nodes
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice | ast.Constant)
    ]
    uses = [use for use in uses if use.id == name]
    return bool(uses) and all(use in parts for use in uses)


def _mistakes(plan: Plan, shipped: set[str]) -> Iterator[KnownMistake]:
    for mistake in plan.mistakes:
        fingerprints = {
            name: mark for name, mark in mistake.fingerprints.items() if name in shipped
        }
        if any(fingerprints.values()):
            yield KnownMistake("", mistake.hint, fingerprints)


def _broken_on_their_own(selection: Selection, staff: Context) -> Iterator[tuple[str, str]]:
    """Tries the cut-down code on the reference. Reading a data file, say, shows only in a run."""
    originals = {check.spec.id: check for check in staff.plan.checks}
    reference, bundle = staff.reference, selection.bundle
    with tempfile.TemporaryDirectory() as temporary, chdir(temporary):
        for name, text in selection.code.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        alone = Context(bundle.plan(), Path(bundle.folder), staff.sandbox, explain_fully=False)
        for check in bundle.checks:
            try:
                # Every wrong answer loads the support file, to look for this hook.
                hasattr(alone.support, "draw")
                if check.spec.pytest:
                    ours = run_code(check, reference, alone)
                    with chdir(staff.folder):
                        theirs = run_code(originals[check.spec.id], reference, staff)
                    if (ours.passed, ours.total) != (theirs.passed, theirs.total):
                        raise GraderError(f"{ours.passed} tests pass, not {theirs.passed}")
                judge = Judge(check.spec, alone)
                for case in check.cases if check.spec.validator else ():
                    if not case.raises and judge.validate(case, plain(case.value)) is not None:
                        raise GraderError("its validator rejects the reference")
            except (GraderError, InputError) as error:
                cause = str(getattr(error, "cause", error)).replace(f"{temporary}{os.sep}", "")
                yield check.spec.id, f"it does not work without the staff's other files ({cause})"
