"""Scores pairs of submissions by the rare runs of tokens, and rare wrong answers, that they share.

A run weighs 1 if two submissions have it, and falls with the logarithm of their number to nothing
if all do. A pair's score is the shared weight, as a share of the lighter submission's own.
"""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from grader.core.errors import GraderError
from grader.languages.timeout import analysis_timeout
from grader.similarity.corpus import Author
from grader.similarity.fingerprints import fingerprints_of
from grader.similarity.tokens import tokens_of

MAX_RUNS = 2_000_000
"""Beyond this many in all, a fixed share of each submission's runs stands for the rest."""
_DOUBT = 15
"""Added to a submission's weight, so that all of very little is not a high score."""
_EVERY_PAIR_UP_TO = 150
_CANDIDATES, _SEARCH_STEPS = 8, 1000
_FEWEST_FOR_RARE_ANSWERS, _RARE_ANSWER_GROUP = 10, 4
_FOR_EACH_RARE_ANSWER, _MAX_RARE_ANSWERS = 0.2, 2


class Pair(NamedTuple):
    score: float
    a: Author
    b: Author
    shared: float
    """The score for their code alone."""
    wrong_answers: list[tuple[str, int]]
    """The title of each check that both get wrong alike, and how many in the class do."""


@dataclass
class Corpus:
    authors: list[Author] = field(default_factory=list)
    runs: list["array[int]"] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    """In tokens."""
    counts: Counter[int] = field(default_factory=Counter)
    """How many submissions have each run."""
    left_out: list[tuple[Author, str]] = field(default_factory=list)
    one_in: int = 1

    def weights(self) -> list[float]:
        """Lists what a run weighs, by how many submissions have it."""
        total = max(len(self.authors), 2) + 1
        scale = math.log(total / 2)
        return [math.log(total / max(count, 2)) / scale for count in range(total)]


def read_corpus(authors: Iterable[Author], starter: Set[int]) -> Corpus:
    """Reduces each submission to its runs, less those of the `starter`."""
    corpus, total = Corpus(), 0
    for author in authors:
        try:
            with analysis_timeout():
                tokens = tokens_of(author.read())
        except GraderError as error:
            corpus.left_out.append((author, str(error)))
            continue
        if not (runs := fingerprints_of(tokens) - starter):
            corpus.left_out.append((author, "It has no code of its own."))
            continue
        corpus.authors.append(author)
        corpus.lengths.append(len(tokens))
        corpus.runs.append(_sampled(runs, corpus.one_in))
        total += len(corpus.runs[-1])
        if total > MAX_RUNS:
            corpus.one_in *= 2
            corpus.runs = [_sampled(each, corpus.one_in) for each in corpus.runs]
            total = sum(map(len, corpus.runs))
    for each in corpus.runs:
        corpus.counts.update(each)
    return corpus


def _sampled(runs: Iterable[int], one_in: int) -> "array[int]":
    return array("q", runs if one_in == 1 else (run for run in runs if (run >> 8) % one_in == 0))


def rank_pairs(corpus: Corpus, wanted: int) -> list[Pair]:
    """Scores the likely pairs, enough to give `wanted`, and sorts them with the highest first."""
    weights, counts = corpus.weights(), corpus.counts
    doubt = _DOUBT / corpus.one_in
    own = [sum([weights[counts[run]] for run in runs]) for runs in corpus.runs]
    shareable = [array("q", [run for run in runs if counts[run] > 1]) for runs in corpus.runs]
    answers = _rare_wrong_answers(corpus.authors)
    partners: dict[int, set[int]] = defaultdict(set)
    for first, second in *_candidates(shareable, counts, wanted), *answers:
        partners[min(first, second)].add(max(first, second))
    pairs = []
    for first, others in partners.items():
        a, runs = corpus.authors[first], set(shareable[first])
        for second in others:
            b = corpus.authors[second]
            if (a.is_earlier and b.is_earlier) or a.identities & b.identities:
                continue
            weight = sum([weights[counts[run]] for run in runs.intersection(shareable[second])])
            shared = weight / (min(own[first], own[second]) + doubt)
            alike = answers.get((first, second), [])
            # Each one closes a part of the gap to 1, and cannot make a high score by itself.
            gap = (1 - shared) * (1 - _FOR_EACH_RARE_ANSWER) ** min(len(alike), _MAX_RARE_ANSWERS)
            pairs.append(Pair(round(1 - gap, 6), a, b, shared, alike))
    return sorted((p for p in pairs if p.score), key=lambda p: (-p.score, p.a.id, p.b.id))


def _candidates(
    shareable: list["array[int]"], counts: Counter[int], wanted: int
) -> Iterator[tuple[int, int]]:
    """Yields for each submission those that have most of its rarest runs, in bounded steps."""
    if len(shareable) <= _EVERY_PAIR_UP_TO:
        yield from combinations(range(len(shareable)), 2)
        return
    holders: dict[int, list[int]] = defaultdict(list)
    for index, runs in enumerate(shareable):
        for run in runs:
            holders[run].append(index)
    most = _CANDIDATES + 2 * wanted // len(shareable)
    for index, runs in enumerate(shareable):
        hits: Counter[int] = Counter()
        steps = 0
        for run in sorted(runs, key=counts.__getitem__):
            hits.update(holders[run][:_SEARCH_STEPS])
            if (steps := steps + counts[run]) > _SEARCH_STEPS:
                break
        del hits[index]
        yield from ((index, other) for other, _ in hits.most_common(most))


def _rare_wrong_answers(authors: list[Author]) -> dict[tuple[int, int], list[tuple[str, int]]]:
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, author in enumerate(authors):
        for group in author.wrong_answers.items():
            members[group].append(index)
    alike: dict[tuple[int, int], list[tuple[str, int]]] = defaultdict(list)
    for (_, title), indexes in members.items():
        is_rare = len(indexes) <= min(
            _RARE_ANSWER_GROUP, 2 * len(authors) / _FEWEST_FOR_RARE_ANSWERS
        )
        if is_rare:
            for pair in combinations(indexes, 2):
                alike[pair].append((title, len(indexes)))
    return alike
