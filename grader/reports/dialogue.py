"""A program's screen and the files that it wrote, as text for a terminal."""

from collections.abc import Iterator, Sequence

from click import style

from grader.core.results.dialogue import Dialogue, Line, Span
from grader.core.results.model import Failure
from grader.core.values.text import printable

_MOST_GIVEN = 10
_COLOURS = {"-": "green", "+": "red"}


def given_lines(failure: Failure) -> Iterator[str]:
    """Yields the command of a run, and the start of each file that it was given."""
    if failure.command:
        yield f"  command   {failure.command}"
    for name, text in failure.files:
        lines = text.removesuffix("\n").split("\n")
        yield f"  given     {name}"
        yield from (f"    │ {printable(line, 200)}" for line in lines[:_MOST_GIVEN])
        if len(lines) > _MOST_GIVEN:
            yield style("    │ (and more)", dim=True)


def dialogue_lines(dialogues: Sequence[Dialogue]) -> Iterator[str]:
    for dialogue in dialogues:
        if dialogue.lines:
            yield f"  file      {dialogue.file}" if dialogue.file else "  screen"
            yield from map(_line, dialogue.lines)


def _line(line: Line) -> str:
    if line.sign == "@":
        return style(f"    │ ({line.spans[0].text})", dim=True)
    colour = _COLOURS.get(line.sign)
    text = "".join(_span(span, colour) for span in line.spans)
    return f"  {style(line.sign, colour)} │ {text}".rstrip()


def _span(span: Span, colour: str | None) -> str:
    if span.style == "typed":
        return style(span.text, "cyan", bold=True)
    if span.style == "error":
        return style(span.text, italic=True)
    return style(span.text, colour, underline=span.style == "differs" or None)
