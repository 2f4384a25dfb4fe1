"""The work to compare, from a download, a folder of submissions or a marks folder."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from grader.core.errors import GraderError
from grader.core.notebook_file import NotANotebook, is_notebook, read_cells
from grader.core.results.model import CheckResult, Results, SubmissionResult
from grader.core.results.origin import Origin, Person
from grader.core.values.decoding import decode_text
from grader.languages.registry import language_named
from grader.languages.sources import MAX_CHARACTERS
from grader.lms.downloads import open_class
from grader.lms.matching import for_submissions, match_all, nobody_matches, origin_or_name
from grader.lms.roster import FOLDER, Roster
from grader.lms.tables import name_key
from grader.marking.intake.disk import read_path
from grader.marking.intake.entry import Entry
from grader.similarity.tokens import CELL_BREAK, lexer_for

_LONGEST_LINE = 5000
_COPY = re.compile(r"(\s*\(\d+\)|[\s_-]+(copy|attempt|resubmission)[\s_-]*\d*)+$", re.IGNORECASE)
_MOST_OWN_COPIES = 3
_WITHIN_ONE_ASSIGNMENT = ("moodle",)
_NO_TEAM = ("", "na", "none", "nogroup", "noteam", "defaultgroup", "individual", "solo")
# Strangers who use the same tools hand in the same files.
_MADE_BY_A_TOOL = re.compile(
    r"(^|/)((CMakeFiles|cmake-build-[^/]*|nbproject|htmlcov)/"
    r"|(bin|Scripts)/(de)?activate[^/]*$|(gradlew\.bat|mvnw\.cmd)$)|\.min\.(js|css)$",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Author:
    """One student or team, whose code is read when it is needed."""

    id: str
    origin: Origin | None
    read: Callable[[], Mapping[str, str]]
    """Raises `GraderError` if the files cannot be read."""
    wrong_answers: dict[str, str] = field(default_factory=dict)
    """The title of each check that was answered wrongly, by its mistake group."""
    is_earlier: bool = False
    identities: set[tuple[str, str]] = field(default_factory=set)
    """Authors who share an identity are one student, or team-mates."""
    listed: tuple[Person, ...] = ()
    """The author's people, as the roster has them."""

    @property
    def names(self) -> list[str]:
        origin = self.origin or Origin()
        return [origin.group] if origin.group else [p.name for p in origin.people if p.name]

    @property
    def label(self) -> str:
        return f"{', '.join(self.names)} ({self.id})" if self.names else self.id


@contextmanager
def open_authors(source: Path | Results, roster: Roster | None = None) -> Iterator[list[Author]]:
    """Opens a download, or takes the work from a marks folder's results."""
    if isinstance(source, Results):
        yield _identified(_from_results(source), roster)
        return
    with open_class(source) as download:
        authors = [Author(e.id, e.origin, partial(_code_of, e)) for e in download.entries]
        yield _identified(authors, roster)


def code_at(path: Path) -> dict[str, str]:
    """Reads the code in a file, folder or archive, such as the starter."""
    return code_in(read_path(path, path.name).files)


def code_in(files: Mapping[str, bytes]) -> dict[str, str]:
    """Returns the text of each file of code, leaving out what was not written by hand."""
    texts = {}
    for name, data in files.items():
        if lexer_for(name) and not _MADE_BY_A_TOOL.search(name):
            try:
                text = "\n".join(_short_lines(_text_of(data)))
            except NotANotebook:
                continue
            if text.strip() and len(text) <= MAX_CHARACTERS:
                texts[name] = text
    return texts


def _short_lines(text: str) -> list[str]:
    """Empties each long line, which is data or is minified. The rest may be someone's work."""
    return [line if len(line) <= _LONGEST_LINE else "" for line in text.split("\n")]


def _text_of(data: bytes) -> str:
    if is_notebook(data):
        cells = read_cells(decode_text(data))
        return CELL_BREAK.join(cell.source for cell in cells if cell.kind == "code")
    return decode_text(data)


def _code_of(entry: Entry) -> dict[str, str]:
    submission = entry.read(f"{entry.id}.py")
    if submission.problem:
        raise GraderError(submission.problem)
    return code_in(submission.files)


def _from_results(results: Results) -> list[Author]:
    return [
        Author(
            result.id, result.origin, partial(_marked_code, result), _wrong_answers(result.checks)
        )
        for result in results.submissions
    ]


def _marked_code(result: SubmissionResult) -> dict[str, str]:
    if not result.sources and result.reason:
        raise GraderError(result.reason)
    # What was marked is code, whatever the student called it.
    suffix = language_named(result.language).suffixes[0]
    texts = {}
    for name, source in result.sources.items():
        lines = _short_lines(source)
        for edge in result.cell_edges:
            if edge.file == name and 1 < edge.line <= len(lines):
                lines[edge.line - 1] = CELL_BREAK[1:] + lines[edge.line - 1]
        texts[name if lexer_for(name) else name + suffix] = "\n".join(lines)
    return texts


def _wrong_answers(checks: tuple[CheckResult, ...]) -> dict[str, str]:
    """Leaves out crashes, gaps and known misconceptions, which strangers share."""
    return {
        check.group: check.title or check.id
        for check in checks
        if check.failure and check.failure.cause in ("answer", "test") and not check.misconception
    }


def _identified(authors: list[Author], roster: Roster | None) -> list[Author]:
    origins = {author.id: origin_or_name(author.origin, author.id) for author in authors}
    matches = {}
    if roster:
        matches = match_all(origins, for_submissions(roster, origins.values()))
        if matches and not any(match.members or match.candidates for match in matches.values()):
            raise nobody_matches(origins, matches, roster)
    # A browser numbers the whole class's files `lab (1).py`, `lab (2).py`, and they are no one's.
    stems = Counter(_COPY.sub("", author.id) for author in authors)
    usual = {stem for stem, n in stems.items() if n > max(_MOST_OWN_COPIES, len(authors) / 2)}
    for author in authors:
        members = matches[author.id].members if roster else []
        author.listed = tuple(member.person for member in members)
        for person in *origins[author.id].people, *author.listed:
            for kind, value in person.ids.items():
                stem = _COPY.sub("", value)
                if kind not in _WITHIN_ONE_ASSIGNMENT and not (kind == FOLDER and stem in usual):
                    author.identities.add((kind, stem.casefold()))
        teams = (member.group for member in members if name_key(member.group) not in _NO_TEAM)
        author.identities |= {("team", team) for team in teams}
    return authors
