"""The staff's overview of a class."""

import statistics
from dataclasses import dataclass
from decimal import Decimal

from grader.reports.rendering import render
from grader.reports.student_page import hides_something
from grader.results.model import CheckInfo, Results, tidy

_BANDS = 10


@dataclass(frozen=True)
class Band:
    low: Decimal
    high: Decimal
    count: int


@dataclass(frozen=True)
class PassRate:
    check: CheckInfo
    passed: int
    tried: int


def class_page(results: Results) -> str:
    scores = [each.score for each in results.submissions if each.score is not None]
    return render(
        "class.html",
        results=results,
        graded=len(scores),
        mean=tidy(round(statistics.mean(scores), 2)) if scores else None,
        median=tidy(statistics.median(scores)) if scores else None,
        bands=_histogram(scores, results.max_score),
        rates=[_pass_rate(check, results) for check in results.checks],
        staff_pages={each.id for each in results.submissions if hides_something(each)},
    )


def _histogram(scores: list[Decimal], most: Decimal) -> list[Band]:
    """Ten bands that leave out their upper end, and then full marks."""
    counts = [0] * (_BANDS + 1)
    for score in scores:
        counts[max(min(int(score * _BANDS / most), _BANDS), 0) if most else _BANDS] += 1
    edges = [tidy(most * min(band, _BANDS) / _BANDS) for band in range(_BANDS + 2)]
    return [Band(edges[band], edges[band + 1], count) for band, count in enumerate(counts)]


def _pass_rate(info: CheckInfo, results: Results) -> PassRate:
    statuses = [
        check.status
        for submission in results.submissions
        for check in submission.checks
        if check.id == info.id and check.status != "grader_error"
    ]
    return PassRate(info, statuses.count("passed"), len(statuses))
