"""Which of the staff's code belongs to the answers or to hidden checks, going by its names."""

from collections.abc import Iterator, Sequence

from grader.authoring.bundle.answers import answer_paths
from grader.authoring.bundle.format import dumps
from grader.authoring.bundle.public_code import StaffCode
from grader.checks.calls.plan import CallCase, PlannedCalls
from grader.checks.cases.plan import Case, PlannedCases
from grader.checks.kinds import kind_of
from grader.checks.plan import Plan
from grader.checks.planned import PlannedCheck
from grader.core.values.text import plural
from grader.languages.pieces import Piece, Reached
from grader.scheme.checks import Check
from grader.scheme.file import SchemeFile


class Secrets:
    def __init__(self, source: SchemeFile, code: StaffCode) -> None:
        self._answers, checks = answer_paths(source), source.scheme.checks
        public = (kind_of(spec) for spec in checks if not spec.hidden)
        named_in_public = {name for kind in public for name in kind.support_names.values()}
        self.pruner = code.pruner
        self.hidden_code: dict[Piece, str] = {}
        self.hidden_uses: dict[Piece, str] = {}
        """All that hidden checks run, shared helpers included, each with a check's id."""
        for spec in (spec for spec in checks if spec.hidden):
            own = [*code.tests(spec), *code.suite_tests(spec)]
            named = kind_of(spec).support_names
            own += code.in_support(*set(named.values()) - named_in_public)
            # This hook holds the cases of all the tests in its file.
            own += [(path, "pytest_generate_tests") for path, _ in code.tests(spec)]
            for piece in code.pruner.defining(own):
                # A class is only the frame around its tests, which are pieces of their own.
                if not (piece.is_class and kind_of(spec).paths):
                    self.hidden_code[piece] = spec.id
            reached = code.pruner.reach([*code.roots(spec), *code.in_support(named.get("inputs"))])
            for piece in reached.all_pieces():
                if not piece.is_import:
                    self.hidden_uses[piece] = spec.id

    def given_away_by(self, reached: Reached) -> str | None:
        for path, what in self._answers.items():
            if path in reached.pieces:
                return f"it uses {path.name}, which is {what} or a part of it"
        pieces = sorted(reached.all_pieces(), key=lambda piece: piece.text)
        for piece in pieces:
            name = min(piece.defines, default="")
            if hidden := self.hidden_code.get(piece):
                return f"it uses `{name}`, which belongs to the hidden check `{hidden}`"
            if (hidden := self.hidden_uses.get(piece)) and self.pruner.only_in_part(piece, reached):
                return f"it uses a part of `{name}`, which the hidden check `{hidden}` also uses"
        return None


def hidden_cases_in(shipped: list[PlannedCheck], plan: Plan) -> Iterator[str]:
    """Warns of each hidden check whose cases a public one hands out, as the same `inputs` do."""
    public = {c.spec.id: {dumps(case.given) for case in _answers_in(c)} for c in shipped}
    for check in (check for check in plan.checks_of(PlannedCases) if check.spec.hidden):
        calls = {dumps(case.given) for case in check.cases}
        if sharing := [name for name, shown in public.items() if shown & calls]:
            known = calls & set().union(*public.values())
            yield (
                f"Students can read {len(known)} of the {plural(len(calls), 'case')} of the hidden "
                f"check `{check.spec.id}`, in {', '.join(f'`{name}`' for name in sharing)}. "
                "To keep them hidden, give it other inputs."
            )


def _answers_in(check: PlannedCheck) -> Sequence[Case]:
    """Lists the cases whose answers a check hands out."""
    is_shape = isinstance(check, PlannedCalls) and check.shape_only
    return check.cases if isinstance(check, PlannedCases) and not is_shape else ()


def variables_given_away(shipped: list[PlannedCheck]) -> Iterator[str]:
    """Warns of each public check that needs a variable's value, which is the answer itself."""
    for check in shipped:
        calls = [case.call for case in _answers_in(check) if isinstance(case, CallCase)]
        if names := [f"`{call.function}`" for call in calls if call.is_variable]:
            yield (
                f"Students can dig the right value of {', '.join(names)} out of the bundle. To "
                f"prevent that, hide `{check.spec.id}`, and add a check with `shape_only: true`."
            )


def repeats_a_hidden_check(check: PlannedCheck, plan: Plan) -> str | None:
    """Says so if shipping the check would leave a hidden one with no case of its own."""
    shown = set(map(dumps, _answers_in(check)))
    for hidden in (other for other in plan.checks_of(PlannedCases) if other.spec.hidden):
        spec = hidden.spec
        # Its secret may be a rule or a limit. Drawn cases may include a few examples by chance.
        asks_more = spec.forbid or spec.require or spec.limits != check.spec.limits
        is_chance = _has_inputs(check.spec) and not _has_inputs(spec)
        if not asks_more and not is_chance and shown.issuperset(map(dumps, hidden.cases)):
            return f"it has every case of the hidden check `{spec.id}`"
    return None


def _has_inputs(spec: Check) -> bool:
    return "inputs" in kind_of(spec).support_names
