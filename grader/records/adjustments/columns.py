"""Which mark or decision each column of the adjustments file stands for."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches

from grader.core.errors import suggest
from grader.lms.tables import Table, heading_key, name_key
from grader.records.adjustments.sheet_file import ABOUT_THE_ROW

_HEADING = re.compile(r"(?P<name>.*?)(?:\s*[(\uff08](?P<aside>[^)\uff09]*).*)?", re.DOTALL)
_OTHER_NAMES = {"comments": ["comment"]}
_WORDS_FOR_A_MARK = "mark marks grade score points finalmark finalgrade newmark penalty".split()
_MISSPELLING = 0.75
"""The least likeness: `overide` and `commnet` reach it, and `Section` is not `extension`."""


def find_columns(
    table: Table, known: Sequence[str], notice: Callable[[str], None]
) -> dict[str, int]:
    """Passes over staff's own columns, but refuses one that seems meant to be read."""
    columns: dict[str, int] = {}
    unread = []
    for column, heading in enumerate(table.header.cells):
        if heading.startswith("#") or (names := _names(heading, [*known, "notes"])) == ["notes"]:
            continue
        if len(names) > 1:
            cause = f"`{heading}` could be `{names[0]}` or `{names[1]}`"
            raise table.error(table.header, cause, "Spell it as the scheme does.")
        if names and names[0] in columns:
            raise table.error(table.header, f"two columns are headed `{names[0]}`", "Remove one.")
        if names:
            columns[names[0]] = column
        elif any(row[column] for row in table.rows):
            unread.append(column)
    absent = [name for name in known if name not in columns]
    for column in unread:
        if not (heading := table.header[column]) or _seems_ours(heading, known, absent):
            cause = f"nothing reads the column `{heading}`"
            cause = cause if heading else f"column {column + 1} has no heading"
            advice = f"{suggest(heading, known)} Start its heading with `#` if it is your own."
            raise table.error(table.header, cause, advice)
    if unread:
        own = ", ".join(f"`{table.header[column]}`" for column in unread)
        notice(f"passed over as your own: {own}. A heading that starts with `#` is not mentioned.")
    if "id" not in columns:
        raise table.error(table.header, "no column is headed `id`", "Add one.")
    for name, column in columns.items():
        heading = table.header[column]
        words, _ = _split(heading)
        if name == "override" or not any(row[column] for row in table.rows):
            continue
        if name_key(words) == "override" and "override" not in columns:
            # `override (total)` may be the usual column, with a reminder that is also a check's id.
            cause = f"`{heading}` could be the final mark or `{name}`"
            raise table.error(table.header, cause, f"Head it `override` or `{name}`.")
        if name_key(words) == name_key(name) and heading_key(words) != heading_key(name):
            notice(f"`{words}` is read as `{name}`. Spell it as the scheme does.")
    return columns


def _seems_ours(heading: str, known: Sequence[str], absent: Sequence[str]) -> bool:
    """Returns True for a misspelling of one of our headings, or another word for a mark."""
    words, aside = _split(heading)
    key = name_key(words)
    if key in _WORDS_FOR_A_MARK or key.startswith("override") or aside.startswith("out of"):
        return True
    ours = [name_key(name) for name in known if name != "id"]  # That one is there, or is missed.
    if get_close_matches(key, ours, n=1, cutoff=_MISSPELLING):
        return True
    # `Late extension` may be meant as `extension`, but not if that column is there too.
    phrase = f" {_spaced(words)} "
    return any(f" {_spaced(name)} " in phrase for name in absent if name not in ABOUT_THE_ROW)


def _spaced(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def _split(heading: str) -> tuple[str, str]:
    """Splits a heading into its name and any words in brackets."""
    parts = _HEADING.fullmatch(heading)
    assert parts
    return parts["name"], parts["aside"] or ""


def _names(heading: str, known: Sequence[str]) -> list[str]:
    """Lists the columns that a heading could mean.

    Words in brackets are for the reader, unless they say which check an override is for.
    """
    words, aside = _split(heading)
    loosely = [name for name in known if name_key(name) == name_key(words)]
    names = _closely(words, known) or loosely or _OTHER_NAMES.get(heading_key(words), [])
    if names == ["override"] and aside:
        return _closely(f"override {aside}", known) or names
    return names


def _closely(text: str, known: Sequence[str]) -> list[str]:
    key = heading_key(text)
    return [text] if text in known else [name for name in known if heading_key(name) == key]
