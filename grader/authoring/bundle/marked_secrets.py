"""Finds a solution or a hidden test that is still between its Otter or nbgrader markers."""

import re
from collections.abc import Iterator
from contextlib import suppress

from grader.authoring.markers import Secret, secrets_in_file, secrets_in_notebook
from grader.core.notebook_file import is_notebook, read_cells

_SOLUTION = re.compile(r"SOLUTION|(?i:\S +# ?solution|# begin solution)")
_TESTS_SOMETHING = re.compile(r"assert|>>>|\)$")
# A student's copy keeps the markers, with such lines between them.
_SAYS_NOTHING = re.compile(
    r"""#|["']|def |class |import |from |pass$|else:|return$|.*(NotImplemented|\.\.\.|None$)"""
    r"|(?i:.*\b(your|begin|end)\b)|\W*$"
)


def marked_secret_in(text: str, reference: str) -> str | None:
    """Describes the first secret line of a Python file or a notebook.

    A line that is marked as a solution counts only if the reference has it too.
    """
    lines = list(_marked_lines(text))
    if not lines:
        return None
    answers = {line for line, secret in _marked_lines(reference) if secret != Secret.HIDDEN_TEST}
    if not answers and _SOLUTION.search(text):
        answers = {_code(line) for line in reference.split("\n")}
    for line, secret in lines:
        if secret == Secret.HIDDEN_TEST and _TESTS_SOMETHING.search(line):
            return "a test that is marked as hidden"
        if line in answers:
            return "a line that is marked as the solution"
    return None


def _marked_lines(text: str) -> Iterator[tuple[str, Secret]]:
    """Yields nothing for a file with a doubtful marker, which the other searches still cover."""
    with suppress(ValueError):
        if is_notebook(text.encode(errors="replace")):
            found = secrets_in_notebook(text).lines
            parts = [(cell.source, found[cell.number]) for cell in read_cells(text)]
        else:
            has_marker = "HIDDEN" in text or _SOLUTION.search(text)
            parts = [(text, secrets_in_file(text))] if has_marker else []
        for source, marked in parts:
            lines = source.split("\n")
            for number, secret in marked.items():
                if not _SAYS_NOTHING.match(line := _code(lines[number - 1])):
                    yield line, secret


def _code(line: str) -> str:
    return line.partition(" #")[0].strip()
