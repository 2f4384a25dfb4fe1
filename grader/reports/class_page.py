"""The staff's overview of a class."""

import statistics
from dataclasses import dataclass
from decimal import Decimal

from msgspec.structs import replace

from grader.core.results.model import CheckInfo, Results, SubmissionResult, tidy
from grader.reports.mistakes import group_by_mistake, worth_showing
from grader.reports.order import by_name
from grader.reports.rendering import render
from grader.reports.student_page import staff_page_path

_BANDS = 10
_FEWEST_FOR_A_WARNING = 5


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
    mean: Decimal | None

    @property
    def nearly_all_fail(self) -> bool:
        return self.tried >= _FEWEST_FOR_A_WARNING and self.passed * 10 <= self.tried


def class_page(results: Results, similarity: str = "") -> str:
    results = replace(results, submissions=tuple(by_name(results.submissions)))
    scores = [result.score for result in results.submissions if result.score is not None]
    groups = group_by_mistake(results)
    # While manual marks are to come, the final ones are too few to show how the class did.
    unfinished = any(result.awaiting for result in results.submissions)
    automatic = [result.automatic for result in results.submissions if result.automatic is not None]
    charted = (
        (automatic, results.automatic_max_score) if unfinished else (scores, results.max_score)
    )
    return render(
        "class.html",
        results=results,
        similarity=similarity,
        graded=len(scores),
        mean=tidy(round(statistics.mean(scores), 2)) if scores else None,
        median=tidy(statistics.median(scores)) if scores else None,
        bands=_histogram(*charted),
        unfinished=unfinished,
        rates=[_pass_rate(check, results) for check in results.checks],
        staff_page=staff_page_path,
        flagged=_by_flag(results),
        groups=worth_showing(groups),
        group_count=len(groups),
    )


def _by_flag(results: Results) -> list[tuple[str, list[SubmissionResult]]]:
    """Groups the class by flag: those on adjusted work first, and then the rarest."""
    flagged: dict[str, list[SubmissionResult]] = {}
    for result in results.submissions:
        if result.status != "graded":
            continue
        for flag in result.flags:
            flagged.setdefault(flag, []).append(result)
    return sorted(flagged.items(), key=lambda pair: (not pair[1][0].adjusted_version, len(pair[1])))


def _histogram(scores: list[Decimal], most: Decimal) -> list[Band]:
    """Counts marks in ten bands that leave out their upper end, and then full marks."""
    counts = [0] * (_BANDS + 1)
    for score in scores:
        counts[max(min(int(score * _BANDS / most), _BANDS), 0) if most else _BANDS] += 1
    edges = [tidy(most * min(band, _BANDS) / _BANDS) for band in range(_BANDS + 2)]
    return [Band(edges[band], edges[band + 1], count) for band, count in enumerate(counts)]


def _pass_rate(info: CheckInfo, results: Results) -> PassRate:
    tried = [
        check
        for submission in results.submissions
        for check in submission.checks
        if check.id == info.id and check.status not in ("grader_error", "skipped")
    ]
    mean = (
        tidy(round(sum(check.score for check in tried) / Decimal(len(tried)), 2)) if tried else None
    )
    return PassRate(info, sum(check.status == "passed" for check in tried), len(tried), mean)
