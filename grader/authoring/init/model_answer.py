"""The model answer that a scheme is being drafted from, and what its drafts are made of."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from hypothesis import strategies
from msgspec.structs import replace

from grader.authoring.init.named_paths import named_paths, opened_files
from grader.authoring.init.notebook_task import steps_of
from grader.authoring.init.redaction import secrets_at
from grader.authoring.init.source import name_of, parse_file
from grader.checks.calls.plan import CallsSpec, PlannedCalls
from grader.checks.calls.runner import CallRunner, Outcome
from grader.checks.cases.generate import sample_inputs, tame_hypothesis
from grader.checks.context import Context
from grader.checks.plan import Plan
from grader.checks.planned import PlannedCheck
from grader.checks.programs.inputs import frozen_run
from grader.checks.programs.plan import PlannedRuns
from grader.checks.programs.runner import ProgramRunner, RunOutcome
from grader.languages.answer_files import with_local_imports
from grader.languages.api import Build
from grader.languages.protocol.worker import Call
from grader.languages.python.edits.saved_form import notebook_in
from grader.planning.staff_files import files_at
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import AnyCheck, Check, CompareCheck, RulesCheck, RunsCheck
from grader.scheme.model import FORMAT, Scheme
from grader.scheme.runs import RunSpec

Spec = TypeVar("Spec", bound=Check)
LIMITS = ResolvedLimits(seconds=2)
_SECONDS, _PROGRAM_SECONDS = 0.25, 0.5
"""Inputs that take the model answer longer would leave no room for a student's slower code."""


@dataclass
class Parts:
    checks: list[AnyCheck] = field(default_factory=list)
    support: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is left for the author to do."""
    course_files: dict[str, Path] = field(default_factory=dict)
    """Those that the course's tests need, by their paths from the scheme."""
    names_starter: bool = True


def new_check(kind: type[Spec], name: str, **options: Any) -> Spec:
    return kind(id=name, marks=Decimal(options.pop("marks", 1)), **options)


def with_unique_ids(checks: Sequence[AnyCheck]) -> list[AnyCheck]:
    unique: dict[str, AnyCheck] = {}
    for number, check in enumerate(checks, 1):
        name = f"{check.id}-{number}" if check.id in unique else check.id
        unique[name] = replace(check, id=name)
    return list(unique.values())


class ModelAnswer:
    """The model answer's code, secrets and files. The code is only ever run in the sandbox."""

    def __init__(self, path: Path, sandbox: Sandbox, file: str = "") -> None:
        """`file` is what students hand in, if it is not named as the model answer is."""
        self.whole_tree = parse_file(path)
        self.secrets = secrets_at(path)
        self.tree = self.secrets.task_tree(self.whole_tree)
        """Its code without the hidden tests, from which no public check may be drafted."""
        self.public_tree = self.secrets.public_tree(self.tree)
        """What a starter or an example may quote."""
        self.path = path.resolve()
        self.file = file or f"{self.path.stem}{self.path.suffix.lower()}"
        script = notebook_in(path.read_bytes())
        self.steps = steps_of(script, self.tree, self.secrets) if script else []
        """Its cells, if it is a notebook."""
        self._runners: dict[str, CallRunner] = {}
        self.others: Sequence[ModelAnswer] = ()
        """The other modules, if it is the main one of a project."""
        self.provided = self._files_beside()
        self._students_files: list[Path] = []
        self._sandbox = sandbox

    @cached_property
    def build(self) -> Build:
        return self._context().reference

    def _context(self, project: tuple[str, ...] = ()) -> Context:
        files = {
            path.relative_to(top.parent).as_posix(): path.read_bytes()
            for top in self.provided
            for path in files_at(top)
        }
        check = PlannedCheck(spec=new_check(RulesCheck, "draft"), limits=LIMITS)
        scheme = Scheme(
            format=FORMAT,
            title="",
            file=self.file,
            reference=self.path.name,
            checks=(check.spec,),
            project=project,
        )
        names = frozenset(filter(None, map(name_of, self.tree.body)))
        return Context(Plan(scheme, (check,), names, files, ""), self.path.parent, self._sandbox)

    @property
    def hand_in(self) -> tuple[str, ...]:
        """Lists what students write, by its paths in a submission."""
        home = PurePosixPath(self.file).parent
        # A module for its secret code alone must not pass for the course's, and be handed out.
        secret = [self.path.parent / name for name in sorted(self._only_for_secret_code())]
        beside = [*self._students_files, *(path for path in secret if path.exists())]
        names = [(home / path.relative_to(self.path.parent)).as_posix() for path in beside]
        return tuple(dict.fromkeys([self.file, *(other.file for other in self.others), *names]))

    def leave_to_students(self, paths: Sequence[Path]) -> None:
        """Makes these files, which lie beside the model answer, a part of what is handed in."""
        self._students_files += paths

    @property
    def given(self) -> list[Path]:
        """Lists what the scheme provides: all that the model answer needs, and is not handed in."""
        return [
            path
            for path in self.provided
            if not any(own.is_relative_to(path) for own in self._students_files)
        ]

    def withhold(self, paths: Sequence[Path]) -> None:
        """Takes files out of `provided`, which the modules of a project share."""
        self.provided[:] = [path for path in self.provided if path not in paths]
        while self._runners:
            self._runners.popitem()[1].close()
        vars(self).pop("build", None)

    @property
    def starter_file(self) -> str:
        return f"starter{PurePosixPath(self.file).suffix}"

    def _files_beside(self) -> list[Path]:
        """Lists the modules that the model answer imports, and the data files that it names."""
        folder = self.path.parent
        tops = {path.relative_to(folder).parts[0] for path in with_local_imports(self.path)}
        tops -= self._only_for_secret_code()
        # What it writes may lie beside it from a trial run, and is the answer.
        paths = named_paths(self.tree) - set(opened_files(self.tree, for_writing=True))
        tops |= {path.partition("/")[0] for path in paths if "." in path}
        return [path for path in sorted(folder.iterdir()) if path.name in tops - {self.path.name}]

    def _only_for_secret_code(self) -> set[str]:
        """Names the files and folders that only its hidden tests and the like import."""
        modules = _imported(self.whole_tree) - _imported(self.tree)
        return modules | {f"{module}.py" for module in modules}

    def outcomes(
        self, spec: CallsSpec, calls: Sequence[Call], afresh: bool = False
    ) -> list[Outcome]:
        """Runs the calls. If they take too long, the later ones have no outcome."""
        # Guesses share a worker, since the model answer's imports may take longer than they do.
        runner = self._runners.get(spec.id)
        if runner and afresh:
            runner.close()
        if not runner or not runner.running:
            check = PlannedCalls(spec=spec, limits=LIMITS)
            runner = self._runners[spec.id] = CallRunner(check, self.build)
        runner.allow(_SECONDS)
        return [runner.run_one(call) for call in calls if runner.running]

    def run(self, run: RunSpec) -> RunOutcome:
        check = PlannedRuns(spec=new_check(RunsCheck, "draft"), limits=LIMITS)
        with ProgramRunner(check, self.build) as runner:
            runner.allow(_PROGRAM_SECONDS)
            return runner.run_one(frozen_run(run, Path()))


def _imported(tree: ast.Module) -> set[str]:
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names.append(node.module)
    return {name.partition(".")[0] for name in names}


def inputs_code(codes: Sequence[str], names: Sequence[str], by_name: bool) -> str:
    """Writes one strategy for all of a function's arguments."""
    pairs = list(zip(codes, names, strict=False))
    if by_name:
        entries = "".join(f"    {name!r}: {code},\n" for code, name in pairs)
        return f"st.fixed_dictionaries({{\n{entries}}})"
    lines = "".join(f"\n    {code},  # {name}" for code, name in pairs)
    return f"st.tuples({lines}\n)" if lines else "st.tuples()"


def drawn(code: str, spec: CompareCheck) -> list[Call]:
    """Lists the very calls that this strategy will give once it is in the support file."""
    tame_hypothesis()
    # The code is our own, from `shapes`: all that it takes from the model answer is literals.
    calls = sample_inputs(eval(code, {"st": strategies}), spec)
    return list({repr(call): call for call in calls}.values())
