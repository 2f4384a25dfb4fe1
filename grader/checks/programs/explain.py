"""A run of a program that went wrong, in a beginner's words."""

import shlex
from collections.abc import Iterable

from msgspec.structs import replace

from grader.checks.calls.judge import Judge
from grader.checks.calls.replay import Outcome
from grader.checks.plan import Case, PlannedCheck
from grader.checks.programs import dialogue, screen
from grader.checks.programs.judging import Fault, RunComparison, file_text, is_text
from grader.checks.programs.output import difference
from grader.checks.programs.runs import given_to
from grader.checks.programs.strictness import NUMBER, Strictness
from grader.core.results.dialogue import Dialogue
from grader.core.results.model import Failure
from grader.core.values.line_diff import line_diff
from grader.core.values.text import plural, printable
from grader.languages.protocol.worker import Reply
from grader.scheme.runs import Roll, rolls_of

_MOST_FILES, _LONGEST_FILE = 5, 2000
_FREELY_WORDED = ("contains", "matches", "validator")
_NEARLY = {"spacing": "spacing", "case": "capital letters", "punctuation": "punctuation"}


def explain_run(case: Case, reply: Reply, judge: Judge) -> Failure:
    """Explains a run that came to its end, and is wrong."""
    run, fault = judge.compare_run(case, reply)
    # A plain `stdin` case has no transcript, and only its output or its status can be wrong.
    if not case.transcript:
        ruling = judge.ruling_on_value(case, reply)
        fault = Fault("status" if ruling.right else "output")
        if ruling.failure_reason:
            fault = Fault("validator", ruling.failure_reason)
    assert fault, "only a wrong run is explained"
    summary = printable(_summary(fault, run), 1000)
    if reply.pause:
        summary += (
            f" It also asked for more input than there is (EOFError on line {reply.pause[1]})."
        )
    shown, diff = [_screen(run, fault)], ""
    if not case.transcript and fault.kind != "status":
        diff = difference(case.value, str(reply.value), judge.spec.prompts == "ignored")
    elif fault.kind == "output":
        diff = line_diff(*(text.rstrip().split("\n") for text in _outputs(run)))
    elif fault.kind in ("file", "missing file"):
        wanted, got = (data or b"" for data in run.file(fault.about))
        if is_text(wanted):
            shown.append(_file(fault.about, wanted, got, run.strictness))
            diff = line_diff(*(file_text(data).splitlines() for data in (wanted, got)))
    return Failure("answer", summary, diff=printable(diff), dialogues=tuple(shown))


def with_run_shown(failure: Failure, case: Case, outcome: Outcome, judge: Judge) -> Failure:
    """Adds all that the run was given and, if it crashed, the screen as it stood."""
    given = given_to(case.call, judge.spec)
    rows = [
        (printable(name), printable(file_text(data), _LONGEST_FILE) or "(an empty file)")
        if is_text(data)
        else (printable(name), f"({plural(len(data), 'byte')} that are not text)")
        for name, data in list(given.files.items())[:_MOST_FILES]
    ]
    rolls = [Roll(*each) for each in case.call.kwargs.get("dice", ())]
    words = [judge.context.plan.scheme.file, *given.args] if given.is_whole else []
    dialogues = failure.dialogues
    if not dialogues and isinstance(outcome, Reply) and outcome.transcript:
        pieces = screen.pieces_of(outcome.transcript.screen, given.stdin)
        dialogues = (Dialogue(tuple(dialogue.plain_lines(pieces))),) if pieces else ()
    return replace(
        failure,
        stdin=printable(given.stdin, 2000),
        command=shlex.join(printable(word, 500) for word in words),
        files=tuple(rows),
        dice=dice_text(rolls or rolls_of(judge.spec.dice)),
        dialogues=dialogues,
    )


def dice_text(rolls: list[Roll]) -> str:
    return printable(", ".join(roll.name for roll in rolls), 300)


def texts_sought(check: PlannedCheck) -> list[str]:
    """Lists what `contains` looks for, in any of the check's runs."""
    runs = (given_to(case.call, check.spec) for case in check.cases)
    return sorted({text for run in runs for text in run.contains})


def mistake_in_run(
    check: PlannedCheck, index: int, outcome: Outcome, judge: Judge, sought: Iterable[str]
) -> object:
    """Returns only what is wrong in a run, so that prompts and free wording split no group."""
    if not isinstance(outcome, Reply):
        return outcome.limit
    run, faults = judge.faults_of_run(check.cases[index], outcome)
    first = next(faults, None)
    mistake = _mistake(index, run, first)
    if not first or first.kind == "crash":
        return mistake
    others = list(faults)
    further = [_mistake(index, run, fault) for fault in others]
    unsaid = [each for each in (first, *others) if each.kind in _FREELY_WORDED]
    if unsaid:
        further += _said_instead(run, unsaid, sought)
    return (mistake, further) if further else mistake


def _said_instead(run: RunComparison, faults: list[Fault], sought: Iterable[str]) -> list[str]:
    """Picks the answer out of freely worded output. Where that cannot be told, all of it counts.

    `sought` are the texts that the check looks for, in any of its runs.
    """
    expected, printed = _outputs(run)
    holds = run.strictness.holds
    words, numbers = run.strictness.reduced(printed)
    # The run may have said "odd", which is another run's answer, where "even" is looked for.
    rivals = [text for text in sought if holds(printed, text) and not holds(expected, text)]
    is_told = all(
        fault.kind == "contains" and (numbers if NUMBER.search(fault.about) else rivals)
        for fault in faults
    )
    return [*numbers, *rivals] if is_told else [*numbers, words]


def first_mistake_in_run(check: PlannedCheck, index: int, outcome: Outcome, judge: Judge) -> object:
    if not isinstance(outcome, Reply):
        return outcome.limit
    return _mistake(index, *judge.compare_run(check.cases[index], outcome))


def _mistake(index: int, run: RunComparison, fault: Fault | None) -> object:
    if fault and fault.kind == "crash":
        return index, run.reply.raised and run.reply.raised.types[:1]
    if not fault or fault.kind == "output":
        return index, tuple(run.strictness.reduced(_outputs(run)[1]))
    if fault.kind == "file":
        text = file_text(run.file(fault.about)[1] or b"")
        return index, *fault, *run.strictness.for_file(fault.about).reduced(text)
    return index, *fault


def _outputs(run: RunComparison) -> tuple[str, str]:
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
    if fault.kind == "missing file" and run.given.files.get(about) is not None:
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
    expected, printed = _outputs(run)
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
        lines = dialogue.marked_lines(pieces, run.views[-1], _outputs(run)[0], run.strictness)
    else:
        lines = dialogue.plain_lines(pieces)
    lines += dialogue.error_lines(run.actual.errors)
    if not pieces and not run.actual.errors.strip():
        lines.insert(0, dialogue.note("nothing was printed"))
    if fault.kind == "status" or (run.given.is_whole and run.actual.status):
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
