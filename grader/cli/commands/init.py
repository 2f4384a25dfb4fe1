from pathlib import Path

import click

from grader.authoring.draft import write_draft
from grader.authoring.draft_text import SCHEME_FILE
from grader.values.text import plural, printable


@click.command()
@click.argument("reference", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Where the draft goes.")
def init(reference: Path, out: Path) -> None:
    """Draft a working scheme and a starter file from a model answer."""
    draft = write_draft(reference, out)
    lines = [
        *(f"Wrote {path}" for path in draft.files),
        f"{plural(draft.checks, 'check')}: the reference earns {draft.marks} / {draft.marks}, "
        "and the starter 0.",
        *(f"To do: {note}" for note in draft.notes),
        f"Next, read the draft, then run: grader audit {out / SCHEME_FILE}",
    ]
    click.echo(printable("\n".join(lines)))
