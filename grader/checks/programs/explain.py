"""A run of a program that went wrong, in a beginner's words."""

import shlex

from msgspec.structs import replace

from grader.checks.explain import explain_exception, explain_missing, explain_stop
from grader.checks.programs import dialogue, screen
from grader.checks.programs.comparison import Fault, RunComparison, file_text, is_text
from grader.checks.programs.inputs import RunInput
from grader.checks.programs.runner import RunOutcome
from grader.checks.programs.strictness import Strictness
from grader.core.results.dialogue import Dialogue
from grader.core.results.model import Failure
from grader.core.values.line_diff import line_diff
from grader.core.values.text import plural, printable
from grader.languages.api import Build
from grader.languages.protocol.runs import RunResult
from grader.sandbox.process import Stopped
from grader.scheme.checks import PROGRAM
from grader.scheme.runs import Roll, dice_text

_MOST_FILES, _LONGEST_FILE = 5, 2000
_NEARLY = {"spacing": "spacing", "case": "capital letters", "punctuation": "punctuation"}


def explain_crash(outcome: RunOutcome, build: Build) -> Failure:
    """Explains a run that did not come to its end."""
    if isinstance(outcome, Stopped):
        return explain_stop(PROGRAM, outcome, build)
    if outcome.raised:
        return explain_exception(PROGRAM, outcome.raised, build)
    return explain_missing(PROGRAM, outcome.missing or (), build)


def _past_the_input(failure: Failure, typed: str) -> str:
    lines = plural(len(typed.splitlines()), "line")
    if failure.error_type != "EOFError":
        return (
            f"{failure.summary} By then it had read past the end of its input, which has {lines}."
        )
    where = f" (EOFError {failure.places[-1].where})" if failure.places else ""
    return (
        f"Your program asked for more input than there is{where}. This input has {lines}, and all "
        "of it had been read. Read only what the task describes."
    )


def explain_fault(run: RunComparison, fault: Fault) -> Failure:
    """Explains a run that came to its end, and is wrong."""
    summary = printable(_summary(fault, run), 1000)
    if pause := run.result.pause:
        summary += f" It also asked for more input than there is (EOFError on line {pause[1]})."
    shown, diff = [_screen(run, fault)], ""
    if fault.kind == "output" or (run.is_plain and fault.kind == "validator"):
        diff = line_diff(*(text.rstrip().split("\n") for text in outputs_of(run)))
    elif fault.kind in ("file", "missing file"):
        wanted, got = (data or b"" for data in run.file(fault.about))
        if is_text(wanted):
            shown.append(_file(fault.about, wanted, got, run.strictness))
            diff = line_diff(*(file_text(data).splitlines() for data in (wanted, got)))
    return Failure("answer", summary, diff=printable(diff), dialogues=tuple(shown))


def with_run_shown(
    failure: Failure, given: RunInput, outcome: RunOutcome, file: str, rolls: list[Roll]
) -> Failure:
    """Adds all that the run was given and, if it crashed, the screen as it stood."""
    rows = [
        (printable(name), printable(file_text(data), _LONGEST_FILE) or "(an empty file)")
        if is_text(data)
        else (printable(name), f"({plural(len(data), 'byte')} that are not text)")
        for name, data in list((given.files or {}).items())[:_MOST_FILES]
    ]
    words = [] if given.files is None else [file, *given.args]
    dialogues = failure.dialogues
    if outcome.ran_out:
        failure = replace(failure, summary=_past_the_input(failure, given.stdin))
    if not dialogues and isinstance(outcome, RunResult):
        pieces = screen.pieces_of(outcome.transcript.screen, given.stdin)
        dialogues = (Dialogue(tuple(dialogue.plain_lines(pieces))),) if pieces else ()
    return replace(
        failure,
        stdin=printable(given.stdin, 2000),
        command=shlex.join(printable(word, 500) for word in words),
        files=tuple(rows),
        dice=dice_text(given.dice or rolls),
        dialogues=dialogues,
    )


def outputs_of(run: RunComparison) -> tuple[str, str]:
    """Returns the expected output, and as much of the student's as it takes to explain it."""
    expected = screen.text_of(run.expected_pieces, run.views[-1])
    return expected, dialogue.without_flood(
        screen.text_of(run.actual_pieces, run.views[-1]), expected
    )


def _summary(fault: Fault, run: RunComparison) -> str:
    about = fault.about
    if fault.kind == "status":
        if run.expected.status:
            return "Your program should exit with an error here, but its exit status was 0."
        return f"Your program should succeed here, but its exit status was {run.actual.status}."
    if fault.kind == "output":
        return f"Your program did not print what was expected.{_how_near(run)}"
    if fault.kind == "accepted":
        typed = f"`{about}`" if about.strip() else "an empty line"
        return f"Your program should ask again when {typed} is typed, and did not."
    if fault.kind == "missing file" and about in (run.given.files or ()):
        return f"Your program removed `{about}`."
    return {
        "contains": f"Your program's output should contain `{about}`.",
        "matches": f"Your program's output should match the pattern `{about}`.",
        "too early": f"Your program should say `{about}` in answer to its input, not only before.",
        "file": f"Your program did not leave what was expected in `{about}`.",
        "missing file": f"Your program did not write `{about}`.",
        "extra file": f"Your program wrote `{about}`, which it should not do here.",
        "kept file": f"Your program should have removed `{about}`.",
    }.get(fault.kind, about or "Your program did not print what was expected.")


def _how_near(run: RunComparison) -> str:
    """Says so if a slip in the form of the output is all that is wrong."""
    expected, printed = outputs_of(run)
    ignore, tolerance = run.strictness.ignore, run.strictness.tolerance
    for name, words in _NEARLY.items():
        if printed.strip() and Strictness(False, ignore | {name}, tolerance).same(
            expected, printed
        ):
            return f" It differs only in {words}."
    return ""


def _screen(run: RunComparison, fault: Fault) -> Dialogue:
    pieces = run.actual_pieces
    if fault.kind == "output":
        lines = dialogue.marked_lines(pieces, run.views[-1], outputs_of(run)[0], run.strictness)
    else:
        lines = dialogue.plain_lines(pieces)
    lines += dialogue.error_lines(run.actual.errors)
    if not pieces and not run.actual.errors.strip():
        lines.insert(0, dialogue.note("nothing was printed"))
    if fault.kind == "status" or (run.given.files is not None and run.actual.status):
        lines.append(dialogue.note(f"exit status {run.actual.status}"))
    return Dialogue(tuple(lines))


def _file(name: str, wanted: bytes, got: bytes, strictness: Strictness) -> Dialogue:
    expected, written = (
        data.decode(errors="replace") if strictness.exact else file_text(data)
        for data in (wanted, got)
    )
    pieces = [screen.Piece("printed", written)]
    lines = dialogue.marked_lines(pieces, screen.WITH_PROMPTS, expected, strictness.for_file(name))
    return Dialogue(tuple(lines), printable(name))
