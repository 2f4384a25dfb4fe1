"""Hashes of all that a mark depends on, so that a regrade can tell what is still true."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from grader.checks.kinds import kind_of
from grader.checks.plan import Plan
from grader.checks.planned import PlannedCheck
from grader.checks.suites.shared_files import suite_files
from grader.core.errors import GraderError
from grader.core.values.digest import short_digest
from grader.core.version import grader_version
from grader.languages.answer_files import answer_files, starter_files, with_local_imports
from grader.languages.registry import PYTHON, language_of_scheme, language_version
from grader.languages.suites.targets import named_in
from grader.marking.regrade.cache import Cache
from grader.marking.regrade.read_record import ReadRecord
from grader.planning.staff_files import bugs_path, staff_files
from grader.sandbox.isolation import Isolation
from grader.scheme.checks import Check, Limits
from grader.scheme.file import SchemeFile
from grader.scheme.model import Scheme
from grader.scheme.project import project_files
from grader.scheme.staff_reads import stamp


def _automatic_part(scheme: Scheme) -> Scheme:
    return replace(scheme, title="", handout=None, samples=(), manual=(), late=None)


class CacheKeys:
    """What marks depend on. The keys of its dictionaries are shown to staff, as "KEY changed"."""

    def __init__(self, source: SchemeFile, isolation: Isolation, cache: Cache) -> None:
        self._folder, self._scheme = source.folder, _automatic_part(source.scheme)
        scheme = self._scheme
        files = [f for f in staff_files(scheme, self._folder) if "__pycache__" not in f.parts]
        files += [self._folder / scheme.starter] if scheme.starter else []
        files += starter_files(scheme, self._folder).values()
        self._scheme_path, self._files = source.locations.path, files
        self._stamps = {path: stamp(path) for path in files}
        self._digests = {path: _file_digest(path) for path in [self._scheme_path, *files]}
        reference, support = self._code(scheme.reference), self._code(scheme.support)
        if project_files(scheme):
            whole = answer_files(self._folder / scheme.reference, scheme, self._folder)
            reference = list(whole.values())
        own = {*reference, *support}
        own.update(path for check in scheme.checks for path in self._tests(check))
        own.update(path for mistake in scheme.misconceptions for path in self._code(mistake.file))
        provided = [self._folder / name for name in scheme.provide]
        given = {path for path in files if any(map(path.is_relative_to, provided))}
        shared = [path for path in files if path not in own or path in given]
        settings = replace(scheme, checks=(), limits=Limits(), misconceptions=())
        own_language = language_of_scheme(scheme)
        self._shared = {
            "the reference": self._of(reference),
            "the support file": self._of(support),
            "a provided file": self._of(shared),
            "the scheme's settings": short_digest(settings),
            "the grader": grader_version(),
            **{name: language_version(name) for name in (PYTHON.name, own_language.name)},
            "an installed library": _libraries_digest(),
            "the isolation": isolation.tier,
        }
        # Provided files are in the plan, so marking never reads them again.
        self._reread = [path for path in files if path in own or path not in given]
        known = {self._name(path) for path in (*reference, *support, *shared)}
        self.reads = ReadRecord(cache, self._folder, known)
        if self.reads.generation:
            self._shared["a file that staff code reads"] = self.reads.generation

    @property
    def files(self) -> dict[str, str]:
        return {self._name(path): value for path, value in self._digests.items()}

    def of_plan(self) -> str:
        """Hashes what the plan depends on. Planning may write the cases, so they are read anew."""
        cases = self._scheme_path.with_suffix(".cases.json")
        paths = cases, bugs_path(self._scheme_path)
        stored = [path.exists() and _file_digest(path) for path in paths]
        return short_digest((self._scheme, self._of(self._files), self._shared, stored))

    def of_check(self, check: PlannedCheck) -> dict[str, str]:
        """Hashes each thing that a check depends on. A limit such as `10x` counts as written."""
        return {
            "the check": short_digest(replace(check.spec, limits=Limits())),
            "its limits": short_digest((self._scheme.limits, check.spec.limits)),
            "its tests": self._of(self._tests(check.spec)),
            "its cases": check.cases_digest,
            **self._shared,
        }

    def of_checks(self, plan: Plan) -> dict[str, str]:
        return {check.spec.id: short_digest(self.of_check(check)) for check in plan.checks}

    def refuse_edited_files(self, thorough: bool = True) -> None:
        """Stops the run if a file has been written since, which would split the class in two."""
        for path in self._files if thorough else self._reread:
            was, now = self._stamps[path], stamp(path)
            if now == was:
                continue
            # A new hard link or mode changes only the last field, the ctime. Marking may have
            # read an edit that was then undone, and that shows in the others.
            is_rewritten = not (now and was) or (path in self._reread and now[:-1] != was[:-1])
            if is_rewritten or _file_digest(path) != self._digests[path]:
                name = self._name(path)
                raise GraderError(f"{name} changed during marking. Run the same command again.")
            self._stamps[path] = now

    def _code(self, name: str | None) -> list[Path]:
        return with_local_imports(self._folder / name) if name else []

    def _tests(self, spec: Check) -> list[Path]:
        """Lists a check's test files. Whatever else a suite uses is frozen, and counts as cases."""
        if spec.reads_files:
            return [self._folder / name for name in kind_of(spec).paths]
        proxied = [path for test in kind_of(spec).tests for path in self._code(test.file)]
        if not named_in(spec):
            return proxied
        loaded = suite_files(self._scheme).loaded_files(spec, self._folder)
        return [*proxied, *(self._folder / name for name in loaded)]

    def _of(self, paths: Iterable[Path]) -> str:
        return short_digest([(self._name(path), self._digests.get(path)) for path in paths])

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._folder)).as_posix()


def loading_digest(plan: Plan) -> str:
    """Hashes what the checks decide together: how work is found and loaded, and named mistakes."""
    order = [(check.spec.id, check.spec.runs_program) for check in plan.checks]
    loading = sorted(plan.functions), float(plan.load_seconds), plan.mistakes, order
    files = [
        (file, replace(part_plan, load_seconds=float(part_plan.load_seconds)))
        for file, part_plan in plan.files.items()
    ]
    return short_digest((*loading, *files))


def _libraries_digest() -> str:
    """Hashes every library's version, since the reference and students may import any of them."""
    installed: list[str] = []
    for folder in filter(os.path.isdir, sys.path):
        with suppress(OSError):
            installed += [n for n in os.listdir(folder) if n.endswith((".dist-info", ".egg-info"))]
    return short_digest(sorted(set(installed)))


def _file_digest(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
