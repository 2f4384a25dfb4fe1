"""What `grade` prints when it has finished, and its exit status."""

from collections.abc import Sequence
from pathlib import Path

import click

from grader.commands.cli.main import NOT_GRADED
from grader.core.results.model import CONFIRMATION, IDENTITY, Results
from grader.core.results.storage import ADJUSTMENTS
from grader.core.values.text import plural, printable

_MAX_LINES = 20
_HELD = {
    IDENTITY: "it is in doubt whose some decisions are. The notices above say what to do.",
    CONFIRMATION: "a mark from staff may be out of date. Each one's flags say what to do.",
}


def summarise(results: Results, out: Path) -> int:
    everyone = results.submissions
    unmarked = [submission for submission in everyone if submission.status == "not_graded"]
    graded = [submission for submission in everyone if submission.status == "graded"]
    outdated = [
        submission
        for submission in everyone
        if submission.adjusted_version not in ("", submission.version)
    ]
    _list("Moved", [f"{m.label}: {m.before} -> {m.after} ({m.why})" for m in results.moves])
    _list("Missing", [person.label for person in results.missing])
    _list("Assigned to nobody", results.unassigned)
    _list(
        "Adjusted for an older version",
        [f"{submission.label}, now {submission.version}" for submission in outdated],
    )
    _list("Notice", results.notices)
    _list("Not graded", [f"{submission.label}: {submission.reason}" for submission in unmarked])
    flagged = sum(bool(submission.flags) for submission in graded)
    click.echo(
        f"Graded {plural(len(graded), 'submission')} ({flagged} flagged); "
        f"{len(unmarked)} not graded."
    )
    for awaited, cause in _HELD.items():
        if held := sum(awaited in submission.awaiting for submission in graded):
            click.echo(f"{held} held back: {cause}")
    if incomplete := [
        submission for submission in graded if set(submission.awaiting) - _HELD.keys()
    ]:
        names = (
            name for submission in incomplete for name in submission.awaiting if name not in _HELD
        )
        where = f"in {out / ADJUSTMENTS}, or with `grader review {out}`"
        click.echo(
            f"{len(incomplete)} incomplete: fill in {', '.join(dict.fromkeys(names))} {where}"
        )
    click.echo(f"Isolation: {results.isolation}\nReport: {out / 'index.html'}")
    return NOT_GRADED if unmarked else 0


def _list(label: str, lines: Sequence[str]) -> None:
    for line in lines[:_MAX_LINES]:
        click.echo(printable(f"{label}: {line}"))
    if len(lines) > _MAX_LINES:
        click.echo(f"{label}: and {len(lines) - _MAX_LINES} more, on the class page")
