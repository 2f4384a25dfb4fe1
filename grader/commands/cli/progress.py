"""Shows that a long run is moving: a bar on a terminal, and a line now and then in a log."""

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
    if sys.stderr.isatty():
        with click.progressbar(items, count, label, show_pos=True, file=sys.stderr) as bar:
            yield from bar
        return
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            click.echo(f"{label} {done}/{count}", err=True)
