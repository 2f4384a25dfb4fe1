"""Shows that a long run is moving: a bar on a terminal, and a line now and then in a log."""

import math
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

from grader.core.values.text import printable

Item = TypeVar("Item")
_SECONDS_BETWEEN_LINES = 5


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def track(items: Iterable[Item], count: int, label: str) -> Iterator[Item]:
    show = _with_bar if sys.stderr.isatty() else _with_lines
    return show(items, count, label)


def _with_bar(items: Iterable[Item], count: int, label: str) -> Iterator[Item]:
    started, note = time.monotonic(), ""
    # Click's own estimate is a bare 00:00:12, which could as well be the time spent.
    with click.progressbar(
        items,
        count,
        label,
        show_pos=True,
        show_eta=False,
        item_show_func=lambda _: note,
        width=24,
        file=sys.stderr,
    ) as bar:
        for done, item in enumerate(bar, 1):
            yield item
            note = time_left(time.monotonic() - started, done, count)


def _with_lines(items: Iterable[Item], count: int, label: str) -> Iterator[Item]:
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            click.echo(f"{label} {done}/{count}", err=True)


def time_left(seconds_spent: float, done: int, count: int) -> str:
    """Says how long the rest will take at the pace so far."""
    if done >= count:
        return ""
    seconds = math.ceil(seconds_spent / done * (count - done))
    return f"about {seconds} s left" if seconds < 90 else f"about {round(seconds / 60)} min left"
