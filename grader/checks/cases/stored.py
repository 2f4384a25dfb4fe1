"""Generated inputs, kept beside the scheme so that they outlive the Hypothesis that made them."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec import Struct

from grader.checks.context import Context
from grader.checks.programs.inputs import RunInput
from grader.core.results.storage import read_versioned, to_json, write_atomically
from grader.core.values.decoding import decode_text
from grader.core.values.digest import short_digest
from grader.languages.answer_files import with_local_imports
from grader.languages.protocol.worker import Call
from grader.scheme.checks import CompareProgramCheck, GeneratedCheck
from grader.scheme.staff_code import READS_ON_IMPORT
from grader.scheme.staff_reads import (
    Reads,
    changed_since,
    depend_on,
    from_folder,
    is_library,
    recording,
)

FORMAT = 1


class _Inputs(Struct, omit_defaults=True):
    made_from: str
    calls: list[Call]
    reads: Reads | None = None
    """The other files that were read to make them. The first release did not record any."""


class _File(Struct):
    format: int
    checks: dict[str, _Inputs]


class StoredCases:
    def __init__(self, path: Path, stored: dict[str, _Inputs]) -> None:
        self.path, self._stored, self._current = path, stored, dict(stored)
        self._settled: set[str] = set()
        """The checks whose inputs have been given out, which stay the same if planned again."""

    @classmethod
    def read(cls, scheme_path: Path) -> "StoredCases":
        path = scheme_path.with_suffix(".cases.json")
        return cls(path, read_versioned(path, _File, FORMAT).checks if path.exists() else {})

    def inputs(self, spec: GeneratedCheck, context: Context) -> list[Any]:
        calls = self._calls(spec, context)
        if isinstance(spec, CompareProgramCheck):
            return [RunInput.from_arguments(call) for call in calls]
        return calls

    def _calls(self, spec: GeneratedCheck, context: Context) -> list[Call]:
        if spec.id in self._settled:
            return self._current[spec.id].calls
        made_from = _inputs_digest(spec, context)
        inputs = self._stored.get(spec.id)
        if inputs and inputs.made_from == made_from and inputs.reads is None and spec.inputs:
            inputs = self._with_reads(inputs, spec, context)
        is_current = inputs and not changed_since(inputs.reads or {}, context.folder)
        if inputs is None or inputs.made_from != made_from or not is_current:
            from grader.checks.cases.generate import generate

            with recording() as reads:
                calls = generate(spec, context)
            if isinstance(spec, CompareProgramCheck):
                calls = [run.as_arguments() for run in calls]
            inputs = _Inputs(made_from, calls, _other_reads(reads, spec, context))
        depend_on(inputs.reads or {}, context.folder)
        self._current[spec.id] = inputs
        self._settled.add(spec.id)
        return inputs.calls

    def _with_reads(
        self, inputs: _Inputs, spec: GeneratedCheck, context: Context
    ) -> _Inputs | None:
        """Migration: finds what the first release's inputs depend on. None if that is newer."""
        from grader.checks.cases.generate import touch_source

        # A support module of its own, since looking at an iterator uses it up.
        context = Context(context.plan, context.folder, context.sandbox)
        with recording() as reads:
            touch_source(spec, context)
        if not (others := _other_reads(reads, spec, context)):
            return inputs
        stored_at = self.path.stat().st_mtime
        paths = [context.folder / name for name in others if not name.endswith("/")]
        if any(path.exists() and path.stat().st_mtime > stored_at for path in paths):
            return None
        return _Inputs(inputs.made_from, inputs.calls, others)

    def save(self) -> None:
        # In a read-only folder they are generated each time, alike for one version of Hypothesis.
        if self._current != self._stored:
            with suppress(OSError, UnicodeError):
                write_atomically(self.path, to_json(_File(FORMAT, self._current)) + b"\n")


def _source(spec: GeneratedCheck, context: Context) -> Path:
    scheme = context.plan.scheme
    return context.folder / (str(scheme.support) if spec.inputs else scheme.reference)


def _other_reads(reads: Reads, spec: GeneratedCheck, context: Context) -> Reads:
    """Adds what importing the support file read, and leaves out what `_inputs_digest` covers."""
    if spec.inputs and context.support:
        reads = READS_ON_IMPORT[context.support] | reads
    covered = set(with_local_imports(_source(spec, context).resolve()))
    # Stored cases are meant to outlive the libraries that made them.
    others = {
        path: digest
        for path, digest in reads.items()
        if Path(path) not in covered and not is_library(path)
    }
    return dict(sorted(from_folder(others, context.folder).items()))


def _inputs_digest(spec: GeneratedCheck, context: Context) -> str:
    """Hashes all that decides the inputs."""
    sources = with_local_imports(_source(spec, context))
    texts = [decode_text(path.read_bytes()) for path in sources]
    data = [sha256(content).hexdigest() for content in context.plan.provided.values()]
    return short_digest((spec.compare, spec.inputs, spec.cases, texts, data))
