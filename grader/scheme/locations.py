"""Where each value of a scheme stands in its file. A bundle is checked without importing YAML."""

from pathlib import Path

from msgspec import Struct

from grader.core.errors import InputError

Key = tuple[str | int, ...]


class Locations(Struct):
    """Where each value stands, so that later stages can point at it too."""

    path: Path
    lines: dict[Key, int] = {}

    def error(self, key: Key, cause: str, suggestion: str = "") -> InputError:
        while key and key not in self.lines:
            key = key[:-1]
        return InputError(cause, suggestion, self.path, self.lines.get(key, 1))
