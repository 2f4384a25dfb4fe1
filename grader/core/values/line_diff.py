"""Two printed texts, line against line: `-` is missing, and `+` is not expected."""

import difflib
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from grader.core.values.excerpt import Excerpt, differing_spans, visible
from grader.core.values.text import cut_alike

_MOST_LINES = 40
_WIDTH = 200
_MOST_APART = 3
"""In a longer run of changed lines, each is shown beside its partner."""


def line_diff(wanted: Sequence[str], got: Sequence[str]) -> str:
    """Writes a diff from the first wrong line. A long line is cut round its difference."""
    pairs = enumerate(zip(wanted, got, strict=False))
    first = next((index for index, (a, b) in pairs if a != b), min(len(wanted), len(got)))
    window = slice(max(first - 2, 0), first + _MOST_LINES)
    shown = [f"@ line {window.start + 1}"] if window.start else []
    goes_on = max(len(wanted), len(got)) > window.stop
    wanted, got = wanted[window], got[window]
    has_change = False
    matcher = difflib.SequenceMatcher(None, wanted, got, autojunk=False)
    for change, i, i_end, j, j_end in matcher.get_opcodes():
        # Lines at the window's edge may have their partners beyond it.
        is_at_edge = goes_on and (i_end, j_end) == (len(wanted), len(got))
        if change == "equal":
            shown += [f"  {cut_alike([line], _WIDTH)[0]}" for line in wanted[i:i_end]]
        elif not (is_at_edge and has_change):
            shown += _changed(wanted[i:i_end], got[j:j_end], is_at_edge)
            has_change = True
    return "\n".join(shown[:_MOST_LINES])


def marked_lines(diff: str) -> Iterator[tuple[str, Excerpt]]:
    """Reads a diff back as each line's sign and text, marking how it differs from its partner."""
    lines = [(line[:1], line[2:]) for line in diff.split("\n")]
    for is_change, run in groupby(lines, key=lambda line: line[0] in ("-", "+")):
        block = list(run)
        if not is_change:
            yield from ((sign, Excerpt(text, "", "")) for sign, text in block)
            continue
        texts = {sign: [text for line_sign, text in block if line_sign == sign] for sign in "-+"}
        partners = {"-": iter(texts["+"]), "+": iter(texts["-"])}
        for sign, text in block:
            yield sign, _against(text, next(partners[sign], None))


def _against(text: str, partner: str | None) -> Excerpt:
    span = differing_spans(text, partner or "")[0]
    if text[span] == text:
        return Excerpt(text, "", "")
    return Excerpt(text[: span.start], text[span], text[span.stop :])


def _changed(missing: Sequence[str], extra: Sequence[str], goes_on: bool) -> list[str]:
    """Writes a run of changed lines. If it `goes_on` beyond these, the rest are not counted."""
    removed, added = [], []
    # Each side gets half the room, or many missing lines would hide all that was printed.
    for pair in zip_longest(missing[: _MOST_LINES // 2 - 2], extra[: _MOST_LINES // 2 - 2]):
        cut = cut_alike([line for line in pair if line is not None], _WIDTH)
        if pair[0] is not None:
            removed.append(f"- {visible(cut[0]) or '(an empty line)'}")
        if pair[1] is not None:
            added.append(f"+ {visible(cut[-1]) or '(an empty line)'}")
    left_out = len(missing) + len(extra) - len(removed) - len(added)
    lines = [*removed, *added]
    if min(len(removed), len(added)) > _MOST_APART:
        lines = [line for pair in zip_longest(removed, added) for line in pair if line]
    if left_out:
        lines.append("@ and more" if goes_on else f"@ and {left_out} more")
    return lines
