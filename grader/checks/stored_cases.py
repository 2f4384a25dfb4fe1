"""Generated inputs, kept beside the scheme so that they outlive the Hypothesis that made them."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from grader.checks.context import Context
from grader.languages.worker import Call
from grader.results.storage import read_versioned, to_json, write_atomically
from grader.scheme.model import Check
from grader.scheme.staff_code import with_local_imports
from grader.values.decoding import decode_text
from grader.values.digest import short_digest

FORMAT = 1


class _Inputs(Struct):
    made_from: str
    calls: list[Call]


class _File(Struct):
    format: int
    checks: dict[str, _Inputs]


class StoredCases:
    def __init__(self, path: Path, stored: dict[str, _Inputs]) -> None:
        self.path, self._stored, self._current = path, stored, dict(stored)

    @classmethod
    def read(cls, scheme_path: Path) -> "StoredCases":
        path = scheme_path.with_suffix(".cases.json")
        return cls(path, read_versioned(path, _File, FORMAT).checks if path.exists() else {})

    def calls(self, spec: Check, context: Context) -> list[Call]:
        made_from = _inputs_digest(spec, context)
        inputs = self._stored.get(spec.id)
        if inputs is None or inputs.made_from != made_from:
            from grader.checks.generate import generate

            inputs = _Inputs(made_from, generate(spec, context))
        self._current[spec.id] = inputs
        return inputs.calls

    def save(self) -> None:
        # In a read-only folder they are generated each time, alike for one version of Hypothesis.
        if self._current != self._stored:
            with suppress(OSError, UnicodeError):
                write_atomically(self.path, to_json(_File(FORMAT, self._current)) + b"\n")


def _inputs_digest(spec: Check, context: Context) -> str:
    """Hashes all that decides the inputs."""
    scheme = context.plan.scheme
    source = context.folder / (str(scheme.support) if spec.inputs else scheme.reference)
    texts = [decode_text(path.read_bytes()) for path in with_local_imports(source)]
    data = [sha256(content).hexdigest() for content in context.plan.provided.values()]
    return short_digest((spec.compare, spec.inputs, spec.cases, texts, data))
