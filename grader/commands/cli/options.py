"""Options that more than one command takes."""

import codecs
from decimal import Decimal, InvalidOperation

import click

from grader.core.errors import InputError
from grader.core.results.model import tidy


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


def _known_encoding(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | None:
    if name is None:
        return None
    try:
        "a".encode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter("give a name such as cp1250, cp1251, mac_roman or gbk") from None


encoding_option = click.option(
    "--encoding",
    callback=_known_encoding,
    metavar="NAME",
    help="The encoding of your tables that are not Unicode, such as cp1250.",
)


def require_reachable(pass_mark: Decimal | None, marks: Decimal) -> None:
    if pass_mark is not None and pass_mark > marks:
        cause = f"the pass mark is {pass_mark}, but the checks that are run are worth only {marks}"
        raise InputError(cause, "Lower --pass-mark.")
