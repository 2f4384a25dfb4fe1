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
from grader.values.text import decode_text, short_hash

FORMAT = 1


class _Inputs(Struct):
    made_from: str
    calls: list[Call]


class _File(Struct):
    format: int
    checks: dict[str, _Inputs]


class StoredCases:
    def __init__(self, scheme_path: Path) -> None:
        self.path = scheme_path.with_suffix(".cases.json")
        stored = read_versioned(self.path, _File, FORMAT).checks if self.path.exists() else {}
        self._stored = stored
        self._current = dict(stored)

    def calls(self, spec: Check, context: Context) -> list[Call]:
        made_from = _recipe(spec, context)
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


def _recipe(spec: Check, context: Context) -> str:
    """A hash of all that decides the inputs."""
    scheme = context.plan.scheme
    source = context.folder / (str(scheme.support) if spec.inputs else scheme.reference)
    texts = [decode_text(path.read_bytes())[0] for path in with_local_imports(source)]
    data = [sha256(content).hexdigest() for content in context.plan.provided.values()]
    recipe = spec.compare, spec.inputs, spec.cases, texts, data
    return short_hash(recipe)
