"""What a student is told. Names come from their source, or from a run on their own code."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from grader.checks.student_tests.files import WrittenTests
from grader.checks.student_tests.hunt import Reason
from grader.checks.student_tests.plan import PlannedBug
from grader.core.results.model import Finding, Place
from grader.core.values.text import printable
from grader.languages.capabilities.student_tests import Gap, OwnRun

_WHY: dict[Reason, str] = {
    "failed": "fails on the model answer",
    "skipped": "is skipped, or is expected to fail",
    "stopped": "ran out of time or memory, or ended the run",
    "pried": "looks inside the code or starts a program, where it may only import and call it",
    "not reached": "did not get its turn",
    "flaky": "does not give the same result on every run",
    "no assertion": "asserts nothing",
}


def unreadable_files(written: WrittenTests) -> Iterator[Finding]:
    for file, error in written.unreadable.items():
        message = f"This has a syntax error ({error}), so none of the file's tests could run."
        yield Finding(printable(message, 300), Place(file, error.line))


def files_not_loaded(files: Sequence[str], beside: str) -> Iterator[Finding]:
    for file in files:
        yield Finding(printable(f"{file} cannot be loaded with {beside}, so its tests never ran."))


def tests_set_aside(
    reasons: Mapping[str, Reason],
    written: WrittenTests,
    own: OwnRun | None,
    are_on_own_code: bool = False,
) -> Iterator[Finding]:
    for test, reason in reasons.items():
        source = written.find(test)
        name = f"`{source.name}`" if source else "A test"
        if "[" in test and reason != "no assertion":
            label = own and own.labels.get(test)
            name = f"`{printable(label, 100)}`" if label else f"A case of {name}"
        why = _WHY[reason]
        if reason == "failed" and are_on_own_code:
            why = "fails on your code"
        elif reason == "failed" and own and own.verdicts.ended.get(test) == "passed":
            why += ", though it passes on your code"
        yield Finding(printable(f"{name} {why}, so it was set aside."), source and source.place)


def bugs_missed(bugs: Sequence[PlannedBug]) -> Iterator[Finding]:
    clues = Counter(bug.hint or _where(bug) for bug in bugs)
    hints = {bug.hint for bug in bugs}
    for clue, count in clues.items():
        subject = "A bug" if count == 1 else f"{count} bugs"
        said = (
            f"{subject} got through. {clue}" if clue in hints else f"{subject}{clue} got through."
        )
        yield Finding(printable(said))


def _where(bug: PlannedBug) -> str:
    names = " or ".join(f"`{name}`" for name in bug.functions)
    return f" in {names}" if names else " outside the functions"


def gap_in_coverage(gap: Gap) -> Finding:
    if gap.is_branch:
        onward = f"on to line {gap.last_line}" if gap.last_line else "out of the function"
        return Finding(f"No passing test goes from here straight {onward}.", gap.place)
    first, last = gap.place.line, gap.last_line
    lines = "this line" if first == last else f"lines {first} to {last}"
    return Finding(f"No passing test reaches {lines}.", gap.place)
