"""Hashes of all that a mark depends on, so that a regrade can tell what is still true."""

import os
import platform
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from grader import __version__
from grader.checks.plan import Plan, PlannedCheck
from grader.languages.registry import LANGUAGES, PYTHON
from grader.sandbox.interpreter import PACKAGE
from grader.sandbox.isolation import Isolation
from grader.scheme.load import SchemeFile
from grader.scheme.model import Limits, Scheme
from grader.scheme.staff_code import staff_files, with_local_imports
from grader.values.text import short_hash

_DECIDES_MARKS = ("values", "results", "scheme", "sandbox", "languages", "checks", "marking")


def digest(*parts: object) -> str:
    return short_hash(parts)


@cache
def code_digest(*packages: str) -> str:
    """Of the grader's own files, which in a checkout change while the version stays the same."""
    paths = sorted(path for name in packages for path in (PACKAGE / name).rglob("*.*"))
    files = [path for path in paths if "__pycache__" not in path.parts and path.is_file()]
    return digest([sha256(path.read_bytes()).digest() for path in files])


def grader_version() -> str:
    return f"{__version__}+{code_digest(*_DECIDES_MARKS)[:8]}"


@cache
def language_version(name: str) -> str:
    if name == PYTHON.name:
        return platform.python_version()
    return "".join(language.describe() for language in LANGUAGES if language.name == name)


def _automatic_part(scheme: Scheme) -> Scheme:
    return replace(scheme, title="", handout=None, samples=(), manual=(), late=None)


class Basis:
    """The keys of its dictionaries are shown to staff, as "KEY changed"."""

    def __init__(self, source: SchemeFile, isolation: Isolation) -> None:
        self._folder, self._scheme = source.folder, _automatic_part(source.scheme)
        scheme = self._scheme
        files = [f for f in staff_files(scheme, self._folder) if "__pycache__" not in f.parts]
        files += [self._folder / scheme.starter] if scheme.starter else []
        self._scheme_path, self._files = source.locations.path, files
        self._hashes = {path: _hash(path) for path in [self._scheme_path, *files]}
        reference, support = self._code(scheme.reference), self._code(scheme.support)
        own = {*reference, *support}
        own.update(path for check in scheme.checks for path in self._code(check.test_file))
        own.update(path for each in scheme.misconceptions for path in self._code(each.file))
        provided = [self._folder / name for name in scheme.provide]
        shared = [f for f in files if f not in own or any(map(f.is_relative_to, provided))]
        settings = replace(scheme, checks=(), limits=Limits(), misconceptions=())
        self._shared = {
            "the reference": self._of(reference),
            "the support file": self._of(support),
            "a provided file": self._of(shared),
            "the scheme's settings": digest(settings),
            "the grader": grader_version(),
            "Python": language_version(PYTHON.name),
            "the isolation": isolation.tier,
        }

    @property
    def files(self) -> dict[str, str]:
        return {self._name(path): value for path, value in self._hashes.items()}

    def of_plan(self) -> str:
        """Planning may write the stored cases, so they are read anew each time."""
        cases = self._scheme_path.with_suffix(".cases.json")
        stored = cases.exists() and _hash(cases)
        return digest(self._scheme, self._of(self._files), self._shared, stored)

    def of_check(self, check: PlannedCheck) -> dict[str, str]:
        """A relative limit counts as it is written, since its seconds vary from run to run."""
        return {
            "the check": digest(replace(check.spec, limits=Limits())),
            "its limits": digest(self._scheme.limits, check.spec.limits),
            "its tests": self._of(self._code(check.spec.test_file)),
            "its cases": check.cases_digest,
            **self._shared,
        }

    def changed_on_disk(self) -> list[str]:
        """The staff's code is read throughout a run, so an edit would split the class in two."""
        return [self._name(p) for p in self._files if not p.exists() or _hash(p) != self._hashes[p]]

    def _code(self, name: str | None) -> list[Path]:
        return with_local_imports(self._folder / name) if name else []

    def _of(self, paths: Iterable[Path]) -> str:
        return digest([(self._name(path), self._hashes.get(path)) for path in paths])

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()


def loading_digest(plan: Plan) -> str:
    """Of what the checks decide between them: how work is found and loaded, and named mistakes."""
    order = [(check.spec.id, check.spec.runs_program) for check in plan.checks]
    return digest(sorted(plan.functions), float(plan.load_seconds), plan.mistakes, order)


def _hash(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
