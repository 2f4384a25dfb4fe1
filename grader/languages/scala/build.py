"""Scala work that is ready to run: compiling what the checks need, and starting workers for it."""

import dataclasses
from collections.abc import Mapping, Sequence, Set
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from typing import Any, NamedTuple, NoReturn

import msgspec
from msgspec import Struct

from grader.core.errors import GraderError
from grader.core.results.model import Place, Repair
from grader.languages.api import USUAL, Assignment, Build, StartOptions, Submission
from grader.languages.capabilities.base import require
from grader.languages.capabilities.lending import CannotLend, Lender, Loan
from grader.languages.capabilities.rules import Rules, Violation, Workload
from grader.languages.capabilities.running import Command, FixedDice, Functions, Prompts
from grader.languages.jvm.launching import OVERHEAD_MB
from grader.languages.protocol.runs import RunRequest, StartedRun, start_in_worker
from grader.languages.protocol.worker import Worker
from grader.languages.scala import jvm, rules
from grader.languages.scala.compiler import Compiler
from grader.languages.scala.discovery import Candidate, candidates
from grader.languages.scala.files import options_of
from grader.languages.scala.lending import Lending
from grader.languages.scala.notation import ScalaNotation
from grader.languages.scala.outline import FUNCTION, Member, Outline, as_written, text_of
from grader.languages.scala.parts import Part, Rewrite, build
from grader.languages.scala.reading import parse_submission, reference_for
from grader.languages.scala.relay import Relay
from grader.languages.scala.rewrite import app_parents, as_it_is
from grader.languages.scala.shapes import merged
from grader.languages.scala.targets import (
    Target,
    declared_result,
    list_sizes,
    parameters_of,
    result_of,
    signature_of,
)
from grader.languages.scala.top_level import without_top_level
from grader.languages.signatures import Hints, Shape
from grader.languages.sources import Ambiguous
from grader.sandbox.channel import ResolvedLimits
from grader.sandbox.process import Process, Stopped
from grader.sandbox.sandbox import Sandbox
from grader.scheme.checks import PROGRAM

_START_SECONDS = 60


class _Loaded(Struct):
    problem: str = ""


class _Program(NamedTuple):
    """Where a whole program starts."""

    part: Part
    owner: str
    """The JVM's name for the object to set up."""
    method: str = ""


class _JvmWorker(Worker):
    def __init__(self, process: Process, functions: frozenset[str], heap_mb: int) -> None:
        self._heap_mb = heap_mb
        super().__init__(process, functions)

    def reached_limit(self, limit: str, printed: str = "") -> NoReturn:
        """Names the heap's limit, and not the larger one on the whole process."""
        if limit == "memory":
            allowed = f"the {self._heap_mb} MB of memory allowed"
            self.process.stop(f"needed more than {allowed}", "memory")
        super().reached_limit(limit, printed)


class ScalaBuild(Command, Prompts, FixedDice, Functions, Rules, Lender):
    language = "Scala"
    start_up_seconds = 0.5  # Each JVM loads and compiles the library's classes again.

    def __init__(
        self,
        submission: Submission,
        assignment: Assignment,
        compiler: Compiler,
        sandbox: Sandbox,
        relayed: Loan | None = None,
    ) -> None:
        """With `relayed`, the work asks the Python reference to answer its helpers' calls."""
        self._submission, self._assignment, self._relayed = submission, assignment, relayed
        self._compiler, self._sandbox = compiler, sandbox
        self._parsed = parse_submission(submission, assignment, compiler.toolchain.major == 3)
        self._reference = reference = reference_for(assignment)
        self._other_names = options_of(assignment.scheme).names
        asked = set(assignment.functions).union(*self._other_names.values())
        skipping = cache(lambda outline: without_top_level(outline, asked))
        rewrite = skipping if assignment.scheme.repairs or assignment.whole_program else as_it_is
        self._part = cache(lambda outline: self._build(outline, rewrite))
        self._chosen: dict[str, Candidate] = {}
        for name in sorted(assignment.functions):
            self._choose(name)
        if assignment.has_tests:
            # A test may ask for any of the reference's functions, by a name that it computes.
            for name in sorted(reference.functions.keys() - assignment.functions):
                with suppress(Ambiguous):
                    self._choose(name)

    def _build(self, outline: Outline, rewrite: Rewrite) -> Part:
        own = self._parsed.outlines
        index = own.index(outline)
        others = [*self._parsed.provided, *reversed(own[:index]), *own[index + 1 :]]
        return build(
            outline, others, rewrite, lambda files: self._compiler.compile(files, self._sandbox)
        )

    def _choose(self, function: str) -> None:
        found = candidates(function, self._parsed.outlines, self._assignment.scheme)
        working = next((c for c in found if not self._part(c.outline).compiled.errors), None)
        if working and not working.overloads:
            cause = f"{working.outline.file} compiles, but the grader's parser cannot read it"
            raise GraderError(f"{cause}, so `{working.name}` must be marked by hand.")
        if found:
            self._chosen[function] = working or found[0]

    @property
    def sources(self) -> Mapping[str, str]:
        return self._parsed.sources

    @property
    def repairs(self) -> Sequence[Repair]:
        parts = [self._part(chosen.outline) for chosen in self._chosen.values()]
        # In a whole program, top-level code is the task, so passing over it is no repair.
        is_program = self._assignment.whole_program
        if is_program and self._program:
            parts.append(self._program.part)
        found: list[Repair] = []
        for rewritten in (
            file for part in parts if not part.compiled.errors for file in part.files
        ):
            if rewritten.outline.file in self.sources:
                found += self._parsed.repairs[rewritten.outline.file]
                if not is_program:
                    found += rewritten.repairs
        return list(dict.fromkeys(found))

    def compile_error(self, function: str) -> str:
        """Returns the compiler's message if the function is in a file that does not compile."""
        part = None
        if function == PROGRAM and self._program:
            part = self._program.part
        elif function in self._chosen:
            part = self._part(self._chosen[function].outline)
        return part.failure().message if part and part.compiled.errors else ""

    def locate(self, function: str) -> Place | None:
        chosen = self._chosen.get(function)
        anywhere = [m for outline in self._parsed.outlines for m in outline.callables(function)]
        return next((member.place() for member in (chosen.overloads if chosen else anywhere)), None)

    def notation(self, function: str) -> ScalaNotation:
        chosen = self._chosen.get(function)
        if not chosen or not chosen.overloads:
            return ScalaNotation()
        member, outlines = chosen.overloads[0], self._parsed.outlines
        hints = self._reference.functions.get(function, Hints())
        given = [parameter.shape for parameter in parameters_of(member, hints, outlines)]
        result = merged(hints.result, declared_result(member, outlines))
        return ScalaNotation(Shape("Function", (*given, result)), chosen.name, list_sizes(member))

    def inspect(
        self,
        function: str,
        forbid: Sequence[str],
        require: Sequence[str],
        workload: Workload | None = None,
    ) -> list[Violation]:
        roots: Sequence[Member]
        if function == PROGRAM and self._program:
            part, roots = self._program.part, self._program.part.outlines[0].members
        elif chosen := self._chosen.get(function):
            part, roots = self._part(chosen.outline), chosen.overloads
        else:
            return []
        if part.compiled.errors or not roots:
            return []
        provided = {outline.file for outline in self._parsed.provided}
        names = self._other_names
        return rules.inspect(part.graph, roots, function, forbid, require, names, provided)

    def borrow(self, loan: Loan) -> tuple[Build, tuple[str, ...]]:
        lending = Lending(loan, self._submission, self._parsed.outlines, self._assignment)
        if not lending.helpers:
            return self, ()
        assignment, errors = self._assignment, []
        relayed = None if lending.reference_path else loan

        @cache
        def is_students_error(function: str) -> bool:
            """Returns True if the function fails to compile whatever the helpers' bodies are."""
            rest = ScalaBuild(lending.without_helpers(), assignment, self._compiler, self._sandbox)
            return bool(self.compile_error(function) and rest.compile_error(function))

        for submission, provided in lending.attempts():
            with_lent = dataclasses.replace(
                assignment, provided={**assignment.provided, **provided}
            )
            build = ScalaBuild(submission, with_lent, self._compiler, self._sandbox, relayed)
            broken = filter(build.compile_error, sorted(loan.marked))
            if not (ours := [function for function in broken if not is_students_error(function)]):
                return build, lending.helpers
            errors.append(build.compile_error(ours[0]))
        raise CannotLend(f"the lent helper does not compile with this work ({errors[0]})")

    def helpers(self) -> Set[str]:
        members = (member for outline in self._parsed.outlines for member in outline.members)
        return {name for member in members for name in member.names}

    def try_lending(
        self, helpers: Sequence[str], marked: Set[str], limits: ResolvedLimits | None
    ) -> None:
        self.borrow(Loan(self, helpers, marked, ExitStack()))

    def is_whole_program(self, function: str) -> bool:
        return function == "main"

    def start(self, limits: ResolvedLimits, options: StartOptions = USUAL) -> Worker:
        if loan := self._relayed:
            reference = loan.workers.enter_context(require(loan.reference, Functions).start(limits))
            return Relay(self._start(*self._for_functions, limits), reference, loan.helpers)
        return self._start(*self._for_functions, limits)

    def start_run(
        self, request: RunRequest, limits: ResolvedLimits, options: StartOptions
    ) -> StartedRun:
        return start_in_worker(self._start(*self._for_program, limits), request)

    def _start(
        self, request: dict[str, Any], jars: dict[str, bytes], limits: ResolvedLimits
    ) -> Worker:
        heap = limits.memory_mb
        launch = jvm.worker_launch(self._compiler.toolchain, heap, {**self._parsed.data, **jars})
        starting = dataclasses.replace(
            limits, seconds=_START_SECONDS, call_seconds=None, memory_mb=heap + OVERHEAD_MB
        )
        process = self._sandbox.start(launch, starting)
        try:
            worker = _JvmWorker(process, self._assignment.functions, heap)
            worker.send(request)
            problem = worker.receive(_Loaded).problem
        except Stopped as stopped:
            problem = f"it {stopped.what_happened}. {stopped.printed}"
        if problem:
            # None of the student's code has run yet.
            process.close()
            raise GraderError(f"The JVM could not load the submission: {problem}")
        process.allow(limits.seconds, limits.call_seconds)
        return worker

    @cached_property
    def _for_functions(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        parts = {name: self._part(chosen.outline) for name, chosen in self._chosen.items()}
        request, jars = self._request(parts)
        working = {
            name: chosen for name, chosen in self._chosen.items() if name not in request["broken"]
        }
        functions = {name: self._targets(name, chosen) for name, chosen in working.items()}
        request["functions"] = msgspec.to_builtins(functions)
        request["signatures"] = {name: signature_of(c.overloads[0]) for name, c in working.items()}
        request["constants"] = sorted(self._reference.constants & working.keys())
        return request, jars

    @cached_property
    def _for_program(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        request, jars = self._request({PROGRAM: self._program.part} if self._program else {})
        if self._program and jars:
            part, owner, name = self._program
            request["program"] = {"jar": _jar(part), "owner": owner, "name": name}
        return request, jars

    def _request(self, parts: Mapping[str, Part]) -> tuple[dict[str, Any], dict[str, bytes]]:
        jars = {_jar(part): part.compiled.jar for part in parts.values() if part.compiled.jar}
        broken = {name: part.failure() for name, part in parts.items() if part.compiled.errors}
        members = [member for outline in self._parsed.outlines for member in outline.members]
        taken = {chosen.name for chosen in self._chosen.values()}
        request = {
            "jars": list(jars),
            "files": {name: file for part in parts.values() for name, file in part.names.items()},
            "broken": msgspec.to_builtins(broken),
            "names": sorted(
                {member.name for member in members if member.node.type == FUNCTION} - taken
            ),
            "functions": {},
        }
        return request, jars

    def _targets(self, function: str, chosen: Candidate) -> list[Target]:
        part, hints = self._part(chosen.outline), self._reference.functions.get(function, Hints())
        targets = []
        for member in chosen.overloads:
            owner = part.files[0].class_of(member.package, member.owners)
            parameters = parameters_of(member, hints, part.outlines)
            result = result_of(parameters, hints)
            targets.append(Target(_jar(part), owner, chosen.name, parameters, result))
        return sorted(targets, key=lambda target: sum(p.passed_on for p in target.parameters))

    @cached_property
    def _program(self) -> _Program | None:
        outlines = self._parsed.outlines
        for outline, member in ((o, found) for o in outlines for found in o.members):
            annotations = [text_of(child) for child in member.node.children]
            is_main = member.name == "main" or "@main" in annotations
            if app_parents(member):
                owners, name = (*member.owners, *member.names), ""
            elif is_main and member.node.type == FUNCTION and not _is_called(member):
                owners, name = member.owners, as_written(member.name)
            else:
                continue
            part = self._build(outline, as_it_is)
            return _Program(part, part.files[0].class_of(member.package, owners), name)
        for outline in outlines:
            if outline.is_script:
                part = self._build(outline, as_it_is)
                return _Program(part, part.files[0].class_of(outline.package, ()))
        return None


def _jar(part: Part) -> str:
    return f"{part.files[0].wrapper}.jar"


def _is_called(main: Member) -> bool:
    """Tells whether a script's top level calls its `main`, which must then not be called again."""
    statements = [
        member for member in main.outline.members if member.is_statement and not member.owners
    ]
    return any(f"{main.name}(" in text_of(statement.node) for statement in statements)
