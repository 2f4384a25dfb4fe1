"""Marks only what has changed since the results in the store were made."""

import dataclasses
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from grader.checks.plan import Plan
from grader.errors import GraderError
from grader.languages.base import Submission
from grader.marking.basis import Basis, digest, language_version, loading_digest
from grader.marking.marker import PartlyMarked
from grader.marking.store import Store
from grader.results.model import CheckInfo, SubmissionResult
from grader.scheme.model import Scheme

Marking = Callable[[Plan, Iterable[Submission], int], Generator[SubmissionResult]]
"""Marks the submissions, of which there are this many."""


class Unread(Protocol):
    @property
    def id(self) -> str: ...

    def read(self, wanted: str) -> Submission: ...


class _SavedPlan(Struct):
    key: str
    plan: Plan
    check_keys: dict[str, str]


class _SavedResult(Struct):
    result: SubmissionResult
    check_keys: dict[str, str]
    loading: str
    language: str


class Regrader:
    def __init__(
        self, scheme: Scheme, basis: Basis, store: Store, make_plan: Callable[[], Plan]
    ) -> None:
        self._basis, self._store = basis, store
        saved = store.get("plan", _SavedPlan)
        current = saved if saved and saved.key == basis.of_plan() else None
        plan = replace(current.plan, scheme=scheme) if current else make_plan()
        self._keys = {check.spec.id: digest(basis.of_check(check)) for check in plan.checks}
        self.plan = self._with_earlier_limits(plan, saved) if saved else plan
        self._loading = loading_digest(self.plan)
        self.unchanged = 0
        """How many results were taken whole from the store."""
        if not current:
            # A plan with a lone surrogate in it cannot be JSON, and is made each time.
            with suppress(UnicodeError):
                store.put("plan", _SavedPlan(basis.of_plan(), self.plan, self._keys))

    def _with_earlier_limits(self, plan: Plan, saved: _SavedPlan) -> Plan:
        """Whoever is marked today gets the same seconds as classmates whose marks are kept."""
        bounds = {saved.check_keys[check.spec.id]: check.bounds for check in saved.plan.checks}
        checks = [
            replace(check, bounds=bounds.get(self._keys[check.spec.id], check.bounds))
            for check in plan.checks
        ]
        return replace(plan, checks=tuple(checks))

    @property
    def checks(self) -> tuple[CheckInfo, ...]:
        return tuple(
            replace(
                check.info,
                limits={k: float(v) for k, v in dataclasses.asdict(check.bounds).items() if v},
                basis=self._basis.of_check(check),
            )
            for check in self.plan.checks
        )

    def results(self, entries: Sequence[Unread], marking: Marking) -> Generator[SubmissionResult]:
        """One for each entry. Each is saved before it is yielded."""
        stale = []
        for entry in entries:
            saved = self._saved(entry.id)
            if saved and self._is_whole(saved) and self._read(entry).digest == saved.result.digest:
                self.unchanged += 1
                yield saved.result
            else:
                stale.append(entry)
        if stale:
            with closing(marking(self.plan, self._work(stale), len(stale))) as marked:
                for result in marked:
                    yield self._save(result)
        if changed := self._basis.changed_on_disk():
            self._store.clear()
            raise GraderError(f"{changed[0]} changed during marking. Run the same command again.")

    def _read(self, entry: Unread) -> Submission:
        return entry.read(self.plan.scheme.file)

    def _saved(self, submission_id: str) -> _SavedResult | None:
        saved = self._store.get(f"result {submission_id}", _SavedResult)
        if saved is None or saved.result.status == "not_graded":
            return None
        return saved if saved.language == language_version(saved.result.language) else None

    def _is_whole(self, saved: _SavedResult) -> bool:
        return saved.check_keys == self._keys and saved.loading == self._loading

    def _work(self, stale: list[Unread]) -> Iterator[Submission]:
        for entry in stale:
            work, saved = self._read(entry), self._saved(entry.id)
            if saved and saved.result.digest == work.digest:
                keys = saved.check_keys
                kept = tuple(c for c in saved.result.checks if keys[c.id] == self._keys.get(c.id))
                earlier = replace(saved.result, checks=kept)
                work = PartlyMarked(work.id, work.files, work.flags, work.problem, earlier)
            yield work

    def _save(self, result: SubmissionResult) -> SubmissionResult:
        """The result as a later run will read it, which encodes to the very same bytes."""
        language = language_version(result.language)
        saved = _SavedResult(result, self._keys, self._loading, language)
        self._store.put(f"result {result.id}", saved)
        return (self._store.get(f"result {result.id}", _SavedResult) or saved).result
