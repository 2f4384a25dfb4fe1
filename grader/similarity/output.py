"""The files that `similarity` writes, and the refusal to put them over anyone else's."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import msgspec

from grader.core.errors import InputError
from grader.core.results.storage import STATE, to_json
from grader.core.values.text import as_text
from grader.similarity.corpus import Author
from grader.similarity.ranking import Corpus, Pair

FORMAT = 1
PAIRS, PAGE = "similarity.json", "index.html"
_KEY_COLUMNS = ("alias", "id", "student", "not compared")


class _StoredPair(msgspec.Struct):
    a: str
    b: str
    score: float


class _StoredPairs(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    pairs: list[_StoredPair]


def pairs_json(pairs: Sequence[Pair], aliases: Mapping[Author, str]) -> bytes:
    """Lists the pairs by their aliases, if there are any, or else by their ids."""
    listed = [
        _StoredPair(aliases.get(pair.a, pair.a.id), aliases.get(pair.b, pair.b.id), pair.score)
        for pair in pairs
    ]
    return to_json(_StoredPairs(FORMAT, listed)) + b"\n"


def key_csv(corpus: Corpus, aliases: Mapping[Author, str]) -> bytes:
    """Says who each alias is. A reason for leaving work out goes here too, as it may name files."""
    text, reasons = io.StringIO(), dict(corpus.left_out)
    writer = csv.writer(text)
    writer.writerow(_KEY_COLUMNS)
    for author, alias in aliases.items():
        writer.writerow(map(as_text, (alias, author.id, author.label, reasons.get(author, ""))))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def refuse_others_files(out: Path, key: Path | None) -> None:
    """Raises `InputError` unless each file that would be replaced is an earlier report's."""
    advice = "Choose another folder for --out."
    if any(folder.is_file() for folder in (out, *out.parents)):
        raise InputError("the report would overwrite something else", advice, out)
    for name, is_ours in (PAGE, _is_page), (PAIRS, _is_pairs):
        if _is_taken(out / name, is_ours):
            raise InputError("the report would overwrite something else", advice, out / name)
    if (out / STATE).exists():
        raise InputError("it is a bundle or a marks folder", advice, out)
    if key and _is_taken(key, _is_key):
        raise InputError("the key would overwrite something else", "Give --key another file.", key)


def _is_taken(path: Path, is_ours: Callable[[bytes], bool]) -> bool:
    if not path.exists():
        return path.is_symlink()
    return not (path.is_file() and is_ours(path.read_bytes()))


def _is_page(data: bytes) -> bool:
    return b'"generator" content="grader ' in data and b"<title>Similarity</title>" in data


def _is_pairs(data: bytes) -> bool:
    try:
        return msgspec.json.decode(data, type=_StoredPairs).format <= FORMAT
    except (msgspec.DecodeError, UnicodeError):
        return False


def _is_key(data: bytes) -> bool:
    # One that staff have added a column to is theirs.
    return data.decode("utf-8-sig", "replace").splitlines()[:1] == [",".join(_KEY_COLUMNS)]
