"""Generates the bugs of a `student_tests` check, and keeps them beside the scheme.

Each is a mutant of the reference that is seen to give wrong answers, and no two give the same.
"""

import dataclasses
import random
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from decimal import Decimal
from itertools import islice, zip_longest

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.calls.plan import PlannedCalls
from grader.checks.context import Context
from grader.checks.kinds import judge_of
from grader.checks.planned import PlannedCheck
from grader.checks.reference import Reference
from grader.checks.run import run_code
from grader.checks.scripted.plan import PlannedScript
from grader.checks.student_tests.plan import PlannedBug, PlannedStudentTests
from grader.checks.student_tests.versions import changed_functions, with_bugs
from grader.checks.suites.plan import PlannedSuite
from grader.core.errors import GraderError
from grader.core.results.storage import read_versioned, to_json, write_atomically
from grader.core.values.digest import short_digest
from grader.core.values.text import plural, printable
from grader.languages.api import NothingToMark, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.editing import Editor, Mutant
from grader.planning.staff_files import bugs_path
from grader.scheme.checks import CompareCheck
from grader.scheme.locations import Key

FORMAT = 1
_DRAWN = 60
_SECONDS = 1
"""For a mutant on one check. Many never end, and to be slow is no proof of being wrong."""


class _StoredBug(Struct, frozen=True):
    change: str
    proof: str
    source: bytes


class _Stored(Struct, frozen=True):
    made_from: str
    bugs: list[_StoredBug]


class _File(Struct):
    format: int
    checks: dict[str, _Stored]


def with_generated_bugs(
    check: PlannedStudentTests, others: Sequence[PlannedCheck], reference: Reference, key: Key
) -> PlannedStudentTests:
    """Uses the stored bugs, unless the reference or their number has changed."""
    count, context = check.spec.bugs, reference.context
    assert isinstance(count, int)
    path = bugs_path(reference.source.locations.path)
    file = read_versioned(path, _File, FORMAT) if path.exists() else _File(FORMAT, {})
    code_in = context.assignment.language.reader.code_in
    texts = sorted((name, code_in(data).splitlines()) for name, data in check.reference.items())
    made_from = short_digest((count, texts))
    stored = file.checks.get(check.spec.id)
    if not stored or stored.made_from != made_from:
        bugs = list(islice(distinct_bugs(Prover(check, others, context)), count))
        if len(bugs) < count:
            cause = f"only {plural(len(bugs), 'bug')} could be made and proved wrong, not {count}"
            advice = (
                "Ask for fewer, or list your own. More can be proved if other checks have more "
                "examples or tests, or if the reference has type hints."
            )
            raise reference.error((*key, "bugs"), cause, advice)
        stored = file.checks[check.spec.id] = _Stored(made_from, bugs)
        with suppress(OSError):  # In a read-only folder, the same are made each time.
            write_atomically(path, to_json(file) + b"\n")
    planned = [
        PlannedBug(bug.change, bug.source, changed_functions(bug.source, context), proof=bug.proof)
        for bug in stored.bugs
    ]
    return with_bugs(check, planned, reference, key)


class Prover:
    """Tries a version on the scheme's own cases and tests, or else on the type hints' values."""

    def __init__(
        self, check: PlannedStudentTests, others: Sequence[PlannedCheck], context: Context
    ) -> None:
        self.context, self._reference = context, check.reference
        # A run of the whole program is left out, since students' tests can only call functions.
        kinds = PlannedCalls | PlannedScript | PlannedSuite
        self._checks = [other for other in others if isinstance(other, kinds)]
        self.functions: list[str] = []
        if isinstance(editor := context.reference, Editor):
            names = (function.name for function in editor.hollower(_SECONDS).functions)
            self.functions = list(dict.fromkeys(name.partition(".")[0] for name in names))
        # What the checks call is the task. A helper beside it may not be among the students' names.
        if not any(other.called or isinstance(other, PlannedScript) for other in self._checks):
            public = (name for name in self.functions if not name.startswith("_"))
            self._checks += filter(None, (self._from_type_hints(name, check) for name in public))

    def _from_type_hints(self, function: str, like: PlannedCheck) -> PlannedCalls | None:
        from grader.checks.cases.generate import InputsError
        from grader.checks.variations.drawn import drawn_inputs

        # A tolerance, so that another order of rounding does not pass for a bug.
        spec = CompareCheck(id=function, marks=Decimal(0), compare=function, tolerance=1e-6)
        check = PlannedCalls(spec=spec, limits=like.limits)
        try:
            calls = drawn_inputs(spec, self.context, _DRAWN)
        except InputsError:
            return None
        judge = judge_of(check, self.context)
        with judge.start(self.context.reference) as runner:
            cases = list(map(judge.case_from, calls, runner.replay(calls)))
        return replace(check, cases=tuple(filter(None, cases))) if any(cases) else None

    def wrong_answers(self, data: bytes) -> tuple[str, object] | None:
        """Says where a version is wrong, and hashes how. Returns None if nothing shows it to be."""
        context = self.context
        files = {**self._reference, context.plan.scheme.file: data}
        assignment = dataclasses.replace(context.assignment, load_seconds=_SECONDS)
        proofs, fingerprints = [], []
        with suppress(NothingToMark, GraderError):
            build = assignment.language.build(Submission("bug", files), assignment, context.sandbox)
            with closing(build):
                for check in self._checks:
                    verdict = run_code(check.pass_or_fail().within(_SECONDS), build, context)
                    failure = verdict.failure
                    if failure and failure.cause in ("answer", "exception", "test"):
                        proofs.append(failure.call or f"the tests of `{check.spec.id}`")
                        fingerprints.append((check.spec.id, verdict.fingerprint or failure.mistake))
            if proofs and len(build.repairs) <= len(context.reference.repairs):
                return printable(proofs[0], 200), tuple(fingerprints)
        return None


def distinct_bugs(prover: Prover) -> Iterator[_StoredBug]:
    """Yields mutants of the reference that are proved wrong, each in a way of its own."""
    mutants = require(prover.context.reference, Editor).mutants(prover.functions)
    seen = set()
    for mutant in _spread(mutants):
        wrong = prover.wrong_answers(mutant.data)
        if wrong and wrong[1] not in seen:
            seen.add(wrong[1])
            change = f"{mutant.place.label}: {mutant.before} → {mutant.after}"
            yield _StoredBug(printable(change, 200), wrong[0], mutant.data)


def _spread(mutants: list[Mutant]) -> list[Mutant]:
    """Orders mutants so that every line has had one before any has a second."""
    random.Random(0).shuffle(mutants)
    by_line: dict[int, list[Mutant]] = {}
    for mutant in mutants:
        by_line.setdefault(mutant.place.line, []).append(mutant)
    return [mutant for row in zip_longest(*by_line.values()) for mutant in row if mutant]
