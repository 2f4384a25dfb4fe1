"""One run of `similarity`: read the class, rank its pairs, and write the report."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from grader.core.errors import GraderError, InputError
from grader.core.results.model import Results
from grader.core.results.storage import STATE, read_results, write_atomically
from grader.lms.roster import FOLDER, read_roster
from grader.marking.regrade.cache import CACHE, open_cache
from grader.marking.regrade.saved_plan import last_handed_out
from grader.records.losses import open_record
from grader.records.output_folder import SIMILARITY_LINK, is_marks_folder, similarity_link
from grader.reports.class_page import class_page
from grader.similarity.corpus import Author, code_at, code_in, open_authors
from grader.similarity.fingerprints import fingerprints_of
from grader.similarity.output import PAGE, PAIRS, key_csv, pairs_json, refuse_others_files
from grader.similarity.ranking import Corpus, Pair, rank_pairs, read_corpus
from grader.similarity.report import aliases_for, similarity_page
from grader.similarity.tokens import tokens_of

_GIVEN_EACH_YEAR = re.compile(r"(^|team|group|student|submission)[\W_]*\d{1,3}$")


@dataclass(frozen=True)
class Options:
    path: Path
    out: Path
    top: int
    starters: Sequence[Path] = ()
    against: Sequence[Path] = ()
    roster: Path | None = None
    anonymous: bool = False
    key: Path | None = None

    @property
    def key_file(self) -> Path | None:
        """Returns where an anonymous report's key goes: by default, beside the report's folder."""
        if not self.anonymous:
            return None
        out = Path(os.path.abspath(self.out)) if self.out.name in ("", "..") else self.out
        return self.key or out.parent / f"{out.name}-key.csv"


def compare_class(options: Options) -> tuple[Corpus, list[Pair]]:
    _check_destination(options)
    if is_marks_folder(options.path):  # Its class page is written again, and must be right.
        open_record(options.path, read_results(options.path, adjusted=False))
    starter = set[int]().union(*(fingerprints_of(tokens_of(code)) for code in _given(options)))
    roster = read_roster(options.roster) if options.roster else None
    with ExitStack() as stack:
        authors = stack.enter_context(open_authors(_results_or_download(options.path), roster))
        for path in options.against:
            authors += _as_earlier(
                stack.enter_context(open_authors(_results_or_download(path))), path
            )
        corpus = read_corpus(authors, starter)
        if len(corpus.authors) < 2:
            advice = "Give a download, a folder with one entry for each student, or a marks folder."
            raise InputError("it has fewer than two submissions with code", advice, options.path)
        pairs = rank_pairs(corpus, options.top)
        aliases = aliases_for(corpus, pairs) if options.anonymous else {}
        page = similarity_page(_title(options.path), corpus, pairs, options.top, starter, aliases)
    if key := options.key_file:
        key.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(key, key_csv(corpus, aliases))
    options.out.mkdir(parents=True, exist_ok=True)
    write_atomically(options.out / PAIRS, pairs_json(pairs[: options.top], aliases))
    write_atomically(options.out / PAGE, page.encode())
    if is_marks_folder(options.path):
        _link_from_class_page(options.path, options.out, options.anonymous)
    return corpus, pairs


def _title(path: Path) -> str:
    return (
        read_results(path, adjusted=False).title if is_marks_folder(path) else path.resolve().name
    )


def _results_or_download(path: Path) -> Results | Path:
    return read_results(path, adjusted=False) if is_marks_folder(path) else path


def _check_destination(options: Options) -> None:
    out, advice = options.out.resolve(), "Choose another folder for --out."
    key, key_advice = options.key_file, "Give --key another file."
    refuse_others_files(options.out, key)
    if key and key.resolve().is_relative_to(out):
        raise InputError("the key would be passed on with the report", key_advice, key)
    for path in map(Path.resolve, [options.path, *options.against]):
        reserved = (
            [path / "students", path / "staff", path / STATE] if is_marks_folder(path) else [path]
        )
        if any(map(out.is_relative_to, reserved)):
            raise InputError("it is among the students' own files", advice, options.out)
        if key and any(map(key.resolve().is_relative_to, reserved)):
            raise InputError("it is among the students' own files", key_advice, key)


def _given(options: Options) -> list[Mapping[str, str]]:
    """Reads the code that the course gave out, each file apart from the others."""
    given = _given_by_scheme(options.path) if is_marks_folder(options.path) else {}
    files = list(given.items())
    for path in options.starters:
        if not (code := code_at(path) if path.exists() else {}):
            raise InputError("there is no code in it", "Check --starter.", path)
        files += code.items()
    return [{name: text} for name, text in files]


def _given_by_scheme(marks: Path) -> dict[str, str]:
    """Takes the starter and provided files from the last plan. Without it, rarity must do."""
    if (marks / STATE / CACHE).exists():
        with suppress(GraderError), open_cache(marks / STATE / CACHE) as cache:
            if plan := last_handed_out(cache):
                return code_in(plan.provided) | {f"starter/{plan.scheme.file}": plan.starter}
    return {}


def _as_earlier(authors: list[Author], path: Path) -> list[Author]:
    for author in authors:
        author.id, author.is_earlier = f"{path.as_posix().rstrip('/')}/{author.id}", True
        # Last year's `group 3` is not this year's.
        author.identities = {
            (kind, value)
            for kind, value in author.identities
            if kind not in (FOLDER, "github") or not _GIVEN_EACH_YEAR.search(value)
        }
    return authors


def _link_from_class_page(marks: Path, out: Path, is_anonymous: bool) -> None:
    if is_anonymous and similarity_link(marks):
        return  # It is for passing on, and staff still want the report with names.
    with suppress(OSError, ValueError):  # A read-only folder, or another drive.
        link = Path(os.path.relpath(out.resolve() / PAGE, marks.resolve())).as_posix()
        (marks / STATE).mkdir(exist_ok=True)
        write_atomically(marks / STATE / SIMILARITY_LINK, link.encode())
        page = class_page(read_results(marks, adjusted=False), similarity_link(marks))
        write_atomically(marks / "index.html", page.encode())
