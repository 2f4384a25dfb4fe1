"""The page of evidence: pairs, clusters, and where they stand against the class."""

import re
import statistics
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from markupsafe import Markup

from grader import __version__
from grader.core.values.text import printable
from grader.languages.graph import reachable
from grader.reports.rendering import render
from grader.reports.source import highlighted_lines
from grader.similarity.corpus import Author
from grader.similarity.fingerprints import starter_tokens
from grader.similarity.names import ClassNames
from grader.similarity.passages import shared_passages
from grader.similarity.ranking import Corpus, Pair
from grader.similarity.tokens import Token, lexer_for, tokens_of

MAX_LISTED, MAX_SIDE_BY_SIDE = 500, 50
_SHORT_TASK_TOKENS, _SMALL_CLASS = 150, 10
_BANDS = 20
_RARE_ENOUGH = 0.2
"""A run that weighs less than this is not coloured."""


@dataclass
class Line:
    html: Markup
    passage: int = 0
    starts_passage: bool = False


@dataclass(frozen=True)
class SideBySide:
    sides: tuple[dict[str, list[Line]], dict[str, list[Line]]]
    passages: int
    lines: int


def similarity_page(
    title: str,
    corpus: Corpus,
    pairs: Sequence[Pair],
    top: int,
    starter: Set[int],
    aliases: dict[Author, str],
) -> str:
    """Renders the page. With `aliases`, it names nobody."""
    everyone, anonymous = _everyone(corpus), bool(aliases)
    labels = aliases or {author: author.label for author in everyone}
    closest = dict.fromkeys((author for author in corpus.authors if not author.is_earlier), 0.0)
    for pair in reversed(pairs):
        closest |= {author: pair.score for author in (pair.a, pair.b) if not author.is_earlier}
    typical = statistics.median(closest.values()) if closest else 0
    unusual = max(0.5, (1 + typical) / 2)
    bands = [0] * _BANDS
    for score in closest.values():
        bands[min(int(score * _BANDS), _BANDS - 1)] += 1
    listed = pairs[: min(top, MAX_LISTED)]

    def counts(run: int) -> bool:
        return run not in starter and corpus.weight_of(run) >= _RARE_ENOUGH

    hidden = ClassNames(everyone) if anonymous else None
    shown = [_side_by_side(pair, counts, starter, hidden) for pair in listed[:MAX_SIDE_BY_SIDE]]
    return render(
        "similarity.html",
        version=__version__,
        title=title,
        today=date.today().isoformat(),
        corpus=corpus,
        compared=len(closest),
        labels=labels,
        anonymous=anonymous,
        pairs=listed,
        shown=shown,
        typical=typical,
        unusual=unusual,
        bands=bands,
        clusters=_clusters([pair for pair in pairs if pair.score >= unusual]),
        warnings=warnings_for(corpus),
    )


def warnings_for(corpus: Corpus) -> list[str]:
    """Says when a high score would mean little."""
    warnings = []
    if corpus.lengths and (length := statistics.median(corpus.lengths)) < _SHORT_TASK_TOKENS:
        warnings.append(
            f"This task is too short for a match to mean anything by itself. A typical answer has "
            f"{length:.0f} tokens, and honest answers of that length are often alike."
        )
    if len(corpus.authors) < _SMALL_CLASS:
        warnings.append(f"With fewer than {_SMALL_CLASS} submissions, what is rare cannot be told.")
    return warnings


def _everyone(corpus: Corpus) -> list[Author]:
    return [*corpus.authors, *(author for author, _ in corpus.left_out)]


def aliases_for(corpus: Corpus, pairs: Sequence[Pair]) -> dict[Author, str]:
    """Numbers the authors as they first appear in the pairs, and not by the alphabet."""
    everyone = _everyone(corpus)
    ordered = dict.fromkeys([*(author for pair in pairs for author in (pair.a, pair.b)), *everyone])
    return {
        author: f"{'Earlier student' if author.is_earlier else 'Student'} {number}"
        for number, author in enumerate(ordered, 1)
    }


def _clusters(pairs: Sequence[Pair]) -> list[tuple[list[Author], float]]:
    """Lists each set of three or more authors whom unusual pairs link, with its top score."""
    neighbours: dict[Author, list[Author]] = {}
    for pair in pairs:
        neighbours.setdefault(pair.a, []).append(pair.b)
        neighbours.setdefault(pair.b, []).append(pair.a)
    clusters, seen = [], set[Author]()
    for pair in pairs:
        if pair.a not in seen:
            members = reachable([pair.a], neighbours.__getitem__)
            seen.update(members)
            clusters.append((members, pair.score))
    return [cluster for cluster in clusters if len(cluster[0]) > 2]


def _side_by_side(
    pair: Pair, counts: Callable[[int], bool], starter: Set[int], hidden: ClassNames | None
) -> SideBySide:
    first, second = pair.a.read(), pair.b.read()
    ours, theirs = tokens_of(first), tokens_of(second)
    given = starter_tokens(ours, starter)
    passages = shared_passages(ours, theirs, counts, given)
    code = "\n".join([*first.values(), *second.values()])
    names = hidden.pattern((pair.a, pair.b), code) if hidden else None
    left = _side(first, [passage.a for passage in passages], names)
    right = _side(second, [passage.b for passage in passages], names)
    lines = sum(bool(line.passage) for own in left.values() for line in own)
    return SideBySide((left, right), len(passages), lines)


def _side(
    files: Mapping[str, str], passages: Sequence[Sequence[Token]], names: re.Pattern[str] | None
) -> dict[str, list[Line]]:
    lines = {}
    for file, source in sorted(files.items()):
        if lexer := lexer_for(file):
            text = names.sub("[hidden]", source) if names else source
            lines[file] = [Line(html) for html in highlighted_lines(text, lexer.aliases[0])]
    for number, tokens in enumerate(passages, 1):
        # A lexer may count a last empty line that is not shown.
        own = [lines[t.file][t.line - 1] for t in tokens if t.line <= len(lines[t.file])]
        free = [line for line in own if not line.passage]
        for line in free:
            line.passage = number
        if free:
            free[0].starts_passage = True
    if not names:
        return {printable(file): own for file, own in lines.items()}
    return {f"File {n}{PurePosixPath(file).suffix}": lines[file] for n, file in enumerate(lines, 1)}
