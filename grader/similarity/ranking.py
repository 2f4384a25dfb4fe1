"""Scores pairs of submissions by the rare runs of tokens, and rare wrong answers, that they share.

A run weighs 1 if two submissions have it, and falls with the logarithm of their number to nothing
if all do. The weight that each pair shares is one matrix product.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from grader.core.errors import GraderError
from grader.languages.timeout import analysis_timeout
from grader.similarity.corpus import Author
from grader.similarity.fingerprints import fingerprints_of, starter_tokens
from grader.similarity.tokens import tokens_of

MAX_RUNS = 12_000_000
"""Beyond this many in all, a fixed share of each submission's runs stands for the rest."""
_DOUBT = 15
"""Added to a submission's weight, so that all of very little is not a high score."""
_BEYOND_THE_LIGHTER = 300
"""The most of the heavier one's extra weight that counts. A large part, copied, still scores."""
_SCORES_AT_ONCE = 1_000_000
_COMMON = 8
"""A run that one submission in this many has is quicker to multiply in a dense matrix."""
_CLOSEST = 8
_FEWEST_FOR_RARE_ANSWERS, _RARE_ANSWER_GROUP = 10, 4
_FOR_EACH_RARE_ANSWER, _MAX_RARE_ANSWERS = 0.2, 2

Runs = NDArray[np.int64]
Scores = NDArray[np.float64]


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
    runs: list[Runs] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    """In tokens, without the starter's."""
    left_out: list[tuple[Author, str]] = field(default_factory=list)
    one_in: int = 1
    distinct: Runs = field(default_factory=lambda: np.zeros(0, np.int64))
    """Every run, in order."""
    counts: Runs = field(default_factory=lambda: np.zeros(0, np.int64))
    """How many submissions have each of those."""

    def weigh(self, counts: Any) -> Any:
        """Returns what a run weighs if so many submissions have it. It also takes an array."""
        total = max(len(self.authors), 2) + 1
        return np.log(total / np.maximum(counts, 2)) / math.log(total / 2)

    def weight_of(self, run: int) -> float:
        place = int(self.distinct.searchsorted(run))
        is_known = place < len(self.distinct) and self.distinct[place] == run
        return float(self.weigh(self.counts[place] if is_known else 1))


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
        corpus.lengths.append(len(tokens) - len(starter_tokens(tokens, starter)))
        corpus.runs.append(_sampled(np.fromiter(runs, np.int64), corpus.one_in))
        total += len(corpus.runs[-1])
        if total > MAX_RUNS:
            corpus.one_in *= 2
            corpus.runs = [_sampled(own, corpus.one_in) for own in corpus.runs]
            total = sum(map(len, corpus.runs))
    if corpus.runs:
        corpus.distinct, corpus.counts = np.unique(np.concatenate(corpus.runs), return_counts=True)
    return corpus


def _sampled(runs: Runs, one_in: int) -> Runs:
    return runs.compress((runs >> 8) % one_in == 0)


def rank_pairs(corpus: Corpus, wanted: int) -> list[Pair]:
    """Scores every pair. Returns the `wanted` best and each author's closest, highest first."""
    authors, answers = corpus.authors, _rare_wrong_answers(corpus.authors)
    related = _identities(authors)
    is_earlier = np.array([author.is_earlier for author in authors])
    closest: dict[tuple[int, int], tuple[float, float]] = {}
    best: dict[tuple[int, int], tuple[float, float]] = {}
    for rows, shared in _code_scores(corpus):
        scores = shared.copy()
        for pair, alike in answers.items():
            # Each one closes a part of the gap to 1, and cannot make a high score by itself.
            gap_left = (1 - _FOR_EACH_RARE_ANSWER) ** min(len(alike), _MAX_RARE_ANSWERS)
            for row, column in pair, pair[::-1]:
                if rows.start <= row < rows.stop:
                    cell = row - rows.start, column
                    scores[cell] = 1 - (1 - shared[cell]) * gap_left
        scores[(related[rows] @ related.T).nonzero()] = 0
        scores[np.outer(is_earlier[rows], is_earlier)] = 0
        for kept, cells in (closest, _closest(scores)), (best, _highest(scores, 2 * wanted)):
            for row, column in cells:
                first, second = sorted((rows.start + row, column))
                kept[first, second] = round(scores[row, column], 6), shared[row, column]
        best = dict(sorted(best.items(), key=lambda item: -item[1][0])[:wanted])
    pairs = [
        Pair(float(score), authors[a], authors[b], float(code), answers.get((a, b), []))
        for (a, b), (score, code) in (closest | best).items()
        if score
    ]
    return sorted(pairs, key=lambda pair: (-pair.score, pair.a.id, pair.b.id))


def _code_scores(corpus: Corpus) -> Iterator[tuple[slice, Scores]]:
    """Yields the scores of some submissions against all, a block at a time to bound the memory."""
    size, weights = len(corpus.authors), corpus.weigh(corpus.counts)
    columns = np.concatenate([corpus.distinct.searchsorted(runs) for runs in corpus.runs])
    starts = np.cumsum([0, *map(len, corpus.runs)])
    has = sparse.csr_array((np.ones(len(columns), bool), columns, starts), (size, len(weights)))
    own = has @ weights
    is_common = corpus.counts > max(size // _COMMON, 1)
    is_rare = ~is_common & (corpus.counts > 1)
    # With the root of its weight in each row, a shared run adds its weight to their product.
    common = has[:, is_common].toarray() * np.sqrt(weights[is_common], dtype=np.float32)
    rare = has[:, is_rare] @ sparse.diags_array(np.sqrt(weights[is_rare]))
    rare_by_run = rare.T.tocsr()
    step = max(_SCORES_AT_ONCE // size, 1)
    for start in range(0, size, step):
        rows = slice(start, start + step)
        shared = (rare[rows] @ rare_by_run).toarray() + common[rows] @ common.T
        lighter, heavier = np.minimum.outer(own[rows], own), np.maximum.outer(own[rows], own)
        whole = np.minimum(heavier, lighter + _BEYOND_THE_LIGHTER / corpus.one_in)
        yield rows, shared / (whole + _DOUBT / corpus.one_in)


def _identities(authors: list[Author]) -> Any:
    """Returns a matrix of authors by identities. Two rows meet if they are not to be paired."""
    numbers: dict[object, int] = {}
    cells = [
        (row, numbers.setdefault(identity, len(numbers)))
        for row, author in enumerate(authors)
        for identity in (row, *author.identities)
    ]
    rows, columns = np.array(cells).T
    return sparse.csr_array((np.ones(len(cells)), (rows, columns)))


def _closest(scores: Scores) -> Iterator[tuple[int, int]]:
    count = min(_CLOSEST, scores.shape[1])
    for row, columns in enumerate(np.argpartition(scores, -count)[:, -count:].tolist()):
        yield from ((row, column) for column in columns)


def _highest(scores: Scores, count: int) -> Iterator[tuple[int, int]]:
    count = min(count, scores.size)
    for cell in np.argpartition(scores, -count, axis=None)[-count:].tolist():
        yield divmod(cell, scores.shape[1])


def _rare_wrong_answers(authors: list[Author]) -> dict[tuple[int, int], list[tuple[str, int]]]:
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, author in enumerate(authors):
        for group in author.wrong_answers.items():
            members[group].append(index)
    alike: dict[tuple[int, int], list[tuple[str, int]]] = defaultdict(list)
    largest_rare = min(_RARE_ANSWER_GROUP, 2 * len(authors) / _FEWEST_FOR_RARE_ANSWERS)
    for (_, title), indexes in members.items():
        if len(indexes) <= largest_rare:
            for pair in combinations(indexes, 2):
                alike[pair].append((title, len(indexes)))
    return alike
