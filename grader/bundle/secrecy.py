"""What students must not receive: the answers, and whatever makes a check hidden."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from grader.bundle.format import dumps
from grader.bundle.pruning import Piece
from grader.bundle.public_code import Reached, StaffCode
from grader.checks.kinds import kind_of
from grader.checks.plan import Plan, PlannedCheck
from grader.checks.suites.layout import targets_of
from grader.errors import InputError
from grader.notebooks.cells import NotANotebook, is_notebook, read_cells
from grader.scheme.answer_files import answer_files
from grader.scheme.file import SchemeFile
from grader.values.decoding import decode_text
from grader.values.text import plural


class Secrets:
    def __init__(self, source: SchemeFile, code: StaffCode) -> None:
        self._answers, checks = _answers(source), source.scheme.checks
        named_in_public = {
            name for spec in checks if not spec.hidden for name in (spec.inputs, spec.validator)
        }
        self._hidden_code: dict[Piece, str] = {}
        self.hidden_uses: dict[Piece, str] = {}
        """All that hidden checks run, shared helpers included, each with a check's id."""
        for spec in (spec for spec in checks if spec.hidden):
            own = [*code.tests(spec), *code.suite_tests(spec)]
            own += code.in_support(*{spec.inputs, spec.validator} - named_in_public)
            # This hook holds the cases of all the tests in its file.
            own += [(path, "pytest_generate_tests") for path, _ in code.tests(spec)]
            for piece in code.defining(own):
                # A class is only the frame around its tests, which are pieces of their own.
                if not (isinstance(piece.node, ast.ClassDef) and kind_of(spec).paths):
                    self._hidden_code[piece] = spec.id
            reached = code.reach([*code.roots(spec), *code.in_support(spec.inputs)])
            for piece in reached.all_pieces():
                if not isinstance(piece.node, ast.Import | ast.ImportFrom):
                    self.hidden_uses[piece] = spec.id

    def given_away_by(self, reached: Reached) -> str | None:
        for path, what in self._answers.items():
            if path in reached.pieces:
                return f"it uses {path.name}, which is {what} or a part of it"
        pieces = sorted(reached.all_pieces(), key=lambda piece: piece.text)
        for piece in pieces:
            name = min(piece.defines, default="")
            if hidden := self._hidden_code.get(piece):
                return f"it uses `{name}`, which belongs to the hidden check `{hidden}`"
            if (hidden := self.hidden_uses.get(piece)) and _only_in_part(piece, reached):
                return f"it uses a part of `{name}`, which the hidden check `{hidden}` also uses"
        return None


def hidden_cases_in(shipped: list[PlannedCheck], plan: Plan) -> Iterator[str]:
    """Warns of each hidden check whose cases a public one hands out, as the same `inputs` do."""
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


def refuse_secrets_in(files: Mapping[str, bytes], source: SchemeFile) -> None:
    """Refuses to hand out a whole file that holds an answer or a hidden check."""
    scheme, folder = source.scheme, source.folder
    scheme_path = source.locations.path
    secrets = {scheme_path: "the scheme", scheme_path.with_suffix(".cases.json"): "its cases"}
    for spec in (spec for spec in scheme.checks if spec.hidden):
        used = [test.file for test in (*kind_of(spec).tests, *targets_of(spec, folder))]
        if scheme.support and (spec.inputs or spec.validator):
            used.append(scheme.support)
        secrets |= {folder / name: f"the hidden check `{spec.id}`" for name in used}
    texts = {name: _code_in(data.decode(errors="replace")) for name, data in files.items()}
    for path, what in (secrets | _answers(source)).items():
        text = _code_in(decode_text(path.read_bytes())).strip() if path.is_file() else ""
        if path.name == "__init__.py" and _only_imports(text):
            continue
        for name, given in texts.items():
            if text and text in given:
                advice = "Take it out of `starter`, `handout` and `provide`."
                raise InputError(f"students would get {what}, in {name}", advice, scheme_path)


def _code_in(text: str) -> str:
    """Returns a notebook's code, which is the same however it was saved, or else the whole text."""
    if is_notebook(text.encode(errors="replace")):
        with suppress(NotANotebook):
            cells = read_cells(text.removeprefix("\ufeff"))
            return "\n".join(c.source.strip() for c in cells if c.kind == "code" and c.source)
    return text.replace("\r\n", "\n")


def _only_imports(source: str) -> bool:
    """Tells whether a package's `__init__.py` has nothing in it that a starter would not."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return False
    code = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda, ast.Call
    return not any(isinstance(node, code) for node in nodes)


def _answers(source: SchemeFile) -> dict[Path, str]:
    """Finds the answers, right and wrong, and what each is called."""
    scheme, folder = source.scheme, source.folder
    provided = [(folder / name).resolve() for name in scheme.provide]
    # In a debugging exercise, the starter file may itself be listed as a known mistake.
    wrong = [each.file for each in scheme.misconceptions if each.file != scheme.starter]
    named = dict.fromkeys(wrong, "a misconception")
    secrets: dict[Path, str] = {}
    for name, what in (named | {scheme.reference: "the reference"}).items():
        main = (folder / name).resolve()
        helpers = [path.resolve() for path in answer_files(folder / name, scheme, folder).values()]
        secrets |= {path: what for path in helpers if not any(map(path.is_relative_to, provided))}
        secrets[main] = what
    return secrets


def _only_in_part(data: Piece, reached: Reached) -> bool:
    """Tells whether it is one of several values of a name, or every use is like `CASES[:3]`."""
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
