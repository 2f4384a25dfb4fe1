"""A beam search for one or two edits that get every exercise right.

Every single edit is tried on a small sample of the exercises, the likeliest first. Those that come
nearest, each in a way of its own, are then edited again. A version that gets the sample right is
run on all the exercises, and one that it gets wrong joins the sample.

The search ends at a count of its work, so it goes the same way on any machine.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from grader.languages.capabilities.editing import ALWAYS, Edit, Unit
from grader.marking.locating.exercises import RIGHT
from grader.marking.locating.trials import Allowance, Trials, Watched
from grader.marking.locating.versions import Version

WORK = 1_000_000
"""In steps, where a step is one line run."""
_STEPS_TO_COMPILE_A_LINE = 30
_STEPS_TO_CALL = 15
_STEPS_TO_SURVEY = 150_000
_SAMPLED_WRONG, _SAMPLED_RIGHT = 5, 3
_BATCH = 60
_BEAM, _BEAM_FOR_ONE_LINE = 24, 4
_PAIRED = 40
_RUNS_AWAY = -1

EditsOf = Callable[[int, str], Sequence[Edit]]
"""Lists the edits of a unit, given its index and its text."""


class _Candidate(NamedTuple):
    cost: float
    version: Version
    unit: int
    edit: Edit
    """The last one made."""


class _Tried(NamedTuple):
    candidate: _Candidate
    outcomes: tuple[int, ...]
    """On the exercises that were first sampled."""


class Search:
    def __init__(
        self,
        trials: Trials,
        units: Sequence[Unit],
        edits_of: EditsOf,
        allowances: Sequence[Allowance],
        work: int = WORK,
    ) -> None:
        """`allowances` has the exercises to get right, smallest first, and their least steps."""
        self._trials, self._units, self._edits_of = trials, units, edits_of
        self._work = work
        self._steps_before = trials.steps
        self._overhead = 0
        """What compiling and calling have taken as long as, in steps."""
        runs = trials.watch({}, allowances, _STEPS_TO_SURVEY)
        self._first = {index: run for (index, _), run in zip(allowances, runs, strict=False)}
        self._allowed = {index: steps + self._own_steps(index) for index, steps in allowances}
        self.wrong = [i for i, run in self._first.items() if not self._is_right(i, run.outcome)]
        right = sorted(self._first.keys() - set(self.wrong), key=list(self._first).index)
        self._sample = self._varied(self.wrong, _SAMPLED_WRONG)
        self._sample += self._varied(right[len(right) // 4 :], _SAMPLED_RIGHT)
        self._counterexamples: list[int] = []
        self._seen: set[tuple[tuple[int, str], ...]] = {()}
        self._singles: list[_Tried] = []

    def winners(self) -> Iterator[Version]:
        """Yields each version that gets every exercise right, with one edit before any with two."""
        if not self.wrong:
            return
        ran = frozenset[tuple[int, int]]().union(*(self._first[i].lines for i in self.wrong))
        for batch in self._batches(self._extensions({}, 0, ran), reserve=self._work // 3):
            rows = self._run(batch, self._sample)
            self._singles += map(_Tried, batch, rows)
            yield from self._verified(
                candidate
                for candidate, row in zip(batch, rows, strict=True)
                if self._all_right(row)
            )
        yield from self._sifted(self._pairs(), self._sample)
        for parent in self._beam():
            if self._steps_left < 0:
                return
            yield from self._second_edits(parent.candidate)

    def nearest(self) -> list[Version]:
        """Lists the single edits that did better than none, the best first."""
        before = self._fitness(tuple(self._first[index].outcome for index in self._sample))
        better = (tried for tried in self._distinct() if self._fitness(tried.outcomes) > before)
        return [tried.candidate.version for tried in better]

    def _own_steps(self, index: int) -> int:
        """Returns the further steps that an exercise is allowed, since the work may be slow."""
        run = self._first.get(index)
        return 4 * run.steps if run and not self._trials.outcomes[run.outcome].limit else 0

    def _varied(self, indexes: Sequence[int], count: int) -> list[int]:
        """Chooses exercises that take different paths, and then some of different sizes."""
        by_path: dict[object, int] = {}
        for index in indexes:
            by_path.setdefault(self._first[index].lines, index)
        spread = indexes[: len(indexes) // 2 + count : max(len(indexes) // (2 * count), 1)]
        return [*dict.fromkeys([*list(by_path.values())[: count - 1], *spread[::-1]])][:count]

    def _extensions(
        self, version: Version, cost: float, ran: frozenset[tuple[int, int]]
    ) -> Iterator[_Candidate]:
        """Yields the version with one more edit, to a line that ran, the likeliest first."""
        texts = [version.get(index, unit.text) for index, unit in enumerate(self._units)]
        edits = [
            (edit, index)
            for index, text in enumerate(texts)
            for edit in self._edits_of(index, text)
            if edit.line == ALWAYS or (index, edit.line) in ran
        ]
        for edit, index in sorted(edits, key=lambda pair: pair[0].cost):
            edited = {**version, index: edit.applied_to(texts[index])}
            yield _Candidate(cost + edit.cost, edited, index, edit)

    def _batches(
        self, candidates: Iterable[_Candidate], reserve: int = 0
    ) -> Iterator[list[_Candidate]]:
        """Yields the candidates that are new, in batches, until only `reserve` steps are left."""
        batch: list[_Candidate] = []
        for candidate in candidates:
            if self._steps_left < reserve:
                return
            changed = candidate.version.items()
            key = tuple(
                sorted(change for change in changed if change[1] != self._units[change[0]].text)
            )
            if key not in self._seen:
                self._seen.add(key)
                batch.append(candidate)
            if len(batch) == _BATCH:
                yield batch
                batch = []
        if batch:
            yield batch

    def _run(
        self, batch: Sequence[_Candidate], on: Sequence[int], slack: int = 1
    ) -> list[tuple[int, ...]]:
        allowances = [(index, slack * self._allowed[index]) for index in on]
        room = max(self._steps_left, 0) + _STEPS_TO_SURVEY
        rows = self._trials.run([candidate.version for candidate in batch], allowances, room)
        self._overhead += _STEPS_TO_CALL * sum(map(len, rows))
        lines = sum(candidate.version[candidate.unit].count("\n") for candidate in batch)
        self._overhead += _STEPS_TO_COMPILE_A_LINE * lines
        return [(*row, *[_RUNS_AWAY] * (len(on) - len(row))) for row in rows]

    @property
    def _steps_left(self) -> int:
        return self._work - self._overhead - (self._trials.steps - self._steps_before)

    def _is_right(self, index: int, outcome: int) -> bool:
        return outcome != _RUNS_AWAY and self._trials.nearness(index, outcome) == RIGHT

    def _all_right(self, row: Sequence[int], on: Sequence[int] = ()) -> bool:
        return all(map(self._is_right, on or self._sample, row))

    def _passing(self, batch: Sequence[_Candidate], on: Sequence[int]) -> list[_Candidate]:
        if not batch or not on:
            return list(batch)
        rows = self._run(batch, on)
        return [
            candidate
            for candidate, row in zip(batch, rows, strict=True)
            if self._all_right(row, on)
        ]

    def _sifted(self, candidates: Iterable[_Candidate], on: Sequence[int]) -> Iterator[Version]:
        """Yields the winners among candidates, most of which fail the first exercise."""
        for batch in self._batches(candidates):
            yield from self._verified(self._passing(self._passing(batch, on[:1]), on[1:]))

    def _verified(self, candidates: Iterable[_Candidate]) -> Iterator[Version]:
        """Yields those that get all the exercises right, and notes where each other one fails."""
        every = list(self._allowed)
        for candidate in candidates:
            if self._steps_left < -_STEPS_TO_SURVEY:
                return
            if not self._passing([candidate], self._counterexamples):
                continue
            for part in every[:40], every[40:]:
                (row,) = self._run([candidate], part, slack=5)
                # An exercise that there were no steps left for is left to the check itself.
                pairs = ((i, out) for i, out in zip(part, row, strict=True) if out != _RUNS_AWAY)
                if wrong := [index for index, out in pairs if not self._is_right(index, out)]:
                    self._counterexamples.append(wrong[0])
                    break
            else:
                yield candidate.version

    def _fitness(self, outcomes: Sequence[int]) -> float:
        pairs = zip(self._sample, outcomes, strict=True)
        return sum(self._trials.nearness(i, outcome) for i, outcome in pairs if outcome >= 0)

    def _distinct(self) -> list[_Tried]:
        """Lists the likeliest edit for each new behaviour, the nearest to right first."""
        by_behaviour: dict[tuple[int, ...], _Tried] = {}
        for tried in self._singles:
            by_behaviour.setdefault(tried.outcomes, tried)
        by_behaviour.pop(tuple(self._first[index].outcome for index in self._sample), None)
        found = (tried for tried in by_behaviour.values() if tried.outcomes[0] != _RUNS_AWAY)
        return sorted(found, key=lambda tried: tried.candidate.cost - self._fitness(tried.outcomes))

    def _beam(self) -> list[_Tried]:
        beam, for_line = [], Counter[tuple[int, int]]()
        for tried in self._distinct():
            line = tried.candidate.unit, tried.candidate.edit.line
            for_line[line] += 1
            if for_line[line] <= _BEAM_FOR_ONE_LINE:
                beam.append(tried)
        return beam[:_BEAM]

    def _pairs(self) -> list[_Candidate]:
        """Joins edits of which each mends what the other does not, and neither breaks anything."""
        wrong = {index for index in self._sample if index in self.wrong}
        helpful = []
        for tried in self._singles:
            pairs = zip(self._sample, tried.outcomes, strict=True)
            left = {index for index, outcome in pairs if not self._is_right(index, outcome)}
            if left < wrong:
                helpful.append((tried.candidate, left))
        joined = [
            both
            for (one, ours), (other, theirs) in combinations(helpful[:_PAIRED], 2)
            if ours.isdisjoint(theirs) and (both := self._joined(one, other))
        ]
        return sorted(joined, key=lambda candidate: candidate.cost)[: 2 * _BATCH]

    def _joined(self, one: _Candidate, other: _Candidate) -> _Candidate | None:
        cost = one.cost + other.cost
        if one.unit != other.unit:
            return other._replace(cost=cost, version={**one.version, **other.version})
        first, last = sorted((one, other), key=lambda candidate: candidate.edit.start)
        if first.edit.end > last.edit.start:
            return None
        return first._replace(
            cost=cost, version={one.unit: first.edit.applied_to(last.version[one.unit])}
        )

    def _second_edits(self, parent: _Candidate) -> Iterator[Version]:
        """Yields the winners that are one edit away from `parent`."""
        on = [*self._sample, *self._counterexamples]
        allowances = [(index, self._allowed[index]) for index in on]
        runs = self._trials.watch(parent.version, allowances, _STEPS_TO_SURVEY)
        wrong: dict[int, Watched] = {
            i: run for i, run in zip(on, runs, strict=False) if not self._is_right(i, run.outcome)
        }
        if wrong:
            # The last edit must mend them all, so it is to a line that they all run.
            ran = frozenset.intersection(*(run.lines for run in wrong.values()))
            order = [*reversed(wrong), *(index for index in on if index not in wrong)]
            yield from self._sifted(self._extensions(parent.version, parent.cost, ran), order)
