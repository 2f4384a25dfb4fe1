"""What a function prints: when two texts count as the same, and how they differ."""

from grader.core.values.line_diff import line_diff


def _lines(output: str) -> list[str]:
    return [line.rstrip(" \t\r") for line in output.rstrip(" \t\r\n").split("\n")]


def same_output(expected: str, printed: str) -> bool:
    return _lines(expected) == _lines(printed)


def difference(expected: str, printed: str) -> str:
    """Shows a diff from the first wrong line: `-` is missing, and `+` is not expected."""
    return line_diff(_lines(expected), _lines(printed))
