"""Finds the first way in which a run of a program is not as the reference's."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Literal, NamedTuple

from msgspec.structs import replace

from grader.checks.plan import Case
from grader.checks.programs import screen
from grader.checks.programs.runs import given_to
from grader.checks.programs.strictness import Strictness
from grader.core.errors import GraderError
from grader.languages.protocol.transcript import Transcript
from grader.languages.protocol.worker import Call, Reply
from grader.languages.timeout import analysis_timeout
from grader.scheme.model import Check

_UNWRITTEN = {"SyntaxError", "NotImplementedError", "CompileError"}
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


def is_allowed(reply: Reply, raises: Sequence[str]) -> bool:
    """Tells whether the program ended by itself, or by an exception that `raises` lists."""
    if not reply.raised:
        return reply.returned
    types = set(reply.raised.types)
    return bool(types.intersection(raises)) and not (types & _UNWRITTEN).difference(raises)


def has_failed(reply: Reply) -> bool:
    """Returns True if the reply is that of a program which exited with an error."""
    if not reply.transcript or not reply.transcript.status:
        return False
    # `exit(input("Press Enter"))` is a closing pause, whose "message" is the line that we typed.
    return not (reply.pause and reply.transcript.errors.isspace())


def case_of_run(call: Call, reply: Reply, spec: Check) -> Case | None:
    """Returns the case that the reference's run makes, or None if it crashed."""
    if not reply.transcript or not is_allowed(reply, spec.raises):
        return None
    # Only whether there were any counts, and a warning could quote the reference to students.
    errors = "yes" if reply.transcript.errors else ""
    return Case(call, reply.value, transcript=replace(reply.transcript, errors=errors))


class RunComparison:
    """One run of the student's beside the reference's."""

    def __init__(self, case: Case, reply: Reply, spec: Check, provided: Mapping[str, bytes]):
        self.spec, self.reply = spec, reply
        self.given = given_to(case.call, spec)
        self.strictness = Strictness.of(spec)
        self.expected = case.transcript or Transcript(case.value or "")
        self.actual = reply.transcript or Transcript()
        self._before = {**provided, **self.given.files}

    @cached_property
    def expected_pieces(self) -> list[screen.Piece]:
        return self._pieces(self.expected.screen)

    @cached_property
    def actual_pieces(self) -> list[screen.Piece]:
        return self._pieces(self.actual.screen)

    def _pieces(self, output: str) -> list[screen.Piece]:
        given = self.given
        is_free = given.contains or given.matches or "words" in self.spec.ignore
        if is_free and not self.spec.exact:
            # The digits in a colour's code would pass for an answer, or spoil one.
            output = _TERMINAL_CODE.sub("", output)
        return screen.pieces_of(output, given.stdin, given.rejects)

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
        if not is_allowed(self.reply, self.spec.raises):
            yield Fault("crash")
        if given.rejects:
            unanswered = screen.lines_of(given.stdin)[
                max(screen.lines_read(self.actual_pieces) - 1, 0) :
            ]
            yield from (Fault("accepted", line) for line in unanswered if line in given.rejects)
        status_counts = given.is_whole and "status" not in ignore
        if status_counts and bool(self.expected.status) != bool(self.actual.status):
            yield Fault("status")
        yield from filter(None, map(self._without_text, given.contains))
        yield from filter(None, map(self._without_match, given.matches))
        if self.spec.validator:
            if (words := validate()) is not None:
                yield Fault("validator", words)
        elif not (given.contains or given.matches or "output" in ignore or self._same_output()):
            yield Fault("output")
        if given.is_whole and "files" not in ignore:
            yield from self._file_faults()
        is_only_typed = not given.is_whole and not lenient and "status" not in ignore
        if is_only_typed and has_failed(self.reply) and not self.expected.status:
            yield Fault("status")

    def _same_output(self) -> bool:
        pairs = (
            (screen.text_of(self.expected_pieces, view), screen.text_of(self.actual_pieces, view))
            for view in self.views
        )
        return any(
            self.strictness.same(*pair) or self._same_but_for_the_stream(*pair)
            for pair in dict.fromkeys(pairs)
        )

    def differs_by_prompts(self) -> bool:
        """Tells whether the output would be right if each line before a read were a prompt."""
        if screen.WITHOUT_QUESTIONS not in self.views or self._same_output():
            return False
        expected = screen.text_of(self.expected_pieces, screen.WITHOUT_QUESTIONS)
        return self.strictness.same(expected, screen.without_possible_questions(self.actual_pieces))

    def _same_but_for_the_stream(self, expected: str, printed: str) -> bool:
        """Lets the message of an exit with an error be printed, or be given to `sys.exit`."""
        if self.spec.exact or not (self.expected.status and self.actual.status):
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
        if self.reply.raised:
            texts.append(self.reply.raised.message)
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
            return any(re.search(pattern, each, flags) for each in {trimmed, said})

        try:
            with analysis_timeout():
                return self._unless_said(Fault("matches", pattern), is_in)
        except GraderError:
            raise GraderError(f"Searching the output for `{pattern}` took too long.") from None

    def file(self, name: str) -> tuple[bytes | None, bytes | None]:
        """Returns a file as the reference leaves it, and as the student does."""
        before = self._before.get(name)
        return self.expected.files.get(name, before), self.actual.files.get(name, before)

    def _file_faults(self) -> Iterator[Fault]:
        for name in dict.fromkeys([*self.expected.files, *self.actual.files]):
            wanted, got = self.file(name)
            if wanted is not None and got is not None:
                if not self._same_file(name, wanted, got):
                    yield Fault("file", name)
            elif wanted is not None:
                yield Fault("missing file", name)
            elif got is not None and name in self._before:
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


def written_files(transcript: Transcript | None) -> dict[str, str | bytes]:
    """Returns the files that a run made or changed, for a validator."""
    return {
        name: file_text(data) if is_text(data) else data
        for name, data in (transcript.files.items() if transcript else ())
        if data is not None
    }


def is_text(data: bytes) -> bool:
    return b"\0" not in data and data.decode(errors="ignore").encode() == data


def file_text(data: bytes) -> str:
    """Reads a written file. `csv.writer` ends its lines otherwise than `print` does."""
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
