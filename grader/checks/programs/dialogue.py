"""Lays out what a program's user would have seen, and marks where it goes wrong."""

import difflib
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from grader.checks.programs.screen import Piece, View, text_of
from grader.checks.programs.strictness import NUMBER, Strictness
from grader.core.results.dialogue import Line, Span, Style
from grader.core.values.excerpt import visible
from grader.core.values.text import CONTEXT, CUT, plural, printable

_BEFORE, _AFTER, _WIDTH = 15, 20, 200
_MOST_MISSING, _MOST_ERRORS = 10, 8
_TOKEN = re.compile(rf"{NUMBER.pattern}|[^\W\d]+|\s+|.")

Range = tuple[int, int]


class _Row(NamedTuple):
    start: int
    text: str


class _Change(NamedTuple):
    at: int
    """Where it is in the text that was compared."""
    wrong: Range | None
    """The part of that text which is wrong, if any is."""
    missing: Line | None


def plain_lines(pieces: Sequence[Piece]) -> list[Line]:
    """Shows the end of the screen, with nothing marked."""
    screen = _Screen(pieces)
    return screen.lines(len(screen.text), [], [])


def marked_lines(
    pieces: Sequence[Piece], view: View, expected: str, strictness: Strictness
) -> list[Line]:
    """Shows the screen round the first place at which its `view` differs from `expected`."""
    printed, screen = text_of(pieces, view), _Screen(pieces)
    printed = without_flood(printed, expected)
    find = _first_change if "line-breaks" in strictness.ignore else _changed_lines
    wrong: list[Range] = []
    missing: list[tuple[int, Line]] = []
    for change in find(expected, printed, strictness):
        if change.missing:
            missing.append((screen.offset(change.at, view), change.missing))
        if change.wrong:
            start, end = change.wrong
            first = screen.offset(start, view)
            wrong.append((first, screen.offset(end - 1, view) + 1 if end > start else first))
    marks = [start for start, _ in (*wrong, *missing)]
    return screen.lines(min(marks, default=len(screen.text)), wrong, missing)


def without_flood(printed: str, expected: str) -> str:
    """Cuts output that is far too long, and so has gone wrong well before its end."""
    return printed[: 2 * len(expected) + 100_000]


def error_lines(errors: str) -> list[Line]:
    lines = errors.rstrip().split("\n")[-_MOST_ERRORS:] if errors.strip() else []
    return [Line(" ", (Span(printable(line.rstrip(), _WIDTH), "error"),)) for line in lines]


def note(text: str) -> Line:
    return Line("@", (Span(text),))


def _rows(text: str, strictness: Strictness) -> list[_Row]:
    """Lists the lines that count."""
    if not strictness.exact:
        text = text.rstrip(" \t\r\n")
    lines = text.split("\n") if text else []
    rows = map(_Row, accumulate((len(line) + 1 for line in lines), initial=0), lines)
    return [row for row in rows if "spacing" not in strictness.ignore or row.text.strip()]


def _changed_lines(expected: str, printed: str, strictness: Strictness) -> Iterator[_Change]:
    def differ(a: _Row | None, b: _Row | None) -> bool:
        return not (a and b and strictness.same(a.text, b.text))

    def key(row: _Row) -> object:
        words, numbers = strictness.reduced(row.text)
        return words if strictness.tolerance else (words, *numbers)

    wanted, got = _rows(expected, strictness), _rows(printed, strictness)
    first = next((i for i, pair in enumerate(zip_longest(wanted, got)) if differ(*pair)), 0)
    is_cut = max(len(wanted), len(got)) > first + 4 * _AFTER
    wanted, got = wanted[first : first + 4 * _AFTER], got[first : first + 4 * _AFTER]
    matcher = difflib.SequenceMatcher(None, [*map(key, wanted)], [*map(key, got)], autojunk=False)
    for number, (_, i, i_end, j, j_end) in enumerate(matcher.get_opcodes()):
        if is_cut and number and (i_end == len(wanted) or j_end == len(got)):
            return  # It may differ only for having been cut here.
        after = got[j_end].start if j_end < len(got) else len(printed)
        for a, b in zip_longest(wanted[i:i_end], got[j:j_end]):
            if differ(a, b):
                yield _change(a, b, after, strictness)


def _change(wanted: _Row | None, got: _Row | None, after: int, strictness: Strictness) -> _Change:
    texts = wanted.text if wanted else "", got.text if got else ""
    in_wanted, in_got = _differing(*texts, strictness) if wanted and got else ((0, 0), (0, 0))
    missing = wanted and _missing(wanted.text, in_wanted)
    if not got:
        return _Change(after, None, missing)
    return _Change(got.start, (got.start + in_got[0], got.start + in_got[1]), missing)


def _first_change(expected: str, printed: str, strictness: Strictness) -> Iterator[_Change]:
    """Finds the first word or number that differs, where lines need not match."""
    for a, b in zip_longest(_tokens(expected, strictness), _tokens(printed, strictness)):
        if not (a and b and _same_token(a[0], b[0], strictness)):
            missing = None
            if a:
                start = expected.rfind("\n", 0, a.start()) + 1
                line = expected[start:].partition("\n")[0]
                missing = _missing(line, (a.start() - start, a.end() - start))
            yield _Change(b.start() if b else len(printed), b.span() if b else None, missing)
            return


def _tokens(text: str, strictness: Strictness) -> Iterator[re.Match[str]]:
    if "words" in strictness.ignore:
        return NUMBER.finditer(text)
    keeps_all = "spacing" not in strictness.ignore
    return (
        token for token in _TOKEN.finditer(text) if keeps_all or strictness.reduced(token[0]).words
    )


def _same_token(a: str, b: str, strictness: Strictness) -> bool:
    return a == b or (not a.isspace() and not b.isspace() and strictness.same(a, b))


def _differing(wanted: str, got: str, strictness: Strictness) -> tuple[Range, Range]:
    """Finds the part of each line between the words with which both begin and both end."""
    if not strictness.exact:
        wanted, got = wanted.rstrip(" \t\r"), got.rstrip(" \t\r")
    a, b = list(_tokens(wanted[:100_000], strictness)), list(_tokens(got[:100_000], strictness))
    for _ in range(2):
        while a and b and _same_token(a[-1][0], b[-1][0], strictness):
            del a[-1], b[-1]
        a.reverse()
        b.reverse()
    first, second = (
        (tokens[0].start(), tokens[-1].end()) if tokens else (0, 0) for tokens in (a, b)
    )
    return first, second


def _missing(text: str, differs: Range) -> Line:
    return Line("-", _spans(text, [(*differs, "differs")]) or (Span("(an empty line)"),))


def _spans(text: str, styles: Sequence[tuple[int, int, Style]]) -> tuple[Span, ...]:
    """Styles one line, where the later of two styles wins. A long one is cut round its mark."""
    mark = next((start for start, end, style in styles if style == "differs" and end > start), 0)
    first = mark - CONTEXT if len(text) > _WIDTH and mark > _WIDTH // 2 else 0
    last = min(first + _WIDTH, len(text))
    edges = {first, last} | {
        edge for styled in styles for edge in styled[:2] if first < edge < last
    }
    spans = [Span(CUT)] if first else []
    for start, end in pairwise(sorted(edges)):
        style: Style = next(
            (styled[2] for styled in reversed(styles) if styled[0] <= start < styled[1]), ""
        )
        part = text[start:end]
        # A space inside a difference is plain to see. One at its edge, or a run of them, is not.
        is_unclear = part != " ".join(part.split()) or not part.isascii()
        spans.append(
            Span(printable(visible(part) if style == "differs" and is_unclear else part), style)
        )
    return (*spans, Span(CUT)) if last < len(text) else tuple(spans)


class _Screen:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.text = "".join(piece.text for piece in pieces)
        starts = accumulate((len(piece.text) for piece in pieces), initial=0)
        self._pieces = list(zip(starts, pieces, strict=False))

    def offset(self, in_view: int, view: View) -> int:
        """Finds where a character of the compared text is on the screen."""
        for start, piece in self._pieces:
            if piece.role in view:
                if in_view < len(piece.text):
                    return start + in_view
                in_view -= len(piece.text)
        return len(self.text)

    def lines(
        self, centre: int, wrong: Sequence[Range], missing: Sequence[tuple[int, Line]]
    ) -> list[Line]:
        """Shows the lines round `centre`. A missing line goes above the one at its offset."""
        text = self.text
        above = text[:centre].rsplit("\n", _BEFORE + 1)
        start = len(above[0]) + 1 if len(above) > _BEFORE + 1 else 0
        shown = [note(f"after {plural(text.count(chr(10), 0, start), 'line')}")] if start else []
        *rows, rest = text[start:].split("\n", _BEFORE + _AFTER)
        if rest and "\n" not in rest:
            rows, rest = [*rows, rest], ""
        typed = [
            (at, at + len(piece.text))
            for at, piece in self._pieces
            if piece.role == "typed" and start <= at < len(text) - len(rest)
        ]
        for row in rows:
            end = start + len(row)
            shown += _some([line for at, line in missing if start <= at <= min(end, len(text) - 1)])
            marks = [(a, b) for a, b in wrong if a <= end and (b > start or a >= start)]
            keys = [(a, b) for a, b in typed if start <= a <= end]
            styles: list[tuple[int, int, Style]] = [
                (a - start, b - start, "differs") for a, b in marks
            ]
            styles += [(a - start, b - start, "typed") for a, b in keys]
            spans = _spans(row if marks else row.removesuffix("\r"), styles)
            if keys:
                spans += (Span("⏎", "typed"),)
            if marks and not spans:
                spans = (Span("(an empty line)"),)
            shown.append(Line("+" if marks else " ", spans))
            start = end + 1
        if rest:
            return [*shown, note(f"and {plural(rest.rstrip().count(chr(10)) + 1, 'more line')}")]
        return shown + _some([line for at, line in missing if at >= len(text)])


def _some(missing: list[Line]) -> list[Line]:
    if len(missing) <= _MOST_MISSING:
        return missing
    return [*missing[:_MOST_MISSING], note("and more missing lines")]
