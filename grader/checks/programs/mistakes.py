"""What is wrong in a run, without its prompts and free wording, so that these split no group."""

from collections.abc import Iterable, Iterator

from grader.checks.programs.comparison import Fault, RunComparison, file_text
from grader.checks.programs.explain import outputs_of
from grader.checks.programs.strictness import NUMBER

_FREELY_WORDED = ("contains", "matches", "validator")


def every_mistake(
    index: int, run: RunComparison, faults: Iterator[Fault], sought: Iterable[str]
) -> object:
    first = next(faults, None)
    mistake = one_mistake(index, run, first)
    if not first or first.kind == "crash":
        return mistake
    others = list(faults)
    further = [one_mistake(index, run, fault) for fault in others]
    unsaid = [fault for fault in (first, *others) if fault.kind in _FREELY_WORDED]
    if unsaid:
        further += _said_instead(run, unsaid, sought)
    return (mistake, further) if further else mistake


def _said_instead(run: RunComparison, faults: list[Fault], sought: Iterable[str]) -> list[str]:
    """Picks the answer out of freely worded output. Where that cannot be told, all of it counts.

    `sought` are the texts that the check looks for, in any of its runs.
    """
    expected, printed = outputs_of(run)
    holds = run.strictness.holds
    words, numbers = run.strictness.reduced(printed)
    # The run may have said "odd", which is another run's answer, where "even" is looked for.
    rivals = [text for text in sought if holds(printed, text) and not holds(expected, text)]
    is_picked_out = all(
        fault.kind == "contains" and (numbers if NUMBER.search(fault.about) else rivals)
        for fault in faults
    )
    return [*numbers, *rivals] if is_picked_out else [*numbers, words]


def one_mistake(index: int, run: RunComparison, fault: Fault | None) -> object:
    if fault and fault.kind == "crash":
        return index, run.result.raised and run.result.raised.types[:1]
    if not fault or fault.kind == "output":
        return index, tuple(run.strictness.reduced(outputs_of(run)[1]))
    if fault.kind == "file":
        text = file_text(run.file(fault.about)[1] or b"")
        return index, *fault, *run.strictness.for_file(fault.about).reduced(text)
    return index, *fault
