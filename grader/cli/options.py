"""Options that more than one command takes."""

from decimal import Decimal, InvalidOperation

import click

from grader.errors import InputError
from grader.results.model import tidy


def parse_marks(
    _context: click.Context, _option: click.Parameter, text: str | None
) -> Decimal | None:
    try:
        if text is None:
            return None
        if 0 <= (marks := Decimal(text)) <= 10**9:
            return tidy(round(marks, 4))
    except InvalidOperation:
        pass
    raise click.BadParameter("give a number of marks, such as 4 or 2.5")


def require_reachable(pass_mark: Decimal | None, marks: Decimal) -> None:
    if pass_mark is not None and pass_mark > marks:
        cause = f"the pass mark is {pass_mark}, but the checks that are run are worth only {marks}"
        raise InputError(cause, "Lower --pass-mark.")
