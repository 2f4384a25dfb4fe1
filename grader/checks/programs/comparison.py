"""Finds the first way in which a run of a program is not as the reference's."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Literal, NamedTuple

from grader.checks.programs import screen
from grader.checks.programs.plan import PlannedRuns, RunCase
from grader.checks.programs.strictness import Strictness
from grader.core.errors import GraderError
from grader.languages.protocol.runs import RunResult, Transcript
from grader.languages.timeout import analysis_timeout

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Fault(NamedTuple):
    kind: Literal[
        "crash",
        "accepted",
        "status",
        "contains",
        "matches",
        "too early",
        "validator",
        "output",
        "file",
        "missing file",
        "extra file",
        "kept file",
    ]
    about: str = ""
    """The bad line, the text, the pattern, the validator's words or the file."""


def is_allowed(result: RunResult, raises: Sequence[str]) -> bool:
    """Returns True if the program ended by itself, or by an exception that `raises` lists."""
    return result.raised.is_one_of(raises) if result.raised else result.returned


class RunComparison:
    """One run of the student's beside the reference's."""

    def __init__(
        self, check: PlannedRuns, case: RunCase, result: RunResult, provided: Mapping[str, bytes]
    ) -> None:
        self.spec, self.result = check.spec, result
        self.given = case.run
        self.is_plain = check.is_plain(case.run)
        self.rejects = *self.spec.rejects, *case.run.rejects
        self._contains = *self.spec.contains, *case.run.contains
        self._matches = *self.spec.matches, *case.run.matches
        self.strictness = Strictness.of(self.spec)
        self.expected, self.actual = case.expected, result.transcript
        self._raises, self._provided = case.raises, provided

    @cached_property
    def expected_pieces(self) -> list[screen.Piece]:
        return self._pieces(self.expected.screen)

    @cached_property
    def actual_pieces(self) -> list[screen.Piece]:
        return self._pieces(self.actual.screen)

    def _pieces(self, output: str) -> list[screen.Piece]:
        is_free = self._contains or self._matches or "words" in self.spec.ignore
        if is_free and not self.spec.exact:
            # The digits in a colour's code would pass for an answer, or spoil one.
            output = _TERMINAL_CODE.sub("", output)
        return screen.pieces_of(output, self.given.stdin, self.rejects)

    @property
    def views(self) -> tuple[screen.View, ...]:
        """Lists the ways to compare the output, the most lenient last. Any one may agree."""
        if self.spec.exact or self.spec.prompts == "compared":
            return (screen.WITH_PROMPTS,)
        return screen.WITH_PROMPTS, screen.WITHOUT_PROMPTS, screen.WITHOUT_QUESTIONS

    def faults(self, validate: Callable[[], str | None], lenient: bool) -> Iterator[Fault]:
        """Yields each fault, the one to explain first.

        `validate` gives the validator's words, or None if it accepts the run. With `lenient`, the
        exit status counts only in `runs`.
        """
        given, ignore = self.given, self.spec.ignore
        is_whole = given.files is not None
        if self._raises:
            if not (self.result.raised and self.result.raised.is_one_of([self._raises])):
                yield Fault("status" if self.result.returned else "crash")
            return
        if not is_allowed(self.result, () if self.is_plain else self.spec.raises):
            yield Fault("crash")
        if self.rejects:
            unanswered = screen.lines_of(given.stdin)[
                max(screen.lines_read(self.actual_pieces) - 1, 0) :
            ]
            yield from (Fault("accepted", line) for line in unanswered if line in self.rejects)
        status_counts = is_whole and "status" not in ignore
        if status_counts and bool(self.expected.status) != bool(self.actual.status):
            yield Fault("status")
        yield from filter(None, map(self._without_text, self._contains))
        yield from filter(None, map(self._without_match, self._matches))
        if self.spec.validator:
            if (words := validate()) is not None:
                yield Fault("validator", words)
        elif not (self._contains or self._matches or "output" in ignore or self._same_output()):
            yield Fault("output")
        if is_whole and "files" not in ignore:
            yield from self._file_faults()
        is_only_typed = not is_whole and not lenient and "status" not in ignore
        if is_only_typed and self.result.has_failed and not self.expected.status:
            yield Fault("status")

    def _same_output(self) -> bool:
        if self.expected.screen == self.actual.screen:
            return True
        pairs = (
            (screen.text_of(self.expected_pieces, view), screen.text_of(self.actual_pieces, view))
            for view in self.views
        )
        return any(
            self.strictness.same(*pair) or self._same_but_for_the_stream(*pair)
            for pair in dict.fromkeys(pairs)
        )

    def differs_by_prompts(self) -> bool:
        """Returns True if the output would be right if each line before a read were a prompt."""
        if screen.WITHOUT_QUESTIONS not in self.views or self._same_output():
            return False
        expected = screen.text_of(self.expected_pieces, screen.WITHOUT_QUESTIONS)
        return self.strictness.same(expected, screen.without_possible_questions(self.actual_pieces))

    def _same_but_for_the_stream(self, expected: str, printed: str) -> bool:
        """Lets the message of an exit with an error be printed, or be given to `sys.exit`."""
        if self.is_plain or self.spec.exact or not (self.expected.status and self.actual.status):
            return False
        if self.actual.errors.strip():
            return self.strictness.same(expected, printed + self.actual.errors)
        # The reference's own message is not compared, so the lines that follow its output are free.
        if not self.expected.errors:
            return False
        count = len(expected.rstrip().split("\n")) if expected.strip() else 0
        return self.strictness.same(expected, "\n".join(printed.split("\n")[:count]))

    def _unless_said(self, fault: Fault, is_in: Callable[[str], bool]) -> Fault | None:
        """Returns no fault if the program says a thing, and not merely in "Even or odd?"."""

        def is_among(pieces: Sequence[screen.Piece]) -> bool:
            return any(map(is_in, self._searched(pieces)))

        reads = screen.reads_before(self.expected_pieces, is_in)
        early, answers = screen.early_and_answers(self.actual_pieces, reads)
        if is_among(answers):
            return None
        if not early:
            return fault
        if is_among(early):
            return Fault("too early", fault.about)
        # It may begin in a heading, and end in an answer.
        return None if is_among(self.actual_pieces) else fault

    def _searched(self, pieces: Sequence[screen.Piece]) -> list[str]:
        """Lists the texts in which `contains` and `matches` look."""
        texts = [screen.as_on_screen(pieces), screen.text_of(pieces, screen.EVERYTHING_SAID)]
        # A message of the reference's own may be on standard error. An answer may not.
        if self.expected.status or self.expected.errors:
            texts.append(self.actual.errors)
        if self.result.raised:
            texts.append(self.result.raised.message)
        return list(dict.fromkeys(texts))

    def _without_text(self, text: str) -> Fault | None:
        rule, expected = self.strictness, screen.as_on_screen(self.expected_pieces)
        # Staff may ask for part of a word on purpose, as with `nvalid` for either capital.
        is_fragment = not rule.holds(expected, text) and rule.holds(expected, text, in_words=True)
        is_in = partial(rule.holds, wanted=text, in_words=is_fragment)
        return self._unless_said(Fault("contains", text), is_in)

    def _without_match(self, pattern: str) -> Fault | None:
        flags = re.MULTILINE | (re.IGNORECASE if "case" in self.spec.ignore else 0)

        def is_in(said: str) -> bool:
            trimmed = said if self.spec.exact else "\n".join(map(str.rstrip, said.split("\n")))
            return any(re.search(pattern, text, flags) for text in {trimmed, said})

        try:
            with analysis_timeout():
                return self._unless_said(Fault("matches", pattern), is_in)
        except GraderError:
            raise GraderError(f"Searching the output for `{pattern}` took too long.") from None

    def file(self, name: str) -> tuple[bytes | None, bytes | None]:
        """Returns a file as the reference leaves it, and as the student does."""
        before = self._before(name)
        return self.expected.files.get(name, before), self.actual.files.get(name, before)

    def _before(self, name: str) -> bytes | None:
        return (self.given.files or {}).get(name, self._provided.get(name))

    def _file_faults(self) -> Iterator[Fault]:
        for name in dict.fromkeys([*self.expected.files, *self.actual.files]):
            wanted, got = self.file(name)
            if wanted is not None and got is not None:
                if not self._same_file(name, wanted, got):
                    yield Fault("file", name)
            elif wanted is not None:
                yield Fault("missing file", name)
            elif got is not None and self._before(name) is not None:
                yield Fault("kept file", name)
            elif got is not None and "extra-files" not in self.spec.ignore:
                yield Fault("extra file", name)

    def _same_file(self, name: str, wanted: bytes, got: bytes) -> bool:
        if wanted == got or self.spec.exact or not is_text(wanted):
            return wanted == got
        rule, texts = self.strictness.for_file(name), (file_text(wanted), file_text(got))
        if rule.same(*texts):
            return True
        return name.lower().endswith(".csv") and rule.same(*map(_quoted_alike, texts))


def _quoted_alike(text: str) -> str:
    """Writes a CSV file again, with quotes only round the cells that need them."""
    again = io.StringIO()
    try:
        csv.writer(again, lineterminator="\n").writerows(csv.reader(io.StringIO(text), strict=True))
    except csv.Error:
        return text
    return again.getvalue()


def written_files(transcript: Transcript) -> dict[str, str | bytes]:
    """Returns the files that a run made or changed, for a validator."""
    return {
        name: file_text(data) if is_text(data) else data
        for name, data in transcript.files.items()
        if data is not None
    }


def is_text(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="ignore").encode() == data


def file_text(data: bytes) -> str:
    """Reads a written file. `csv.writer` ends its lines otherwise than `print` does."""
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
